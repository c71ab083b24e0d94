//! Contacts and ray hits, against the shapes' definitions and against parry.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use serde_json::json;
use snugfit::query::parry3d_f64::{math, query as parry};
use snugfit::query::{Contact, Ray, World, capsule_aabb, cast, contact, to_parry, to_parry_compound};
use snugfit::{Aabb, Capsule, Cuboid, Cylinder, Hull, Kind, Point, Pose, Report, Shape, Sphere, Vector};

use crate::cli::{Folder, json_lines};
use crate::models::{self, random_point, random_pose};
use crate::oracle::{distance, nearest};

const KINDS: [Kind; 5] = [Kind::Sphere, Kind::Capsule, Kind::Box, Kind::Cylinder, Kind::Hull];

fn shape_at(kind: Kind, pose: &Pose, size: Vector) -> Shape {
    let (center, axis) = (pose.translation, pose.rotation * Vector::z());
    match kind {
        Kind::Sphere => Shape::Sphere(Sphere { center, radius: size.x }),
        Kind::Capsule => {
            Shape::Capsule(Capsule { a: center - axis * size.z, b: center + axis * size.z, radius: size.x })
        }
        Kind::Cylinder => Shape::Cylinder(Cylinder { center, axis, half_length: size.z, radius: size.x }),
        Kind::Box => Shape::Box(Cuboid::new(pose, size)),
        _ => {
            let mesh = models::moved(&models::prism(&models::polygon(5, size.x), size.z), pose);
            Shape::Hull(Hull { vertices: mesh.vertices().into(), triangles: mesh.triangles().into() })
        }
    }
}

fn random_shape(kind: Kind, rng: &mut Rng) -> Shape {
    let pose = Pose { translation: random_point(rng), ..random_pose(rng) };
    shape_at(kind, &pose, random_point(rng).abs().add_scalar(0.1) * 0.8)
}

/// From a coarse lattice, so that parallel, crossing, touching and zero-length cases are the rule.
fn lattice_point(rng: &mut Rng) -> Point {
    Point::from_fn(|_, _| if rng.bool() { 0.0 } else { f64::from(rng.i32(-3..=3)) / 2.0 })
}

fn lattice_shape(kind: Kind, rng: &mut Rng) -> Shape {
    let size = Vector::from_fn(|_, _| f64::from(rng.i32(1..=2)) / 2.0);
    match kind {
        Kind::Capsule => {
            let a = lattice_point(rng);
            Shape::Capsule(Capsule { a, b: a + lattice_point(rng), radius: size.x })
        }
        _ => shape_at(kind, &Pose::at(lattice_point(rng)), size),
    }
}

/// The greatest height of the shape along a unit direction.
fn reach(shape: &Shape, along: &Vector) -> f64 {
    match shape {
        Shape::Sphere(sphere) => sphere.center.dot(along) + sphere.radius,
        Shape::Capsule(capsule) => capsule.a.dot(along).max(capsule.b.dot(along)) + capsule.radius,
        Shape::Cylinder(Cylinder { center, axis, half_length, radius }) => {
            center.dot(along) + half_length * axis.dot(along).abs() + radius * axis.cross(along).norm()
        }
        Shape::Box(Cuboid { center, axes, half_extents }) => {
            center.dot(along) + (0..3).map(|k| half_extents[k] * axes[k].dot(along).abs()).sum::<f64>()
        }
        Shape::Hull(hull) => hull.vertices.iter().map(|vertex| vertex.dot(along)).fold(f64::NEG_INFINITY, f64::max),
    }
}

