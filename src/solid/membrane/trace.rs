//! Follows the surface out from the rims through a grid of cubes, and divides those in which it is not flat.

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, iproduct};
use rayon::prelude::*;

use super::patch::Outline;
use super::phase::{Crossing, Phase, Sample};
use super::{Aim, Membrane};
use crate::geom::{Aabb, Point, Vector};

/// The side of the largest cubes, in local coordinates.
const COARSEST: f64 = 1.0 / 8.0;
/// Off a model's planes of symmetry, and off the round numbers that its vertices may have.
const ORIGIN: Point = Point::new(0.046_375_192_837, 0.036_625_738_291, 0.052_125_564_738);
/// Cubes are taken in ever larger batches, up to this, and the work is checked between them.
const BATCH: usize = 256;

type Node = [i32; 3];

fn shifted(mut node: Node, axis: usize, by: i32) -> Node {
    node[axis % 3] += by;
    node
}

fn position(node: Node, spacing: f64) -> Point {
    ORIGIN + Vector::from(node.map(f64::from)) * spacing
}

fn cube_bounds(cube: Node, spacing: f64) -> Aabb {
    Aabb { min: position(cube, spacing), max: position(cube.map(|index| index + 1), spacing) }
}

/// The lower node and the axis of one of a cube's edges.
fn edge_of(cube: Node, axis: usize, [first, second]: [usize; 2]) -> (Node, usize) {
    (shifted(shifted(cube, axis + 1, first as i32), axis + 2, second as i32), axis)
}

/// The eight nodes from `low` up.
fn block(low: Node) -> impl Iterator<Item = Node> {
    iproduct!(0..2, 0..2, 0..2).map(move |(x, y, z)| [low[0] + x, low[1] + y, low[2] + z])
}

/// Works out the values that `known` lacks for `keys`.
fn complete<K: Copy + Eq + std::hash::Hash + Send, V: Send>(
    known: &mut HashMap<K, V>,
    keys: impl Iterator<Item = K>,
    value: impl Fn(K) -> V + Sync,
) {
    let missing: HashSet<K> = keys.filter(|key| !known.contains_key(key)).collect();
    known.extend(Vec::from_iter(missing).into_par_iter().map(|key| (key, value(key))).collect::<Vec<_>>());
}

/// The cubes of one size.
struct Grid<'a> {
    phase: &'a Phase<'a>,
    spacing: f64,
    samples: HashMap<Node, Sample>,
    crossings: HashMap<(Node, usize), Vec<Crossing>>,
}

impl Grid<'_> {
    fn outlines(&mut self, cubes: &[Node]) -> Vec<Outline> {
        let Self { phase, spacing, samples, crossings } = self;
        complete(samples, cubes.iter().copied().flat_map(block), |node| phase.at(position(node, *spacing)));
        let edges = iproduct!(cubes, 0..3, 0..2, 0..2).map(|(&cube, axis, a, b)| edge_of(cube, axis, [a, b]));
        complete(crossings, edges, |(node, axis)| {
            let mut found = Vec::new();
            phase.cross(&samples[&node], &samples[&shifted(node, axis, 1)], &mut found);
            found
        });
        let outline = |&cube: &Node| {
            Outline::new(phase, &cube_bounds(cube, *spacing), |axis, sides| &crossings[&edge_of(cube, axis, sides)])
        };
        cubes.par_iter().map(outline).collect()
    }
}

/// The surface within `bounds`.
pub fn trace(phase: &Phase, bounds: &Aabb, aim: Aim) -> Membrane {
    let mut batch = 1;
    let cube_of = |point: &Point| Node::from(((point - ORIGIN) / COARSEST).map(|value| value.floor() as i32));
    let mut pending = phase.edges.iter().map(|edge| cube_of(&edge[0])).unique().collect_vec();
    let mut membrane = Membrane::default();
    let mut spanned = HashSet::<(i32, Node)>::default();
    let mut depth = 0;
    while !pending.is_empty() {
        let spacing = COARSEST / 2f64.powi(depth);
        let mut grid = Grid { phase, spacing, samples: HashMap::default(), crossings: HashMap::default() };
        let mut seen = HashSet::from_iter(pending.iter().copied());
        let mut divided = Vec::new();
        while !pending.is_empty() {
            let most = if spacing < aim.accuracy / 4.0 { f64::INFINITY } else { aim.after(phase.work()) };
            batch = BATCH.min(2 * batch);
            let cubes = pending.split_off(pending.len().saturating_sub(batch));
            let outlines = grid.outlines(&cubes);
            let spans: Vec<_> = outlines.par_iter().map(|outline| outline.span(phase, most)).collect();
            for (cube, outline, span) in itertools::izip!(cubes, outlines, spans).filter(|found| !found.1.is_empty()) {
                let is_spanned =
                    |cube: Node| (1..=depth).any(|up| spanned.contains(&(depth - up, cube.map(|i| i >> up))));
                let exits = iproduct!(0..3, 0..2).filter(|&(axis, side)| outline.exits[axis][side]);
                for next in exits.map(|(axis, side)| shifted(cube, axis, 2 * side as i32 - 1)) {
                    if cube_bounds(next, spacing).meets(bounds) && !is_spanned(next) && seen.insert(next) {
                        pending.push(next);
                    }
                }
                match span {
                    Some(span) => {
                        membrane.extend(span);
                        spanned.insert((depth, cube));
                    }
                    None => divided.extend(block(cube.map(|index| 2 * index))),
                }
            }
        }
        pending = divided;
        depth += 1;
    }
    membrane
}
