//! The chunks that one hull is to hold.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::chunk::Chunk;
use super::probe::Probe;
use super::rules::Rules;
use crate::geom::hull::inner_hull;
use crate::geom::{Aabb, Mesh, Point, Vector, join_if};
use crate::solid::{Plane, wrap};

/// An outline may always leave out points that are within this share of a sheet's thickness of it.
const OUTLINE_SLACK: f64 = 0.25;
const CORE_VERTICES: usize = 32;
/// On a ball, a wrap adds this share of the volume that an inner hull of as many vertices leaves out.
const ADDED_PER_LEFT_OUT: f64 = 0.5;
/// The faces of a hull that are tried as its border with a neighbour.
const BORDER_FACES: usize = 10;

pub struct Group {
    /// No other group has it. It depends on threads, so it must decide no order.
    pub id: usize,
    pub chunks: Vec<Arc<Chunk>>,
    /// All but the exact hull.
    pub outline: Mesh,
    pub bounds: Aabb,
    /// That of the outline, and about what the cap on vertices will add.
    pub bulk: f64,
    /// That addition.
    overhead: f64,
    pub core: Core,
    normals: OnceLock<Vec<Vector>>,
    probe: OnceLock<Probe>,
}

/// A coarse hull within the outline, for quick questions about two groups.
pub struct Core {
    pub points: Vec<Point>,
    pub bulk: f64,
}

impl Core {
    fn new(outline: &Mesh, rules: &Rules) -> Self {
        let is_fine = outline.vertices().len() > CORE_VERTICES;
        let coarse = is_fine.then(|| inner_hull(outline.vertices(), CORE_VERTICES, 0.0)).flatten();
        let coarse = coarse.as_ref().unwrap_or(outline);
        Self { points: coarse.vertices().into(), bulk: bulk(coarse, rules) }
    }
}

/// What the search makes small: a hull's volume, counting a thin coat, so that flat hulls have one too.
pub fn bulk(hull: &Mesh, rules: &Rules) -> f64 {
    hull.volume() + rules.thickness() * hull.area()
}

/// About the volume that the cap on vertices adds to `outline`, whose core leaves out `left_out`.
fn overhead(outline: &Mesh, left_out: f64, rules: &Rules) -> f64 {
    if outline.vertices().len() <= rules.most_vertices {
        return 0.0;
    }
    if rules.most_vertices <= CORE_VERTICES {
        return bulk(&wrap::with_few_vertices(outline, rules.most_vertices), rules) - bulk(outline, rules);
    }
    // What is left out and what is added both fall as one over the number of vertices.
    let loss_with = |vertices: usize| 1.0 / vertices as f64 - 1.0 / outline.vertices().len() as f64;
    ADDED_PER_LEFT_OUT * left_out * loss_with(rules.most_vertices) / loss_with(CORE_VERTICES)
}

impl Group {
    /// `None` if there are no chunks. The outline need only be exact beside its likely `protrusion`.
    pub fn new(chunks: Vec<Arc<Chunk>>, protrusion: f64, rules: &Rules) -> Option<Arc<Self>> {
        let points = chunks.iter().map(|chunk| &chunk.points[..]).collect_vec().concat();
        Self::around(&points, chunks, protrusion, rules)
    }

    fn around(points: &[Point], chunks: Vec<Arc<Chunk>>, protrusion: f64, rules: &Rules) -> Option<Arc<Self>> {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        let slack = (rules.effort.outline_slack * protrusion).max(OUTLINE_SLACK * rules.thickness());
        let outline = wrap::solid_hull(points, rules.thickness(), slack)?;
        let core = Core::new(&outline, rules);
        let own = bulk(&outline, rules);
        let overhead = overhead(&outline, own - core.bulk, rules);
        Some(Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            chunks,
            bounds: outline.bounds(),
            bulk: own + overhead,
            overhead,
            outline,
            core,
            normals: OnceLock::new(),
            probe: OnceLock::new(),
        }))
    }

    pub fn joined(a: &Self, b: &Self, rules: &Rules) -> Arc<Self> {
        let points = [a.outline.vertices(), b.outline.vertices()].concat();
        Self::around(&points, [&a.chunks[..], &b.chunks].concat(), 0.0, rules).expect("an outline has points")
    }

    /// What of `groups` is behind `plane`, and what is in front.
    pub fn cut(groups: &[&Self], plane: &Plane, rules: &Rules) -> [Option<Arc<Self>>; 2] {
        let (mut back, mut front) = (Vec::new(), Vec::new());
        for chunk in groups.iter().flat_map(|group| &group.chunks) {
            let [behind, in_front] = chunk.split(plane, rules);
            back.extend(behind);
            front.extend(in_front);
        }
        let is_large = back.iter().map(|chunk| chunk.points.len()).sum::<usize>() > 500;
        let protrusion = groups.iter().map(|group| group.probe(rules).farthest).fold(0.0, f64::max) / 2.0;
        join_if(is_large, || Self::new(back, protrusion, rules), || Self::new(front, protrusion, rules)).into()
    }

    /// The exact hull.
    pub fn hull(&self, rules: &Rules) -> Mesh {
        let points = self.chunks.iter().map(|chunk| &chunk.points[..]).collect_vec().concat();
        wrap::solid_hull(&points, rules.thickness(), 0.0).expect("a chunk has points")
    }

    /// Roughly the volume that cutting it could save.
    pub fn excess(&self, rules: &Rules) -> f64 {
        self.probe(rules).excess + self.overhead / 2.0
    }

    /// Of the outline's largest faces.
    pub fn normals(&self) -> &[Vector] {
        let largest =
            || wrap::large_faces(&self.outline).into_iter().take(BORDER_FACES).map(|face| face.normal).collect();
        self.normals.get_or_init(largest)
    }

    pub fn probe(&self, rules: &Rules) -> &Probe {
        self.probe.get_or_init(|| Probe::new(&self.outline, rules))
    }

    /// Whether its hull is within the tolerance as far as a probe can tell.
    /// One far smaller than the tolerance is, whatever rounding may say.
    pub fn looks_within(&self, rules: &Rules) -> bool {
        self.is_speck(rules) || self.probe(rules).farthest <= rules.tolerance
    }

    pub fn is_speck(&self, rules: &Rules) -> bool {
        self.bounds.size() <= (rules.tolerance / 8.0).max(1.5 * rules.thickness())
    }
}

pub fn total_bulk(groups: &[Arc<Group>]) -> f64 {
    groups.iter().map(|group| group.bulk).sum()
}
