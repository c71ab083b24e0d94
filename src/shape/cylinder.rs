use std::f64::consts::PI;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::revolve::{SEGMENTS, revolve};
use super::{Convex, Shape};
use crate::geom::scan::{FromSegment, Scan};
use crate::geom::{Mesh, Point, Pose, Vector, frame_around, unit_or};

/// A right circular cylinder.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cylinder {
    #[schemars(with = "[f64; 3]")]
    pub center: Point,
    /// A unit vector.
    #[schemars(with = "[f64; 3]")]
    pub axis: Vector,
    pub half_length: f64,
    pub radius: f64,
}

impl Cylinder {
    /// The smallest cylinder about the line through `on_axis` along the unit vector `axis` that encloses `points`.
    pub(crate) fn around(on_axis: Point, axis: Vector, points: &impl Scan, touch: impl FnMut(Point)) -> Self {
        let [low, high] = points.extent(&axis);
        let center = on_axis + axis * ((low.value + high.value) / 2.0 - axis.dot(&on_axis));
        let farthest = points.farthest(&FromSegment::line(center, axis));
        [low.point, high.point, farthest.point].into_iter().for_each(touch);
        Self { center, axis, half_length: (high.value - low.value) / 2.0, radius: farthest.value.sqrt() }
    }

    pub(super) fn faceted(&self, segments: usize) -> Mesh {
        let (radius, half) = (self.radius, self.half_length);
        revolve(&[(0.0, -half), (radius, -half), (radius, half), (0.0, half)], &self.frame(), segments)
    }
}

impl Convex for Cylinder {
    fn volume(&self) -> f64 {
        2.0 * PI * self.radius * self.radius * self.half_length
    }

    fn distance(&self, point: &Point) -> (f64, Vector) {
        let frame = self.frame();
        let local = frame.undo(point);
        let (past_side, past_end) = (local.xy().norm() - self.radius, local.z.abs() - self.half_length);
        let (side, end) = (unit_or(local.xy().push(0.0), Vector::x()), Vector::z() * 1f64.copysign(local.z));
        let (distance, direction) = if past_side > 0.0 && past_end > 0.0 {
            (past_side.hypot(past_end), unit_or(side * past_side + end * past_end, side))
        } else if past_side > past_end {
            (past_side, side)
        } else {
            (past_end, end)
        };
        (distance, frame.rotation * direction)
    }

    fn support(&self, direction: &Vector) -> Point {
        let frame = self.frame();
        let local = frame.rotation.tr_mul(direction);
        let rim = unit_or(local.xy().push(0.0), Vector::x()) * self.radius;
        frame.apply(&rim.xy().push(self.half_length.copysign(local.z)))
    }

    fn tessellate(&self) -> Mesh {
        self.faceted(SEGMENTS)
    }

    fn grown(&self, margin: f64) -> Shape {
        Shape::Cylinder(Self { radius: self.radius + margin, half_length: self.half_length + margin, ..*self })
    }

    fn placed(&self, scale: f64, pose: &Pose) -> Shape {
        Shape::Cylinder(Self {
            center: pose.apply(&(self.center * scale)),
            axis: pose.rotation * self.axis,
            half_length: self.half_length * scale,
            radius: self.radius * scale,
        })
    }

    fn frame(&self) -> Pose {
        Pose { rotation: frame_around(&self.axis), translation: self.center }
    }
}
