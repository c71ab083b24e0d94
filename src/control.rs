//! Progress and cancellation of a running job.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// A handle for watching and stopping a job from another thread. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Control(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    done: AtomicU64,
    planned: AtomicU64,
}

impl Control {
    /// Makes the job return [`Error::Cancelled`] at its next step.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Units of work done and planned. The plan grows as the job finds more to do.
    pub fn progress(&self) -> (u64, u64) {
        (self.0.done.load(Relaxed), self.0.planned.load(Relaxed))
    }

    pub(crate) fn plan(&self, units: usize) {
        self.0.planned.fetch_add(units as u64, Relaxed);
    }

    pub(crate) fn advance(&self, units: usize) {
        self.0.done.fetch_add(units as u64, Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
