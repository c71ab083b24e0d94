//! Where a line meets boxes and triangles. Places are multiples of its step from its origin.

use crate::geom::bvh::Bvh;
use crate::geom::{Aabb, Point, Vector, triangle};

/// Where a line enters and leaves a box. `inverse` has one over each component of its direction.
#[inline]
pub fn stretch_in(bounds: &Aabb, origin: &Point, inverse: &Vector) -> Option<[f64; 2]> {
    let (low, high) = ((bounds.min - origin).component_mul(inverse), (bounds.max - origin).component_mul(inverse));
    let (enters, leaves) = (low.inf(&high).max(), low.sup(&high).min());
    (enters <= leaves).then_some([enters, leaves])
}

/// Where a line meets the faces in `tree` between two places, in order.
pub fn hits(
    tree: &Bvh,
    corners: impl Fn(usize) -> [Point; 3],
    origin: &Point,
    step: &Vector,
    [from, to]: [f64; 2],
) -> Vec<f64> {
    let inverse = step.map(f64::recip);
    let mut found = Vec::new();
    tree.for_each(
        |bounds| stretch_in(bounds, origin, &inverse).is_some_and(|[enters, leaves]| enters <= to && leaves >= from),
        |face| {
            let corners @ [a, b, c] = corners(face).map(|corner| corner - origin);
            let weights = Vector::new(b.cross(&c).dot(step), c.cross(&a).dot(step), a.cross(&b).dot(step));
            if weights.min() > 0.0 || weights.max() < 0.0 {
                found.push(triangle::normal(&corners).dot(&a) / weights.sum());
            }
        },
    );
    found.retain(|place| (from..=to).contains(place));
    found.sort_by(f64::total_cmp);
    found
}
