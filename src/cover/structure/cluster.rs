//! Some patches, with the primitive around them.

use itertools::Itertools;

use super::patches::Patch;
use super::round::{extended, underlying};
use crate::cover::around::{Maker, WORTH_IT, bulk, clearly_least};
use crate::fit::polish::polish;
use crate::geom::directions::{Directions, frame_of};
use crate::geom::hull::inner_hull;
use crate::geom::pca::{Principal, eigenvectors};
use crate::geom::scan::PointSet;
use crate::geom::{Keyed, Matrix, Point, Vector, distinct};
use crate::shape::union::Region;
use crate::shape::{Convex, Cuboid, Primitive, Shape};

/// Points that stand for a cluster.
const MOST_POINTS: usize = 192;
/// Drawn in a shape to tell how much of it is outside the solid, and drawn again before believing that none is.
const PROBES: [usize; 2] = [48, 256];
/// What a shape's own volume counts for beside volume outside the solid, which is only sampled.
const BULK_PRICE: f64 = 0.02;
/// In local coordinates.
const AREA_PRICE: f64 = 1e-6;
/// Of a polish, in volume.
const TOLERANCE: f64 = 1e-3;
/// A point this near a shape, in local coordinates, is on it.
const ON_SURFACE: f64 = 1e-5;

#[derive(Clone)]
pub struct Cluster {
    pub shape: Shape,
    pub around: Cuboid,
    points: PointSet,
    /// Of the faces of its largest patch.
    frame: Matrix,
}

fn thinned(points: Vec<Point>) -> PointSet {
    let hull = (points.len() > MOST_POINTS).then(|| inner_hull(&points, MOST_POINTS, ON_SURFACE)).flatten();
    hull.as_ref().map_or(&points[..], |hull| hull.vertices()).iter().copied().collect()
}

/// The frames that a patch may have been made in: that of its flat faces, about the axis that it is rolled around, and
/// its principal axes.
fn frames_of(patch: &Patch, points: &[Point]) -> Vec<Matrix> {
    let directions = Directions::of_faces(patch.0.iter().map(|facet| facet.normal));
    let mut frames = directions.frames();
    frames.truncate(2);
    if let Some(normal) = directions.iter().next().filter(|_| frames.is_empty()) {
        let edges = patch.0.iter().flat_map(|facet| facet.corners.iter().circular_tuple_windows().map(|(a, b)| b - a));
        let level = edges.map(|edge: Vector| edge - normal * normal.dot(&edge));
        let longest = level.map(|edge| Keyed(edge.norm(), edge)).filter(|edge| edge.0 > 0.0).k_largest(3);
        frames.extend(longest.map(|Keyed(length, edge)| frame_of(normal, &(edge / length))));
    }
    frames.extend([eigenvectors(patch.spread_of_normals()), Principal::of_few(points).axes]);
    frames
}

impl Cluster {
    fn new(shape: Shape, points: PointSet, frame: Matrix) -> Self {
        Self { around: shape.oriented_bounds(), shape, points, frame }
    }

    /// Half of a wheel has a smaller box than cylinder, so the kind is chosen by what it leaves outside the solid.
    pub fn of(patch: &Patch, maker: Maker) -> Self {
        let points = distinct(&patch.points().collect_vec());
        let frames = frames_of(patch, &points);
        let all: PointSet = points.iter().copied().collect();
        let points = thinned(points);
        let shape_of = |&kind: &Primitive| maker.polished(maker.along(kind, &points, &frames), &points, TOLERANCE);
        let mut shapes = maker.kinds.iter().map(shape_of).collect_vec();
        for shape in shapes.iter_mut().filter(|_| all.len() > points.len()) {
            *shape = match shape.primitive().can_stand() {
                true => shape.around(&all, |_| {}),
                false => polish(shape, &mut points.clone(), &all, f64::INFINITY, TOLERANCE, None),
            };
        }
        let least = shapes.iter().map(bulk).fold(f64::INFINITY, f64::min);
        shapes.retain(|shape| bulk(shape) <= 2.0 * least);
        let is_new = |shape: &Shape| shapes.iter().all(|other| (bulk(shape) / bulk(other) - 1.0).abs() > WORTH_IT);
        let found = maker.kinds.iter().filter_map(|&kind| underlying(kind, patch, &all)).filter(is_new).collect_vec();
        shapes.extend(found);
        let has_choice = shapes.len() > 1;
        let waste = |shape: Shape| {
            let outside = if has_choice { outside(&shape, &[], PROBES[1], maker) } else { 0.0 };
            Keyed(maker.with_floor(&shape, outside + BULK_PRICE * bulk(&shape)), shape)
        };
        Self::new(clearly_least(shapes.into_iter().map(waste)).expect("one kind").1, points, frames[0])
    }