/// Signed distance is the widest gap between the two shapes along any direction.
#[track_caller]
fn assert_contact(shape: &Shape, probe: &Shape, found: Contact, slack: f64) {
    let gap = |along: &Vector| -reach(probe, &-along) - reach(shape, along);
    let case = || format!("{found:?} for {probe:?} against {shape:?}");
    assert!((found.normal.norm() - 1.0).abs() < 1e-9, "{}", case());
    assert!((gap(&found.normal) - found.distance).abs() <= slack, "gap {}: {}", gap(&found.normal), case());
    assert!(distance(shape, &found.point).abs() <= slack, "not on the shape: {}", case());
    assert!(distance(probe, &found.flipped().point).abs() <= slack, "not on the probe: {}", case());
    // If they are apart, those two points have proven it. A depth needs a search.
    if found.distance < 0.0 {
        let (mut rng, mut best) = (Rng::with_seed(0), (f64::NEG_INFINITY, Vector::zeros()));
        for step in 0..100 {
            let along = (best.1 + random_point(&mut rng) * 8.0 * 0.93f64.powi(step)).normalize();
            best = Some((gap(&along), along)).filter(|tried| tried.0 > best.0).unwrap_or(best);
        }
        assert!(best.0 <= found.distance + slack, "{best:?} is a shorter way out than {}", case());
    }
}

fn is_closed_form(pair: [Kind; 2]) -> bool {
    pair.contains(&Kind::Sphere)
        || matches!(pair, [Kind::Capsule, Kind::Capsule | Kind::Box] | [Kind::Box, Kind::Capsule])
}

fn check_pairs(closed_form: bool, cases: usize, slack: f64) {
    let mut rng = Rng::with_seed(1);
    for (first, second) in iproduct!(KINDS, KINDS).filter(|&(a, b)| is_closed_form([a, b]) == closed_form) {
        for _ in 0..cases {
            // Turning a lattice pair makes it degenerate only to within rounding.
            let (exact, pose) = ([first, second].map(|kind| lattice_shape(kind, &mut rng)), random_pose(&mut rng));
            let turned = exact.each_ref().map(|shape| shape.moved(&pose));
            for [shape, probe] in [[first, second].map(|kind| random_shape(kind, &mut rng)), exact, turned] {
                assert_contact(&shape, &probe, contact(&shape, &probe), slack);
            }
        }
    }
}

const CASES: usize = 300;

#[test]
fn closed_forms_match_a_numerical_search() {
    check_pairs(true, CASES, 1e-8);
}

#[test]
fn other_pairs_match_a_numerical_search() {
    check_pairs(false, CASES / 2, 2e-3);
}

#[test]
fn capsules_that_are_nearly_parallel_or_nearly_cross_are_exact() {
    let mut rng = Rng::with_seed(2);
    for (tilt, gap) in iproduct!([0.0, 1e-15, 1e-12, 1e-9, 1e-7, 1e-4, 1.0], [0.0, 1e-13, 1e-8, 1e-6, 0.1, 2.0]) {
        let pose = random_pose(&mut rng);
        let capsule = |a, b| Shape::Capsule(Capsule { a, b, radius: 0.25 }).moved(&pose);
        let shape = capsule(-Point::x(), Point::x());
        let probe = capsule(Point::new(-0.5, -tilt, gap), Point::new(1.5, 3.0 * tilt, gap));
        let found = contact(&shape, &probe);
        assert!((found.distance - (gap - 0.5)).abs() < 1e-12, "{tilt}, {gap}: {found:?}");
        assert_contact(&shape, &probe, found, 1e-6);
    }
}

#[test]
fn an_axis_aligned_box_is_a_box() {
    let mut rng = Rng::with_seed(3);
    for case in 0..4 * CASES {
        let shape = lattice_shape(Kind::Box, &mut rng);
        let probe = [lattice_shape, random_shape][case % 2](Kind::Capsule, &mut rng);
        let (Shape::Box(cuboid), Shape::Capsule(capsule)) = (&shape, &probe) else { unreachable!() };
        let bounds = Aabb { min: cuboid.center - cuboid.half_extents, max: cuboid.center + cuboid.half_extents };
        assert_contact(&shape, &probe, capsule_aabb(&bounds, capsule), 1e-8);
    }
}

#[test]
fn contacts_do_not_depend_on_units() {
    let mut rng = Rng::with_seed(4);
    for (first, second, scale) in iproduct!(KINDS, KINDS, [1e-9, 1e9]) {
        let [shape, probe] = [first, second].map(|kind| random_shape(kind, &mut rng));
        let scaled = contact(&shape.placed(scale, &Pose::default()), &probe.placed(scale, &Pose::default()));
        assert!((scaled.distance / scale - contact(&shape, &probe).distance).abs() < 1e-4, "{first} and {second}");
    }
}

