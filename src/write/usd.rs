//! USD Physics, as text.
//!
//! A capsule's height leaves out its caps, a cube has one size and is scaled, and quaternions are w, x, y, z.

use std::fmt::Write;

use itertools::Itertools;

use super::colliders::{Rounded, Target};
use super::names::{identifier, numbers, quoted};
use super::objects::{Frame, Objects};
use crate::Result;
use crate::geom::{Aabb, Pose, Vector};
use crate::mechanism::{Body, Inertial};
use crate::named::UniqueNames;
use crate::scene::Up;
use crate::shape::Shape;

const TARGET: Target = Target { rounded: Rounded::All, ..Target::engine("USD") };

/// With their masses, whether they move or not.
fn bodies<'a>(objects: &Objects<'a>, notes: &mut Vec<String>) -> Result<Vec<Body<'a>>> {
    let meters = objects.options.meters_per_unit;
    if objects.options.dynamic {
        return objects.rigid(&TARGET, Frame::OfPart, meters, notes);
    }
    let mut bodies = objects.weighed(&TARGET, meters, notes)?;
    let links = objects.scene.iter().flat_map(|scene| &scene.robot).flat_map(|robot| &robot.links);
    let stated: foldhash::HashMap<&str, Inertial> =
        links.filter_map(|link| Some((link.name.as_str(), link.inertial?))).collect();
    for body in &mut bodies {
        body.inertial = body.inertial.or(stated.get(body.name).copied());
    }
    Ok(bodies)
}

pub fn write(objects: &Objects, notes: &mut Vec<String>) -> Result<String> {
    let (up, meters_per_unit) = (objects.report.up, objects.options.meters_per_unit);
    if up == Up::X {
        notes.push("USD has y or z up, so the file says z; turn its root to stand the model up".into());
    }
    let mut text = format!(
        "#usda 1.0\n(\n    defaultPrim = \"Colliders\"\n    metersPerUnit = {meters_per_unit}\n    upAxis = \"{}\"\n)\n\n\
         def Xform \"Colliders\"\n{{\n",
        if up == Up::Y { "Y" } else { "Z" }
    );
    let mut names = UniqueNames::default();
    for body in bodies(objects, notes)? {
        let name = names.claim(&identifier(body.name));
        _ = writeln!(text, "    def Xform \"{name}\" (\n        displayName = {}", quoted(body.name));
        let mut lines = transform(&body.part_to_world, None);
        if let Some(inertial) = &body.inertial {
            let moves = if objects.options.dynamic { r#""PhysicsRigidBodyAPI", "# } else { "" };
            _ = writeln!(text, r#"        prepend apiSchemas = [{moves}"PhysicsMassAPI"]"#);
            lines.extend(mass_attributes(inertial));
        }
        text += "    )\n    {\n";
        lines.iter().for_each(|line| _ = writeln!(text, "        {line}"));
        for (index, shape) in body.shapes.iter().enumerate() {
            let (kind, attributes) = prim(shape);
            let schemas = if kind == "Mesh" {
                r#""PhysicsCollisionAPI", "PhysicsMeshCollisionAPI""#
            } else {
                r#""PhysicsCollisionAPI""#
            };
            _ = writeln!(
                text,
                "\n        def {kind} \"{}_{index}\" (\n            prepend apiSchemas = [{schemas}]\n        )\n        {{",
                shape.kind()
            );
            attributes.iter().for_each(|line| _ = writeln!(text, "            {line}"));
            text += "        }\n";
        }
        text += "    }\n";
    }
    Ok(text + "}\n")
}

fn mass_attributes(inertial: &Inertial) -> [String; 4] {
    let Inertial { origin, mass, inertia } = inertial.principal();
    [
        format!("float physics:mass = {mass}"),
        format!("point3f physics:centerOfMass = {}", tuple(&origin.translation)),
        format!("float3 physics:diagonalInertia = {}", tuple(&inertia.diagonal())),
        format!("quatf physics:principalAxes = {}", quaternion(&origin)),
    ]
}

fn quaternion(pose: &Pose) -> String {
    let q = pose.quaternion();
    format!("({})", numbers(&[q.w, q.i, q.j, q.k], ", "))
}

fn tuple(vector: &Vector) -> String {
    format!("({})", numbers(vector, ", "))
}

fn transform(pose: &Pose, scale: Option<&Vector>) -> Vec<String> {
    let then_scale = if scale.is_some() { r#", "xformOp:scale""# } else { "" };
    let mut lines = vec![
        format!("double3 xformOp:translate = {}", tuple(&pose.translation)),
        format!("quatd xformOp:orient = {}", quaternion(pose)),
        format!(r#"uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient"{then_scale}]"#),
    ];
    lines.extend(scale.map(|scale| format!("double3 xformOp:scale = {}", tuple(scale))));
    lines
}

/// The type of a shape's prim, and its attributes.
fn prim(shape: &Shape) -> (&'static str, Vec<String>) {
    let round = |radius: f64, height: f64| {
        vec![
            r#"uniform token axis = "Z""#.into(),
            format!("double radius = {radius}"),
            format!("double height = {height}"),
        ]
    };
    let (mut extent, mut scale) = (shape.moved(&shape.export_frame().inverse()).bounds(), None);
    let (kind, mut lines) = match shape {
        Shape::Sphere(sphere) => ("Sphere", vec![format!("double radius = {}", sphere.radius)]),
        Shape::Cylinder(cylinder) => ("Cylinder", round(cylinder.radius, 2.0 * cylinder.half_length)),
        Shape::Capsule(capsule) => ("Capsule", round(capsule.radius, capsule.length())),
        Shape::Box(cuboid) => {
            (extent, scale) =
                (Aabb { min: Vector::repeat(-1.0), max: Vector::repeat(1.0) }, Some(&cuboid.half_extents));
            ("Cube", vec!["double size = 2".into()])
        }
        Shape::Hull(hull) => (
            "Mesh",
            vec![
                format!("point3f[] points = [{}]", hull.anchored().vertices().iter().map(tuple).join(", ")),
                format!("int[] faceVertexCounts = [{}]", hull.triangles.iter().map(|_| 3).join(", ")),
                format!("int[] faceVertexIndices = [{}]", hull.triangles.as_flattened().iter().join(", ")),
                r#"uniform token subdivisionScheme = "none""#.into(),
                r#"uniform token physics:approximation = "convexHull""#.into(),
            ],
        ),
    };
    // A renderer leaves guides out, and physics does not.
    lines.push(r#"uniform token purpose = "guide""#.into());
    lines.push(format!("float3[] extent = [{}, {}]", tuple(&extent.min), tuple(&extent.max)));
    lines.extend(transform(&shape.export_frame(), scale));
    (kind, lines)
}
