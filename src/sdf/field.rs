//! The grids of all the parts of a model, posed in the world.

use super::{Grid, Sample};
use crate::geom::bvh::Bvh;
use crate::geom::{Aabb, Point, Pose};
use crate::query::{Contact, Hit, Ray, no_part, set_named_poses};
use crate::shape::{Capsule, Shape};
use crate::{Error, Result};

/// Pushing out of one part may push into another, or leave a curved surface not quite cleared.
const PUSHES: usize = 8;

/// Named grids, each with its `part_to_world`. The field is the least of theirs.
#[derive(Clone, Debug)]
pub struct Field {
    names: Vec<String>,
    poses: Vec<Pose>,
    grids: Vec<Grid>,
    tree: Bvh,
    finest_spacing: f64,
}

fn world_bounds(grid: &Grid, pose: &Pose) -> Aabb {
    Aabb::around(grid.bounds().corners().map(|corner| pose.apply(&corner)))
}

fn finest_spacing(grids: &[Grid]) -> f64 {
    grids.iter().map(Grid::spacing).fold(f64::INFINITY, f64::min)
}

impl Field {
    /// From each part's name, pose and grid.
    pub fn new(parts: Vec<(String, Pose, Grid)>) -> Self {
        let (names, poses, grids): (Vec<_>, Vec<_>, Vec<_>) = itertools::multiunzip(parts);
        Self {
            tree: Bvh::new(grids.len(), |part| world_bounds(&grids[part], &poses[part])),
            finest_spacing: finest_spacing(&grids),
            names,
            poses,
            grids,
        }
    }

