//! Cylinders and capsules along a given axis.

use super::baselines::capsule_on_line;
use super::polish::{FINE, descend_capsule, smaller};
use crate::geom::Vector;
use crate::geom::ball::Ball;
use crate::geom::cloud::Cloud;
use crate::geom::scan::{FromSegment, Scan};
use crate::shape::{Cylinder, Kind, Shape};

/// The thinnest capsule, or else cylinder, along the unit vector `axis`.
pub fn thinnest_along(kind: Kind, axis: &Vector, cloud: &Cloud) -> Shape {
    let mut circle = Ball::at(cloud.get(0));
    for _ in 0..50 {
        let farthest = cloud.farthest(&FromSegment::line(circle.center, *axis));
        if circle.holds(farthest.value) {
            break;
        }
        circle = circle.updated(Some(farthest.point), |point| point - axis * axis.dot(point));
    }
    match kind {
        Kind::Capsule => Shape::Capsule(capsule_on_line(circle.center, *axis, cloud)),
        _ => Shape::Cylinder(Cylinder::around(circle.center, *axis, cloud, |_| {})),
    }
}

/// The smallest cylinder along the unit vector `axis`, or a locally smallest capsule.
pub fn best_along(kind: Kind, axis: &Vector, cloud: &Cloud) -> Shape {
    match thinnest_along(kind, axis, cloud) {
        Shape::Capsule(thinnest) => {
            let shortened = descend_capsule(&thinnest, &(axis * axis.transpose()), cloud, FINE);
            smaller(Shape::Capsule(thinnest), Shape::Capsule(shortened))
        }
        cylinder => cylinder,
    }
}
