//! A solid that is made of primitives gets those primitives back.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use snugfit::{Capsule, Cylinder, Kind, Mesh, Point, Pose, Shape, Sphere, Vector};

use crate::cli::Folder;
use crate::cover::cover_of;
use crate::models::{cuboid, moved, polygon, random_point, random_pose};
use crate::oracle::{assert_close, volume};
use crate::solids::{self, joined};

/// A bookshelf in one skin, whose outer faces are flush: a back, two sides and four boards.
fn shelves() -> Mesh {
    let cuts: [&[f64]; 3] = [&[0.0, 0.03, 0.77, 0.8], &[0.0, 0.02, 0.3], &[0.0, 0.03, 0.4, 0.43, 0.9, 0.93, 1.2, 1.23]];
    let is_full = |cell: [usize; 3]| {
        (0..3).all(|k| cell[k] < cuts[k].len() - 1) && (cell[0] != 1 || cell[1] == 0 || cell[2].is_multiple_of(2))
    };
    let mut vertices = Vec::new();
    for (x, y, z, axis, side) in iproduct!(0..3usize, 0..2, 0..7, 0..3usize, 0..2usize) {
        let (cell, mut beyond) = ([x, y, z], [x, y, z]);
        beyond[axis] = (cell[axis] + 2 * side).wrapping_sub(1);
        if is_full(cell) && !is_full(beyond) {
            let steps = |[i, j]: [usize; 2]| if side == 1 { [side, i, j] } else { [side, j, i] };
            let corner = |at| Point::from_fn(|k, _| cuts[k][cell[k] + steps(at)[(k + 3 - axis) % 3]]);
            vertices.extend([[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]].map(corner));
        }
    }
    let triangles = (0..vertices.len() as u32).tuples().map(|(a, b, c)| [a, b, c]).collect();
    Mesh::new(vertices, triangles).unwrap()
}

/// Covers `mesh`, as it is and turned, with as many shapes as it is made of, whose volumes add up to `total`.
#[track_caller]
fn assert_recovered(mesh: &Mesh, kinds: &[&str], count: usize, total: f64) {
    for (pose, kinds) in iproduct!([Pose::default(), random_pose(&mut Rng::with_seed(8))], kinds) {
        let shapes = cover_of(&moved(mesh, &pose), kinds, &format!("--count {count}")).shapes;
        let found: f64 = shapes.iter().map(volume).sum();
        assert!(shapes.len() == count && found <= 1.03 * total, "{kinds}: {found} in {shapes:?}, not {total}");
    }
}

fn assert_recovers(shapes: &[Shape], kinds: &[&str]) {
    let mesh = joined(&shapes.iter().map(|shape| shape.tessellate()).collect_vec());
    assert_recovered(&mesh, kinds, shapes.len(), mesh.volume());
}

fn rod(a: [f64; 3], b: [f64; 3], radius: f64) -> Shape {
    let (a, b) = (Point::from(a), Point::from(b));
    Shape::Cylinder(Cylinder {
        center: (a + b) / 2.0,
        axis: (b - a).normalize(),
        half_length: (b - a).norm() / 2.0,
        radius,
    })
}

#[test]
fn a_table_is_five_boxes() {
    assert_recovered(&solids::table(), &["box", "mixed"], 5, solids::table().volume());
    assert_recovered(&solids::inside_out(&solids::table()), &["box"], 5, solids::table().volume());
}

#[test]
fn flush_boards_are_told_apart() {
    // Boards may run through each other.
    let whole_boards = 0.8 * 0.02 * 1.23 + 2.0 * 0.03 * 0.3 * 1.23 + 4.0 * 0.8 * 0.3 * 0.03;
    assert_recovered(&shelves(), &["box", "mixed"], 7, whole_boards);
    assert!(cover_of(&shelves(), "box", "--count 7").volume <= 1.01 * shelves().volume());
}

#[test]
fn bars_at_any_angles_are_found() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..4 {
        let mut bar = |_| {
            moved(
                &cuboid([0.6, 0.05, 0.08]),
                &Pose { translation: random_point(&mut rng) * 0.4, ..random_pose(&mut rng) },
            )
        };
        let mesh = joined(&(0..5).map(&mut bar).collect_vec());
        assert_recovered(&mesh, &["box"], 5, mesh.volume());
    }
}