    /// Roughly the volume that joining adds, from the box of the larger.
    pub fn gap(&self, other: &Self) -> f64 {
        let [large, small] = if self.around.volume() >= other.around.volume() { [self, other] } else { [other, self] }
            .map(|it| &it.around);
        let frame = large.frame();
        let center = frame.undo(&small.center);
        let reach = frame.rotation.tr_mul(&small.frame().rotation).abs() * small.half_extents;
        let sides = (center + reach).sup(&large.half_extents) - (center - reach).inf(&-large.half_extents);
        let coated = |sides: Vector| sides.add_scalar(1e-3).product();
        coated(sides) - coated(large.half_extents * 2.0) - coated(small.half_extents * 2.0)
    }

    fn holds(&self, other: &Self) -> bool {
        other.points.iter().all(|point| self.shape.distance(&point).0 <= ON_SURFACE)
    }

    /// A shape around both, by the volume outside the solid that it adds.
    pub fn joint(&self, other: &Self, maker: Maker) -> Keyed<Shape> {
        for (large, small) in [(self, other), (other, self)] {
            if large.holds(small) {
                return Keyed(0.0, large.shape.clone());
            }
        }
        let points: PointSet = self.points.iter().chain(other.points.iter()).collect();
        let between = (other.around.center - self.around.center).try_normalize(0.0).unwrap_or(Vector::x());
        let frames = [
            self.frame,
            other.frame,
            self.around.frame().rotation,
            other.around.frame().rotation,
            frame_of(&between, &self.around.axes[self.around.half_extents.imin()]),
        ];
        let shape = maker.smallest(maker.kinds.iter().map(|&kind| maker.along(kind, &points, &frames)));
        let larger = if bulk(&self.shape) >= bulk(&other.shape) { &self.shape } else { &other.shape };
        let coaxial = extended(larger, &points).filter(|coaxial| bulk(coaxial) <= 2.0 * bulk(&shape));
        [shape].into_iter().chain(coaxial).map(|shape| self.priced(other, shape, maker)).min().expect("one shape")
    }

    /// `shape`, by the volume outside the solid that it adds to the shapes of both.
    fn priced(&self, other: &Self, shape: Shape, maker: Maker) -> Keyed<Shape> {
        let old = [&self.shape, &other.shape];
        let mut added = outside(&shape, &old, PROBES[0], maker);
        if added == 0.0 {
            added = outside(&shape, &old, PROBES[1], maker);
        }
        // Probes miss a small addition.
        let grown = (bulk(&shape) - bulk(old[0]).max(bulk(old[1]))).max(0.0);
        if grown < bulk(&shape) / 8.0 {
            added = (added + (grown - bulk(old[0]).min(bulk(old[1]))).max(0.0)) / 2.0;
        }
        // Among joins that add nothing, as those of sheets may, the ones that add least area come first.
        let spread = (shape.area() - old[0].area() - old[1].area()).max(0.0);
        Keyed(maker.with_floor(&shape, added + AREA_PRICE * spread), shape)
    }

    /// From their [`joint`](Self::joint).
    pub fn joined(&self, other: &Self, Keyed(cost, shape): Keyed<Shape>, maker: Maker) -> Self {
        // A smaller shape might well reach out of the solid.
        let is_free = cost <= WORTH_IT * bulk(&shape);
        let points = thinned(distinct(&self.points.iter().chain(other.points.iter()).collect_vec()));
        let is_new = shape != self.shape && shape != other.shape;
        let shape = if is_new && !is_free { maker.polished(shape, &points, 10.0 * TOLERANCE) } else { shape };
        Self::new(shape, points, if bulk(&self.shape) >= bulk(&other.shape) { self.frame } else { other.frame })
    }
}

/// About the volume of `shape` that is neither in the solid nor in one of `others`.
pub fn outside(shape: &Shape, others: &[&Shape], probes: usize, maker: Maker) -> f64 {
    let (mut drawn, mut found) = (0, 0);
    for point in Region::new(shape).fill(probes) {
        drawn += 1;
        found += usize::from(
            others.iter().all(|other| other.distance(&point).0 > 0.0) && !maker.rules.solid.contains(&point),
        );
    }
    shape.volume() * found as f64 / drawn.max(1) as f64
}
