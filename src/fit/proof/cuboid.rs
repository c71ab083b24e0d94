//! Boxes: three widths, over the Rodrigues vectors of rotations.

use std::f64::consts::SQRT_2;

use super::{Cell, Space, Verdict, corner_offsets};
use crate::fit::polish::rodrigues;
use crate::geom::scan::{PointSet, Scan};
use crate::geom::tolerance::ROUNDING;
use crate::geom::{Matrix, Point, Vector};
use crate::shape::{Cuboid, Shape};

/// A box looks the same under 24 rotations, one of which brings its Rodrigues vector g to
/// |gᵢ| ≤ tan(π/8) and Σ|gᵢ| ≤ 1.
pub struct Rotations {
    pub frame: Matrix,
    /// No width is below this. Without it, a needle's bound is zero wherever an axis may lie across the needle.
    least_width: f64,
}

impl Rotations {
    /// Takes the least width from a large tetrahedron of the core, which is thinnest across a face or two edges.
    pub fn new(frame: Matrix, core: &PointSet) -> Self {
        // Along the incumbent's axes, products of thin sizes keep their digits.
        let local: Vec<Point> = core.iter().map(|point| frame.tr_mul(&point)).collect();
        let most = |size: &dyn Fn(&Point) -> f64| {
            *local.iter().max_by(|p, q| size(p).total_cmp(&size(q))).unwrap_or(&Point::zeros())
        };
        let origin = most(&|p| p.norm());
        let a = most(&|p| (p - origin).norm()) - origin;
        let b = most(&|p| (p - origin).cross(&a).norm()) - origin;
        let c = most(&|p| (p - origin).dot(&a.cross(&b)).abs()) - origin;
        let pairs = [(a, b), (b, c), (c, a), (b - a, c - a), (a, c - b), (b, a - c), (c, b - a)];
        let widest = pairs.iter().map(|(u, v)| u.cross(v).norm()).fold(f64::MIN_POSITIVE, f64::max);
        // Any floor of the right order serves, so half is given up to rounding.
        Self { frame, least_width: (0.5 * c.dot(&a.cross(&b)).abs() / widest - 4.0 * ROUNDING).max(0.0) }
    }
}

impl Space for Rotations {
    type Hint = ();

    fn roots(&self) -> Vec<Cell<()>> {
        vec![Cell { center: Vector::zeros(), half: Vector::repeat(SQRT_2 - 1.0 + ROUNDING), hint: () }]
    }

    fn examine(&self, cell: &mut Cell<()>, core: &PointSet, _cutoff: f64) -> Verdict {
        let (g, half) = (cell.center, cell.half);
        if (g.abs() - half).sup(&Vector::zeros()).sum() > 1.0 + ROUNDING {
            return Verdict { bound: f64::INFINITY, split: 0, shape: None };
        }
        let axes = Cuboid::axes_of(&(self.frame * rodrigues(&g)));
        let (scale, offsets) = (1.0 + g.norm_squared(), corner_offsets(&half));
        let (mut products, mut widths) = ([1.0; 8], Vector::zeros());
        let mut losses = half.component_mul(&half) * 3.0;
        let (largest_scale, mut separately) = (1.0 + (g.abs() + half).norm_squared(), 1.0);
        for (i, axis) in axes.iter().enumerate() {
            // Along any axis the width is at least that of the pair that is extreme here. Times
            // 1 + |g|², this is a quadratic in g, bounded below by its tangent less `curvature`.
            let [low, high] = core.extent(axis);
            let w = self.frame.tr_mul(&(high.point - low.point));
            let (unit, j, k) = (Vector::ith(i, 1.0), (i + 1) % 3, (i + 2) % 3);
            widths[i] = high.value - low.value;
            let slope = (unit * g.dot(&w) + w * g[i] - g * w[i] + unit.cross(&w)) * 2.0;
            let mut curvature = Vector::zeros();
            for other in [j, k] {
                let mixed = 2.0 * half[i] * half[other] * w[other].abs();
                curvature[if half[i] > half[other] { i } else { other }] += mixed;
                curvature[other] += w[i].max(0.0) * half[other].powi(2);
            }
            curvature[i] += (-w[i]).max(0.0) * half[i].powi(2);
            let at_center = widths[i] * scale - curvature.sum() - 2.0 * ROUNDING;
            products
                .iter_mut()
                .zip(&offsets)
                .for_each(|(product, offset)| *product *= (at_center + slope.dot(offset)).max(0.0));
            separately *= ((at_center - slope.abs().dot(&half)) / largest_scale).max(self.least_width);
            losses += (slope.abs().component_mul(&half) + curvature) / (widths[i] + ROUNDING);
        }
        let bound = (least_over_power(&products, &offsets, &g, scale, 3.0) / scale.powi(3)).max(separately);
        let shape = Shape::Box(Cuboid { center: Point::zeros(), axes, half_extents: widths / 2.0 });
        Verdict { bound, split: losses.imax(), shape: Some(shape) }
    }
}

/// Bounds f(t) · (scale / s(t))^power over a cell, where s(t) = scale + 2 center·t + |t|² and f is a
/// product of affine functions with the given `values`, none negative, at the corners `offsets`.
///
/// The power is convex in s, so it lies above its tangent, which is one more affine factor. A
/// product of positive affine functions is log-concave, so its least value is at a corner.
#[inline]
pub fn least_over_power(values: &[f64], offsets: &[Vector], center: &Vector, scale: f64, power: f64) -> f64 {
    let (mut jointly, mut least_value, mut most_growth) = (f64::INFINITY, f64::INFINITY, 0.0f64);
    for (value, offset) in values.iter().zip(offsets) {
        let growth = (2.0 * center.dot(offset) + offset.norm_squared()) / scale;
        jointly = jointly.min(value * (1.0 - power * growth).max(0.0));
        (least_value, most_growth) = (least_value.min(*value), most_growth.max(growth));
    }
    // In large cells the tangent turns negative, and bounding the two parts separately does better.
    if most_growth > 0.1 { jointly.max(least_value / (1.0 + most_growth).powf(power)) } else { jointly }
}
