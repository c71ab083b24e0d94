//! A piece of one island, with its wireframe.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use itertools::Itertools;

use super::chords::End;
use super::rules::Rules;
use crate::geom::{Aabb, Point, polygon};
use crate::solid::{Piece, Plane};

/// The whole skin gets enough ends for this many pieces.
const PIECES_WITH_ENDS: usize = 128;
/// As a share of the size of its chunk. A shorter one is near the skin, which stands for it.
const SHORTEST_STRUT: f64 = 0.05;

pub struct Chunk {
    pub piece: Piece,
    pub island: usize,
    /// Their hull holds the piece.
    pub points: Vec<Point>,
    /// Of its skin, between `points`. Most come twice.
    pub edges: Vec<[u32; 2]>,
    /// Where the edges of its cell run through the solid. They bound it as the skin's edges do.
    pub struts: Vec<[Point; 2]>,
    pub ends: Vec<Arc<End>>,
    pub area: f64,
}

impl Chunk {
    pub fn whole(island: usize, rules: &Rules) -> Option<Arc<Self>> {
        let solid = rules.island(island);
        let ends = End::spread(
            solid.skin().iter().copied(),
            rules.skin_area / (PIECES_WITH_ENDS * rules.effort.chord_ends) as f64,
        );
        Self::new(Piece::whole(solid), island, Vec::new(), ends, rules)
    }

    /// `None` if no solid is in the piece.
    fn new(
        mut piece: Piece,
        island: usize,
        struts: Vec<[Point; 2]>,
        ends: Vec<Arc<End>>,
        rules: &Rules,
    ) -> Option<Arc<Self>> {
        let mut points = piece.inner_corners(rules.island(island)).collect_vec();
        let mut indices = HashMap::<[u64; 3], u32>::with_capacity(piece.points.len() / 3);
        let mut index_of = |point: &Point| {
            *indices.entry(point.map(f64::to_bits).into()).or_insert_with(|| {
                points.push(*point);
                points.len() as u32 - 1
            })
        };
        let mut edges = Vec::with_capacity(piece.points.len());
        let mut area = 0.0;
        for polygon in piece.polygons() {
            let first = index_of(&polygon[0]);
            let mut previous = first;
            for corner in &polygon[1..] {
                let next = index_of(corner);
                edges.push([previous, next]);
                previous = next;
            }
            if previous != first {
                edges.push([previous, first]);
            }
            area += polygon::area(polygon).norm();
        }
        (!points.is_empty()).then(|| Arc::new(Self { piece, island, points, edges, struts, ends, area }))
    }

    /// What is behind `plane`, and what is in front.
    pub fn split(self: &Arc<Self>, plane: &Plane, rules: &Rules) -> [Option<Arc<Self>>; 2] {
        // A plane that only grazes it would leave a sliver to carry along.
        let grazing = 1e-3 * rules.thickness();
        if self.points.iter().all(|point| plane.height(point) < grazing) {
            return [Some(self.clone()), None];
        }
        if self.points.iter().all(|point| plane.height(point) > -grazing) {
            return [None, Some(self.clone())];
        }
        let [back, front] = self.piece.split(plane);
        let island = rules.island(self.island);
        let new_edges = back.cell.newest_edges().filter(|_| island.has_inside());
        let bounds = Aabb::around(self.points.iter().copied());
        let shortest = (SHORTEST_STRUT * bounds.size()).max(rules.thickness());
        let new_struts = new_edges.flat_map(|edge| island.stretches(edge, &bounds, shortest)).collect_vec();
        let side = |piece: Piece, sign: f64| {
            let kept =
                self.struts.iter().filter_map(|&strut| polygon::above(strut, |point| sign * plane.height(point)));
            let ends = self.ends.iter().filter(|end| sign * plane.height(&end.point) > 0.0).cloned().collect();
            Self::new(piece, self.island, kept.chain(new_struts.iter().copied()).collect(), ends, rules)
        };
        let (back, front) = crate::geom::join_if(self.points.len() > 1000, || side(back, -1.0), || side(front, 1.0));
        [back, front]
    }
}
