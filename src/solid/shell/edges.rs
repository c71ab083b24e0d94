//! Which faces share which edges.

use std::hash::Hash;

use foldhash::HashMap;
use rayon::prelude::*;

#[derive(Clone, Copy)]
pub struct Face {
    /// In the mesh.
    pub index: usize,
    /// With vertices that meet joined.
    pub corners: [u32; 3],
    /// It is also stored the other way round.
    pub is_two_sided: bool,
}

impl Face {
    pub fn new(index: usize, corners: [u32; 3]) -> Self {
        Self { index, corners, is_two_sided: false }
    }
}

pub fn sides([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The first of each set of faces on the same three vertices, less those that have fewer than three.
pub fn distinct_faces(faces: impl ExactSizeIterator<Item = Face>) -> Vec<Face> {
    let rises = |face: &Face| sides(face.corners).iter().filter(|[from, to]| from < to).count();
    let mut kept: Vec<Face> = Vec::with_capacity(faces.len());
    let mut first_with = HashMap::with_capacity_and_hasher(faces.len(), Default::default());
    for face in faces {
        let mut sorted = face.corners;
        sorted.sort_unstable();
        if sorted[0] == sorted[1] || sorted[1] == sorted[2] {
            continue;
        }
        let first = *first_with.entry(sorted).or_insert(kept.len() as u32);
        match kept.get_mut(first as usize) {
            Some(first) => first.is_two_sided |= face.is_two_sided || rises(first) != rises(&face),
            None => kept.push(face),
        }
    }
    kept
}

/// One face's use of one edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    edge: u64,
    face: u32,
    /// The face runs from the lower vertex to the higher.
    rises: bool,
}

impl Use {
    /// The lower vertex and the higher.
    pub fn ends(&self) -> [u32; 2] {
        [(self.edge >> 32) as u32, self.edge as u32]
    }

    pub fn face(&self) -> usize {
        self.face as usize
    }

    pub fn direction(&self) -> i32 {
        if self.rises { 1 } else { -1 }
    }
}

/// All uses, sorted by edge. `stops` gives the vertices at which an edge is divided, from its lower end.
pub fn uses_of<'a>(faces: &[Face], stops: impl Fn([u32; 2]) -> &'a [u32]) -> Vec<Use> {
    let mut uses = Vec::with_capacity(3 * faces.len());
    for (index, face) in faces.iter().enumerate() {
        for [from, to] in sides(face.corners) {
            let (mut start, end) = (from.min(to), from.max(to));
            for &stop in stops([start, end]).iter().chain([&end]) {
                let edge = u64::from(start.min(stop)) << 32 | u64::from(start.max(stop));
                uses.push(Use { edge, face: index as u32, rises: (from < to) == (start < stop) });
                start = stop;
            }
        }
    }
    if uses.len() > crate::geom::cloud::CHUNK {
        uses.par_sort_unstable()
    } else {
        uses.sort_unstable()
    }
    uses
}

/// The uses of each edge in turn.
pub fn by_edge(uses: &[Use]) -> impl Iterator<Item = &[Use]> {
    uses.chunk_by(|a, b| a.edge == b.edge)
}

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
