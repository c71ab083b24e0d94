//! Tells quickly whether a growing set of points keeps its hull clear of the region beyond the tolerance.
//!
//! That region is stood for by points on its boundary. Each lies beyond one plane of a fence around the set,
//! so a new point matters only to the planes that it crosses, and no hull is ever built.

use itertools::Itertools;
use rayon::prelude::*;

use crate::geom::scan::{Along, PointSet, Scan};
use crate::geom::triangle::{closest_on_segment, closest_point, normal};
use crate::geom::{Point, Vector, middle_of};
use crate::shape::union::Region;
use crate::solid::{Solid, on_skin};

/// About `count` points at `distance` from the solid, within `hull`, each with the direction away from the solid.
///
/// They start off the skin and are pushed clear of it, which gathers them on the creases and tips of the
/// region: just where a hull touches it first.
pub fn boundary_points(solid: &Solid, hull: &Region, distance: f64, count: usize) -> Vec<(Point, Vector)> {
    let mut starts = on_skin(solid.skin(), count, |face| normal(face).norm());
    starts.retain(|(_, normal)| normal.norm_squared() > 0.0);
    let off_skin = |&(point, normal): &(Point, Vector)| {
        let sides = [distance, -distance].map(|side| point + normal.normalize() * side / 4.0);
        sides
            .into_iter()
            .filter(|start| hull.holds(start) && !solid.contains(start))
            .filter_map(move |start| settle(solid, start, point, distance))
    };
    starts.par_iter().flat_map_iter(off_skin).filter(|(point, _)| hull.holds(point) && !solid.contains(point)).collect()
}

/// Moves `point` until it is `distance` from the skin, if there is room nearby. `near` is a point of the skin.
fn settle(solid: &Solid, mut point: Point, mut near: Point, distance: f64) -> Option<(Point, Vector)> {
    for _ in 0..10 {
        near = solid.closest(&point, near);
        let (away, gap) = ((point - near).try_normalize(0.0)?, (point - near).norm());
        if (gap / distance - 1.0).abs() < 0.02 {
            return Some((point, away));
        }
        point = near + away * distance * if gap < distance { 1.015 } else { 1.0 };
    }
    None
}

struct Rail {
    normal: Vector,
    /// The lowest of the points beyond it, along the normal.
    limit: f64,
    beyond: Vec<Point>,
}

pub struct Fence {
    inside: PointSet,
    rails: Vec<Rail>,
}

impl Fence {
    /// Around nothing yet.
    pub fn new(forbidden: Vec<Point>) -> Self {
        let all = Rail { normal: Vector::z(), limit: f64::NEG_INFINITY, beyond: forbidden };
        Self { inside: PointSet::default(), rails: vec![all] }
    }

    /// Adds `points`, unless the hull would then hold a forbidden point.
    pub fn admit(&mut self, points: &[Point]) -> bool {
        let is_crossed = |rail: &Rail| points.iter().any(|point| rail.normal.dot(point) >= rail.limit);
        let (crossed, before) = (self.rails.iter().positions(is_crossed).collect_vec(), self.inside.len());
        points.iter().for_each(|&point| self.inside.push(point));
        let mut loose = crossed.iter().flat_map(|&rail| &self.rails[rail].beyond).copied().collect_vec();
        let (mut rails, middle) = (Vec::new(), middle_of(points));
        // The nearest points are the likeliest to be caught, and their planes screen the most others.
        while let Some(nearest) =
            loose.iter().map(|point| (point - middle).norm_squared()).position_min_by(f64::total_cmp)
        {
            let Some((normal, threshold)) = separate(&self.inside, &loose[nearest]) else {
                self.inside.truncate(before);
                return false;
            };
            let beyond = loose.extract_if(.., |point| normal.dot(point) >= threshold).collect_vec();
            rails.push(Rail {
                normal,
                limit: beyond.iter().map(|point| normal.dot(point)).fold(f64::INFINITY, f64::min),
                beyond,
            });
        }
        crossed.into_iter().rev().for_each(|rail| _ = self.rails.swap_remove(rail));
        self.rails.extend(rails);
        true
    }
}

/// A unit normal and a height along it that `set` is below and `point` above, if `point` is outside the set's
/// hull. It walks a triangle of the set's points towards `point` (Gilbert, 1966).
fn separate(set: &PointSet, point: &Point) -> Option<(Vector, f64)> {
    let mut corners = [set.get(set.len() - 1); 3];
    let (mut closest, mut found) = (corners[0], None);
    for step in 0..16 {
        let gap = (point - closest).norm();
        let toward = (point - closest).try_normalize(1e-7)?;
        let support = set.farthest(&Along(toward));
        let clearance = toward.dot(point) - support.value;
        if clearance > 1e-9 {
            found = Some((toward, support.value + clearance / 2.0));
            if clearance > 0.7 * gap {
                break;
            }
        }
        let [a, b, c] = corners;
        let faces = [[a, b, support.point], [b, c, support.point], [c, a, support.point]];
        if step == 0 {
            (corners, closest) = (faces[0], closest_on_segment(&a, &support.point, point));
            continue;
        }
        let sides = faces.map(|face| normal(&face).dot(&(point - support.point)));
        if clearance <= 0.0
            && step > 1
            && (sides.iter().all(|&side| side > 0.0) || sides.iter().all(|&side| side < 0.0))
        {
            return None;
        }
        let nearest = faces.map(|face| (face, closest_point(&face, point)));
        (corners, closest) =
            nearest.into_iter().min_by(|a, b| (a.1 - point).norm_squared().total_cmp(&(b.1 - point).norm_squared()))?;
    }
    found
}
