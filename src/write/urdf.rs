//! URDF. A robot's own text is kept, and only its collisions and relative paths are spliced.
//!
//! Cylinders and capsules lie along z, sizes are full lengths, and turns are roll, pitch and yaw.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::colliders::Target;
use super::names::{identifier, numbers, xml};
use super::{Export, ExportOptions, mesh};
use crate::files::real_path;
use crate::geom::{Matrix, Pose};
use crate::mechanism::robot::{Link, Urdf};
use crate::mechanism::{Body, Mechanism};
use crate::named::UniqueNames;
use crate::shape::{Convex, Cylinder, Shape, Sphere};

pub const TARGET: Target = Target::engine("URDF");

/// Adds the hulls' mesh files to `export`, and returns the URDF.
pub fn write(mechanism: &Mechanism, path: &Path, options: &ExportOptions, export: &mut Export) -> String {
    let mut writer = Writer { path, options, export, mesh_names: UniqueNames::default() };
    let robot = &mechanism.robot;
    let Some(urdf) = &robot.urdf else { return writer.new_robot(mechanism) };
    let newline = if urdf.text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut edits = moved_paths(urdf, path);
    edits.extend(
        crate::read::xml::declared_encoding(urdf.text.as_bytes())
            .filter(|label| !urdf.text[label.clone()].eq_ignore_ascii_case("utf-8"))
            .map(|label| (label, "UTF-8".into())),
    );
    for (link, body) in robot.links.iter().zip(&mechanism.bodies) {
        if let Some(body) = body.filter(|body| !body.is_kept) {
            edits.extend(replace_collisions(&urdf.text, link, &writer.collisions(body), newline));
        }
    }
    edits.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
    let (mut text, mut copied) = (String::new(), 0);
    // A path inside a collision goes with it.
    for (span, replacement) in edits {
        if span.start >= copied {
            text.extend([&urdf.text[copied..span.start], &replacement]);
            copied = span.end;
        }
    }
    text + &urdf.text[copied..]
}

type Edit = (Range<usize>, String);

/// Relative paths, as seen from the folder of `output`.
fn moved_paths(urdf: &Urdf, output: &Path) -> Vec<Edit> {
    let folder = real_path(output).with_file_name("");
    let moved = |reference: &crate::mechanism::robot::Reference| {
        let (target, written) = (real_path(&reference.path), &urdf.text[reference.span.clone()]);
        let relative = pathdiff::diff_paths(&target, &folder).unwrap_or(target.clone());
        (real_path(&folder.join(written)) != target)
            .then(|| (reference.span.clone(), xml(&relative.to_string_lossy().replace('\\', "/"))))
    };
    urdf.references.iter().filter_map(moved).collect()
}

/// Puts `lines` where the first collision was, or else at the end of the link.
fn replace_collisions(text: &str, link: &Link, lines: &[String], newline: &str) -> Vec<Edit> {
    let indent_at = |at: usize| &text[text[..at].trim_end_matches([' ', '\t']).len()..at];
    let Some((first, others)) = link.collision_spans.split_first() else {
        let end = link.span.start + text[link.span.clone()].rfind('<').unwrap_or(0);
        let indent = indent_at(end);
        return vec![(end..end, lines.iter().map(|line| format!("  {line}{newline}{indent}")).collect())];
    };
    let removed = others.iter().map(|span| (text[..span.start].trim_end().len()..span.end, String::new()));
    removed.chain([(first.clone(), lines.join(&format!("{newline}{}", indent_at(first.start))))]).collect()
}

/// Stays exact at a pitch of ±90°, where the usual formulas lose half their digits.
fn roll_pitch_yaw(r: &Matrix) -> [f64; 3] {
    let yaw = r.m21.atan2(r.m11);
    let (sin, cos) = yaw.sin_cos();
    [(sin * r.m13 - cos * r.m23).atan2(cos * r.m22 - sin * r.m12), (-r.m31).atan2(r.m11.hypot(r.m21)), yaw]
}

fn origin(pose: &Pose) -> String {
    format!(
        r#"<origin xyz="{}" rpy="{}"/>"#,
        numbers(&pose.translation, " "),
        numbers(&roll_pitch_yaw(&pose.rotation), " ")
    )
}

struct Writer<'a> {
    path: &'a Path,
    options: &'a ExportOptions,
    export: &'a mut Export,
    mesh_names: UniqueNames,
}

impl Writer<'_> {
    fn new_robot(&mut self, mechanism: &Mechanism) -> String {
        let links = &mechanism.robot.links;
        let mut lines =
            vec![r#"<?xml version="1.0"?>"#.into(), format!(r#"<robot name="{}">"#, xml(&mechanism.robot.name))];
        for (link, body) in links.iter().zip(&mechanism.bodies) {
            let name = xml(&link.name);
            lines.push(format!(r#"  <link name="{name}">"#));
            lines.extend(body.iter().flat_map(|body| self.collisions(body)).map(|line| format!("    {line}")));
            lines.push("  </link>".into());
            lines.extend(link.parent.map(|parent| {
                let (parent, origin) = (xml(&links[parent].name), origin(&link.joint.origin));
                format!(r#"  <joint name="{name}_joint" type="fixed"><parent link="{parent}"/><child link="{name}"/>{origin}</joint>"#)
            }));
        }
        lines.join("\n") + "\n</robot>\n"
    }

    fn collisions(&mut self, body: &Body) -> Vec<String> {
        let spelled = |shape: &Shape| match *shape {
            Shape::Capsule(capsule) if !self.options.native_capsules => {
                let (frame, radius) = (capsule.frame(), capsule.radius);
                let axis = frame.rotation.column(2).into();
                let cylinder =
                    Cylinder { center: frame.translation, axis, half_length: capsule.length() / 2.0, radius };
                let [a, b] = [capsule.a, capsule.b].map(|center| Shape::Sphere(Sphere { center, radius }));
                vec![Shape::Cylinder(cylinder), a, b]
            }
            _ => vec![shape.clone()],
        };
        let shapes: Vec<Shape> = body.shapes.iter().flat_map(spelled).collect();
        let lines = |shape: &Shape| {
            let geometry = format!("  <geometry>{}</geometry>", self.geometry(shape, body.name));
            ["<collision>".into(), format!("  {}", origin(&shape.frame())), geometry, "</collision>".into()]
        };
        shapes.iter().flat_map(lines).collect()
    }

    fn geometry(&mut self, shape: &Shape, link: &str) -> String {
        match shape {
            Shape::Sphere(sphere) => format!(r#"<sphere radius="{}"/>"#, sphere.radius),
            Shape::Cylinder(cylinder) => {
                format!(r#"<cylinder radius="{}" length="{}"/>"#, cylinder.radius, 2.0 * cylinder.half_length)
            }
            Shape::Capsule(capsule) => {
                format!(r#"<capsule radius="{}" length="{}"/>"#, capsule.radius, capsule.length())
            }
            Shape::Box(cuboid) => format!(r#"<box size="{}"/>"#, numbers(&(cuboid.half_extents * 2.0), " ")),
            Shape::Hull(hull) => {
                let folder = format!("{}_hulls", self.path.file_stem().unwrap_or_default().to_string_lossy());
                let name = self.mesh_names.claim(&identifier(link).to_lowercase());
                let file = format!("{folder}/{name}.obj");
                self.export
                    .files
                    .push((PathBuf::from(self.path).with_file_name(&file), mesh::obj_of([(name, hull.tessellate())])));
                format!(r#"<mesh filename="{}"/>"#, xml(&file))
            }
        }
    }
}
