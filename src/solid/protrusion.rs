//! How far a shape reaches from the solid, by branch and bound over boxes.
//!
//! The distance to the solid is at most the distance to any one point of it, which is smooth, and the shape
//! lies behind any of its supporting planes. Together they bound a box to second order in its size.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::{Plane, Solid};
use crate::geom::{Keyed, Point, Vector, unit_or};
use crate::shape::union::Region;
use crate::shape::{Convex, Shape};

/// Reported protrusions are at most this much above the truth: a share, and a length in local coordinates.
const RELATIVE_SLACK: f64 = 0.02;
const ABSOLUTE_SLACK: f64 = 2e-3;
/// A search that needs more boxes ends with the bound it has.
const MOST_BOXES: usize = 2_000_000;

#[derive(Clone, Copy)]
struct Block {
    center: Point,
    /// Along the axes of the shape's own box.
    half: Vector,
    /// A point of the skin, and a distance within which there is none.
    near: Point,
    clearance: f64,
    is_inside: bool,
}

/// A bound on the distance of every point of `shape`, and its farthest point found, with that distance.
/// Boxes that cannot exceed `enough(farthest so far)` are not searched, and finding `too_far` ends the search.
fn search(shape: &Shape, solid: &Solid, enough: impl Fn(f64) -> f64, too_far: f64) -> (f64, (f64, Point)) {
    let (region, around) = (Region::new(shape), shape.oriented_bounds());
    let axes = around.frame().rotation;
    let mut farthest = (0.0, around.center);
    let examine = |center: Point, half: Vector, parent: Option<&Block>, farthest: &mut (f64, Point)| {
        let spread = |direction: &Vector| axes.tr_mul(direction).abs().dot(&half);
        let is_apart = |&(height, outward): &(f64, Vector)| height > spread(&outward);
        let plane = Some(region.supporting_plane(&center)).filter(|plane| !is_apart(plane))?;
        let (height, outward) =
            Some(if plane.0 > 0.0 { region.nearest_plane(&center) } else { plane }).filter(|plane| !is_apart(plane))?;
        // A bound from any point of the solid.
        let radius = half.norm();
        let bound_from = |near: &Point| {
            let (distance, away) = ((center - near).norm(), unit_or(center - near, outward));
            let share = away.dot(&outward).max(0.0);
            let rise = spread(&away).min(spread(&(away - outward * share)) - share * height);
            (distance + radius).min((distance * distance + 2.0 * distance * rise + radius * radius).max(0.0).sqrt())
        };
        let inherited = parent.map(|parent| Block {
            center,
            half,
            clearance: parent.clearance - (parent.center - center).norm(),
            ..*parent
        });
        if let Some(cheap) =
            inherited.map(|block| Keyed(bound_from(&block.near), block)).filter(|cheap| cheap.0 <= enough(farthest.0))
        {
            return Some(cheap);
        }
        // Where the shape's face lies on the solid's, distance to a point would need boxes as small as the answer.
        let skin_depth = 0.9 * enough(farthest.0);
        let sunken = Plane { normal: outward, offset: outward.dot(&center) - height - skin_depth };
        if let Some(block) =
            inherited.filter(|_| radius > 2.0 * skin_depth && solid.fills_behind(&sunken, &center, radius + skin_depth))
        {
            return Some(Keyed(skin_depth, block));
        }
        let is_inside = inherited
            .filter(|block| block.clearance > 0.0)
            .map_or_else(|| solid.contains(&center), |block| block.is_inside);
        // Deep inside, many triangles are about as far, and which is nearest does not matter.
        let reach = if is_inside { (radius - 0.99 * enough(farthest.0)).max(0.0) } else { f64::INFINITY };
        let near = solid.closest_within(&center, parent.map_or(solid.skin()[0][0], |parent| parent.near), reach);
        let clearance = (center - near).norm().min(reach);
        // The centre is a witness if it is in the shape; else its closest point there is, at most `height` nearer.
        if !is_inside && clearance - height.max(0.0) > farthest.0 {
            *farthest = (clearance - height.max(0.0), center - outward * height.max(0.0));
        }
        let bound = if is_inside { bound_from(&near).min(radius - clearance) } else { bound_from(&near) };
        Some(Keyed(bound, Block { center, half, near, clearance, is_inside }))
    };
    let mut open: BinaryHeap<_> =
        examine(around.center, around.half_extents, None, &mut farthest).into_iter().collect();
    let mut closed = 0.0f64;
    for _ in 0..MOST_BOXES {
        let Some(Keyed(_, block)) =
            open.peek().filter(|top| top.0 > enough(farthest.0) && farthest.0 < too_far).copied()
        else {
            break;
        };
        open.pop();
        let axis = block.half.imax();
        let (mut half, step) = (block.half, axes.column(axis) * block.half[axis] / 2.0);
        half[axis] /= 2.0;
        for child in [block.center - step, block.center + step]
            .map(|center| examine(center, half, Some(&block), &mut farthest))
            .into_iter()
            .flatten()
        {
            if child.0 > enough(farthest.0) { open.push(child) } else { closed = closed.max(child.0) }
        }
    }
    (open.peek().map_or(closed, |top| top.0.max(closed)), farthest)
}

/// A bound on the distance from any point of `shapes` to the solid, close above the true one.
pub fn protrusion(shapes: &[Shape], solid: &Solid) -> f64 {
    // A rough look at every shape first lets the fine searches skip all that is not near the worst.
    let rough = |shape: &Shape| {
        search(shape, solid, |farthest| (3.0 * farthest).max(0.1 * shape.bounds().size()), f64::INFINITY).1.0
    };
    let known = shapes.par_iter().map(rough).reduce(|| 0.0, f64::max);
    let enough = |farthest: f64| {
        farthest.max(known) * (1.0 + RELATIVE_SLACK) + ABSOLUTE_SLACK * (1.0 - 20.0 * farthest.max(known)).max(0.0)
    };
    shapes.par_iter().map(|shape| search(shape, solid, enough, f64::INFINITY).0).reduce(|| 0.0, f64::max)
}

/// A bound of at most `tolerance` on the protrusion of `shape`, or else a point of it that is about that far out, or farther.
pub fn protrusion_within(shape: &Shape, solid: &Solid, tolerance: f64) -> Result<f64, Point> {
    let (bound, (_, point)) = search(shape, solid, |_| tolerance, 0.997 * tolerance);
    if bound <= tolerance { Ok(bound) } else { Err(point) }
}
