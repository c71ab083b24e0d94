//! Convex hulls that hold the whole solid.

use fastrand::Rng;
use itertools::Itertools;
use snugfit::{Control, DecomposeOptions, Error, Fit, Job, Length, Mesh, Point, Shape, Vector, limits};

use crate::cli::Folder;
use crate::models::{self, cuboid, moved, obj, scene};
use crate::oracle::{self, assert_close};
use crate::solids::{self, assert_covers, cup, ell, mapped, only_fit, ring};

/// Closed, convex, wound outward and with volume.
#[track_caller]
fn assert_valid(name: &str, shape: &Shape, max_vertices: usize) {
    let Shape::Hull(hull) = shape else { panic!("{name}: {shape:?}") };
    assert!((4..=max_vertices).contains(&hull.vertices.len()), "{name}: {} vertices", hull.vertices.len());
    assert_eq!(hull.triangles.len(), 2 * hull.vertices.len() - 4, "{name}");
    let edges = hull.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).counts();
    assert!(edges.iter().all(|(&(a, b), &count)| count == 1 && edges.contains_key(&(b, a))), "{name}: open");
    let size = shape.bounds().size();
    assert!(oracle::volume(shape) > 1e-12 * size.powi(3), "{name}: no volume in {hull:?}");
    let slack = (oracle::rounding_slack(&hull.vertices) + 1e-12 * size) * size * size;
    for [a, b, c] in hull.triangles.iter().map(|corners| corners.map(|k| hull.vertices[k as usize])) {
        let normal = (b - a).cross(&(c - a));
        assert!(hull.vertices.iter().all(|vertex| normal.dot(&(vertex - a)) <= slack), "{name}: not convex");
    }
}

#[track_caller]
pub fn decompose(name: &str, mesh: &Mesh, flags: &str) -> Fit {
    let report = Folder::with("model.obj", obj(mesh)).report(&format!("decompose model.obj {flags}"));
    let options: DecomposeOptions = serde_json::from_value(report.settings.clone().into()).unwrap();
    let fit = only_fit(report);
    assert!(fit.encloses && fit.shapes.len() <= options.max_hulls.unwrap_or(usize::MAX), "{name}");
    fit.shapes.iter().for_each(|shape| assert_valid(name, shape, options.max_vertices));
    assert_covers(name, &fit.shapes, mesh);
    fit
}

/// `closed` is the same solid as `mesh`, with no holes.
#[track_caller]
fn assert_follows(name: &str, mesh: &Mesh, closed: &Mesh, percent: f64, most_hulls: usize) {
    let (fit, size) = (decompose(name, mesh, &format!("--tolerance {percent}%")), mesh.bounds().size());
    let (measured, reported) = (solids::protrusion(&fit.shapes, closed), fit.protrusion.unwrap());
    let slack = oracle::rounding_slack(mesh.vertices()) + 1e-9 * size;
    assert!(measured <= reported + slack, "{name}: {measured}, reported as {reported}");
    assert!(reported <= percent / 100.0 * size, "{name}: {reported} of {size}");
    assert!(fit.shapes.len() <= most_hulls, "{name}: {} hulls", fit.shapes.len());
}

pub fn tilted(mesh: &Mesh) -> Mesh {
    moved(mesh, &models::random_pose(&mut Rng::with_seed(4)))
}

#[test]
fn concave_solids_are_followed_within_the_tolerance() {
    for (name, mesh, most) in [("ell", ell(), 2), ("horseshoe", solids::horseshoe(), 4), ("ring", ring(), 10)] {
        assert_follows(name, &mesh, &mesh, 2.0, most);
        assert_follows(name, &tilted(&mesh), &tilted(&mesh), 2.0, most + 1);
    }
}

#[test]
fn bowls_and_cavities_stay_empty() {
    assert_follows("cup", &cup(0.1), &cup(0.1), 2.0, 16);
    assert_follows("hollow", &solids::hollow(), &solids::hollow(), 2.0, 10);
}

#[test]
fn a_hollow_cube_takes_little_more_than_a_hull_a_wall() {
    let hollow = solids::joined(&[cuboid([2.0; 3]), solids::inside_out(&cuboid([1.5; 3]))]);
    assert_follows("hollow cube", &hollow, &hollow, 1.0, 8);
}

#[test]
fn untidy_meshes_need_no_repair() {
    let shape = tilted(&ell());
    assert_follows("inside out", &solids::inside_out(&shape), &shape, 2.0, 3);
    assert_follows("T-junctions", &solids::with_t_junctions(&shape), &shape, 2.0, 3);
    assert_follows("doubled", &solids::joined(&[shape.clone(), shape.clone()]), &shape, 2.0, 4);
    assert_follows("overlapping", &solids::cross(), &solids::cross(), 2.0, 4);
}

