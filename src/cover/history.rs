//! The descents of a ladder, end to end, as one trace.

use crate::descent::Outcome;
use crate::geom::cloud::Normalization;
use crate::report::{StartTrace, Trace};

/// One descent, with the covering volume at each of its steps.
pub type Leg = (Outcome, Vec<f64>);

pub fn trace(legs: &[&Leg], units: Normalization) -> Option<Trace> {
    let steps = || legs.iter().flat_map(|(outcome, _)| &outcome.runs[0][0].history);
    let start = StartTrace {
        origin: "single".into(),
        cost: steps().map(|step| units.volume_to_file(step.cost)).collect(),
        volume: legs.iter().flat_map(|(_, volumes)| volumes).map(|&volume| units.volume_to_file(volume)).collect(),
        gradient_norm: steps().map(|step| step.gradient_norm).collect(),
        axis: Vec::new(),
    };
    let (mut seconds, mut learning_rate) = (Vec::<f64>::new(), Vec::new());
    for (outcome, _) in legs {
        let before = seconds.last().copied().unwrap_or(0.0);
        seconds.extend(outcome.seconds.iter().map(|elapsed| before + elapsed));
        learning_rate.extend(&outcome.learning_rates);
    }
    (!legs.is_empty()).then(|| Trace { seconds, learning_rate, winner: 0, welzl_volume: None, starts: vec![start] })
}
