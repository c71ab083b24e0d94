//! Cylinders and capsules along a given axis.

use super::analytic::capsule_on_line;
use super::polish::{FINE, descend_capsule, smaller};
use crate::geom::Vector;
use crate::geom::ball::Ball;
use crate::geom::scan::{Along, FromSegment, Scan};
use crate::shape::{Cylinder, Primitive, Shape};

/// The thinnest capsule or cylinder along the unit vector `axis`. `None` for a kind that has no axis.
pub fn thinnest_along(kind: Primitive, axis: &Vector, cloud: &impl Scan) -> Option<Shape> {
    let mut circle = Ball::at(cloud.farthest(&Along(*axis)).point);
    for _ in 0..50 {
        let farthest = cloud.farthest(&FromSegment::line(circle.center, *axis));
        if circle.holds(farthest.value) {
            break;
        }
        circle = circle.updated(Some(farthest.point), |point| point - axis * axis.dot(point));
    }
    match kind {
        Primitive::Capsule => Some(Shape::Capsule(capsule_on_line(circle.center, *axis, cloud))),
        Primitive::Cylinder => Some(Shape::Cylinder(Cylinder::around(circle.center, *axis, cloud, |_| {}))),
        Primitive::Sphere | Primitive::Box => None,
    }
}

/// The smallest cylinder along the unit vector `axis`, or a locally smallest capsule.
pub fn best_along(kind: Primitive, axis: &Vector, cloud: &impl Scan) -> Option<Shape> {
    let thinnest = thinnest_along(kind, axis, cloud)?;
    let Shape::Capsule(capsule) = &thinnest else { return Some(thinnest) };
    let shortened = descend_capsule(capsule, &(axis * axis.transpose()), cloud, FINE);
    Some(smaller(thinnest, Shape::Capsule(shortened)))
}