fn theirs(vector: Vector) -> math::Vector {
    math::Vector::from_array(vector.into())
}

#[test]
fn parry_agrees_on_our_converted_shapes() {
    let mut rng = Rng::with_seed(5);
    for (kind, _) in iproduct!(KINDS, 0..CASES) {
        let (shape, probe) = (random_shape(kind, &mut rng), random_shape(Kind::Capsule, &mut rng));
        let ((pose, converted), (probe_pose, converted_probe)) = (to_parry(&shape).unwrap(), to_parry(&probe).unwrap());
        let found = parry::contact(&pose, &*converted, &probe_pose, &*converted_probe, 100.0).unwrap().unwrap();
        // parry's EPA only approximates round surfaces that overlap deeply.
        let ours = contact(&shape, &probe).distance;
        let slack = 2e-3 + 0.02 * (-ours).max(0.0);
        assert!((found.dist - ours).abs() < slack, "{} and {ours} for {probe:?} against {shape:?}", found.dist);

        let origin = 3.0 * random_point(&mut rng);
        let direction = shape.bounds().center() - origin;
        let t = converted.cast_ray(&pose, &parry::Ray::new(theirs(origin), theirs(direction)), 100.0, true).unwrap();
        assert!((t - cast(&shape, &Ray { origin, direction }).unwrap().t).abs() < 1e-4, "{shape:?}");
    }
}

#[test]
fn a_cover_becomes_one_compound() {
    let mut rng = Rng::with_seed(6);
    let shapes = KINDS.map(|kind| random_shape(kind, &mut rng));
    let compound = to_parry_compound(&shapes).unwrap();
    for point in (0..100).map(|_| 2.0 * random_point(&mut rng)) {
        let found = compound.distance_to_local_point(theirs(point), true);
        assert!((found - nearest(&shapes, &point).max(0.0)).abs() < 1e-5, "{point:?}");
    }
    assert!(to_parry_compound(&[]).is_none());
}

/// Distance to a convex shape is convex along a ray, so a ternary search finds how deep the ray gets.
#[track_caller]
fn assert_cast(shape: &Shape, ray: &Ray) {
    let (at, found) = (|t: f64| distance(shape, &(ray.origin + ray.direction * t)), cast(shape, ray));
    let case = || format!("{found:?} for {ray:?} against {shape:?}");
    let end = found.map_or(20.0 / ray.direction.norm(), |hit| hit.t);
    let narrow = |(low, high): (f64, f64), _| {
        let (left, right) = (low + 0.45 * (high - low), low + 0.55 * (high - low));
        if at(left) < at(right) { (low, right) } else { (left, high) }
    };
    assert!(end == 0.0 || at((0..25).fold((0.0, end), narrow).0) > -1e-9, "it was inside before: {}", case());
    let Some(hit) = found else { return };
    assert!(at(hit.t) < 1e-9 && (hit.normal.norm() - 1.0).abs() < 1e-9, "{}", case());
    if hit.t > 0.0 {
        let height = (ray.origin + ray.direction * hit.t).dot(&hit.normal);
        assert!((reach(shape, &hit.normal) - height).abs() < 1e-7, "the normal is wrong: {}", case());
    }
}

#[test]
fn rays_match_a_numerical_search() {
    let mut rng = Rng::with_seed(7);
    for (kind, _) in iproduct!(KINDS, 0..2 * CASES) {
        let origin = 2.0 * random_point(&mut rng);
        assert_cast(&random_shape(kind, &mut rng), &Ray { origin, direction: random_point(&mut rng) - origin });

        let (shape, pose) = (lattice_shape(kind, &mut rng), random_pose(&mut rng));
        let (origin, direction) = (lattice_point(&mut rng), lattice_point(&mut rng));
        if direction != Vector::zeros() {
            assert_cast(&shape, &Ray { origin, direction });
            assert_cast(
                &shape.moved(&pose),
                &Ray { origin: pose.apply(&origin), direction: pose.rotation * direction },
            );
        }
    }
}

