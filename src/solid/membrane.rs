//! The boundary of an open mesh's solid where there is no triangle: across a hole, the surface on which
//! the winding number passes one half.
//!
//! That surface hangs from the rims, so it is traced by flooding a grid outward from each.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::winding::{Rim, Winding};
use crate::geom::{Point, Vector, frame_around, unit_or};

/// Cells along the radius of a rim, unless that makes them coarser than [`COARSEST`].
const CELLS_PER_RADIUS: f64 = 6.0;
/// In local coordinates, where a part is between one and two long.
const COARSEST: f64 = 1.0 / 24.0;
/// The largest rims are traced. Smaller ones, which are many only in broken meshes, get flat lids.
const TRACED_RIMS: usize = 48;

type Node = [i32; 3];

pub fn across_holes(winding: &Winding) -> Vec<[Point; 3]> {
    let vertices = winding.mesh().vertices();
    // A crack has no area to span.
    let holes = winding.rims().iter().filter(|rim| rim.area > 1e-5 * rim.radius.powi(2));
    let holes = holes.sorted_by(|a, b| b.radius.total_cmp(&a.radius)).collect_vec();
    let (traced, lidded) = holes.split_at(holes.len().min(TRACED_RIMS));
    let mut triangles: Vec<_> = traced.par_iter().flat_map_iter(|rim| Tracer::new(winding, rim).trace()).collect();
    for rim in lidded {
        triangles
            .extend(rim.edges.iter().map(|edge| [vertices[edge[1] as usize], vertices[edge[0] as usize], rim.center]));
    }
    triangles
}

struct Tracer<'a> {
    winding: &'a Winding,
    rim: &'a Rim,
    origin: Point,
    spacing: f64,
    levels: HashMap<Node, f64>,
    /// By a grid edge's lower node and axis.
    crossings: HashMap<(Node, usize), Option<Point>>,
}

fn shifted(mut node: Node, axis: usize, by: i32) -> Node {
    node[axis % 3] += by;
    node
}

impl<'a> Tracer<'a> {
    fn new(winding: &'a Winding, rim: &'a Rim) -> Self {
        let spacing = (rim.radius / CELLS_PER_RADIUS).min(COARSEST);
        // Off the rim's own planes of symmetry.
        let origin = rim.center + Vector::new(0.371, 0.293, 0.417) * spacing;
        Self { winding, rim, origin, spacing, levels: HashMap::default(), crossings: HashMap::default() }
    }

    fn position(&self, node: Node) -> Point {
        self.origin + Vector::from(node.map(f64::from)) * self.spacing
    }

    /// Positive inside.
    fn level_at(&self, point: &Point) -> f64 {
        self.winding.at(point).value.abs() - 0.5
    }

    fn level(&mut self, node: Node) -> f64 {
        let level = self.levels.get(&node).copied().unwrap_or_else(|| self.level_at(&self.position(node)));
        *self.levels.entry(node).or_insert(level)
    }

    /// Where the level passes zero between two samples, unless it jumps there, as it does at a triangle.
    fn root(&self, mut low: (Point, f64), mut high: (Point, f64)) -> Option<Point> {
        // Whole winding numbers at both ends mean that no hole is near.
        let is_whole = |level: f64| (level.abs() - 0.5).abs() < 0.03;
        for _ in 0..10 {
            if (low.1 > 0.0) == (high.1 > 0.0) || (is_whole(low.1) && is_whole(high.1)) {
                return None;
            }
            if (low.1 - high.1).abs() < 0.01 {
                return Some(low.0.lerp(&high.0, low.1 / (low.1 - high.1)));
            }
            let middle = low.0.lerp(&high.0, 0.5);
            let middle = (middle, self.level_at(&middle));
            if (middle.1 > 0.0) == (low.1 > 0.0) { low = middle } else { high = middle }
        }
        ((low.1 - high.1).abs() < 0.3).then_some(low.0)
    }

