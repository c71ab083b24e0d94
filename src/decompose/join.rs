//! Joining groups, the pair that adds the least first. Hulls may overlap.

use std::collections::BinaryHeap;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::group::{Group, bulk};
use super::keep_out::KeepOut;
use super::rules::Rules;
use crate::Result;
use crate::geom::Keyed;
use crate::geom::bvh::Bvh;
use crate::geom::hull::convex_hull;

/// Each group is tried with this many of its nearest.
const NEIGHBOURS: usize = 6;
/// One in this many of the joins that are left is made at a time, side by side.
const BATCH: usize = 4;

/// Pairs of groups that are near each other, by their indices. Two stubs may join through a third hull, so distance
/// alone rules no pair out.
pub fn near_pairs(groups: &[Arc<Group>]) -> Vec<[usize; 2]> {
    let tree = Bvh::new(groups.len(), |group| groups[group].bounds);
    let nearest = |own: usize| {
        let bounds = &groups[own].bounds;
        let mut nearest = BinaryHeap::new();
        let visit = |other: usize, _| {
            let theirs = &groups[other].bounds;
            if other != own {
                nearest.push(Keyed(bounds.gap(theirs) + 0.1 * (bounds.center() - theirs.center()).norm(), other));
            }
            if nearest.len() > NEIGHBOURS {
                nearest.pop();
            }
            nearest.peek().filter(|_| nearest.len() == NEIGHBOURS).map_or(f64::INFINITY, |farthest| farthest.0)
        };
        tree.minimize(f64::INFINITY, |node| node.gap(bounds), visit);
        nearest.into_iter().map(move |Keyed(_, other)| [own.min(other), own.max(other)])
    };
    (0..groups.len()).flat_map(nearest).sorted().dedup().collect()
}

/// What joining two groups would come to.
#[derive(Clone, Copy)]
pub struct Offer {
    /// In bulk and strain.
    pub cost: f64,
    pub is_over_line: bool,
    /// From their outlines, and not only their cores.
    is_exact: bool,
}

/// Remembers the offers that it has worked out.
#[derive(Clone, Default)]
pub struct Joiner {
    offers: HashMap<[usize; 2], Offer>,
}

pub fn ids(groups: &[Arc<Group>], pair: [usize; 2]) -> [usize; 2] {
    pair.map(|index| groups[index].id)
}

/// The first `most` of `pairs` that share no group.
pub fn disjoint(pairs: impl IntoIterator<Item = [usize; 2]>, groups: usize, most: usize) -> Vec<[usize; 2]> {
    let mut is_taken = vec![false; groups];
    let take = |&[a, b]: &[usize; 2]| {
        let is_free = !is_taken[a] && !is_taken[b];
        if is_free {
            (is_taken[a], is_taken[b]) = (true, true);
        }
        is_free
    };
    pairs.into_iter().filter(take).take(most).collect()
}

/// Puts each group in the place of its pair. The rest keep their order.
fn replace(groups: &mut Vec<Arc<Group>>, joined: Vec<([usize; 2], Arc<Group>)>) {
    let mut is_gone = vec![false; groups.len()];
    for ([a, b], group) in joined {
        (groups[a], is_gone[b]) = (group, true);
    }
    let mut is_gone = is_gone.into_iter();
    groups.retain(|_| is_gone.next() == Some(false));
}

impl Joiner {
    /// The near pairs, the cheapest first.
    pub fn offers(&mut self, groups: &[Arc<Group>], keep_out: &KeepOut, rules: &Rules) -> Vec<([usize; 2], Offer)> {
        let estimate = |pair: [usize; 2]| {
            let [a, b] = pair.map(|index| &groups[index].core);
            let Some(hull) = convex_hull(&[&a.points[..], &b.points].concat()) else {
                return Offer { cost: 0.0, is_over_line: false, is_exact: false };
            };
            let strain = keep_out.strain_of(&hull);
            let cost = bulk(&hull, rules) - a.bulk - b.bulk + strain.cost;
            Offer { cost, is_over_line: strain.is_over_line, is_exact: false }
        };
        let pairs = near_pairs(groups);
        let unknown = pairs.iter().copied().filter(|&pair| !self.offers.contains_key(&ids(groups, pair))).collect_vec();
        self.offers.extend(unknown.into_par_iter().map(|pair| (ids(groups, pair), estimate(pair))).collect::<Vec<_>>());
        let offers = pairs.into_iter().map(|pair| (pair, self.offers[&ids(groups, pair)]));
        offers.sorted_by_key(|(_, offer)| Keyed(offer.cost, ())).collect()
    }

    /// Joins until there are `most` groups, by bulk alone.
    pub fn down_to(&mut self, groups: &mut Vec<Arc<Group>>, most: usize, rules: &Rules) -> Result<()> {
        let keep_out = KeepOut::none(rules);
        while groups.len() > most {
            rules.control.check()?;
            let offers = self.offers(groups, &keep_out, rules);
            let batch = (groups.len() - most).div_ceil(BATCH);
            let bar = offers.get(batch).map_or(f64::INFINITY, |(_, offer)| offer.cost);
            let pairs = disjoint(offers.iter().take(batch).map(|(pair, _)| *pair), groups.len(), batch);
            let mut accepted = Vec::new();
            for (pair @ [a, b], joined) in joined(groups, pairs, rules) {
                let cost = joined.bulk - groups[a].bulk - groups[b].bulk;
                let known = self.offers.insert(ids(groups, pair), Offer { cost, is_over_line: false, is_exact: true });
                if cost <= bar || known.is_some_and(|known| known.is_exact) {
                    accepted.push((pair, joined));
                }
            }
            replace(groups, accepted);
        }
        Ok(())
    }

    /// Joins wherever the result seems to be within the tolerance, but leaves at least `least` groups.
    pub fn within_tolerance(
        &mut self,
        groups: &mut Vec<Arc<Group>>,
        least: usize,
        keep_out: &KeepOut,
        rules: &Rules,
    ) -> Result<()> {
        while groups.len() > least {
            rules.control.check()?;
            let offers = self.offers(groups, keep_out, rules);
            let open = offers.iter().filter(|(_, offer)| !offer.is_over_line).map(|(pair, _)| *pair).collect_vec();
            if open.is_empty() {
                break;
            }
            let cheapest = open.iter().copied().take(open.len().div_ceil(BATCH).max(2));
            let mut joined = joined(groups, disjoint(cheapest, groups.len(), groups.len() - least), rules);
            let verdicts: Vec<bool> = joined.par_iter().map(|(_, group)| keep_out.allows(group, rules)).collect();
            for (pair, _) in &joined {
                self.offers.entry(ids(groups, *pair)).and_modify(|offer| offer.is_over_line = true);
            }
            let mut verdicts = verdicts.into_iter();
            joined.retain(|_| verdicts.next() == Some(true));
            replace(groups, joined);
        }
        Ok(())
    }
}

fn joined(groups: &[Arc<Group>], pairs: Vec<[usize; 2]>, rules: &Rules) -> Vec<([usize; 2], Arc<Group>)> {
    pairs.into_par_iter().map(|[a, b]| ([a, b], Group::joined(&groups[a], &groups[b], rules))).collect()
}
