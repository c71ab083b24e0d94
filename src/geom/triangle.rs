//! One triangle, which may be degenerate.

use super::{Point, Vector};

/// Points to the side from which the corners run anticlockwise; its length is twice the area.
#[inline]
pub fn normal([a, b, c]: &[Point; 3]) -> Vector {
    (b - a).cross(&(c - a))
}

/// The point of the segment from `a` to `b` that is closest to `point`.
#[inline]
pub fn closest_on_segment(a: &Point, b: &Point, point: &Point) -> Point {
    let along = b - a;
    let length_squared = along.norm_squared();
    // No epsilon: the clamp absorbs a huge quotient.
    if length_squared > 0.0 { a + along * ((point - a).dot(&along) / length_squared).clamp(0.0, 1.0) } else { *a }
}

/// The point of the triangle that is closest to `point`.
#[inline]
pub fn closest_point(corners: &[Point; 3], point: &Point) -> Point {
    let [a, b, c] = corners;
    let normal = normal(corners);
    let area_squared = normal.norm_squared();
    let mut best = (f64::INFINITY, *a);
    for (from, to) in [(a, b), (b, c), (c, a)] {
        // The closest point lies on an edge that has `point` on its outer side, if there is one.
        if (to - from).cross(&(point - from)).dot(&normal) <= 0.0 {
            let candidate = closest_on_segment(from, to, point);
            let distance_squared = (candidate - point).norm_squared();
            if distance_squared < best.0 {
                best = (distance_squared, candidate);
            }
        }
    }
    if best.0.is_finite() { best.1 } else { point - normal * (normal.dot(&(point - a)) / area_squared) }
}
