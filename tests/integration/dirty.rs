//! However a closed mesh is dirtied, it keeps its solid and its mass.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use snugfit::{DecomposeOptions, MassProperties, Mesh, Part, Point, Pose, SdfOptions, Vector};

use crate::cli::Folder;
use crate::models::{cuboid, moved, obj, random_point, random_pose, scene, torus};
use crate::oracle::assert_close;
use crate::solids::{self, assert_weighs, ell, joined, mapped, to_surface, winding};

type Face = [Point; 3];
type Dirt = fn(&mut Vec<Face>, &mut Rng);

/// Each with whether it leaves the faces where they were, and all of them there.
const DIRT: [(&str, Dirt, bool); 8] = [
    ("unwelded", |faces, rng| rng.shuffle(faces), true),
    ("split", |faces, _| *faces = solids::with_t_junctions(&soup(faces)).faces().collect(), true),
    ("repeated", |faces, rng| faces.extend(some(faces, rng)), true),
    ("two-sided", |faces, _| faces.extend(solids::inside_out(&soup(faces)).faces()), true),
    ("flipped", |faces, rng| faces.iter_mut().filter(|_| rng.f64() < 0.1).for_each(|face| face.swap(0, 1)), true),
    ("cracked", |faces, rng| faces.iter_mut().flatten().for_each(|corner| *corner += random_point(rng) * 2e-5), false),
    ("holed", |faces, rng| (0..6).for_each(|_| pierce(faces, rng)), false),
    ("inside out", |faces, _| faces.iter_mut().for_each(|face| face.swap(0, 1)), true),
];

fn soup(faces: &[Face]) -> Mesh {
    let triangles = (0..3 * faces.len() as u32).tuples().map(|(a, b, c)| [a, b, c]).collect();
    Mesh::new(faces.concat(), triangles).unwrap()
}

fn some(faces: &[Face], rng: &mut Rng) -> Vec<Face> {
    faces.iter().filter(|_| rng.f64() < 0.3).map(|&[a, b, c]| [b, c, a]).collect()
}

/// Cuts a hole in the middle of a face.
fn pierce(faces: &mut Vec<Face>, rng: &mut Rng) {
    let outer = faces.swap_remove(rng.usize(..faces.len()));
    let inner = outer.map(|corner| corner.lerp(&(outer.iter().sum::<Point>() / 3.0), 0.85));
    for (from, to) in [(0, 1), (1, 2), (2, 0)] {
        faces.extend([[outer[from], outer[to], inner[to]], [outer[from], inner[to], inner[from]]]);
    }
}

fn closed_meshes(rng: &mut Rng) -> Vec<(&'static str, Mesh)> {
    let meshes =
        [("ell", ell()), ("ring", torus(1.0, 0.35, 12, 8)), ("cup", solids::cup(0.2)), ("hollow", solids::hollow())];
    meshes.map(|(name, mesh)| (name, moved(&mesh, &random_pose(rng)))).into()
}

fn weigh(mesh: &Mesh) -> MassProperties {
    Part::new("part", mesh.clone()).mass_properties().unwrap()
}

/// The grid of `dirty` has the signs of `closed`, and its distances to within `slack`.
#[track_caller]
fn assert_same_field(name: &str, dirty: &Mesh, closed: &Mesh, slack: f64) {
    let field = snugfit::sdf(&scene(dirty.clone()), &SdfOptions { resolution: 11, gradient: false }).unwrap();
    let grid = field.parts().next().unwrap().2;
    let [nx, ny, nz] = grid.dimensions();
    for ((x, y, z), &found) in iproduct!(0..nx, 0..ny, 0..nz).zip(grid.distances()) {
        let node = grid.origin() + Vector::new(x as f64, y as f64, z as f64) * grid.spacing();
        let (found, expected) = (f64::from(found), to_surface(closed, &node));
        assert!((found.abs() - expected).abs() <= slack, "{name}: {found} at {node:?}, not {expected}");
        assert!(expected < 0.01 || (found < 0.0) == (winding(closed, &node) > 0.5), "{name}: {found} at {node:?}");
    }
}

