//! One try at a cover of some count: its shapes, and the loads on them at each step of Adam.

use itertools::Itertools;
use rayon::prelude::*;

use super::around::Maker;
use super::exposure::{Facet, Union};
use super::gauge::{Gauge, gauges, nearest};
use super::grower::Grower;
use super::history::Leg;
use super::layout::Layout;
use super::overhang::Overhang;
use super::samples::{Samples, Worst};
use super::schedule::Phase;
use super::stance::Stance;
use crate::descent::cover::{Lean, Load, Mover, Problem, SLOTS};
use crate::geom::directions::are_parallel;
use crate::geom::{Keyed, Vector, join_if};
use crate::shape::{Floor, Primitive, Shape};

/// In radians: an axis this near one of the part's directions is drawn to it, and then tried on it.
const NEARLY_ALIGNED: f64 = 0.22;
/// The same for a capsule, which has no face to show a lean.
const NEARLY_ALIGNED_CAPSULE: f64 = 0.05;
/// The cost of leaning by a radian, as a share of a shape's volume.
const LEANING: f64 = 0.1;
/// Depth below the floor costs as much as moving this share of a shape's surface outward.
const SINKING: f64 = 0.4;
/// A shape within this many typical radii of the floor stands on it.
const STANDING: f64 = 0.05;
/// Points drawn to measure a union, and the fewest in one shape.
const VOLUME_POINTS: [usize; 2] = [6000, 96];
/// From this many shapes on, loads are worth finding on several threads.
const MANY: usize = 12;

#[derive(Clone)]
pub struct Attempt<'a> {
    pub maker: Maker<'a>,
    pub layout: Layout,
    pub samples: Samples,
    /// Present if the aim is a tolerance, and not the least volume.
    pub overhang: Option<Overhang>,
    pub rng: fastrand::Rng,
    pub phase: Phase,
    /// Of each member, if more than its mirror is held.
    pub stances: Vec<Stance>,
    /// Three times the shapes' volume over their area: a sphere's radius, or one and a half times a board's thickness.
    pub radius: f64,
    /// Shapes that fit closely move less.
    pub looseness: f64,
    /// Its descents so far, if they are traced.
    pub legs: Vec<Leg>,
}

pub fn typical_radius(shapes: &[Shape]) -> f64 {
    let area: f64 = shapes.iter().map(Shape::area).sum();
    (3.0 * shapes.iter().map(|shape| shape.volume()).sum::<f64>() / (area + f64::MIN_POSITIVE)).max(1e-4)
}

fn angle_for(shape: &Shape) -> f64 {
    if shape.primitive() == Primitive::Capsule { NEARLY_ALIGNED_CAPSULE } else { NEARLY_ALIGNED }
}

