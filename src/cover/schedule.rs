//! How long and how boldly Adam moves a cover, and which attempts share its tensors.

use rayon::prelude::*;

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
#[derive(Clone, Copy)]
pub struct Phase {
    /// Times the user's steps and learning rate.
    length: f64,
    rate: f64,
    /// How far the solid is let stick out at the start and at the end, in typical radii.
    gives: [f64; 2],
    /// For each shape at each step, the samples that look for a worse spot.
    pub climbs: usize,
}

impl Phase {
    /// Slack lets shapes slide past each other.
    pub fn explore() -> Self {
        Self { length: knob("L1", 1.0), rate: knob("R1", 0.7), gives: [knob("G1", 0.2), knob("G2", 0.04)], climbs: 0 }
    }

    pub fn settle() -> Self {
        Self { length: knob("L2", 1.0), rate: knob("R2", 0.15), gives: [knob("G3", 0.04), knob("G4", 0.008)], climbs: knob("CL", 8.0) as usize }
    }

    pub fn give(&self, done: f64) -> f64 {
        self.gives[0] * (self.gives[1] / self.gives[0]).powf(done)
    }

    /// Descends all `attempts`, with this phase's steps multiplied by `stretch`.
    pub fn run(self, attempts: &mut [Attempt], stretch: f64, descent: &Descent) -> Result<()> {
        attempts.iter_mut().for_each(|attempt| attempt.begin(self));
        let steps = (descent.options().steps as f64 * self.length * stretch).ceil() as usize;
        batches(attempts, descent).into_par_iter().with_max_len(1).try_for_each(|batch| {
            let history = descend(descent, batch, steps, self.rate)?;
            if let Some(leg) = &mut batch[0].leg {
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
