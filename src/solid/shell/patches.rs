//! Patches of faces that meet two to an edge, each wound one way.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::edges::{Face, Use, by_edge, link};
use crate::geom::{DisjointSets, Point, triangle};

/// If more than this share of a closed patch is wound against the rest, the file does not say which way is out.
const MOST_DISSENT: f64 = 1.0 / 3.0;
/// Rounds in which patches are turned to suit their neighbours. Nearly all settle in the first.
const ROUNDS: usize = 4;

#[derive(Default)]
pub struct Patch {
    pub faces: Vec<usize>,
    /// One if it is wound as its first face is stored, minus one if not, and zero if it bounds nothing.
    pub sign: i32,
    pub area: f64,
    /// Its edges in [`Patches::borders`], each with how often it runs up that edge at a sign of one.
    pub border: BTreeMap<usize, i32>,
    /// The least of the patches that edges connect it with.
    pub piece: usize,
    is_two_sided: bool,
}

pub struct Patches {
    pub list: Vec<Patch>,
    /// The edges that do not lie within one patch, lower vertex first.
    pub borders: Vec<[u32; 2]>,
    /// For each face, its patch, and its sign when that has a sign of one.
    pub places: Vec<(usize, i32)>,
}

impl Patches {
    /// Pieces of edges that are shorter than `crumb` may be a crack's doing. No patch goes on over an edge that
    /// `is_parted`.
    pub fn new(
        vertices: &[Point],
        faces: &[Face],
        uses: &[Use],
        crumb: f64,
        is_parted: impl Fn(&Use, &Use) -> bool,
    ) -> Self {
        let joins = |first: &Use, second: &Use| {
            let [from, to] = first.ends().map(|end| vertices[end as usize]);
            let is_side = |one: &Use| one.ends().iter().all(|end| faces[one.face()].corners.contains(end));
            let is_crumb = || !(is_side(first) && is_side(second)) && (from - to).norm() < crumb;
            !is_parted(first, second) && (first.direction() != second.direction() || !is_crumb())
        };
        let mut patches = Self::connect(faces.len(), uses, joins);
        patches.find_borders(uses);
        for patch in &mut patches.list {
            patch.choose_sign(vertices, faces, &patches.places);
        }
        patches.balance(vertices);
        patches
    }

    fn connect(faces: usize, uses: &[Use], joins: impl Fn(&Use, &Use) -> bool) -> Self {
        // Each face has two members: as it is stored, and turned over.
        let mut sets = DisjointSets::new(2 * faces);
        for edge in by_edge(uses) {
            let [first, second] = edge else { continue };
            let (ours, theirs) =
                (2 * first.face(), 2 * second.face() + usize::from(first.direction() == second.direction()));
            // On a one-sided surface some edge cannot agree.
            if joins(first, second) && sets.root(ours) != sets.root(theirs ^ 1) {
                sets.join(ours, theirs);
                sets.join(ours ^ 1, theirs ^ 1);
            }
        }
        let mut list: Vec<Patch> = Vec::new();
        let mut places: Vec<(usize, i32)> = Vec::with_capacity(faces);
        for face in 0..faces {
            let root = sets.root(2 * face);
            if root / 2 == face {
                places.push((list.len(), 1));
                list.push(Patch::default());
            } else {
                places.push((places[root / 2].0, if root.is_multiple_of(2) { 1 } else { -1 }));
            }
            list[places[face].0].faces.push(face);
        }
        Self { list, borders: Vec::new(), places }
    }

    fn find_borders(&mut self, uses: &[Use]) {
        let mut pieces = DisjointSets::new(self.list.len());
        for edge in by_edge(uses) {
            let run = |one: &Use| one.direction() * self.places[one.face()].1;
            if matches!(edge, [first, second] if run(first) != run(second) && self.places[first.face()].0 == self.places[second.face()].0)
            {
                continue;
            }
            for one in edge {
                let patch = self.places[one.face()].0;
                *self.list[patch].border.entry(self.borders.len()).or_default() += run(one);
                pieces.join(patch, self.places[edge[0].face()].0);
            }
            self.borders.push(edge[0].ends());
        }
        for (index, patch) in self.list.iter_mut().enumerate() {
            patch.border.retain(|_, run| *run != 0);
            patch.piece = pieces.root(index);
        }
    }

