//! Any report as a robot, for the formats that describe one.

use std::borrow::Cow;

use foldhash::HashMap;

use super::colliders::Body;
use crate::geom::Pose;
use crate::named::UniqueNames;
use crate::scene::robot::{Joint, Link, Motion, Robot};
use crate::text::printable;
use crate::{Error, Report, Result, Scene, Shape};

/// Links, and what was fitted to each.
pub struct Mechanism<'a> {
    pub robot: Cow<'a, Robot>,
    pub bodies: Vec<Option<&'a Body<'a>>>,
    /// The shapes were fitted to the links' visuals.
    pub from_visuals: bool,
}

impl<'a> Mechanism<'a> {
    /// The robot that was fitted. Bones become links on ball joints, and other parts fixed links.
    pub fn new(report: &Report, scene: Option<&'a Scene>, bodies: &'a [Body<'a>]) -> Result<Self> {
        let mut robot = match scene.and_then(|scene| scene.robot.as_ref()) {
            Some(robot) => Cow::Borrowed(robot),
            None if report.is_of_robot() => {
                return Err(Error::Invalid(format!(
                    "this format needs the robot itself, {}; give it with `--source`",
                    report.source
                )));
            }
            None => Cow::Owned(from_parts(report)),
        };
        let mut by_name: HashMap<&str, &Body> = bodies.iter().map(|body| (body.part.name.as_str(), body)).collect();
        let bodies = robot.links.iter().map(|link| by_name.remove(link.name.as_str())).collect();
        if let Cow::Owned(robot) = &mut robot {
            // Names that differ only in characters that cannot be written must still differ.
            let mut names = UniqueNames::default();
            for link in &mut robot.links {
                link.name = names.claim(&printable(&link.name));
                link.joint.name = link.name.clone();
            }
        }
        match by_name.keys().min() {
            Some(name) => {
                Err(Error::Invalid(format!("the robot has no link `{name}`; has it changed since it was fitted?")))
            }
            None => Ok(Self {
                robot,
                bodies,
                from_visuals: report.settings.get("geometry").is_some_and(|read| read == "visual"),
            }),
        }
    }

    /// The shapes of each link.
    pub fn shapes(&self) -> Vec<Vec<Shape>> {
        self.bodies.iter().map(|body| body.map(|body| body.shapes.clone()).unwrap_or_default()).collect()
    }

    /// Pairs of links that need no collision test. Parts that cannot move have none worth listing.
    pub fn ignored_pairs(&self) -> Vec<[usize; 2]> {
        if self.robot.links.iter().all(|link| link.joint.motion == Motion::Fixed) {
            return Vec::new();
        }
        crate::query::self_collision::Links::new(&self.shapes()).ignored_pairs(&self.robot)
    }
}

fn from_parts(report: &Report) -> Robot {
    let name = std::path::Path::new(&report.source).file_stem().unwrap_or_default().to_string_lossy().into();
    let mut names = UniqueNames::default();
    report.parts.iter().for_each(|part| _ = names.claim(&part.name));
    // URDF has one root, and it sits at the origin.
    let needs_base = !matches!(&report.parts[..], [only] if only.part_to_world == Pose::default());
    let mut links: Vec<Link> =
        needs_base.then(|| Link { name: names.claim("base"), ..Link::default() }).into_iter().collect();
    let mut earlier = HashMap::<&str, (usize, Pose)>::default();
    for part in &report.parts {
        let parent = part.parent.as_deref().and_then(|parent| earlier.get(parent)).copied();
        let motion = match (part.joint, parent) {
            (None, _) => Motion::Fixed,
            (Some(_), None) => Motion::Floating,
            (Some(_), Some(_)) => Motion::Ball,
        };
        let origin = parent.map_or(Pose::default(), |(_, pose)| pose.inverse()) * part.part_to_world;
        let joint = Joint { motion, origin, ..Joint::default() };
        earlier.insert(&part.name, (links.len(), part.part_to_world));
        links.push(Link {
            name: part.name.clone(),
            parent: parent.map(|(link, _)| link).or(needs_base.then_some(0)),
            joint,
            ..Link::default()
        });
    }
    Robot { name, links, ..Robot::default() }
}
