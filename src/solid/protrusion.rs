//! How far a shape reaches from the solid, by branch and bound over boxes.
//!
//! The distance to the solid is at most the distance to any one point of it, which is smooth, and the shape
//! lies behind any of its supporting planes. Together they bound a box to second order in its size.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::{Plane, Solid};
use crate::geom::triangle::closest_point;
use crate::geom::{Aabb, Keyed, Matrix, Point, Vector, unit_or};
use crate::shape::union::Region;
use crate::shape::{Convex, Shape};

/// Reported protrusions are at most this much above the truth: a share, and a length in local coordinates.
const RELATIVE_SLACK: f64 = 0.02;
const ABSOLUTE_SLACK: f64 = 2e-3;
/// A search that needs more boxes ends with the bound it has.
const MOST_BOXES: usize = 2_000_000;
const FEW_BOXES: usize = 1000;
/// A known bound needs no search if a point this share of the way there was seen.
const NEAR_ENOUGH: f64 = 0.7;

/// The nearest point of the skin is found to this share of a box's radius.
const ROUGHNESS: f64 = 0.3;

#[derive(Clone, Copy)]
struct Block {
    center: Point,
    /// Along the axes of the shape's own box.
    half: Vector,
    /// A point of the skin, its triangle, and a distance within which there is none.
    near: Point,
    face: usize,
    clearance: f64,
    /// Of the centre, if that was asked.
    is_inside: Option<bool>,
}

struct Search<'a> {
    solid: &'a Solid,
    region: Region<'a>,
    axes: Matrix,
    /// The point of the shape that is known to be farthest from the solid, with a distance that it is at least.
    farthest: Keyed<Point>,
}

impl Search<'_> {
    /// Half the width of a box along `direction`.
    fn spread(&self, block: &Block, direction: &Vector) -> f64 {
        self.axes.tr_mul(direction).abs().dot(&block.half)
    }

    /// A bound on the distance from its `near` point, within a box and behind a plane that its centre is `height` above.
    fn bound(&self, block: &Block, (height, outward): (f64, Vector)) -> f64 {
        let (offset, radius) = (block.center - block.near, block.half.norm());
        let (distance, away) = (offset.norm(), unit_or(offset, outward));
        let share = away.dot(&outward).max(0.0);
        let rise = self.spread(block, &away).min(self.spread(block, &(away - outward * share)) - share * height);
        (distance + radius).min((distance * distance + 2.0 * distance * rise + radius * radius).max(0.0).sqrt())
    }

    /// The distance from a triangle is greatest at a corner of a box. That settles a flat box on a sheet, however wide.
    fn bound_by_face(&self, block: &Block) -> f64 {
        let face = &self.solid.skin()[block.face];
        let corners = Aabb { min: -block.half, max: block.half }.corners().map(|step| block.center + self.axes * step);
        corners.iter().map(|corner| (closest_point(face, corner) - corner).norm()).fold(0.0, f64::max)
    }

    /// A bound on the distance of the shape within a box, unless there is none of it. The box comes with what was known
    /// of its parent. The quickest tests come first, since any that gives `enough` will do.
    fn examine(&mut self, mut block: Block, enough: f64) -> Option<Keyed<Block>> {
        let (center, radius) = (block.center, block.half.norm());
        let mut plane = self.region.supporting_plane(&center);
        if plane.0 > self.spread(&block, &plane.1) {
            return None;
        }
        if block.is_inside == Some(true) && radius - block.clearance <= enough {
            return Some(Keyed(radius - block.clearance, block));
        }
        let inherited = self.bound(&block, plane);
        if inherited <= enough {
            return Some(Keyed(inherited, block));
        }
        if plane.0 > 0.0 {
            plane = self.region.nearest_plane(&center);
            if plane.0 > self.spread(&block, &plane.1) {
                return None;
            }
        }
        let (height, outward) = plane;

        let slack = ROUGHNESS * radius * (radius / enough).min(1.0);
        let (near, face) = self.solid.closest_roughly(&center, block.near, slack);
        (block.near, block.face) = (near, face.unwrap_or(block.face));
        block.clearance = block.clearance.max((center - block.near).norm() - slack);
        let mut bound = self.bound(&block, plane);
        if bound > enough && block.half.min() < enough {
            bound = bound.min(self.bound_by_face(&block));
        }
        // The centre is a witness if it is in the shape; else its closest point there is, at most `height` nearer.
        let witnessed = block.clearance - height.max(0.0);
        // Near the skin, the side that the centre is on tells little.
        let is_telling = block.clearance > radius / 2.0 || witnessed > self.farthest.0.max(enough / 2.0);
        if bound > enough && (is_telling || block.is_inside.is_some()) {
            if *block.is_inside.get_or_insert_with(|| self.solid.contains(&center)) {
                bound = bound.min(radius - block.clearance);
            } else if witnessed > self.farthest.0 {
                self.farthest = Keyed(witnessed, center - outward * height.max(0.0));
            }
        }
        // Where the shape's face lies on the solid's, distance to a point would need boxes as small as the answer.
        let depth = 0.9 * enough;
        let sunken = Plane { normal: outward, offset: outward.dot(&center) - height - depth };
        let may_be_filled =
            bound > enough && radius > 2.0 * depth && (center - block.near).norm() < height.abs() + depth + slack;
        if may_be_filled && self.solid.fills_behind(&sunken, &center, radius + depth) {
            bound = depth;
        }
        Some(Keyed(bound, block))
    }
}

