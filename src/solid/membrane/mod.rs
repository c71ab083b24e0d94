//! The boundary of an open mesh's solid where there is no triangle: across a hole, the surface on which
//! the winding number passes one half.
//!
//! Triangles only add whole numbers to the winding number. So the surface where it is a half past any whole
//! number depends on the rims alone, ends on nothing else, and lies in the solid. That is the one traced here.

mod loops;
mod patch;
mod phase;
mod scatter;
mod trace;

use itertools::Itertools;

use super::rim::Rim;
use super::winding::Winding;
use crate::geom::polygon::triangulate;
use crate::geom::{Keyed, Point, triangle};
use phase::Phase;

/// How closely the surface is followed, in local coordinates, where a part is between one and two long.
const ACCURACY: f64 = 2e-3;
/// The most blocks of rim edges to sum in following it: a few seconds.
const MOST_WORK: usize = 200_000_000;

type Triangle = [Point; 3];

pub fn across_holes(winding: &Winding) -> Vec<Triangle> {
    if winding.is_closed() {
        return Vec::new();
    }
    let vertices = winding.mesh().vertices();
    let mut holes = loops::sewn(winding.rims(), vertices);
    // A straight crack has no area to span.
    holes.retain(|rim| rim.area > 1e-5 * rim.radius.powi(2));

    let phase = Phase::new(holes.iter().map(|rim| loops::straightened(rim, vertices)).collect(), vertices);
    let flat: Option<Vec<_>> = holes.iter().map(|rim| flat_lid(rim, vertices, &phase)).collect();
    flat.map(|lids| lids.concat()).or_else(|| trace::trace(&phase)).unwrap_or_else(|| {
        holes.iter().flat_map(|rim| fan(rim, vertices)).chain(scatter::scatter(winding, &phase)).collect()
    })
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
    let is_on_surface = |face: &Triangle| {
        phase.work() < MOST_WORK / 8 && phase.at(face.iter().sum::<Point>() / 3.0).step().norm() < 20.0 * thickness
    };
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

    /// A point where the definition passes from one of `ends` to the other.
    fn boundary_between(mesh: &Mesh, mut ends: [Point; 2]) -> Option<Point> {
        let is_inside = |point: &Point| by_definition(mesh, point).abs() > 0.5;
        let first = is_inside(&ends[0]);
        (first != is_inside(&ends[1])).then(|| {
            for _ in 0..20 {
                let middle = ends[0].lerp(&ends[1], 0.5);
                ends[usize::from(is_inside(&middle) != first)] = middle;
            }
            ends[0]
        })
    }

    fn distance(faces: &[Triangle], point: &Point) -> f64 {
        faces.iter().map(|face| (triangle::closest_point(face, point) - point).norm()).fold(f64::MAX, f64::min)
    }

    /// Where the definition puts the solid's boundary there is skin, and the skin keeps to the solid.
    fn assert_traced(name: &str, mesh: &Mesh, rng: &mut fastrand::Rng) {
        let winding = Winding::new(mesh.clone());
        let membrane = across_holes(&winding);
        let skin = mesh.faces().chain(membrane.iter().copied()).collect_vec();
        let is_inside = |point: &Point| by_definition(mesh, point).abs() > 0.5;
        let random = |rng: &mut fastrand::Rng| Point::from_fn(|_, _| 2.0 * rng.f64() - 1.0);
        let mut boundary_points = 0;
        for _ in 0..1500 {
            let [a, b, _] = skin[rng.usize(..mesh.triangles().len())];
            let (near, reach) = (a.lerp(&b, rng.f64()), 0.01 * 50f64.powf(rng.f64()));
            let Some(point) = boundary_between(mesh, [(); 2].map(|()| near + random(rng) * reach)) else { continue };
            assert!(distance(&skin, &point) < 1.5 * ACCURACY, "{name}: a gap at {point:?}");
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
        let loose = |corner: &Point| corner + Vector::from_fn(|_, _| 2e-5 * rng.f64());
        let faces = cones(&[(up, origin, 0.9, 0.3)]).faces().collect_vec();
        let corners = faces.as_flattened().iter().map(loose).collect_vec();
        assert_traced("unwelded", &Mesh::from_faces(corners.as_chunks().0.iter().copied()), rng);
        assert_traced("saddle", &cones(&[(up, origin, 0.9, 0.3)]), rng);
        assert_traced("slit", &cones(&[(-up, origin, 0.9, 0.1), (up * 0.5, origin, 0.88, 0.1)]), rng);
        assert_traced(
            "nested",
            &cones(&[(up, origin, 0.9, 0.0), (up * 0.5, Point::new(0.1, 0.0, -0.1), 0.5, 0.0)]),
            rng,
        );
    }

    #[test]
    fn scattered_patches_come_close_to_the_whole_boundary() {
        let mesh = cones(&[(Vector::z(), Point::zeros(), 0.9, 0.3)]);
        let winding = Winding::new(mesh.clone());
        let phase = Phase::new(loops::sewn(winding.rims(), mesh.vertices()), mesh.vertices());
        let skin = mesh.faces().chain(scatter::scatter(&winding, &phase)).collect_vec();
        for (x, y) in itertools::iproduct!(-5..=5, -5..=5) {
            // Leaning inward keeps the upper end within the cone.
            let ends =
                [(0.14, -0.4), (0.08, 0.25)].map(|(step, z)| Point::new(step * f64::from(x), step * f64::from(y), z));
            let point = boundary_between(&mesh, ends).expect("the hole is between them");
            assert!(distance(&skin, &point) < ACCURACY, "{point:?}");
        }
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
