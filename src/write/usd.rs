//! USD Physics, as text.
//!
//! A capsule's height leaves out its caps, a cube has one size and is scaled, and quaternions are w, x, y, z.

use std::fmt::Write;

use itertools::Itertools;

use super::colliders::{Rounded, Target};
use super::names::{identifier, numbers, quoted};
use crate::geom::{Aabb, Pose, Vector};
use crate::mechanism::Body;
use crate::named::UniqueNames;
use crate::scene::Up;
use crate::shape::Shape;

pub const TARGET: Target = Target { rounded: Rounded::All, ..Target::engine("USD") };

pub fn write(bodies: &[Body], up: Up, meters_per_unit: f64, notes: &mut Vec<String>) -> String {
    if up == Up::X {
        notes.push("USD has y or z up, so the file says z; turn its root to stand the model up".into());
    }
    let mut text = format!(
        "#usda 1.0\n(\n    defaultPrim = \"Colliders\"\n    metersPerUnit = {meters_per_unit}\n    upAxis = \"{}\"\n)\n\n\
         def Xform \"Colliders\"\n{{\n",
        if up == Up::Y { "Y" } else { "Z" }
    );
    let mut names = UniqueNames::default();
    for body in bodies {
        let name = names.claim(&identifier(body.name));
        _ = writeln!(text, "    def Xform \"{name}\" (\n        displayName = {}\n    )\n    {{", quoted(body.name));
        transform(&body.part_to_world, None).iter().for_each(|line| _ = writeln!(text, "        {line}"));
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
    text + "}\n"
}

fn tuple(vector: &Vector) -> String {
    format!("({})", numbers(vector, ", "))
}

fn transform(pose: &Pose, scale: Option<&Vector>) -> Vec<String> {
    let (q, then_scale) = (pose.quaternion(), if scale.is_some() { r#", "xformOp:scale""# } else { "" });
    let mut lines = vec![
        format!("double3 xformOp:translate = {}", tuple(&pose.translation)),
        format!("quatd xformOp:orient = ({})", numbers(&[q.w, q.i, q.j, q.k], ", ")),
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
