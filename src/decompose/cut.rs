//! Choosing where to cut a piece: the plane that leaves the least hull outside the solid.

use std::f64::consts::PI;

use itertools::Itertools;
use rayon::prelude::*;

use super::sketch::Sketch;
use crate::geom::{Keyed, Mesh, Point, Vector, frame_around, middle_of, polygon, triangle};
use crate::shape::union::Region;
use crate::shape::{Hull, Shape};
use crate::solid::{Piece, Plane, Solid};

/// A cut along a face passes this far to one side, so that the face goes whole to the other.
const FACE_CLEARANCE: f64 = 5e-5;
/// What a cut along a face is preferred by, as a share of the cost of a piece.
const FACE_BONUS: f64 = 0.3;

/// In the sketch of a piece: under a tolerance, and when volume alone counts, which needs a finer one.
const SKETCH_POINTS: [usize; 2] = [160, 400];
const REFINEMENTS: usize = 4;

pub struct Cut {
    pub plane: Plane,
    /// The hull volume that it removes.
    pub gain: f64,
    /// Roughly all the hull volume that is outside the solid.
    pub excess: f64,
}

struct Search<'a> {
    sketch: Sketch<'a>,
    hull: &'a Mesh,
    /// Points of the hull that are too far from the solid, each with what it costs to keep.
    strays: Vec<(Point, f64)>,
    /// What each further piece costs.
    piece_cost: f64,
    /// A piece is not sliced across a side shorter than this: each slice would stray as far, and be sliced again.
    thinnest: f64,
}

/// `own` is the island that the piece comes from, and `whole` the solid that `tolerance` is measured from.
/// Without a tolerance, only volume counts. `stray` is a point of the hull that is too far out.
pub fn choose(piece: &Piece, hull: &Mesh, [own, whole]: [&Solid; 2], tolerance: Option<f64>, stray: Point) -> Cut {
    let (shape, volume) = (Shape::Hull(Hull::from_mesh(hull)), hull.volume());
    let region = Region::new(&shape);
    let samples = region.fill(256).map(|point| (point, whole.distance(&point))).collect_vec();
    let share = volume / samples.len().max(1) as f64;
    let excess = share * (0.5 + samples.iter().filter(|sample| sample.1 > 0.0).count() as f64);
    let strays = tolerance.map_or(Vec::new(), |tolerance| {
        let weighed = |&(point, distance): &(Point, f64)| (point, share * (distance / tolerance).min(4.0));
        // A cut should remove the whole pocket that the stray point is in, however small, and not just shave that point off.
        let around = crate::geom::even_points(48)
            .map(|unit| stray + unit.add_scalar(-0.5) * 2.0 * tolerance)
            .filter(|point| region.holds(point));
        let pocket = around
            .map(|point| (point, whole.distance(&point)))
            .chain([(stray, tolerance)])
            .filter(|sample| sample.1 > 0.75 * tolerance)
            .collect_vec();
        let in_pocket = pocket.iter().map(|&(point, _)| (point, 3.0 * share / pocket.len() as f64));
        samples.iter().filter(|sample| sample.1 > 0.8 * tolerance).map(weighed).chain(in_pocket).collect()
    });
    let around = shape.oriented_bounds();
    let sketch = Sketch::new(piece, own, &around, SKETCH_POINTS[usize::from(tolerance.is_none())]);
    let thinnest = tolerance.map_or(0.0, |tolerance| (3.0 * tolerance).max(whole.distance(&stray)));
    let search = Search { sketch, hull, strays, piece_cost: 0.05 * excess, thinnest };

    let axes = around.axes.into_iter().chain([Vector::x(), Vector::y(), Vector::z()]).collect_vec();
    let axes = axes
        .iter()
        .enumerate()
        .filter(|&(k, axis)| axes[..k].iter().all(|earlier| earlier.dot(axis).abs() < 0.995))
        .map(|(_, axis)| *axis)
        .collect_vec();
    let whole_volume = search.cost(&Plane { normal: Vector::x(), offset: f64::MAX }).1;
    let halving = Plane::through(&around.center, around.axes[around.half_extents.imax()]);
    let plane = search
        .gap(&axes)
        .or_else(|| search.best(search.along_faces(piece, own), search.candidates(&axes, &region)))
        .unwrap_or(halving);
    Cut { plane, gain: whole_volume - search.cost(&plane).1, excess }
}