#[test]
fn far_off_tiny_and_huge_models_are_followed() {
    for (scale, offset) in [(1.0, 1e7), (1e-9, 0.0), (1e12, 0.0)] {
        let mesh = mapped(&tilted(&ell()), |point| point.add_scalar(offset) * scale);
        assert_follows(&format!("× {scale} + {offset}"), &mesh, &mesh, 2.0, 3);
    }
}

#[test]
fn sheets_get_thin_hulls() {
    let sheet = ell();
    let floor =
        sheet.triangles().iter().filter(|corners| corners.iter().all(|&k| sheet.vertices()[k as usize].z < 0.0));
    let sheet = Mesh::new(sheet.vertices().into(), floor.copied().collect()).unwrap();
    assert_follows("sheet", &sheet, &sheet, 2.0, 3);
    assert_follows("tilted sheet", &tilted(&sheet), &tilted(&sheet), 2.0, 3);
}

#[test]
fn flat_and_thin_clouds_get_valid_hulls() {
    for (name, points) in models::awkward_clouds(&mut Rng::with_seed(1)) {
        decompose(name, &Mesh::from_points(points).unwrap(), "--tolerance 10%");
    }
}

#[test]
fn open_meshes_stay_covered_when_cuts_pass_through_their_holes() {
    assert_follows("no lid", &solids::open_ell(), &ell(), 0.5, 4);
    decompose("no lid or floor", &solids::without(&solids::open_ell(), |p| p.z < 0.0), "--solid filled");
    decompose("gutter", &solids::without(&ring(), |p| p.z > 0.1), "--solid filled");
}

#[test]
fn the_slit_around_a_loose_lid_stays_covered() {
    let (pot, lid) = (models::prism(&models::polygon(16, 1.0), 0.4), models::prism(&models::polygon(16, 0.96), 0.05));
    let lid = moved(&solids::without(&lid, |p| p.z < 0.0), &snugfit::Pose::at(Vector::z() * 0.45));
    let mesh = solids::joined(&[solids::without(&pot, |p| p.z > 0.0), lid]);
    let hulls = decompose("pot", &mesh, "--tolerance 0.3%").shapes;
    for [x, y] in models::polygon(96, 0.97) {
        let point = Point::new(x, y, 0.395);
        let is_held = hulls.iter().any(|hull| oracle::distance(hull, &point) <= 1e-9);
        assert!(is_held || solids::winding(&mesh, &point) < 0.5, "{point:?}");
    }
}

#[test]
fn a_thin_hoop_needs_few_hulls() {
    let hoop = mapped(&models::torus(1.0, 0.03, 128, 8), |p| Point::new(p.x, p.y, 2.0 * p.z));
    for mesh in [tilted(&hoop), hoop] {
        let hulls = only_fit(snugfit::decompose(&scene(mesh), &DecomposeOptions::default()).unwrap()).shapes;
        assert!(hulls.len() <= 16, "{} hulls", hulls.len());
    }
}

#[test]
fn a_tilted_hole_costs_few_hulls() {
    assert_follows("no lid, tilted", &tilted(&solids::open_ell()), &tilted(&ell()), 0.5, 4);
}

#[test]
fn a_convex_input_gives_one_hull() {
    for mesh in [cuboid([1.0, 0.5, 0.01]), models::prism(&models::polygon(24, 1.0), 2.0)] {
        let fit = decompose("convex", &tilted(&mesh), "--tolerance 0.5%");
        assert_eq!(fit.shapes.len(), 1);
        assert_close(fit.volume, mesh.volume(), 1e-3);
    }
}

#[test]
fn caps_on_hulls_never_break_the_cover() {
    let volume = |most| {
        let fit = decompose("ring", &ring(), &format!("--max-hulls {most}"));
        assert!(solids::protrusion(&fit.shapes, &ring()) <= fit.protrusion.unwrap() + 1e-9, "{most} hulls");
        assert_close(fit.volume, solids::union_volume(&fit.shapes), 0.05);
        assert!((fit.excess_volume.unwrap() - fit.volume + ring().volume()).abs() < 0.03 * fit.volume, "{fit:?}");
        fit.volume
    };
    assert!([1, 3, 5].map(volume).is_sorted_by(|fewer, more| more < fewer));
    decompose("islands", &solids::horseshoe(), "--max-hulls 2");
    assert_eq!(decompose("ell", &ell(), "--max-hulls 9").shapes.len(), 2);
}

#[test]
fn caps_on_vertices_never_break_the_cover() {
    for (max_vertices, mesh) in itertools::iproduct!([4, 5, 6, 9], [tilted(&ell()), ring()]) {
        let flags = format!("--max-vertices {max_vertices} --max-hulls 4 --tolerance 5%");
        let fit = decompose(&format!("{max_vertices} vertices"), &mesh, &flags);
        assert!(solids::protrusion(&fit.shapes, &mesh) <= fit.protrusion.unwrap() + 1e-9, "{max_vertices}");
    }
}

