//! The boundary of an open mesh's solid where there is no triangle: across a hole, the surface on which
//! the winding number passes one half.
//!
//! Triangles only add whole numbers to the winding number. So the surface where it is a half past any whole
//! number depends on the rims alone, ends on nothing else, and lies in the solid. That is the one traced here.

mod loops;
mod patch;
mod phase;
mod trace;

use itertools::Itertools;

use super::rim::Rim;
use super::winding::Winding;
use crate::geom::polygon::triangulate;
use crate::geom::{Keyed, Point, triangle};
use phase::Phase;

/// How closely the surface is followed, in local coordinates, where a part is between one and two long.
const ACCURACY: f64 = 2e-3;
/// The largest rims are traced. Smaller ones, which are many only in broken meshes, get lids.
const TRACED_RIMS: usize = 256;

type Triangle = [Point; 3];

pub fn across_holes(winding: &Winding) -> Vec<Triangle> {
    let vertices = winding.mesh().vertices();
    // A straight crack has no area to span.
    let holes = winding.rims().iter().filter(|rim| rim.area > 1e-5 * rim.radius.powi(2));
    let holes = holes.sorted_by(|a, b| b.radius.total_cmp(&a.radius)).collect_vec();
    let (large, small) = holes.split_at(holes.partition_point(|rim| rim.radius > ACCURACY).min(TRACED_RIMS));
    let lids = |rims: &[&Rim]| rims.iter().flat_map(|rim| fan(rim, vertices)).collect_vec();

    let phase = Phase::new(large.iter().map(|rim| loops::straightened(rim, vertices)).collect(), vertices);
    let flat: Option<Vec<_>> = large.iter().map(|rim| flat_lid(rim, vertices, &phase)).collect();
    let spans = flat.map(|lids| lids.concat()).or_else(|| trace::trace(&phase)).unwrap_or_else(|| lids(large));
    [spans, lids(small)].concat()
}

fn fan(rim: &Rim, vertices: &[Point]) -> impl Iterator<Item = Triangle> {
    rim.edges.iter().map(|&[from, to]| [vertices[to as usize], vertices[from as usize], rim.center])
}

/// The polygon of a rim that is one flat loop, if the surface lies in it, as it does when there is no other hole.
fn flat_lid(rim: &Rim, vertices: &[Point], phase: &Phase) -> Option<Vec<Triangle>> {
    let corners = loops::corners(rim).into_iter().exactly_one().ok()?;
    let (normal, thickness) = (rim.vector_area.try_normalize(0.0)?, 1e-6);
    let is_flat = corners.iter().all(|&corner| normal.dot(&(vertices[corner as usize] - rim.center)).abs() < thickness);
    let mut triangles = Vec::new();
    triangulate(vertices, Some(&corners).filter(|_| is_flat && corners.iter().all_unique())?, &mut triangles).ok()?;
    let lid = triangles.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize])).collect_vec();
    let is_on_surface = |face: &Triangle| phase.at(face.iter().sum::<Point>() / 3.0).step().norm() < 20.0 * thickness;
    let largest = lid.iter().map(|face| Keyed(triangle::normal(face).norm(), face)).k_largest(8);
    largest.into_iter().all(|face| is_on_surface(face.1)).then_some(lid)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::geom::{Mesh, Vector};
    use crate::solid::winding::tests::by_definition;

    /// Cones with no base, each as its tip, the middle and the radius of its rim, and how far that rim waves.
    fn cones(cones: &[(Point, Point, f64, f64)]) -> Mesh {
        let cone = |&(tip, middle, radius, wave): &(Point, Point, f64, f64)| {
            let turn = (tip.z - middle.z).signum() * TAU / 12.0;
            let corner = move |step: i32| {
                let angle = f64::from(step % 12) * turn;
                middle + Vector::new(radius * angle.cos(), radius * angle.sin(), wave * (2.0 * angle).cos())
            };
            (0..12).map(move |step| [corner(step), corner(step + 1), tip])
        };
        Mesh::from_faces(cones.iter().flat_map(cone).collect_vec().into_iter())
    }

    /// Where the definition puts the solid's boundary there is skin, and the skin keeps to the solid.
    fn assert_traced(name: &str, mesh: &Mesh, rng: &mut fastrand::Rng) {
        let winding = Winding::new(mesh.clone());
        let membrane = across_holes(&winding);
        let skin = mesh.faces().chain(membrane.iter().copied()).collect_vec();
        let is_inside = |point: &Point| by_definition(mesh, point).abs() > 0.5;
        let distance = |faces: &[Triangle], point: &Point| {
            faces.iter().map(|face| (triangle::closest_point(face, point) - point).norm()).fold(f64::MAX, f64::min)
        };
        let random = |rng: &mut fastrand::Rng| Point::from_fn(|_, _| 2.0 * rng.f64() - 1.0);
        let mut boundary_points = 0;
        for _ in 0..1500 {
            let [a, b, _] = skin[rng.usize(..mesh.triangles().len())];
            let (near, reach) = (a.lerp(&b, rng.f64()), 0.01 * 50f64.powf(rng.f64()));
            let mut ends = [(); 2].map(|()| near + random(rng) * reach);
            if is_inside(&ends[0]) == is_inside(&ends[1]) {
                continue;
            }
            for _ in 0..20 {
                let middle = ends[0].lerp(&ends[1], 0.5);
                ends[usize::from(is_inside(&middle) != is_inside(&ends[0]))] = middle;
            }
            assert!(distance(&skin, &ends[0]) < 1.5 * ACCURACY, "{name}: a gap at {:?}", ends[0]);
            boundary_points += 1;
        }
        assert!(boundary_points > 100, "{name}");
        for face in membrane.iter().step_by(membrane.len() / 200 + 1) {
            let middle = face.iter().sum::<Point>() / 3.0;
            let is_near = distance(&skin[..mesh.triangles().len()], &middle) < 3.0 * ACCURACY
                || (0..200).any(|_| is_inside(&(middle + random(rng).normalize() * 3.0 * ACCURACY)));
            assert!(is_near, "{name}: {middle:?} is far from the solid");
        }
    }

    #[test]
    fn the_solid_is_followed_across_holes_that_are_bent_narrow_or_nested() {
        let (origin, up, rng) = (Point::zeros(), Vector::z(), &mut fastrand::Rng::with_seed(2));
        assert_traced("flat", &cones(&[(up, origin, 0.9, 0.0)]), rng);
        assert_traced("saddle", &cones(&[(up, origin, 0.9, 0.3)]), rng);
        assert_traced("slit", &cones(&[(-up, origin, 0.9, 0.1), (up * 0.5, origin, 0.88, 0.1)]), rng);
        assert_traced(
            "nested",
            &cones(&[(up, origin, 0.9, 0.0), (up * 0.5, Point::new(0.1, 0.0, -0.1), 0.5, 0.0)]),
            rng,
        );
    }

    #[test]
    fn the_solid_is_followed_in_any_soup() {
        let rng = &mut fastrand::Rng::with_seed(3);
        for soup in 0..6 {
            let fan = |count| (1..count).map(|corner| [0, corner, corner + 1]).collect();
            let mut sheet = || Mesh::new((0..7).map(|_| Point::from_fn(|_, _| rng.f64())).collect(), fan(6)).unwrap();
            assert_traced(&format!("soup {soup}"), &Mesh::merged(vec![sheet(), sheet()]), rng);
        }
    }
}
