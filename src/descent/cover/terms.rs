//! The terms of a cover's graph. Each takes rows `[shapes, 1, WIDTH]` of one kind.

use burn::tensor::Tensor;

use super::row::SIZES;
use crate::descent::distances::{Points, Rotations, guarded_sqrt};
use crate::shape::Primitive;

/// `[shapes, 1, points]`. A cylinder or a box gives the height above its farthest face.
pub fn signed_distances(kind: Primitive, rows: Tensor<3>, points: &Points, rotations: &Rotations) -> Tensor<3> {
    let columns = |first: usize, count: usize| rows.clone().narrow(2, first, count);
    let size = |index: usize| columns(SIZES + index, 1).abs();
    match kind {
        Primitive::Capsule => guarded_sqrt(points.axial(columns(0, 3), columns(3, 3), true).squared) - size(0),
        Primitive::Cylinder => {
            let axial = points.axial(columns(0, 3), columns(3, 3), false);
            (guarded_sqrt(axial.squared) - size(0)).max_pair((axial.heights / axial.axis_length).abs() - size(1))
        }
        Primitive::Box => {
            let axes = rotations.axes(columns(0, 4));
            let local = points.along(axes.clone()) - (axes * columns(4, 3)).sum_dim(2);
            (local.abs() - columns(SIZES, 3).abs().swap_dims(1, 2)).max_dim(1)
        }
        Primitive::Sphere => guarded_sqrt(points.squared_from(columns(0, 3))) - size(0),
    }
}

/// How far each shape reaches below its floor, or zero. `ups` is `[shapes, 1, 3]`, and `heights` is `[shapes, 1, 1]`.
pub fn depths(
    kind: Primitive,
    rows: Tensor<3>,
    ups: Tensor<3>,
    heights: Tensor<3>,
    rotations: &Rotations,
) -> Tensor<3> {
    let columns = |first: usize, count: usize| rows.clone().narrow(2, first, count);
    let size = |index: usize| columns(SIZES + index, 1).abs();
    let rise = |vectors: Tensor<3>| (vectors * ups.clone()).sum_dim(2);
    let (center, reach) = match kind {
        Primitive::Sphere => (columns(0, 3), size(0)),
        Primitive::Capsule => (columns(0, 3), rise(columns(3, 3)).abs() + size(0)),
        Primitive::Cylinder => {
            let axis = columns(3, 3) / guarded_sqrt(columns(3, 3).square().sum_dim(2));
            let cosine = rise(axis.clone());
            let sine = guarded_sqrt((ups.clone() - axis * cosine.clone()).square().sum_dim(2));
            (columns(0, 3), cosine.abs() * size(1) + sine * size(0))
        }
        Primitive::Box => {
            let rises = rise(rotations.axes(columns(0, 4))).abs();
            (columns(4, 3), (rises * columns(SIZES, 3).abs().swap_dims(1, 2)).sum_dim(1))
        }
    };
    (heights - rise(center) + reach).clamp_min(0.0)
}

/// The cost of leaning. It has a kink where a shape is lined up, so a weak pull away does not move it.
pub fn leaning(rows: Tensor<3>, anchors: Tensor<3>, weights: Tensor<3>) -> Tensor<3> {
    (rows - anchors).abs() * weights
}

#[cfg(test)]
mod tests {
    use super::super::row::{WIDTH, decode, encode};
    use super::*;
    use crate::descent::adam::values;
    use crate::descent::{Descent, DescentOptions};
    use crate::geom::{Point, Vector};
    use crate::shape::Floor;

    /// Compares a graph, and its gradient, with `exact` and its finite differences, for random shapes of every kind.
    fn assert_matches(
        graph: impl Fn(&Descent, Primitive, Tensor<3>, &Vector) -> Tensor<3>,
        exact: impl Fn(Primitive, &[f64], &Vector) -> f64,
    ) {
        let descent = Descent::new(&DescentOptions::default()).unwrap();
        let mut rng = fastrand::Rng::with_seed(4);
        for (_, kind) in itertools::iproduct!(0..10, Primitive::among(crate::Kind::PRIMITIVES)) {
            let row: Vec<f64> =
                (0..WIDTH).map(|index| if index < SIZES { rng.f64() - 0.5 } else { 2.0 + rng.f64() }).collect();
            let given = Point::from_fn(|_, _| rng.f64() - 0.5);
            let variable = descent.tensor([1, 1, WIDTH], row.iter().copied()).autodiff().require_grad();
            let value = graph(&descent, kind, variable.clone(), &given).sum().reshape([1, 1, 1]);
            let gradient = values(variable.grad(&value.backward()).unwrap()).unwrap();
            assert!((f64::from(values(value).unwrap()[0]) - exact(kind, &row, &given)).abs() < 1e-4, "{kind:?}");
            for (index, slope) in gradient.into_iter().enumerate() {
                let moved = |step: f64| {
                    let mut row = row.clone();
                    row[index] += step;
                    exact(kind, &row, &given)
                };
                let expected = (moved(1e-7) - moved(-1e-7)) / 2e-7;
                assert!((f64::from(slope) - expected).abs() < 5e-3, "{kind:?}, parameter {index}");
            }
        }
    }

    #[test]
    fn distances_and_their_gradients_match_the_shapes() {
        // Inside a shape, the height above the farthest face is the true distance.
        assert_matches(
            |descent, kind, row, point| {
                signed_distances(kind, row, &Points::new(descent, &[&[*point]], 1), &Rotations::new(descent))
            },
            |kind, row, point| decode(kind, &encode(&decode(kind, row))).distance(point).0,
        );
    }

    #[test]
    fn depths_and_their_gradients_match_the_shapes() {
        for height in [-0.3, -9.0] {
            assert_matches(
                |descent, kind, row, up| {
                    let ups = descent.tensor([1, 1, 3], up.normalize().iter().copied());
                    depths(kind, row, ups, descent.tensor([1, 1, 1], [height]), &Rotations::new(descent))
                },
                |kind, row, up| Floor { up: up.normalize(), height }.depth(&decode(kind, row)).max(0.0),
            );
        }
    }

    #[test]
    fn the_cost_of_leaning_matches_its_differences() {
        assert_matches(
            |descent, _, row, given| {
                let filled = |value: f64| descent.tensor([1, 1, WIDTH], [value; WIDTH]);
                leaning(row, filled(given.x), filled(given.y))
            },
            |_, row, given| row.iter().map(|value| (value - given.x).abs() * given.y).sum(),
        );
    }
}
