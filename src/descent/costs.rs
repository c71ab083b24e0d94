//! The cost of one enclosing primitive as a function of its pose.
//!
//! | Kind | Parameters | Cost |
//! |---|---|---|
//! | sphere | centre | the radius, which is better conditioned than the volume |
//! | cylinder | centre, axis of any length | volume |
//! | capsule | centre, half of the segment | volume |
//! | box | quaternion of any length | volume |
//!
//! Sizes are no parameters: they are maxima over the points, so every step encloses them.

use std::f64::consts::PI;

use burn::tensor::Tensor;
use nalgebra::{Quaternion, UnitQuaternion};

use super::distances::{Points, Rotations, guarded_sqrt};
use super::{Descent, Outcome};
use crate::Result;
use crate::geom::{Point, Pose, Vector, unit_or};
use crate::shape::{Capsule, Convex, Cuboid, Cylinder, Primitive, Shape, Sphere};

/// Points in each problem's tensor. One size for all makes a part's result independent of its batch.
pub const CORE_POINTS: usize = 96;

/// One part's descent, on points within the unit ball.
pub struct Problem {
    /// At most [`CORE_POINTS`].
    pub points: Vec<Point>,
    /// As many in every problem of a batch.
    pub starts: Vec<Shape>,
}

/// Descends every start of every problem in shared tensors. Upright shapes keep an axis along x.
pub fn descend(descent: &Descent, kind: Primitive, is_upright: bool, problems: &[Problem]) -> Result<Outcome> {
    let rows: Vec<Vec<f64>> = problems.iter().flat_map(|problem| &problem.starts).map(parameters_of).collect();
    let starts = descent.tensor([problems.len(), rows.len() / problems.len(), rows[0].len()], rows.concat());
    let sets: Vec<&[Point]> = problems.iter().map(|problem| &problem.points[..]).collect();
    let cost = graph(descent, kind, Points::new(descent, &sets, CORE_POINTS));
    if !is_upright {
        return descent.minimize(starts, cost);
    }
    let free = free_when_upright(kind);
    let mask = descent.tensor([1, 1, free.len()], free.iter().copied());
    descent.minimize(starts, |parameters| cost(parameters * mask.clone()))
}

/// One for each parameter that leaves the axis along x, and zero for the others.
fn free_when_upright(kind: Primitive) -> &'static [f64] {
    match kind {
        Primitive::Sphere => &[1.0; 3],
        Primitive::Cylinder | Primitive::Capsule => &[1.0, 1.0, 1.0, 1.0, 0.0, 0.0],
        Primitive::Box => &[1.0, 0.0, 0.0, 1.0],
    }
}

/// Takes one small step. The first in a process reads the sizes of every core's caches and pages burn in,
/// which can be done while a file is read.
pub fn warm_up(descent: &Descent) {
    let start = Shape::Capsule(Capsule { a: Point::x(), b: Point::y(), radius: 1.0 });
    _ = descend(
        &descent.rescheduled(1, [1.0; 2]),
        Primitive::Capsule,
        false,
        &[Problem { points: vec![Point::z()], starts: vec![start] }],
    );
}

fn graph(descent: &Descent, kind: Primitive, points: Points) -> Box<dyn Fn(Tensor<3>) -> Tensor<3>> {
    let halves = |parameters: Tensor<3>| (parameters.clone().narrow(2, 0, 3), parameters.narrow(2, 3, 3));
    let spread = |values: Tensor<3>| values.clone().max_dim(2) - values.min_dim(2);
    match kind {
        Primitive::Cylinder => {
            // A zero axis would give zero length, a false minimum. This makes it the z axis.
            let nudge = descent.tensor([1, 1, 3], [0.0, 0.0, 1e-5]);
            Box::new(move |parameters| {
                let (centers, axes) = halves(parameters);
                let axial = points.axial(centers, axes + nudge.clone(), false);
                axial.squared.max_dim(2).mul_scalar(PI) * spread(axial.heights) / axial.axis_length
            })
        }
        Primitive::Capsule => Box::new(move |parameters| {
            let (centers, half_segments) = halves(parameters);
            let axial = points.axial(centers, half_segments, true);
            let radius = guarded_sqrt(axial.squared.max_dim(2));
            radius.clone().square().mul_scalar(2.0 * PI) * (axial.axis_length + radius.mul_scalar(2.0 / 3.0))
        }),
        Primitive::Box => {
            let rotations = Rotations::new(descent);
            Box::new(move |quaternions| {
                let [problems, starts, _] = quaternions.dims();
                let widths = spread(points.along(rotations.axes(quaternions)));
                widths.add_scalar(1e-9).log().reshape([problems, starts, 3]).sum_dim(2).exp()
            })
        }
        Primitive::Sphere => Box::new(move |centers| guarded_sqrt(points.squared_from(centers).max_dim(2))),
    }
}

/// The parameters of a primitive's pose.
pub fn parameters_of(shape: &Shape) -> Vec<f64> {
    let join = |a: Vector, b: Vector| [a.as_slice(), b.as_slice()].concat();
    match shape {
        Shape::Cylinder(cylinder) => join(cylinder.center, cylinder.axis),
        Shape::Capsule(capsule) => join((capsule.a + capsule.b) / 2.0, (capsule.b - capsule.a) / 2.0),
        Shape::Box(cuboid) => cuboid.frame().quaternion().coords.as_slice().into(),
        Shape::Sphere(_) | Shape::Hull(_) => shape.frame().translation.as_slice().into(),
    }
}

