//! A coarse wireframe of a piece, on which trying a cut costs two small hulls.

use foldhash::HashMap;
use itertools::Itertools;

use crate::geom::hull::convex_hull;
use crate::geom::{Aabb, DisjointSets, Mesh, Point, Vector, polygon};
use crate::shape::{Convex, Cuboid};
use crate::solid::{Piece, Plane, Solid};

/// Steps along an edge of the cell, in looking for the stretches inside the solid.
const EDGE_STEPS: usize = 8;

pub struct Sketch<'a> {
    solid: &'a Solid,
    pub points: Vec<Point>,
    edges: Vec<[u32; 2]>,
}

impl<'a> Sketch<'a> {
    /// Joins the piece's vertices in the cells of a grid along the box `around` it, to leave about `count`.
    pub fn new(piece: &Piece, solid: &'a Solid, around: &Cuboid, count: usize) -> Self {
        let bounds = Aabb::around(piece.points.iter().copied());
        let area: f64 = piece.polygons().map(|polygon| polygon::area(polygon).norm()).sum();
        let spacing = match piece.points.len() {
            corners if corners <= 5 * count => 1e-5,
            _ if area > 0.0 => (1.3 * area / count as f64).sqrt().max(bounds.size() / count as f64),
            _ => 1.5 * bounds.size() / (count as f64).sqrt(),
        };
        // A plate's two faces must not fall into one cell.
        let (frame, spacing) = (around.frame(), around.half_extents.map(|half| spacing.min(half / 1.5).max(1e-9)));
        let in_cells = |point: &Point| frame.undo(point).component_div(&spacing);
        let outwardness = |point: &Point| frame.undo(point).component_div(&around.half_extents).norm_squared();
        let (mut points, mut cells) = (Vec::<Point>::new(), HashMap::<[i32; 3], u32>::default());
        let mut index_of = |point: &Point| {
            let cell = in_cells(point).map(|value| (value + 0.5).floor() as i32).into();
            let index = *cells.entry(cell).or_insert_with(|| {
                points.push(*point);
                points.len() as u32 - 1
            });
            // The outermost point stands for its cell, which keeps corners sharp.
            let kept = &mut points[index as usize];
            if outwardness(point) > outwardness(kept) {
                *kept = *point;
            }
            index
        };
        let (mut edges, mut indices) = (Vec::new(), Vec::new());
        let mut join = |a: u32, b: u32| edges.extend((a != b).then_some([a.min(b), a.max(b)]));
        for polygon in piece.polygons() {
            indices.extend(polygon.iter().map(&mut index_of));
            (0..indices.len()).for_each(|k| join(indices[k], indices[(k + 1) % indices.len()]));
            indices.clear();
        }
        // Where an edge of the cell runs through the solid, it bounds the piece as the skin does.
        for [from, to] in piece.cell.edges().filter(|_| solid.has_inside()) {
            let steps = (0..=EDGE_STEPS)
                .map(|step| from.lerp(&to, step as f64 / EDGE_STEPS as f64))
                .map(|point| (point, solid.contains(&point)))
                .collect_vec();
            for run in steps.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1) {
                let ends = [run[0].0, run[run.len() - 1].0];
                let nearest = ends.map(|end| {
                    points
                        .iter()
                        .position_min_by(|a, b| (*a - end).norm_squared().total_cmp(&(*b - end).norm_squared()))
                });
                let first = points.len() as u32;
                points.extend(ends);
                join(first, first + 1);
                (0..2).zip(nearest).for_each(|(end, nearest)| {
                    nearest.into_iter().for_each(|nearest| join(first + end, nearest as u32))
                });
            }
        }
        edges.sort_unstable();
        edges.dedup();
        // Ties cost the hulls exact arithmetic, and flat faces are full of them.
        let mut rng = fastrand::Rng::with_seed(0);
        points.iter_mut().for_each(|point| *point += Vector::from_fn(|_, _| 2e-7 * (rng.f64() - 0.5)));
        Self { solid, points, edges }
    }

    /// The points of each connected piece that is left by a cut, with the edges' crossings of the plane.
    pub fn pieces(&self, plane: &Plane) -> Vec<Vec<Point>> {
        let heights = self.points.iter().map(|point| plane.height(point)).collect_vec();
        let is_front = |index: usize| heights[index] > 0.0;
        let (mut sets, mut crossings) = (DisjointSets::new(self.points.len()), Vec::new());
        for [a, b] in self.edges.iter().map(|edge| edge.map(|index| index as usize)) {
            if is_front(a) == is_front(b) {
                sets.join(a, b);
            } else {
                let lift = plane.normal * 1e-9 * (crossings.len() * 37 % 101) as f64;
                let point = Plane::cut((&self.points[a], heights[a]), (&self.points[b], heights[b])) + lift;
                crossings.extend([(a, point), (b, point)]);
            }
        }
        let mut groups: Vec<(bool, Aabb, Vec<Point>)> = Vec::new();
        let mut group_of = vec![usize::MAX; self.points.len()];
        for (index, point) in self.points.iter().copied().enumerate().chain(crossings) {
            // A cloud has no edges, and its points are not pieces.
            let root = if self.edges.is_empty() {
                usize::from(is_front(index)).min(group_of.len() - 1)
            } else {
                sets.root(index)
            };
            if group_of[root] == usize::MAX {
                group_of[root] = groups.len();
                groups.push((is_front(index), Aabb::EMPTY, Vec::new()));
            }
            let (_, bounds, points) = &mut groups[group_of[root]];
            *bounds = bounds.union(&Aabb { min: point, max: point });
            points.push(point);
        }
        let mut apart: Vec<(bool, Aabb, Vec<Point>)> = Vec::new();
        for mut group in groups {
            while let Some(other) =
                apart.iter().position(|other| other.0 == group.0 && self.are_joined(&other.1, &group.1))
            {
                let other = apart.swap_remove(other);
                group.1 = group.1.union(&other.1);
                group.2.extend(other.2);
            }
            apart.push(group);
        }
        apart.into_iter().map(|group| group.2).collect()
    }

    /// Whether two patches of skin, by their bounds, are faces of one piece: the wireframe has no inside to show that.
    fn are_joined(&self, a: &Aabb, b: &Aabb) -> bool {
        a.meets(b) || [0.5, 0.3, 0.7].iter().all(|&share| self.solid.contains(&a.center().lerp(&b.center(), share)))
    }

    /// The hulls of [`pieces`](Self::pieces), and how many pieces there are, flat ones included.
    pub fn hulls(&self, plane: &Plane) -> (Vec<Mesh>, usize) {
        let pieces = self.pieces(plane);
        (pieces.iter().filter_map(|points| convex_hull(points)).collect(), pieces.len())
    }
}
