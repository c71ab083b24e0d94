//! A run of counts, each made from the one above by joining a pair.

use std::sync::Arc;

use super::border::Relaxer;
use super::group::{Group, total_bulk};
use super::join::Joiner;
use super::rules::Rules;
use crate::Result;

/// Borders are relaxed at about half this many counts of a flight. At every count, that would cost the square of it.
const RELAXED_STEPS: usize = 16;

pub type Groups = Vec<Arc<Group>>;

/// Ever fewer groups, of ever more bulk.
pub struct Flight {
    pub top: usize,
    /// Pieces to start from, until the first step is made.
    pieces: Groups,
    steps: Vec<Groups>,
    joiner: Joiner,
    relaxer: Relaxer,
}

impl Flight {
    pub fn new(top: usize, pieces: Groups) -> Self {
        Self { top, pieces, steps: Vec::new(), joiner: Joiner::default(), relaxer: Relaxer::default() }
    }

    /// With `groups` as they are for its top.
    pub fn down_from(groups: Groups) -> Self {
        let top = groups.len();
        Self { steps: vec![groups], ..Self::new(top, Vec::new()) }
    }

    /// At most `count` groups.
    pub fn at(&mut self, count: usize, rules: &Rules) -> Result<&Groups> {
        if self.steps.is_empty() {
            let mut groups = std::mem::take(&mut self.pieces);
            self.joiner.down_to(&mut groups, self.top, rules)?;
            self.relaxer.relax(&mut groups, rules.effort.rounds, 0.0, None, rules)?;
            self.steps.push(groups);
        }
        while let Some(last) = self.steps.last().filter(|last| last.len() > count) {
            let mut groups = last.clone();
            self.joiner.down_to(&mut groups, last.len() - 1, rules)?;
            if groups.len().is_multiple_of(self.top.div_ceil(RELAXED_STEPS)) {
                self.relaxer.relax(&mut groups, rules.effort.rounds / 2, total_bulk(last), None, rules)?;
            }
            self.steps.push(groups);
        }
        Ok(&self.steps[self.steps.partition_point(|groups| groups.len() > count)])
    }
}
