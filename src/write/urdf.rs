//! URDF. A robot's own text is kept, and only its collisions, relative paths and any masses that are asked for
//! are spliced.
//!
//! Cylinders and capsules lie along z, sizes are full lengths, and turns are roll, pitch and yaw.

use std::path::Path;

use itertools::Itertools;

use super::colliders::Target;
use super::hull_files::HullFiles;
use super::names::{numbers, xml};
use super::{Export, ExportOptions};
use crate::files::real_path;
use crate::geom::{Aabb, Keyed, Matrix, Pose};
use crate::mechanism::robot::{Collision, Link, Motion, Urdf};
use crate::mechanism::{Body, Inertial, Mechanism};
use crate::named::UniqueNames;
use crate::shape::{Convex, Cylinder, Shape, Sphere};
use crate::text::{Edit, some_of, spliced};

pub const TARGET: Target = Target::engine("URDF");

/// Added to every moment, since MuJoCo refuses a whole file for one speck that has less.
const LEAST_MOMENT: f64 = 2e-15;

/// Adds the hulls' mesh files to `export`, and returns the URDF.
pub fn write(mechanism: &Mechanism, path: &Path, options: &ExportOptions, export: &mut Export) -> String {
    let mut writer = Writer {
        native_capsules: options.native_capsules,
        has_capsules: false,
        hulls: HullFiles::new(path),
        with_lost_details: Vec::new(),
    };
    let text = match &mechanism.robot.urdf {
        Some(urdf) => writer.changed_robot(mechanism, urdf, path),
        None => writer.new_robot(mechanism),
    };
    if !writer.with_lost_details.is_empty() {
        export.notes.push(format!(
            "collisions were merged, so a name or a setting such as friction is lost in {}",
            some_of(&writer.with_lost_details)
        ));
    }
    export.notes.extend(options.dynamic.then(|| note_on_motion(mechanism)).flatten());
    let is_for_ros = mechanism.robot.urdf.as_ref().is_some_and(|urdf| urdf.uses_packages);
    writer.hulls.add_to(export, is_for_ros);
    text
}

/// A URDF leaves it to its loader whether the root moves.
fn note_on_motion(mechanism: &Mechanism) -> Option<String> {
    let links = &mechanism.robot.links;
    if mechanism.is_loose() && links.len() > 1 {
        return Some(
            "each part hangs on a floating joint, which PyBullet holds fixed; write a file for each part".into(),
        );
    }
    let is_tied = |link: &Link| link.parent == Some(0) && link.joint.motion == Motion::Fixed;
    let is_tied_to_world = links[0].name == "world" && links.iter().any(is_tied);
    is_tied_to_world.then(|| "the URDF still fixes the robot to its link `world`; `--dynamic` changes no joint".into())
}

