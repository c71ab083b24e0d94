//! Capsules: a dual bound on the radius, over the half segments v.

use super::{Cell, Space, Verdict, corner_offsets};
use crate::geom::ball::Ball;
use crate::geom::scan::{FromSegment, PointSet, Scan};
use crate::geom::tolerance::ROUNDING;
use crate::geom::{Point, Pose, Vector};
use crate::shape::{Capsule, Shape};

/// Children carry on from where their parent stopped, so a cell need not converge.
const MOST_PIVOTS: usize = 10;

/// Half segments in one half of space, since v and −v are the same.
pub struct Segments {
    pub frame: Pose,
    /// Any point of the core.
    pub anchor: Point,
}

impl Space for Segments {
    /// The parent's smallest ball around the points once each has slid along the segment.
    type Hint = Ball;

    fn roots(&self) -> Vec<Cell<Ball>> {
        // The best segment is no longer than the points' diameter, which is at most 2√3.
        let (reach, mut hint) = (1.75, Ball::at(self.anchor));
        hint.center = self.frame.translation;
        vec![Cell { center: Vector::new(0.0, 0.0, reach / 2.0), half: Vector::new(reach, reach, reach / 2.0), hint }]
    }

    fn examine(&self, cell: &mut Cell<Ball>, core: &PointSet, cutoff: f64) -> Verdict {
        let half_segment = self.frame.rotation * cell.center;
        let mut segment = FromSegment::spanning(cell.hint.center, half_segment);
        let mut verdict = Verdict { bound: 0.0, split: cell.half.imax(), shape: None };
        let (mut outsider, mut best_radius) = (None, f64::INFINITY);
        for _ in 0..MOST_PIVOTS {
            cell.hint = cell.hint.updated(outsider, |point| point - segment.axis * segment.nearest(point));
            let dual = Dual::new(&cell.hint, &segment, &self.frame);
            segment.center = cell.hint.center;
            let (bound, split) = dual.bound(&cell.center, &cell.half);
            (verdict.bound, verdict.split) = (verdict.bound.max(bound), split);
            if verdict.bound >= cutoff {
                break;
            }
            let farthest = core.farthest(&segment);
            let radius = farthest.value.sqrt();
            if radius < best_radius {
                best_radius = radius;
                let (a, b) = (segment.center - half_segment, segment.center + half_segment);
                verdict.shape = Some(Shape::Capsule(Capsule { a, b, radius }));
            }
            // Solving the centre much more finely than the cell is wide gains nothing.
            let at_center = dual.radius(&cell.center);
            if radius - at_center <= 0.1 * cell.half.min().min(radius * 0.1) {
                break;
            }
            outsider = (!cell.hint.holds(farthest.value)).then_some(farthest.point);
        }
        verdict
    }
}

/// Vectors mᵢ that sum to zero, scaled to Σ|mᵢ| = 1. Every capsule with the half segment v that
/// holds the points pᵢ then has a radius of at least Σ mᵢ·pᵢ − Σ|mᵢ·v|.
struct Dual {
    /// In the frame of the cells.
    pulls: [Vector; 4],
    /// Σ mᵢ·pᵢ, rounded down.
    reach: f64,
}

impl Dual {
    /// From the ball around the points as they slid along `segment`.
    fn new(ball: &Ball, segment: &FromSegment, frame: &Pose) -> Self {
        let (mut across, mut along, mut arms) = ([Vector::zeros(); 4], [0.0; 4], [Vector::zeros(); 4]);
        for (index, (point, weight)) in ball.support().enumerate() {
            arms[index] = point - ball.center;
            let height = arms[index].dot(&segment.axis);
            let residual = arms[index] - segment.axis * height;
            // Projecting twice removes the rounding error along the axis, which thin parts cannot afford.
            across[index] = (residual - segment.axis * residual.dot(&segment.axis)) * weight;
            along[index] = (height.abs() - segment.half_length).max(0.0).copysign(height) * weight;
        }
        // The ball has moved since the points slid, so the pulls are balanced again: across the axis
        // by their mean, and along it by weakening the stronger end.
        let imbalance: Vector = across.iter().sum();
        let [up, down] = [1.0, -1.0].map(|sign| along.iter().map(|pull| (pull * sign).max(0.0)).sum::<f64>());
        let mut pulls = [Vector::zeros(); 4];
        for (index, (_, weight)) in ball.support().enumerate() {
            let share = up.min(down) / (if along[index] > 0.0 { up } else { down } + f64::MIN_POSITIVE);
            pulls[index] = across[index] - imbalance * weight + segment.axis * (along[index] * share);
        }
        let total = pulls.iter().map(Vector::norm).sum::<f64>() + 1e-150;
        // What is left of Σ mᵢ is rounding; it can move the bound by that much times the points' diameter.
        let residue = 8.0 * pulls.iter().sum::<Vector>().norm();
        let reach =
            (pulls.iter().zip(&arms).map(|(pull, arm)| pull.dot(arm)).sum::<f64>() - residue) / total - 2.0 * ROUNDING;
        Self { pulls: pulls.map(|pull| frame.rotation.tr_mul(&pull) / total), reach }
    }

    /// Concave in `v`.
    #[inline]
    fn radius(&self, v: &Vector) -> f64 {
        self.reach - self.pulls.iter().map(|pull| pull.dot(v).abs()).sum::<f64>()
    }

    /// The least volume over a cell, and the axis whose range costs that bound most.
    fn bound(&self, center: &Vector, half: &Vector) -> (f64, usize) {
        let direction = crate::geom::unit_or(*center, Vector::z());
        let (mut jointly, mut least_radius) = (f64::INFINITY, f64::INFINITY);
        for offset in corner_offsets(half) {
            // |v| ≥ direction·v. With that, the volume is log-concave in v, so least at a corner.
            let (radius, length) = (self.radius(&(center + offset)).max(0.0), 2.0 * direction.dot(&(center + offset)));
            jointly = jointly.min(Capsule::volume_of(radius, length));
            least_radius = least_radius.min(radius);
        }
        let least_length = 2.0 * (center.abs() - half).sup(&Vector::zeros()).norm();
        let radius = self.radius(center).max(ROUNDING);
        let by_radius = self.pulls.iter().map(Vector::abs).sum::<Vector>() * (2.5 / radius);
        let losses = (by_radius + direction.abs() / (center.norm() + radius * 2.0 / 3.0)).component_mul(half);
        (jointly.max(Capsule::volume_of(least_radius, least_length)), losses.imax())
    }
}
