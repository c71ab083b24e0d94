//! What has an inside, under each `--solid`.

use std::f64::consts::PI;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use snugfit::sdf::Baker;
use snugfit::{Grid, Inside, Mesh, Point, Pose, SdfOptions, SolidReport, Vector};

use crate::cli::Folder;
use crate::models::{cuboid, moved, obj, random_point, random_pose};
use crate::oracle::{assert_close, distance};
use crate::solids::{self, joined, mapped, only_fit, without};

/// The unit square, in `cells` by `cells` quads, through `place`.
fn surface(cells: u32, place: impl Fn(f64, f64) -> Point) -> Mesh {
    let share = |step: u32| f64::from(step) / f64::from(cells);
    let vertices = iproduct!(0..=cells, 0..=cells).map(|(i, j)| place(share(i), share(j))).collect();
    let at = |i, j| i * (cells + 1) + j;
    let quad = |(i, j)| [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]];
    Mesh::new(vertices, iproduct!(0..cells, 0..cells).flat_map(quad).collect()).unwrap()
}

/// The unit sphere between two angles from its lowest point, as shares of a half turn.
fn zone(from: f64, to: f64) -> Mesh {
    surface(16, |u, v| {
        let ((sin, cos), rise) = ((2.0 * PI * u).sin_cos(), PI * (from + (to - from) * v));
        Point::new(cos * rise.sin(), sin * rise.sin(), -rise.cos())
    })
}

fn card() -> Mesh {
    surface(1, |u, v| Point::new(2.0 * u - 1.0, v - 0.5, 0.0))
}

fn terrain() -> Mesh {
    surface(16, |u, v| Point::new(2.0 * u - 1.0, 2.0 * v - 1.0, 0.3 * (9.0 * u).sin() * (7.0 * v).cos()))
}

fn foliage() -> Mesh {
    let mut rng = Rng::with_seed(1);
    let leaf = |_| {
        let pose = Pose { translation: random_point(&mut rng), ..random_pose(&mut rng) };
        moved(&mapped(&card(), |corner| corner * 0.3), &pose)
    };
    joined(&(0..150).map(leaf).collect_vec())
}

fn solid(mesh: &Mesh, flags: &str) -> SolidReport {
    Folder::with("a.obj", obj(mesh)).report(&format!("fit a.obj --method pca --weigh {flags}")).parts[0].solid.unwrap()
}

fn bake(mesh: &Mesh, inside: Inside) -> Grid {
    let mut grid = Grid::around(&mesh.bounds().grown(0.4), &SdfOptions { resolution: 24, gradient: true }).unwrap();
    Baker::with_inside(mesh, inside).unwrap().bake(&mut grid).unwrap();
    grid
}

fn has_inside(mesh: &Mesh, inside: Inside) -> bool {
    bake(mesh, inside).distances().iter().any(|&distance| distance < -1e-6)
}

#[test]
fn sheets_have_no_inside_unless_they_are_filled() {
    for (name, mesh, count) in [("terrain", terrain(), 1), ("bowl", zone(0.0, 0.5), 1), ("foliage", foliage(), 150)] {
        let mesh = moved(&mesh, &random_pose(&mut Rng::with_seed(2)));
        let (report, area) = (solid(&mesh, ""), mesh.faces().map(|[a, b, c]| (b - a).cross(&(c - a)).norm() / 2.0));
        assert_eq!((report.sheets, report.holes), (count, 0), "{name}");
        assert_close(report.sheet_area, area.sum(), 1e-6);
        assert!(!has_inside(&mesh, Inside::Auto) && has_inside(&mesh, Inside::Filled), "{name}");
        assert_eq!(solid(&mesh, "--solid filled").sheets, 0, "{name}");
    }
}

