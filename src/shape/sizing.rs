//! Making a primitive larger or smaller in its own pose.

use std::f64::consts::TAU;

use super::{Capsule, Cuboid, Cylinder, Shape, Sphere};
use crate::geom::scan::FromSegment;
use crate::geom::{Matrix, Point, Pose, Vector};

/// A shape keeps this share of each size however far it is shrunk, since engines refuse one of no size.
const LEAST_SHARE: f64 = 0.05;

impl Shape {
    /// Of the surface.
    pub(crate) fn area(&self) -> f64 {
        match self {
            Self::Sphere(sphere) => 2.0 * TAU * sphere.radius.powi(2),
            Self::Capsule(capsule) => TAU * capsule.radius * (2.0 * capsule.radius + capsule.length()),
            Self::Cylinder(cylinder) => TAU * cylinder.radius * (cylinder.radius + 2.0 * cylinder.half_length),
            Self::Box(Cuboid { half_extents: half, .. }) => 8.0 * half.dot(&half.yzx()),
            Self::Hull(_) => self.tessellate().area(),
        }
    }

    /// Turned about its own centre.
    pub(crate) fn turned(&self, rotation: &Matrix) -> Self {
        let center = self.frame().translation;
        self.moved(&Pose { rotation: *rotation, translation: center - rotation * center })
    }

    /// With its surface moved in by `depth`. A corner moves farther than that.
    pub(crate) fn shrunk(&self, depth: f64) -> Self {
        let less = |size: f64| (size - depth).max(LEAST_SHARE * size);
        match *self {
            Self::Sphere(sphere) => Self::Sphere(Sphere { radius: less(sphere.radius), ..sphere }),
            Self::Capsule(capsule) => Self::Capsule(Capsule { radius: less(capsule.radius), ..capsule }),
            Self::Cylinder(cylinder) => Self::Cylinder(Cylinder {
                radius: less(cylinder.radius),
                half_length: less(cylinder.half_length),
                ..cylinder
            }),
            Self::Box(cuboid) => Self::Box(Cuboid { half_extents: cuboid.half_extents.map(less), ..cuboid }),
            Self::Hull(_) => self.clone(),
        }
    }

    /// Shrunk so that no point of this shape is farther than `room` from the result.
    pub(crate) fn inset(&self, room: f64) -> Self {
        let faces_at_a_corner: f64 = match self {
            Self::Sphere(_) | Self::Capsule(_) | Self::Hull(_) => 1.0,
            Self::Cylinder(_) => 2.0,
            Self::Box(_) => 3.0,
        };
        self.shrunk(room / faces_at_a_corner.sqrt())
    }

    /// Grows just enough to come within `room` of `point`, with `slack` to spare, and still holds all that it did.
    /// A box or a cylinder moves only the faces in the way.
    pub(crate) fn reach(&mut self, point: &Point, room: f64, slack: f64) {
        let (distance, outward) = self.distance(point);
        let point = point - outward * room;
        let widen = |center: &mut Point, axis: &Vector, half: &mut f64| {
            let height = axis.dot(&(point - *center));
            let shift = (height.abs() + slack - *half).max(0.0) / 2.0;
            (*center, *half) = (*center + axis * shift.copysign(height), *half + shift);
        };
        match self {
            Self::Box(cuboid) => {
                for k in 0..3 {
                    widen(&mut cuboid.center, &cuboid.axes[k], &mut cuboid.half_extents[k]);
                }
            }
            Self::Cylinder(cylinder) => {
                widen(&mut cylinder.center, &cylinder.axis, &mut cylinder.half_length);
                cylinder.radius = cylinder.radius.max((point - cylinder.center).cross(&cylinder.axis).norm() + slack);
            }
            Self::Sphere(_) | Self::Capsule(_) | Self::Hull(_) => {
                // It moves towards the point by as much as it grows.
                let gap = (distance - room + slack).max(0.0);
                let shift = (distance - room).max(0.0) / 2.0;
                *self = self.moved(&Pose::at(outward * shift)).grown(gap - shift);
            }
        }
    }

    /// With this one's centre and axes, and large enough to hold `inner`.
    pub(crate) fn sized_for(&self, inner: &Self) -> Self {
        let center = self.frame().translation;
        let along = |axis: &Vector| {
            let [high, low] = [1.0, -1.0].map(|sign| (inner.support(&(axis * sign)) - center).dot(axis));
            high.max(-low)
        };
        match *self {
            Self::Sphere(_) => Self::Sphere(Sphere { center, radius: inner.reach_from(&FromSegment::point(center)) }),
            Self::Capsule(capsule) => {
                Self::Capsule(Capsule { radius: inner.reach_from(&capsule.segment()), ..capsule })
            }
            Self::Cylinder(Cylinder { axis, .. }) => Self::Cylinder(Cylinder {
                center,
                axis,
                half_length: along(&axis),
                radius: inner.reach_from(&FromSegment::line(center, axis)),
            }),
            Self::Box(cuboid) => {
                Self::Box(Cuboid { half_extents: Vector::from_fn(|k, _| along(&cuboid.axes[k])), ..cuboid })
            }
            Self::Hull(_) => inner.clone(),
        }
    }

    /// No point of it is farther than this from `segment`.
    fn reach_from(&self, segment: &FromSegment) -> f64 {
        let farthest = |points: &[Point]| points.iter().map(|point| segment.offset(point).norm()).fold(0.0, f64::max);
        match *self {
            Self::Sphere(Sphere { center, radius }) => farthest(&[center]) + radius,
            Self::Capsule(Capsule { a, b, radius }) => farthest(&[a, b]) + radius,
            Self::Cylinder(Cylinder { center, axis, half_length, radius }) => {
                let as_capsule = farthest(&[center - axis * half_length, center + axis * half_length]) + radius;
                as_capsule.min(farthest(self.faceted(16).vertices()))
            }
            Self::Box(_) | Self::Hull(_) => farthest(self.tessellate().vertices()),
        }
    }
}
