//! Redrawing the border between two groups: they are cut apart anew, by a plane that has slid to a better place.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::cut::Cutter;
use super::group::{Group, total_bulk};
use super::join::{disjoint, ids, near_pairs};
use super::keep_out::KeepOut;
use super::rules::Rules;
use crate::Result;
use crate::geom::{Keyed, Point, Vector};
use crate::solid::Plane;

/// Groups touch if their gap is under this share of the smaller one's size.
const TOUCHING: f64 = 0.01;
/// A pair with less than this share of excess is left alone.
const EXACT: f64 = 1e-4;
/// A new border must promise this share of the pair's excess, since each cut leaves chips to carry along.
const LEAST_GAIN: f64 = 0.01;
/// Each visit to a pair makes it this much less urgent, so that all get a turn.
const FADING: f64 = 0.25;

/// The plane that parts two groups best, with the first behind it, if they all but touch.
pub fn between(a: &Group, b: &Group) -> Option<Plane> {
    let touching = TOUCHING * a.bounds.size().min(b.bounds.size());
    if a.bounds.gap(&b.bounds) > touching {
        return None;
    }
    let reach =
        |points: &[Point], normal: Vector| points.iter().map(|point| normal.dot(point)).fold(f64::MIN, f64::max);
    let apart = (b.bounds.center() - a.bounds.center()).try_normalize(0.0);
    let normals = a.normals().iter().copied().chain(b.normals().iter().map(|normal| -normal));
    let parted = |normal: Vector| {
        let (back, front) = (reach(a.outline.vertices(), normal), -reach(b.outline.vertices(), -normal));
        Keyed(front - back, Plane { normal, offset: (front + back) / 2.0 })
    };
    let Keyed(gap, plane) = normals.chain(apart).map(parted).max()?;
    (gap < touching).then_some(plane)
}

/// The two groups with a new border, if the sketch promises to gain `least_gain`.
pub fn redrawn(
    [a, b]: [&Group; 2],
    old: Plane,
    is_bold: bool,
    least_gain: f64,
    keep_out: &KeepOut,
    rules: &Rules,
) -> Option<[Arc<Group>; 2]> {
    let (plane, gain) = Cutter::new(&[a, b], keep_out, rules).new_border(old, is_bold);
    if gain <= least_gain {
        return None;
    }
    let [back, front] = Group::cut(&[a, b], &plane, rules);
    Some([back?, front?])
}

/// Redraws borders for less bulk. It remembers pairs of groups by their ids.
#[derive(Default)]
pub struct Relaxer {
    /// `None` where they do not touch, or where their border has been redrawn already.
    borders: HashMap<[usize; 2], Option<Plane>>,
}

impl Relaxer {
    /// It stops short of `least_bulk`. With marks to keep out, every hull stays within the tolerance.
    pub fn relax(
        &mut self,
        groups: &mut [Arc<Group>],
        rounds: usize,
        least_bulk: f64,
        keep_out: Option<&KeepOut>,
        rules: &Rules,
    ) -> Result<()> {
        let mut visits = HashMap::<[usize; 2], i32>::default();
        for _ in 0..rounds {
            rules.control.check()?;
            let visits_to = |pair: [usize; 2]| visits.get(&pair).copied().unwrap_or(0);
            let mut pairs = self.open_pairs(groups, rules);
            pairs.sort_by_cached_key(|&pair| Keyed(-excess(groups, pair, rules) * FADING.powi(visits_to(pair)), ()));
            let pairs = disjoint(pairs, groups.len(), usize::MAX);
            let improve = |&pair: &[usize; 2]| self.improved(groups, pair, visits_to(pair) == 0, keep_out, rules);
            let found: Vec<_> = pairs.par_iter().with_max_len(1).map(improve).collect();
            for (pair @ [a, b], new) in pairs.into_iter().zip(found) {
                *visits.entry(pair).or_default() += 1;
                if let Some(new) = new {
                    if total_bulk(groups) + total_bulk(&new) - groups[a].bulk - groups[b].bulk < least_bulk {
                        return Ok(());
                    }
                    [groups[a], groups[b]] = new;
                }
                self.borders.insert(ids(groups, pair), None);
            }
        }
        Ok(())
    }

    /// Those that have a border to redraw, and something to gain.
    fn open_pairs(&mut self, groups: &[Arc<Group>], rules: &Rules) -> Vec<[usize; 2]> {
        groups.par_iter().for_each(|group| _ = (group.probe(rules), group.normals()));
        let mut pairs = near_pairs(groups);
        pairs.retain(|&pair @ [a, b]| {
            excess(groups, pair, rules) > EXACT * (groups[a].bulk + groups[b].bulk)
                && self.borders.entry(ids(groups, pair)).or_insert_with(|| between(&groups[a], &groups[b])).is_some()
        });
        pairs
    }

    fn improved(
        &self,
        groups: &[Arc<Group>],
        pair @ [a, b]: [usize; 2],
        is_bold: bool,
        keep_out: Option<&KeepOut>,
        rules: &Rules,
    ) -> Option<[Arc<Group>; 2]> {
        let (old, least_gain) = (self.borders[&ids(groups, pair)]?, LEAST_GAIN * excess(groups, pair, rules));
        let nothing = KeepOut::none(rules);
        let new = redrawn([&groups[a], &groups[b]], old, is_bold, least_gain, keep_out.unwrap_or(&nothing), rules)?;
        let is_allowed = |group: &Arc<Group>| keep_out.is_none_or(|keep_out| keep_out.allows(group, rules));
        (total_bulk(&new) < groups[a].bulk + groups[b].bulk && new.iter().all(is_allowed)).then_some(new)
    }
}

fn excess(groups: &[Arc<Group>], [a, b]: [usize; 2], rules: &Rules) -> f64 {
    groups[a].excess(rules) + groups[b].excess(rules)
}
