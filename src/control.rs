//! Progress and cancellation of a running job.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// The units of progress in one fit of one part.
const TASK_UNITS: u64 = 1000;

/// A handle for watching and stopping a job from another thread. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Control {
    cancelled: Arc<AtomicBool>,
    tally: Arc<Tally>,
}

#[derive(Debug, Default)]
struct Tally {
    parts: AtomicU64,
    tasks: AtomicU64,
    finished_tasks: AtomicU64,
    units: AtomicU64,
}

impl Control {
    /// Makes the job return [`Error::Cancelled`] at its next step.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Units of work done and planned. The plan grows with each input that is read.
    pub fn progress(&self) -> (u64, u64) {
        (self.tally.units.load(Relaxed), self.tally.tasks.load(Relaxed) * TASK_UNITS)
    }

    /// Parts done and planned. Where each part gets several fits, that many finished fits count as a part.
    pub fn parts(&self) -> (u64, u64) {
        let finished = self.tally.finished_tasks.load(Relaxed);
        let parts = self.tally.parts.load(Relaxed);
        (parts * finished / self.tally.tasks.load(Relaxed).max(1), parts)
    }

    /// Announces `parts`, for each of which `tasks_each` tasks will be finished.
    pub(crate) fn plan(&self, parts: usize, tasks_each: usize) {
        self.tally.tasks.fetch_add((parts * tasks_each) as u64, Relaxed);
        self.tally.parts.fetch_add(parts as u64, Relaxed);
    }

    /// Begins one of the planned tasks.
    pub(crate) fn task(&self) -> Task<'_> {
        Task { tally: &self.tally, units: AtomicU64::new(0) }
    }

    /// A handle for work that is not in the plan, but is cancelled with the rest.
    pub(crate) fn unplanned(&self) -> Self {
        Self { cancelled: self.cancelled.clone(), tally: Arc::default() }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// One fit of one part. It is finished when it is dropped.
pub(crate) struct Task<'a> {
    tally: &'a Tally,
    units: AtomicU64,
}

impl Task<'_> {
    /// Records that about this share of the task is done. Progress never goes back.
    pub fn reach(&self, share: f64) {
        let units = (share.min(1.0) * TASK_UNITS as f64) as u64;
        let before = self.units.fetch_max(units, Relaxed);
        self.tally.units.fetch_add(units.saturating_sub(before), Relaxed);
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.reach(1.0);
        self.tally.finished_tasks.fetch_add(1, Relaxed);
    }
}