#[test]
fn rays_along_the_axis_grazing_and_from_afar_hit_where_they_should() {
    for (kind, top) in [(Kind::Capsule, 3.0), (Kind::Cylinder, 2.0), (Kind::Box, 2.0), (Kind::Sphere, 1.0)] {
        let shape = shape_at(kind, &Pose::default(), Vector::new(1.0, 1.0, 2.0));
        let t = |origin: [f64; 3], direction: [f64; 3]| {
            cast(&shape, &Ray { origin: origin.into(), direction: direction.into() }).map(|hit| hit.t)
        };
        for lean in [0.0, 1e-300, 1e-160, 1e-155, 1e-100, 1e-17] {
            let found = t([0.0, 0.0, 10.0], [lean, 0.0, -2.0]);
            assert!(found.is_some_and(|t| (t - (10.0 - top) / 2.0).abs() < 1e-12), "{kind}, {lean:e}: {found:?}");
            assert_eq!(t([0.0, 0.0, 10.0], [lean, 0.0, 1.0]), None, "{kind}, {lean:e}");
            assert_eq!(t([0.0, 0.0, 0.5], [lean, 0.0, 1.0]), Some(0.0), "{kind}, {lean:e}");
        }
        assert!(t([-1e6, 1.0 - 1e-12, 0.0], [1.0, 0.0, 0.0]).is_some(), "{kind}");
        assert!(t([-1e6, 1.0 + 1e-12, 0.0], [1.0, 0.0, 0.0]).is_none(), "{kind}");
        assert_eq!(t([-1e12, 0.0, 0.0], [1.0, 0.0, 0.0]), Some(1e12 - 1.0), "{kind}");
    }
}

/// Parts are called `part0` and so on.
fn report_of(parts: &[(Pose, Vec<Shape>)]) -> String {
    let part = |(index, (pose, shapes)): (usize, &(Pose, Vec<Shape>))| {
        let fit = json!({
            "kind": "mixed", "method": "adam", "shapes": shapes, "volume": 1, "lower_bound": null, "encloses": true,
            "seconds": 0,
        });
        json!({
            "name": format!("part{index}"), "parent": null, "part_to_world": pose, "points": 8, "triangles": 12,
            "min": [-1, -1, -1], "max": [1, 1, 1], "fits": [fit],
        })
    };
    let parts = parts.iter().enumerate().map(part).collect_vec();
    json!({ "schema_version": 1, "snugfit_version": "0.1.0", "source": "a.obj", "settings": {}, "parts": parts })
        .to_string()
}

#[test]
fn a_world_matches_brute_force_as_its_parts_move() {
    let mut rng = Rng::with_seed(8);
    let mut parts =
        (0..6).map(|_| (random_pose(&mut rng), KINDS.map(|kind| random_shape(kind, &mut rng)).into())).collect_vec();
    let mut world = World::new(&Report::from_json(&report_of(&parts)).unwrap());
    for round in 0..40 {
        let least = |measure: &dyn Fn(&Shape) -> Option<f64>| {
            let placed =
                parts.iter().enumerate().flat_map(|(k, (pose, shapes))| shapes.iter().map(move |s| (k, s.moved(pose))));
            let values = placed.filter_map(|(k, shape)| Some((format!("part{k}"), measure(&shape)?)));
            values.min_by(|a, b| a.1.total_cmp(&b.1))
        };
        let probe = random_shape(KINDS[round % 2], &mut rng).moved(&random_pose(&mut rng));
        let found = world.contact(&probe).map(|(part, found)| (part.into(), found.distance));
        assert_eq!(found, least(&|shape| Some(contact(shape, &probe).distance)));
        let direction = [random_point(&mut rng), Vector::x(), -Vector::z()][round % 3];
        let ray = Ray { origin: random_point(&mut rng) * 2.0 - direction * 5.0, direction };
        let expected = least(&|shape| cast(shape, &ray).map(|hit| hit.t));
        assert_eq!(world.cast(&ray).map(|(_, hit)| hit.t), expected.map(|(_, t)| t));

        parts[round % 6].0 = random_pose(&mut rng);
        world.set_poses([(&*format!("part{}", round % 6), parts[round % 6].0)]).unwrap();
        // A refused change moves nothing, which the next round would notice.
        assert!(world.set_poses([("part0", Pose::default()), ("absent", Pose::default())]).is_err());
    }
    assert!(world.set_poses([("part0", Pose { rotation: snugfit::Matrix::zeros(), ..Pose::default() })]).is_err());
}