impl Search<'_> {
    fn span(&self, normal: &Vector) -> (f64, f64) {
        self.hull.vertices().iter().map(|point| normal.dot(point)).minmax().into_option().unwrap_or_default()
    }

    /// What a cut costs in all, and in volume alone.
    fn cost(&self, plane: &Plane) -> (f64, f64) {
        let (hulls, pieces) = self.sketch.hulls(plane);
        let volume: f64 = hulls.iter().map(Mesh::volume).sum();
        let mut strays = 0.0;
        for hull in hulls.iter().filter(|_| !self.strays.is_empty()) {
            let planes = hull.faces().map(|face| Plane::through(&face[0], triangle::normal(&face))).collect_vec();
            let bounds = hull.bounds();
            let held = |point: &Point| {
                bounds.distance_squared(point) == 0.0 && planes.iter().all(|plane| plane.height(point) <= 0.0)
            };
            strays += self.strays.iter().filter(|(point, _)| held(point)).map(|stray| stray.1).sum::<f64>();
        }
        (volume + strays + self.piece_cost * pieces as f64, volume)
    }

    /// A plane that passes between separate pieces, through the widest gap.
    fn gap(&self, axes: &[Vector]) -> Option<Plane> {
        let pieces = Some(self.sketch.pieces(&Plane { normal: Vector::x(), offset: f64::MAX }))
            .filter(|pieces| pieces.len() > 1)?;
        let gaps = axes.iter().flat_map(|&normal| {
            let spans =
                pieces.iter().filter_map(|points| points.iter().map(|point| normal.dot(point)).minmax().into_option());
            let mut reached = f64::NAN;
            spans.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(move |(low, high)| {
                let gap = (low - reached, Plane { normal, offset: (low + reached) / 2.0 });
                reached = reached.max(high);
                gap
            })
        });
        gaps.filter(|gap| gap.0 > 2.0 * FACE_CLEARANCE).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, plane)| plane)
    }

    /// Planes across the axes, and through the bottom of the deepest hollow.
    fn candidates(&self, axes: &[Vector], region: &Region) -> Vec<Plane> {
        let mut planes = Vec::new();
        for &normal in axes {
            let (low, high) = self.span(&normal);
            planes.extend([0.5, 0.25, 0.75].map(|share| Plane { normal, offset: low + (high - low) * share }));
        }
        let depths = self.sketch.points.iter().map(|point| (region.supporting_plane(point), point));
        if let Some(((_, outward), deepest)) = depths.min_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
            let frame = frame_around(&outward);
            let spins = (0..6)
                .map(|step| (PI * f64::from(step) / 6.0).sin_cos())
                .map(|(sin, cos)| frame * Vector::new(cos, sin, 0.0));
            planes.extend(spins.chain(axes.iter().copied()).map(|normal| Plane::through(deepest, normal)));
        }
        planes
    }

    /// Planes just outside the largest faces within the hull, so that each face stays with the solid behind it.
    fn along_faces(&self, piece: &Piece, solid: &Solid) -> Vec<Plane> {
        // For each plane: the area in it, and its largest polygon's area, middle and normal.
        let mut faces = foldhash::HashMap::<[i32; 4], (f64, Keyed<(Point, Vector)>)>::default();
        for polygon in piece.polygons().step_by(piece.polygons().len() / 4000 + 1) {
            let area = polygon::area(polygon);
            let Some(normal) = area.try_normalize(1e-12) else { continue };
            let middle = middle_of(polygon);
            let key = normal.push(normal.dot(&middle)).map(|value| (value * 500.0).round() as i32);
            let own = Keyed(area.norm(), (middle, normal));
            let face = faces.entry(key.into()).or_insert((0.0, own));
            *face = (face.0 + own.0, own.max(face.1));
        }
        let faces = faces.into_iter().sorted_by(|a, b| b.1.0.total_cmp(&a.1.0).then(a.0.cmp(&b.0))).collect_vec();
        let least_area = 0.01 * faces.iter().map(|(_, face)| face.0).sum::<f64>();
        let large = faces.into_iter().filter(|(_, face)| face.0 > least_area).map(|(_, face)| face.1.1);
        let inner = large.filter(|(middle, normal)| self.divides(&Plane::through(middle, *normal))).take(6);
        let sides = inner
            .flat_map(|(middle, normal)| [1.0, -1.0].map(|side| (middle + normal * side * FACE_CLEARANCE, normal)));
        sides
            .filter(|(point, _)| !solid.contains(point))
            .map(|(point, normal)| Plane::through(&point, normal))
            .collect()
    }

    /// Whether a plane leaves something worth having on each side.
    fn divides(&self, plane: &Plane) -> bool {
        let (low, high) = self.span(&plane.normal);
        high - low > self.thinnest
            && (plane.offset - low).min(high - plane.offset) > (0.02 * (high - low)).max(4.0 * FACE_CLEARANCE)
    }

    fn cheapest(&self, planes: Vec<Plane>) -> Option<(f64, Plane)> {
        let costs: Vec<_> = planes
            .into_par_iter()
            .filter(|plane| self.divides(plane))
            .map(|plane| (self.cost(&plane).0, plane))
            .collect();
        costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The cheapest of the planes, then slid and tilted in ever smaller steps while that helps.
    fn best(&self, along_faces: Vec<Plane>, others: Vec<Plane>) -> Option<Plane> {
        let (on_face, other) = rayon::join(|| self.cheapest(along_faces), || self.cheapest(others));
        // No first cut of a hollow box gains anything, but one along a face takes off a whole wall.
        let on_face = on_face.map(|(cost, plane)| (cost - FACE_BONUS * self.piece_cost, plane));
        let mut best = on_face.into_iter().chain(other).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut step = 0.1;
        for _ in 0..REFINEMENTS {
            let (plane, frame) = (best.1, frame_around(&best.1.normal));
            let (low, high) = self.span(&plane.normal);
            // Tilts turn about the middle of what lies near the plane.
            let nearness = |point: &Point| 1.0 / (plane.height(point).powi(2) + (0.03 * (high - low)).powi(2));
            let pivot = self.sketch.points.iter().map(|point| point * nearness(point)).sum::<Point>()
                / self.sketch.points.iter().map(nearness).sum::<f64>();
            let pivot = pivot - plane.normal * plane.height(&pivot);
            let slides = [step, -step].map(|share| Plane { offset: plane.offset + (high - low) * share, ..plane });
            let tilts = itertools::iproduct!(0..2, [2.5 * step, -2.5 * step])
                .map(|(k, angle)| Plane::through(&pivot, (plane.normal + frame.column(k) * angle).normalize()));
            match self.cheapest(tilts.chain(slides).collect()) {
                Some(better) if better.0 < best.0 - 0.02 * self.piece_cost => (best, step) = (better, 0.8 * step),
                _ => step *= 0.4,
            }
        }
        Some(best.1)
    }
}
