//! With `--upright`, a model stands on its shapes as it does on its mesh.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use snugfit::{Kind, Mesh, Point, Pose, Shape, Vector};

use crate::cli::Folder;
use crate::cover::cover_of;
use crate::models::{self, cuboid, moved, obj, random_pose};
use crate::oracle::{assert_close, assert_encloses, lowest};
use crate::solids::{self, only_fit};

fn floor_of(mesh: &Mesh) -> f64 {
    mesh.bounds().min.z
}

#[track_caller]
fn assert_stands(name: &str, shapes: &[Shape], mesh: &Mesh) {
    let depth = shapes.iter().map(|shape| floor_of(mesh) - lowest(shape, &Vector::z())).fold(f64::MIN, f64::max);
    assert!(depth.abs() <= 4e-4 * mesh.bounds().size(), "{name}: {depth} below the floor");
}

#[test]
fn covers_end_at_the_floor() {
    let mut rng = Rng::with_seed(1);
    for (mesh, kinds) in iproduct!([solids::ring(), solids::table(), solids::cross()], ["box", "cylinder", "mixed"]) {
        let mesh = moved(&mesh, &random_pose(&mut rng));
        for flags in ["--count 5", "--count 3 --margin 2%"] {
            assert_stands(
                kinds,
                &cover_of(&mesh, kinds, &format!("{flags} --upright --up z --effort 0.1")).shapes,
                &mesh,
            );
        }
    }
}

#[test]
fn hulls_end_at_the_floor() {
    let mesh = moved(&models::torus(1.0, 0.4, 24, 12), &random_pose(&mut Rng::with_seed(2)));
    let fit = only_fit(
        Folder::with("ring.obj", obj(&mesh))
            .report("decompose ring.obj --max-hulls 4 --max-vertices 16 --upright --up z"),
    );
    solids::assert_covers("ring", &fit.shapes, &mesh);
    assert_stands("hulls", &fit.shapes, &mesh);
}

#[test]
fn the_floor_is_the_whole_models() {
    let pose = Pose { translation: Vector::z() * 3.0, ..random_pose(&mut Rng::with_seed(3)) };
    let text = format!("o base\n{}o sign\n{}", obj(&cuboid([1.0; 3])), obj(&moved(&solids::ell(), &pose)));
    let parts = Folder::with("two.obj", text)
        .report("fit two.obj --split objects --shape box --count 2 --upright --up z")
        .parts;
    assert_close(parts[1].fits[0].volume, 3.0, 0.01);
}

/// The least volume of an upright box, among many turns.
fn least_box(points: &[Point], up: usize) -> f64 {
    let width = |direction: Vector| {
        let (low, high) = points.iter().map(|point| point.dot(&direction)).minmax().into_option().unwrap();
        high - low
    };
    let [up, first, second] = [0, 1, 2].map(|k| Vector::ith((up + k) % 3, 1.0));
    let at = |step: u32| {
        let (sine, cosine) = (f64::from(step) * std::f64::consts::FRAC_PI_2 / 2000.0).sin_cos();
        width(up) * width(first * cosine + second * sine) * width(second * cosine - first * sine)
    };
    (0..2000).map(at).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_single_shape_is_upright_and_proven_among_upright_ones() {
    let mut rng = Rng::with_seed(4);
    let mut clouds = models::awkward_clouds(&mut rng).into_iter().map(|cloud| cloud.1).collect_vec();
    let awkward = clouds.len();
    clouds.extend((0..9).map(|_| models::blob(&mut rng, 20)));
    for (index, points) in clouds.iter().enumerate() {
        let (folder, axis) = (Folder::with("cloud.obj", obj(&Mesh::from_points(points.clone()).unwrap())), index % 3);
        let up = Vector::ith(axis, 1.0);
        for flags in ["", "--no-refine"] {
            for fit in
                &folder.report(&format!("fit cloud.obj --upright --up {} {flags}", ["x", "y", "z"][axis])).parts[0].fits
            {
                assert_encloses(fit, points);
                let lean = match &fit.shapes[0] {
                    Shape::Box(cuboid) => cuboid.axes.iter().map(|axis| axis.cross(&up).norm()).fold(1.0, f64::min),
                    Shape::Cylinder(cylinder) => cylinder.axis.cross(&up).norm(),
                    Shape::Capsule(capsule) => (capsule.b - capsule.a).cross(&up).norm() / (capsule.radius + 1e-300),
                    Shape::Sphere(_) | Shape::Hull(_) => 0.0,
                };
                assert!(fit.upright && lean < 1e-6, "cloud {index}: {fit:?}");
                if let Some(bound) = fit.lower_bound.filter(|_| index >= awkward) {
                    assert!(
                        fit.volume <= 1.01 * bound && (fit.kind != Kind::Box || bound <= least_box(points, axis)),
                        "{fit:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_barrel_is_exported_as_a_shape_that_stands() {
    let capsule = snugfit::Capsule { a: Point::zeros(), b: Point::z(), radius: 0.5 };
    let barrel =
        solids::mapped(&Shape::Capsule(capsule).tessellate(), |point| point.sup(&Point::new(-9.0, -9.0, -0.45)));
    let folder = Folder::with("barrel.obj", obj(&barrel));
    for (flags, kind) in [("", "capsule"), ("--upright --up z", "cylinder")] {
        folder.run(&format!("fit barrel.obj -o barrel.xml {flags}")).ok();
        assert!(folder.text("barrel.xml").contains(&format!("type=\"{kind}\"")), "{flags}");
    }
}

#[test]
fn the_floor_and_leaning_show_in_a_trace_and_its_chart() {
    let folder = Folder::with("ring.obj", obj(&moved(&solids::ring(), &random_pose(&mut Rng::with_seed(5)))));
    let flags = "fit ring.obj --shape box --count 4 --upright";
    let fit = only_fit(folder.report(&format!("{flags} --trace --plot run.svg")));
    assert_eq!(fit.shapes, only_fit(folder.report(flags)).shapes);
    let start = &fit.trace.unwrap().starts[0];
    assert!(start.floor_cost.len() == start.cost.len() && start.alignment_cost.len() == start.cost.len());
    assert!(folder.text("run.svg").contains("+ floor") && folder.text("run.svg").contains("+ leaning"));
}
