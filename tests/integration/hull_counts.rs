//! Caps, budgets and curves of hulls.

use fastrand::Rng;
use itertools::Itertools;
use snugfit::{DecomposeOptions, Fit, Length, Mesh, Part, Point, Pose, Scene, Vector};

use crate::cli::Folder;
use crate::decompose::{decompose, tilted};
use crate::models::{self, cuboid, moved, obj, scene};
use crate::oracle;
use crate::solids::{self, cup, ell, mapped, only_fit, ring};

fn capped(mesh: &Mesh, tolerance: Option<Length>, max_hulls: Option<usize>) -> Fit {
    let options = DecomposeOptions { tolerance, max_hulls, ..DecomposeOptions::default() };
    only_fit(snugfit::decompose(&scene(mesh.clone()), &options).unwrap())
}

/// A ring with seeded lumps.
fn lumpy(seed: u64) -> Mesh {
    let mut rng = Rng::with_seed(seed);
    let [first, second] = [(); 2].map(|()| models::random_point(&mut rng) * 3.0);
    let swell = |point: &Point| 1.0 + 0.2 * first.dot(point).sin() + 0.1 * second.dot(point).cos();
    mapped(&models::torus(1.0, 0.3, 24, 8), |point| Point::new(point.x * swell(point), point.y, point.z * swell(point)))
}

#[test]
fn more_hulls_never_fit_worse() {
    let meshes = [cup(0.25), lumpy(1), tilted(&lumpy(2))];
    for (mesh, tolerance) in itertools::iproduct!(&meshes, [None, Some(Length::Percent(0.2))]) {
        let volumes = (1..=18).map(|most| capped(mesh, tolerance, Some(most)).volume).collect_vec();
        // Overlaps are sampled.
        assert!(volumes.iter().tuple_windows().all(|(fewer, more)| *more <= 1.01 * fewer), "{volumes:?}");
    }
}

#[test]
fn a_cap_that_is_met_anyway_changes_nothing() {
    for mesh in [cup(0.25), tilted(&ring()), lumpy(3), solids::hollow()] {
        let free = capped(&mesh, None, None).shapes;
        for spare in [0, 1, 20] {
            assert_eq!(capped(&mesh, None, Some(free.len() + spare)).shapes, free);
        }
    }
}

#[test]
fn a_cup_stays_open_under_a_cap() {
    for (wall, most, effort) in itertools::iproduct!([0.1, 0.3], [8, 12, 26], [0.1, 1.0]) {
        let flags = format!("--tolerance 0.1% --max-hulls {most} --effort {effort}");
        let (mesh, name) = (cup(wall), format!("wall {wall} {flags}"));
        let hulls = decompose(&name, &mesh, &flags).shapes;
        let top = mesh.bounds().max.z;
        for depth in [0.05, 0.3] {
            assert!(oracle::nearest(&hulls, &Point::new(0.0, 0.0, top - depth)) > 0.1, "{name}");
        }
    }
}

#[test]
fn a_ring_is_about_as_tight_as_in_even_sectors() {
    let (mesh, fine) = (models::torus(1.0, 0.3, 70, 12), Some(Length::Percent(0.1)));
    let seventh = Mesh::from_points(mesh.vertices()[..11 * 12].into()).unwrap();
    let (even, found) = (7.0 * capped(&seventh, fine, Some(1)).volume, capped(&mesh, fine, Some(7)).volume);
    assert!(found < 1.04 * even, "{found} against {even}");
}

fn yard() -> Scene {
    let small_ring = mapped(&ring(), |point| point * 0.05);
    let meshes = [("crate", cuboid([1.0; 3])), ("ell", ell()), ("cup", cup(0.1)), ("washer", small_ring)];
    let part = |(index, (name, mesh)): (usize, (&str, Mesh))| {
        Part::new(name, moved(&mesh, &Pose::at(Vector::x() * 5.0 * index as f64)))
    };
    Scene::new("yard", meshes.into_iter().enumerate().map(part).collect()).unwrap()
}

