//! Which links of a robot touch each other.

use itertools::Itertools;
use rayon::prelude::*;

use super::robot::Robot;
use crate::geom::{Aabb, Mesh, Pose};
use crate::query::{Surface, contact, surfaces_meet};
use crate::shape::{Shape, Sphere};

const POSES: usize = 200;
/// A pair that touches in all but this many of those poses always touches, for all that a planner can do.
const MOST_MISSES: usize = 4;

/// Whether two links are worth checking for collisions.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Checked,
    /// Fixed to each other, or on the two sides of a joint.
    Adjacent,
    /// Their shapes are.
    AlwaysTouching,
}

/// The shapes of each link, in its frame.
pub struct Links<'a> {
    shapes: &'a [Vec<Shape>],
    /// Around each shape, and last around the whole link.
    balls: Vec<Vec<Sphere>>,
}

impl<'a> Links<'a> {
    pub fn new(shapes: &'a [Vec<Shape>]) -> Self {
        let ball = |bounds: Aabb| Sphere { center: bounds.center(), radius: bounds.extents().norm() / 2.0 };
        let balls = |shapes: &Vec<Shape>| {
            let bounds = shapes.iter().map(|shape| shape.bounds());
            bounds.clone().chain([bounds.fold(Aabb::EMPTY, |all, one| all.union(&one))]).map(ball).collect()
        };
        Self { shapes, balls: shapes.iter().map(balls).collect() }
    }

    /// Whether two links overlap when the links are at `poses`.
    pub fn touch(&self, [first, second]: [usize; 2], poses: &[Pose]) -> bool {
        let relative = poses[first].inverse() * poses[second];
        let near = |a: usize, b: usize| {
            let (a, b) = (self.balls[first][a], self.balls[second][b]);
            (a.center - relative.apply(&b.center)).norm() <= a.radius + b.radius
        };
        let (ours, theirs) = (&self.shapes[first], &self.shapes[second]);
        let mut pairs = itertools::iproduct!(0..ours.len(), 0..theirs.len());
        near(ours.len(), theirs.len())
            && pairs.any(|(a, b)| near(a, b) && contact(&ours[a], &theirs[b].moved(&relative)).distance <= 0.0)
    }

    /// Every pair of links that both have shapes.
    pub fn pairs(&self, robot: &Robot) -> Vec<([usize; 2], Relation)> {
        let solid = (0..self.shapes.len()).filter(|&link| !self.shapes[link].is_empty()).collect_vec();
        let bodies: foldhash::HashSet<usize> = solid.iter().map(|&link| robot.rigid_root(link)).collect();
        // Links with no shapes often stand between two that meet, as in a wrist of several joints.
        let family = |link: usize| {
            let body = robot.rigid_root(link);
            (body, robot.ancestors(body).map(|above| robot.rigid_root(above)).find(|above| bodies.contains(above)))
        };
        let (families, samples) = ((0..self.shapes.len()).map(family).collect_vec(), robot.sample_poses(POSES));
        let judge = |pair @ [first, second]: [usize; 2]| {
            let ((first, above_first), (second, above_second)) = (families[first], families[second]);
            let is_adjacent = first == second || above_first == Some(second) || above_second == Some(first);
            if is_adjacent {
                return (pair, Relation::Adjacent);
            }
            let parts = samples.iter().filter(|poses| !self.touch(pair, poses)).nth(MOST_MISSES).is_some();
            (pair, if parts { Relation::Checked } else { Relation::AlwaysTouching })
        };
        solid.into_iter().array_combinations().collect_vec().into_par_iter().map(judge).collect()
    }

    /// The pairs that [`pairs`](Self::pairs) finds not worth checking.
    pub fn ignored_pairs(&self, robot: &Robot) -> Vec<[usize; 2]> {
        self.pairs(robot)
            .into_iter()
            .filter_map(|(pair, relation)| (relation != Relation::Checked).then_some(pair))
            .collect()
    }

    /// The pairs whose shapes always touch though their `meshes` meet only sometimes, with the share of poses in which they do.
    pub fn blind_pairs(&self, robot: &Robot, meshes: &[Option<&Mesh>]) -> Vec<([usize; 2], f64)> {
        let samples = robot.sample_poses(POSES);
        let blind = |([first, second], relation): ([usize; 2], Relation)| {
            if relation != Relation::AlwaysTouching {
                return None;
            }
            let (ours, theirs) = (Surface::new(meshes[first]?)?, Surface::new(meshes[second]?)?);
            let meet = |poses: &&Vec<Pose>| surfaces_meet((&ours, &poses[first]), (&theirs, &poses[second]));
            let meetings = samples.par_iter().filter(meet).count();
            (1..POSES - MOST_MISSES).contains(&meetings).then(|| ([first, second], meetings as f64 / POSES as f64))
        };
        self.pairs(robot).into_iter().filter_map(blind).collect()
    }
}
