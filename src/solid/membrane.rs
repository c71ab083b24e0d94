//! The boundary of an open mesh's solid where there is no triangle: across a hole, the surface on which
//! the winding number passes one half.
//!
//! That surface hangs from the rims, so it is traced by flooding a grid outward from each.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::winding::{Rim, Winding};
use crate::geom::polygon::triangulate;
use crate::geom::{Keyed, Point, Vector, frame_around, triangle, unit_or};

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
    let mut triangles: Vec<_> = traced
        .par_iter()
        .flat_map_iter(|rim| flat_lid(winding, rim).unwrap_or_else(|| Tracer::new(winding, rim).trace()))
        .collect();
    for rim in lidded {
        triangles
            .extend(rim.edges.iter().map(|edge| [vertices[edge[1] as usize], vertices[edge[0] as usize], rim.center]));
    }
    triangles
}

/// The polygon of a rim that is one flat loop, if that is where the solid ends, as it is when there is no other hole.
fn flat_lid(winding: &Winding, rim: &Rim) -> Option<Vec<[Point; 3]>> {
    let (vertices, next) =
        (winding.mesh().vertices(), rim.edges.iter().map(|&[from, to]| (from, to)).collect::<HashMap<_, _>>());
    let corners = std::iter::successors(Some(rim.edges[0][0]), |corner| next.get(corner).copied())
        .take(rim.edges.len())
        .collect_vec();
    let (normal, thickness) = (rim.vector_area.try_normalize(0.0)?, 1e-6);
    let is_flat = corners.iter().all(|&corner| normal.dot(&(vertices[corner as usize] - rim.center)).abs() < thickness);
    let mut triangles = Vec::new();
    triangulate(vertices, Some(&corners).filter(|_| is_flat && corners.iter().all_unique())?, &mut triangles).ok()?;
    let lid = triangles.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize])).collect_vec();
    let bounds_solid = |face: &[Point; 3]| {
        let [above, below] =
            [1.0, -1.0].map(|side| winding.at(&(face.iter().sum::<Point>() / 3.0 + normal * side * 20.0 * thickness)));
        above.is_inside() != below.is_inside() && (above.value - below.value).abs() < 0.5
    };
    let largest = lid.iter().map(|face| Keyed(triangle::normal(face).norm(), face)).k_largest(8);
    largest.into_iter().all(|face| bounds_solid(face.1)).then_some(lid)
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

    fn level(&mut self, node: Node) -> f64 {
        let level = self.levels.get(&node).copied().unwrap_or_else(|| self.winding.level(&self.position(node)));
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
            let middle = (middle, self.winding.level(&middle));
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

    /// The rim, in segments no longer than a cell.
    fn rim_segments(&self) -> Vec<[Point; 2]> {
        let vertices = self.winding.mesh().vertices();
        let along = |edge: &[u32; 2]| {
            let [from, to] = edge.map(|index| vertices[index as usize]);
            let steps = ((to - from).norm() / self.spacing).ceil().max(1.0) as usize;
            (0..steps).map(move |step| [step, step + 1].map(|end| from.lerp(&to, end as f64 / steps as f64)))
        };
        self.rim.edges.iter().flat_map(along).collect()
    }

    fn cell_of(&self, point: &Point) -> Node {
        ((point - self.origin) / self.spacing).map(|value| value.floor() as i32).into()
    }

    /// Whether a line between two points of the surface stays on it. One across a notch in the rim does not.
    fn stays_on_surface(&self, a: &Point, b: &Point) -> bool {
        self.winding.level(&a.lerp(b, 0.5)).abs() < 0.2
    }

    /// Beside the rim, grid edges also cross triangles, and patches have gaps. Overlapping triangles from
    /// a segment to each crossing near it fill those.
    fn stitch(&self, [from, to]: [Point; 2], known: &mut HashMap<[[u64; 3]; 2], bool>) -> Vec<[Point; 3]> {
        let (middle, [x, y, z]) = (from.lerp(&to, 0.5), self.cell_of(&from.lerp(&to, 0.5)));
        let edges = itertools::iproduct!(x - 2..=x + 2, y - 2..=y + 2, z - 2..=z + 2, 0..3);
        let crossings = edges.filter_map(|(x, y, z, axis)| *self.crossings.get(&([x, y, z], axis))?);
        let near = crossings.filter(|point| (point - middle).norm() < 2.0 * self.spacing);
        // Segments share their ends, and most of the crossings near them.
        let mut stays = |end: &Point, point: &Point| {
            let key = [end, point].map(|point| point.map(f64::to_bits).into());
            *known.entry(key).or_insert_with(|| self.stays_on_surface(end, point))
        };
        near.filter(|point| stays(&from, point) && stays(&to, point)).map(|point| [from, to, point]).collect()
    }

    fn trace(mut self) -> Vec<[Point; 3]> {
        let segments = self.rim_segments();
        let mut pending = segments
            .iter()
            .flat_map(|[from, to]| [*from, from.lerp(to, 0.5)])
            .map(|point| self.cell_of(&point))
            .unique()
            .collect_vec();
        let on_rim: HashSet<Node> = pending.iter().copied().collect();
        let mut seen = on_rim.clone();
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
            if points.len() >= 3 {
                let patch = self.patch(points, unit_or(outward, Vector::z()));
                triangles.extend(
                    patch.into_iter().filter(|[a, b, _]| !on_rim.contains(&cell) || self.stays_on_surface(a, b)),
                );
            }
        }
        let mut known = HashMap::default();
        triangles.extend(segments.into_iter().flat_map(|segment| self.stitch(segment, &mut known)));
        triangles
    }

    /// A fan through the points of one cell. Where the surface bulges, it is moved out to clear the bulge.
    fn patch(&self, mut points: Vec<Point>, outward: Vector) -> Vec<[Point; 3]> {
        let middle = points.iter().sum::<Point>() / points.len() as f64;
        let [low, high] =
            [-0.25, 0.25].map(|side| middle + outward * side * self.spacing).map(|end| (end, self.winding.level(&end)));
        let bulge = self.root(low, high).map_or(0.0, |on_surface| (on_surface - middle).dot(&outward));
        let lift = outward * if bulge > 1e-4 * self.spacing { 1.5 * bulge } else { 0.0 };
        let frame = frame_around(&outward);
        let angle = |point: &Point| Some(frame.tr_mul(&(point - middle))).map_or(0.0, |local| local.y.atan2(local.x));
        points.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        points.iter().circular_tuple_windows().map(|(a, b)| [a + lift, b + lift, middle + lift]).collect()
    }
}
