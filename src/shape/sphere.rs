use std::f64::consts::PI;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Capsule, Convex, Shape};
use crate::geom::scan::{FromSegment, Scan};
use crate::geom::{Mesh, Point, Pose, Vector, unit_or};

/// Every point within `radius` of `center`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sphere {
    #[schemars(with = "[f64; 3]")]
    pub center: Point,
    pub radius: f64,
}

impl Sphere {
    /// The smallest sphere about `center` that encloses `points`.
    pub(crate) fn around(center: Point, points: &impl Scan, mut touch: impl FnMut(Point)) -> Self {
        let farthest = points.farthest(&FromSegment::point(center));
        touch(farthest.point);
        Self { center, radius: farthest.value.sqrt() }
    }
}

impl From<Sphere> for Capsule {
    fn from(Sphere { center, radius }: Sphere) -> Self {
        Self { a: center, b: center, radius }
    }
}

impl Convex for Sphere {
    fn volume(&self) -> f64 {
        4.0 / 3.0 * PI * self.radius.powi(3)
    }

    #[inline]
    fn distance(&self, point: &Point) -> (f64, Vector) {
        let offset = point - self.center;
        (offset.norm() - self.radius, unit_or(offset, Vector::z()))
    }

    fn support(&self, direction: &Vector) -> Point {
        self.center + unit_or(*direction, Vector::z()) * self.radius
    }

    fn tessellate(&self) -> Mesh {
        Capsule::from(*self).tessellate()
    }

    fn grown(&self, margin: f64) -> Shape {
        Shape::Sphere(Self { radius: self.radius + margin, ..*self })
    }

    fn placed(&self, scale: f64, pose: &Pose) -> Shape {
        Shape::Sphere(Self { center: pose.apply(&(self.center * scale)), radius: self.radius * scale })
    }

    fn frame(&self) -> Pose {
        Pose::at(self.center)
    }
}
