//! How long and how boldly Adam moves a cover, and which attempts share its tensors.

use rayon::prelude::*;

use super::around::Maker;
use super::attempt::Attempt;
use crate::Result;
use crate::descent::cover::descend;
use crate::descent::{Backend, Descent};
use crate::shape::Primitive;

/// On the CPU, attempts are shared out among at least this many sets of tensors, of at most this many shapes.
const CPU_BATCHES: usize = 8;
const CPU_SHAPES: usize = 96;

// These were set by varying all at random over scans and machine parts, to where a tenth more time gains under 2% of the excess.

/// Shapes that can turn have more ways to get stuck than spheres, and gain from this many times the work.
const TURNING_WORK: f64 = 2.5;
/// The counts that get all of the work. Fewer shapes settle sooner, and among more, luck evens out.
const FULL_WORK: [f64; 2] = [16.0, 32.0];
/// For a doubling of the count, at a work of one.
const ROUNDS: f64 = 3.0;
/// Slack lets shapes slide past each other.
const EXPLORE: Phase = Phase { length: 1.0, rates: [0.5, 0.14], gives: [0.22, 0.035], climbs: 0 };
const SETTLE: Phase = Phase { length: 1.5, rates: [0.13, 0.015], gives: [0.06, 0.01], climbs: 10 };

/// One descent.
#[derive(Clone, Copy, Default)]
pub struct Phase {
    /// Times the user's steps.
    length: f64,
    /// Times the user's learning rate, at the start and at the end.
    rates: [f64; 2],
    /// How far the solid is let stick out at the start and at the end, in typical radii.
    gives: [f64; 2],
    /// For each shape at each step, the samples that look for a worse spot.
    pub climbs: usize,
}

/// The descents that lead from one count to a larger one.
pub struct Plan {
    /// Those that add shapes, and those after them that only move some.
    pub rounds: usize,
    pub retries: usize,
    /// In each round.
    pub attempts: usize,
    pub explore: Phase,
    pub settle: Phase,
}

impl Plan {
    /// The powers of the effort in rounds, attempts and steps add up to one, so time grows in proportion to it.
    pub fn new(below: usize, count: usize, maker: Maker) -> Self {
        let effort = maker.rules.options.effort;
        let share = (count as f64 / FULL_WORK[0]).min(1.0);
        let for_few = if maker.kinds == [Primitive::Sphere] { share } else { TURNING_WORK * share.sqrt() };
        let for_many = TURNING_WORK * (FULL_WORK[1] / count as f64).powf(0.7);
        // One shape that strays fails a tolerance, so there luck does not even out.
        let least = if maker.rules.options.tolerance.is_some() { 1.0 } else { 0.0 };
        let work = effort * for_few.min(for_many.max(least));
        let growth = (count - below) as f64 / below as f64;
        // With one attempt there is nothing to choose between rounds, so they are fewer and longer.
        let (attempts, longer) = if count as f64 > FULL_WORK[1] { (1.0, 1.5) } else { (2.0, 1.0) };
        let stretched =
            |phase: Phase, factor: f64| Phase { length: phase.length * factor * work.sqrt().max(0.25), ..phase };
        Self {
            rounds: ((ROUNDS / longer * work.powf(0.35) * growth.sqrt()).round() as usize).clamp(1, count - below),
            // The part's structure joins in the last round, and flat shapes often gain by moving one of it.
            retries: usize::from(work >= 1.0 && maker.kinds.iter().any(|kind| kind.can_stand())),
            attempts: (attempts * effort.powf(0.15)).round().max(1.0) as usize,
            explore: stretched(EXPLORE, longer),
            settle: stretched(SETTLE, 1.0),
        }
    }
}

impl Phase {
    pub fn give(&self, done: f64) -> f64 {
        self.gives[0] * (self.gives[1] / self.gives[0]).powf(done)
    }

    /// Descends all `attempts`.
    pub fn run(self, attempts: &mut [Attempt], descent: &Descent) -> Result<()> {
        attempts.iter_mut().for_each(|attempt| attempt.begin(self));
        let steps = (descent.options().steps as f64 * self.length).ceil() as usize;
        batches(attempts, descent).into_par_iter().with_max_len(1).try_for_each(|batch| {
            let history = descend(descent, batch, steps, self.rates)?;
            if let Some(leg) = batch[0].legs.last_mut() {
                leg.history = Some(history);
            }
            Ok(())
        })
    }
}

/// Sharing tensors spreads burn's cost for each step, and parting them keeps threads busy. Threads have no say in it,
/// so they cannot change a result.
fn batches<'a, 'b>(mut attempts: &'a mut [Attempt<'b>], descent: &Descent) -> Vec<&'a mut [Attempt<'b>]> {
    let size = |attempt: &Attempt| attempt.layout.members.len();
    let most = match descent.options().backend {
        _ if descent.trace => 0,
        Backend::Wgpu => usize::MAX,
        Backend::Flex | Backend::Ndarray => (attempts.iter().map(size).sum::<usize>() / CPU_BATCHES).min(CPU_SHAPES),
    };
    let mut batches = Vec::new();
    while !attempts.is_empty() {
        let mut shapes = 0;
        let fitting = attempts.iter().take_while(|attempt| {
            shapes += size(attempt);
            shapes <= most
        });
        let count = fitting.count().max(1);
        batches.extend(attempts.split_off_mut(..count));
    }
    batches
}