#[test]
fn what_nearly_closes_a_space_has_an_inside_unless_it_is_a_surface() {
    let lid = moved(&zone(0.75, 1.0), &Pose::at(Vector::z() * 0.02));
    let lower = zone(0.0, 0.5);
    let upper = solids::inside_out(&mapped(&lower, |p| Point::new(p.x, p.y, 0.02 - p.z)));
    for (name, mesh) in [
        ("a box without a lid", without(&cuboid([1.0; 3]), |corner| corner.z > 0.0)),
        ("a pot under its lid", joined(&[zone(0.0, 0.75), lid])),
        ("two halves wound against each other", joined(&[lower.clone(), solids::inside_out(&upper)])),
        ("two halves", joined(&[lower, upper])),
    ] {
        assert_eq!(solid(&mesh, "").sheets, 0, "{name}");
        assert!(bake(&mesh, Inside::Auto).sample(&Point::new(0.0, 0.0, -0.7)).distance < -0.2, "{name}");
        assert!(!has_inside(&mesh, Inside::Surface), "{name}");
    }
}

#[test]
fn a_sheet_beside_a_body_takes_nothing_from_it() {
    let flag = moved(&card(), &Pose::at(Vector::new(2.0, 0.0, 0.25)));
    let report = solid(&joined(&[cuboid([1.5, 1.0, 0.5]), flag]), "");
    // Three quarters of the flag stick out of the block, and the whole is 4.5 long.
    assert_close(report.mass.volume, 6.0 + 1.5 * 4.5e-3, 1e-9);
    assert!(report.mass.error == 0.0 && report.sheets == 1);
}

#[test]
fn a_body_closes_what_stands_on_it() {
    let cover = moved(&without(&cuboid([0.5, 0.5, 0.15]), |p| p.z < 0.0), &Pose::at(Vector::z() * 0.2));
    assert_eq!(solid(&cover, "").sheets, 1);
    let report = solid(&joined(&[cuboid([0.6, 0.6, 0.05]), cover]), "");
    assert_eq!(report.sheets, 0);
    assert_close(report.mass.volume, 0.144 + 0.3, 0.01);
}

#[test]
fn a_sheet_is_weighed_as_a_thin_shell() {
    let pose = Pose::at(Vector::new(3.0, 2.0, 1.0));
    let both_sides = joined(&[card(), solids::inside_out(&card())]);
    for (mesh, flags) in iproduct!([card(), both_sides], ["", "--solid filled", "--solid surface"]) {
        let mass = solid(&moved(&mesh, &pose), flags).mass;
        solids::assert_weighs(flags, &mass, &moved(&cuboid([1.0, 0.5, 1e-3]), &pose), 1e-8);
    }
}

#[test]
fn hulls_leave_a_bowl_empty_unless_it_is_filled() {
    let folder = Folder::with("a.obj", obj(&zone(0.0, 0.5)));
    for (flags, is_filled) in [("", false), ("--solid filled", true)] {
        let fit = only_fit(folder.report(&format!("decompose a.obj --tolerance 5% {flags}")));
        let holds = |point: &Point| fit.shapes.iter().any(|hull| distance(hull, point) <= 1e-9);
        assert!(zone(0.0, 0.5).vertices().iter().all(holds));
        assert_eq!(holds(&Point::new(0.0, 0.0, -0.3)), is_filled);
    }
}

#[test]
fn nothing_is_inside_that_is_outside_the_convex_hull() {
    // Above stacked trays, their winding numbers add up to more than a half.
    let tray = |size: f64| {
        moved(&without(&cuboid([size, size, size / 2.0]), |p| p.z > 0.0), &Pose::at(-Vector::z() * size / 2.0))
    };
    let (mesh, above) = (joined(&[1.0, 0.95, 0.9].map(tray)), Point::new(0.0, 0.0, 0.25));
    assert!(solids::winding(&mesh, &above) > 0.7);
    assert!(bake(&mesh, Inside::Filled).sample(&above).distance > 0.0);
    let inside =
        solids::points_in(&mesh.bounds(), 8000).into_iter().filter(|point| solids::winding(&mesh, point) > 0.5);
    assert_close(solid(&mesh, "--solid filled").mass.volume, 4.0 * inside.count() as f64 / 8000.0, 0.01);
    let fit = only_fit(Folder::with("a.obj", obj(&mesh)).report("decompose a.obj --solid filled"));
    assert!(fit.volume < 4.1, "{fit:?}");
}
