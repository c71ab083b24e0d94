//! Fewer hulls at the same tolerance, by moving small bits of the solid from hull to hull.
//!
//! Cuts are flat and greedy, so most hulls could take more. In each pass the hulls, in a new order, each
//! take all the bits they can from those after them. That never adds a hull, and now and then empties
//! one (the iterated greedy colouring of Culberson, 1992).

use std::collections::BinaryHeap;

use itertools::Itertools;
use rayon::prelude::*;

use super::fence::{Fence, boundary_points};
use super::{Rules, Wrapped};
use crate::Result;
use crate::geom::bvh::Bvh;
use crate::geom::scan::{PointSet, Scan};
use crate::geom::{Aabb, Keyed, Matrix, Mesh, Point, distinct, spread_axes};
use crate::shape::union::Region;
use crate::shape::{Hull, Shape};
use crate::solid::{Piece, Plane, Solid, wrap};

/// Searches from different random orders, side by side.
const SEARCHES: usize = 2;
const MOST_PASSES: usize = 8;
const IDLE_PASSES: usize = 3;
/// Rounds in which a hull that fails its proof sheds bits. After them it is halved.
const MOST_REPAIRS: usize = 3;
/// A bit is this many tolerances long, unless the skin would then have more than about this many.
const BIT_SIZE: f64 = 2.5;
const MOST_BITS: f64 = 700.0;

/// A small piece of the solid.
struct Bit {
    /// Their hull holds it.
    points: Vec<Point>,
    /// The few of them that stick out most.
    extremes: Vec<Point>,
    bounds: Aabb,
}

/// Halves a piece until the bits of its skin are no longer than `size`.
fn crumble(mut piece: Piece, island: &Solid, size: f64) -> Vec<Bit> {
    let corners = piece.inner_corners(island).collect_vec();
    let bounds = Aabb::around(piece.points.iter().chain(&corners).copied());
    if bounds.size() > if piece.points.is_empty() { 3.0 * size } else { size } {
        let [back, front] = piece.split(&Plane::halving(&bounds));
        let (mut back, front) = crate::geom::join_if(
            piece.points.len() > 500,
            || crumble(back, island, size),
            || crumble(front, island, size),
        );
        back.extend(front);
        return back;
    }
    let points = [distinct(&piece.points), corners].concat();
    let set: PointSet = points.iter().copied().collect();
    let tilt = Matrix::new(0.8, 0.6, 0.0, -0.36, 0.48, 0.8, 0.48, -0.64, 0.6);
    let extremes =
        || spread_axes(13).flat_map(|axis| set.extent(&(tilt * axis))).map(|extreme| extreme.point).collect_vec();
    (!points.is_empty()).then(|| Bit { extremes: distinct(&extremes()), points, bounds }).into_iter().collect()
}

/// The bits of one hull.
#[derive(Clone, Default)]
struct Group {
    bits: Vec<u32>,
    /// Points that this hull alone must keep out, learnt from proofs that failed.
    taboo: Vec<Point>,
}

struct Search<'a> {
    bits: &'a [Bit],
    neighbours: &'a [Vec<u32>],
    forbidden: Vec<Point>,
    groups: Vec<Group>,
    rng: fastrand::Rng,
}