impl Attempt<'_> {
    pub fn begin(&mut self, phase: Phase) {
        self.phase = phase;
        self.radius = typical_radius(&self.layout.shapes()) * self.looseness;
        self.legs.extend(self.maker.rules.options.trace.then(Leg::default));
    }

    /// Stands up the shapes that sink into the floor, and holds them so. If `is_strict`, also holds the axes that are near
    /// a direction of the part, or of a larger shape. Tells whether that turned any.
    pub fn hold(&mut self, is_strict: bool) -> bool {
        let Maker { rules, kinds } = self.maker;
        let mut directions = rules.directions.clone();
        let mut has_turned = false;
        self.layout.members.sort_by_key(|member| Keyed(-member.shape.volume(), ()));
        self.stances.clear();
        for index in 0..self.layout.members.len() {
            let floor = rules.floor_for(kinds);
            let shape = &mut self.layout.members[index].shape;
            let standing = floor.filter(|floor| rules.depth(floor, shape) > -STANDING * self.radius);
            if let Some(floor) = standing.filter(|_| rules.sinks(shape, kinds)) {
                let is_nearly_upright = shape.frame().rotation.column(2).dot(&floor.up).abs() > 0.7;
                if shape.primitive() != Primitive::Box && !(shape.primitive().can_stand() && is_nearly_upright) {
                    *shape = rules.upright_around(shape, kinds, &floor.up);
                }
            }
            let before = rules.stance(&self.layout, index);
            let shape = &mut self.layout.members[index].shape;
            let mut stance = before;
            if let Some(floor) = standing {
                stance.line_up(&[floor.up], if rules.sinks(shape, kinds) { 1.0 } else { angle_for(shape) });
            }
            if is_strict {
                let needed = stance.held;
                stance.line_up(&directions.iter().copied().collect_vec(), angle_for(shape));
                has_turned |= stance.held != needed;
                if shape.primitive().can_stand() && directions.iter().count() < 32 {
                    directions.extend(stance.axes().map(|axis| Vector::from(stance.frame.column(axis))));
                }
            }
            *shape = stance.applied(shape, &before);
            self.stances.push(stance);
        }
        has_turned
    }

    /// The level that `shape` is to be kept above, if it may come near the floor. It is drawn to the stance `aligned`.
    fn floor_of(&self, shape: &Shape, aligned: &Stance) -> Option<Floor> {
        let rules = self.maker.rules;
        let floor = rules.floor_for(self.maker.kinds)?;
        let depth = rules.depth(&floor, shape);
        let is_vertical =
            |axis: usize| aligned.held[axis] && are_parallel(&aligned.frame.column(axis).into(), &floor.up);
        let will_be_cut = shape.primitive().can_stand() && aligned.axes().any(is_vertical);
        let is_held = !self.stances.is_empty();
        if depth < -2.0 * self.radius || will_be_cut && is_held {
            return None;
        }
        // A shape that cannot be cut off has to leave room for its margin, and for what the proof adds.
        let lift = if will_be_cut { 0.0 } else { depth - floor.depth(shape) + STANDING / 2.0 * self.radius };
        Some(Floor { height: floor.height + lift, ..floor })
    }

    /// The layout grown to hold every sample and stood on the floor, with the volume of its union.
    pub fn covering(&self) -> (Layout, f64) {
        let price = |shape: &Shape| self.maker.price_of_growth(shape);
        let mut grower = Grower::new(self.layout.clone(), self.maker.rules.room, &price);
        loop {
            let mut outside = Vec::new();
            self.samples.for_each_worst(&grower.gauges, -1e-9, |worst, near| outside.push((worst, near.to_vec())));
            if outside.is_empty() {
                break;
            }
            outside.sort_by(|a, b| b.0.distance.total_cmp(&a.0.distance));
            for (Worst { point, .. }, near) in outside {
                if nearest(&grower.gauges, near.iter().copied(), &point).0 > 0.0 {
                    grower.grow(grower.cheapest(&near, &point), &point, 0.0);
                }
            }
        }
        let mut layout = grower.layout;
        self.maker.rules.seat(&mut layout, self.maker.kinds);
        let volume = volume_of(&layout.shapes());
        (layout, volume)
    }

    /// What the cover is to have little of: `volume`, or else distance from the solid.
    pub fn cost(&mut self, layout: &Layout, volume: f64) -> f64 {
        let Some(overhang) = &mut self.overhang else { return volume };
        layout.members.iter().map(|member| overhang.reach(self.maker.rules.solid, &member.shape)).fold(0.0, f64::max)
    }
}

fn volume_of(shapes: &[Shape]) -> f64 {
    Union::new(shapes).volume((VOLUME_POINTS[0] / shapes.len()).max(VOLUME_POINTS[1]))
}

/// The points that stick out.
struct Pulls {
    /// On each member, in proportion to the square of how far.
    loads: Vec<Vec<Load>>,
    worst: Vec<Worst>,
    squares: f64,
    cubes: f64,
}

fn pulls(samples: &Samples, gauges: &[Gauge], members: usize, give: f64) -> Pulls {
    let (loads, least) = (vec![Vec::new(); members], f64::MIN_POSITIVE);
    let mut pulls = Pulls { loads, worst: Vec::new(), squares: least, cubes: least };
    let mut shares = Vec::new();
    samples.for_each_worst(gauges, give, |found @ Worst { point, distance, depth, .. }, near| {
        pulls.worst.push(found);
        // Wanting depth is never worse than sticking out as far as others do.
        let miss = distance.max((distance + depth).min(give));
        if miss > 0.0 {
            pulls.squares += miss.powi(2);
            pulls.cubes += miss.powi(3);
            // In a valley between shapes, each of them is pulled.
            let all = near.iter().map(|&shape| (shape, 1.0 - (gauges[shape].at(&point) - distance) / give));
            shares.extend(all.filter(|share| share.1 > 0.0));
            let force = miss * miss / shares.iter().map(|share| share.1).sum::<f64>();
            for (shape, share) in shares.drain(..).filter(|share| share.0 < members) {
                pulls.loads[shape].push((point, force * share));
            }
        }
    });
    pulls
}

