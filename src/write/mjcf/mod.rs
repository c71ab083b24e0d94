//! MuJoCo's MJCF: a whole model, with bodies, joints, inertia and contact exclusions.
//!
//! Capsules and cylinders lie along z, sizes are halves, and quaternions are w, x, y, z.

mod inertia;
mod joints;

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;

use super::ExportOptions;
use super::colliders::Target;
use super::names::{identifier, numbers, xml};
use crate::geom::{Mesh, Pose};
use crate::mechanism::robot::Motion;
use crate::mechanism::{Body, Mechanism, tree};
use crate::scene::Up;
use crate::shape::{Convex, Hull, Shape};

pub const TARGET: Target = Target::engine("MuJoCo");

/// Ten times the volume, area, mass or moment below which MuJoCo refuses a mesh or a body.
const LEAST_MEASURE: f64 = 1e-14;

/// Gravity is against `up`.
pub fn write(mechanism: &Mechanism, up: Up, path: &Path, options: &ExportOptions, notes: &mut Vec<String>) -> String {
    let robot = &mechanism.robot;
    let mut writer = Writer {
        mechanism,
        options,
        is_loose: mechanism.is_loose(),
        code: code(mechanism, path),
        children: tree::children(&robot.links.iter().map(|link| link.parent).collect_vec()),
        text: String::new(),
        meshes: Vec::new(),
        repaired: 0,
        enlarged: 0,
    };
    for root in robot.links.iter().positions(|link| link.parent.is_none()) {
        writer.body(root, 2);
    }
    notes.extend(writer.notes());
    let section = |tag: &str, lines: &[String]| match lines.is_empty() {
        true => String::new(),
        false => format!("  <{tag}>\n{}  </{tag}>\n", lines.iter().map(|line| format!("    {line}\n")).join("")),
    };
    let exclude =
        |[a, b]: [usize; 2]| format!(r#"<exclude body1="{}" body2="{}"/>"#, writer.body_name(a), writer.body_name(b));
    let can_move = |&[a, b]: &[usize; 2]| robot.rigid_root(a) != robot.rigid_root(b);
    let excluded = mechanism.ignored_pairs().into_iter().filter(can_move).map(exclude).collect_vec();
    // These would hold for any scene that includes the file, so an object goes without them.
    let compiler = if writer.is_loose { "" } else { "  <compiler angle=\"radian\" autolimits=\"true\"/>\n" };
    let gravity =
        if up == Up::Z { String::new() } else { format!(r#" gravity="{}""#, numbers(&(up.vector() * -9.81), " ")) };
    format!(
        "<mujoco model=\"{}\">\n{compiler}  <option integrator=\"implicitfast\"{gravity}/>\n{}  <worldbody>\n{}  \
         </worldbody>\n{}{}</mujoco>\n",
        xml(&robot.name),
        section("asset", &writer.meshes),
        writer.text,
        section("contact", &excluded),
        section("equality", &joints::equalities(robot)),
    )
}

/// Names are shared by all the files of a scene. This tells an export from any other, and is the same on every machine.
fn code(mechanism: &Mechanism, path: &Path) -> String {
    let mut sum = flate2::Crc::new();
    sum.update(path.file_name().unwrap_or_default().as_encoded_bytes());
    for body in mechanism.bodies.iter().flatten() {
        let mass = body.inertial.map(|inertial| inertial.mass);
        sum.update(crate::text::to_json(&(&body.shapes, body.part_to_world, mass)).as_bytes());
    }
    format!("{:08x}", sum.sum())
}

fn placement(pose: &Pose) -> String {
    let q = pose.quaternion();
    format!(r#"pos="{}" quat="{}""#, numbers(&pose.translation, " "), numbers(&[q.w, q.i, q.j, q.k], " "))
}

struct Writer<'a> {
    mechanism: &'a Mechanism<'a>,
    options: &'a ExportOptions,
    is_loose: bool,
    code: String,
    children: Vec<Vec<usize>>,
    text: String,
    meshes: Vec<String>,
    repaired: usize,
    enlarged: usize,
}

impl Writer<'_> {
    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.repaired > 0 {
            notes.push(format!(
                "MuJoCo refuses the mass or inertia of {} bodies; they were given the nearest that it accepts",
                self.repaired
            ));
        }
        if self.enlarged > 0 {
            notes.push(format!("{} hulls are too small for MuJoCo, and were enlarged; try `--scale`", self.enlarged));
        }
        if self.options.name.is_some() && !self.is_loose {
            notes.push("`--name` is ignored: links and bones keep their own names".into());
        }
        for (link, body) in self.mechanism.robot.links.iter().zip(&self.mechanism.bodies) {
            if body.is_none() && !link.collisions.is_empty() {
                notes.push(format!("the link `{}` was not fitted, so it does not collide in MuJoCo", link.name));
            }
        }
        notes
    }

    /// MuJoCo keeps the name `world` for its own root. A root link of that name becomes it, as does the one that was
    /// made up to hold loose parts.
    fn is_world(&self, index: usize) -> bool {
        let link = &self.mechanism.robot.links[index];
        link.parent.is_none()
            && if self.is_loose { self.mechanism.bodies[index].is_none() } else { link.name == "world" }
    }

    /// Whether a link gets a free joint in place of its own. A character's root has its freedom already.
    fn is_free(&self, index: usize) -> bool {
        let link = &self.mechanism.robot.links[index];
        let is_character = !self.is_loose && self.mechanism.robot.urdf.is_none();
        let is_on_world = link.parent.is_none_or(|parent| self.is_world(parent));
        self.options.dynamic && !is_character && is_on_world && (self.is_loose || link.joint.motion == Motion::Fixed)
    }

    fn body_name(&self, index: usize) -> String {
        let name = &self.mechanism.robot.links[index].name;
        let name = match &self.options.name {
            _ if !self.is_loose => name.clone(),
            Some(given) if self.mechanism.bodies.iter().flatten().nth(1).is_none() => given.clone(),
            Some(given) => format!("{given}_{name}"),
            None => format!("{name}_{}", self.code),
        };
        xml(&name) + if name == "world" && !self.is_world(index) { "_link" } else { "" }
    }

    fn body(&mut self, index: usize, depth: usize) {
        let (link, is_world) = (&self.mechanism.robot.links[index], self.is_world(index));
        let (indent, inner) = ("  ".repeat(depth), if is_world { depth } else { depth + 1 });
        let mut elements = Vec::new();
        if !is_world {
            let (name, is_free) = (self.body_name(index), self.is_free(index));
            let pose = link.joint.origin * link.joint.motion_at(joints::reference(&link.joint));
            _ = writeln!(self.text, r#"{indent}<body name="{name}" {}>"#, placement(&pose));
            if let Some(inertial) = inertia::element(self.mechanism, index, is_free) {
                self.repaired += usize::from(inertial.is_repaired);
                elements.push(inertial.text);
            }
            elements.extend(if is_free { vec!["<freejoint/>".into()] } else { joints::joints(&link.joint) });
        }
        if let Some(body) = self.mechanism.bodies[index] {
            elements.extend(self.geoms(body));
        }
        for element in elements {
            _ = writeln!(self.text, "{}{element}", "  ".repeat(inner));
        }
        for child in self.children[index].clone() {
            self.body(child, inner);
        }
        if !is_world {
            _ = writeln!(self.text, "{indent}</body>");
        }
    }

    /// Viewers show group 2 and hide group 3.
    fn geoms(&mut self, body: &Body) -> Vec<String> {
        let can_show = |model: &&Mesh| self.is_loose && model.vertices().len() >= 4 && model.area() > LEAST_MEASURE;
        let model = body.model.as_deref().filter(can_show);
        let group = if model.is_some() { r#" group="3""# } else { "" };
        // A link that is to be massless would else be weighed by its shapes.
        let density = if self.mechanism.robot.urdf.is_some() { r#" density="0""# } else { "" };
        let mut geoms =
            body.shapes.iter().map(|shape| format!("<geom {}{group}{density}/>", self.collider(shape))).collect_vec();
        if let Some(model) = model {
            let center = model.bounds().center();
            let name = self.mesh("visual", &model.mapped(|vertex| vertex - center), true);
            geoms.push(format!(
                r#"<geom type="mesh" mesh="{name}" pos="{}" contype="0" conaffinity="0" group="2"/>"#,
                numbers(&center, " ")
            ));
        }
        geoms
    }

    /// Adds an asset, and returns its name. As a shell, a mesh is not held to a volume.
    fn mesh(&mut self, role: &str, mesh: &Mesh, is_shell: bool) -> String {
        let name = format!("{}_{}_{role}_{}", identifier(&self.mechanism.robot.name), self.code, self.meshes.len());
        let shell = if is_shell { r#" inertia="shell""# } else { "" };
        let vertices = numbers(mesh.vertices().iter().flatten(), " ");
        let faces = mesh.triangles().as_flattened().iter().join(" ");
        self.meshes.push(format!(r#"<mesh name="{name}"{shell} vertex="{vertices}" face="{faces}"/>"#));
        name
    }

    fn hull(&mut self, hull: &Hull) -> String {
        let mut hull = hull.clone();
        if hull.tessellate().area() < LEAST_MEASURE {
            hull = hull.offset(LEAST_MEASURE.sqrt() / 2.0, 0).hull;
            self.enlarged += 1;
        }
        let mesh = hull.anchored();
        let name = self.mesh("hull", &mesh, mesh.volume() < LEAST_MEASURE);
        format!(r#"type="mesh" mesh="{name}" pos="{}""#, numbers(&hull.anchor(), " "))
    }

    /// The attributes of its geom.
    fn collider(&mut self, shape: &Shape) -> String {
        let size = match shape {
            Shape::Sphere(sphere) => vec![sphere.radius],
            Shape::Cylinder(cylinder) => vec![cylinder.radius, cylinder.half_length],
            Shape::Capsule(capsule) => vec![capsule.radius, capsule.length() / 2.0],
            Shape::Box(cuboid) => cuboid.half_extents.as_slice().into(),
            Shape::Hull(hull) => return self.hull(hull),
        };
        format!(r#"type="{}" size="{}" {}"#, shape.kind(), numbers(&size, " "), placement(&shape.frame()))
    }
}
