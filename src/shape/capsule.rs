use std::f64::consts::{FRAC_PI_2, PI};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::revolve::{SEGMENTS, revolve};
use super::{Convex, Shape};
use crate::geom::scan::{FromSegment, Scan};
use crate::geom::{Mesh, Point, Pose, Vector, frame_around, unit_or};

/// Every point within `radius` of the segment from `a` to `b`. With `a == b` it is a sphere.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Capsule {
    /// The centre of one cap.
    #[schemars(with = "[f64; 3]")]
    pub a: Point,
    /// The centre of the other cap.
    #[schemars(with = "[f64; 3]")]
    pub b: Point,
    pub radius: f64,
}

impl Capsule {
    /// The thinnest capsule on the segment from `a` to `b` that encloses `points`.
    pub(crate) fn around(a: Point, b: Point, points: &impl Scan, mut touch: impl FnMut(Point)) -> Self {
        let farthest = points.farthest(&Self { a, b, radius: 0.0 }.segment());
        touch(farthest.point);
        Self { a, b, radius: farthest.value.sqrt() }
    }

    /// The distance between the centres of the caps.
    pub fn length(&self) -> f64 {
        (self.b - self.a).norm()
    }

    #[inline]
    pub(crate) fn segment(&self) -> FromSegment {
        FromSegment::spanning((self.a + self.b) / 2.0, (self.b - self.a) / 2.0)
    }

    pub(super) fn faceted(&self, segments: usize) -> Mesh {
        let (rings, half_length) = (segments / 4, self.length() / 2.0);
        let step = FRAC_PI_2 / rings as f64;
        // Chords of this larger circle touch the true one.
        let radius = self.radius / (step / 2.0).cos();
        let cap = (0..=rings)
            .map(|ring| (step * ring as f64).sin_cos())
            .map(|(sin, cos)| (radius * sin, half_length + radius * cos));
        let lower = cap.clone().map(|(radius, height)| (radius, -height));
        let upper = cap.rev().skip(usize::from(half_length == 0.0));
        revolve(&lower.chain(upper).collect::<Vec<_>>(), &self.frame(), segments)
    }

    pub(crate) fn volume_of(radius: f64, length: f64) -> f64 {
        PI * radius * radius * (length + 4.0 / 3.0 * radius)
    }
}

impl Convex for Capsule {
    fn volume(&self) -> f64 {
        Self::volume_of(self.radius, self.length())
    }

    #[inline]
    fn distance(&self, point: &Point) -> (f64, Vector) {
        let segment = self.segment();
        let offset = segment.offset(point);
        let length = offset.norm();
        // On the axis, what is left of the offset is rounding noise, which may point along it.
        let on_axis = length <= 1e-13 * (segment.half_length + point.amax());
        (length - self.radius, if on_axis { frame_around(&segment.axis).column(0).into() } else { offset / length })
    }

    fn support(&self, direction: &Vector) -> Point {
        let end = if direction.dot(&(self.b - self.a)) > 0.0 { self.b } else { self.a };
        end + unit_or(*direction, Vector::z()) * self.radius
    }

    fn tessellate(&self) -> Mesh {
        self.faceted(SEGMENTS)
    }

    fn grown(&self, margin: f64) -> Shape {
        Shape::Capsule(Self { radius: self.radius + margin, ..*self })
    }

    fn placed(&self, scale: f64, pose: &Pose) -> Shape {
        let [a, b] = [self.a, self.b].map(|end| pose.apply(&(end * scale)));
        Shape::Capsule(Self { a, b, radius: self.radius * scale })
    }

    fn frame(&self) -> Pose {
        let segment = self.segment();
        Pose { rotation: frame_around(&segment.axis), translation: segment.center }
    }
}
