//! What a robot's new shapes cost a planner: poses that are free, but that the shapes call collisions.

use std::sync::OnceLock;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::robot::Robot;
use super::self_collision::{Links, Relation};
use crate::geom::Mesh;
use crate::query::{Surface, surfaces_meet};
use crate::shape::{Kind, Shape};

const POSES: usize = 1000;

/// How often one kind of cover rejects a pose in which the robot does not touch itself.
///
/// Pairs of links that the exports ignore are ignored here too. The shapes hold the links, so they
/// miss no true collision among the other pairs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FalseCollisions {
    pub kind: Kind,
    /// Drawn evenly within the joint limits.
    pub poses: usize,
    /// Of those, the poses in which no two links' surfaces meet.
    pub free: usize,
    /// The share of the free poses in which the shapes do.
    pub rejected: f64,
}

/// Each link of `robot` has its entry in `meshes` and in `shapes`.
pub fn false_collisions(robot: &Robot, kind: Kind, meshes: &[Option<&Mesh>], shapes: &[Vec<Shape>]) -> FalseCollisions {
    let links = Links::new(shapes);
    let pairs: Vec<[usize; 2]> = links
        .pairs(robot)
        .into_iter()
        .filter_map(|(pair, relation)| (relation == Relation::Checked).then_some(pair))
        .collect();
    let surfaces: Vec<OnceLock<Option<Surface>>> = meshes.iter().map(|_| OnceLock::new()).collect();
    let surface = |link: usize| surfaces[link].get_or_init(|| Surface::new(meshes[link]?)).as_ref();
    let judge = |poses: &Vec<crate::Pose>| {
        let mut touching = pairs.iter().filter(|&&pair| links.touch(pair, poses)).peekable();
        let is_rejected = touching.peek().is_some();
        let meet = |&[a, b]: &[usize; 2]| {
            surface(a)
                .zip(surface(b))
                .is_none_or(|(first, second)| surfaces_meet((first, &poses[a]), (second, &poses[b])))
        };
        (!touching.any(meet)).then_some(is_rejected)
    };
    let free: Vec<bool> = robot.sample_poses(POSES).par_iter().filter_map(judge).collect();
    let rejected = free.iter().filter(|&&is_rejected| is_rejected).count() as f64 / free.len().max(1) as f64;
    FalseCollisions { kind, poses: POSES, free: free.len(), rejected }
}