#[test]
fn a_margin_is_a_skin_of_that_width() {
    for mesh in [ell(), cuboid([1.0, 1.0, 0.01])] {
        let fit = decompose("skin", &mesh, "--margin 0.05");
        oracle::assert_inside(&fit.shapes, mesh.vertices(), -0.05 + 1e-9);
        let measured = solids::protrusion(&fit.shapes, &mesh);
        assert!(measured <= fit.protrusion.unwrap() && measured <= 0.04 + 2.0 * 0.05, "{measured}");
    }
}

#[test]
fn another_thread_can_cancel() {
    let (scene, control) = (scene(models::torus(1.0, 0.3, 64, 32)), Control::default());
    let options = DecomposeOptions { tolerance: Some(Length::Percent(0.02)), ..DecomposeOptions::default() };
    std::thread::scope(|scope| {
        let job = scope.spawn(|| options.run(&[&scene], &control));
        while control.progress().1 == 0 && !job.is_finished() {
            std::thread::yield_now();
        }
        control.cancel();
        assert!(matches!(job.join().unwrap(), Err(Error::Cancelled)));
    });
}

#[test]
fn threads_do_not_change_the_hulls() {
    let folder = Folder::with("ring.obj", obj(&tilted(&ring())));
    let shapes = |threads: usize| only_fit(folder.report(&format!("decompose ring.obj --threads {threads}"))).shapes;
    assert_eq!(shapes(1), shapes(3));
}

#[test]
fn options_out_of_range_are_refused() {
    let folder = Folder::with("ell.obj", obj(&ell()));
    let most = (limits::HULLS + 1).to_string();
    for (flag, value) in [
        ("max-hulls", "0"),
        ("max-hulls", &most),
        ("max-vertices", "3"),
        ("tolerance", "0"),
        ("effort", "0"),
        ("budget", "0"),
    ] {
        folder.run(&format!("decompose ell.obj --{flag} {value}")).fails(2, &[flag]);
    }
}

#[test]
fn unreal_gets_its_names() {
    let folder = Folder::with("ell.obj", obj(&ell()));
    folder.run("decompose ell.obj --unreal-names -o hulls.obj --preview hulls.png").ok();
    let text = folder.text("hulls.obj");
    assert_eq!(
        text.lines().filter_map(|line| line.strip_prefix("o ")).collect_vec(),
        ["ell", "UCX_ell_00", "UCX_ell_01"]
    );
    for (kind, prefix) in [("box", "UBX"), ("sphere", "USP"), ("capsule", "UCP"), ("cylinder", "UCX")] {
        folder.run(&format!("fit ell.obj --shape {kind} -o a.json")).ok();
        folder.run("export a.json --unreal-names -o a.obj").ok();
        let text = folder.text("a.obj");
        assert!(
            text.starts_with("o ell\ng ell\nv ") && text.contains(&format!("o {prefix}_ell_00\ng {prefix}_ell_00\n"))
        );
    }
}

#[test]
fn unity_gets_at_most_255_triangles_a_hull() {
    let drum = models::prism(&models::polygon(100, 1.0), 1.0);
    let folder = Folder::with("drum.obj", obj(&drum));
    let run = "decompose drum.obj --max-vertices 256 --max-hulls 1 --format unity -o unity.json";
    assert!(matches!(&only_fit(folder.report(run)).shapes[..], [Shape::Hull(hull)] if hull.triangles.len() > 255));
    let written: serde_json::Value = serde_json::from_str(&folder.text("unity.json")).unwrap();
    let hull = |collider: &serde_json::Value| {
        let vertex = |at: &serde_json::Value| Point::from(["x", "y", "z"].map(|k| at[k].as_f64().unwrap()));
        let mirrored =
            collider["vertices"].as_array().unwrap().iter().map(|at| vertex(at) + vertex(&collider["position"]));
        let indices: Vec<u32> = serde_json::from_value(collider["triangles"].clone()).unwrap();
        assert!(indices.len() <= 3 * 255);
        Shape::Hull(snugfit::Hull {
            vertices: mirrored.map(|at| at.component_mul(&Vector::new(-1.0, 1.0, 1.0))).collect(),
            triangles: indices.into_iter().tuples().map(|(a, b, c)| [a, c, b]).collect(),
        })
    };
    let hulls = written["parts"][0]["colliders"].as_array().unwrap().iter().map(hull).collect_vec();
    oracle::assert_inside(&hulls, drum.vertices(), 1e-12);
}

#[test]
fn a_robot_is_decomposed_link_by_link() {
    let folder = models::robot();
    let report = folder.report("decompose arm/urdf/arm.urdf -o out/arm.urdf -o out/arm.xml -o out/arm.glb");
    for (part, read) in report.parts.iter().zip(folder.load("arm/urdf/arm.urdf", &Default::default()).parts) {
        oracle::assert_inside(&part.fits[0].shapes, &read.mesh.vertices()[..8], 1e-12);
    }
    assert_eq!(folder.load("out/arm.urdf", &Default::default()).parts.len(), 3);
}
