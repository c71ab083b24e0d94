//! Fewer hulls at the same tolerance, by moving small bits of the solid from hull to hull.
//!
//! Cuts are flat and greedy, so most hulls could take more. In each pass the hulls, in a new order, each
//! take all the bits they can from those after them. That never adds a hull, and now and then empties
//! one (the iterated greedy colouring of Culberson, 1992).

use std::collections::BinaryHeap;

use itertools::Itertools;
use rayon::prelude::*;

use super::fence::{Fence, boundary_points, settle};
use super::{Rules, Wrapped, wrap};
use crate::Result;
use crate::cover::knob;
use crate::geom::bvh::Bvh;
use crate::geom::scan::{PointSet, Scan};
use crate::geom::{Aabb, Keyed, Matrix, Mesh, Point, distinct, spread_axes};
use crate::shape::union::Region;
use crate::shape::{Hull, Shape};
use crate::solid::{Piece, Plane, Solid};

/// Searches from different random orders, side by side.
const SEARCHES: usize = 2;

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
    let extremes = || {
        spread_axes(knob("X", 13.0) as usize)
            .flat_map(|axis| set.extent(&(tilt * axis)))
            .map(|extreme| extreme.point)
            .collect_vec()
    };
    (!points.is_empty()).then(|| Bit { extremes: distinct(&extremes()), points, bounds }).into_iter().collect()
}

struct Search<'a> {
    bits: &'a [Bit],
    neighbours: &'a [Vec<u32>],
    forbidden: Vec<Point>,
    /// The bits of each hull.
    groups: Vec<Vec<u32>>,
    rng: fastrand::Rng,
}

/// Hulls within the tolerance that are fewer than `groups`, if any are found. Each group is the pieces, with
/// their islands, of one hull that is within the tolerance. `whole` is the hull of the solid.
pub fn regroup(groups: Vec<Vec<(Piece, &Solid)>>, whole: &Mesh, rules: &Rules) -> Result<Option<Vec<Wrapped>>> {
    let area: f64 = rules.solid.skin().iter().map(|face| crate::geom::triangle::normal(face).norm() / 2.0).sum();
    let size = (knob("BS", 2.5) * rules.tolerance).max((area / knob("BN", 700.0)).sqrt());
    // Aiming inside the tolerance leaves room for what falls between the forbidden points.
    let distance = knob("D", 0.95) * rules.tolerance;
    let crumble_all = |pieces: Vec<(Piece, &Solid)>| {
        pieces.into_par_iter().flat_map_iter(|(piece, island)| crumble(piece, island, size)).collect::<Vec<_>>()
    };
    let whole = Shape::Hull(Hull::from_mesh(&wrap::with_few_vertices(whole, 64, &[])));
    let samples = ((knob("FS", 2.0) * area / distance.powi(2)) as usize).clamp(1000, 16_000);
    let (crumbs, forbidden): (Vec<Vec<Bit>>, _) = rayon::join(
        || groups.into_par_iter().map(crumble_all).collect(),
        || boundary_points(rules.solid, &Region::new(&whole), distance, samples),
    );
    let mut next = 0..;
    let groups = crumbs.iter().map(|bits| next.by_ref().take(bits.len()).collect_vec()).collect_vec();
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
    let search = |seed: usize| {
        let rng = fastrand::Rng::with_seed(seed as u64);
        Search { bits: &bits, neighbours: &neighbours, forbidden: forbidden.clone(), groups: groups.clone(), rng }
            .run(rules, distance)
    };
    let found: Vec<_> = (0..SEARCHES).into_par_iter().map(search).collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().min_by_key(Vec::len))
}

