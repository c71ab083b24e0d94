//! The last step of every fit: sizing from all the points, and rounding outward.

use crate::geom::Pose;
use crate::geom::cloud::{Cloud, Normalization};
use crate::geom::tolerance::ROUNDING;
use crate::shape::{Convex, Shape};

/// A shape in the pose of `local` that encloses every point, in the file's coordinates.
pub fn enclose(local: &Shape, cloud: &Cloud) -> Shape {
    let sized = local.around(cloud, |_| {});
    // One point is the local origin, and nothing about it rounds.
    if cloud.len() == 1 { sized.placed(0.0, &Pose::at(cloud.units.origin)) } else { to_file(&sized, cloud.units) }
}

/// A shape of the file's coordinates in local ones.
pub fn to_local(shape: &Shape, units: Normalization) -> Shape {
    shape.moved(&Pose::at(-units.origin)).placed(units.scale.recip(), &Pose::default())
}

/// A shape in the file's coordinates that holds all that `local` holds.
///
/// Far from the origin, positions round by much more than sizes do. That drift is measured, and
/// added only in the directions it has, so a flat part stays flat.
pub fn to_file(local: &Shape, units: Normalization) -> Shape {
    let mut shape = local.placed(units.scale, &Pose::at(units.origin));
    let drift = |file, local| (units.to_local(file) - local) * units.scale;
    match (&mut shape, local) {
        (Shape::Sphere(sphere), Shape::Sphere(local)) => sphere.radius += drift(&sphere.center, local.center).norm(),
        (Shape::Capsule(capsule), Shape::Capsule(local)) => {
            capsule.radius += drift(&capsule.a, local.a).norm().max(drift(&capsule.b, local.b).norm());
        }
        (Shape::Cylinder(cylinder), Shape::Cylinder(local)) => {
            let drift = drift(&cylinder.center, local.center);
            cylinder.half_length += drift.dot(&cylinder.axis).abs();
            cylinder.radius += drift.cross(&cylinder.axis).norm();
        }
        (Shape::Box(cuboid), Shape::Box(local)) => {
            let drift = drift(&cuboid.center, local.center);
            (0..3).for_each(|k| cuboid.half_extents[k] += drift.dot(&cuboid.axes[k]).abs());
        }
        // Scaling by a power of two is exact, so each vertex has moved by one rounding at most.
        (Shape::Hull(hull), _) => {
            return Shape::Hull(hull.offset(2.0 * f64::EPSILON * hull.bounds().magnitude(), 0).hull);
        }
        (Shape::Sphere(_) | Shape::Capsule(_) | Shape::Cylinder(_) | Shape::Box(_), _) => {
            unreachable!("placing keeps the kind")
        }
    }
    shape.grown(ROUNDING * units.scale)
}
