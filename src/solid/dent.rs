//! A quick proof for a hull that the solid all but fills.

use std::cell::Cell;

use itertools::Itertools;

use super::{Plane, Solid};
use crate::geom::scan::{Along, PointSet, Scan};
use crate::geom::{Mesh, Point, middle_of, push, triangle};
use crate::shape::Hull;

/// Vertices and planes tested against triangles, past which a search by boxes is quicker.
const MOST_WORK: usize = 20_000_000;
/// In local coordinates.
const ROUNDING: f64 = 1e-9;

impl Solid {
    /// A bound of at most `most` on how far a convex `hull` is from the solid, if a quick one is found.
    ///
    /// Worn down by the deepest that a triangle reaches into it, the hull has no skin in it. It is then all inside if its
    /// middle is, and the way back to it is longest from a vertex.
    pub fn dent(&self, hull: &Mesh, most: f64) -> Option<f64> {
        let middle = middle_of(hull.vertices());
        if !self.contains(&middle) {
            return None;
        }
        let shape = Hull::from_mesh(hull);
        let planes = shape.planes().map(|(normal, on_plane)| Plane::through(&on_plane, normal)).collect_vec();
        let depth = self.deepest_skin(hull, &planes, most)?;
        if planes.iter().any(|plane| plane.height(&middle) >= -depth) {
            return None;
        }
        // Scaling about the middle is a way back too, and is short enough for a plump hull.
        let thinnest = planes.iter().map(|plane| -plane.height(&middle)).fold(f64::MAX, f64::min);
        let radius = hull.vertices().iter().map(|vertex| (vertex - middle).norm()).fold(0.0, f64::max);
        let scaled = depth * radius / thinnest;
        if scaled < most / 100.0 || planes.len() * hull.vertices().len() > MOST_WORK / 10 {
            return (scaled <= most).then_some(scaled);
        }
        let way_back = |vertex: &Point| {
            let limits = planes.iter().map(|plane| (-plane.normal, depth + plane.height(vertex))).collect_vec();
            push::shortest(&limits, ROUNDING).map_or(scaled, |step| step.norm())
        };
        Some(hull.vertices().iter().map(way_back).fold(0.0, f64::max)).filter(|&dent| dent <= most)
    }

    /// How far a triangle reaches into `hull` at most, along its own normal or that of one of the hull's `planes`.
    fn deepest_skin(&self, hull: &Mesh, planes: &[Plane], most: f64) -> Option<f64> {
        let (bounds, middle) = (hull.bounds(), middle_of(hull.vertices()));
        let vertices: PointSet = hull.vertices().iter().copied().collect();
        let deepest = Cell::new(ROUNDING);
        let mut work = 0;
        let visit = |face: usize| {
            let corners = &self.skin[face];
            let mut depth = f64::MAX;
            if let Some(normal) = triangle::normal(corners).try_normalize(0.0) {
                let outward = normal * normal.dot(&(corners[0] - middle)).signum();
                let nearest = corners.iter().map(|corner| outward.dot(corner)).fold(f64::MAX, f64::min);
                depth = vertices.farthest(&Along(outward)).value - nearest;
                work += vertices.len() / 8;
            }
            if depth > deepest.get() {
                let behind =
                    |plane: &Plane| corners.iter().map(|corner| -plane.height(corner)).fold(f64::MIN, f64::max);
                depth = planes.iter().map(behind).fold(depth, f64::min);
                work += planes.len();
            }
            deepest.set(if work > MOST_WORK { f64::MAX } else { deepest.get().max(depth) });
        };
        self.tree.for_each(|other| deepest.get() <= most && other.meets(&bounds), visit);
        (deepest.get() <= most).then(|| deepest.get() + ROUNDING)
    }
}
