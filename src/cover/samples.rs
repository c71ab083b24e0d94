//! Points of the solid, in patches that each keep track of their worst uncovered point.

use itertools::Itertools;
use rayon::prelude::*;

use super::gauge::Gauge;
use crate::geom::scan::{Block, LANES};
use crate::geom::triangle::normal;
use crate::geom::{Aabb, Point, Vector, distinct, even_points};
use crate::solid::{Solid, on_skin};

/// Points of the solid: this many, and more for each shape.
const POINTS: [usize; 2] = [2000, 350];
/// Blocks of a patch that never change. One more holds points that climb towards the patch's worst spot.
const FIXED_BLOCKS: usize = 2;
const PATCH_POINTS: usize = FIXED_BLOCKS * LANES;
/// Points well inside the solid are drawn this share of their patch's radius into a shape. Overlap there costs nothing.
const DEPTH: f64 = 0.3;
/// Patches that share one list of the shapes near them.
const GROUP: usize = LANES * LANES;

#[derive(Clone)]
struct Patch {
    blocks: [Block; FIXED_BLOCKS + 1],
    radius: f64,
    is_inner: bool,
    /// A ball of this radius around each of its points is inside the solid.
    depth: f64,
}

/// The point of a patch that is farthest from being covered.
#[derive(Clone, Copy)]
pub struct Worst {
    pub point: Point,
    /// To the nearest shape; negative if it is covered.
    pub distance: f64,
    /// How deep in a shape it should be, for the gaps between samples to be covered too.
    pub depth: f64,
    patch: usize,
    /// The climbing point that is best covered, and so least worth keeping.
    spare_lane: usize,
}

#[derive(Clone)]
pub struct Samples {
    patches: Vec<Patch>,
    /// Of each patch.
    centers: Vec<Block>,
    /// The centre and radius of a ball around each group of patches.
    groups: Vec<(Point, f64)>,
    /// Spread evenly through the solid, or over it if it is thin.
    pub body: Vec<Point>,
    /// The most shapes that they are dense enough for.
    shapes: usize,
}

impl Samples {
    /// Points on the skin, with its corners and edges, and some inside: enough for `shapes` shapes, and a few more.
    pub fn new(solid: &Solid, shapes: usize) -> Self {
        let shapes = Self::class(shapes);
        let count = POINTS[0] + POINTS[1] * shapes;
        let skin = solid.skin();
        let even =
            on_skin(skin, count / 2, |face| normal(face).norm()).into_iter().map(|(point, _)| point).collect_vec();
        // Shapes end up resting on corners and edges, which samples by area would miss.
        let edges = skin
            .iter()
            .step_by(skin.len() / count + 1)
            .flat_map(|&[a, b, c]| [[a, b, b], [b, c, c], [c, a, a]])
            .collect_vec();
        let on_edges =
            on_skin(&edges, count / 4, |[a, b, _]| (b - a).norm()).into_iter().map(|(point, _)| point).collect_vec();
        let corners = distinct(&skin.iter().step_by(skin.len().div_ceil(count)).flatten().copied().collect_vec());
        let corners = corners.iter().step_by(corners.len().div_ceil(count / 2)).copied().collect_vec();
        let draws = even_points(if solid.has_inside() { count / 2 } else { 0 });
        let draws = draws.map(|unit| solid.bounds.min + solid.bounds.extents().component_mul(&unit)).collect_vec();
        let inner: Vec<Point> = draws.into_par_iter().with_min_len(256).filter(|point| solid.contains(point)).collect();

        let outer = if even.is_empty() { &corners } else { &even };
        let body = inner
            .iter()
            .take(count / 8)
            .chain(outer.iter().step_by(outer.len().div_ceil(count / 8)))
            .copied()
            .collect();
        let mut patches = Vec::new();
        for (mut points, is_inner) in [([even, on_edges, corners].concat(), false), (inner, true)] {
            gather(&mut points, is_inner, &mut patches);
        }
        for patch in patches.iter_mut().filter(|patch| patch.is_inner) {
            let center = patch.bounds().center();
            let clearance = (solid.closest(&center, skin[0][0]) - center).norm() - patch.radius;
            patch.depth = clearance.clamp(0.0, DEPTH * patch.radius);
        }
        let center = |patch: usize| patches[patch.min(patches.len() - 1)].bounds().center();
        let centers = (0..patches.len().div_ceil(LANES))
            .map(|block| Block::from_fn(|lane| center(block * LANES + lane)))
            .collect();
        let ball = |group: &[Patch]| {
            let bounds = group.iter().fold(Aabb::EMPTY, |all, patch| all.union(&patch.bounds().grown(patch.radius)));
            (bounds.center(), bounds.extents().norm() / 2.0)
        };
        Self { groups: patches.chunks(GROUP).map(ball).collect(), patches, centers, body, shapes }
    }

    fn class(shapes: usize) -> usize {
        shapes.next_power_of_two().max(4)
    }

