//! The boundary of an open mesh's solid where there is no triangle: across a hole, the surface on which
//! the winding number passes one half.
//!
//! Triangles only add whole numbers to the winding number. So the surface where it is a half past any whole
//! number depends on the rims alone, ends on nothing else, and lies in the solid. That is the one traced here.

mod clip;
mod patch;
mod phase;
mod trace;

use itertools::Itertools;

use super::winding::Winding;
use crate::geom::polygon::{self, triangulate};
use crate::geom::{Keyed, Point, middle_of, triangle};
use phase::Phase;

/// A rim that is this close to a plane, in local coordinates, is flat.
const FLAT: f64 = 1e-6;

type Triangle = [Point; 3];

/// How closely to follow the surface.
#[derive(Clone, Copy)]
pub struct Aim {
    /// In local coordinates.
    accuracy: f64,
    /// Terms of the winding number, of which a hundred million take about a second. Past that many, the accuracy
    /// that is asked for falls with the square of the work.
    work: usize,
}

impl Aim {
    /// For a number of shapes, which are far looser than this.
    pub const USUAL: Self = Self { accuracy: 2e-3, work: 15_000_000 };

    /// A tenth of a local tolerance, if that is closer than usual.
    pub fn within(tolerance: f64) -> Self {
        Self { accuracy: (0.1 * tolerance).clamp(2e-4, Self::USUAL.accuracy), work: 150_000_000 }
    }

    fn after(&self, work: usize) -> f64 {
        self.accuracy * (work as f64 / self.work as f64).max(1.0).powi(2)
    }
}

#[derive(Clone, Default)]
pub struct Membrane {
    pub triangles: Vec<Triangle>,
    /// The farthest that they were measured to be from the true boundary, in local coordinates.
    pub accuracy: f64,
}

impl Membrane {
    pub fn new(winding: &Winding, aim: Aim) -> Self {
        let vertices = winding.mesh().vertices();
        let phase = Phase::new(winding.rims(), vertices, aim.accuracy / 2.0);
        let lids: Option<Vec<_>> = winding.rims().loops().iter().map(|rim| flat_lid(rim, vertices, &phase)).collect();
        if let Some(lids) = lids {
            return Self { triangles: lids.concat(), accuracy: 0.0 };
        }
        let mut membrane = trace::trace(&phase, &winding.mesh().bounds().grown(4.0 * aim.accuracy), aim);
        clip::to_hull(&mut membrane, winding, aim.accuracy);
        membrane
    }

    fn extend(&mut self, other: Self) {
        self.triangles.extend(other.triangles);
        self.accuracy = self.accuracy.max(other.accuracy);
    }
}

/// The polygon of a rim that is flat, if the surface lies in it, as it does when there is no other hole.
fn flat_lid(rim: &[u32], vertices: &[Point], phase: &Phase) -> Option<Vec<Triangle>> {
    let corners = rim.iter().map(|&corner| vertices[corner as usize]).collect_vec();
    let normal = polygon::area(&corners).try_normalize(0.0)?;
    if !rim.iter().all_unique() || corners.iter().any(|corner| normal.dot(&(corner - corners[0])).abs() > FLAT) {
        return None;
    }
    let mut triangles = Vec::new();
    triangulate(vertices, rim, &mut triangles).ok()?;
    let lid = triangles.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize])).collect_vec();
    let is_on_surface = |face: &Triangle| phase.at(middle_of(face)).step().norm() < 20.0 * FLAT;
    let largest = lid.iter().map(|face| Keyed(triangle::normal(face).norm(), face)).k_largest(8);
    largest.into_iter().all(|face| is_on_surface(face.1)).then_some(lid)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::geom::{Mesh, Vector};
    use crate::solid::winding::tests::{as_stored, by_definition};

    const ACCURACY: f64 = Aim::USUAL.accuracy;

    /// A test of whether a point is inside, by the definition.
    fn inside_of(mesh: &Mesh) -> impl Fn(&Point) -> bool {
        let hull = crate::geom::hull::convex_hull(mesh.vertices()).unwrap();
        move |point| by_definition(mesh, point).abs() > 0.5 && by_definition(&hull, point) > 0.5
    }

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
    fn boundary_between(is_inside: impl Fn(&Point) -> bool, mut ends: [Point; 2]) -> Option<Point> {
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
        let Membrane { triangles: membrane, accuracy } = Membrane::new(&as_stored(mesh), Aim::USUAL);
        assert!(accuracy <= ACCURACY, "{name}: {accuracy}");
        let skin = mesh.faces().chain(membrane.iter().copied()).collect_vec();
        let is_inside = inside_of(mesh);
        let random = |rng: &mut fastrand::Rng| Point::from_fn(|_, _| 2.0 * rng.f64() - 1.0);
        let mut boundary_points = 0;
        for _ in 0..1500 {
            let [a, b, _] = skin[rng.usize(..mesh.triangles().len())];
            let (near, reach) = (a.lerp(&b, rng.f64()), 0.01 * 50f64.powf(rng.f64()));
            let Some(point) = boundary_between(&is_inside, [(); 2].map(|()| near + random(rng) * reach)) else {
                continue;
            };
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
    fn the_solid_of_stacked_surfaces_ends_at_the_convex_hull() {
        let stack = [0.9, 0.8, 0.7].map(|radius| (Vector::z() * radius, Point::zeros(), radius, 0.1));
        assert_traced("stack", &cones(&stack), &mut fastrand::Rng::with_seed(4));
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
