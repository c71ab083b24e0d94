//! A primitive around a few points, lined up with a frame unless turning it gains much.

use super::rules::Rules;
use crate::fit::along::thinnest_along;
use crate::fit::{polish, welzl};
use crate::geom::scan::PointSet;
use crate::geom::{Aabb, Keyed, Matrix, Point, Vector};
use crate::shape::{Convex, Cuboid, Primitive, Shape};

/// A later frame, a turned shape or a kind that costs more to test has to save this share of the volume.
pub const WORTH_IT: f64 = 0.02;
/// Counts as volume, in local coordinates, so that flat shapes can be compared.
const COAT: f64 = 1e-4;
/// From this share of the tolerance on, a unit of distance costs this many units of size.
const NEARLY_STRAYING: f64 = 0.8;
const STRAYING: f64 = 100.0;

pub fn bulk(shape: &Shape) -> f64 {
    shape.volume() + COAT * shape.area()
}

/// The first of `items`, or a later one whose key is clearly less.
pub fn clearly_least<T>(items: impl IntoIterator<Item = Keyed<T>>) -> Option<Keyed<T>> {
    items.into_iter().reduce(|best, next| if next.0 < (1.0 - WORTH_IT) * best.0 { next } else { best })
}

/// What shapes may be made.
#[derive(Clone, Copy)]
pub struct Maker<'a> {
    pub rules: &'a Rules<'a>,
    pub kinds: &'a [Primitive],
}

impl Maker<'_> {
    /// `cost`, or else the bulk that `shape` would have once it is stood on the floor.
    pub fn with_floor(&self, shape: &Shape, cost: f64) -> f64 {
        match self.rules.floor_for(self.kinds).filter(|_| self.rules.sinks(shape, self.kinds)) {
            Some(floor) => cost + 1.1 * bulk(&self.rules.upright_around(shape, self.kinds, &floor.up)) - bulk(shape),
            None => cost,
        }
    }

    pub fn price(&self, shape: &Shape) -> f64 {
        self.with_floor(shape, bulk(shape))
    }

    /// What growing `shape` is weighed by: its bulk or, with a tolerance, its size.
    pub fn price_of_growth(&self, shape: &Shape) -> f64 {
        match self.rules.tolerance {
            Some(_) => self.with_floor(shape, shape.oriented_bounds().half_extents.sum()),
            None => self.price(shape),
        }
    }

    /// As [`price_of_growth`](Self::price_of_growth), and far more for reaching past the tolerance, which is slower to tell.
    pub fn price_of_last_growth(&self, shape: &Shape) -> f64 {
        let Some(tolerance) = self.rules.tolerance else { return self.price(shape) };
        let around = shape.oriented_bounds();
        let corners = Aabb { min: -Vector::repeat(1.0), max: Vector::repeat(1.0) }.corners();
        let corners = corners.map(|corner| shape.support(&(around.frame().rotation * corner)));
        let faces = around
            .axes
            .into_iter()
            .zip(&around.half_extents)
            .flat_map(|(axis, &half)| [around.center + axis * half, around.center - axis * half]);
        let past = |point: Point| (self.rules.solid.distance(&point) - NEARLY_STRAYING * tolerance).max(0.0);
        self.price_of_growth(shape) + STRAYING * corners.into_iter().chain(faces).map(past).sum::<f64>()
    }

    pub fn smallest(&self, shapes: impl IntoIterator<Item = Shape>) -> Shape {
        let keyed = shapes.into_iter().map(|shape| Keyed(self.price(&shape), shape));
        clearly_least(keyed).expect("one shape").1
    }

    /// Along one of `frames`, or of the part's own.
    pub fn along(&self, kind: Primitive, points: &PointSet, frames: &[Matrix]) -> Shape {
        if kind == Primitive::Sphere {
            return welzl(points, points.get(0)).0;
        }
        let mut shapes = Vec::new();
        let mut tried: Vec<&Matrix> = Vec::new();
        for frame in self.rules.frames.iter().chain(frames) {
            if tried.iter().any(|other| other.tr_mul(frame).abs().sum() < 3.0 + 1e-5) {
                continue;
            }
            tried.push(frame);
            let cuboid = Cuboid::around(Cuboid::axes_of(frame), points, |_| {});
            let [longest, shortest] = [cuboid.half_extents.imax(), cuboid.half_extents.imin()];
            let round = |axis: usize| thinnest_along(kind, &cuboid.axes[axis], points);
            match kind {
                Primitive::Box => shapes.push(Shape::Box(cuboid)),
                Primitive::Cylinder if cuboid.volume() > 0.0 => shapes.extend((0..3).filter_map(round)),
                Primitive::Cylinder => shapes.extend([longest, shortest].into_iter().filter_map(round)),
                Primitive::Capsule | Primitive::Sphere => shapes.extend(round(longest)),
            }
        }
        self.smallest(shapes)
    }

    /// `shape`, or one that is turned freely if that is clearly smaller.
    pub fn polished(&self, shape: Shape, points: &PointSet, tolerance: f64) -> Shape {
        let turned = polish::descend(&shape, points, tolerance, None);
        // A capsule has no face to line up.
        if shape.primitive() == Primitive::Capsule { turned } else { self.smallest([shape, turned]) }
    }
}
