//! The fewest hulls that are within the tolerance.
//!
//! Two groups are joined although their hull strays. Borders then move to pass that strain on to neighbours with room,
//! and the change is kept if none is left.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::border::{Relaxer, between, redrawn};
use super::finish::{self, Proven};
use super::group::Group;
use super::join::{Joiner, disjoint, ids};
use super::keep_out::{KeepOut, Strained};
use super::rules::Rules;
use super::tree::{Tree, check_count, halves};
use crate::Result;
use crate::geom::Keyed;
use crate::solid::Plane;

/// Rounds in which a hull that fails its proof may pass strain on. After them it is cut.
const GENTLE_REPAIRS: usize = 3;
/// An attempt ends after this many borders, or this many that gave no relief. Twice as many gain under 1%.
const MOST_REDRAWS: usize = 10;
const IDLE_REDRAWS: usize = 4;
/// A new border must promise to take off this share of the pair's strain.
const LEAST_RELIEF: f64 = 0.05;
/// Among fewer groups than this, one hull matters enough to look for wholly new borders too.
const FEW_GROUPS: usize = 40;

pub struct Fewest {
    keep_out: KeepOut,
    joiner: Joiner,
    least_count: usize,
    pub groups: Vec<Arc<Group>>,
}

/// Groups that take the place of others.
struct Change {
    gone: Vec<usize>,
    new: Vec<Arc<Group>>,
}

impl Fewest {
    /// From a tree that has stopped growing.
    pub fn new(tree: Tree) -> Self {
        let (groups, least_count) = (tree.leaves(), tree.least_count);
        Self { keep_out: tree.keep_out, joiner: Joiner::default(), least_count, groups }
    }

    pub fn join(&mut self, rules: &Rules) -> Result<()> {
        self.joiner.within_tolerance(&mut self.groups, self.least_count, &self.keep_out, rules)
    }

    /// Does without one hull after another, until too many attempts have failed.
    pub fn squeeze(&mut self, rules: &Rules) -> Result<()> {
        let mut has_failed = HashSet::<[usize; 2]>::default();
        let allowed = rules.effort.failures * self.groups.len().max(10) / 10;
        let mut attempts = 0;
        while has_failed.len() < allowed && attempts < rules.effort.attempts && self.groups.len() > self.least_count {
            rules.control.check()?;
            let ids = |pair: &[usize; 2]| ids(&self.groups, *pair);
            let offers = self.joiner.offers(&self.groups, &self.keep_out, rules);
            let untried = offers.into_iter().map(|(pair, _)| pair).filter(|pair| !has_failed.contains(&ids(pair)));
            let batch = (self.groups.len() / 8).max(2).min(self.groups.len() - self.least_count);
            let pairs = disjoint(untried, self.groups.len(), batch);
            attempts += pairs.len();
            if pairs.is_empty() {
                break;
            }
            let attempt = |&[a, b]: &[usize; 2]| {
                let joined = Group::joined(&self.groups[a], &self.groups[b], rules);
                self.eased(joined, ids(&[a, b]).into(), rules)
            };
            let changes: Vec<_> = pairs.par_iter().with_max_len(1).map(attempt).collect();
            has_failed
                .extend(pairs.iter().zip(&changes).filter(|(_, change)| change.is_none()).map(|(pair, _)| ids(pair)));
            for change in changes.into_iter().flatten() {
                self.apply(change);
            }
            self.join(rules)?;
        }
        Ok(())
    }

    /// Redraws borders for less volume.
    pub fn tighten(&mut self, rules: &Rules) -> Result<()> {
        Relaxer::default().relax(&mut self.groups, rules.effort.rounds / 4, 0.0, Some(&self.keep_out), rules)
    }

    /// Unless an earlier change has taken one of its groups. Tells whether it did.
    fn apply(&mut self, Change { gone, new }: Change) -> bool {
        let is_possible = gone.iter().all(|&id| self.groups.iter().any(|group| group.id == id));
        if is_possible {
            self.groups.retain(|group| !gone.contains(&group.id));
            self.groups.extend(new);
        }
        is_possible
    }