    /// Where three or more faces meet, turns patches so as to leave the least length of edge open.
    /// A patch that is stored both ways between others that are not is a wall, unless they need it.
    fn balance(&mut self, vertices: &[Point]) {
        let mut has_one_sided = vec![false; self.list.len()];
        for patch in &self.list {
            has_one_sided[patch.piece] |= !patch.is_two_sided;
        }
        let mut surplus = vec![0; self.borders.len()];
        for patch in &mut self.list {
            if patch.is_two_sided && has_one_sided[patch.piece] && !patch.border.is_empty() {
                patch.sign = 0;
            }
            for (&edge, run) in &patch.border {
                surplus[edge] += patch.sign * run;
            }
        }
        let lengths =
            self.borders.iter().map(|&[a, b]| (vertices[a as usize] - vertices[b as usize]).norm()).collect_vec();
        let smallest_first = (0..self.list.len()).sorted_by(|&a, &b| self.list[a].area.total_cmp(&self.list[b].area));
        for index in itertools::iproduct!(0..ROUNDS, smallest_first).map(|(_, index)| index) {
            let patch = &mut self.list[index];
            let open_length = |sign: i32| {
                let open = |(&edge, run): (&usize, &i32)| {
                    f64::from((surplus[edge] + (sign - patch.sign) * run).abs()) * lengths[edge]
                };
                patch.border.iter().map(open).sum::<f64>()
            };
            let Some(sign) = [1, -1].into_iter().find(|&sign| open_length(sign) < 0.99 * open_length(patch.sign))
            else {
                continue;
            };
            for (&edge, run) in &patch.border {
                surplus[edge] += (sign - patch.sign) * run;
            }
            patch.sign = sign;
        }
    }

    /// A face's patch, and one if it is wound as stored, minus one if it is turned over, or zero if it bounds nothing.
    pub fn place_of(&self, face: usize) -> (usize, i32) {
        let (patch, sign) = self.places[face];
        (patch, sign * self.list[patch].sign)
    }

    /// The loops of edges that the `chosen` patches leave open.
    pub fn rims(&self, chosen: impl IntoIterator<Item = usize>) -> Vec<Vec<u32>> {
        let mut surplus = BTreeMap::<usize, i32>::new();
        for patch in chosen.into_iter().map(|patch| &self.list[patch]) {
            for (&edge, run) in &patch.border {
                *surplus.entry(edge).or_default() += patch.sign * run;
            }
        }
        let mut edges = Vec::new();
        for (edge, count) in surplus {
            let [low, high] = self.borders[edge];
            edges.extend(std::iter::repeat_n(
                if count > 0 { [low, high] } else { [high, low] },
                count.unsigned_abs() as usize,
            ));
        }
        link(&edges, |&edge| edge).into_iter().map(|run| run.iter().map(|edge| edge[0]).collect()).collect()
    }
}

impl Patch {
    /// Between it and `origin`, at a sign of one.
    pub fn volume(&self, origin: &Point, vertices: &[Point], faces: &[Face], places: &[(usize, i32)]) -> f64 {
        let cone = |&face: &usize| {
            let [a, b, c] = faces[face].corners.map(|corner| vertices[corner as usize] - origin);
            f64::from(places[face].1) * a.dot(&b.cross(&c)) / 6.0
        };
        self.faces.iter().map(cone).sum()
    }

    /// As most of its area is stored, so that a cavity stays one.
    fn choose_sign(&mut self, vertices: &[Point], faces: &[Face], places: &[(usize, i32)]) {
        let mut votes = 0.0;
        for &face in &self.faces {
            let area = triangle::normal(&faces[face].corners.map(|corner| vertices[corner as usize])).norm() / 2.0;
            self.area += area;
            votes += f64::from(places[face].1) * area;
        }
        self.is_two_sided = self.faces.iter().all(|&face| faces[face].is_two_sided);
        if (self.border.is_empty() || self.is_two_sided) && votes.abs() < (1.0 - 2.0 * MOST_DISSENT) * self.area {
            votes = self.volume(&vertices[faces[self.faces[0]].corners[0] as usize], vertices, faces, places);
        }
        self.sign = if votes < 0.0 { -1 } else { 1 };
    }
}
