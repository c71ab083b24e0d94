//! The graph of a cover: all its shapes, with their sizes, as one tensor of parameters.
//!
//! The cost is the volume outside the solid, plus a penalty on the points of the solid that are left out.
//! Both change only as surfaces move, so their gradient is that of Σ w·d: signed distances d from each shape
//! to a few weighted points, where its surface is exposed (w < 0) or the solid sticks out (w > 0). The caller
//! picks those points anew at each step, which keeps the tensors at `[shapes, points]` however dense the solid's samples are.

use burn::tensor::Tensor;

use super::adam::values;
use super::costs::{parameters_of, pose_of};
use super::distances::{Points, Rotations, guarded_sqrt};
use super::{Descent, Outcome};
use crate::Result;
use crate::geom::{Point, Vector};
use crate::shape::{Primitive, Shape};

/// Weighted points for each shape.
pub const SLOTS: usize = 96;
/// A pose as in [`costs`](super::costs), with a box's centre after its quaternion; then up to three sizes.
const WIDTH: usize = 10;
const SIZES: usize = 7;

/// What acts on the shapes at one step.
#[derive(Default)]
pub struct Loads {
    /// [`SLOTS`] for each shape in turn.
    pub points: Vec<Point>,
    pub weights: Vec<f64>,
    /// The value of the cost.
    pub cost: f64,
}

fn kind_of(shape: &Shape) -> Primitive {
    Primitive::of(shape.kind()).expect("a cover is made of primitives")
}

fn encode(shape: &Shape) -> [f64; WIDTH] {
    let (mut row, pose) = ([0.0; WIDTH], parameters_of(shape));
    row[..pose.len()].copy_from_slice(&pose);
    match shape {
        Shape::Sphere(sphere) => row[SIZES] = sphere.radius,
        Shape::Capsule(capsule) => row[SIZES] = capsule.radius,
        Shape::Cylinder(cylinder) => [row[SIZES], row[SIZES + 1]] = [cylinder.radius, cylinder.half_length],
        Shape::Box(cuboid) => {
            row[4..].copy_from_slice(&[cuboid.center.as_slice(), cuboid.half_extents.as_slice()].concat())
        }
        Shape::Hull(_) => {}
    }
    row
}

fn decode(kind: Primitive, row: &[f64]) -> Shape {
    let (mut shape, sizes) = (pose_of(kind, row), Vector::from_column_slice(&row[SIZES..]).abs());
    match &mut shape {
        Shape::Sphere(sphere) => sphere.radius = sizes.x,
        Shape::Capsule(capsule) => capsule.radius = sizes.x,
        Shape::Cylinder(cylinder) => [cylinder.radius, cylinder.half_length] = [sizes.x, sizes.y],
        Shape::Box(cuboid) => (cuboid.center, cuboid.half_extents) = (Point::from_column_slice(&row[4..SIZES]), sizes),
        Shape::Hull(_) => {}
    }
    shape
}

/// From `[shapes, 1, WIDTH]` to `[shapes, 1, points]`. A cylinder or a box gives the height above its farthest face.
fn signed_distances(kind: Primitive, rows: Tensor<3>, points: &Points, rotations: &Rotations) -> Tensor<3> {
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

/// Moves all `shapes`, which are sorted by kind, together. `loads` is asked at every step.
pub fn descend(descent: &Descent, shapes: &mut [Shape], mut loads: impl FnMut(&[Shape]) -> Loads) -> Result<Outcome> {
    let (count, rotations) = (shapes.len(), Rotations::new(descent));
    let mut failure = None;
    let start = descent.tensor([1, 1, count * WIDTH], shapes.iter().flat_map(encode));
    let outcome = descent.minimize(start, |parameters| {
        match values(parameters.clone().without_autodiff()) {
            Ok(rows) => {
                let rows: Vec<f64> = rows.into_iter().map(f64::from).collect();
                let finite = shapes
                    .iter_mut()
                    .zip(rows.chunks(WIDTH))
                    .filter(|(_, row)| row.iter().all(|value| value.is_finite()));
                finite.for_each(|(shape, row)| *shape = decode(kind_of(shape), row));
            }
            Err(error) => failure = Some(error),
        }
        let Loads { points, weights, cost } = loads(shapes);
        let (rows, mut first) = (parameters.reshape([count, 1, WIDTH]), 0);
        let work = shapes.chunk_by(|a, b| a.kind() == b.kind()).map(|group| {
            let slots = first * SLOTS..(first + group.len()) * SLOTS;
            let own_rows = if group.len() == count { rows.clone() } else { rows.clone().narrow(0, first, group.len()) };
            let own_points = Points::new(descent, &points[slots.clone()].chunks(SLOTS).collect::<Vec<_>>(), SLOTS);
            first += group.len();
            let weights = descent.tensor([group.len(), 1, SLOTS], weights[slots].iter().copied());
            (signed_distances(kind_of(&group[0]), own_rows, &own_points, &rotations) * weights).sum()
        });
        let work = work.reduce(|a, b| a + b).expect("a cover has a shape").reshape([1, 1, 1]);
        // The cost's own value, with the gradient of the weighted distances.
        work.clone() - work.without_autodiff().sub_scalar(cost)
    });
    failure.map_or(outcome, Err)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::descent::DescentOptions;

    #[test]
    fn distances_and_their_gradients_match_the_shapes() {
        let descent = Descent::new(&DescentOptions::default()).unwrap();
        let mut rng = fastrand::Rng::with_seed(4);
        for (_, kind) in itertools::iproduct!(0..10, Primitive::among(crate::Kind::PRIMITIVES)) {
            let row: Vec<f64> =
                (0..WIDTH).map(|index| if index < SIZES { rng.f64() - 0.5 } else { 2.0 + rng.f64() }).collect();
            // Inside a shape, the height above the farthest face is the true distance.
            let point = Point::from_fn(|_, _| rng.f64() - 0.5);
            let exact = |row: &[f64]| decode(kind, row).distance(&point).0;
            assert!((exact(&encode(&decode(kind, &row))) - exact(&row)).abs() < 1e-12, "{kind:?} does not round-trip");
            let variable = descent.tensor([1, 1, WIDTH], row.iter().copied()).autodiff().require_grad();
            let distance = signed_distances(
                kind,
                variable.clone(),
                &Points::new(&descent, &[&[point]], 1),
                &Rotations::new(&descent),
            );
            let gradient = values(variable.grad(&distance.backward()).unwrap()).unwrap();
            assert!((f64::from(values(distance).unwrap()[0]) - exact(&row)).abs() < 1e-4, "{kind:?}");
            for (index, slope) in gradient.into_iter().enumerate() {
                let moved = |step: f64| {
                    exact(
                        &row.iter()
                            .enumerate()
                            .map(|(k, value)| value + step * f64::from(k == index))
                            .collect::<Vec<_>>(),
                    )
                };
                assert!(
                    (f64::from(slope) - (moved(1e-7) - moved(-1e-7)) / 2e-7).abs() < 5e-3,
                    "{kind:?}, parameter {index}"
                );
            }
        }
    }
}
