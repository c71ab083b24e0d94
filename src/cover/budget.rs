//! Shares a number of shapes among parts, where they remove the most volume.

use itertools::Itertools;

use super::part::{Coverer, climb};
use crate::Result;
use crate::descent::Descent;
use crate::geom::Keyed;

/// Excess falls about as this power of the count. The guess weighs as much as one doubling of a part's own.
const USUAL_EXPONENT: f64 = 0.6;
/// Parts whose gain is at least this share of the largest get a shape in the same round.
const NEAR_BEST: f64 = 0.7;

/// The volume that one more shape should remove, by a power law through the part's first rung and its latest.
fn gain(coverer: &Coverer) -> f64 {
    let ([first, latest], rung) = coverer.excess();
    let doublings = (first / (latest + 1e-3 * first)).log2().max(0.0);
    let exponent = (doublings + USUAL_EXPONENT) / ((rung as f64).log2() + 1.0);
    let excess_at = |count: usize| latest.min(first) * (rung as f64 / count as f64).powf(exponent);
    excess_at(coverer.count) - excess_at(coverer.count + 1)
}

/// Raises the coverers' counts, to at most `most`, until `spare` more shapes are spent. Each stands for as many parts as
/// `copies` says. The order does not depend on the budget, so a larger one leaves no part worse off.
pub fn share(
    coverers: &mut [Coverer],
    copies: &[usize],
    mut spare: usize,
    most: usize,
    descent: &Descent,
) -> Result<()> {
    loop {
        let open =
            (0..coverers.len()).filter(|&at| coverers[at].count < most && !coverers[at].is_done_at(coverers[at].count));
        let ranked = open.map(|at| Keyed(gain(&coverers[at]), at)).sorted_by(|a, b| b.cmp(a)).collect_vec();
        let Some(least) = ranked.first().map(|best| NEAR_BEST * best.0) else { return Ok(()) };
        for Keyed(_, at) in ranked.into_iter().take_while(|next| next.0 >= least) {
            let Some(left) = spare.checked_sub(copies[at]) else { return climb(coverers, descent) };
            spare = left;
            coverers[at].count += 1;
        }
        climb(coverers, descent)?;
    }
}