/// A bound on the distance of every point of `shape`, and its farthest point found, with that distance.
/// Boxes that cannot exceed `enough(farthest so far)` are not searched, and finding `too_far` ends the search.
fn search(
    shape: &Shape,
    solid: &Solid,
    enough: impl Fn(f64) -> f64,
    too_far: f64,
    most_boxes: usize,
) -> (f64, Keyed<Point>) {
    let around = shape.oriented_bounds();
    let (center, half, axes) = (around.center, around.half_extents, around.frame().rotation);
    let mut search = Search { solid, region: Region::new(shape), axes, farthest: Keyed(0.0, center) };
    let whole = Block { center, half, near: solid.skin()[0][0], face: 0, clearance: 0.0, is_inside: None };
    let mut open = BinaryHeap::from_iter(search.examine(whole, enough(0.0)));
    let mut closed = 0.0f64;
    for _ in 0..most_boxes {
        let enough = enough(search.farthest.0);
        let Some(&Keyed(bound, parent)) = open.peek() else { break };
        if bound <= enough || search.farthest.0 >= too_far {
            break;
        }
        open.pop();
        let axis = parent.half.imax();
        let mut half = parent.half;
        half[axis] /= 2.0;
        let clearance = parent.clearance - half[axis];
        for side in [-1.0, 1.0] {
            let center = parent.center + axes.column(axis) * half[axis] * side;
            let is_inside = parent.is_inside.filter(|_| clearance > 0.0);
            match search.examine(Block { center, half, clearance, is_inside, ..parent }, enough) {
                Some(child) if child.0 > enough => open.push(child),
                Some(child) => closed = closed.max(child.0),
                None => {}
            }
        }
    }
    (open.peek().map_or(closed, |top| top.0.max(closed)), search.farthest)
}

/// What is known of some shapes' protrusion, and how closely to find it.
#[derive(Clone, Copy)]
pub struct Bracket {
    /// About the least that it can be, if a search has seen something of it.
    pub seen: Option<f64>,
    /// A proven bound.
    pub known: f64,
    /// The share by which the answer may be above the truth.
    pub slack: f64,
    /// A bound of this length is close enough. Time grows as one over its square.
    pub finest: f64,
}

impl Default for Bracket {
    fn default() -> Self {
        Self { seen: None, known: f64::INFINITY, slack: RELATIVE_SLACK, finest: 0.0 }
    }
}

/// A bound on the distance from any point of `shapes` to the solid, close above the true one.
pub fn protrusion(shapes: &[Shape], solid: &Solid) -> f64 {
    Bracket::default().narrowed(shapes, solid)
}

impl Bracket {
    /// As [`protrusion`]. A bound that is known already is only worth a short search.
    pub fn narrowed(self, shapes: &[Shape], solid: &Solid) -> f64 {
        if self.known <= ABSOLUTE_SLACK.max(self.seen.unwrap_or(0.0) / NEAR_ENOUGH) {
            return self.known;
        }
        let most_boxes = if self.known.is_finite() { FEW_BOXES } else { MOST_BOXES };
        // A rough look at every shape first lets the fine searches skip all that is not near the worst.
        let rough = |shape: &Shape| {
            let enough = |farthest: f64| (3.0 * farthest).max(0.1 * shape.bounds().size());
            search(shape, solid, enough, f64::INFINITY, most_boxes).1.0
        };
        let seen = self.seen.unwrap_or_else(|| shapes.par_iter().map(rough).reduce(|| 0.0, f64::max));
        let enough = |farthest: f64| {
            let farthest = farthest.max(seen);
            (farthest * (1.0 + self.slack) + ABSOLUTE_SLACK * (1.0 - 20.0 * farthest).max(0.0)).max(self.finest)
        };
        let bounds =
            shapes.par_iter().with_max_len(1).map(|shape| search(shape, solid, enough, f64::INFINITY, most_boxes).0);
        bounds.reduce(|| 0.0, f64::max).min(self.known)
    }
}

/// A bound of at most `tolerance` on the protrusion of `shape`, or else a point of it that is about that far out, or farther.
pub fn protrusion_within(shape: &Shape, solid: &Solid, tolerance: f64) -> Result<f64, Point> {
    let (bound, Keyed(_, point)) = search(shape, solid, |_| tolerance, 0.997 * tolerance, MOST_BOXES);
    if bound <= tolerance { Ok(bound) } else { Err(point) }
}
