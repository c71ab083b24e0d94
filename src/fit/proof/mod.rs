//! Best-first branch and bound over orientation. `docs/proof.md` derives each bound.
//!
//! A bound for a subset of the points holds for all of them, so the search runs on the core set,
//! and grows it wherever a cell looks better on the core than it is.

mod capsule;
mod cuboid;
mod cylinder;

use std::collections::BinaryHeap;

use super::flat::is_flat;
use super::polish::{FINE, polish};
use crate::geom::cloud::Cloud;
use crate::geom::directions::frame_of;
use crate::geom::scan::PointSet;
use crate::geom::tolerance::ROUNDING;
use crate::geom::{Keyed, Vector, cycled};
use crate::report::Stop;
use crate::shape::Shape;
use crate::{Control, Result};

/// A core of this many points has outgrown every part that is not round.
const ROUND_CORE: usize = 400;

/// The best shape that the search met, and a volume that none is below.
pub struct Proven {
    pub shape: Shape,
    pub bound: f64,
    pub cells: usize,
    pub stop: Stop,
}

/// What is to be proven.
pub struct Aim {
    pub gap: f64,
    pub most_cells: usize,
    /// Only shapes with an axis along this count.
    pub up: Option<Vector>,
}

/// Searches every orientation of the kind of `incumbent`, which encloses `cloud`.
pub fn prove(incumbent: Shape, core: PointSet, cloud: &Cloud, aim: &Aim, control: &Control) -> Result<Proven> {
    // Cells lie along the incumbent's axes, so that thin parts need splitting in few directions.
    let (mut frame, anchor) = (incumbent.frame(), core.get(0));
    if let Some(up) = &aim.up {
        let level = frame.rotation.column(frame.rotation.tr_mul(up).iamin()).into();
        frame.rotation = cycled(&frame_of(up, &level), 1);
    }
    let search = Search { incumbent, core, cloud, gap: aim.gap * 0.999, up: aim.up, cells: 0 };
    match search.incumbent {
        Shape::Cylinder(_) => search.run(&cylinder::Axes { frame: frame.rotation, anchor }, aim.most_cells, control),
        Shape::Capsule(_) => search.run(&capsule::Segments { frame, anchor }, aim.most_cells, control),
        Shape::Sphere(_) | Shape::Hull(_) => unreachable!("a sphere is exact, and a hull has no orientation"),
        Shape::Box(_) => {
            let rotations = cuboid::Rotations::new(frame.rotation, &search.core);
            search.run(&rotations, aim.most_cells, control)
        }
    }
}

/// A box in the parameters of an orientation.
#[derive(Clone, Copy)]
struct Cell<Hint> {
    center: Vector,
    half: Vector,
    /// What a cell passes on to its children, to start from.
    hint: Hint,
}

/// The offsets from the centre of a box to its corners.
#[inline]
fn corner_offsets(half: &Vector) -> [Vector; 8] {
    crate::geom::Aabb { min: -half, max: *half }.corners()
}

struct Verdict {
    /// No orientation in the cell encloses the core in less volume.
    bound: f64,
    /// The parameter whose range costs the bound most.
    split: usize,
    /// A shape at the cell's centre that encloses the core, unless the cut-off was reached first.
    shape: Option<Shape>,
}

/// The orientations of one kind of shape.
trait Space {
    type Hint: Copy;

    /// Cells that together hold the best orientation for any points within ±1.
    fn roots(&self) -> Vec<Cell<Self::Hint>>;

    /// The orientations that keep an axis along the frame's z axis. In every space, they are the z axis of the last root.
    fn upright_root(&self) -> Cell<Self::Hint> {
        let root = self.roots().pop().expect("a space has a root");
        Cell { half: Vector::z() * root.half.z, ..root }
    }

    /// Bounds a cell, and may stop improving the bound once it reaches `cutoff`.
    fn examine(&self, cell: &mut Cell<Self::Hint>, core: &PointSet, cutoff: f64) -> Verdict;
}

struct Search<'a> {
    incumbent: Shape,
    core: PointSet,
    cloud: &'a Cloud,
    gap: f64,
    up: Option<Vector>,
    cells: usize,
}

