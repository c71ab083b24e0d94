//! A Godot 4 scene.
//!
//! Capsules and cylinders lie along y, a capsule's height includes its caps, sizes are full lengths, and a
//! transform lists its basis by rows, then its origin.

use std::fmt::Write;

use super::colliders::{Rounded, Target};
use super::names::{identifier, numbers, quoted};
use crate::geom::Pose;
use crate::mechanism::{Body, Inertial};
use crate::named::UniqueNames;
use crate::shape::Shape;

pub const TARGET: Target = Target { rounded: Rounded::All, ..Target::engine("Godot") };

/// Bodies with a mass move. Godot takes their inertia as diagonal, so they must be in their principal frames.
pub fn write(bodies: &[Body]) -> String {
    let (mut resources, mut nodes, mut count) = (String::new(), String::new(), 0);
    let mut names = UniqueNames::default();
    for body in bodies {
        let (mut path, placement) = (names.claim(&identifier(body.name)), transform(&body.part_to_world));
        if body.is_bone {
            _ = writeln!(
                nodes,
                "\n[node name=\"{path}\" type=\"BoneAttachment3D\" parent=\".\"]\n{placement}\nbone_name = {}",
                // A bone's name cannot hold these, so Godot's importer replaces them: `mixamorig:Hips` is common.
                quoted(&body.name.replace([':', '/'], "_"))
            );
            _ = writeln!(
                nodes,
                "\n[node name=\"Body\" type=\"AnimatableBody3D\" parent=\"{path}\"]\nsync_to_physics = false"
            );
            path += "/Body";
        } else if let Some(Inertial { origin, mass, inertia }) = body.inertial {
            let moments = (origin.rotation * inertia * origin.rotation.transpose()).diagonal();
            // Mode 1 puts the centre of mass where it is told, which is the origin unless it is told otherwise.
            _ = writeln!(
                nodes,
                "\n[node name=\"{path}\" type=\"RigidBody3D\" parent=\".\"]\n{placement}\nmass = {}\n\
                 center_of_mass_mode = 1\ninertia = Vector3({})",
                numbers([&mass], ""),
                numbers(&moments, ", ")
            );
            let back = transform(&body.part_to_world.inverse());
            _ = writeln!(nodes, "\n[node name=\"Model\" type=\"Node3D\" parent=\"{path}\"]\n{back}");
        } else {
            _ = writeln!(nodes, "\n[node name=\"{path}\" type=\"StaticBody3D\" parent=\".\"]\n{placement}");
        }
        for (index, shape) in body.shapes.iter().enumerate() {
            count += 1;
            let (kind, properties) = resource(shape);
            _ = writeln!(resources, "\n[sub_resource type=\"{kind}Shape3D\" id=\"shape_{count}\"]\n{properties}");
            _ = writeln!(
                nodes,
                "\n[node name=\"{}_{index}\" type=\"CollisionShape3D\" parent=\"{path}\"]",
                shape.kind()
            );
            _ = writeln!(nodes, "{}\nshape = SubResource(\"shape_{count}\")", transform(&shape.frame_along_y()));
        }
    }
    format!(
        "[gd_scene load_steps={} format=3]\n{resources}\n[node name=\"Colliders\" type=\"Node3D\"]\n{nodes}",
        count + 1
    )
}

fn transform(pose: &Pose) -> String {
    format!("transform = Transform3D({})", numbers(pose.rotation.transpose().iter().chain(&pose.translation), ", "))
}

fn resource(shape: &Shape) -> (&'static str, String) {
    let round =
        |radius: f64, height: f64| format!("radius = {}\nheight = {}", numbers([&radius], ""), numbers([&height], ""));
    match shape {
        Shape::Sphere(sphere) => ("Sphere", format!("radius = {}", numbers([&sphere.radius], ""))),
        Shape::Cylinder(cylinder) => ("Cylinder", round(cylinder.radius, 2.0 * cylinder.half_length)),
        Shape::Capsule(capsule) => ("Capsule", round(capsule.radius, capsule.length() + 2.0 * capsule.radius)),
        Shape::Box(cuboid) => ("Box", format!("size = Vector3({})", numbers(&(cuboid.half_extents * 2.0), ", "))),
        Shape::Hull(hull) => (
            "ConvexPolygon",
            format!("points = PackedVector3Array({})", numbers(hull.anchored().vertices().iter().flatten(), ", ")),
        ),
    }
}
