//! What acts on the shapes of an attempt at each step of Adam.

use itertools::Itertools;
use rayon::prelude::*;

use super::attempt::{Attempt, NEARLY_ALIGNED, volume_of};
use super::exposure::{Facet, Union};
use super::gauge::{Gauge, gauges};
use super::samples::{Samples, Worst};
use crate::descent::cover::{Lean, Load, Mover, Problem, SLOTS};
use crate::geom::join_if;
use crate::shape::Shape;

/// The cost of leaning by a radian, as a share of a shape's volume.
const LEANING: f64 = 0.1;
/// Depth below the floor costs as much as moving this share of a shape's surface outward.
const SINKING: f64 = 0.4;
/// From this many shapes on, loads are worth finding on several threads.
const MANY: usize = 12;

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
