//! The volume of a cylinder or capsule as a function of its axis alone.

use super::baselines::capsule_on_line;
use super::polish::{FINE, descend_capsule, smaller};
use crate::geom::ball::Ball;
use crate::geom::cloud::Cloud;
use crate::geom::scan::{FromSegment, Scan};
use crate::geom::{Mesh, Vector};
use crate::shape::{Cylinder, Kind, Shape};

/// Tells how tightly a shape along any given axis can enclose a mesh.
pub struct Landscape(Cloud);

impl Landscape {
    /// `None` if the mesh is empty.
    pub fn new(mesh: &Mesh) -> Option<Self> {
        (!mesh.vertices().is_empty()).then(|| Self(Cloud::new(mesh.vertices())))
    }

    /// The volume of the thinnest capsule, or else cylinder, along the unit vector `axis`.
    ///
    /// No cylinder along that axis is smaller. A thicker capsule can be, by being shorter.
    pub fn volume(&self, kind: Kind, axis: &Vector) -> f64 {
        self.0.units.volume_to_file(thinnest_along(kind, axis, &self.0).volume())
    }
}

fn thinnest_along(kind: Kind, axis: &Vector, cloud: &Cloud) -> Shape {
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
