//! The round shape that a patch is a piece of.
//!
//! The smallest shape around a bump or a strip is not the one that it was cut from. But on that one, each point less its
//! normal times the radius, p − r·n, lies on the centre or the axis, which gives r by least squares.

use super::patches::Patch;
use crate::fit::capsule_on_line;
use crate::geom::pca::eigenvectors;
use crate::geom::scan::PointSet;
use crate::geom::{Keyed, Matrix, Point, Vector};
use crate::shape::{Cuboid, Cylinder, Primitive, Shape, Sphere};

/// Fewer facets say too little about a curve.
const FEWEST_FACETS: usize = 6;
/// The root mean square by which p − r·n may miss, as a share of r. A prism of eight sides has 0.41.
const MOST_MISS: f64 = 0.3;
/// Radius and axis are found in turn.
const ROUNDS: usize = 8;

/// Means and covariances of the corners p and the normals n of some facets, by area.
struct Moments {
    point: Point,
    normal: Vector,
    pp: Matrix,
    pn: Matrix,
    nn: Matrix,
}

impl Moments {
    fn of(patch: &Patch, counts: impl Fn(&Vector) -> bool) -> Option<Self> {
        let facets = patch.0.iter().map(|facet| (facet, facet.normal.normalize())).filter(|(_, normal)| counts(normal));
        let mut samples = Vec::new();
        for (facet, normal) in facets {
            let weight = facet.normal.norm() / facet.corners.len() as f64;
            samples.extend(facet.corners.iter().map(|&corner| (weight, corner, normal)));
        }
        if samples.len() < 3 * FEWEST_FACETS {
            return None;
        }
        let total: f64 = samples.iter().map(|sample| sample.0).sum();
        let point = samples.iter().map(|(weight, corner, _)| corner * *weight).sum::<Point>() / total;
        let normal = samples.iter().map(|(weight, _, normal)| normal * *weight).sum::<Vector>() / total;
        let mut moments = Self { point, normal, pp: Matrix::zeros(), pn: Matrix::zeros(), nn: Matrix::zeros() };
        for (weight, corner, own_normal) in samples {
            let (p, n) = (corner - point, own_normal - normal);
            moments.pp += p * p.transpose() * (weight / total);
            moments.pn += p * n.transpose() * (weight / total);
            moments.nn += n * n.transpose() * (weight / total);
        }
        Some(moments)
    }

    /// The covariance of p − r·n.
    fn spread(&self, radius: f64) -> Matrix {
        self.pp - (self.pn + self.pn.transpose()) * radius + self.nn * radius * radius
    }

    /// The radius at which p − r·n spreads least within the range of the projection `across`.
    fn radius(&self, across: &Matrix) -> f64 {
        (across * self.pn).trace() / ((across * self.nn).trace() + 1e-9)
    }

    /// A point of the centre or the axis, if the facets agree on one.
    fn center(&self, across: &Matrix) -> Option<Point> {
        let radius = self.radius(across);
        let miss_squared = (across * self.spread(radius)).trace();
        let is_round = radius > 0.0 && miss_squared <= (MOST_MISS * radius).powi(2) * (across * self.nn).trace();
        is_round.then(|| self.point - self.normal * radius)
    }
}

fn across(axis: &Vector) -> Matrix {
    Matrix::identity() - axis * axis.transpose()
}

/// The eigenvector of `matrix` with the highest `score`.
fn best_axis(matrix: Matrix, score: impl Fn(&Vector) -> f64) -> Vector {
    let axes = Cuboid::axes_of(&eigenvectors(matrix));
    axes.into_iter().map(|axis| Keyed(score(&axis), axis)).max().expect("three axes").1
}

/// A shape of `kind` that holds the patch's `points`, if the patch lies on one.
pub fn underlying(kind: Primitive, patch: &Patch, points: &PointSet) -> Option<Shape> {
    match kind {
        Primitive::Box => None,
        Primitive::Sphere => {
            let center = Moments::of(patch, |_| true)?.center(&Matrix::identity())?;
            Some(Shape::Sphere(Sphere::around(center, points, |_| {})))
        }
        Primitive::Capsule => {
            let moments = Moments::of(patch, |_| true)?;
            let longest = |spread: Matrix| best_axis(spread, |axis| axis.dot(&(spread * axis)));
            let mut axis = longest(moments.pp);
            for _ in 0..ROUNDS {
                axis = longest(moments.spread(moments.radius(&across(&axis))));
            }
            Some(Shape::Capsule(capsule_on_line(moments.center(&across(&axis))?, axis, points)))
        }
        Primitive::Cylinder => {
            // Every normal is either along the axis or square to it.
            let lean = |axis: &Vector| {
                let of_facet = |normal: &Vector| normal.dot(axis).abs().min(normal.cross(axis).norm());
                patch.0.iter().map(|facet| of_facet(&facet.normal)).sum::<f64>()
            };
            let axis = best_axis(patch.spread_of_normals(), |axis| -lean(axis));
            let center = Moments::of(patch, |normal| normal.dot(&axis).abs() < 0.5)?.center(&across(&axis))?;
            Some(Shape::Cylinder(Cylinder::around(center, axis, points, |_| {})))
        }
    }
}

/// A round shape with the centre or the axis of `shape` that holds `points`.
pub fn extended(shape: &Shape, points: &PointSet) -> Option<Shape> {
    match shape {
        Shape::Sphere(_) | Shape::Cylinder(_) => Some(shape.around(points, |_| {})),
        Shape::Capsule(capsule) => {
            let segment = capsule.segment();
            Some(Shape::Capsule(capsule_on_line(segment.center, segment.axis, points)))
        }
        Shape::Box(_) | Shape::Hull(_) => None,
    }
}
