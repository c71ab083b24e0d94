use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Convex, Shape};
use crate::geom::scan::Scan;
use crate::geom::{Aabb, Matrix, Mesh, Point, Pose, Vector, unit_or};

/// An oriented box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cuboid {
    #[schemars(with = "[f64; 3]")]
    pub center: Point,
    /// Three unit vectors, right-handed.
    #[schemars(with = "[[f64; 3]; 3]")]
    pub axes: [Vector; 3],
    #[schemars(with = "[f64; 3]")]
    pub half_extents: Vector,
}

impl Cuboid {
    /// A box along the axes of `frame`.
    pub fn new(frame: &Pose, half_extents: Vector) -> Self {
        Self { center: frame.translation, axes: Self::axes_of(&frame.rotation), half_extents }
    }

    pub(crate) fn axes_of(frame: &Matrix) -> [Vector; 3] {
        [0, 1, 2].map(|k| frame.column(k).into())
    }

    /// The smallest box along `axes` that encloses `points`.
    pub(crate) fn around(axes: [Vector; 3], points: &impl Scan, touch: impl FnMut(Point)) -> Self {
        let extents = axes.map(|axis| points.extent(&axis));
        extents.as_flattened().iter().map(|extreme| extreme.point).for_each(touch);
        let middle = Vector::from(extents.map(|[low, high]| (low.value + high.value) / 2.0));
        let half_extents = extents.map(|[low, high]| (high.value - low.value) / 2.0).into();
        Self { center: Matrix::from_columns(&axes) * middle, axes, half_extents }
    }
}

impl From<Aabb> for Cuboid {
    fn from(bounds: Aabb) -> Self {
        Self::new(&Pose::at(bounds.center()), bounds.extents() / 2.0)
    }
}

impl Convex for Cuboid {
    fn volume(&self) -> f64 {
        8.0 * self.half_extents.product()
    }

    #[inline]
    fn distance(&self, point: &Point) -> (f64, Vector) {
        let frame = self.frame();
        let local = frame.undo(point);
        let past = local.abs() - self.half_extents;
        let (axis, most) = past.argmax();
        let (face, outside) = (Vector::ith(axis, 1.0), past.sup(&Vector::zeros()));
        let (distance, direction) = if most > 0.0 { (outside.norm(), unit_or(outside, face)) } else { (most, face) };
        (distance, frame.rotation * direction.zip_map(&local, f64::copysign))
    }

    fn support(&self, direction: &Vector) -> Point {
        let frame = self.frame();
        frame.apply(&self.half_extents.zip_map(&frame.rotation.tr_mul(direction), f64::copysign))
    }

    fn tessellate(&self) -> Mesh {
        const SIDES: [[u32; 4]; 6] =
            [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let frame = self.frame();
        let corners =
            Aabb { min: -self.half_extents, max: self.half_extents }.corners().map(|corner| frame.apply(&corner));
        Mesh::trusted(corners.into(), SIDES.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect())
    }

    fn grown(&self, margin: f64) -> Shape {
        Shape::Box(Self { half_extents: self.half_extents.add_scalar(margin), ..*self })
    }

    fn placed(&self, scale: f64, pose: &Pose) -> Shape {
        Shape::Box(Self {
            center: pose.apply(&(self.center * scale)),
            axes: self.axes.map(|axis| pose.rotation * axis),
            half_extents: self.half_extents * scale,
        })
    }

    #[inline]
    fn frame(&self) -> Pose {
        Pose { rotation: Matrix::from_columns(&self.axes), translation: self.center }
    }
}