fn inertial(Inertial { origin: frame, mass, inertia }: &Inertial) -> Vec<String> {
    let inertia = inertia + Matrix::identity() * if *mass > 0.0 { LEAST_MOMENT } else { 0.0 };
    let entries = [("xx", 0, 0), ("xy", 0, 1), ("xz", 0, 2), ("yy", 1, 1), ("yz", 1, 2), ("zz", 2, 2)];
    let tensor = entries.map(|(name, row, column)| format!(r#"i{name}="{:e}""#, inertia[(row, column)])).join(" ");
    let children = [origin(frame), format!(r#"<mass value="{mass}"/>"#), format!("<inertia {tensor}/>")];
    let children = children.map(|child| format!("  {child}"));
    [&["<inertial>".into()], &children[..], &["</inertial>".into()]].concat()
}

/// Relative paths, as seen from the folder of `output`.
fn moved_paths(urdf: &Urdf, output: &Path) -> Vec<Edit> {
    let folder = real_path(output).with_file_name("");
    let mut edits = Vec::new();
    for reference in urdf.references.iter().filter(|_| folder != urdf.folder) {
        let target = real_path(&reference.path);
        let relative = pathdiff::diff_paths(&target, &folder).unwrap_or(target);
        edits.push((reference.span.clone(), xml(&relative.to_string_lossy().replace('\\', "/"))));
    }
    edits
}

/// The blanks before the byte `at`.
fn indent_at(text: &str, at: usize) -> &str {
    &text[text[..at].trim_end_matches([' ', '\t']).len()..at]
}

/// Puts `lines` at the end of the link.
fn appended(text: &str, link: &Link, lines: &[String], newline: &str) -> Edit {
    let end = link.span.start + text[link.span.clone()].rfind('<').unwrap_or(0);
    let indent = indent_at(text, end);
    (end..end, lines.iter().map(|line| format!("  {line}{newline}{indent}")).collect())
}

/// Puts `lines` where the first collision was, or else at the end of the link.
fn replace_collisions(text: &str, link: &Link, lines: &[String], newline: &str) -> Vec<Edit> {
    let Some((first, others)) = link.collisions.split_first() else {
        return vec![appended(text, link, lines, newline)];
    };
    let removed = others.iter().map(|other| (text[..other.span.start].trim_end().len()..other.span.end, String::new()));
    removed
        .chain([(first.span.clone(), lines.join(&format!("{newline}{}", indent_at(text, first.span.start))))])
        .collect()
}

/// The index of the collision that `shape` is most like in place and size.
fn likest(collisions: &[Collision], shape: &Shape) -> Option<usize> {
    let Aabb { min, max } = shape.bounds();
    collisions
        .iter()
        .position_min_by_key(|old| Keyed((old.bounds.min - min).norm() + (old.bounds.max - max).norm(), ()))
}

/// What a new collision takes over from an old one, as XML.
#[derive(Default, PartialEq)]
struct Details {
    attributes: String,
    children: Vec<String>,
}

impl Details {
    fn of(collision: &Collision, text: &str) -> Self {
        Self {
            attributes: collision.attributes.iter().map(|span| format!(" {}", &text[span.clone()])).collect(),
            children: collision.details.iter().map(|span| text[span.clone()].into()).collect(),
        }
    }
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

struct Writer {
    native_capsules: bool,
    has_capsules: bool,
    hulls: HullFiles,
    /// The names of links.
    with_lost_details: Vec<String>,
}

impl Writer {
    fn changed_robot(&mut self, mechanism: &Mechanism, urdf: &Urdf, path: &Path) -> String {
        let newline = if urdf.text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut edits = moved_paths(urdf, path);
        if let Some(label) = crate::read::xml::declared_encoding(urdf.text.as_bytes())
            && !urdf.text[label.clone()].eq_ignore_ascii_case("utf-8")
        {
            edits.push((label, "UTF-8".into()));
        }
        for (link, body) in mechanism.robot.links.iter().zip(&mechanism.bodies) {
            if let Some(body) = body.filter(|body| !body.is_kept) {
                let lines = self.collisions(body, &link.collisions, &urdf.text);
                edits.extend(replace_collisions(&urdf.text, link, &lines, newline));
            }
            if let Some(weighed) = body.and_then(|body| body.inertial).filter(|_| link.inertial.is_none()) {
                edits.push(appended(&urdf.text, link, &inertial(&weighed), newline));
            }
        }
        if self.has_capsules {
            edits.extend(urdf.upgrade.clone());
        }
        spliced(&urdf.text, edits)
    }

    fn new_robot(&mut self, mechanism: &Mechanism) -> String {
        let links = &mechanism.robot.links;
        let mut lines = Vec::new();
        for (link, body) in links.iter().zip(&mechanism.bodies) {
            let name = xml(&link.name);
            lines.push(format!(r#"  <link name="{name}">"#));
            lines.extend(self.contents(*body).iter().map(|line| format!("    {line}")));
            lines.push("  </link>".into());
            if let Some(parent) = link.parent {
                let (parent, origin) = (xml(&links[parent].name), origin(&link.joint.origin));
                let kind =
                    if mechanism.is_loose() && link.joint.motion == Motion::Floating { "floating" } else { "fixed" };
                lines.push(format!(
                    r#"  <joint name="{name}_joint" type="{kind}"><parent link="{parent}"/><child link="{name}"/>{origin}</joint>"#
                ));
            }
        }
        let version = if self.has_capsules { r#" version="1.1""# } else { "" };
        let name = xml(&mechanism.robot.name);
        format!("<?xml version=\"1.0\"?>\n<robot name=\"{name}\"{version}>\n{}\n</robot>\n", lines.join("\n"))
    }

    /// The lines of a new link. PyBullet gives a kilogram to one that states no mass.
    fn contents(&mut self, body: Option<&Body>) -> Vec<String> {
        let nothing = Inertial { origin: Pose::default(), mass: 0.0, inertia: Matrix::zeros() };
        let mut lines = inertial(&body.and_then(|body| body.inertial).unwrap_or(nothing));
        let Some(body) = body else { return lines };
        if let Some(model) = body.model.as_deref().filter(|model| !model.triangles().is_empty()) {
            let file = xml(&self.hulls.add(&format!("{}_visual", body.name), model.clone()));
            lines.push(format!(r#"<visual><geometry><mesh filename="{file}"/></geometry></visual>"#));
        }
        lines.extend(self.collisions(body, &[], ""));
        lines
    }

    /// The lines of a body's collisions. Each takes its name and its details from one of the `old` ones in `text`.
    fn collisions(&mut self, body: &Body, old: &[Collision], text: &str) -> Vec<String> {
        // A second heir of `sole` must not be called as another collision is.
        let mut names = UniqueNames::default();
        for name in old.iter().filter_map(|collision| collision.name.as_deref()).unique() {
            names.claim(name);
        }
        let mut unclaimed: Vec<&str> = old.iter().filter_map(|collision| collision.name.as_deref()).unique().collect();
        let mut inherited = Vec::new();
        let mut lines = Vec::new();
        for shape in &body.shapes {
            let source = likest(old, shape).map(|index| &old[index]);
            let details = source.map(|source| Details::of(source, text)).unwrap_or_default();
            for piece in self.spelled(shape) {
                let name = source.and_then(|source| source.name.as_deref()).map(|name| {
                    let is_first = unclaimed.extract_if(.., |other| *other == name).count() > 0;
                    format!(r#" name="{}""#, xml(&if is_first { name.into() } else { names.claim(name) }))
                });
                lines.push(format!("<collision{}{}>", name.unwrap_or_default(), details.attributes));
                lines.push(format!("  {}", origin(&piece.export_frame())));
                lines.push(format!("  <geometry>{}</geometry>", self.geometry(&piece, body.name)));
                lines.extend(details.children.iter().map(|child| format!("  {child}")));
                lines.push("</collision>".into());
            }
            if !inherited.contains(&details) {
                inherited.push(details);
            }
        }
        if !unclaimed.is_empty() || old.iter().any(|collision| !inherited.contains(&Details::of(collision, text))) {
            self.with_lost_details.push(body.name.into());
        }
        lines
    }

    /// Most parsers have no capsule, but a cylinder and two spheres are one.
    fn spelled(&self, shape: &Shape) -> Vec<Shape> {
        match *shape {
            Shape::Capsule(capsule) if !self.native_capsules => {
                let (frame, radius) = (capsule.frame(), capsule.radius);
                let axis = frame.rotation.column(2).into();
                let cylinder =
                    Cylinder { center: frame.translation, axis, half_length: capsule.length() / 2.0, radius };
                let [a, b] = [capsule.a, capsule.b].map(|center| Shape::Sphere(Sphere { center, radius }));
                vec![Shape::Cylinder(cylinder), a, b]
            }
            _ => vec![shape.clone()],
        }
    }

    fn geometry(&mut self, shape: &Shape, link: &str) -> String {
        match shape {
            Shape::Sphere(sphere) => format!(r#"<sphere radius="{}"/>"#, sphere.radius),
            Shape::Cylinder(cylinder) => {
                format!(r#"<cylinder radius="{}" length="{}"/>"#, cylinder.radius, 2.0 * cylinder.half_length)
            }
            Shape::Capsule(capsule) => {
                self.has_capsules = true;
                format!(r#"<capsule radius="{}" length="{}"/>"#, capsule.radius, capsule.length())
            }
            Shape::Box(cuboid) => format!(r#"<box size="{}"/>"#, numbers(&(cuboid.half_extents * 2.0), " ")),
            Shape::Hull(hull) => format!(r#"<mesh filename="{}"/>"#, xml(&self.hulls.add(link, hull.anchored()))),
        }
    }
}
