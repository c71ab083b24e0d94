//! Shares a number of shapes among parts, where they remove the most volume.

use itertools::Itertools;
use rayon::prelude::*;

use super::Coverer;
use super::ladder::{Ladder, next_count};
use crate::Result;
use crate::job::spare_of;

/// Excess falls about as this power of the count. The guess weighs as much as one doubling of a part's own.
const USUAL_EXPONENT: f64 = 0.6;
/// Parts whose gain is at least this share of the largest climb side by side.
const NEAR_BEST: f64 = 0.7;

/// The volume that one more shape should remove, by a power law through the part's first rung and its top one.
fn gain(ladder: &Ladder) -> f64 {
    let ([first, top], count) = (ladder.excess(), ladder.count() as f64);
    let doublings = (first / (top + 1e-3 * first)).log2().max(0.0);
    let exponent = (doublings + USUAL_EXPONENT) / (count.log2() + 1.0);
    top.min(first) * (1.0 - (count / (count + 1.0)).powf(exponent))
}

/// Climbs the parts' ladders until `budget` is spent. The order does not depend on the budget, so a larger
/// one leaves no part worse off.
pub fn share(coverers: &mut [Coverer], budget: usize) -> Result<()> {
    let spent: usize = coverers.iter().map(|coverer| coverer.ladder.count()).sum();
    let mut spare = spare_of(budget, spent)?;
    loop {
        let open = coverers.iter_mut().filter(|coverer| coverer.can_climb());
        let ranked = open.map(|coverer| (gain(&coverer.ladder), coverer)).sorted_by(|a, b| b.0.total_cmp(&a.0));
        let mut ranked = ranked.peekable();
        let Some(least) = ranked.peek().map(|best| NEAR_BEST * best.0) else { return Ok(()) };
        let (mut chosen, mut is_spent) = (Vec::new(), false);
        for (_, coverer) in ranked.take_while(|next| next.0 >= least) {
            let added = next_count(coverer.ladder.count()) - coverer.ladder.count();
            is_spent = added > spare;
            if is_spent {
                break;
            }
            spare -= added;
            chosen.push(coverer);
        }
        chosen
            .into_par_iter()
            .with_max_len(1)
            .try_for_each(|coverer| coverer.climb_to(next_count(coverer.ladder.count())))?;
        if is_spent {
            return Ok(());
        }
    }
}