#[test]
fn a_budget_goes_where_it_removes_the_most() {
    let scene = yard();
    let share = |budget: usize| {
        let options = DecomposeOptions { budget: Some(budget), ..DecomposeOptions::default() };
        let fits =
            snugfit::decompose(&scene, &options).unwrap().parts.into_iter().flat_map(|part| part.fits).collect_vec();
        for (fit, part) in fits.iter().zip(&scene.parts) {
            solids::assert_covers(&part.name, &fit.shapes, &part.mesh);
        }
        let counts = fits.iter().map(|fit| fit.shapes.len()).collect_vec();
        assert!(counts.iter().sum::<usize>() <= budget, "{counts:?}");
        (counts, fits.iter().map(|fit| fit.volume).sum::<f64>())
    };
    let [fewest, some, plenty] = [4, 10, 200].map(share);
    assert_eq!((fewest.0, some.0), (vec![1; 4], vec![1, 2, 6, 1]));
    assert!(plenty.1 < some.1 && some.1 < fewest.1);
    let free = snugfit::decompose(&scene, &DecomposeOptions::default()).unwrap();
    assert_eq!(plenty.0, free.parts.iter().map(|part| part.fits[0].shapes.len()).collect_vec());
}

#[test]
fn a_budget_needs_a_hull_for_each_part_and_keeps_to_the_cap() {
    let options = DecomposeOptions { budget: Some(3), ..DecomposeOptions::default() };
    let error = snugfit::decompose(&yard(), &options).unwrap_err().to_string();
    assert!(error.contains("budget of 3") && error.contains("4 parts"), "{error}");
    let options = DecomposeOptions { budget: Some(50), max_hulls: Some(3), ..options };
    let report = snugfit::decompose(&yard(), &options).unwrap();
    assert_eq!(report.parts.iter().map(|part| part.fits[0].shapes.len()).collect_vec(), [1, 2, 3, 3]);
}

#[test]
fn a_curve_shows_what_each_cap_would_give() {
    let folder = Folder::with("cup.obj", obj(&cup(0.2)));
    let fit = only_fit(folder.report("decompose cup.obj --curve curve.svg"));
    assert!(folder.text("curve.svg").contains("hull"));
    assert_eq!(fit.curve.last().map(|point| point.count), Some(fit.shapes.len()));
    assert_eq!(fit.shapes, only_fit(folder.report("decompose cup.obj")).shapes);
    assert!(fit.curve.len() >= 5);
    for point in &fit.curve {
        let capped = only_fit(folder.report(&format!("decompose cup.obj --max-hulls {}", point.count)));
        assert_eq!((capped.excess_volume, capped.protrusion), (Some(point.excess_volume), Some(point.protrusion)));
    }
}

#[test]
fn every_effort_keeps_the_tolerance() {
    let mesh = lumpy(5);
    for effort in [0.1, 0.4, 3.0] {
        let fit = decompose("lumps", &mesh, &format!("--effort {effort} --tolerance 0.05"));
        assert!(solids::protrusion(&fit.shapes, &mesh) <= fit.protrusion.unwrap() && fit.protrusion <= Some(0.05));
    }
}

#[test]
fn hulls_of_few_vertices_use_the_count() {
    let fit = decompose("ring", &ring(), "--max-vertices 8 --max-hulls 32 --tolerance 0.1% --effort 0.3");
    assert!(fit.shapes.len() > 24, "{}", fit.shapes.len());
}

#[test]
fn copies_of_a_part_get_its_hulls() {
    let part = |(index, mesh): (usize, Mesh)| {
        let mut part = Part::new("part", mesh);
        part.part_to_world = Pose::at(Vector::x() * 5.0 * index as f64);
        part
    };
    let parts = [ring(), ell(), ring(), tilted(&ring())].into_iter().enumerate().map(part).collect();
    let scene = Scene::new("copies", parts).unwrap();
    let report = snugfit::decompose(&scene, &DecomposeOptions::default()).unwrap();
    assert_eq!(report.parts[0].fits, report.parts[2].fits);
    for (found, part) in report.parts.iter().zip_eq(&scene.parts) {
        solids::assert_covers(&part.name, &found.fits[0].shapes, &part.mesh);
    }
}
