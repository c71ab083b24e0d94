//! The solid angle of the strips that hang from open edges, eight edges at a time.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use fearless_simd::{f64x8, prelude::*};
use nalgebra::Vector2;

use crate::geom::scan::Block;
use crate::geom::{Point, Vector};

/// The winding number's ray climbs z with this drift in x and y, so that it grazes no edge of a model drawn on a grid.
pub const DRIFT: Vector2<f64> = Vector2::new(0.013_701_562_118_716_424, 0.007_297_352_569_283_801);

/// Where the ray from the origin sees a point.
#[inline]
pub fn seen(offset: &Vector) -> Vector2<f64> {
    offset.xy() - DRIFT * offset.z
}

/// What rims add up to at one point.
#[derive(Clone, Copy)]
pub struct Sample {
    /// The solid angle of their strips.
    pub angle: f64,
    /// About the most by which far terms have made that wrong.
    pub error: f64,
    pub gradient: Vector,
    /// Bounds the size of the gradient nearby.
    pub slope: f64,
    /// No rim is nearer.
    pub clearance: f64,
    /// Blocks of edges and far terms that were summed.
    pub work: usize,
}

impl Sample {
    pub const NONE: Self = Self {
        angle: 0.0,
        error: 0.0,
        gradient: Vector::new(0.0, 0.0, 0.0),
        slope: 0.0,
        clearance: f64::INFINITY,
        work: 0,
    };

    /// How far the winding number is from a whole number.
    #[inline]
    pub fn leak(&self) -> f64 {
        let turns = self.angle / (4.0 * PI);
        (turns - turns.round()).abs()
    }
}

/// The starts and ends of some edges. Spare lanes hold edges of no length.
pub type Edges = [Block; 2];

pub fn block_of(edges: &[[Point; 2]]) -> Edges {
    [0, 1].map(|end| Block::from_fn(|lane| edges.get(lane).map_or(edges[0][0], |edge| edge[end])))
}

/// `atan2` to about 1e-8, but zero where the sine is.
#[inline(always)]
fn arctangent<S: Simd>(simd: S, sine: f64x8<S>, cosine: f64x8<S>) -> f64x8<S> {
    let zero = f64x8::splat(simd, 0.0);
    let (low, high) = (sine.abs().min(cosine.abs()), sine.abs().max(cosine.abs()));
    // The series is for angles up to π/8, and those past it are measured from π/4.
    let is_past = low.simd_gt(high * (SQRT_2 - 1.0));
    let tangent = is_past.select(low - high, low) / is_past.select(low + high, high);
    let square = tangent * tangent;
    let mut series = zero;
    for term in [15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = -series * square + 1.0 / term;
    }
    let angle = series * tangent + is_past.select(zero + FRAC_PI_4, zero);
    let angle = sine.abs().simd_gt(cosine.abs()).select(-angle + FRAC_PI_2, angle);
    let angle = cosine.simd_lt(zero).select(-angle + PI, angle);
    sine.simd_eq(zero).select(zero, angle.copysign(sine))
}

/// Adds the strips of `blocks` to `field`. The slope and the gradient each double the work, and bring the clearance.
#[inline(always)]
pub fn add<S: Simd, const SLOPE: bool, const GRADIENT: bool>(
    simd: S,
    blocks: &[Edges],
    field: &mut Sample,
    point: &Point,
) {
    field.work += blocks.len();
    let (ray_length, zero) = (DRIFT.push(1.0).norm(), f64x8::splat(simd, 0.0));
    let (mut half_angles, mut slopes, mut nearest) = (zero, zero, f64x8::splat(simd, f64::INFINITY));
    let mut gradients = [zero; 3];
    for [from, to] in blocks {
        let ([ax, ay, az], [bx, by, bz]) = (from.load(simd), to.load(simd));
        let (ax, ay, az, bx, by, bz) =
            (ax - point.x, ay - point.y, az - point.z, bx - point.x, by - point.y, bz - point.z);
        let (to_a, to_b) = ((ax * ax + ay * ay + az * az).sqrt(), (bx * bx + by * by + bz * bz).sqrt());
        // The half angle of the spherical triangle from a and b to the far end of the strip (Van Oosterom
        // and Strackee). Its sine is the very term by which the ray is found to pass this edge.
        let sine = (bx - bz * DRIFT.x) * (ay - az * DRIFT.y) - (by - bz * DRIFT.y) * (ax - az * DRIFT.x);
        let (a_ahead, b_ahead) = (ax * DRIFT.x + ay * DRIFT.y + az, bx * DRIFT.x + by * DRIFT.y + bz);
        let alignment = to_a * to_b + ax * bx + ay * by + az * bz;
        let cosine = alignment * ray_length - a_ahead * to_b - b_ahead * to_a;
        half_angles += arctangent(simd, sine, cosine);
        if !SLOPE && !GRADIENT {
            continue;
        }
        let (ex, ey, ez) = (bx - ax, by - ay, bz - az);
        let length_squared = ex * ex + ey * ey + ez * ez;
        let t = (-(ax * ex + ay * ey + az * ez) / (length_squared + 1e-300)).max(0.0).min(1.0);
        let (x, y, z) = (ax + ex * t, ay + ey * t, az + ez * t);
        let squared = (x * x + y * y + z * z).max(1e-200);
        nearest = nearest.min(squared);
        // The gradient is the rim's magnetic field, by the law of Biot and Savart.
        if SLOPE {
            slopes += length_squared.min(squared * 4.0).sqrt() / squared;
        }
        if GRADIENT {
            let weight = (to_a + to_b) / (to_a * to_b * alignment).max(1e-200);
            gradients[0] += (ay * bz - az * by) * weight;
            gradients[1] += (az * bx - ax * bz) * weight;
            gradients[2] += (ax * by - ay * bx) * weight;
        }
    }
    let sum = |lanes: f64x8<S>| lanes.to_array().iter().sum::<f64>();
    field.angle += 2.0 * sum(half_angles);
    if SLOPE || GRADIENT {
        field.gradient += Vector::from(gradients.map(sum));
        field.slope += sum(slopes);
        field.clearance = field.clearance.min(nearest.reduce_min().sqrt());
    }
}