    /// Puts `group` in the place of those that are `gone`, and redraws borders until no hull is over the line.
    fn eased(&self, group: Arc<Group>, mut gone: Vec<usize>, rules: &Rules) -> Option<Change> {
        let mut new = vec![self.keep_out.measured(group, rules)];
        let mut is_tried = HashSet::<[usize; 2]>::default();
        let mut idle = 0;
        for _ in 0..MOST_REDRAWS {
            let untouched = self.groups.iter().filter(|group| !gone.contains(&group.id));
            let others = untouched.chain(new.iter().map(|own| &own.group)).collect_vec();
            let over = new.iter().filter(|own| own.strain.is_over_line);
            let mut worst_first = over.sorted_by_key(|own| Keyed(-own.strain.cost, ()));
            let next = worst_first.find_map(|own| Some((own.clone(), nearest_border(own, &others, &is_tried)?)));
            let Some((own, (other, plane))) = next else { break };
            let other = self.keep_out.measured(other, rules);
            is_tried.extend([[own.group.id, other.group.id], [other.group.id, own.group.id]]);
            let before = own.strain.cost + other.strain.cost;
            let pair = redrawn(
                [&own.group, &other.group],
                plane,
                self.groups.len() < FEW_GROUPS,
                LEAST_RELIEF * before,
                &self.keep_out,
                rules,
            );
            let better = pair.map(|pair| pair.map(|group| self.keep_out.measured(group, rules))).filter(|[a, b]| {
                a.strain.cost + b.strain.cost < before || !(a.strain.is_over_line || b.strain.is_over_line)
            });
            let Some([a, b]) = better else {
                idle += 1;
                if idle >= IDLE_REDRAWS {
                    break;
                }
                continue;
            };
            if new.iter().all(|kept| kept.group.id != other.group.id) {
                gone.push(other.group.id);
            }
            new.retain(|kept| ![own.group.id, other.group.id].contains(&kept.group.id));
            new.extend([a, b]);
        }
        let is_within = new.iter().all(|own| !own.strain.is_over_line);
        is_within.then(|| Change { gone, new: new.into_iter().map(|own| own.group).collect() })
    }

    /// The hulls, each proven to be within the tolerance. Where a proof fails, its stray point becomes a mark.
    pub fn prove(&mut self, rules: &Rules) -> Result<Vec<Proven>> {
        // A cap below this many hulls has gone without the proof.
        self.least_count = self.groups.len();
        let mut proven = HashMap::<usize, Proven>::default();
        for repair in 0.. {
            rules.control.check()?;
            let open = self.groups.iter().filter(|group| !proven.contains_key(&group.id)).cloned().collect_vec();
            let verdicts: Vec<_> =
                open.par_iter().with_max_len(1).map(|group| finish::proven(group, &self.keep_out, rules)).collect();
            let mut refuted = Vec::new();
            let mut marks = Vec::new();
            for (group, verdict) in open.into_iter().zip(verdicts) {
                match verdict {
                    Ok(hull) => _ = proven.insert(group.id, hull),
                    Err(found) => {
                        refuted.push(group);
                        marks.extend(found);
                    }
                }
            }
            if refuted.is_empty() {
                break;
            }
            self.keep_out.extend(marks);
            self.repair(refuted, repair < GENTLE_REPAIRS, rules)?;
        }
        Ok(self.groups.iter().filter_map(|group| proven.remove(&group.id)).collect())
    }

    fn repair(&mut self, refuted: Vec<Arc<Group>>, is_gentle: bool, rules: &Rules) -> Result<()> {
        let ease = |group: &Arc<Group>| {
            let change = is_gentle.then(|| self.eased(group.clone(), vec![group.id], rules)).flatten();
            change.filter(|change| change.gone.len() > 1)
        };
        let changes: Vec<_> = refuted.par_iter().with_max_len(1).map(ease).collect();
        let mut stuck = Vec::new();
        for (group, change) in refuted.into_iter().zip(changes) {
            match change {
                Some(change) => _ = self.apply(change),
                None => stuck.push(group),
            }
        }
        stuck.retain(|group| self.apply(Change { gone: vec![group.id], new: Vec::new() }));
        self.groups.extend(halves(&stuck, &self.keep_out, rules));
        check_count(self.groups.len())?;
        if is_gentle && !stuck.is_empty() {
            self.joiner = Joiner::default();
            self.join(rules)?;
        }
        Ok(())
    }
}

/// Of the `others` that touch `own` and have not been tried with it, the one nearest to its worst mark, and their border.
fn nearest_border(
    own: &Strained,
    others: &[&Arc<Group>],
    is_tried: &HashSet<[usize; 2]>,
) -> Option<(Arc<Group>, Plane)> {
    let worst = own.strain.worst.unwrap_or(own.group.bounds.center());
    let remoteness =
        |other: &Group| other.core.points.iter().map(|point| (point - worst).norm()).fold(f64::MAX, f64::min);
    let untried =
        others.iter().filter(|other| other.id != own.group.id && !is_tried.contains(&[own.group.id, other.id]));
    let borders = untried.filter_map(|&other| Some((other.clone(), between(&own.group, other)?)));
    borders.min_by_key(|(other, _)| Keyed(remoteness(other), ()))
}
