//! Cylinders: a width times a circle, over the directions of the axis.

use std::f64::consts::PI;

use super::cuboid::least_over_power;
use super::{Cell, Space, Verdict};
use crate::geom::ball::Ball;
use crate::geom::scan::{FromSegment, PointSet, Scan};
use crate::geom::tolerance::ROUNDING;
use crate::geom::{Matrix, Point, Vector};
use crate::shape::{Cylinder, Shape};

const MOST_PIVOTS: usize = 30;

/// Directions n, not of unit length, on three faces of a cube.
pub struct Axes {
    pub frame: Matrix,
    /// Any point of the core.
    pub anchor: Point,
}

impl Space for Axes {
    /// The enclosing circle of the parent.
    type Hint = Ball;

    fn roots(&self) -> Vec<Cell<Ball>> {
        let face = |k| Cell {
            center: Vector::ith(k, 1.0),
            half: Vector::repeat(1.0) - Vector::ith(k, 1.0),
            hint: Ball::at(self.anchor),
        };
        (0..3).map(face).collect()
    }

    fn examine(&self, cell: &mut Cell<Ball>, core: &PointSet, cutoff: f64) -> Verdict {
        let (n, scale, fixed) = (self.frame * cell.center, cell.center.norm_squared(), cell.half.imin());
        let axis = n / scale.sqrt();
        let [u, v] = [1, 2].map(|step| (fixed + step) % 3).map(|k| self.frame.column(k) * cell.half[k]);
        let offsets = [u + v, u - v, v - u, -u - v];
        let [low, high] = core.extent(&axis);
        let lengths = offsets.map(|offset| ((high.point - low.point).dot(&(n + offset)) - 2.0 * ROUNDING).max(0.0));
        let bound_from = |circle: &Ball| {
            // |n|² r² ≥ Σ λ |(p − mean) × n|² for every n. That is convex in n, so above its tangent.
            let (mean, mut moment, mut slope) = (circle.mean(), 0.0, Vector::zeros());
            for (point, weight) in circle.support() {
                let arm = (point - mean).cross(&n);
                moment += weight * arm.norm_squared();
                slope += arm.cross(&(point - mean)) * (2.0 * weight);
            }
            let moment = moment - 4.0 * ROUNDING * (moment.sqrt() + cell.half.sum());
            let products: [f64; 4] = std::array::from_fn(|k| lengths[k] * (moment + slope.dot(&offsets[k])).max(0.0));
            PI * least_over_power(&products, &offsets, &n, scale, 1.5) / (scale * scale.sqrt())
        };

        let mut verdict = Verdict { bound: bound_from(&cell.hint), split: cell.half.imax(), shape: None };
        let mut outsider = None;
        for _ in 0..MOST_PIVOTS {
            if verdict.bound >= cutoff {
                break;
            }
            cell.hint = cell.hint.updated(outsider, |point| point - axis * axis.dot(point));
            verdict.bound = verdict.bound.max(bound_from(&cell.hint));
            let center = cell.hint.center;
            let farthest = core.farthest(&FromSegment::line(center, axis));
            let half_length = (high.value - low.value) / 2.0;
            verdict.shape =
                Some(Shape::Cylinder(Cylinder { center, axis, half_length, radius: farthest.value.sqrt() }));
            if farthest.value.sqrt() <= cell.hint.radius_squared.sqrt() + ROUNDING {
                break;
            }
            outsider = Some(farthest.point);
        }
        verdict
    }
}
