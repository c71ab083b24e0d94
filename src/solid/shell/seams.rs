//! Cracks and T-junctions. No face moves: open edges that nearly meet count as one, and slivers fill the gaps.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::edges::{Face, Use, by_edge, distinct_faces, sides, uses_of};
use crate::geom::bvh::Bvh;
use crate::geom::polygon::fan;
use crate::geom::triangle::closest_on_segment;
use crate::geom::{Aabb, Point};

#[derive(Default)]
pub struct Seams {
    width: f64,
    /// From a vertex of an open edge to the one nearby that stands for it.
    joined: HashMap<u32, u32>,
    /// From an open edge, lower vertex first, to the vertices of other open edges that lie along it, in order.
    stops: HashMap<[u32; 2], Vec<u32>>,
}

fn open_edges(uses: &[Use]) -> Vec<[u32; 2]> {
    by_edge(uses).filter(|uses| uses.len() % 2 == 1).map(|uses| uses[0].ends()).collect()
}

/// The ends of some edges, in a tree.
struct Ends<'a> {
    vertices: &'a [Point],
    indices: Vec<u32>,
    tree: Bvh,
}

impl<'a> Ends<'a> {
    fn of(edges: &[[u32; 2]], vertices: &'a [Point]) -> Self {
        let indices = edges.as_flattened().iter().copied().sorted_unstable().dedup().collect_vec();
        let tree = Bvh::new(indices.len(), |end| Aabb::around([vertices[indices[end] as usize]]));
        Self { vertices, indices, tree }
    }

    /// Those within `width` of the segment between two vertices, which may be one.
    fn near(&self, ends: [u32; 2], width: f64) -> Vec<u32> {
        let [from, to] = ends.map(|end| self.vertices[end as usize]);
        let distance = |point: &Point| (closest_on_segment(&from, &to, point) - point).norm();
        let reach = Aabb::around([from, to]).grown(width);
        let mut found = Vec::new();
        self.tree.for_each(
            |bounds| bounds.meets(&reach) && distance(&bounds.center()) <= bounds.extents().norm() / 2.0 + width,
            |end| found.push(self.indices[end]),
        );
        found.retain(|&vertex| distance(&self.vertices[vertex as usize]) < width);
        found
    }
}

impl Seams {
    /// Closes cracks up to `width`, and changes `faces` and their `uses` to match.
    pub fn sew(vertices: &[Point], width: f64, faces: &mut Vec<Face>, uses: &mut Vec<Use>) -> Self {
        let mut seams = Self { width, ..Self::default() };
        seams.join(&Ends::of(&open_edges(uses), vertices));
        if !seams.joined.is_empty() {
            let sewn = |face: &Face| Face { corners: face.corners.map(|corner| seams.stand_in(corner)), ..*face };
            *faces = distinct_faces(faces.iter().map(sewn));
            *uses = uses_of(faces, |_| &[]);
        }
        let open = open_edges(uses);
        let ends = Ends::of(&open, vertices);
        let stops_along = |&edge: &[u32; 2]| {
            let [from, to] = edge.map(|end| vertices[end as usize]);
            let share =
                |vertex: &u32| (vertices[*vertex as usize] - from).dot(&(to - from)) / (to - from).norm_squared();
            let mut stops = ends.near(edge, width);
            stops.retain(|stop| !edge.contains(stop) && (0.0..1.0).contains(&share(stop)));
            stops.sort_by(|a, b| share(a).total_cmp(&share(b)));
            (!stops.is_empty()).then_some((edge, stops))
        };
        seams.stops.extend(open.par_iter().with_min_len(256).filter_map(stops_along).collect::<Vec<_>>());
        if !seams.stops.is_empty() {
            *uses = seams.uses_of(faces);
        }
        seams
    }

    /// With edges divided where others end along them.
    pub fn uses_of(&self, faces: &[Face]) -> Vec<Use> {
        uses_of(faces, |edge| self.stops.get(&edge).map_or(&[], Vec::as_slice))
    }

    /// Each vertex that is still on its own stands for the later ones near it.
    fn join(&mut self, ends: &Ends) {
        for &vertex in &ends.indices {
            if self.joined.contains_key(&vertex) {
                continue;
            }
            for other in ends.near([vertex; 2], self.width).into_iter().filter(|&other| other > vertex) {
                self.joined.entry(other).or_insert(vertex);
            }
        }
    }

    fn stand_in(&self, vertex: u32) -> u32 {
        self.joined.get(&vertex).copied().unwrap_or(vertex)
    }

    /// The vertices that an edge passes once it is sewn, from its own start to its own end.
    fn path(&self, [from, to]: [u32; 2]) -> Vec<u32> {
        let [start, end] = [from, to].map(|vertex| self.stand_in(vertex));
        let mut stops = self.stops.get(&[start.min(end), start.max(end)]).cloned().unwrap_or_default();
        if start > end {
            stops.reverse();
        }
        [from, start].into_iter().chain(stops).chain([end, to]).dedup().collect()
    }

    /// Triangles that carry each edge of `triangles` over to where it is sewn.
    pub fn slivers(&self, triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
        if self.widest() == 0.0 {
            return Vec::new();
        }
        // The slivers of an edge that is used both ways would cancel.
        let mut surplus = BTreeMap::<[u32; 2], i32>::new();
        for [from, to] in triangles.iter().copied().flat_map(sides) {
            let edge = [from.min(to), from.max(to)];
            if edge.iter().any(|end| self.joined.contains_key(end)) || self.stops.contains_key(&edge) {
                *surplus.entry(edge).or_default() += if from < to { 1 } else { -1 };
            }
        }
        let mut slivers = Vec::new();
        for (edge, count) in surplus.into_iter().filter(|&(_, count)| count != 0) {
            let path = self.path(edge);
            for [a, b, c] in fan(&path).filter(|corners| corners.iter().all_unique()) {
                slivers.extend(std::iter::repeat_n(
                    if count > 0 { [a, b, c] } else { [a, c, b] },
                    count.unsigned_abs() as usize,
                ));
            }
        }
        slivers
    }

    /// How wide a gap may be that was closed.
    pub fn widest(&self) -> f64 {
        if self.joined.is_empty() && self.stops.is_empty() { 0.0 } else { 2.0 * self.width }
    }

    pub fn hold_for(&self, vertices: &[Point]) -> bool {
        let at = |vertex: u32| vertices[vertex as usize];
        let is_along = |&[from, to]: &[u32; 2], stop: u32| {
            (closest_on_segment(&at(from), &at(to), &at(stop)) - at(stop)).norm() < self.width
        };
        self.joined.iter().all(|(&vertex, &stand_in)| is_along(&[stand_in; 2], vertex))
            && self.stops.iter().all(|(edge, stops)| stops.iter().all(|&stop| is_along(edge, stop)))
    }
}