    /// Each part's name, pose and grid.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = (&str, &Pose, &Grid)> + Clone {
        (0..self.grids.len()).map(|part| (self.names[part].as_str(), &self.poses[part], &self.grids[part]))
    }

    /// Lets `change` bake the grid of the part called `name` again, or replace it.
    pub fn update<T>(&mut self, name: &str, change: impl FnOnce(&mut Grid) -> T) -> Result<T> {
        let part = self.names.iter().position(|known| known == name).ok_or_else(|| no_part(name))?;
        let result = change(&mut self.grids[part]);
        self.finest_spacing = finest_spacing(&self.grids);
        self.set_poses([]).map(|()| result)
    }

    /// Moves the named parts, each to a new `part_to_world`. On an error nothing moves.
    pub fn set_poses<'a>(&mut self, poses: impl IntoIterator<Item = (&'a str, Pose)>) -> Result<()> {
        self.poses = set_named_poses(&self.names, &self.poses, poses)?;
        self.tree.refit(|part| world_bounds(&self.grids[part], &self.poses[part]));
        Ok(())
    }

    /// Around all the grids, in the world.
    pub fn bounds(&self) -> Aabb {
        self.parts().fold(Aabb::EMPTY, |all, (_, pose, grid)| all.union(&world_bounds(grid, pose)))
    }

    /// The nearest part and its field at a point in the world. `None` if there are no parts.
    pub fn sample(&self, point: &Point) -> Option<(&str, Sample)> {
        let mut found = None;
        let bound = |bounds: &Aabb| {
            Some(bounds.distance_squared(point).sqrt()).filter(|&gap| gap > 0.0).unwrap_or(f64::NEG_INFINITY)
        };
        self.tree.minimize(f64::INFINITY, bound, |part, best| {
            let (grid, local) = (&self.grids[part], self.poses[part].undo(point));
            let mut sample = grid.sample(&local);
            // Past its own grid a limb has no inside: what is there belongs to the next one, and may have moved.
            let outside = grid.bounds().distance_squared(&local).sqrt();
            sample.distance = if outside > 0.0 { sample.distance.max(outside + grid.spacing) } else { sample.distance };
            if sample.distance < best {
                found = Some((
                    self.names[part].as_str(),
                    Sample { gradient: self.poses[part].rotation * sample.gradient, ..sample },
                ));
            }
            best.min(sample.distance)
        });
        found
    }

    /// The deepest or nearest point of a capsule's axis, as a share of the way from `a` to `b`, and the field there.
    fn along(&self, a: &Point, b: &Point) -> Option<(f64, &str, Sample)> {
        let (length, least_step) = ((b - a).norm(), (self.finest_spacing / 2.0).max((b - a).norm() * 1e-4));
        let (mut best, mut travelled): (Option<(f64, &str, Sample)>, f64) = (None, 0.0);
        loop {
            let share = if length > 0.0 { (travelled / length).min(1.0) } else { 1.0 };
            let (part, sample) = self.sample(&a.lerp(b, share))?;
            let lowest = best.filter(|best| best.2.distance <= sample.distance).unwrap_or((share, part, sample));
            if share == 1.0 {
                return Some(lowest);
            }
            // The field cannot fall faster than one moves.
            (best, travelled) = (Some(lowest), travelled + least_step.max(sample.distance - lowest.2.distance));
        }
    }

    /// The contact of a point, a sphere or a capsule. `None` if there are no parts.
    pub fn contact(&self, probe: &Shape) -> Result<Option<(&str, Contact)>> {
        let Capsule { a, b, radius } = match probe {
            Shape::Sphere(sphere) => (*sphere).into(),
            Shape::Capsule(capsule) => *capsule,
            _ => {
                return Err(Error::Invalid(format!(
                    "a grid answers spheres, capsules and rays, not a {}",
                    probe.kind()
                )));
            }
        };
        Ok(self.along(&a, &b).map(|(share, part, Sample { distance, gradient })| {
            (
                part,
                Contact {
                    distance: distance - radius,
                    point: a.lerp(&b, share) - gradient * distance,
                    normal: gradient,
                },
            )
        }))
    }

    /// Moves a chain of capsules out of the surface. `joints` are the ends of its links; one joint alone
    /// is a sphere, or with a radius of zero a point. Tells whether anything moved.
    pub fn push_out(&self, joints: &mut [Point], radius: f64) -> bool {
        let (slop, mut moved) = (1e-3 * self.finest_spacing, false);
        for _ in 0..PUSHES {
            let mut is_clear = true;
            let links =
                (0..joints.len()).map(|joint| (joint, joint)).chain((1..joints.len()).map(|joint| (joint - 1, joint)));
            for (from, to) in links {
                let Some((t, _, sample)) =
                    self.along(&joints[from], &joints[to]).filter(|found| found.2.distance < radius - slop)
                else {
                    continue;
                };
                // The least move of the two ends that carries the deepest point out.
                let push = sample.gradient * (radius - sample.distance) / (t * t + (1.0 - t) * (1.0 - t));
                joints[from] += push * (1.0 - t);
                joints[to] += push * t;
                (is_clear, moved) = (false, true);
            }
            if is_clear {
                break;
            }
        }
        moved
    }

    /// The part that `ray` meets first, and that hit, by sphere tracing.
    pub fn cast(&self, ray: &Ray) -> Option<(&str, Hit)> {
        let mut found = None;
        self.tree.minimize(
            f64::INFINITY,
            |bounds| ray.enters(bounds),
            |part, best| {
                let pose = &self.poses[part];
                let local = Ray { origin: pose.undo(&ray.origin), direction: pose.rotation.tr_mul(&ray.direction) };
                let Some(Hit { t, normal }) = trace(&self.grids[part], &local, best) else { return best };
                found = Some((self.names[part].as_str(), Hit { t, normal: pose.rotation * normal }));
                t
            },
        );
        found
    }
}

/// The first hit before `limit`.
fn trace(grid: &Grid, ray: &Ray, limit: f64) -> Option<Hit> {
    let (bounds, speed) = (grid.bounds(), ray.direction.norm());
    let enter = Some(ray.enters(&bounds)).filter(|&enter| enter < limit)?;
    // Counted from where the ray enters, so that a distant origin cannot swallow the steps.
    let inside = Ray { origin: ray.at(enter), direction: ray.direction / speed };
    let (mut travelled, mut before): (f64, Option<(f64, f64)>) = (0.0, None);
    // A NaN lies in every box, so the distance is bounded too.
    let (longest, slack) = (bounds.extents().norm(), grid.spacing * 1e-3);
    while travelled <= longest && bounds.distance_squared(&inside.at(travelled)) <= slack * slack {
        let Sample { distance, gradient } = grid.sample(&inside.at(travelled));
        if distance <= 0.0 {
            let travelled = before.map_or(travelled, |(at, above)| at + (travelled - at) * above / (above - distance));
            return Some(Hit { t: enter + travelled / speed, normal: gradient }).filter(|hit| hit.t < limit);
        }
        before = Some((travelled, distance));
        travelled += distance.max(grid.spacing / 8.0);
    }
    None
}
