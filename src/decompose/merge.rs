//! Joining hulls again, the pair that adds the least volume first. Hulls may overlap.

use std::collections::BinaryHeap;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Rules, Wrapped};
use crate::Result;
use crate::geom::hull::convex_hull;
use crate::geom::{Aabb, Keyed, Mesh};

/// Each hull is tried with this many of its nearest.
const NEIGHBOURS: usize = 10;

struct Merger<'a> {
    rules: &'a Rules<'a>,
    /// A hull that has been merged is gone, and the result goes at the end.
    hulls: Vec<Option<(Wrapped, Aabb)>>,
    count: usize,
    /// By the volume that they save, which is usually negative.
    pairs: BinaryHeap<Keyed<[usize; 2]>>,
}

/// Merges wherever the result is still within the tolerance, then until there are at most `most` hulls.
pub fn merge(hulls: Vec<Wrapped>, rules: &Rules, most: usize) -> Result<Vec<Wrapped>> {
    let all_within = hulls.iter().all(|hull| hull.verdict.is_ok());
    let (count, hulls) = (
        hulls.len(),
        hulls
            .into_iter()
            .map(|hull| (hull.outline.bounds(), hull))
            .map(|(bounds, hull)| Some((hull, bounds)))
            .collect(),
    );
    let mut merger = Merger { rules, hulls, count, pairs: BinaryHeap::new() };
    // When the cap binds, volume decides first: merges that are merely within the tolerance could waste it.
    if !all_within {
        merger.down_to(most)?;
    }
    merger.within_tolerance()?;
    merger.down_to(most)?;
    Ok(merger.hulls.into_iter().flatten().map(|(hull, _)| hull).collect())
}

impl Merger<'_> {
    fn joined(&self, [a, b]: [usize; 2]) -> Option<(Mesh, f64)> {
        let (a, b) = (&self.hulls[a].as_ref()?.0.outline, &self.hulls[b].as_ref()?.0.outline);
        let hull = convex_hull(&[a.vertices(), b.vertices()].concat())?;
        let saved = a.volume() + b.volume() - hull.volume();
        Some((hull, saved))
    }

    /// Queues each of the hulls from `first` on with its neighbours. Two stubs may join through a third hull, so
    /// distance alone rules no pair out.
    fn propose(&mut self, first: usize) {
        let present = || self.hulls.iter().enumerate().filter_map(|(index, slot)| Some((index, slot.as_ref()?.1)));
        let near = present().filter(|&(index, _)| index >= first).flat_map(|(index, own)| {
            let others = present().filter(move |(other, _)| *other != index);
            let remoteness = |(other, bounds): (usize, Aabb)| {
                Keyed(bounds.gap(&own) + 0.1 * (bounds.center() - own.center()).norm(), other)
            };
            others
                .map(remoteness)
                .k_smallest(NEIGHBOURS)
                .map(move |Keyed(_, other)| [index.min(other), index.max(other)])
                .collect_vec()
        });
        let scored: Vec<_> = near
            .sorted()
            .dedup()
            .collect_vec()
            .into_par_iter()
            .filter_map(|pair| Some(Keyed(self.joined(pair)?.1, pair)))
            .collect();
        self.pairs.extend(scored);
    }

    fn replace(&mut self, pair: [usize; 2], mut hull: Wrapped) {
        hull.pieces =
            pair.into_iter().filter_map(|index| self.hulls[index].take()).flat_map(|(old, _)| old.pieces).collect();
        let bounds = hull.outline.bounds();
        self.hulls.push(Some((hull, bounds)));
        self.count -= 1;
        self.propose(self.hulls.len() - 1);
    }

    fn within_tolerance(&mut self) -> Result<()> {
        self.pairs.clear();
        self.propose(0);
        while let Some(Keyed(_, pair)) = self.pairs.pop() {
            self.rules.control.check()?;
            let is_within = |index: usize| self.hulls[index].as_ref().is_some_and(|(hull, _)| hull.verdict.is_ok());
            let joined = pair
                .into_iter()
                .all(is_within)
                .then(|| self.joined(pair))
                .flatten()
                .filter(|(hull, _)| !self.rules.plainly_strays(hull));
            if let Some(hull) = joined.map(|(hull, _)| self.rules.wrap(&hull, &[])).filter(|hull| hull.verdict.is_ok())
            {
                self.replace(pair, hull);
            }
        }
        Ok(())
    }

    fn down_to(&mut self, most: usize) -> Result<()> {
        while self.count > most {
            self.rules.control.check()?;
            let Some(Keyed(_, pair)) = self.pairs.pop() else {
                self.propose(0);
                continue;
            };
            if let Some((hull, _)) = self.joined(pair) {
                self.replace(pair, self.rules.wrap(&hull, &[]));
            }
        }
        Ok(())
    }
}