    /// Whether they are the ones for this many shapes.
    pub fn suit(&self, shapes: usize) -> bool {
        Self::class(shapes) == self.shapes
    }

    /// Visits the worst point of each patch that may come within `depth` of being uncovered, with the
    /// shapes that may be the nearest to it.
    pub fn for_each_worst(&self, gauges: &[Gauge], depth: f64, mut visit: impl FnMut(Worst, &[usize])) {
        let (mut distances, mut near) = (Vec::new(), Vec::new());
        for (group, (centers, (middle, radius))) in self.centers.chunks(LANES).zip(&self.groups).enumerate() {
            // A shape that is farther from a ball's centre than the nearest by its diameter is nearest to no point of it.
            let from_middle = gauges.iter().map(|gauge| gauge.at(middle)).collect_vec();
            let reach = from_middle.iter().copied().fold(f64::INFINITY, f64::min) + 2.0 * radius;
            let candidates = from_middle.into_iter().positions(|distance| distance <= reach).collect_vec();
            distances.clear();
            distances.resize(candidates.len(), [[f64::INFINITY; LANES]; LANES]);
            let mut leasts = [f64::INFINITY; GROUP];
            for (&shape, distances) in candidates.iter().zip(&mut distances) {
                gauges[shape].lower(centers, distances);
                leasts
                    .iter_mut()
                    .zip(distances.as_flattened())
                    .for_each(|(least, distance)| *least = least.min(*distance));
            }
            for (index, patch) in self.patches.iter().enumerate().skip(group * GROUP).take(GROUP) {
                let least = leasts[index % GROUP];
                let wanted = if depth > 0.0 { patch.depth } else { 0.0 };
                if least + patch.radius < -depth - wanted {
                    continue;
                }
                let is_near = |at: &usize| distances[*at].as_flattened()[index % GROUP] <= least + 2.0 * patch.radius;
                near.clear();
                near.extend((0..candidates.len()).filter(is_near).map(|at| candidates[at]));
                let mut values = [[f64::INFINITY; LANES]; FIXED_BLOCKS + 1];
                near.iter().for_each(|&shape| gauges[shape].lower(&patch.blocks, &mut values));
                let higher =
                    |best: (usize, f64), (at, &value): (usize, &f64)| if value > best.1 { (at, value) } else { best };
                let (at, distance) = values.as_flattened().iter().enumerate().fold((0, f64::NEG_INFINITY), higher);
                if distance >= -depth - wanted {
                    let spare_lane = values[FIXED_BLOCKS].iter().position_min_by(|a, b| a.total_cmp(b)).unwrap_or(0);
                    let point = patch.blocks[at / LANES].get(at % LANES);
                    visit(Worst { point, distance, depth: wanted, patch: index, spare_lane }, &near);
                }
            }
        }
    }

    /// Tries a new point of the solid near a patch's worst. Between fixed samples, the cover may be much worse than at them.
    pub fn climb(&mut self, worst: &Worst, solid: &Solid, rng: &mut fastrand::Rng) {
        let center = self.centers[worst.patch / LANES].get(worst.patch % LANES);
        let patch = &mut self.patches[worst.patch];
        let reach = patch.radius * 0.5f64.powi(rng.i32(1..5));
        let nearby = worst.point + Vector::from_fn(|_, _| 2.0 * rng.f64() - 1.0) * reach;
        let point = if patch.is_inner {
            Some(nearby).filter(|point| solid.contains(point))
        } else {
            Some(solid.closest(&nearby, worst.point))
        };
        if let Some(point) = point.filter(|point| (point - center).norm() <= patch.radius) {
            patch.blocks[FIXED_BLOCKS].set(worst.spare_lane, &point);
        }
    }
}

impl Patch {
    fn bounds(&self) -> Aabb {
        Aabb::around(self.blocks[..FIXED_BLOCKS].iter().flat_map(|block| (0..LANES).map(|lane| block.get(lane))))
    }
}

/// Splits `points` into compact groups and patches, by halving along the longest side.
fn gather(points: &mut [Point], is_inner: bool, patches: &mut Vec<Patch>) {
    let bounds = Aabb::around(points.iter().copied());
    if points.len() > PATCH_POINTS {
        let unit = if points.len() > GROUP * PATCH_POINTS { GROUP * PATCH_POINTS } else { PATCH_POINTS };
        let (axis, half) = (bounds.extents().imax(), points.len().div_ceil(unit) / 2 * unit);
        points.select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis]));
        let (low, high) = points.split_at_mut(half);
        gather(low, is_inner, patches);
        gather(high, is_inner, patches);
    } else if !points.is_empty() {
        let blocks = std::array::from_fn(|block| Block::from_fn(|lane| points[(block * LANES + lane) % points.len()]));
        patches.push(Patch { blocks, radius: 0.6 * bounds.extents().norm(), is_inner, depth: 0.0 });
    }
}
