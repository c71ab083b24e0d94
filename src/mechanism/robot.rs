//! Links, joints and where they put each other.

use std::f64::consts::PI;
use std::ops::Range;
use std::path::PathBuf;

use nalgebra::Rotation3;

use super::{Inertial, tree};
use crate::geom::{Aabb, Pose, Vector};
use crate::text::Edit;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Motion {
    #[default]
    Fixed,
    Hinge,
    Slide,
    Ball,
    Planar,
    Floating,
}

/// How a link hangs from its parent.
#[derive(Clone, Debug, Default)]
pub struct Joint {
    pub name: String,
    pub motion: Motion,
    /// From the link to its parent, with the joint at zero.
    pub origin: Pose,
    /// A unit vector in the link's frame.
    pub axis: Vector,
    /// Equal ones lock the joint.
    pub limits: Option<[f64; 2]>,
    pub effort: f64,
    pub damping: f64,
    pub friction: f64,
    /// The link whose joint this one follows, a multiplier and an offset.
    pub mimic: Option<(usize, f64, f64)>,
}

impl Joint {
    /// The only position that it can have, if it is locked.
    pub fn locked_at(&self) -> Option<f64> {
        let [lower, upper] = self.limits?;
        (lower == upper).then_some(lower)
    }

    /// What a hinge or a slide at `position` does to its link.
    pub fn motion_at(&self, position: f64) -> Pose {
        match self.motion {
            Motion::Hinge => Pose { rotation: Rotation3::new(self.axis * position).into(), ..Pose::default() },
            Motion::Slide => Pose::at(self.axis * position),
            Motion::Fixed | Motion::Ball | Motion::Planar | Motion::Floating => Pose::default(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Link {
    pub name: String,
    pub parent: Option<usize>,
    pub joint: Joint,
    pub inertial: Option<Inertial>,
    /// The bytes of its element in [`Urdf::text`].
    pub span: Range<usize>,
    pub collisions: Vec<Collision>,
}

/// A `<collision>` of the source. Ranges are bytes of [`Urdf::text`].
#[derive(Clone, Debug)]
pub struct Collision {
    pub span: Range<usize>,
    pub name: Option<String>,
    /// Its other attributes, and its children besides the origin and the geometry: friction and the like.
    pub attributes: Vec<Range<usize>>,
    pub details: Vec<Range<usize>>,
    /// In the link's frame. Only its origin, if its geometry was not read.
    pub bounds: Aabb,
}

/// A file that the URDF names by a relative path.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The bytes of the attribute's value.
    pub span: Range<usize>,
    pub path: PathBuf,
}

#[derive(Clone, Debug, Default)]
pub struct Robot {
    pub name: String,
    /// Each after its parent.
    pub links: Vec<Link>,
    /// Absent from a mechanism that was made up for the parts of a model.
    pub urdf: Option<Urdf>,
}

/// The file that a robot was read from.
#[derive(Clone, Debug)]
pub struct Urdf {
    /// Writers change it only by splicing.
    pub text: String,
    /// Where relative paths start from.
    pub folder: PathBuf,
    pub references: Vec<Reference>,
    /// Some mesh is named by `package://`, so the robot is meant for ROS.
    pub uses_packages: bool,
    /// What makes it version 1.1, if it is below that.
    pub upgrade: Vec<Edit>,
}

impl Robot {
    pub fn ancestors(&self, link: usize) -> impl Iterator<Item = usize> {
        tree::ancestors(link, |link| self.links[link].parent)
    }

    /// The highest link that `link` is rigidly fixed to.
    pub fn rigid_root(&self, link: usize) -> usize {
        let up = |link: usize| self.links[link].parent.filter(|_| self.links[link].joint.motion == Motion::Fixed);
        tree::ancestors(link, up).last().unwrap_or(link)
    }

    /// Each link's pose in the world, with the joint above each link moved by `motion`.
    pub fn poses(&self, mut motion: impl FnMut(usize) -> Pose) -> Vec<Pose> {
        let mut poses: Vec<Pose> = Vec::with_capacity(self.links.len());
        for (index, Link { parent, joint, .. }) in self.links.iter().enumerate() {
            poses.push(parent.map_or(Pose::default(), |parent| poses[parent]) * joint.origin * motion(index));
        }
        poses
    }

    /// [`poses`](Self::poses) at `count` configurations drawn evenly within the limits, the same each time.
    pub fn sample_poses(&self, count: usize) -> Vec<Vec<Pose>> {
        let mut rng = fastrand::Rng::with_seed(0);
        // Joints that travel without limits go about as far as the robot is long.
        let range = Some(self.links.iter().map(|link| link.joint.origin.translation.norm()).sum::<f64>());
        let range = range.filter(|&range| range > 0.0).unwrap_or(1.0);
        let sample = |_| {
            let draw = |link: &Link| {
                let free = if link.joint.motion == Motion::Slide { range } else { PI };
                let [low, high] = link.joint.limits.unwrap_or([-free, free]);
                low + (high - low) * rng.f64()
            };
            let drawn: Vec<f64> = self.links.iter().map(draw).collect();
            self.poses(|link| {
                let Joint { motion, axis, mimic, .. } = self.links[link].joint;
                let position = mimic.map_or(drawn[link], |(leader, factor, offset)| drawn[leader] * factor + offset);
                let mut vector = || Vector::from_fn(|_, _| 2.0 * rng.f64() - 1.0);
                let (turn, translation) = match motion {
                    Motion::Fixed | Motion::Hinge | Motion::Slide => return self.links[link].joint.motion_at(position),
                    Motion::Ball => (vector() * PI, Vector::zeros()),
                    Motion::Planar => (axis * position, axis.cross(&vector()) * range),
                    Motion::Floating => (vector() * PI, vector() * range),
                };
                Pose { rotation: Rotation3::new(turn).into(), translation }
            })
        };
        (0..count).map(sample).collect()
    }
}
