//! What all jobs share, and the pipeline that runs them.

mod compare;
pub(crate) mod copies;
pub(crate) mod enclose;
mod kept;
mod pipeline;
mod subject;

use std::time::Instant;

pub use compare::{CompareOptions, compare};
pub(crate) use kept::keep_primitives;
pub use pipeline::{Job, decompose, fit, run_files};
pub(crate) use subject::{Measures, Subject};

/// The value of `work`, and the seconds it took.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (work(), began.elapsed().as_secs_f64())
}

/// What is left of a budget once each of some `parts` has a shape.
pub(crate) fn spare_of(budget: usize, parts: usize) -> crate::Result<usize> {
    let too_small = || format!("a budget of {budget} is too small: each of the {parts} parts needs a shape");
    budget.checked_sub(parts).ok_or_else(|| crate::Error::Invalid(too_small()))
}