impl Search<'_> {
    fn cutoff(&self) -> f64 {
        self.incumbent.volume() / (1.0 + self.gap)
    }

    fn run<S: Space>(mut self, space: &S, budget: usize, control: &Control) -> Result<Proven> {
        let (mut open, mut least_closed) = (BinaryHeap::new(), f64::INFINITY);
        let mut fresh = if self.up.is_some() { vec![space.upright_root()] } else { space.roots() };
        let mut inherited = 0.0;
        let (bound, stop) = loop {
            control.check()?;
            if is_flat(&self.incumbent) {
                break (0.0, Stop::Flat);
            }
            for mut cell in fresh.drain(..) {
                let verdict = self.examine(space, &mut cell);
                let bound = verdict.bound.max(inherited);
                if bound < self.cutoff() {
                    // Negated, so that the heap gives the lowest bound first.
                    open.push(Keyed(-bound, Box::new((cell, verdict.split))));
                } else {
                    least_closed = least_closed.min(bound);
                }
            }
            let Some(Keyed(negated, lowest)) = open.pop() else { break (least_closed, Stop::Gap) };
            let (bound, (mut cell, split)) = (-negated, *lowest);
            if bound >= self.cutoff() || self.cells >= budget {
                break (bound.min(least_closed), if bound >= self.cutoff() { Stop::Gap } else { Stop::Budget });
            }
            cell.half[split] /= 2.0;
            let step = Vector::ith(split, cell.half[split]);
            fresh.extend([cell.center - step, cell.center + step].map(|center| Cell { center, ..cell }));
            inherited = bound;
        };
        Ok(Proven { shape: self.incumbent, bound: bound * (1.0 - ROUNDING), cells: self.cells, stop })
    }

    /// Bounds a cell, and follows it up if its centre beats the incumbent on the core.
    fn examine<S: Space>(&mut self, space: &S, cell: &mut Cell<S::Hint>) -> Verdict {
        self.cells += 1;
        let verdict = space.examine(cell, &self.core, self.cutoff());
        let best = self.incumbent.volume();
        // A core grows large on round parts. There most cells beat the incumbent on it by a little, and few really do.
        let (lead, must_grow) = (self.gap / 16.0, self.gap / 2.0);
        let worth_a_look = if self.core.len() < ROUND_CORE { lead } else { must_grow };
        let Some(shape) = verdict.shape.as_ref().filter(|shape| shape.volume() * (1.0 + worth_a_look) < best) else {
            return verdict;
        };
        let mut touching = Vec::new();
        let sized = shape.around(self.cloud, |point| touching.push(point));
        if sized.volume() * (1.0 + lead) < best {
            self.incumbent = polish(&sized, &mut self.core, self.cloud, best, FINE, self.up.as_ref());
        } else if shape.volume() * (1.0 + must_grow) < best {
            // The core is too thin here to ever rule the cell out. Points that barely stick out of it
            // would make every later scan slower, to no end.
            let on_core = shape.around(&self.core, |_| {});
            let most = touching.iter().map(|point| on_core.distance(point).0).fold(0.0, f64::max);
            touching.retain(|point| on_core.distance(point).0 >= 0.5 * most);
            if self.core.insert(touching) {
                return space.examine(cell, &self.core, self.cutoff());
            }
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geom::ball::Ball;
    use crate::geom::{Point, Pose};

    /// Walks down to random cells, and compares each bound with the volume at random orientations in it.
    fn assert_bounds_hold<S: Space>(
        space: impl Fn(Pose, &PointSet) -> S,
        volume_at: impl Fn(&S, &Cell<S::Hint>, &Vector, &[Point]) -> f64,
    ) {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut tightest = 0.0f64;
        for _ in 0..60 {
            let mut random = || Vector::from_fn(|_, _| 2.0 * rng.f64() - 1.0);
            let stretch = random().map(|value| 0.55 * 10f64.powf(-2.0 * value.abs()));
            let points: Vec<Point> = (0..12).map(|_| random().component_mul(&stretch)).collect();
            let frame = Pose { rotation: crate::fit::polish::rodrigues(&random()), translation: Point::zeros() };
            let core = points.iter().copied().collect();
            let space = space(frame, &core);
            let roots = space.roots();
            let mut cell = roots[(random().x.abs() * roots.len() as f64) as usize];
            for _ in 0..36 {
                let Verdict { bound, split, .. } = space.examine(&mut cell, &core, f64::INFINITY);
                for offset in [random().component_mul(&cell.half), random().map(f64::signum).component_mul(&cell.half)]
                {
                    let volume = volume_at(&space, &cell, &(cell.center + offset), &points);
                    assert!(bound <= volume || bound.is_infinite(), "the bound {bound} is above {volume}");
                    tightest = tightest.max(if bound.is_finite() { bound / volume } else { 0.0 });
                }
                cell.half[split] /= 2.0;
                cell.center[split] += cell.half[split] * random().x.signum();
            }
        }
        assert!(tightest > 0.99, "the bounds never come close: {tightest}");
    }

    fn width(points: &[Point], axis: &Vector) -> f64 {
        itertools::iproduct!(points, points).map(|(p, q)| (p - q).dot(axis)).fold(0.0, f64::max)
    }

    #[test]
    fn no_rotation_beats_a_box_bound() {
        assert_bounds_hold(
            |frame, core| cuboid::Rotations::new(frame.rotation, core),
            |space, _, g, points| {
                let turn = nalgebra::Rotation3::new(crate::geom::unit_or(*g, Vector::x()) * 2.0 * g.norm().atan());
                (space.frame * turn).column_iter().map(|axis| width(points, &axis.into())).product()
            },
        );
    }

    #[test]
    fn no_axis_beats_a_cylinder_bound() {
        assert_bounds_hold(
            |frame, core| cylinder::Axes { frame: frame.rotation, anchor: core.get(0) },
            |space, _, direction, points| {
                let axis = (space.frame * direction).normalize();
                let shadow: PointSet = points.iter().map(|point| point - axis * point.dot(&axis)).collect();
                std::f64::consts::PI * Ball::around(&shadow, Point::zeros()).radius_squared * width(points, &axis)
            },
        );
    }

    #[test]
    fn no_segment_beats_a_capsule_bound() {
        assert_bounds_hold(
            |frame, core| capsule::Segments { frame, anchor: core.get(0) },
            |space, _, half, points| {
                let half = space.frame.rotation * half;
                let slid = |center: Point| {
                    points
                        .iter()
                        .map(move |p| p - half * ((p - center).dot(&half) / half.norm_squared()).clamp(-1.0, 1.0))
                };
                let ball = (0..20).fold(Ball::at(Point::zeros()), |ball, _| {
                    Ball::around(&slid(ball.center).collect::<PointSet>(), ball.center)
                });
                crate::shape::Capsule::volume_of(ball.radius_squared.sqrt(), 2.0 * half.norm())
            },
        );
    }
}
