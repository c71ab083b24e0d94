//! What a cut costs on a sketch, and descent on that cost.
//!
//! The hull of each side has vertices where the plane crosses edges. As the plane moves, those slide along their edges,
//! so the gradient comes from the hulls that the cost needs anyway.

use itertools::Itertools;

use super::keep_out::strain;
use super::sketch::Sketch;
use crate::geom::hull::rough_faces;
use crate::geom::triangle::{closest_on_segment, normal};
use crate::geom::{Facets, Point, Vector, middle_of};
use crate::solid::Plane;

/// Shares of the sketch's size: how rough its hulls may be, and the first step of a descent.
const HULL_SLACK: f64 = 1e-4;
const FIRST_STRIDE: f64 = 0.06;
/// What a step is multiplied by after one that gains, and after one that does not.
const LONGER: f64 = 1.35;
const SHORTER: f64 = 0.45;

pub struct Cost<'a> {
    pub sketch: &'a Sketch,
    /// Points that strain a hull which holds them, and what their strain is multiplied by.
    pub aims: &'a [Point],
    pub weight: f64,
    pub tolerance: f64,
    /// Of the coat that counts with a hull's volume.
    pub thickness: f64,
    /// Of the sketch.
    pub size: f64,
}

#[derive(Clone, Copy)]
pub struct Trial {
    pub plane: Plane,
    pub cost: f64,
    /// The middle of the cut, and about how far its crossings are from there.
    pivot: Point,
    radius: f64,
    /// Along the normal, for raising every point's height above the plane. Across it, for raising it on that side of the
    /// pivot, by as much at the radius.
    gradient: Vector,
}

impl Cost<'_> {
    pub fn at(&self, plane: Plane) -> Trial {
        let Sketch { points, edges, .. } = self.sketch;
        let heights = points.iter().map(|point| plane.height(point)).collect_vec();
        // Where edges cross the plane, and how each crossing moves as heights rise.
        let (mut crossings, mut slides) = (Vec::with_capacity(128), Vec::with_capacity(128));
        for [a, b] in edges.iter().map(|edge| edge.map(|index| index as usize)) {
            if (heights[a] > 0.0) != (heights[b] > 0.0) {
                let slide = (points[b] - points[a]) / (heights[a] - heights[b]);
                let lift = plane.normal * 1e-10 * (crossings.len() * 37 % 101) as f64;
                crossings.push(points[a] + slide * heights[a] + lift);
                slides.push(slide);
            }
        }
        let mut pulls = vec![Vector::zeros(); crossings.len()];
        let mut cost = 0.0;
        let mut side = Vec::with_capacity(crossings.len() + points.len());
        for is_front in [false, true] {
            side.clear();
            side.extend(&crossings);
            side.extend(
                points.iter().zip(&heights).filter(|(_, height)| (**height > 0.0) == is_front).map(|own| *own.0),
            );
            let aims = self.aims.iter().filter(|aim| (plane.height(aim) > 0.0) == is_front);
            cost += self.of_hull(&side, aims, &mut pulls);
        }

        let pivot = if crossings.is_empty() { plane.normal * plane.offset } else { middle_of(&crossings) };
        let radius = crossings.iter().map(|point| (point - pivot).norm()).fold(1e-3 * self.size, f64::max) / 1.5;
        let share = |(point, slide, pull): (&Point, &Vector, &Vector)| {
            (plane.normal + (point - pivot) / radius) * pull.dot(slide)
        };
        let gradient = itertools::izip!(&crossings, &slides, &pulls).map(share).sum();
        Trial { plane, cost, pivot, radius, gradient }
    }

    /// The cost of the hull of `points`. Its gradient for the first of them is added to `pulls`.
    fn of_hull<'p>(&self, points: &[Point], aims: impl Iterator<Item = &'p Point>, pulls: &mut [Vector]) -> f64 {
        let faces = rough_faces(points, HULL_SLACK * self.size);
        let corners_of = |face: &[u32; 3]| face.map(|corner| points[corner as usize]);
        let mut pull = |corner: u32, amount: Vector| {
            if let Some(pull) = pulls.get_mut(corner as usize) {
                *pull += amount;
            }
        };
        let mut cost = 0.0;
        let mut planes = Vec::with_capacity(faces.len());
        for face in &faces {
            let corners = corners_of(face);
            let across = normal(&corners);
            let length = across.norm().max(1e-150);
            cost += across.dot(&(corners[0] - points[0])) / 6.0 + self.thickness * length / 2.0;
            for k in 0..3 {
                let widening = (corners[(k + 1) % 3] - corners[(k + 2) % 3]).cross(&across) / (2.0 * length);
                pull(face[k], across / 6.0 + widening * self.thickness);
            }
            planes.push((across / length, corners[0]));
        }
        if self.aims.is_empty() || faces.is_empty() {
            return cost;
        }
        let facets = Facets::new(planes);
        for aim in aims {
            let Some((depth, nearest)) = facets.depth(aim) else { continue };
            let (amount, rate) = strain(depth, self.tolerance);
            cost += self.weight * amount;
            let (corners, outward) = (corners_of(&faces[nearest]), facets.normal(nearest));
            let shares =
                [0, 1, 2].map(|k| normal(&[*aim, corners[(k + 1) % 3], corners[(k + 2) % 3]]).dot(&outward).max(0.0));
            let total = shares.iter().sum::<f64>().max(1e-150);
            for (corner, share) in faces[nearest].into_iter().zip(shares) {
                pull(corner, outward * self.weight * rate * share / total);
            }
        }
        cost
    }

    /// Slides and tilts the plane downhill, while `is_allowed`.
    ///
    /// The cost has kinks, and cliffs where a face changes sides, so a step is kept only if it gains. The gradient
    /// beyond a kink then turns the next step along it.
    pub fn descend(&self, mut best: Trial, steps: usize, is_allowed: impl Fn(&Plane) -> bool) -> Trial {
        let mut stride = FIRST_STRIDE * self.size;
        let mut uphill = best.gradient;
        for _ in 0..steps {
            let Some(direction) = uphill.try_normalize(1e-150) else { break };
            let plane = best.moved(-direction * stride);
            let Some(trial) = is_allowed(&plane).then(|| self.at(plane)) else {
                stride *= SHORTER;
                continue;
            };
            if trial.cost < best.cost {
                let has_turned = trial.gradient.dot(&uphill) < 0.0;
                uphill = match has_turned {
                    true => closest_on_segment(&uphill, &trial.gradient, &Vector::zeros()),
                    false => trial.gradient,
                };
                stride *= if has_turned { LONGER.recip() } else { LONGER };
                best = trial;
            } else {
                uphill = closest_on_segment(&uphill, &trial.gradient, &Vector::zeros());
                stride *= SHORTER;
            }
        }
        best
    }
}

impl Trial {
    /// `step` is measured as the gradient is.
    fn moved(&self, step: Vector) -> Plane {
        let rise = step.dot(&self.plane.normal);
        let normal = self.plane.normal + (step - self.plane.normal * rise) / self.radius;
        Plane::through(&(self.pivot - self.plane.normal * rise), normal.normalize())
    }
}
