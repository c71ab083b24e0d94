//! A report's parts as the rigid bodies that an engine moves: with their masses, and what they look like.

use std::borrow::Cow;

use itertools::Itertools;

use super::colliders::Target;
use super::{ExportOptions, masses};
use crate::geom::{Mesh, Pose};
use crate::mechanism::{Body, Inertial, Mechanism};
use crate::{Error, Report, Result, Scene, Up};

/// Which frame a moving body has.
#[derive(Clone, Copy, PartialEq)]
pub enum Frame {
    OfPart,
    /// At its centre of mass, and along its principal axes.
    Principal,
}

pub struct Objects<'a> {
    pub report: &'a Report,
    pub scene: Option<&'a Scene>,
    pub options: &'a ExportOptions,
}

impl<'a> Objects<'a> {
    pub fn name(&self) -> &'a str {
        std::path::Path::new(&self.report.source).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    /// The up axis in a simulation. What is merely usual for a mesh format is too weak a reason to turn gravity.
    pub fn stands_along(&self) -> Up {
        let is_stated = self.report.settings.get("up").is_some_and(|up| !up.is_null());
        if is_stated || self.is_character() { self.report.up } else { Up::Z }
    }

    fn is_character(&self) -> bool {
        self.report.parts.iter().any(|part| part.joint.is_some())
    }

    /// The robot that was fitted, or a mechanism made up for the parts of any other model.
    pub fn mechanism(&self, bodies: &'a [Body<'a>]) -> Result<Mechanism<'a>> {
        if let Some(robot) = self.scene.and_then(|scene| scene.robot.as_ref()) {
            return Mechanism::of_robot(robot, bodies);
        }
        if self.report.is_of_robot() {
            let source = &self.report.source;
            return Err(Error::Invalid(format!(
                "this format needs the robot itself, {source}; give it with `--source`"
            )));
        }
        Ok(Mechanism::of_parts(self.name(), bodies, self.options.dynamic))
    }

    /// A body for each part, with its mass. A unit of length is `meters` long.
    pub fn weighed(&self, target: &Target, meters: f64, notes: &mut Vec<String>) -> Result<Vec<Body<'a>>> {
        let inertials = masses::of_parts(self.report, self.scene, self.options, meters, notes)?;
        let frames = self.report.parts.iter().map(|part| part.part_to_world).collect_vec();
        Ok(self.bodies_in(target, &frames, &inertials, notes))
    }

    /// As [`weighed`](Self::weighed), but a robot's own file gets no masses unless they are asked for.
    pub fn for_urdf(&self, target: &Target, notes: &mut Vec<String>) -> Result<Vec<Body<'a>>> {
        if self.report.is_of_robot() && !self.options.asks_for_masses() {
            return Ok(target.bodies(self.report, notes));
        }
        self.weighed(target, 1.0, notes)
    }

    /// For a format that is written without joints. Only bodies that are to move have a mass.
    pub fn rigid(&self, target: &Target, frame: Frame, meters: f64, notes: &mut Vec<String>) -> Result<Vec<Body<'a>>> {
        let mut frames = self.report.parts.iter().map(|part| part.part_to_world).collect_vec();
        if !self.options.dynamic {
            return Ok(self.bodies_in(target, &frames, &vec![None; frames.len()], notes));
        }
        let inertials = masses::of_parts(self.report, self.scene, self.options, meters, notes)?;
        if self.report.is_of_robot() || self.is_character() {
            notes.push(format!("{} is written without joints, so the whole model moves as one body", target.name));
            return Ok(vec![self.welded(target, frame, &inertials, notes)]);
        }
        for (pose, inertial) in frames.iter_mut().zip(&inertials) {
            if let (Frame::Principal, Some(inertial)) = (frame, inertial) {
                *pose = *pose * inertial.principal().origin;
            }
        }
        Ok(self.bodies_in(target, &frames, &inertials, notes))
    }

    /// `frames` are in the world, and `inertials` in the frames of their parts.
    fn bodies_in(
        &self,
        target: &Target,
        frames: &[Pose],
        inertials: &[Option<Inertial>],
        notes: &mut Vec<String>,
    ) -> Vec<Body<'a>> {
        let models: foldhash::HashMap<&str, &Mesh> =
            self.scene.iter().flat_map(|scene| &scene.parts).map(|part| (&*part.name, &part.mesh)).collect();
        let mut bodies = target.bodies_in(self.report, frames, notes);
        for (body, part, inertial) in itertools::izip!(&mut bodies, &self.report.parts, inertials) {
            body.inertial = *inertial;
            body.model = models.get(body.name).copied().map(Cow::Borrowed);
            if body.part_to_world != part.part_to_world {
                let shift = body.part_to_world.inverse() * part.part_to_world;
                body.inertial = inertial.map(|inertial| inertial.moved(&shift));
                body.model = body.model.take().map(|mesh| Cow::Owned(mesh.mapped(|point| shift.apply(point))));
            }
        }
        bodies
    }

    fn welded(
        &self,
        target: &Target,
        frame: Frame,
        inertials: &[Option<Inertial>],
        notes: &mut Vec<String>,
    ) -> Body<'a> {
        let parts = self.report.parts.iter().zip(inertials);
        let mut in_world = parts.filter_map(|(part, own)| Some(own.as_ref()?.moved(&part.part_to_world))).collect_vec();
        if let Some(robot) = self.scene.and_then(|scene| scene.robot.as_ref()) {
            let links = robot.links.iter().zip(robot.poses(|_| Pose::default()));
            in_world.extend(links.filter_map(|(link, pose)| Some(link.inertial?.moved(&pose))));
        }
        let whole = Inertial::combined(&in_world);
        let pose = match whole {
            Some(whole) if frame == Frame::Principal => whole.principal().origin,
            _ => Pose::default(),
        };
        let bodies = self.bodies_in(target, &vec![pose; inertials.len()], inertials, notes);
        let models = bodies.iter().filter_map(|body| body.model.as_deref().cloned()).collect_vec();
        Body {
            name: self.name(),
            parent: None,
            part_to_world: pose,
            node: None,
            is_bone: false,
            is_kept: false,
            room: bodies.iter().map(|body| body.room).fold(f64::INFINITY, f64::min),
            inertial: whole.map(|whole| whole.moved(&pose.inverse())),
            model: (!models.is_empty()).then(|| Cow::Owned(Mesh::merged(models))),
            shapes: bodies.into_iter().flat_map(|body| body.shapes).collect(),
        }
    }
}
