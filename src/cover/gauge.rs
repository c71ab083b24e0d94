//! A primitive's signed distance, eight points at a time.

use fearless_simd::{f64x8, prelude::*};

use crate::geom::scan::{Along, Block, FromSegment, LANES, Measure};
use crate::geom::simd::vectorized;
use crate::geom::{Point, Vector};
use crate::shape::{Capsule, Shape};
use crate::solid::Plane;

/// The largest of a round term and of up to three slabs. It has the sign of the true distance, equals it
/// except off a box's or a cylinder's edges, and changes no faster than a point moves.
#[derive(Clone, Copy)]
pub struct Gauge {
    round: Option<(FromSegment, f64)>,
    /// An axis, the centre's height along it, and a half width.
    slabs: [(Vector, f64, f64); 3],
    slab_count: usize,
}

impl Gauge {
    pub fn new(shape: &Shape) -> Self {
        let mut gauge = Self { round: None, slabs: Default::default(), slab_count: 0 };
        match *shape {
            Shape::Sphere(sphere) => gauge.round = Some((Capsule::from(sphere).segment(), sphere.radius)),
            Shape::Capsule(capsule) => gauge.round = Some((capsule.segment(), capsule.radius)),
            Shape::Cylinder(cylinder) => {
                gauge.round = Some((FromSegment::line(cylinder.center, cylinder.axis), cylinder.radius));
                (gauge.slabs[0], gauge.slab_count) =
                    ((cylinder.axis, cylinder.axis.dot(&cylinder.center), cylinder.half_length), 1);
            }
            Shape::Box(_) | Shape::Hull(_) => {
                let cuboid = if let Shape::Box(cuboid) = shape { *cuboid } else { shape.oriented_bounds() };
                gauge.slabs =
                    [0, 1, 2].map(|k| (cuboid.axes[k], cuboid.axes[k].dot(&cuboid.center), cuboid.half_extents[k]));
                gauge.slab_count = 3;
            }
        }
        gauge
    }

    #[inline]
    pub fn at(&self, point: &Point) -> f64 {
        let round = self.round.map_or(f64::NEG_INFINITY, |(segment, radius)| segment.offset(point).norm() - radius);
        self.slabs[..self.slab_count]
            .iter()
            .fold(round, |most, (axis, middle, half)| most.max((axis.dot(point) - middle).abs() - half))
    }

    /// The planes of its flat faces, facing outward.
    pub fn faces(&self) -> impl Iterator<Item = Plane> {
        let sides = |&(axis, middle, half): &(Vector, f64, f64)| {
            [1.0, -1.0].map(|sign| Plane { normal: axis * sign, offset: middle * sign + half })
        };
        self.slabs[..self.slab_count].iter().flat_map(sides)
    }

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, block: &Block) -> f64x8<S> {
        let mut most = match &self.round {
            Some((segment, radius)) => segment.of(simd, block).sqrt() - *radius,
            None => f64x8::splat(simd, f64::NEG_INFINITY),
        };
        for &(axis, middle, half) in &self.slabs[..self.slab_count] {
            most = most.max((Along(axis).of(simd, block) - middle).abs() - half);
        }
        most
    }

    /// Lowers each of `values` to this shape's distance at the matching point of `blocks`.
    pub fn lower(&self, blocks: &[Block], values: &mut [[f64; LANES]]) {
        vectorized!(simd => self.lower_with(simd, blocks, values));
    }

    #[inline(always)]
    fn lower_with<S: Simd>(&self, simd: S, blocks: &[Block], values: &mut [[f64; LANES]]) {
        for (block, values) in blocks.iter().zip(values) {
            self.of(simd, block).min(f64x8::load_array_ref(simd, values)).store_array(values);
        }
    }
}

pub fn gauges(shapes: &[Shape]) -> Vec<Gauge> {
    shapes.iter().map(Gauge::new).collect()
}

/// The distance from `point` to the nearest of the shapes in `among`, and that shape.
pub fn nearest(gauges: &[Gauge], among: impl IntoIterator<Item = usize>, point: &Point) -> (f64, usize) {
    among
        .into_iter()
        .map(|shape| (gauges[shape].at(point), shape))
        .fold((f64::INFINITY, 0), |best, next| if next.0 < best.0 { next } else { best })
}
