//! Where hulls may reach: margins, slender parts, and the faces that a part rests on.

use fastrand::Rng;
use itertools::Itertools;
use snugfit::{Mesh, Point, Shape, Vector};

use crate::cli::Folder;
use crate::decompose::{decompose, tilted};
use crate::models::{self, cuboid, obj};
use crate::oracle;
use crate::solids::{self, cup, ell, mapped};

fn corners(hulls: &[Shape]) -> Vec<Point> {
    hulls.iter().flat_map(|hull| hull.tessellate().vertices().to_vec()).collect()
}

/// A ball of radius one.
fn ball() -> Mesh {
    mapped(&models::torus(1e-3, 1.0, 40, 80), |point| point.normalize())
}

#[test]
fn a_pipe_and_a_channel_stay_open() {
    let pipe = mapped(&models::torus(0.018, 0.002, 24, 4), |point| Point::new(point.x, point.y, point.z * 250.0));
    let outline =
        [[-2.0, -1.0], [2.0, -1.0], [2.0, 1.0], [1.7, 1.0], [1.7, -0.7], [-1.7, -0.7], [-1.7, 1.0], [-2.0, 1.0]];
    let bar = |[left, low]: [f64; 2], [right, high]: [f64; 2]| {
        models::prism(&[[left, low], [right, low], [right, high], [left, high]], 100.0)
    };
    let channel =
        solids::joined(&[bar(outline[0], [2.0, -0.7]), bar(outline[4], outline[2]), bar([-2.0, -0.7], outline[6])]);
    let wall = |radius: f64| models::prism(&models::polygon(32, radius), 0.5);
    let tube = solids::joined(&[wall(0.02), solids::inside_out(&mapped(&wall(0.018), |p| p * 0.999))]);
    for (name, mesh) in [("pipe", tilted(&pipe)), ("sealed tube", tilted(&tube)), ("channel", tilted(&channel))] {
        let fit = decompose(name, &mesh, "");
        let middle = tilted(&Mesh::from_points(vec![Point::zeros()]).unwrap()).vertices()[0];
        assert!(oracle::nearest(&fit.shapes, &middle) > 0.0 && fit.shapes.len() <= 20, "{name}: {}", fit.shapes.len());
        assert!(fit.protrusion <= fit.tolerance && fit.tolerance < Some(0.01 * mesh.bounds().size()), "{name}");
    }
    let plate = decompose("plate", &cuboid([1.0, 0.5, 0.001]), "");
    oracle::assert_close(plate.tolerance.unwrap(), 0.04, 1e-12);
}

#[test]
fn a_margin_adds_only_itself() {
    let cases = [
        (cuboid([1.0; 3]), 8, 2.0),
        (tilted(&cuboid([1.0; 3])), 8, 1.0),
        (cuboid([1.0; 3]), 64, 10.0),
        (ell(), 32, 3.0),
    ];
    for (mesh, vertices, percent) in cases {
        let flags = format!("--margin {percent}% --max-vertices {vertices} --tolerance 2%");
        let (fit, size) = (decompose(&flags, &mesh, &flags), mesh.bounds().size());
        oracle::assert_inside(&fit.shapes, mesh.vertices(), -percent / 100.0 * size + 1e-9);
        let reported = fit.protrusion.unwrap();
        assert!(solids::protrusion(&fit.shapes, &mesh) <= reported, "{flags}");
        assert!(reported <= (percent + 2.0) / 100.0 * size, "{flags}: {reported}");
    }
}

#[test]
fn a_margin_that_too_few_vertices_cannot_follow_is_noted() {
    let folder = Folder::with("block.obj", obj(&cuboid([1.0; 3])));
    folder.run("decompose block.obj --margin 10% --max-vertices 8").ok().notes(&["--max-vertices"]);
    folder.run("decompose block.obj --margin 10%").ok().quiet();
}

#[test]
fn a_ball_loses_little_to_the_cap_on_vertices() {
    let mesh = Mesh::from_points(ball().vertices().into()).unwrap();
    let fit = decompose("ball", &mesh, "--max-hulls 1");
    // The best polyhedron of 64 vertices has about 3% more.
    assert!(oracle::volume(&fit.shapes[0]) < 1.05 * 4.0 / 3.0 * std::f64::consts::PI, "{}", fit.volume);
}

#[test]
fn no_hull_bulges_under_the_face_that_a_part_rests_on() {
    let mut rng = Rng::with_seed(8);
    for (round, flags) in
        ["", "--max-hulls 1", "--max-hulls 5 --tolerance 0.1%", "--max-vertices 16"].iter().enumerate()
    {
        let (stretch, floor) = (1.0 + rng.f64(), -0.05 - 0.15 * rng.f64());
        let bun = mapped(&models::torus(0.6, 0.4, 48, 24), |p| Point::new(p.x * stretch, p.y, p.z.max(floor)));
        let pose = models::random_pose(&mut rng);
        let hulls = decompose(flags, &models::moved(&bun, &pose), flags).shapes;
        let lowest = corners(&hulls).iter().map(|corner| pose.undo(corner).z).fold(f64::MAX, f64::min);
        assert!(lowest >= floor - 5e-5, "round {round}: {lowest} under {floor}");
    }
}

