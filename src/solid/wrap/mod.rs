//! Hulls that an engine will take: with volume, and with few vertices. Both changes only move faces outward.

mod carve;
mod push;
mod shrink;

use std::cmp::Reverse;

use itertools::Itertools;

use super::Plane;
use crate::geom::hull::{inner_hull, rough_hull};
use crate::geom::pca::Principal;
use crate::geom::scan::{Along, PointSet, Scan};
use crate::geom::{Keyed, Mesh, Point, Vector, distinct, spread_axes, triangle};
use crate::shape::{Convex, Hull};

/// Below this many vertices, neither way of dropping them is always the better, so both are tried.
const FEW_VERTICES: usize = 32;
/// How far a corner is allowed through a wall, as a share of the size, since faces that should be level seldom quite are.
const THROUGH_WALL: f64 = 5e-6;
/// A face is large if it has this share of the hull's area.
const LARGE_FACE: f64 = 0.01;
const MOST_LARGE_FACES: usize = 16;

/// The convex hull of `points`, thickened where it is thinner than about `thickness`. `None` if there are none.
/// With some `slack`, it is [rough](rough_hull).
pub fn solid_hull(points: &[Point], thickness: f64, slack: f64) -> Option<Mesh> {
    let mut points = points.to_vec();
    if let Some(hull) = rough_hull(&points, slack) {
        // The area of a needle can round to less than its volume does.
        if hull.volume() > hull.area().max(thickness * thickness) * thickness / 8.0 {
            return Some(hull);
        }
        if slack == 0.0 {
            points = hull.vertices().into();
        }
    }
    points = Some(distinct(&points)).filter(|points| !points.is_empty())?;
    let (principal, set) = (Principal::of_few(&points), PointSet::from_iter(points.iter().copied()));
    for axis in (0..3).map(|k| principal.axis(k)) {
        let [low, high] = set.extent(&axis);
        if high.value - low.value < 2.0 * thickness {
            let step = axis * thickness / 2.0;
            points = points.iter().flat_map(|point| [point - step, point + step]).collect();
        }
    }
    rough_hull(&points, slack)
}

/// The planes of a hull's large flat faces, the largest first.
pub fn large_faces(hull: &Mesh) -> Vec<Plane> {
    let by_area = hull.faces().map(|face| Keyed(triangle::normal(&face).norm() / 2.0, face));
    let least = LARGE_FACE * hull.area();
    // Each with its area, and the normal of its largest triangle.
    let mut faces: Vec<Keyed<Vector>> = Vec::new();
    for Keyed(area, face) in by_area.filter(|face| face.0 > least / 64.0).k_largest(256) {
        let normal = triangle::normal(&face).normalize();
        match faces.iter_mut().find(|other| other.1.dot(&normal) > 1.0 - 1e-6) {
            Some(same) => same.0 += area,
            None => faces.push(Keyed(area, normal)),
        }
    }
    let height = |normal: &Vector| hull.vertices().iter().map(|vertex| normal.dot(vertex)).fold(f64::MIN, f64::max);
    let large = faces.into_iter().filter(|face| face.0 > least).k_largest(MOST_LARGE_FACES);
    large.map(|Keyed(_, normal)| Plane { normal, offset: height(&normal) }).collect()
}

/// What is to be wrapped: every point within `margin` of a hull.
pub struct Content<'a> {
    hull: &'a Mesh,
    margin: f64,
    vertices: PointSet,
    size: f64,
    /// Of descent on a wrap's volume.
    rounds: usize,
}

impl<'a> Content<'a> {
    pub fn new(hull: &'a Mesh, margin: f64, rounds: usize) -> Self {
        Self { hull, margin, vertices: hull.vertices().iter().copied().collect(), size: hull.bounds().size(), rounds }
    }

    /// The plane that touches it from the side that the unit `normal` points to.
    pub fn touching(&self, normal: Vector) -> Plane {
        Plane { normal, offset: self.vertices.farthest(&Along(normal)).value + self.margin }
    }

    /// Its point that is farthest along the unit `direction`.
    fn farthest(&self, direction: Vector) -> Point {
        self.vertices.farthest(&Along(direction)).point + direction * self.margin
    }

    /// A hull around it, of at most `most` vertices, four or more. As far as those allow it stays behind `walls`, which
    /// the content is behind, and the first ones first.
    pub fn wrapped(&self, most: usize, walls: &[Plane]) -> Mesh {
        let mut wraps = Vec::from_iter(push::pushed(self, self.hull.vertices(), most, walls));
        if self.margin > 0.0 {
            wraps.extend(push::pushed(self, &self.rounded(most), most, walls));
        }
        let is_doubtful = |wrap: &Mesh| {
            let is_loose = most < FEW_VERTICES && wrap.volume() > 1.001 * self.hull.volume();
            is_loose || walls.iter().any(|wall| self.breaks(wrap, wall))
        };
        if wraps.iter().all(is_doubtful) {
            wraps.extend(carve::carved(self, most, walls));
        }
        if wraps.len() > 1 {
            let shape = Hull::from_mesh(self.hull);
            let walls_kept = |wrap: &Mesh| walls.iter().take_while(|wall| !self.breaks(wrap, wall)).count();
            wraps.sort_by_cached_key(|wrap| (Reverse(walls_kept(wrap)), Keyed(self.looseness(wrap, &shape), ())));
        }
        wraps.swap_remove(0)
    }

    fn breaks(&self, wrap: &Mesh, wall: &Plane) -> bool {
        wrap.vertices().iter().any(|vertex| wall.height(vertex) > 2.0 * THROUGH_WALL * self.size)
    }

    /// Points of its surface, around the hull's edges and corners.
    fn rounded(&self, most: usize) -> Vec<Point> {
        let corners = inner_hull(self.hull.vertices(), 2 * most, 1e-6 * self.size);
        let steps = spread_axes(32).flat_map(|axis| [axis, -axis]).collect_vec();
        let corners = corners.as_ref().unwrap_or(self.hull).vertices();
        itertools::iproduct!(corners, &steps).map(|(corner, step)| corner + step * self.margin).collect()
    }

    /// A wrap's volume, and more for its farthest corner.
    fn looseness(&self, wrap: &Mesh, shape: &Hull) -> f64 {
        let reach = wrap.vertices().iter().map(|vertex| shape.distance(vertex).0).fold(0.0, f64::max);
        wrap.volume() + self.hull.area() * reach / 2.0
    }
}

/// A hull of at most `most` vertices, four or more, that contains `hull`.
pub fn with_few_vertices(hull: &Mesh, most: usize) -> Mesh {
    if hull.vertices().len() <= most { hull.clone() } else { Content::new(hull, 0.0, 0).wrapped(most, &[]) }
}
