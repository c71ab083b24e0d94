//! Cutting the solid into ever more pieces, in an order that does not depend on how many hulls are wanted.

use std::sync::Arc;

use rayon::prelude::*;

use super::chunk::Chunk;
use super::cut::Cutter;
use super::group::Group;
use super::keep_out::{self, KeepOut, Strained};
use super::rules::Rules;
use crate::geom::{Keyed, Mesh};
use crate::{Error, Result, limits};

/// One in this many pieces is cut at a time, side by side.
const BATCH: usize = 3;
/// Pieces are never joined to fewer than one hull for so many times the cuts that a flight starts from.
const MOST_CUTS: f64 = 1.6;

pub struct Tree {
    within: Vec<Arc<Group>>,
    straying: Vec<Strained>,
    pub cuts: usize,
    /// No fewer hulls are tried for the tolerance. A smaller cap can thus stop cutting, and yet miss nothing.
    pub least_count: usize,
    /// Marks are only worth finding once probes see no stray.
    pub keep_out: KeepOut,
    marking: std::vec::IntoIter<usize>,
}

impl Tree {
    pub fn new(rules: &Rules) -> Self {
        let islands = (0..rules.islands.len().max(1)).into_par_iter();
        let leaves = islands
            .filter_map(|island| Group::new(vec![Chunk::whole(island, rules)?], rules.tolerance, rules))
            .collect();
        let mut tree = Self {
            within: Vec::new(),
            straying: Vec::new(),
            cuts: 0,
            least_count: 2,
            keep_out: KeepOut::none(rules),
            marking: keep_out::counts_of_marks(rules).into_iter(),
        };
        tree.add(leaves, rules);
        tree
    }

    fn add(&mut self, leaves: Vec<Arc<Group>>, rules: &Rules) {
        let measured: Vec<_> = leaves.into_par_iter().map(|leaf| self.keep_out.measured(leaf, rules)).collect();
        for leaf in measured {
            if leaf.strain.is_over_line { self.straying.push(leaf) } else { self.within.push(leaf.group) }
        }
    }

    pub fn len(&self) -> usize {
        self.within.len() + self.straying.len()
    }

    pub fn share_within(&self) -> f64 {
        self.within.len() as f64 / self.len() as f64
    }

    pub fn leaves(&self) -> Vec<Arc<Group>> {
        self.within.iter().chain(self.straying.iter().map(|leaf| &leaf.group)).cloned().collect()
    }

    /// Cuts those pieces that are out of tolerance and have the most excess. False if none is out.
    /// `whole` is the solid's convex hull.
    pub fn grow(&mut self, whole: &Mesh, rules: &Rules) -> Result<bool> {
        rules.control.check()?;
        while self.straying.is_empty() {
            let Some(count) = self.marking.next() else { return Ok(false) };
            self.keep_out.mark_hollows(whole, count, rules);
            if self.marking.len() == 0 {
                self.keep_out.extend(super::floors::marks(rules));
            }
            let leaves = std::mem::take(&mut self.within);
            self.add(leaves, rules);
        }
        self.straying.sort_by_key(|leaf| Keyed(leaf.group.excess(rules), ()));
        let batch = (self.len().min(self.cuts + 1) / BATCH).max(2);
        let chosen = self.straying.split_off(self.straying.len().saturating_sub(batch));
        let chosen: Vec<_> = chosen.into_iter().map(|leaf| leaf.group).collect();
        self.cuts += chosen.len();
        self.add(halves(&chosen, &self.keep_out, rules), rules);

        // A count is hopeless if a flight's worth of cuts leaves as many pieces straying, or if far more cuts leave any.
        let served = self.cuts as f64 / rules.effort.cuts_per_hull;
        let hopeless = (served as usize).min(self.straying.len()).max((served / MOST_CUTS) as usize);
        self.least_count = self.least_count.max(hopeless + 1);
        Ok(true)
    }
}

/// Each of `groups` cut in two.
pub fn halves(groups: &[Arc<Group>], keep_out: &KeepOut, rules: &Rules) -> Vec<Arc<Group>> {
    let halve = |group: &Arc<Group>| {
        let cutter = Cutter::new(&[group], keep_out, rules);
        // No cut of a convex piece gains volume, so the search would shave off whatever its noise prefers.
        let plane = if group.probe(rules).is_short_of_vertices { cutter.halving() } else { cutter.first_cut() };
        let halves = Group::cut(&[group], &plane, rules);
        for half in halves.iter().flatten() {
            half.probe(rules);
        }
        halves
    };
    groups.par_iter().with_max_len(1).flat_map_iter(halve).flatten_iter().collect()
}

pub fn check_count(pieces: usize) -> Result<()> {
    if pieces <= limits::HULLS {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "the tolerance needs more than {} hulls; raise it or `--max-vertices`, or give `--max-hulls`",
        limits::HULLS
    )))
}