/// Hulls within the tolerance that are fewer than `groups`, if any are found. Each group is the pieces, with
/// their islands, of one hull that is within the tolerance. `whole` is the hull of the solid.
pub fn regroup(groups: Vec<Vec<(Piece, &Solid)>>, whole: &Mesh, rules: &Rules) -> Result<Option<Vec<Wrapped>>> {
    let area: f64 = rules.solid.skin().iter().map(|face| crate::geom::triangle::normal(face).norm() / 2.0).sum();
    let size = (BIT_SIZE * rules.tolerance).max((area / MOST_BITS).sqrt());
    // Aiming inside the tolerance leaves room for what falls between the forbidden points.
    let distance = 0.94 * rules.tolerance;
    let crumble_all = |pieces: Vec<(Piece, &Solid)>| {
        pieces.into_par_iter().flat_map_iter(|(piece, island)| crumble(piece, island, size)).collect::<Vec<_>>()
    };
    let whole = Shape::Hull(Hull::from_mesh(&wrap::with_few_vertices(whole, 64, &[])));
    let samples = ((2.0 * area / distance.powi(2)) as usize).clamp(1000, 16_000);
    let (crumbs, forbidden): (Vec<Vec<Bit>>, _) = rayon::join(
        || groups.into_par_iter().map(crumble_all).collect(),
        || boundary_points(rules.solid, &Region::new(&whole), distance, samples),
    );
    let mut next = 0..;
    let groups = crumbs
        .iter()
        .map(|bits| Group { bits: next.by_ref().take(bits.len()).collect(), taboo: Vec::new() })
        .collect_vec();
    let bits = crumbs.into_iter().flatten().collect_vec();
    let tree = Bvh::new(bits.len(), |bit| bits[bit].bounds);
    let near = |bit: &Bit| {
        let (reach, mut found) = (bit.bounds.grown(0.2 * size), Vec::new());
        tree.for_each(
            |bounds| bounds.meets(&reach),
            |other| found.extend(bits[other].bounds.meets(&reach).then_some(other as u32)),
        );
        found
    };
    let neighbours: Vec<Vec<u32>> = bits.par_iter().map(near).collect();
    let moved_out = |by: f64| forbidden.iter().map(|(point, away)| point + away * by).collect();
    let search = |seed: usize| {
        let rng = fastrand::Rng::with_seed(seed as u64);
        let mut search =
            Search { bits: &bits, neighbours: &neighbours, forbidden: moved_out(0.0), groups: groups.clone(), rng };
        search.shuffle_bits(rules, seed).map(|()| search)
    };
    let searches: Vec<Search> = (0..SEARCHES).into_par_iter().map(search).collect::<Result<_>>()?;
    let Some(best) = searches.into_iter().min_by_key(|search| search.groups.len()) else { return Ok(None) };
    // The room that was left lets hulls take what their neighbours have to give up.
    Search { forbidden: moved_out(0.99 * rules.tolerance - distance), ..best }.prove(rules, groups.len())
}

