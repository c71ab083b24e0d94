//! The primitives that a part seems to be made of, and ever fewer of them.
//!
//! Each convex patch of the surface gets a primitive. The two whose joint shape adds the least volume outside the solid
//! are then joined, again and again (as in Knodt and Gao's convex primitive decomposition), so one pass gives every count.

mod cluster;
mod patches;
mod round;

use std::collections::BinaryHeap;

use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

pub use cluster::outside;
pub use patches::Patch;

use super::around::Maker;
use super::layout::Layout;
use super::rules::Rules;
use crate::geom::Keyed;
use crate::shape::{Primitive, Shape};
use crate::{Control, Result};
use cluster::Cluster;

/// Smaller patches are left to Adam.
const MOST_PATCHES: usize = 640;
/// Each cluster is tried with this many others.
const PARTNERS: usize = 4;
/// Joins are free while all together add less than this share of the solid's volume.
const FREE: f64 = 2e-3;
/// The levels that are tried for one count. A mirror can spoil one.
const LEVELS: usize = 3;
/// A part is taken for a blob, and has no structure, if one patch that is not convex has this share of its area.
const BLOB: f64 = 0.7;

/// The patches that shapes of `kinds` are found from.
pub fn patches(rules: &Rules, kinds: &[Primitive]) -> Vec<Patch> {
    let are_flush = kinds.iter().any(|kind| kind.can_stand());
    let patches = patches::patches(&rules.subject.body, are_flush, MOST_PATCHES);
    let area = |patch: &Patch| patch.0.iter().map(|facet| facet.normal.norm()).sum::<f64>();
    let total: f64 = patches.iter().map(area).sum();
    let is_blob = patches.iter().any(|patch| area(patch) > BLOB * total && !patch.is_convex());
    // A scan's noise makes creases everywhere.
    let is_noisy = !are_flush && patches.len() == MOST_PATCHES;
    if is_blob || is_noisy { Vec::new() } else { patches }
}

struct Node {
    shape: Shape,
    /// The numbers of joins after which it is there.
    life: std::ops::Range<usize>,
}

#[derive(Default)]
pub struct Structure {
    nodes: Vec<Node>,
    patches: usize,
    /// The number of shapes once all free joins are made.
    parts: usize,
}

impl Structure {
    pub fn new(patches: &[Patch], maker: Maker, solid_volume: f64, control: &Control) -> Result<Self> {
        let mut joiner = Joiner {
            maker,
            clusters: patches.par_iter().map(|patch| Cluster::of(patch, maker)).collect(),
            heirs: (0..patches.len()).collect(),
            tried: HashSet::default(),
            joins: BinaryHeap::new(),
        };
        let node = |cluster: &Cluster, birth| Node { shape: cluster.shape.clone(), life: birth..usize::MAX };
        let mut nodes = joiner.clusters.iter().map(|cluster| node(cluster, 0)).collect_vec();
        joiner.offer((0..patches.len()).into_par_iter().flat_map_iter(|cluster| joiner.partners(cluster)).collect());
        let (mut parts, mut added) = (None, 0.0);
        for done in 1..patches.len() {
            control.check()?;
            let Keyed(cost, pair) = joiner.join_next();
            let joined = node(&joiner.clusters[nodes.len()], done);
            added += cost;
            if added > FREE * solid_volume {
                parts.get_or_insert(patches.len() + 1 - done);
            }
            pair.into_iter().for_each(|old| nodes[old].life.end = done);
            nodes.push(joined);
        }
        Ok(Self { nodes, patches: patches.len(), parts: parts.unwrap_or(1).min(patches.len()) })
    }

    /// The primitives that the part is made of, if it is made of any.
    pub fn parts(&self, rules: &Rules) -> Option<Layout> {
        (self.parts > 0).then(|| self.level(self.parts, rules))
    }

    pub fn is_one_part(&self) -> bool {
        self.parts == 1
    }

    fn level(&self, count: usize, rules: &Rules) -> Layout {
        let alive = self.nodes.iter().filter(|node| node.life.contains(&(self.patches - count)));
        Layout::new(&alive.map(|node| node.shape.clone()).collect_vec(), rules.mirror)
    }

    /// The finest layouts of at most `count` shapes, and more than half that.
    pub fn layouts(&self, count: usize, rules: &Rules) -> Vec<Layout> {
        // With a mirror, one side of a finer level may have few enough.
        let spare = if rules.mirror.is_some() { 2 + count / 4 } else { 0 };
        let levels = (count / 2 + 1..=self.parts.min(count + spare)).rev();
        levels
            .map(|level| self.level(level, rules))
            .filter(|layout| layout.count() <= count)
            .take(if spare > 0 { LEVELS } else { 1 })
            .collect()
    }
}

struct Joiner<'a> {
    maker: Maker<'a>,
    clusters: Vec<Cluster>,
    /// What each cluster became; itself if it is still there.
    heirs: Vec<usize>,
    tried: HashSet<[usize; 2]>,
    /// By negated cost.
    joins: BinaryHeap<Keyed<([usize; 2], Shape)>>,
}

impl Joiner<'_> {
    fn heir(&self, mut cluster: usize) -> usize {
        while self.heirs[cluster] != cluster {
            cluster = self.heirs[cluster];
        }
        cluster
    }

    fn partners(&self, cluster: usize) -> Vec<[usize; 2]> {
        let others = (0..self.clusters.len()).filter(|&other| other != cluster && self.heirs[other] == other);
        let gaps = others.map(|other| Keyed(self.clusters[cluster].gap(&self.clusters[other]), other));
        gaps.k_smallest(PARTNERS).map(|Keyed(_, other)| [cluster, other]).collect()
    }

    fn offer(&mut self, mut pairs: Vec<[usize; 2]>) {
        pairs.retain(|&[a, b]| a != b && self.tried.insert([a.min(b), a.max(b)]));
        let join = |&[a, b]: &[usize; 2]| {
            let Keyed(cost, shape) = self.clusters[a].joint(&self.clusters[b], self.maker);
            Keyed(-cost, ([a, b], shape))
        };
        let joins: Vec<_> = pairs.par_iter().with_min_len(PARTNERS).map(join).collect();
        self.joins.extend(joins);
    }

    /// Makes the cheapest join, whose cluster comes last. Returns its cost, and the two that it replaces.
    fn join_next(&mut self) -> Keyed<[usize; 2]> {
        loop {
            let Keyed(negated, (pair, shape)) = self.joins.pop().expect("the newest cluster has a partner");
            let heirs = pair.map(|cluster| self.heir(cluster));
            if heirs != pair {
                self.offer(vec![heirs]);
                continue;
            }
            let new = self.clusters.len();
            self.clusters.push(self.clusters[pair[0]].joined(
                &self.clusters[pair[1]],
                Keyed(-negated, shape),
                self.maker,
            ));
            self.heirs.push(new);
            pair.into_iter().for_each(|old| self.heirs[old] = new);
            self.offer(self.partners(new));
            return Keyed(-negated, pair);
        }
    }
}