#[test]
fn hulls_that_need_no_more_vertices_stay_inside_the_convex_hull() {
    let mesh = cup(0.1);
    let (outline, top) =
        (mesh.vertices().iter().map(|point| point.xy().norm()).fold(0.0, f64::max), mesh.bounds().max.z);
    for corner in corners(&decompose("cup", &mesh, "--max-vertices 256").shapes) {
        assert!(corner.xy().norm() <= outline + 1e-6 && corner.z <= top + 1e-6, "{corner:?}");
    }
}

#[test]
fn the_floor_of_a_cup_stays_flat() {
    for wall in [0.05, 0.1, 0.2] {
        let mesh = cup(wall);
        let floor = mesh.bounds().min.z + wall;
        let hulls = decompose("cup", &mesh, "").shapes;
        let spots = [0.0, 0.25, 0.5].into_iter().flat_map(|radius| models::polygon(12, radius)).collect_vec();
        for [x, y] in spots {
            assert!(oracle::nearest(&hulls, &(Vector::new(x, y, floor + 2e-3))) > 0.0, "wall {wall} at {x} {y}");
        }
    }
}

#[test]
fn a_dome_rests_on_its_crown_although_that_is_one_small_face() {
    let mut rng = Rng::with_seed(3);
    let lumps = |p: &Point| Point::new(1.3 * p.x, p.y + 0.1 * p.x * p.x, (0.6 * p.z).max(0.0));
    let points = (0..3000).map(|_| lumps(&models::random_point(&mut rng).normalize())).collect_vec();
    let options = snugfit::DecomposeOptions { max_hulls: Some(1), max_vertices: 4096, ..Default::default() };
    let dome = solids::only_fit(snugfit::decompose(&models::cloud(&points), &options).unwrap()).shapes[0].tessellate();
    let (_, center, _) = solids::mass(&dome);
    let planes = dome.faces().map(|[a, b, c]| ((b - a).cross(&(c - a)).normalize(), a)).filter(|plane| plane.0.z > 0.0);
    let (down, on_crown) = planes.min_by(|a, b| a.0.dot(&(a.1 - center)).total_cmp(&b.0.dot(&(b.1 - center)))).unwrap();
    let hulls = decompose("dome", &dome, "").shapes;
    assert!(corners(&hulls).iter().all(|corner| down.dot(&(corner - on_crown)) < 5e-5));
}

#[test]
fn a_flat_sheet_is_proven_at_a_fine_tolerance_and_reported_closely() {
    let square = tilted(
        &Mesh::new(vec![Point::zeros(), Point::x(), Point::new(1.0, 1.0, 0.0), Point::y()], vec![[0, 1, 2], [0, 2, 3]])
            .unwrap(),
    );
    assert_eq!(decompose("square", &square, "--tolerance 0.02%").shapes.len(), 1);
    assert!(decompose("square", &square, "").protrusion < Some(0.01));
}

#[test]
fn a_tray_of_one_skin_takes_a_few_hulls_at_a_fine_tolerance() {
    let tray = solids::without(&cuboid([1.0, 0.8, 0.2]), |point| point.z > 0.0);
    let folder = crate::cli::Folder::with("tray.obj", models::obj(&tray));
    let hulls = solids::only_fit(folder.report("decompose tray.obj --solid surface --tolerance 0.05%")).shapes;
    for face in tray.faces() {
        solids::assert_covers("tray", &hulls, &Mesh::new(face.into(), vec![[0, 1, 2]]).unwrap());
    }
    assert_eq!(hulls.len(), 5);
}

#[test]
fn a_ball_that_needs_more_vertices_is_cut_in_a_few() {
    let options = snugfit::DecomposeOptions { max_hulls: Some(1), max_vertices: 4096, ..Default::default() };
    let hull = solids::only_fit(snugfit::decompose(&models::cloud(ball().vertices()), &options).unwrap());
    let hulls = decompose("ball", &hull.shapes[0].tessellate(), "").shapes;
    assert!(hulls.len() <= 8, "{}", hulls.len());
}

#[test]
fn a_margin_far_wider_than_a_needle_takes_one_hull() {
    let needle = models::moved(
        &models::prism(&models::polygon(12, 5e-6), 0.5),
        &models::random_pose(&mut fastrand::Rng::with_seed(1)),
    );
    let fit = decompose("needle", &needle, "--margin 0.02");
    assert!(fit.shapes.len() == 1 && fit.protrusion < Some(0.04), "{:?}", fit.protrusion);
    assert!(solids::protrusion(&fit.shapes, &needle) <= fit.protrusion.unwrap());
}
