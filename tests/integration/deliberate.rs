//! Shapes that look meant: lined up, symmetric, and the same for parts that are the same.

use fastrand::Rng;
use itertools::Itertools;
use snugfit::{Mesh, Point, Pose, Shape, Vector};

use crate::cli::Folder;
use crate::cover::cover_of;
use crate::models::{self, cuboid, moved, obj, random_pose};
use crate::oracle::{assert_close, distance, nearest};
use crate::solids::{self, assert_covers, inside_out, joined, mapped, only_fit, points_in};

fn mirrored(mesh: &Mesh) -> Mesh {
    inside_out(&mapped(mesh, |point| Point::new(-point.x, point.y, point.z)))
}

/// With no symmetry.
fn lump() -> Mesh {
    mapped(&solids::ring(), |point| point + Vector::new(0.3 * point.y * point.y, 0.0, 0.2 * point.x * point.y.exp()))
}

fn is_along(shape: &Shape, frame: &Pose) -> bool {
    let Shape::Box(cuboid) = shape else { return false };
    cuboid.axes.iter().all(|axis| frame.rotation.tr_mul(axis).amax() > 1.0 - 1e-12)
}

#[test]
fn a_symmetric_part_gets_a_symmetric_cover() {
    let half = moved(&lump(), &Pose::at(Vector::x() * 0.9));
    let mesh = joined(&[mirrored(&half), half]);
    let pose = random_pose(&mut Rng::with_seed(1));
    for (kinds, count) in [("sphere", 7), ("capsule", 4), ("box", 5), ("cylinder", 6), ("mixed", 3)] {
        let shapes = cover_of(&moved(&mesh, &pose), kinds, &format!("--count {count} --effort 0.1")).shapes;
        assert!((2..=count).contains(&shapes.len()), "{kinds}");
        for point in points_in(&mesh.bounds().grown(0.5), 300) {
            let [here, there] =
                [point.x, -point.x].map(|x| nearest(&shapes, &pose.apply(&Point::new(x, point.y, point.z))));
            assert!((here - there).abs() < 1e-9, "{kinds}: {here} and {there}");
        }
    }
}

#[test]
fn boxes_line_up_with_flat_faces() {
    // Rounded corners leave each box free to lean a little.
    let outline = [
        [0.1, 0.0],
        [1.9, 0.0],
        [2.0, 0.15],
        [2.0, 0.4],
        [1.8, 0.5],
        [0.6, 0.5],
        [0.5, 0.6],
        [0.5, 1.3],
        [0.4, 1.5],
        [0.1, 1.5],
        [0.0, 1.4],
        [0.0, 0.1],
    ];
    let pose = random_pose(&mut Rng::with_seed(2));
    let shapes = cover_of(&moved(&models::prism(&outline, 0.3), &pose), "box", "--count 2").shapes;
    assert!(shapes.len() == 2 && shapes.iter().all(|shape| is_along(shape, &pose)), "{shapes:?}");
}

#[test]
fn a_single_fit_lines_up_within_its_gap() {
    let fit = |mesh: &Mesh| only_fit(Folder::with("model.obj", obj(mesh)).report("fit model.obj --shape box"));
    // A box may turn about a post with hardly a change in volume.
    let post = fit(&models::prism(&models::polygon(128, 1.0), 3.0));
    assert!(is_along(&post.shapes[0], &Pose::default()) && post.volume <= 1.01 * post.lower_bound.unwrap(), "{post:?}");
    let mut rng = Rng::with_seed(4);
    for pose in (0..40).map(|_| random_pose(&mut rng)) {
        let block = fit(&moved(&cuboid([0.5, 0.3, 0.2]), &pose));
        assert!(is_along(&block.shapes[0], &pose));
        assert_close(block.volume, 0.24, 1e-9);
    }
}

#[test]
fn copies_and_mirror_images_get_the_same_shapes() {
    let pose = random_pose(&mut Rng::with_seed(5));
    let image = mirrored(&lump());
    let reordered = Mesh::new(image.vertices().into(), image.triangles().iter().rev().copied().collect()).unwrap();
    let dented = mapped(&lump(), |point| if *point == lump().vertices()[3] { point * 1.001 } else { *point });
    let meshes = [lump(), moved(&lump(), &pose), reordered, dented];
    let text = meshes.iter().enumerate().map(|(index, mesh)| format!("o part{index}\n{}", obj(mesh))).join("");
    let folder = Folder::with("four.obj", text);
    for flags in ["--shape box --count 3", "--shape capsule --budget 14"] {
        let parts = folder.report(&format!("fit four.obj --split objects --effort 0.1 {flags}")).parts;
        let shapes = parts
            .iter()
            .map(|part| part.fits[0].shapes.iter().map(|shape| shape.moved(&part.part_to_world)).collect_vec())
            .collect_vec();
        for (shapes, mesh) in shapes.iter().zip(&meshes) {
            assert_covers(flags, shapes, mesh);
            assert!(shapes.len() > 1 && shapes.iter().all(|shape| shape.check().is_ok()));
        }
        assert!(shapes.concat().len() <= 14);
        for (point, index) in itertools::iproduct!(points_in(&lump().bounds(), 20), 0..shapes[0].len()) {
            let expected = distance(&shapes[0][index], &point);
            assert!((distance(&shapes[1][index], &pose.apply(&point)) - expected).abs() < 1e-9);
            assert!((distance(&shapes[2][index], &Point::new(-point.x, point.y, point.z)) - expected).abs() < 1e-9);
        }
    }
}