impl Search<'_> {
    fn run(mut self, rules: &Rules, distance: f64) -> Result<Option<Vec<Wrapped>>> {
        let (before, mut best) = (self.groups.len(), None);
        let t0 = std::time::Instant::now();
        let mut log = vec![];
        for pass in 0..knob("P", 12.0) as usize {
            rules.control.check()?;
            // Small groups last are emptied; small groups first grow, and shift the others along.
            match pass % knob("PM", 3.0) as usize {
                0 => self.groups.sort_by_key(|group| std::cmp::Reverse(group.len())),
                1 => self.groups.reverse(),
                _ => self.rng.shuffle(&mut self.groups),
            }
            self.groups = self.pass(true);
            log.push(self.groups.len());
            if best.as_ref().is_none_or(|best: &Vec<_>| self.groups.len() <= best.len()) {
                best = Some(self.groups.clone());
            }
        }
        self.groups = best.unwrap_or_default();
        let t1 = t0.elapsed();
        let mut proven = foldhash::HashMap::<Vec<u32>, Wrapped>::default();
        for _ in 0..knob("RR", 8.0) as usize {
            if self.groups.len() >= before {
                break;
            }
            let wrap = |group: &Vec<u32>| {
                let points = group.iter().flat_map(|&bit| &self.bits[bit as usize].points).copied().collect_vec();
                Some((group.clone(), rules.wrap(&wrap::solid_hull(&points, rules.thickness())?, &self.forbidden)))
            };
            let fresh: Vec<_> =
                self.groups.par_iter().filter(|group| !proven.contains_key(*group)).filter_map(wrap).collect();
            let stray =
                |wrapped: &Wrapped| Some((wrapped.verdict.err()?, Shape::Hull(Hull::from_mesh(&wrapped.outline))));
            let strays = fresh.iter().filter_map(|(_, wrapped)| stray(wrapped)).collect_vec();
            proven.extend(fresh.into_iter().filter(|(_, wrapped)| wrapped.verdict.is_ok()));
            log.push(1000 * strays.len() + self.groups.len());
            if strays.is_empty() {
                if knob("V", 0.0) > 0.0 {
                    eprintln!(
                        "{before} bits {} F {} {log:?} {t1:?} {:?}",
                        self.bits.len(),
                        self.forbidden.len(),
                        t0.elapsed()
                    );
                }
                return Ok(self.groups.iter().map(|group| proven.remove(group)).collect());
            }
            for (stray, outline) in strays {
                // If the cap on vertices let the point in, the hull has to recede from it all the same.
                let (height, outward) = outline.distance(&stray);
                let within = stray - outward * (height.max(0.0) + knob("RC", 0.08) * distance);
                self.forbidden.extend(
                    settle(rules.solid, stray, rules.solid.skin()[0][0], 0.97 * distance)
                        .into_iter()
                        .chain([stray, within]),
                );
            }
            // Hulls that are not proven shed bits, and the others take only those.
            self.groups.sort_by_key(|group| proven.contains_key(group));
            self.groups = self.pass(false);
        }
        if knob("V", 0.0) > 0.0 {
            eprintln!(
                "FAIL {before} bits {} F {} {log:?} {t1:?} {:?}",
                self.bits.len(),
                self.forbidden.len(),
                t0.elapsed()
            );
        }
        Ok(None)
    }

    /// Builds each group again, in order. It keeps what it can of its bits that are still free, then spreads
    /// to those that an earlier group dropped and, if `is_greedy`, to those of later groups.
    fn pass(&self, is_greedy: bool) -> Vec<Vec<u32>> {
        let (mut is_taken, mut is_dropped) = (vec![false; self.bits.len()], vec![false; self.bits.len()]);
        let extremes =
            |bits: &[u32]| bits.iter().flat_map(|&bit| &self.bits[bit as usize].extremes).copied().collect_vec();
        let (mut groups, mut queue) =
            (Vec::new(), self.groups.iter().cloned().collect::<std::collections::VecDeque<_>>());
        while let Some(mut members) = queue.pop_front() {
            members.retain(|&bit| !is_taken[bit as usize]);
            if members.is_empty() {
                continue;
            }
            let middle = members.iter().map(|&bit| self.bits[bit as usize].bounds.center()).sum::<Point>()
                / members.len() as f64;
            let nearness = |bit: u32| -(self.bits[bit as usize].bounds.center() - middle).norm_squared();
            let mut fence = Fence::new(&self.forbidden);
            if !fence.admit(&extremes(&members)) {
                let (kept, mut dropped): (Vec<_>, Vec<_>) = members
                    .iter()
                    .sorted_by(|&&a, &&b| nearness(b).total_cmp(&nearness(a)))
                    .partition(|&&bit| fence.admit(&extremes(&[bit])));
                // A bit that breaks the fence on its own was proven in its first hull, so it can stand alone.
                members = if kept.is_empty() { dropped.pop().into_iter().collect() } else { kept };
                dropped.iter().for_each(|&bit| is_dropped[bit as usize] = true);
                queue.push_back(dropped);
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
            groups.push(members);
        }
        groups
    }
}