    fn crossing(&mut self, node: Node, axis: usize) -> Option<Point> {
        if let Some(&known) = self.crossings.get(&(node, axis)) {
            return known;
        }
        let [low, high] = [node, shifted(node, axis, 1)].map(|end| (self.position(end), self.level(end)));
        let found = self.root(low, high);
        *self.crossings.entry((node, axis)).or_insert(found)
    }

    /// Points of the rim in each cell that it passes through.
    fn rim_points(&self) -> Vec<(Node, Point)> {
        let vertices = self.winding.mesh().vertices();
        let along = |edge: &[u32; 2]| {
            let [from, to] = edge.map(|index| vertices[index as usize]);
            let steps = (4.0 * (to - from).norm() / self.spacing).ceil().max(1.0) as usize;
            (0..steps).map(move |step| from.lerp(&to, step as f64 / steps as f64))
        };
        let cell_of = |point: Point| ((point - self.origin) / self.spacing).map(|value| value.floor() as i32).into();
        self.rim.edges.iter().flat_map(along).map(|point| (cell_of(point), point)).collect()
    }

    fn trace(mut self) -> Vec<[Point; 3]> {
        let rim_points = self.rim_points();
        let mut pending = rim_points.iter().map(|&(cell, _)| cell).unique().collect_vec();
        let mut seen: HashSet<Node> = pending.iter().copied().collect();
        let mut on_rim = rim_points.into_iter().into_group_map();
        let mut triangles = Vec::new();
        while let Some(cell) = pending.pop() {
            let (mut points, mut outward) = (Vec::new(), Vector::zeros());
            for (axis, first, second) in itertools::iproduct!(0..3, 0..2, 0..2) {
                let node = shifted(shifted(cell, axis + 1, first), axis + 2, second);
                let Some(point) = self.crossing(node, axis) else { continue };
                points.push(point);
                outward[axis] += self.level(node) - self.level(shifted(node, axis, 1));
                // A surface that strays far from this rim hangs from a larger one too.
                if (point - self.rim.center).norm() < 2.0 * self.rim.radius {
                    let around = itertools::iproduct!(-1..1, -1..1)
                        .map(|(a, b)| shifted(shifted(node, axis + 1, a), axis + 2, b));
                    pending.extend(around.filter(|&neighbour| seen.insert(neighbour)));
                }
            }
            if !points.is_empty() {
                let rim = on_rim.remove(&cell).unwrap_or_default();
                // At a notch in the rim, a fan would also span the notch.
                let is_on_surface =
                    |[a, b, middle]: &[Point; 3]| self.level_at(&middle.lerp(&a.lerp(b, 0.5), 0.8)).abs() < 0.2;
                let patch = self.patch([points, rim.clone()].concat(), unit_or(outward, Vector::z()));
                triangles.extend(patch.into_iter().filter(|triangle| rim.is_empty() || is_on_surface(triangle)));
            }
        }
        triangles
    }

    /// A fan through the points of one cell. Where the surface bulges, it is moved out to clear the bulge.
    fn patch(&self, mut points: Vec<Point>, outward: Vector) -> Vec<[Point; 3]> {
        let middle = points.iter().sum::<Point>() / points.len() as f64;
        let [low, high] =
            [-0.25, 0.25].map(|side| middle + outward * side * self.spacing).map(|end| (end, self.level_at(&end)));
        let bulge = self.root(low, high).map_or(0.0, |on_surface| (on_surface - middle).dot(&outward));
        let lift = outward * if bulge > 1e-4 * self.spacing { 1.5 * bulge } else { 0.0 };
        let frame = frame_around(&outward);
        let angle = |point: &Point| Some(frame.tr_mul(&(point - middle))).map_or(0.0, |local| local.y.atan2(local.x));
        points.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        points.iter().circular_tuple_windows().map(|(a, b)| [a + lift, b + lift, middle + lift]).collect()
    }
}
