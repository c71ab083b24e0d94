//! The surface of the union. Moving it outward by δ adds its area times δ to the volume.

use std::f64::consts::{PI, TAU};

use super::gauge::{Gauge, gauges};
use crate::geom::scan::{Block, LANES};
use crate::geom::{Aabb, Point, Vector};
use crate::shape::Shape;
use crate::shape::union::Region;

const GOLDEN: f64 = 0.618_033_988_749_894_9;

/// A piece of one shape's surface.
#[derive(Clone, Copy)]
pub struct Facet {
    pub point: Point,
    /// The part of its area that no other shape hides.
    pub area: f64,
}

/// About `count` facets that tile a shape's surface. A `phase` between 0 and 1 shifts the pattern.
pub fn facets(shape: &Shape, count: usize, phase: f64) -> Vec<Facet> {
    let (half, radius) = match shape {
        Shape::Sphere(sphere) => (Vector::zeros(), sphere.radius),
        Shape::Capsule(capsule) => (Vector::z() * capsule.length() / 2.0, capsule.radius),
        Shape::Cylinder(cylinder) => (Vector::z() * cylinder.half_length, cylinder.radius),
        Shape::Box(_) | Shape::Hull(_) => (shape.oriented_bounds().half_extents, 0.0),
    };
    // Each side has an area, and a map from the unit square, given also as an angle, to a point.
    type Side<'a> = (f64, Box<dyn Fn(f64, f64, Vector) -> Point + 'a>);
    let tube: Side = (2.0 * TAU * radius * half.z, Box::new(|u, _, around| around * radius + half * (2.0 * u - 1.0)));
    let ball = |u: f64, _, around: Vector| {
        let normal = around * 2.0 * (u * (1.0 - u)).sqrt() + Vector::z() * (2.0 * u - 1.0);
        normal * radius + half * normal.z.signum()
    };
    let disc = |sign: f64| -> Side {
        (PI * radius * radius, Box::new(move |u, _, around| around * radius * u.sqrt() + half * sign))
    };
    let face = |(k, sign): (usize, f64)| -> Side {
        let (i, j, normal) = ((k + 1) % 3, (k + 2) % 3, Vector::ith(k, sign));
        let place = move |u: f64, v: f64, _| {
            (normal + Vector::ith(i, 2.0 * u - 1.0) + Vector::ith(j, 2.0 * v - 1.0)).component_mul(&half)
        };
        (4.0 * half[i] * half[j], Box::new(place))
    };
    let sides: Vec<Side> = match shape {
        Shape::Sphere(_) | Shape::Capsule(_) => vec![(2.0 * TAU * radius * radius, Box::new(ball)), tube],
        Shape::Cylinder(_) => vec![tube, disc(1.0), disc(-1.0)],
        Shape::Box(_) | Shape::Hull(_) => itertools::iproduct!(0..3, [1.0, -1.0]).map(face).collect(),
    };
    let (frame, total) = (shape.frame(), sides.iter().map(|side| side.0).sum::<f64>());
    let (turn, mut found) = (nalgebra::UnitComplex::new(TAU * GOLDEN), Vec::with_capacity(count + LANES));
    for (area, place) in sides.into_iter().filter(|side| side.0 > 0.0) {
        let points = (count as f64 * area / total).ceil() as usize;
        let (mut v, mut around) = (phase, nalgebra::UnitComplex::new(TAU * phase) * nalgebra::Vector2::x());
        for index in 0..points {
            let point = place((index as f64 + 0.5) / points as f64, v, around.push(0.0));
            found.push(Facet { point: frame.apply(&point), area: area / points as f64 });
            (v, around) = (if v + GOLDEN < 1.0 { v + GOLDEN } else { v + GOLDEN - 1.0 }, turn * around);
        }
    }
    found
}

/// Shapes that may overlap.
pub struct Union<'a> {
    shapes: &'a [Shape],
    gauges: Vec<Gauge>,
    bounds: Vec<Aabb>,
}

impl<'a> Union<'a> {
    pub fn new(shapes: &'a [Shape]) -> Self {
        Self { shapes, gauges: gauges(shapes, 0.0), bounds: shapes.iter().map(|shape| shape.bounds()).collect() }
    }

    /// The distance from each of some points of `shape` to the nearest of `others`.
    fn clearances(&self, shape: usize, others: impl Iterator<Item = usize>, blocks: &[Block]) -> Vec<[f64; LANES]> {
        let mut clearances = vec![[f64::INFINITY; LANES]; blocks.len()];
        for other in others.filter(|&other| other != shape && self.bounds[other].meets(&self.bounds[shape])) {
            self.gauges[other].lower(blocks, &mut clearances);
        }
        clearances
    }

    /// Of the union, from `points` points in each shape.
    pub fn volume(&self, points: usize) -> f64 {
        let own = |(index, shape): (usize, &Shape)| {
            let points: Vec<Point> = Region::new(shape).fill(points).collect();
            let blocks: Vec<Block> =
                points.as_chunks::<LANES>().0.iter().map(|some| Block::from_fn(|lane| some[lane])).collect();
            let clearances = self.clearances(index, 0..index, &blocks);
            let hidden = clearances.as_flattened().iter().filter(|&&clearance| clearance < 0.0).count();
            shape.volume() * (1.0 - hidden as f64 / (blocks.len() * LANES).max(1) as f64)
        };
        self.shapes.iter().enumerate().map(own).sum()
    }

    /// Those of about `count` facets of a shape that are on the outside of the union.
    pub fn exposed(&self, shape: usize, count: usize, phase: f64) -> Vec<Facet> {
        let mut facets = facets(&self.shapes[shape], count, phase);
        let blocks: Vec<Block> =
            facets.chunks(LANES).map(|some| Block::from_fn(|lane| some[lane % some.len()].point)).collect();
        let clearances = self.clearances(shape, 0..self.shapes.len(), &blocks);
        // A facet on the line where two shapes meet counts in part, which keeps the gradient steady.
        for (facet, clearance) in facets.iter_mut().zip(clearances.as_flattened()) {
            facet.area *= (0.5 + 4.0 * clearance / facet.area.sqrt()).clamp(0.0, 1.0);
        }
        facets.retain(|facet| facet.area > 0.0);
        facets
    }
}
