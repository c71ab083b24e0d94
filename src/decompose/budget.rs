//! Shares a number of hulls among parts, where they remove the most volume.

use std::collections::BinaryHeap;

use itertools::Itertools;
use rayon::prelude::*;

use super::ladder::Ladder;
use crate::Result;
use crate::geom::Keyed;

/// Every part is tried with at least this many hulls, since a hollow gains nothing from the first few.
const FIRST_LOOK: usize = 8;

/// One part's claim on the budget.
pub struct Claim<'a, 'b> {
    ladder: &'b mut Ladder<'a>,
    /// Turns its local volumes into the file's.
    unit_volume: f64,
    /// For one hull, two hulls and so on, in the file's units.
    volumes: Vec<f64>,
}

impl<'a, 'b> Claim<'a, 'b> {
    pub fn new(ladder: &'b mut Ladder<'a>, unit_volume: f64) -> Self {
        Self { ladder, unit_volume, volumes: Vec::new() }
    }

    fn can_use_more(&self, most: usize) -> bool {
        self.volumes.len() < self.ladder.enough().unwrap_or(most).min(most)
    }

    fn look_ahead(&mut self, most: usize) -> Result<()> {
        let count = (2 * self.volumes.len()).max(FIRST_LOOK);
        while self.volumes.len() < count && self.can_use_more(most) {
            self.volumes.push(self.ladder.bulk(self.volumes.len() + 1)? * self.unit_volume);
        }
        Ok(())
    }

    /// The count, up to `spare` past `count`, that gains the most for each hull added, with that gain.
    fn best_step(&self, count: usize, spare: usize) -> Option<Keyed<usize>> {
        let gain = |more: usize| (self.volumes[count - 1] - self.volumes[more - 1]) / (more - count) as f64;
        (count + 1..=self.volumes.len().min(count + spare)).rev().map(|more| Keyed(gain(more), more)).max()
    }
}

/// How many hulls each part gets: at least one and at most `most`. `budget` is enough for one each.
pub fn share(claims: &mut [Claim], budget: usize, most: usize) -> Result<Vec<usize>> {
    let most = most.min(budget + 1 - claims.len());
    let mut counts = vec![0; claims.len()];
    loop {
        // A part that takes most of what it was tried with may want more.
        let wants_more =
            |(claim, count): &(&mut Claim, usize)| 4 * count >= 3 * claim.volumes.len() && claim.can_use_more(most);
        let hungry = claims.iter_mut().zip(counts.iter().copied()).filter(wants_more).collect_vec();
        if hungry.is_empty() {
            return Ok(counts);
        }
        hungry.into_par_iter().with_max_len(1).try_for_each(|(claim, _)| claim.look_ahead(most))?;
        counts = spend(claims, budget);
    }
}

fn spend(claims: &[Claim], budget: usize) -> Vec<usize> {
    let mut counts = vec![1; claims.len()];
    let mut spare = budget - claims.len();
    let step_of = |part: usize, count: usize, spare: usize| {
        claims[part].best_step(count, spare).map(|Keyed(gain, more)| Keyed(gain, (part, more)))
    };
    let mut steps: BinaryHeap<_> = (0..claims.len()).filter_map(|part| step_of(part, 1, spare)).collect();
    while let Some(Keyed(_, (part, more))) = steps.pop() {
        if more - counts[part] <= spare {
            spare -= more - counts[part];
            counts[part] = more;
        }
        steps.extend(step_of(part, counts[part], spare));
    }
    counts
}
