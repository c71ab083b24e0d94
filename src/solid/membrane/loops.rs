//! Rims, tidied and put in order.

use std::hash::Hash;

use foldhash::HashMap;
use itertools::{Itertools, iproduct};

use super::ACCURACY;
use crate::geom::Point;
use crate::geom::triangle::closest_on_segment;
use crate::solid::rim::{Rim, unmatched};

/// How far tidying may move a rim.
const SLACK: f64 = ACCURACY / 10.0;

/// The edges in runs, each beginning where the one before ends. A run stops once it is closed, or cannot go on.
pub fn link<E: Copy, K: Hash + Eq>(edges: &[E], ends: impl Fn(&E) -> [K; 2]) -> Vec<Vec<E>> {
    let mut leaving = HashMap::<K, Vec<E>>::default();
    for edge in edges {
        let [from, _] = ends(edge);
        leaving.entry(from).or_default().push(*edge);
    }
    let run_from = |edge: &E| {
        let ([start, _], mut run) = (ends(edge), Vec::new());
        let mut next = leaving.get_mut(&start)?.pop();
        while let Some(edge) = next {
            let [_, to] = ends(&edge);
            run.push(edge);
            next = leaving.get_mut(&to).filter(|_| to != start).and_then(Vec::pop);
        }
        Some(run).filter(|run| !run.is_empty())
    };
    edges.iter().filter_map(run_from).collect()
}

/// What is left of the rims once vertices that nearly meet are joined, as those of unwelded triangles do.
pub fn sewn(rims: &[Rim], vertices: &[Point]) -> Vec<Rim> {
    let cell_of = |point: &Point| <[i64; 3]>::from((point / (2.0 * SLACK)).map(|value| value.floor() as i64));
    let mut kept = HashMap::<[i64; 3], Vec<u32>>::default();
    let mut join = |vertex: u32| {
        let point = vertices[vertex as usize];
        let [x, y, z] = cell_of(&point.add_scalar(-SLACK));
        let cells = iproduct!(x..x + 2, y..y + 2, z..z + 2).filter_map(|cell| kept.get(&<[i64; 3]>::from(cell)));
        let near = cells.flatten().copied().find(|&other| (vertices[other as usize] - point).norm() < SLACK);
        near.unwrap_or_else(|| *kept.entry(cell_of(&point)).or_default().push_mut(vertex))
    };
    let edges = || rims.iter().flat_map(|rim| &rim.edges);
    let joined: HashMap<u32, u32> = edges().map(|edge| edge[0]).unique().map(|end| (end, join(end))).collect();
    let left = unmatched(edges().map(|edge| edge.map(|end| joined[&end])), vertices.len());
    left.into_iter().map(|edges| Rim::new(edges, vertices)).collect()
}

/// The vertices of each of a rim's loops.
pub fn corners(rim: &Rim) -> Vec<Vec<u32>> {
    link(&rim.edges, |&edge| edge).into_iter().map(|run| run.iter().map(|edge| edge[0]).collect()).collect()
}

/// The rim with one edge for each run that is as good as straight.
pub fn straightened(rim: &Rim, vertices: &[Point]) -> Rim {
    let mut edges = Vec::new();
    for mut corners in corners(rim) {
        corners.push(corners[0]);
        let mut pending = vec![&corners[..]];
        while let Some(run) = pending.pop() {
            let ends = [run[0], run[run.len() - 1]];
            let [from, to] = ends.map(|end| vertices[end as usize]);
            let strays = |point: Point| (closest_on_segment(&from, &to, &point) - point).norm() > SLACK;
            if run.len() > 2 && (!ends.iter().all_unique() || run.iter().any(|&at| strays(vertices[at as usize]))) {
                pending.extend([&run[run.len() / 2..], &run[..=run.len() / 2]]);
            } else {
                edges.push(ends);
            }
        }
    }
    Rim::new(edges, vertices)
}