#[test]
fn each_kind_of_dirt_leaves_the_solid_and_its_mass() {
    let mut rng = Rng::with_seed(1);
    for ((shape, closed), (dirt, apply, is_exact)) in iproduct!(closed_meshes(&mut rng), DIRT) {
        let mut faces = closed.faces().collect_vec();
        apply(&mut faces, &mut rng);
        let (name, dirty) = (format!("{dirt} {shape}"), soup(&faces));
        let mass = weigh(&dirty);
        assert!(mass.error <= if is_exact { 0.0 } else { 0.01 }, "{name}");
        assert_weighs(&name, &mass, &closed, if is_exact { 1e-9 } else { 0.01 });
        assert_same_field(&name, &dirty, &closed, if dirt == "holed" { 0.1 } else { 1e-4 });
    }
}

#[test]
fn dirt_of_several_kinds_leaves_them_too() {
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let (shape, closed) = closed_meshes(&mut rng).swap_remove(seed as usize % 4);
        let (mut faces, mut name) = (closed.faces().collect_vec(), format!("{shape} {seed}"));
        // Holes and splits come first, so that a face and its repeat have the same.
        for (dirt, apply, _) in [6, 1, 4, 2, 3, 7, 5, 0].map(|index| DIRT[index]) {
            // Faces that are stored both ways do not tell a cavity from a body within a body.
            if rng.bool() && (shape, dirt) != ("hollow", "two-sided") {
                apply(&mut faces, &mut rng);
                name += &format!(", {dirt}");
            }
        }
        assert_weighs(&name, &weigh(&soup(&faces)), &closed, 0.01);
        assert_same_field(&name, &soup(&faces), &closed, 0.1);
    }
}

#[test]
fn cracks_of_any_width_leave_the_inside() {
    let (closed, mut rng) = (torus(1.0, 0.5, 16, 10), Rng::with_seed(7));
    for width in [2e-4, 4e-4, 6e-4, 1e-3, 2e-3, 1e-2] {
        let faces = closed.faces().map(|face| face.map(|corner| corner + random_point(&mut rng) * width)).collect_vec();
        assert_weighs(&format!("cracks of {width}"), &weigh(&soup(&faces)), &closed, 0.015);
    }
}

#[test]
fn backs_with_the_other_diagonal_count_once() {
    let quads = "f 1 2 4 3,f 5 7 8 6,f 1 5 6 2,f 3 4 8 7,f 1 3 7 5,f 2 6 8 4".split(',');
    let both_ways =
        |quad: &str| format!("{quad}\nf {}\n", quad.split(' ').skip(1).collect_vec().iter().rev().join(" "));
    for (count, bend) in [(6, 0.0), (5, 0.0), (6, 0.05)] {
        let corner = |(x, y, z): (i32, i32, i32)| format!("v {x} {y} {}\n", f64::from(z) + bend * f64::from(x * y * z));
        let text = iproduct!(0..2, 0..2, 0..2).map(corner).chain(quads.clone().take(count).map(both_ways)).join("");
        let solid = Folder::with("a.obj", text).report("fit a.obj --method pca --weigh").parts[0].solid.unwrap();
        assert_close(solid.mass.volume, 1.0, 0.02);
    }
}

#[test]
fn overlapping_copies_count_once() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..12 {
        // Copies that slide along a bar make a longer one.
        let (shifts, pose) = ([0.0, rng.f64(), 1.0, 1.0 + rng.f64(), 3.0], random_pose(&mut rng));
        let bar = |half: f64, x: f64| moved(&mapped(&cuboid([half, 0.4, 0.3]), |p| p + Vector::x() * x), &pose);
        let (copies, whole) = (joined(&shifts.map(|x| bar(1.0, x))), bar(2.5, 1.5));
        assert_eq!(weigh(&copies).error, 0.0);
        assert_weighs("copies", &weigh(&copies), &whole, 1e-8);
        assert_same_field("copies", &copies, &whole, 1e-4);

        let rounded = mapped(&copies, |point| point.cast::<f32>().cast());
        assert_weighs("rounded copies", &weigh(&rounded), &whole, weigh(&rounded).error + 1e-5);

        let mut faces = copies.faces().collect_vec();
        (0..6).for_each(|_| pierce(&mut faces, &mut rng));
        assert_weighs("copies with holes", &weigh(&soup(&faces)), &whole, 0.01);
    }
    let volume = 8.0 * (0.25 * 0.2 + 0.3 * 0.3 - 0.3 * 0.25 * 0.2);
    assert_close(weigh(&moved(&solids::cross(), &random_pose(&mut rng))).volume, volume, 1e-9);
}