fn unit_ball() -> Folder {
    Folder::with(
        "r.json",
        report_of(&[(Pose::default(), vec![Shape::Sphere(Sphere { center: Point::zeros(), radius: 1.0 })])]),
    )
}

const POINT: &str = r#"{"type": "sphere", "center": [0, 0, 3], "radius": 0}"#;

#[test]
fn the_program_answers_each_line() {
    let ray = |z: i32| json!({ "type": "ray", "origin": [0, 0, 3], "direction": [0, 0, z] });
    let (folder, input) = (unit_ball(), format!("{POINT}\r\n\n{}\n{}", ray(-2), ray(1)));
    let expected = [
        json!({ "part": "part0", "distance": 2.0, "point": [0.0, 0.0, 1.0], "normal": [0.0, 0.0, 1.0] }),
        json!({ "part": "part0", "t": 1.0, "normal": [0.0, 0.0, 1.0] }),
        json!({ "part": null, "t": null, "normal": null }),
    ];
    assert_eq!(json_lines(&folder.run_with_input("query r.json --json", &input).ok().stdout), expected);
    let text = folder.run_with_input("query r.json", &input).ok().stdout;
    assert!(text.starts_with("part0: distance 2") && text.ends_with("miss\n"), "{text}");

    folder.write("poses.json", json!({ "part0": Pose::at(Vector::z()) }).to_string());
    let moved = folder.run_with_input("query r.json --json --poses poses.json", POINT).ok();
    assert_eq!(json_lines(&moved.stdout)[0]["distance"], 1.0);
    folder.write("poses.json", json!({ "absent": Pose::default() }).to_string());
    folder.run("query r.json --poses poses.json").fails(1, &["poses.json", "absent"]);
    folder.run("query absent.json").fails(1, &["absent.json"]);
}

#[test]
fn a_bad_probe_gets_an_error_and_the_rest_get_answers() {
    let folder = unit_ball();
    for bad in [
        "{",
        r#"{"type": "cone"}"#,
        r#"{"type": "sphere", "center": [0, 0], "radius": 1}"#,
        r#"{"type": "sphere", "center": [0, 0, 0], "radius": -1}"#,
        r#"{"type": "sphere", "center": [1e300, 0, 0], "radius": 1}"#,
        r#"{"type": "ray", "origin": [0, 0, 0], "direction": [0, 0, 0]}"#,
        r#"{"type": "cylinder", "center": [0, 0, 0], "axis": [0, 0, 0], "half_length": 1, "radius": 1}"#,
        r#"{"type": "hull", "vertices": [[0, 0, 0]], "triangles": [[0, 1, 2], [0, 1, 2], [0, 1, 2], [0, 1, 2]]}"#,
    ] {
        let run =
            folder.run_with_input("query r.json --json", &format!("{POINT}\n{bad}\n{POINT}\n")).fails(1, &["line 2"]);
        let lines = json_lines(&run.stdout);
        assert!(lines.len() == 3 && lines[1]["error"].is_string() && lines[0] == lines[2], "{run:?}");
    }
}

#[test]
fn an_answer_comes_before_the_input_ends() {
    let folder = unit_ball();
    let mut child = folder.command("query r.json --json").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for _ in 0..2 {
        writeln!(child.stdin.as_ref().unwrap(), "{POINT}").unwrap();
        assert!(answers.next().unwrap().unwrap().contains("distance"));
    }
    assert!(child.wait().unwrap().success());
}
