//! How long and how boldly Adam moves a cover, and which attempts share its tensors.

use rayon::prelude::*;

use super::around::Maker;
use super::attempt::Attempt;
use crate::Result;
use crate::descent::cover::descend;
use crate::descent::{Backend, Descent};

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// On the CPU, attempts are shared out among at least this many sets of tensors, of at most this many shapes.
const CPU_BATCHES: usize = 8;
const CPU_SHAPES: usize = 96;

/// One descent.
#[derive(Clone, Copy, Default)]
pub struct Phase {
    steps: usize,
    /// Times the user's learning rate, at the start and at the end.
    rates: [f64; 2],
    /// How far the solid is let stick out at the start and at the end, in typical radii.
    gives: [f64; 2],
    /// For each shape at each step, the samples that look for a worse spot.
    pub climbs: usize,
}

/// The descents that lead from one count to a larger one.
pub struct Plan {
    pub rounds: usize,
    /// In each round.
    pub attempts: usize,
    /// Slack lets shapes slide past each other.
    pub explore: Phase,
    pub settle: Phase,
}

impl Plan {
    pub fn new(below: usize, count: usize, maker: Maker) -> Self {
        let options = maker.rules.options;
        let size = count as f64 / 16.0;
        let effort = options.effort * if size < 1.0 { size.powf(knob("SA", 0.5)) } else { (size / 2.0).powf(-knob("SB", 0.5)).min(1.0) };
        let share = options.effort.cbrt();
        let rounds = ((knob("RND", 2.0) * share * ((count - below) as f64 / below as f64).sqrt()).round() as usize).clamp(1, count - 1);
        let rounds = if count > 64 { rounds.div_ceil(2) } else { rounds };
        let steps = |length: f64| (options.descent.steps as f64 * length * (effort / share.max(1.0).powi(2)).max(0.2)).ceil() as usize;
        Self {
            rounds,
            attempts: (share * if count > 32 { 1.0 } else { knob("ATT", 2.0) }).round().max(1.0) as usize,
            explore: Phase { steps: steps(knob("L1", 1.0)), rates: [knob("R1", 0.5), knob("R1E", 0.14)], gives: [knob("G1", 0.22), knob("G2", 0.035)], climbs: knob("C1", 0.0) as usize },
            settle: Phase { steps: steps(knob("L2", 1.5)), rates: [knob("R2", 0.13), knob("R2E", 0.015)], gives: [knob("G3", 0.06), knob("G4", 0.01)], climbs: knob("CL", 10.0) as usize },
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
        batches(attempts, descent).into_par_iter().with_max_len(1).try_for_each(|batch| {
            let history = descend(descent, batch, self.steps, self.rates)?;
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