#[test]
fn a_pile_of_bodies_within_one_is_buried() {
    let mut rng = Rng::with_seed(4);
    let pebble = |_| {
        let pose = Pose { translation: random_point(&mut rng) * 0.2, ..random_pose(&mut rng) };
        moved(&cuboid([0.5, 0.4, 0.3]), &pose)
    };
    let pile = joined(&(0..25).map(pebble).collect_vec());
    let inside = solids::points_in(&pile.bounds(), 20_000).into_iter().filter(|point| winding(&pile, point) > 0.5);
    assert_eq!(weigh(&pile).error, 0.0);
    assert_close(weigh(&pile).volume, pile.bounds().extents().product() * inside.count() as f64 / 20_000.0, 0.03);
    let (all, block) = (joined(&[pile, cuboid([1.0; 3])]), cuboid([1.0; 3]));
    assert_weighs("pile", &weigh(&all), &block, 1e-9);
    assert_same_field("pile", &all, &block, 1e-5);
}

#[test]
fn a_hole_with_a_flat_rim_changes_no_mass() {
    assert_weighs("no lid", &weigh(&solids::open_ell()), &ell(), 0.01);
    let far = |mesh: &Mesh| moved(mesh, &Pose::at(Vector::repeat(1e6)));
    let mut mass = weigh(&far(&solids::open_ell()));
    mass.center_of_mass.add_scalar_mut(-1e6);
    assert_weighs("far off", &mass, &ell(), 0.01);
}

#[test]
fn hulls_of_a_dirty_mesh_cover_and_follow_the_clean_one() {
    let mut rng = Rng::with_seed(3);
    for (dirt, apply, _) in DIRT {
        let closed = moved(&ell(), &random_pose(&mut rng));
        let mut faces = closed.faces().collect_vec();
        apply(&mut faces, &mut rng);
        let fit = solids::only_fit(snugfit::decompose(&scene(soup(&faces)), &DecomposeOptions::default()).unwrap());
        let (size, holds) = (closed.bounds().size(), solids::holder(&fit.shapes, 1e-12));
        // Cracks move corners, so what is next to the clean surface may be left out.
        let within = solids::points_in(&closed.bounds(), 300).into_iter();
        for point in within.filter(|point| winding(&closed, point) > 0.5 && to_surface(&closed, point) > 1e-3) {
            assert!(holds(&point), "{dirt}: {point:?}");
        }
        assert!(solids::protrusion(&fit.shapes, &closed) <= fit.protrusion.unwrap() + 1e-4, "{dirt}");
        assert!(fit.protrusion.unwrap() <= 0.02 * size + 1e-4 && fit.shapes.len() <= 4, "{dirt}: {fit:?}");
    }
}

#[test]
fn reports_have_the_mass_and_repeat_at_any_thread_count() {
    let open = solids::without(&torus(1.0, 0.35, 24, 12), |point| point.z > 0.3 && point.x > 0.5);
    let folder = Folder::with("a.obj", obj(&joined(&[open, cuboid([0.9, 0.2, 0.2])])));
    let solid = |command: &str| folder.report(command).parts[0].solid;
    assert!(solid("fit a.obj --method pca").is_none());
    let weighed = solid("fit a.obj --method pca --weigh --threads 1").unwrap();
    assert!(weighed.mass.error > 0.0 && (weighed.holes, weighed.sheets, weighed.accuracy) == (1, 0, None));
    for command in ["decompose a.obj --threads 3", "fit a.obj --shape sphere --count 4"] {
        let report = folder.report(command);
        let (solid, fit) = (report.parts[0].solid.unwrap(), &report.parts[0].fits[0]);
        assert_eq!(solid.mass, weighed.mass);
        assert!(0.0 < solid.accuracy.unwrap() && solid.accuracy < fit.protrusion, "{solid:?}");
    }
    let cloud = Part::new("cloud", Mesh::from_points(ell().vertices().into()).unwrap());
    assert!(cloud.mass_properties().is_none());
}
