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

/// Volume at the largest distance costs this much more than volume next to the solid.
const PRICE: f64 = 500.0;
/// The power of the distance by which the price rises.
const STEEPNESS: i32 = 12;
/// On the surface of a shape, to find how far it reaches.
const PROBES: usize = 96;

/// The solid's closest point to the middle of each grid cell that a surface has passed through.
#[derive(Clone)]
pub struct Overhang {
    spacing: f64,
    /// None if that middle is inside the solid.
    closest: HashMap<[i32; 3], Option<Point>>,
}

impl Overhang {
    /// At distances of three times `spacing` or more, the error is at most 5%.
    pub fn new(spacing: f64) -> Self {
        Self { spacing, closest: HashMap::default() }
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

    /// Adds each shape's corners to its `exposed` facets, and scales every area by the price of volume there.
    pub fn weigh(&mut self, solid: &Solid, shapes: &[Shape], exposed: &mut [Vec<Facet>], phase: f64) {
        let (mut guess, mut distances) = (solid.skin()[0][0], Vec::new());
        for (shape, facets) in shapes.iter().zip(&mut *exposed) {
            let area = 0.5 * facets.iter().map(|facet| facet.area).fold(0.0, f64::max);
            for corner in corners(shape, phase) {
                // Just off the corner, so that the face which looks farthest away is the one pushed.
                let normal = unit_or(self.offset(solid, &corner, &mut guess), Vector::z());
                facets.push(Facet { point: corner + normal * 0.01 * self.spacing, area });
            }
            distances.extend(facets.iter().map(|facet| self.offset(solid, &facet.point, &mut guess).norm()));
        }
        let farthest = distances.iter().copied().fold(self.spacing, f64::max);
        for (facet, distance) in exposed.iter_mut().flatten().zip(distances) {
            facet.area *= 1.0 + PRICE * (distance / farthest).powi(STEEPNESS);
        }
    }

    /// About how far `shape` reaches from the solid. That may be within it, if it spans a cavity.
    pub fn reach(&mut self, solid: &Solid, shape: &Shape) -> f64 {
        let mut guess = solid.skin()[0][0];
        let surface = facets(shape, PROBES, 0.0).into_iter().map(|facet| facet.point);
        let region = Region::new(shape);
        let points = surface.chain(corners(shape, 0.0)).chain(region.fill(PROBES / 2));
        points.map(|point| self.offset(solid, &point, &mut guess).norm()).fold(0.0, f64::max)
    }
}

/// A box's corners, or some points of a cylinder's rims, which `phase` turns.
fn corners(shape: &Shape, phase: f64) -> Vec<Point> {
    let local = |index: usize| match shape {
        Shape::Box(cuboid) => {
            Aabb { min: -cuboid.half_extents, max: cuboid.half_extents }.corners().get(index).copied()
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
