//! A mechanism: links, joints and where they put each other.

use std::f64::consts::PI;
use std::ops::Range;
use std::path::PathBuf;

use nalgebra::{Rotation3, Unit};

use super::tree;
use crate::geom::{Matrix, Pose, Vector};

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
    pub limits: Option<[f64; 2]>,
    pub effort: f64,
    pub damping: f64,
    pub friction: f64,
    /// The link whose joint this one follows, a multiplier and an offset.
    pub mimic: Option<(usize, f64, f64)>,
}

#[derive(Clone, Debug)]
pub struct Inertial {
    pub origin: Pose,
    pub mass: f64,
    pub inertia: Matrix,
}

#[derive(Clone, Debug, Default)]
pub struct Link {
    pub name: String,
    pub parent: Option<usize>,
    pub joint: Joint,
    pub inertial: Option<Inertial>,
    /// The bytes of its element in [`Robot::text`], and of each `<collision>` in it.
    pub span: Range<usize>,
    pub collision_spans: Vec<Range<usize>>,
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
    /// The URDF, which writers change only by splicing.
    pub text: String,
    pub references: Vec<Reference>,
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

    /// Each link's pose in the world, with the hinge or slide of each link at `positions`.
    pub fn poses(&self, positions: impl Fn(usize) -> f64) -> Vec<Pose> {
        let mut poses: Vec<Pose> = Vec::with_capacity(self.links.len());
        for (index, Link { parent, joint, .. }) in self.links.iter().enumerate() {
            let motion = match joint.motion {
                Motion::Hinge => Pose {
                    rotation: Rotation3::from_axis_angle(&Unit::new_unchecked(joint.axis), positions(index)).into(),
                    translation: Vector::zeros(),
                },
                Motion::Slide => Pose::at(joint.axis * positions(index)),
                _ => Pose::default(),
            };
            poses.push(parent.map_or(Pose::default(), |parent| poses[parent]) * joint.origin * motion);
        }
        poses
    }

    /// [`poses`](Self::poses) at `count` configurations drawn evenly within the limits, the same each time.
    pub fn sample_poses(&self, count: usize) -> Vec<Vec<Pose>> {
        let mut rng = fastrand::Rng::with_seed(0);
        let sample = |_| {
            let draw = |link: &Link| {
                let free = if link.joint.motion == Motion::Hinge { PI } else { 0.0 };
                let [low, high] = link.joint.limits.unwrap_or([-free, free]);
                low + (high - low) * rng.f64()
            };
            let drawn: Vec<f64> = self.links.iter().map(draw).collect();
            self.poses(|link| {
                self.links[link]
                    .joint
                    .mimic
                    .map_or(drawn[link], |(leader, factor, offset)| drawn[leader] * factor + offset)
            })
        };
        (0..count).map(sample).collect()
    }
}