/// The pose that `parameters` stand for, as a shape that has yet to be sized.
pub fn pose_of(kind: Primitive, parameters: &[f64]) -> Shape {
    let vector = |first: usize| Vector::from_column_slice(&parameters[first..first + 3]);
    match kind {
        Primitive::Cylinder => Shape::Cylinder(Cylinder {
            center: vector(0),
            axis: unit_or(vector(3), Vector::z()),
            half_length: 0.0,
            radius: 0.0,
        }),
        Primitive::Capsule => {
            Shape::Capsule(Capsule { a: vector(0) - vector(3), b: vector(0) + vector(3), radius: 0.0 })
        }
        Primitive::Box => {
            let turn =
                UnitQuaternion::try_new(Quaternion::from_parts(parameters[3], vector(0)), 0.0).unwrap_or_default();
            let frame = Pose { rotation: turn.to_rotation_matrix().into(), translation: Point::zeros() };
            Shape::Box(Cuboid::new(&frame, Vector::zeros()))
        }
        Primitive::Sphere => Shape::Sphere(Sphere { center: vector(0), radius: 0.0 }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::descent::DescentOptions;
    use crate::descent::adam::values;
    use crate::geom::scan::PointSet;

    const WIDTHS: [(Primitive, usize); 4] =
        [(Primitive::Sphere, 3), (Primitive::Cylinder, 6), (Primitive::Capsule, 6), (Primitive::Box, 4)];

    fn random(rng: &mut fastrand::Rng, count: usize) -> Vec<f64> {
        (0..count).map(|_| rng.f64() - 0.5).collect()
    }

    fn random_points(rng: &mut fastrand::Rng) -> Vec<Point> {
        (0..20).map(|_| Point::from_vec(random(rng, 3)).component_mul(&Vector::new(2.0, 1.0, 0.6))).collect()
    }

    fn exact_cost(kind: Primitive, parameters: &[f64], points: &[Point]) -> f64 {
        match pose_of(kind, parameters).around(&PointSet::from_iter(points.iter().copied()), |_| {}) {
            Shape::Sphere(sphere) => sphere.radius,
            shape => shape.volume(),
        }
    }

    fn cost_and_gradient(kind: Primitive, parameters: &[f64], points: &[Point]) -> (f64, Vec<f32>) {
        let descent = Descent::new(&DescentOptions::default()).unwrap();
        let variable = descent.tensor([1, 1, parameters.len()], parameters.iter().copied()).autodiff().require_grad();
        let cost = graph(&descent, kind, Points::new(&descent, &[points], CORE_POINTS))(variable.clone());
        let gradient = variable.grad(&cost.backward()).unwrap();
        (values(cost).unwrap()[0].into(), values(gradient).unwrap())
    }

    fn assert_matches_shape(kind: Primitive, parameters: &[f64], points: &[Point], smooth_in: std::ops::Range<usize>) {
        let (cost, gradient) = cost_and_gradient(kind, parameters, points);
        let expected = exact_cost(kind, parameters, points);
        assert!((cost / expected - 1.0).abs() < 1e-3, "{kind:?}: cost {cost}, but the shape gives {expected}");
        assert!(gradient.iter().all(|slope| (slope * slope).is_finite()), "{kind:?}: gradient {gradient:?}");
        for index in smooth_in {
            let cost_at = |step: f64| {
                let mut moved = parameters.to_vec();
                moved[index] += step;
                exact_cost(kind, &moved, points)
            };
            let (slope, numeric) = (f64::from(gradient[index]), (cost_at(1e-7) - cost_at(-1e-7)) / 2e-7);
            assert!(
                (slope - numeric).abs() < 2e-3 * (expected + numeric.abs()),
                "{kind:?} {index}: {slope} against {numeric}"
            );
        }
    }

    #[test]
    fn graphs_match_shapes_and_finite_differences() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (_, (kind, width)) in itertools::iproduct!(0..20, WIDTHS) {
            assert_matches_shape(kind, &random(&mut rng, width), &random_points(&mut rng), 0..width);
        }
    }

    #[test]
    fn zero_axes_and_coincident_ends_are_harmless() {
        let points = random_points(&mut fastrand::Rng::with_seed(2));
        // The cost has a kink in the axis there, so only the centre has a derivative.
        for kind in [Primitive::Cylinder, Primitive::Capsule] {
            assert_matches_shape(kind, &[0.1, -0.2, 0.05, 0.0, 0.0, 0.0], &points, 0..3);
        }
        assert_matches_shape(Primitive::Box, &[0.0; 4], &points, 0..0);
    }

    #[test]
    fn a_single_point_gives_finite_gradients() {
        for (kind, width) in WIDTHS {
            let (cost, gradient) = cost_and_gradient(kind, &vec![0.0; width], &[Point::zeros()]);
            assert!(
                cost.abs() < 1e-6 && gradient.iter().all(|slope| slope.is_finite()),
                "{kind:?}: {cost}, {gradient:?}"
            );
        }
    }
}