impl Problem for Attempt<'_> {
    fn movers(&self) -> Vec<Mover> {
        let rules = self.maker.rules;
        let directions = rules.directions.iter().copied().collect_vec();
        let mover = |index: usize| {
            let shape = self.layout.members[index].shape.clone();
            let stance = self.stances.get(index).copied().unwrap_or_else(|| rules.stance(&self.layout, index));
            let mut aligned = stance;
            if self.stances.is_empty() && shape.primitive().can_stand() {
                aligned.line_up(&directions, NEARLY_ALIGNED);
            }
            let lean = Lean { frame: aligned.frame, held: aligned.held, cost: LEANING * shape.volume() };
            Mover {
                frame: stance.frame,
                held: stance.held,
                on_mirror: stance.on_mirror,
                lean: (aligned.held != stance.held).then_some(lean),
                floor: self.floor_of(&shape, &aligned).map(|floor| (floor, SINKING * shape.area())),
                shape,
            }
        };
        (0..self.layout.members.len()).map(mover).collect()
    }

    fn typical_radius(&self) -> f64 {
        self.radius
    }

    /// Pressure on the exposed surface, and a pull from each patch that sticks out.
    fn loads(&mut self, moved: Vec<Shape>, done: f64) -> Vec<Vec<Load>> {
        let (solid, members) = (self.maker.rules.solid, moved.len());
        self.layout.members.iter_mut().zip(moved).for_each(|(member, shape)| member.shape = shape);
        let (shapes, give, phase) = (self.layout.shapes(), self.radius * self.phase.give(done), self.rng.f64());
        let pressure = || {
            let union = Union::new(&shapes);
            let exposed = |member| union.exposed(member, SLOTS, phase);
            match members < MANY {
                true => (0..members).map(exposed).collect_vec(),
                false => (0..members).into_par_iter().map(exposed).collect(),
            }
        };
        let pulls = || pulls(&self.samples, &gauges(&shapes, self.maker.rules.room), members, give);
        let (mut exposed, Pulls { loads, worst, squares, cubes }) = join_if(members >= MANY, pressure, pulls);
        if let Some(overhang) = &mut self.overhang {
            overhang.weigh(solid, &shapes, &mut exposed, phase);
        }
        let areas = exposed.iter().map(|facets| facets.iter().map(|facet| facet.area).sum::<f64>());
        let area: f64 = areas.zip(&self.layout.members).map(|(area, member)| area * member.count() as f64).sum();
        // The penalty is cubic in how far a point sticks out. Its strength is set so that the pulls
        // balance the pressure when points stick out by `give`, however many do.
        let strength = area / squares * (cubes / squares / give).min(2.0);
        if let Some(leg) = self.legs.len().checked_sub(1) {
            let volume = self.covering().1;
            self.legs[leg].volumes.push(volume);
            self.legs[leg].costs.push(volume_of(&shapes) + strength * cubes / 3.0);
        }
        let climbs = worst.len().min(self.phase.climbs * shapes.len());
        for worst in worst.iter().cycle().skip(self.rng.usize(..=worst.len())).take(climbs) {
            self.samples.climb(worst, solid, &mut self.rng);
        }
        let combined = |(mut pulls, facets): (Vec<Load>, Vec<Facet>)| {
            let mut pushes = facets.iter().map(|&Facet { point, area }| (point, -area)).collect_vec();
            pulls.iter_mut().for_each(|pull| pull.1 *= strength);
            keep_strongest(&mut pulls, (SLOTS / 4).max(SLOTS.saturating_sub(pushes.len())));
            thin_evenly(&mut pushes, SLOTS - pulls.len());
            pulls.extend(pushes);
            pulls
        };
        loads.into_iter().zip(exposed).map(combined).collect()
    }
}

fn total(loads: &[Load]) -> f64 {
    loads.iter().map(|load| load.1).sum()
}

/// Keeps the `most` largest loads, which then carry the whole weight.
fn keep_strongest(loads: &mut Vec<Load>, most: usize) {
    if loads.len() > most {
        let before = total(loads);
        loads.select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1));
        loads.truncate(most);
        let scale = before / total(loads);
        loads.iter_mut().for_each(|load| load.1 *= scale);
    }
}

/// Keeps at most `most` loads, at even steps of their summed weight, which then carry all of it.
fn thin_evenly(loads: &mut Vec<Load>, most: usize) {
    if loads.len() > most {
        let (step, mut owed) = (total(loads) / most as f64, 0.5);
        loads.retain_mut(|load| {
            owed += load.1 / step;
            load.1 = step * owed.floor();
            owed = owed.fract();
            load.1.abs() > 0.0
        });
        loads.truncate(most);
    }
}
