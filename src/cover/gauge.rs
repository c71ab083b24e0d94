//! A primitive's signed distance, eight points at a time.

use fearless_simd::{f64x8, prelude::*};

use crate::geom::scan::{Along, Block, FromSegment, LANES, Measure};
use crate::geom::simd::vectorized;
use crate::geom::{Keyed, Point, Vector};
use crate::shape::{Capsule, Shape};
use crate::solid::Plane;

/// The largest of a round term and of up to three slabs. It has the sign of the true distance, equals it
/// except off a box's or a cylinder's edges, and changes no faster than a point moves. With `room`, it is the true
/// distance less that.
#[derive(Clone, Copy)]
pub struct Gauge {
    round: Option<(FromSegment, f64)>,
    /// An axis, the centre's height along it, and a half width.
    slabs: [(Vector, f64, f64); 3],
    slab_count: usize,
    room: f64,
}

impl Gauge {
    pub fn new(shape: &Shape, room: f64) -> Self {
        let mut gauge = Self { round: None, slabs: Default::default(), slab_count: 0, room };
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
        let (mut most, mut squares) = (round, round.max(0.0).powi(2));
        for (axis, middle, half) in &self.slabs[..self.slab_count] {
            let past = (axis.dot(point) - middle).abs() - half;
            (most, squares) = (most.max(past), squares + past.max(0.0).powi(2));
        }
        if self.room > 0.0 { most.min(0.0) + squares.sqrt() - self.room } else { most }
    }

    /// The planes of its flat faces, facing outward.
    pub fn faces(&self) -> impl Iterator<Item = Plane> {
        let sides = |&(axis, middle, half): &(Vector, f64, f64)| {
            [1.0, -1.0].map(|sign| Plane { normal: axis * sign, offset: middle * sign + half + self.room / 2.0 })
        };
        self.slabs[..self.slab_count].iter().flat_map(sides)
    }

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, block: &Block) -> f64x8<S> {
        let mut most = match &self.round {
            Some((segment, radius)) => segment.of(simd, block).sqrt() - *radius,
            None => f64x8::splat(simd, f64::NEG_INFINITY),
        };
        let mut squares = most.max(0.0) * most.max(0.0);
        for &(axis, middle, half) in &self.slabs[..self.slab_count] {
            let past = (Along(axis).of(simd, block) - middle).abs() - half;
            (most, squares) = (most.max(past), squares + past.max(0.0) * past.max(0.0));
        }
        if self.room > 0.0 { most.min(0.0) + squares.sqrt() - self.room } else { most }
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

pub fn gauges(shapes: &[Shape], room: f64) -> Vec<Gauge> {
    shapes.iter().map(|shape| Gauge::new(shape, room)).collect()
}

/// The distance from `point` to the nearest of the shapes in `among`, and that shape.
pub fn nearest(gauges: &[Gauge], among: impl IntoIterator<Item = usize>, point: &Point) -> (f64, usize) {
    among
        .into_iter()
        .map(|shape| (gauges[shape].at(point), shape))
        .fold((f64::INFINITY, 0), |best, next| if next.0 < best.0 { next } else { best })
}

/// For each point, the nearest shape and the next, by their distances.
pub fn nearest_to_each(gauges: &[Gauge], points: &[Point]) -> Vec<[Keyed<usize>; 2]> {
    let blocks: Vec<Block> = points.chunks(LANES).map(|some| Block::from_fn(|lane| some[lane % some.len()])).collect();
    let mut nearest = vec![[Keyed(f64::INFINITY, 0); 2]; points.len()];
    let mut distances = vec![[0.0; LANES]; blocks.len()];
    for (shape, gauge) in gauges.iter().enumerate() {
        distances.fill([f64::INFINITY; LANES]);
        gauge.lower(&blocks, &mut distances);
        for ([first, second], &distance) in nearest.iter_mut().zip(distances.as_flattened()) {
            if distance < first.0 {
                *second = std::mem::replace(first, Keyed(distance, shape));
            } else if distance < second.0 {
                *second = Keyed(distance, shape);
            }
        }
    }
    nearest
}
