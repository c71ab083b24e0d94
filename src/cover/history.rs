//! The descents of a ladder, end to end, as one trace.

use crate::descent::cover::History;
use crate::geom::cloud::Normalization;
use crate::report::{StartTrace, Trace};

/// The steps of one descent.
#[derive(Clone, Default)]
pub struct Leg {
    /// Without the costs of the floor and of leaning.
    pub costs: Vec<f64>,
    /// Once grown to hold the samples.
    pub volumes: Vec<f64>,
    pub history: Option<History>,
}

pub fn trace(legs: &[&Leg], units: Normalization) -> Option<Trace> {
    let mut start = StartTrace { origin: "single".into(), ..StartTrace::default() };
    let (mut seconds, mut learning_rate) = (Vec::<f64>::new(), Vec::new());
    for leg in legs {
        let History { outcome, floor_costs, alignment_costs } = leg.history.as_ref()?;
        for (step, taken) in outcome.runs[0][0].history.iter().enumerate() {
            let [floor, alignment] =
                [floor_costs, alignment_costs].map(|costs| costs.get(step).copied().unwrap_or(0.0));
            start.cost.push(units.volume_to_file(leg.costs[step] + floor + alignment));
            start.volume.push(units.volume_to_file(leg.volumes[step]));
            start.floor_cost.push(units.volume_to_file(floor));
            start.alignment_cost.push(units.volume_to_file(alignment));
            start.gradient_norm.push(taken.gradient_norm);
        }
        let before = seconds.last().copied().unwrap_or(0.0);
        seconds.extend(outcome.seconds.iter().map(|elapsed| before + elapsed));
        learning_rate.extend(&outcome.learning_rates);
    }
    for costs in [&mut start.floor_cost, &mut start.alignment_cost] {
        if costs.iter().all(|&cost| cost == 0.0) {
            costs.clear();
        }
    }
    (!legs.is_empty()).then(|| Trace { seconds, learning_rate, winner: 0, welzl_volume: None, starts: vec![start] })
}