#[test]
fn round_parts_are_found() {
    let leg = |x: f64, y: f64| rod([x, y, 0.0], [0.6 * x, 0.6 * y, 1.02], 0.04);
    let stool = [rod([0.0, 0.0, 1.0], [0.0, 0.0, 1.1], 0.4), leg(0.4, 0.0), leg(-0.2, 0.35), leg(-0.2, -0.35)];
    assert_recovers(&stool, &["cylinder", "mixed"]);
    let limb = |b: [f64; 3], radius| Shape::Capsule(Capsule { a: Point::zeros(), b: b.into(), radius });
    assert_recovers(
        &[limb([1.0, 0.0, 0.0], 0.2), limb([-0.3, 0.9, 0.0], 0.15), limb([0.0, -0.4, 0.8], 0.1)],
        &["capsule"],
    );
    let ball = |center: [f64; 3], radius| Shape::Sphere(Sphere { center: center.into(), radius });
    assert_recovers(&[ball([0.0; 3], 0.5), ball([0.1, 0.0, 0.7], 0.35), ball([0.1, 0.2, 1.1], 0.2)], &["sphere"]);
}

#[test]
fn parts_that_are_mostly_buried_are_found() {
    // One skin, as a boolean union leaves it: a ball with a bump of which less than half shows.
    let arc = |center: f64, radius: f64, [from, to]: [f64; 2]| {
        (0..=24)
            .map(move |step| from + (to - from) * f64::from(step) / 24.0)
            .map(move |angle| (radius * angle.sin(), center - radius * angle.cos()))
    };
    let (height, half_turn) = (0.925f64, std::f64::consts::PI);
    let ball = arc(0.0, 1.0, [0.0, (-height).acos()]);
    let profile = ball.chain(arc(0.6, 0.5, [((0.6 - height) / 0.5).acos(), half_turn]).skip(1)).collect_vec();
    let ring = |&(radius, z): &(f64, f64)| {
        polygon(64, if radius < 1e-9 { 0.0 } else { radius }).into_iter().map(move |[x, y]| Point::new(x, y, z))
    };
    let at = |ring: u32, k: u32| ring * 64 + k % 64;
    let quad = |(i, k)| [[at(i, k), at(i, k + 1), at(i + 1, k + 1)], [at(i, k), at(i + 1, k + 1), at(i + 1, k)]];
    let mesh =
        Mesh::new(profile.iter().flat_map(ring).collect(), iproduct!(0..48, 0..64).flat_map(quad).collect()).unwrap();
    let volumes =
        cover_of(&mesh, "sphere", "--count 2").shapes.iter().map(volume).sorted_by(f64::total_cmp).collect_vec();
    assert_close(volumes[0], half_turn / 6.0, 0.05);
    assert_close(volumes[1], 4.0 * half_turn / 3.0, 0.01);
}

#[test]
fn a_mixture_gives_each_part_its_own_kind() {
    let wheel = |x: f64| rod([x, -0.5, -0.2], [x, -0.28, -0.2], 0.2).tessellate();
    let cart = joined(&[cuboid([0.7, 0.3, 0.2]), wheel(-0.4), wheel(0.4)]);
    let kinds = cover_of(&cart, "mixed", "--count 3").shapes.iter().map(Shape::kind).sorted().collect_vec();
    assert_eq!(kinds, [Kind::Cylinder, Kind::Cylinder, Kind::Box]);
}

#[test]
fn a_larger_count_or_a_tolerance_stops_at_the_parts() {
    for flags in ["--count 7", "--count 200", "--tolerance 0.5%", "--budget 40"] {
        for kinds in ["box", "mixed"] {
            assert_eq!(cover_of(&solids::table(), kinds, flags).shapes.len(), 5, "{kinds} {flags}");
        }
    }
}

#[test]
fn many_parts_are_all_found() {
    let at =
        |(x, y, z): (u8, u8, u8)| moved(&cuboid([0.3, 0.2, 0.1]), &Pose::at(Vector::new(x.into(), y.into(), z.into())));
    let fit = cover_of(&joined(&iproduct!(0..5, 0..5, 0..5).map(at).collect_vec()), "box", "--count 125");
    assert!(fit.shapes.len() == 125 && fit.volume < 1.001 * 125.0 * 0.048, "{}", fit.volume);
}

#[test]
fn a_links_own_primitives_are_kept_as_they_are() {
    let bead = |x: f64| {
        format!(r#"<collision><origin xyz="{x} 0 0"/><geometry><sphere radius="0.5"/></geometry></collision>"#)
    };
    let urdf = format!(r#"<robot name="beads"><link name="row">{}</link></robot>"#, [0.0, 0.6, 1.2].map(bead).concat());
    let fit = solids::only_fit(Folder::with("beads.urdf", urdf).report("fit beads.urdf --shape sphere --count 8"));
    assert_eq!(fit.shapes[1], Shape::Sphere(Sphere { center: Point::x() * 0.6, radius: 0.5 }));
    assert_eq!((fit.shapes.len(), fit.excess_volume, fit.protrusion), (3, Some(0.0), Some(0.0)));
}
