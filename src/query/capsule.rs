//! Closed forms for a capsule as the probe.
//!
//! A capsule is a segment grown by its radius, so each is the contact of that segment, moved by the radius.

use super::Contact;
use crate::geom::{Aabb, Point, Vector, frame_around, unit_or};
use crate::shape::{Capsule, Convex, Cuboid};

/// An offset shorter than this share of the sizes involved is too noisy to give a direction.
const TOUCHING: f64 = 1e-9;

#[inline]
#[expect(clippy::manual_clamp, reason = "`clamp` would keep the NaN of 0 / 0")]
fn clamped_quotient(numerator: f64, denominator: f64) -> f64 {
    (numerator / denominator).max(0.0).min(1.0)
}

/// A capsule `probe` against another capsule.
#[inline]
pub fn capsule_capsule(shape: &Capsule, probe: &Capsule) -> Contact {
    let (u, v, w) = (shape.b - shape.a, probe.b - probe.a, probe.a - shape.a);
    let (uu, vv, uv, across) = (u.norm_squared(), v.norm_squared(), u.dot(&v), u.cross(&v));
    // Cross products keep their precision for axes that are nearly parallel; uu·vv − uv² does not.
    // Projecting from one segment to the other and back repairs a clamped or arbitrary first guess.
    let s = clamped_quotient(w.cross(&v).dot(&across), across.norm_squared());
    let t = clamped_quotient(s * uv - w.dot(&v), vv);
    let s = clamped_quotient(t * uv + w.dot(&u), uu);
    let offset = w + v * t - u * s;
    let length = offset.norm();
    let normal = if length * length > TOUCHING * TOUCHING * (uu + vv) {
        offset / length
    } else {
        crossing_normal(&u, &v, &offset)
    };
    Contact { distance: length - shape.radius - probe.radius, point: shape.a + u * s + normal * shape.radius, normal }
}

/// Axes that meet part soonest along their common perpendicular.
#[cold]
fn crossing_normal(u: &Vector, v: &Vector, offset: &Vector) -> Vector {
    let (long, short) = if u.norm_squared() > v.norm_squared() { (u, v) } else { (v, u) };
    let frame = frame_around(&unit_or(*long, Vector::z()));
    let sideways = frame.tr_mul(short);
    let normal = frame * unit_or(Vector::new(-sideways.y, sideways.x, 0.0), Vector::x());
    normal * 1f64.copysign(normal.dot(offset))
}

/// A capsule `probe` against an oriented box.
#[inline]
pub fn capsule_cuboid(shape: &Cuboid, probe: &Capsule) -> Contact {
    let frame = shape.frame();
    let local = segment_box(&shape.half_extents, &frame.undo(&probe.a), &frame.rotation.tr_mul(&(probe.b - probe.a)));
    Contact {
        distance: local.distance - probe.radius,
        point: frame.apply(&local.point),
        normal: frame.rotation * local.normal,
    }
}

/// A capsule `probe` against an axis-aligned box.
#[inline]
pub fn capsule_aabb(shape: &Aabb, probe: &Capsule) -> Contact {
    let local = segment_box(&(shape.extents() / 2.0), &(probe.a - shape.center()), &(probe.b - probe.a));
    Contact { distance: local.distance - probe.radius, point: local.point + shape.center(), ..local }
}

#[inline]
fn into_box(half: &Vector, point: &Point) -> Point {
    point.zip_map(half, |value, half| {
        if value > half {
            half
        } else if value < -half {
            -half
        } else {
            value
        }
    })
}

/// The point of the segment from `start` along `span` that is closest to the box ±`half`.
///
/// The squared distance is convex and piecewise quadratic along the segment. Its slope is linear between
/// the places where a coordinate enters or leaves the box, so the two around its zero give that exactly.
#[inline]
fn closest_to_box(half: &Vector, start: &Point, span: &Vector) -> Point {
    let slope = |t: f64| {
        let point = start + span * t;
        (point - into_box(half, &point)).dot(span)
    };
    let (mut low, mut high) = ((0.0, slope(0.0)), (1.0, slope(1.0)));
    if low.1 >= 0.0 {
        return *start;
    }
    if high.1 <= 0.0 {
        return start + span;
    }
    for k in 0..3 {
        for t in [(half[k] - start[k]) / span[k], (-half[k] - start[k]) / span[k]] {
            if low.0 < t && t < high.0 {
                let here = (t, slope(t));
                if here.1 < 0.0 { low = here } else { high = here }
            }
        }
    }
    start + span * (low.0 + (high.0 - low.0) * low.1 / (low.1 - high.1))
}

#[inline]
fn segment_box(half: &Vector, start: &Point, span: &Vector) -> Contact {
    let on_segment = closest_to_box(half, start, span);
    let point = into_box(half, &on_segment);
    let distance = (on_segment - point).norm();
    if distance > TOUCHING * (half.sum() + span.abs().sum()) {
        return Contact { distance, point, normal: (on_segment - point) / distance };
    }
    // The axis meets the box. The faces of their Minkowski sum are normal to the box's axes, or to one
    // of those crossed with the segment, so the shortest way out is along one of these six.
    let middle = start + span / 2.0;
    let axes = [Vector::x(), Vector::y(), Vector::z()];
    let (mut distance, mut normal) = (f64::NEG_INFINITY, Vector::z());
    for axis in axes.into_iter().chain(axes.iter().filter_map(|axis| axis.cross(span).try_normalize(1e-150))) {
        let height = middle.dot(&axis);
        let gap = height.abs() - axis.abs().dot(half) - axis.dot(span).abs() / 2.0;
        if gap > distance {
            (distance, normal) = (gap, axis * 1f64.copysign(height));
        }
    }
    Contact { distance, point: into_box(half, &closest_to_box(half, &(start - normal * distance), span)), normal }
}
