//! Queries against every shape of a report.

use super::{Contact, Hit, Ray, cast, contact};
use crate::geom::bvh::Bvh;
use crate::geom::{Aabb, Pose};
use crate::{Error, Result, Shape};

/// The shapes of all the fits of a report, in the world, under a broad phase.
#[derive(Clone, Debug)]
pub struct World {
    names: Vec<String>,
    poses: Vec<Pose>,
    /// Each shape in its part's frame, with the index of that part.
    local: Vec<(usize, Shape)>,
    placed: Vec<(Shape, Aabb)>,
    tree: Bvh,
}

pub(crate) fn no_part(name: &str) -> Error {
    Error::Invalid(format!("there is no part `{name}`"))
}

/// `poses`, with those replaced that `changes` names.
pub(crate) fn set_named_poses<'a>(
    names: &[String],
    poses: &[Pose],
    changes: impl IntoIterator<Item = (&'a str, Pose)>,
) -> Result<Vec<Pose>> {
    let mut poses = poses.to_vec();
    let index: foldhash::HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    for (name, pose) in changes {
        let part = *index.get(name).ok_or_else(|| no_part(name))?;
        pose.check().map_err(|error| Error::Invalid(format!("part `{name}`: {error}")))?;
        poses[part] = pose;
    }
    Ok(poses)
}

fn place(local: &[(usize, Shape)], poses: &[Pose]) -> Vec<(Shape, Aabb)> {
    local.iter().map(|(part, shape)| shape.moved(&poses[*part])).map(|shape| (shape.clone(), shape.bounds())).collect()
}

impl World {
    /// From each part's name, pose and shapes.
    pub(crate) fn of_parts(parts: impl Iterator<Item = (String, Pose, Vec<Shape>)>) -> Self {
        let (names, poses, shapes): (Vec<_>, Vec<_>, Vec<_>) = itertools::multiunzip(parts);
        let numbered = |(part, shapes): (usize, Vec<Shape>)| shapes.into_iter().map(move |shape| (part, shape));
        let local: Vec<_> = shapes.into_iter().enumerate().flat_map(numbered).collect();
        let placed = place(&local, &poses);
        Self { tree: Bvh::new(placed.len(), |index| placed[index].1), names, poses, local, placed }
    }

    /// Moves the named parts, each to a new `part_to_world`. On an error nothing moves.
    pub fn set_poses<'a>(&mut self, poses: impl IntoIterator<Item = (&'a str, Pose)>) -> Result<()> {
        self.poses = set_named_poses(&self.names, &self.poses, poses)?;
        self.placed = place(&self.local, &self.poses);
        self.tree.refit(|index| self.placed[index].1);
        Ok(())
    }

    /// The part that `probe` is nearest to or deepest in, and that contact. `None` if there are no shapes.
    pub fn contact(&self, probe: &Shape) -> Option<(&str, Contact)> {
        let reach = probe.bounds();
        // Boxes that overlap say nothing of how deep their shapes do.
        let bound = |bounds: &Aabb| Some(bounds.gap(&reach)).filter(|&gap| gap > 0.0).unwrap_or(f64::NEG_INFINITY);
        self.least(bound, |shape| Some(contact(shape, probe)).map(|contact| (contact.distance, contact)))
    }

    /// The part that `ray` meets first, and that hit.
    pub fn cast(&self, ray: &Ray) -> Option<(&str, Hit)> {
        self.least(|bounds| ray.enters(bounds), |shape| cast(shape, ray).map(|hit| (hit.t, hit)))
    }

    fn least<T>(&self, bound: impl Fn(&Aabb) -> f64, test: impl Fn(&Shape) -> Option<(f64, T)>) -> Option<(&str, T)> {
        let mut found = None;
        self.tree.minimize(f64::INFINITY, &bound, |index, best| {
            let (shape, bounds) = &self.placed[index];
            let Some((value, answer)) =
                (bound(bounds) < best).then(|| test(shape)).flatten().filter(|result| result.0 < best)
            else {
                return best;
            };
            found = Some((self.names[self.local[index].0].as_str(), answer));
            value
        });
        found
    }
}
