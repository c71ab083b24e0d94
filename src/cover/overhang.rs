//! How far the shapes' surfaces are from the solid, for covers that aim at a tolerance.
//!
//! The least volume is not the least protrusion: a box's corner reaches far and holds almost nothing. So
//! volume costs more the farther out it is, and corners count as though they had an area.

use foldhash::HashMap;

use super::exposure::{Facet, facets};
use crate::geom::{Aabb, Point, Vector, unit_or};
use crate::shape::Shape;
use crate::shape::union::Region;
use crate::solid::Solid;

/// A distance is far if this share of the shapes stay within it. By the farthest alone, one shape would get all the attention.
const SHARE_NOT_FAR: f64 = 0.8;
/// Volume that far out costs this much more than volume next to the solid, and no more past this many times as far.
const PRICE: f64 = 80.0;
const DEAREST: f64 = 1.15;
/// The power of the distance by which the price rises.
const STEEPNESS: i32 = 12;
/// On the surface of a shape, to find how far it reaches.
const PROBES: usize = 96;
const MOST_STRAYS: usize = 128;

/// The solid's closest point to the middle of each grid cell that a surface has passed through.
#[derive(Clone)]
pub struct Overhang {
    spacing: f64,
    /// Points of earlier shapes that were proven too far out. Probes miss such a spot on a long edge.
    strays: Vec<Point>,
    /// None if that middle is inside the solid.
    closest: HashMap<[i32; 3], Option<Point>>,
}

impl Overhang {
    /// At distances of three times `spacing` or more, the error is at most 5%.
    pub fn new(spacing: f64, strays: &[Point]) -> Self {
        Self { spacing, strays: strays[strays.len().saturating_sub(MOST_STRAYS)..].into(), closest: HashMap::default() }
    }

    /// From the solid to `point`. `guess` is a point of the skin, and is left at the one found.
    fn offset(&mut self, solid: &Solid, point: &Point, guess: &mut Point) -> Vector {
        let cell = (point / self.spacing).map(f64::round);
        let closest = self.closest.entry(cell.map(|value| value as i32).into());
        let middle = cell * self.spacing;
        let found = *closest.or_insert_with(|| (!solid.contains(&middle)).then(|| solid.closest(&middle, *guess)));
        *guess = found.unwrap_or(*guess);
        found.map_or(Vector::zeros(), |found| point - found)
    }

    /// The points of `shape` that may reach far and hold little: corners, edges, and those nearest to known strays.
    fn tips(&self, shape: &Shape, phase: f64) -> Vec<Point> {
        let mut tips = corners(shape, phase);
        let around = shape.bounds().grown(self.spacing);
        for stray in self.strays.iter().filter(|stray| around.distance_squared(stray) == 0.0) {
            let (distance, outward) = shape.distance(stray);
            tips.extend((distance < self.spacing).then(|| stray - outward * distance.max(0.0)));
        }
        tips
    }

    /// Adds each shape's tips to its `exposed` facets, and scales every area by the price of volume there.
    pub fn weigh(&mut self, solid: &Solid, shapes: &[Shape], exposed: &mut [Vec<Facet>], phase: f64) {
        let (mut guess, mut distances, mut reaches) = (solid.skin()[0][0], Vec::new(), Vec::new());
        for (shape, facets) in shapes.iter().zip(&mut *exposed) {
            let area = 0.5 * facets.iter().map(|facet| facet.area).fold(0.0, f64::max);
            for corner in self.tips(shape, phase) {
                // Just off the corner, so that the face which looks farthest away is the one pushed.
                let normal = unit_or(self.offset(solid, &corner, &mut guess), Vector::z());
                facets.push(Facet { point: corner + normal * 0.01 * self.spacing, area });
            }
            distances.extend(facets.iter().map(|facet| self.offset(solid, &facet.point, &mut guess).norm()));
            reaches.push(distances[distances.len() - facets.len()..].iter().copied().fold(self.spacing, f64::max));
        }
        reaches.sort_by(f64::total_cmp);
        let far = reaches[(reaches.len() as f64 * SHARE_NOT_FAR) as usize];
        for (facet, distance) in exposed.iter_mut().flatten().zip(distances) {
            facet.area *= 1.0 + PRICE * (distance / far).min(DEAREST).powi(STEEPNESS);
        }
    }

    /// About how far `shape` reaches from the solid. That may be within it, if it spans a cavity.
    pub fn reach(&mut self, solid: &Solid, shape: &Shape) -> f64 {
        let mut guess = solid.skin()[0][0];
        let surface = facets(shape, PROBES, 0.0).into_iter().map(|facet| facet.point);
        let region = Region::new(shape);
        let points = surface.chain(self.tips(shape, 0.5)).chain(region.fill(PROBES / 2));
        points.map(|point| self.offset(solid, &point, &mut guess).norm()).fold(0.0, f64::max)
    }
}

/// A box's corners and points of its long edges, or points of a cylinder's rims. `phase` shifts them.
fn corners(shape: &Shape, phase: f64) -> Vec<Point> {
    let local = |index: usize| match shape {
        Shape::Box(cuboid) => {
            let mut point = Aabb { min: -cuboid.half_extents, max: cuboid.half_extents }.corners()[index % 8];
            if index >= 8 {
                point[cuboid.half_extents.imax()] *= phase;
            }
            Some(point)
        }
        Shape::Cylinder(cylinder) => {
            let (sine, cosine) = ((index as f64 + 2.0 * phase) * std::f64::consts::TAU / 16.0).sin_cos();
            let height = cylinder.half_length * if index % 2 == 1 { 1.0 } else { -1.0 };
            Some(Vector::new(cosine * cylinder.radius, sine * cylinder.radius, height))
        }
        Shape::Sphere(_) | Shape::Capsule(_) | Shape::Hull(_) => None,
    };
    let frame = shape.frame();
    (0..16).map_while(local).map(|corner| frame.apply(&corner)).collect()
}
