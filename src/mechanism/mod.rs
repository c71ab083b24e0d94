//! Bodies, joints, limits, masses and pairs: one model for robots, ragdolls and loose objects, which every writer renders.

mod inertial;
mod rejection;
pub(crate) mod robot;
mod self_collision;
pub(crate) mod tree;

use std::borrow::Cow;

use foldhash::HashMap;

pub(crate) use inertial::Inertial;
pub use rejection::FalseCollisions;
pub(crate) use rejection::false_collisions;
use robot::{Joint, Link, Motion, Robot};

use crate::geom::{Mesh, Pose};
use crate::named::UniqueNames;
use crate::shape::Shape;
use crate::text::printable;
use crate::{Error, Result};

/// A part, with shapes in its frame that the target of an export can hold.
pub struct Body<'a> {
    pub name: &'a str,
    pub parent: Option<&'a str>,
    pub part_to_world: Pose,
    /// A bone's index among the file's nodes.
    pub node: Option<usize>,
    pub is_bone: bool,
    pub shapes: Vec<Shape>,
    /// The shapes are the link's own collisions.
    pub is_kept: bool,
    /// How much farther they may reach before they pass the tolerance that they were made to.
    pub room: f64,
    /// From its solid, for a target that holds masses. A link that states its own has none here.
    pub inertial: Option<Inertial>,
    /// What it looks like, if the model is at hand.
    pub model: Option<Cow<'a, Mesh>>,
}

/// Links, and what was fitted to each.
pub struct Mechanism<'a> {
    pub robot: Cow<'a, Robot>,
    pub bodies: Vec<Option<&'a Body<'a>>>,
}

impl<'a> Mechanism<'a> {
    /// A robot, whose links `bodies` name.
    pub fn of_robot(robot: &'a Robot, bodies: &'a [Body<'a>]) -> Result<Self> {
        let mut by_name: HashMap<&str, &Body> = bodies.iter().map(|body| (body.name, body)).collect();
        let bodies = robot.links.iter().map(|link| by_name.remove(link.name.as_str())).collect();
        if let Some(name) = by_name.keys().min() {
            return Err(Error::Invalid(format!("the robot has no link `{name}`; has it changed since it was fitted?")));
        }
        Ok(Self { robot: Cow::Borrowed(robot), bodies })
    }

    /// Bones become links on ball joints. Other parts are fixed to their parents and, unless they `are_free`, in place.
    pub fn of_parts(name: &str, bodies: &'a [Body<'a>], are_free: bool) -> Self {
        let mut links = Vec::new();
        let mut fitted = Vec::new();
        // URDF has one root, and it sits at the origin.
        let needs_base =
            !matches!(bodies, [only] if only.part_to_world == Pose::default() || (are_free && !only.is_bone));
        if needs_base {
            let mut names = UniqueNames::default();
            for body in bodies {
                names.claim(body.name);
            }
            links.push(Link { name: names.claim("base"), ..Link::default() });
            fitted.push(None);
        }
        let mut earlier = HashMap::<&str, (usize, Pose)>::default();
        for body in bodies {
            let parent = body.parent.and_then(|parent| earlier.get(parent)).copied();
            let motion = match (body.is_bone, parent) {
                (false, None) if are_free && needs_base => Motion::Floating,
                (false, _) => Motion::Fixed,
                (true, None) => Motion::Floating,
                (true, Some(_)) => Motion::Ball,
            };
            let origin = parent.map_or(Pose::default(), |(_, pose)| pose.inverse()) * body.part_to_world;
            earlier.insert(body.name, (links.len(), body.part_to_world));
            links.push(Link {
                name: body.name.into(),
                parent: parent.map(|(link, _)| link).or(needs_base.then_some(0)),
                joint: Joint { motion, origin, ..Joint::default() },
                ..Link::default()
            });
            fitted.push(Some(body));
        }
        // Names that differ only in characters that cannot be written must still differ.
        let mut names = UniqueNames::default();
        for link in &mut links {
            link.name = names.claim(&printable(&link.name));
            link.joint.name = link.name.clone();
        }
        Self { robot: Cow::Owned(Robot { name: name.into(), links, urdf: None }), bodies: fitted }
    }

    /// Whether it was made up for parts that are neither links nor bones.
    pub fn is_loose(&self) -> bool {
        self.robot.urdf.is_none() && self.bodies.iter().flatten().all(|body| !body.is_bone)
    }

    /// What a link weighs: as its solid does, or as the robot says.
    pub fn inertial(&self, link: usize) -> Option<Inertial> {
        self.bodies[link].and_then(|body| body.inertial).or(self.robot.links[link].inertial)
    }

    /// The shapes of each link.
    pub fn shapes(&self) -> Vec<Vec<Shape>> {
        self.bodies.iter().map(|body| body.map(|body| body.shapes.clone()).unwrap_or_default()).collect()
    }

    /// Pairs of links that need no collision test. Loose parts, and links that cannot move, have none worth listing.
    pub fn ignored_pairs(&self) -> Vec<[usize; 2]> {
        if self.is_loose() || self.robot.links.iter().all(|link| link.joint.motion == Motion::Fixed) {
            return Vec::new();
        }
        self_collision::Links::new(&self.shapes()).ignored_pairs(&self.robot)
    }

    /// One for each of a robot's ignored pairs whose links can really collide. `model_of` gives a link's mesh by its name.
    pub fn notes_on_blind_pairs<'m>(&self, model_of: impl Fn(&str) -> Option<&'m Mesh>) -> Vec<String> {
        if self.robot.urdf.is_none() {
            return Vec::new();
        }
        let meshes: Vec<_> = self.robot.links.iter().map(|link| model_of(&link.name)).collect();
        let note = |(pair, share): ([usize; 2], f64)| {
            let [first, second] = pair.map(|link| printable(&self.robot.links[link].name));
            format!(
                "collisions of `{first}` with `{second}` will be missed: their shapes always touch, so the pair is \
                 ignored, but their meshes meet in only {:.1}% of poses; give them more or tighter shapes",
                100.0 * share
            )
        };
        self_collision::Links::new(&self.shapes()).blind_pairs(&self.robot, &meshes).into_iter().map(note).collect()
    }
}