impl Search<'_> {
    /// Runs passes until several in a row have emptied no hull. `phase` picks the first order.
    fn shuffle_bits(&mut self, rules: &Rules, phase: usize) -> Result<()> {
        let (mut best, mut idle) = (self.groups.clone(), 0);
        for pass in phase..phase + MOST_PASSES {
            rules.control.check()?;
            // Small groups last are emptied; small groups first grow, and shift the others along.
            match pass % 3 {
                0 => self.groups.sort_by_key(|group| std::cmp::Reverse(group.bits.len())),
                1 => self.groups.reverse(),
                _ => self.rng.shuffle(&mut self.groups),
            }
            self.groups = self.pass(true);
            // The first to reach a count is the least stretched.
            (best, idle) = if self.groups.len() < best.len() { (self.groups.clone(), 0) } else { (best, idle + 1) };
            if idle == IDLE_PASSES {
                break;
            }
        }
        self.groups = best;
        Ok(())
    }

    /// The groups' hulls, once all are proven within the tolerance, if they are still fewer than `to_beat`.
    fn prove(mut self, rules: &Rules, to_beat: usize) -> Result<Option<Vec<Wrapped>>> {
        let mut proven = foldhash::HashMap::<Vec<u32>, Wrapped>::default();
        for repair in 0..MOST_REPAIRS + 3 {
            rules.control.check()?;
            if self.groups.len() >= to_beat {
                break;
            }
            let attempt = |group: &mut Group| {
                let points = group.bits.iter().flat_map(|&bit| &self.bits[bit as usize].points).copied().collect_vec();
                let wrapped = rules.wrap(
                    &wrap::solid_hull(&points, rules.thickness())?,
                    &[&group.taboo[..], &self.forbidden].concat(),
                );
                let Err(stray) = wrapped.verdict else { return Some((group.bits.clone(), wrapped)) };
                // Even if only the cap on vertices let the point in, the hull has to recede from it.
                let (height, outward) = Shape::Hull(Hull::from_mesh(&wrapped.outline)).distance(&stray);
                let depth = height.max(0.0) + 0.05 * (1 + group.taboo.len()) as f64 * rules.tolerance;
                group.taboo.extend([stray, stray - outward * depth]);
                None
            };
            let fresh: Vec<_> = self
                .groups
                .par_iter_mut()
                .filter(|group| !proven.contains_key(&group.bits))
                .filter_map(attempt)
                .collect();
            proven.extend(fresh);
            if self.groups.iter().all(|group| proven.contains_key(&group.bits)) {
                return Ok(self.groups.iter().map(|group| proven.remove(&group.bits)).collect());
            }
            if repair < MOST_REPAIRS {
                // Hulls that are not proven shed bits, and the others take only those.
                self.groups.sort_by_key(|group| proven.contains_key(&group.bits));
                self.groups = self.pass(false);
            } else {
                let halve = |group: &Group| {
                    if proven.contains_key(&group.bits) { vec![group.clone()] } else { self.halves(group) }
                };
                self.groups = self.groups.iter().flat_map(halve).collect();
            }
        }
        Ok(None)
    }

    fn halves(&self, group: &Group) -> Vec<Group> {
        let center = |bit: &u32| self.bits[*bit as usize].bounds.center();
        let plane = Plane::halving(&Aabb::around(group.bits.iter().map(center)));
        let halves: (Vec<u32>, _) = group.bits.iter().partition(|bit| plane.height(&center(bit)) > 0.0);
        [halves.0, halves.1]
            .into_iter()
            .filter(|bits| !bits.is_empty())
            .map(|bits| Group { bits, taboo: Vec::new() })
            .collect()
    }

    /// Builds each group again, in order. It keeps what it can of its bits that are still free, then spreads
    /// to those that an earlier group dropped and, if `is_greedy`, to those of later groups.
    fn pass(&self, is_greedy: bool) -> Vec<Group> {
        let (mut is_taken, mut is_dropped) = (vec![false; self.bits.len()], vec![false; self.bits.len()]);
        let extremes =
            |bits: &[u32]| bits.iter().flat_map(|&bit| &self.bits[bit as usize].extremes).copied().collect_vec();
        let mut queue = self.groups.iter().cloned().collect::<std::collections::VecDeque<_>>();
        let mut groups = Vec::new();
        while let Some(Group { bits: mut members, taboo }) = queue.pop_front() {
            members.retain(|&bit| !is_taken[bit as usize]);
            if members.is_empty() {
                continue;
            }
            let middle = members.iter().map(|&bit| self.bits[bit as usize].bounds.center()).sum::<Point>()
                / members.len() as f64;
            let nearness = |bit: u32| -(self.bits[bit as usize].bounds.center() - middle).norm_squared();
            let mut fence = Fence::new([&self.forbidden[..], &taboo].concat());
            if !fence.admit(&extremes(&members)) {
                let (kept, mut dropped): (Vec<_>, Vec<_>) = members
                    .iter()
                    .sorted_by(|&&a, &&b| nearness(b).total_cmp(&nearness(a)))
                    .partition(|&&bit| fence.admit(&extremes(&[bit])));
                // A bit that breaks the fence on its own was proven in its first hull, so it can stand alone.
                members = if kept.is_empty() { dropped.pop().into_iter().collect() } else { kept };
                dropped.iter().for_each(|&bit| is_dropped[bit as usize] = true);
                queue.push_back(Group { bits: dropped, taboo: Vec::new() });
            }
            members.iter().for_each(|&bit| is_taken[bit as usize] = true);
            let (mut is_tried, mut frontier, mut spread) = (is_taken.clone(), BinaryHeap::new(), 0);
            loop {
                for &neighbour in members[spread..].iter().flat_map(|&bit| &self.neighbours[bit as usize]) {
                    if !std::mem::replace(&mut is_tried[neighbour as usize], true)
                        && (is_greedy || is_dropped[neighbour as usize])
                    {
                        frontier.push(Keyed(nearness(neighbour), neighbour));
                    }
                }
                spread = members.len();
                let Some(Keyed(_, bit)) = frontier.pop() else { break };
                if fence.admit(&self.bits[bit as usize].extremes) {
                    is_taken[bit as usize] = true;
                    members.push(bit);
                }
            }
            members.sort_unstable();
            groups.push(Group { bits: members, taboo });
        }
        groups
    }
}
