//! Ray casts against every shape.

use serde::{Deserialize, Serialize};

use crate::geom::{Aabb, Point, Vector, unit_or};
use crate::shape::{Capsule, Convex, Cylinder, Shape};

/// The points `origin + t · direction` for t ≥ 0. The direction may have any length but zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ray {
    pub origin: Point,
    pub direction: Vector,
}

/// Where a ray first meets a shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Hit {
    /// Zero from inside.
    pub t: f64,
    /// Outward and of unit length. From inside, it points to the nearest surface.
    pub normal: Vector,
}

/// The range of t over which a line is inside something convex, and the outward normal where it enters.
#[derive(Clone, Copy)]
struct Span {
    enter: f64,
    leave: f64,
    normal: Vector,
}

impl Span {
    const ALL: Self = Self { enter: f64::NEG_INFINITY, leave: f64::INFINITY, normal: Vector::new(0.0, 0.0, 1.0) };

    /// Within `radius` of the origin, for the line `offset + t · direction`.
    ///
    /// Working from the closest approach avoids the cancellation that the usual discriminant suffers for
    /// grazing rays and distant origins.
    #[inline]
    fn round(offset: Vector, direction: Vector, radius: f64) -> Option<Self> {
        let speed_squared = direction.norm_squared();
        // The reciprocal of anything smaller overflows.
        if speed_squared < f64::MIN_POSITIVE {
            return (offset.norm_squared() <= radius * radius).then_some(Self::ALL);
        }
        let inverse = speed_squared.recip();
        let middle = -offset.dot(&direction) * inverse;
        let closest = offset + direction * middle;
        let room = radius * radius - closest.norm_squared();
        let half = (room >= 0.0).then(|| (room * inverse).sqrt())?;
        Some(Self { enter: middle - half, leave: middle + half, normal: closest - direction * half })
    }

    /// The part behind a plane that the line starts `height` above, and climbs at `rate`.
    #[inline]
    fn behind(mut self, normal: Vector, height: f64, rate: f64) -> Option<Self> {
        let t = -height / rate;
        if rate < 0.0 && t > self.enter {
            (self.enter, self.normal) = (t, normal);
        } else if rate > 0.0 {
            self.leave = self.leave.min(t);
        }
        (self.enter <= self.leave && (rate != 0.0 || height <= 0.0)).then_some(self)
    }

    #[inline]
    fn between(self, axis: Vector, half: f64, offset: &Vector, direction: &Vector) -> Option<Self> {
        let (height, rate) = (offset.dot(&axis), direction.dot(&axis));
        self.behind(axis, height - half, rate)?.behind(-axis, -height - half, -rate)
    }
}

impl Ray {
    /// `origin + t · direction`.
    pub fn at(&self, t: f64) -> Point {
        self.origin + self.direction * t
    }

    /// The first t at which the ray is in a box, or infinity.
    #[inline]
    pub(crate) fn enters(&self, bounds: &Aabb) -> f64 {
        let (mut enter, mut leave) = (0.0f64, f64::INFINITY);
        for k in 0..3 {
            // A ray in the plane of a face gives NaN here, which `max` and `min` pass over.
            let [a, b] = [bounds.min[k], bounds.max[k]].map(|side| (side - self.origin[k]) / self.direction[k]);
            let (near, far) = if self.direction[k].is_sign_negative() { (b, a) } else { (a, b) };
            (enter, leave) = (enter.max(near), leave.min(far));
        }
        if enter <= leave * (1.0 + 1e-14) { enter } else { f64::INFINITY }
    }

    /// The span within `radius` of the line through `center` along the unit vector `axis`.
    #[inline]
    fn in_tube(&self, center: &Point, axis: &Vector, radius: f64) -> Option<Span> {
        let across = |vector: Vector| vector - axis * vector.dot(axis);
        Span::round(across(self.origin - center), across(self.direction), radius)
    }

    #[inline]
    fn in_capsule(&self, capsule: &Capsule) -> Option<Span> {
        let segment = capsule.segment();
        let tube = self.in_tube(&segment.center, &segment.axis, capsule.radius)?;
        // A line that enters the tube beyond an end can only enter the capsule by the cap there.
        let (start, rate) = ((self.origin - segment.center).dot(&segment.axis), self.direction.dot(&segment.axis));
        let cap = |height: f64| {
            Span::round(self.origin - if height > 0.0 { capsule.b } else { capsule.a }, self.direction, capsule.radius)
        };
        let end =
            |t: f64| Some(start + rate * t).filter(|height| height.abs() > segment.half_length).map_or(Some(tube), cap);
        let entry = end(tube.enter)?;
        Some(if entry.enter > 0.0 { entry } else { Span { leave: end(tube.leave)?.leave, ..entry } })
    }
}

/// The first hit of `ray` on `shape`.
#[inline]
pub fn cast(shape: &Shape, ray: &Ray) -> Option<Hit> {
    let direction = &ray.direction;
    let span = match shape {
        Shape::Sphere(sphere) => Span::round(ray.origin - sphere.center, *direction, sphere.radius)?,
        Shape::Capsule(capsule) => ray.in_capsule(capsule)?,
        &Shape::Cylinder(Cylinder { center, axis, half_length, radius }) => {
            ray.in_tube(&center, &axis, radius)?.between(axis, half_length, &(ray.origin - center), direction)?
        }
        Shape::Box(cuboid) => {
            let offset = ray.origin - cuboid.center;
            (0..3).try_fold(Span::ALL, |span, k| {
                span.between(cuboid.axes[k], cuboid.half_extents[k], &offset, direction)
            })?
        }
        Shape::Hull(hull) => hull.planes().try_fold(Span::ALL, |span, (normal, on_plane)| {
            span.behind(normal, normal.dot(&(ray.origin - on_plane)), normal.dot(direction))
        })?,
    };
    if span.enter > 0.0 {
        Some(Hit {
            t: span.enter,
            normal: span.normal.try_normalize(0.0).unwrap_or_else(|| unit_or(-direction, Vector::z())),
        })
    } else {
        (span.leave >= 0.0).then(|| Hit { t: 0.0, normal: Convex::distance(&**shape, &ray.origin).1 })
    }
}
