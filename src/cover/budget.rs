//! Shares a number of shapes among parts, where they remove the most volume.

use rayon::prelude::*;

use super::Coverer;
use crate::{Error, Result, limits};

/// Probes only have to rank the parts.
const PROBE_EFFORT: f64 = 0.1;

/// The volume outside one part, as a power law in the number of shapes.
struct Forecast {
    with_one: f64,
    exponent: f64,
}

impl Forecast {
    fn gain(&self, count: usize) -> f64 {
        self.with_one * ((count as f64).powf(-self.exponent) - (count as f64 + 1.0).powf(-self.exponent))
    }
}

/// How many shapes each part gets. Every part needs one.
pub fn share(coverers: &[Coverer], budget: usize) -> Result<Vec<usize>> {
    if budget < coverers.len() {
        return Err(Error::Invalid(format!(
            "a budget of {budget} is too small: each of the {} parts needs a shape",
            coverers.len()
        )));
    }
    let mut counts = vec![1; coverers.len()];
    let mut spare = budget - coverers.len();
    let most = |coverer: &Coverer| coverer.options.count.unwrap_or(limits::SHAPES);
    let mut is_settled = vec![false; coverers.len()];
    for (part, coverer) in coverers.iter().enumerate() {
        if let Some(kept) = coverer.kept(most(coverer).min(1 + spare)) {
            (counts[part], is_settled[part]) = (kept.shapes.len(), true);
            spare -= counts[part] - 1;
        }
    }
    let probe_count = (2 * budget / coverers.len()).clamp(2, 24);
    let forecast = |(coverer, &is_settled): (&Coverer, &bool)| {
        if is_settled || spare == 0 {
            return Ok(Forecast { with_one: 0.0, exponent: 0.0 });
        }
        let excess =
            |count| Ok::<_, Error>(coverer.subject.excess_volume(&coverer.with_count(count, PROBE_EFFORT)?.shapes));
        let (with_one, with_many) = (excess(1)?, excess(probe_count)?);
        Ok(Forecast {
            with_one,
            exponent: ((with_one / (with_many + 1e-3 * with_one)).ln() / (probe_count as f64).ln()).max(0.0),
        })
    };
    let forecasts: Vec<Forecast> = coverers.par_iter().zip(&is_settled).map(forecast).collect::<Result<_>>()?;
    for _ in 0..spare {
        let gains = (0..counts.len())
            .filter(|&part| counts[part] < most(&coverers[part]))
            .map(|part| (forecasts[part].gain(counts[part]), part));
        let Some((_, part)) = gains.filter(|gain| gain.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
        counts[part] += 1;
    }
    Ok(counts)
}
