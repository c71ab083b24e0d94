//! Distances, contacts and ray hits, between shapes and against whole reports.

mod capsule;
mod parry;
mod ray;
mod world;

use serde::Serialize;

pub use capsule::{capsule_aabb, capsule_capsule, capsule_cuboid};
pub(crate) use parry::{Surface, surfaces_meet};
pub use parry::{parry3d_f64, to_parry, to_parry_compound};
pub use ray::{Hit, Ray, cast};
pub use world::World;
pub(crate) use world::{no_part, set_named_poses};

use crate::geom::{Point, Vector};
use crate::shape::{Convex, Shape, Sphere};

/// How a probe lies against a shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Contact {
    /// Between them; if they overlap, minus the shortest move that parts them.
    pub distance: f64,
    /// On the shape. The probe's matching point is `point + distance · normal`.
    pub point: Point,
    /// The unit direction in which the probe moves away.
    pub normal: Vector,
}

impl Contact {
    /// The same contact, with shape and probe exchanged.
    #[inline]
    pub fn flipped(self) -> Self {
        Self { point: self.point + self.normal * self.distance, normal: -self.normal, ..self }
    }
}

/// The contact of any shape with a sphere, or with a point as a sphere of radius zero.
#[inline]
pub fn sphere_contact(shape: &(impl Convex + ?Sized), probe: &Sphere) -> Contact {
    let (distance, normal) = shape.distance(&probe.center);
    Contact { distance: distance - probe.radius, point: probe.center - normal * distance, normal }
}

/// The contact of any two shapes. It is a closed form if one is a sphere, or if one is a capsule and the
/// other a capsule or a box. Other pairs go through parry's GJK and EPA.
pub fn contact(shape: &Shape, probe: &Shape) -> Contact {
    match (shape, probe) {
        (_, Shape::Sphere(probe)) => sphere_contact(&**shape, probe),
        (Shape::Sphere(shape), _) => sphere_contact(&**probe, shape).flipped(),
        (Shape::Capsule(shape), Shape::Capsule(probe)) => capsule_capsule(shape, probe),
        (Shape::Box(shape), Shape::Capsule(probe)) => capsule_cuboid(shape, probe),
        (Shape::Capsule(shape), Shape::Box(probe)) => capsule_cuboid(probe, shape).flipped(),
        _ => parry::contact(shape, probe),
    }
}
