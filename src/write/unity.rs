//! Unity: a JSON file, and the editor script that turns it into colliders.
//!
//! Unity is left-handed, and its importers negate x. Capsules lie along y, their height includes the caps,
//! and there is no cylinder.

use serde_json::{Value, json};

use super::colliders::{Rounded, Target};
use crate::geom::{Pose, Vector};
use crate::mechanism::{Body, Inertial};
use crate::shape::{Kind, Shape};

pub const TARGET: Target = Target {
    kinds: &[Kind::Sphere, Kind::Capsule, Kind::Box, Kind::Hull],
    // It allows 255 triangles, and a closed surface has two for each vertex, less four.
    most_hull_vertices: 129,
    rounded: Rounded::All,
    ..Target::engine("Unity")
};

/// Unity compiles editor scripts only from a folder of this name.
pub const SCRIPT_PATH: &str = "Editor/SnugfitColliders.cs";
pub const SCRIPT: &str = include_str!("SnugfitColliders.cs");

fn mirrored(point: &Vector) -> Value {
    json!({ "x": -point.x, "y": point.y, "z": point.z })
}

/// `fields` with the position and rotation of `pose`.
fn placed(pose: &Pose, mut fields: Value) -> Value {
    let q = pose.quaternion();
    fields["position"] = mirrored(&pose.translation);
    fields["rotation"] = json!({ "x": q.i, "y": -q.j, "z": -q.k, "w": q.w });
    fields
}

fn collider(shape: &Shape) -> Value {
    let fields = match shape {
        Shape::Capsule(capsule) => {
            json!({ "type": "capsule", "radius": capsule.radius, "height": capsule.length() + 2.0 * capsule.radius })
        }
        Shape::Sphere(sphere) => json!({ "type": "sphere", "radius": sphere.radius }),
        // Negating x turns each triangle over, and Unity's front faces run clockwise in its left-handed space.
        Shape::Hull(hull) => json!({
            "type": "hull",
            "vertices": hull.anchored().vertices().iter().map(mirrored).collect::<Vec<_>>(),
            "triangles": hull.triangles.iter().flat_map(|&[a, b, c]| [a, c, b]).collect::<Vec<_>>(),
        }),
        Shape::Box(_) | Shape::Cylinder(_) => {
            let size = shape.oriented_bounds().half_extents * 2.0;
            json!({ "type": "box", "size": { "x": size.x, "y": size.y, "z": size.z } })
        }
    };
    placed(&shape.frame_along_y(), fields)
}

fn rigid_body(inertial: &Inertial) -> Value {
    let Inertial { origin, mass, inertia } = inertial.principal();
    placed(&origin, json!({ "mass": mass, "moments": { "x": inertia.m11, "y": inertia.m22, "z": inertia.m33 } }))
}

/// Bodies with a mass move.
pub fn write(bodies: &[Body]) -> String {
    let part = |body: &Body| {
        let node = body.node.map_or(-1, |node| node as i64);
        let colliders: Vec<_> = body.shapes.iter().map(collider).collect();
        let mut fields = json!({ "name": body.name, "node": node, "colliders": colliders });
        if let Some(inertial) = &body.inertial {
            fields["body"] = rigid_body(inertial);
        }
        placed(&body.part_to_world, fields)
    };
    format!("{:#}\n", json!({ "parts": bodies.iter().map(part).collect::<Vec<_>>() }))
}
