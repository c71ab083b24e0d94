//! MuJoCo's MJCF: a whole model, with bodies, joints, inertia and contact exclusions.
//!
//! Capsules and cylinders lie along z, sizes are halves, and quaternions are w, x, y, z.

use std::fmt::Write;

use itertools::Itertools;

use super::colliders::Target;
use super::names::{numbers, xml};
use crate::geom::pca::eigenvectors;
use crate::geom::{Aabb, Pose, Vector, frame_around};
use crate::mechanism::Mechanism;
use crate::mechanism::robot::{Inertial, Joint, Motion, Robot};
use crate::mechanism::tree;
use crate::scene::Up;
use crate::shape::{Convex, Hull, Shape};

pub const TARGET: Target = Target::engine("MuJoCo");

/// MuJoCo refuses a moving body with no mass or a singular inertia. These are a gram, and that gram 3 cm out.
const LEAST_MASS: f64 = 1e-3;
const LEAST_GYRATION_SQUARED: f64 = 1e-3;

/// Ten times the volume, area, mass or moment below which MuJoCo refuses a mesh or a body.
const LEAST_MEASURE: f64 = 1e-14;
/// MuJoCo's own, in kilograms a cubic metre.
const DENSITY: f64 = 1000.0;

/// Gravity is against `up`.
pub fn write(mechanism: &Mechanism, up: Up, notes: &mut Vec<String>) -> String {
    let robot = &mechanism.robot;
    let children = tree::children(&robot.links.iter().map(|link| link.parent).collect_vec());
    let mut writer = Writer { mechanism, children, text: String::new(), meshes: Vec::new(), repaired: 0, enlarged: 0 };
    (0..robot.links.len()).filter(|&link| robot.links[link].parent.is_none()).for_each(|root| writer.body(root, 2));
    if writer.repaired > 0 {
        notes.push(format!(
            "MuJoCo refuses the mass or inertia of {} bodies; they were given the nearest that it accepts",
            writer.repaired
        ));
    }
    if writer.enlarged > 0 {
        notes.push(format!("{} hulls are too small for MuJoCo, and were enlarged; try `--scale`", writer.enlarged));
    }
    let unfitted =
        robot.links.iter().zip(&mechanism.bodies).filter(|(link, body)| body.is_none() && !link.collisions.is_empty());
    notes.extend(
        unfitted.map(|(link, _)| format!("the link `{}` was not fitted, so it does not collide in MuJoCo", link.name)),
    );
    let section = |tag: &str, lines: Vec<String>| match lines.is_empty() {
        true => String::new(),
        false => format!("  <{tag}>\n{}  </{tag}>\n", lines.iter().map(|line| format!("    {line}\n")).join("")),
    };
    let exclude =
        |[a, b]: [usize; 2]| format!(r#"<exclude body1="{}" body2="{}"/>"#, writer.body_name(a), writer.body_name(b));
    let excluded = mechanism
        .ignored_pairs()
        .into_iter()
        .filter(|&[a, b]| robot.rigid_root(a) != robot.rigid_root(b))
        .map(exclude)
        .collect();
    // A robot's mass is what its URDF says. Other models get theirs from their shapes.
    let from_geoms = if robot.urdf.is_none() { "auto" } else { "false" };
    let gravity =
        if up == Up::Z { String::new() } else { format!(r#" gravity="{}""#, numbers(&(up.vector() * -9.81), " ")) };
    format!(
        "<mujoco model=\"{}\">\n  <compiler angle=\"radian\" autolimits=\"true\" inertiafromgeom=\"{from_geoms}\"/>\n  \
         <option integrator=\"implicitfast\"{gravity}/>\n{}  <worldbody>\n{}  </worldbody>\n{}{}</mujoco>\n",
        xml(&robot.name),
        section("asset", writer.meshes.clone()),
        writer.text,
        section("contact", excluded),
        section("equality", equalities(robot)),
    )
}

/// The position at which the file shows a joint: where it is locked, or else zero.
fn reference(joint: &Joint) -> f64 {
    joint.locked_at().unwrap_or(0.0)
}

/// Joints that follow another, and locked ones, since MuJoCo refuses a range of no width.
fn equalities(robot: &Robot) -> Vec<String> {
    let has_one_axis = |joint: &Joint| matches!(joint.motion, Motion::Hinge | Motion::Slide);
    let mut elements = Vec::new();
    for joint in robot.links.iter().map(|link| &link.joint).filter(|joint| has_one_axis(joint)) {
        let name = xml(&joint.name);
        if joint.locked_at().is_some() {
            // As stiff as the default time step allows.
            elements.push(format!(
                r#"<joint joint1="{name}" polycoef="0 0 0 0 0" solref="0.004 1" solimp="0.9999 0.9999 0.001"/>"#
            ));
        }
        let Some((leader, factor, offset)) = joint.mimic else { continue };
        let leader = &robot.links[leader].joint;
        if has_one_axis(leader) && leader.name != joint.name {
            let offset = offset + factor * reference(leader);
            elements.push(format!(
                r#"<joint joint1="{name}" joint2="{}" polycoef="{offset} {factor} 0 0 0"/>"#,
                xml(&leader.name)
            ));
        }
    }
    elements
}

/// An inertial for shapes so small that MuJoCo would refuse the one that it works out.
fn speck_inertial(shapes: &[Shape]) -> Option<String> {
    let least_moment = |shape: &Shape| {
        let half = shape.oriented_bounds().half_extents;
        DENSITY * shape.volume() * (half.norm_squared() - half.max().powi(2)) / 6.0
    };
    if shapes.is_empty() || shapes.iter().any(|shape| least_moment(shape) > LEAST_MEASURE) {
        return None;
    }
    let bounds = shapes.iter().fold(Aabb::EMPTY, |all, shape| all.union(&shape.bounds()));
    let mass = (DENSITY * shapes.iter().map(|shape| shape.volume()).sum::<f64>()).max(LEAST_MEASURE);
    let moment = (mass * bounds.extents().norm_squared() / 18.0).max(LEAST_MEASURE);
    let center = numbers(&bounds.center(), " ");
    Some(format!(r#"<inertial pos="{center}" mass="{mass:e}" diaginertia="{moment:e} {moment:e} {moment:e}"/>"#))
}

fn placement(pose: &Pose) -> String {
    let q = pose.quaternion();
    format!(r#"pos="{}" quat="{}""#, numbers(&pose.translation, " "), numbers(&[q.w, q.i, q.j, q.k], " "))
}

struct Writer<'a> {
    mechanism: &'a Mechanism<'a>,
    children: Vec<Vec<usize>>,
    text: String,
    meshes: Vec<String>,
    repaired: usize,
    enlarged: usize,
}

impl Writer<'_> {
    /// MuJoCo keeps the name `world` for its own root, which a root link of that name becomes.
    fn is_world(&self, link: usize) -> bool {
        let link = &self.mechanism.robot.links[link];
        link.name == "world" && link.parent.is_none()
    }

    fn body_name(&self, link: usize) -> String {
        let name = &self.mechanism.robot.links[link].name;
        xml(name) + if name == "world" && !self.is_world(link) { "_link" } else { "" }
    }

    fn body(&mut self, index: usize, depth: usize) {
        let (link, is_world) = (&self.mechanism.robot.links[index], self.is_world(index));
        let (indent, inner) = ("  ".repeat(depth), if is_world { depth } else { depth + 1 });
        let mut elements = Vec::new();
        if !is_world {
            _ = writeln!(
                self.text,
                r#"{indent}<body name="{}" {}>"#,
                self.body_name(index),
                placement(&(link.joint.origin * link.joint.motion_at(reference(&link.joint))))
            );
            elements.extend(self.inertial(index));
            elements.extend(joints(&link.joint));
        }
        elements
            .extend(self.mechanism.bodies[index].iter().flat_map(|body| &body.shapes).map(|shape| self.geom(shape)));
        elements.iter().for_each(|element| _ = writeln!(self.text, "{}{element}", "  ".repeat(inner)));
        self.children[index].clone().into_iter().for_each(|child| self.body(child, inner));
        if !is_world {
            _ = writeln!(self.text, "{indent}</body>");
        }
    }

    fn inertial(&mut self, index: usize) -> Option<String> {
        let robot = &self.mechanism.robot;
        if robot.urdf.is_none() {
            let element = self.mechanism.bodies[index].and_then(|body| speck_inertial(&body.shapes));
            self.repaired += usize::from(element.is_some());
            return element;
        }
        let massive = |link: usize| robot.links[link].inertial.as_ref().filter(|inertial| inertial.mass > 1e-12);
        let Some(Inertial { origin, mass, inertia }) = massive(index) else {
            let is_weighed = |link: usize| robot.rigid_root(link) == index && massive(link).is_some();
            let needs_mass =
                robot.links[index].joint.motion != Motion::Fixed && !(0..robot.links.len()).any(is_weighed);
            self.repaired += usize::from(needs_mass);
            let moment = LEAST_MASS * LEAST_GYRATION_SQUARED;
            return needs_mass.then(|| {
                format!(r#"<inertial pos="0 0 0" mass="{LEAST_MASS}" diaginertia="{moment} {moment} {moment}"/>"#)
            });
        };
        let axes = eigenvectors(*inertia);
        let stated = (axes.tr_mul(inertia) * axes).diagonal();
        let mut moments = stated
            .map(|moment| if moment > 1e-14 { moment } else { (mass * LEAST_GYRATION_SQUARED * 1e-3).max(1e-14) });
        // No moment may exceed the sum of the other two.
        let (largest, shortfall) = (moments.imax(), 2.0 * moments.max() * (1.0 + 1e-12) - moments.sum());
        (0..3).filter(|&k| k != largest && shortfall > 0.0).for_each(|k| moments[k] += shortfall / 2.0);
        self.repaired += usize::from((moments - stated).amax() > 1e-6 * moments.max());
        let frame = *origin * Pose { rotation: axes, translation: Vector::zeros() };
        Some(format!(r#"<inertial {} mass="{mass}" diaginertia="{}"/>"#, placement(&frame), numbers(&moments, " ")))
    }

    fn hull(&mut self, hull: &Hull) -> String {
        let mut hull = hull.clone();
        if hull.tessellate().area() < LEAST_MEASURE {
            hull = hull.offset(LEAST_MEASURE.sqrt() / 2.0, 0).hull;
            self.enlarged += 1;
        }
        let (mesh, name) = (hull.anchored(), format!("hull_{}", self.meshes.len()));
        // As a shell, a mesh is not held to a volume, but its mass must then be stated.
        let (shell, mass) = match mesh.volume() {
            volume if volume < LEAST_MEASURE => (r#" inertia="shell""#, format!(r#" mass="{:e}""#, volume * DENSITY)),
            _ => Default::default(),
        };
        let vertices = numbers(mesh.vertices().iter().flatten(), " ");
        let faces = mesh.triangles().as_flattened().iter().join(" ");
        self.meshes.push(format!(r#"<mesh name="{name}"{shell} vertex="{vertices}" face="{faces}"/>"#));
        format!(r#"<geom type="mesh" mesh="{name}" pos="{}"{mass}/>"#, numbers(&hull.anchor(), " "))
    }

    fn geom(&mut self, shape: &Shape) -> String {
        let size = match shape {
            Shape::Sphere(sphere) => vec![sphere.radius],
            Shape::Cylinder(cylinder) => vec![cylinder.radius, cylinder.half_length],
            Shape::Capsule(capsule) => vec![capsule.radius, capsule.length() / 2.0],
            Shape::Box(cuboid) => cuboid.half_extents.as_slice().into(),
            Shape::Hull(hull) => return self.hull(hull),
        };
        format!(r#"<geom type="{}" size="{}" {}/>"#, shape.kind(), numbers(&size, " "), placement(&shape.frame()))
    }
}

fn joints(joint: &Joint) -> Vec<String> {
    let element = |suffix: &str, kind: &str, rest: String| {
        format!(r#"<joint name="{}{suffix}" type="{kind}"{rest}/>"#, xml(&joint.name))
    };
    let along = |axis: Vector| format!(r#" axis="{}""#, numbers(&axis, " "));
    let positive = |name: &str, value: f64| if value > 0.0 { format!(r#" {name}="{value}""#) } else { String::new() };
    let range = |name: &str, range: Option<[f64; 2]>| {
        range.map(|range| format!(r#" {name}="{}""#, numbers(&range, " "))).unwrap_or_default()
    };
    let one_axis = [
        along(joint.axis),
        match joint.locked_at() {
            Some(position) => format!(r#" ref="{position}""#),
            None => range("range", joint.limits),
        },
        range("actuatorfrcrange", (joint.effort > 0.0).then_some([-joint.effort, joint.effort])),
        positive("damping", joint.damping),
        positive("frictionloss", joint.friction),
    ];
    let slides = |frame: crate::Matrix, count: usize| {
        (0..count).map(move |k| element(["_x", "_y", "_z"][k], "slide", along(frame.column(k).into())))
    };
    match joint.motion {
        Motion::Fixed => Vec::new(),
        Motion::Hinge => vec![element("", "hinge", one_axis.concat())],
        Motion::Slide => vec![element("", "slide", one_axis.concat())],
        Motion::Ball => vec![element("", "ball", String::new())],
        Motion::Planar => {
            slides(frame_around(&joint.axis), 2).chain([element("", "hinge", along(joint.axis))]).collect()
        }
        // A free joint is only allowed directly under the world.
        Motion::Floating => slides(crate::Matrix::identity(), 3).chain([element("", "ball", String::new())]).collect(),
    }
}
