//! Choosing a plane: to cut one group in two, or as a new border between two.

use std::f64::consts::PI;

use itertools::Itertools;
use rayon::prelude::*;

use super::chords::{Chords, FACE_CLEARANCE};
use super::chunk::Chunk;
use super::group::Group;
use super::keep_out::KeepOut;
use super::rules::Rules;
use super::sketch::Sketch;
use super::trial::{Cost, Trial};
use crate::geom::hull::convex_hull;
use crate::geom::{Facets, Keyed, Mesh, Point, Vector, frame_around, polygon, spread_axes};
use crate::shape::{Convex, Cuboid, Hull, Shape};
use crate::solid::{Plane, wrap};

/// Directions along which chords are counted, besides the axes.
const DIRECTIONS: usize = 24;
/// Chords are few, so a direction must beat an axis by this much.
const AXIS_BONUS: f64 = 1.1;
/// Candidates are alike if the cosine of their normals is above this, and they are about as near in place.
const ALIKE: f64 = 0.9;
/// Marks that a cut is tried against. More are thinned out.
const MOST_AIMS: usize = 256;
/// A first cut is seldom the last, so strain counts for less in it than in a border.
const STRAIN_IN_FIRST_CUT: f64 = 0.1;
/// The share of the skin that a sheet must have to be peeled off, and must leave.
const LEAST_PEELED: f64 = 0.05;

/// The solid of one or two groups, ready for planes to be tried.
pub struct Cutter<'a> {
    rules: &'a Rules<'a>,
    chunks: Vec<&'a Chunk>,
    /// A coarse hull of it all.
    hull: Mesh,
    around: Cuboid,
    sketch: Sketch,
    aims: Vec<Point>,
    weight: f64,
    /// It is not sliced across a side shorter than this: each slice would stray as far, and be sliced again.
    thinnest: f64,
}

impl<'a> Cutter<'a> {
    pub fn new(groups: &[&'a Group], keep_out: &KeepOut, rules: &'a Rules) -> Self {
        let chunks = groups.iter().flat_map(|group| &group.chunks).map(|chunk| &**chunk).collect_vec();
        let cores = groups.iter().map(|group| &group.core.points[..]).collect_vec().concat();
        let hull = convex_hull(&cores).unwrap_or_else(|| groups[0].outline.clone());
        let shape = Hull::from_mesh(&hull);

        let mut aims = Vec::new();
        if !keep_out.is_empty() {
            // The coarse hull is a little too small.
            let (facets, reach) = (Facets::new(shape.planes()), 0.03 * hull.bounds().size());
            keep_out.for_each(&hull.bounds().grown(reach), |mark| {
                aims.extend((facets.highest(&mark.aim).0 < reach).then_some(mark.aim));
            });
        }
        let every = aims.len().div_ceil(MOST_AIMS).max(1);
        aims = aims.into_iter().step_by(every).collect();
        let mut weight = every as f64;
        let mut thinnest = 0.0;
        if groups.len() == 1 || !keep_out.is_empty() {
            aims.extend(groups.iter().flat_map(|group| &group.probe(rules).marks).map(|mark| mark.aim));
        }
        if let [group] = groups {
            let farthest = group.probe(rules).farthest;
            thinnest = farthest.max(3.0 * rules.tolerance);
            // Far from the tolerance, volume is the better guide.
            weight *= STRAIN_IN_FIRST_CUT * (2.0 * rules.tolerance / farthest).min(1.0).powi(4);
        }
        let around = Shape::Hull(shape).oriented_bounds();
        let sketch = Sketch::new(&chunks, &around, rules.effort.sketch_points);
        Self { rules, chunks, hull, around, sketch, aims, weight, thinnest }
    }

    fn cost(&self) -> Cost<'_> {
        Cost {
            sketch: &self.sketch,
            aims: &self.aims,
            weight: self.weight,
            tolerance: self.rules.tolerance,
            thickness: self.rules.thickness(),
            size: 2.0 * self.around.half_extents.max(),
        }
    }

    fn span(&self, normal: &Vector) -> [f64; 2] {
        let heights = self.hull.vertices().iter().map(|point| normal.dot(point));
        heights.fold([f64::MAX, f64::MIN], |[low, high], height| [low.min(height), high.max(height)])
    }

    /// Whether a plane leaves something worth having on each side.
    fn divides(&self, plane: &Plane) -> bool {
        let [low, high] = self.span(&plane.normal);
        let least = (0.02 * (high - low)).max(4.0 * FACE_CLEARANCE);
        high - low > self.thinnest && (plane.offset - low).min(high - plane.offset) > least
    }

    pub fn halving(&self) -> Plane {
        Plane::through(&self.around.center, self.around.axes[self.around.half_extents.imax()])
    }

    /// The plane that removes the most, now and by the chords that it cuts.
    pub fn first_cut(&self) -> Plane {
        let (cost, chords) = (self.cost(), Chords::new(&self.chunks, self.rules));
        let outlook = |trial: &Trial| Keyed(trial.cost - chords.cut_by(&trial.plane), ());
        let mut planes = self.candidates(&chords);
        planes.push(self.halving());
        planes.extend(self.peelings());
        let trials: Vec<Trial> = planes.into_par_iter().map(|plane| cost.at(plane)).collect();
        let Some(best) = trials.into_iter().min_by_key(outlook) else { return self.halving() };
        let descended = cost.descend(best, self.rules.effort.steps / 3, |plane| self.divides(plane));
        std::cmp::min_by_key(best, descended, outlook).plane
    }

    /// Planes that take a flat sheet off the outside of the hull. Any other cut would leave a strip of it on its neighbour.
    fn peelings(&self) -> Vec<Plane> {
        if !self.rules.has_sheets {
            return Vec::new();
        }
        let depth = self.rules.thickness() / 2.0;
        let total: f64 = self.chunks.iter().map(|chunk| chunk.area).sum();
        let is_sheet = |plane: &Plane| {
            let [low, high] = self.span(&plane.normal);
            let polygons = self.chunks.iter().flat_map(|chunk| chunk.piece.polygons());
            let peeled = polygons.filter(|polygon| polygon.iter().all(|corner| plane.height(corner) > 0.0));
            let area: f64 = peeled.map(|corners| polygon::area(corners).norm()).sum();
            high - low > self.rules.tolerance && (LEAST_PEELED * total..(1.0 - LEAST_PEELED) * total).contains(&area)
        };
        let planes = wrap::large_faces(&self.hull).into_iter();
        planes.map(|face| Plane { offset: face.offset - depth, ..face }).filter(is_sheet).collect()
    }

    /// A border in place of `old`, and by how much it costs less on the sketch. If `is_bold`, it may be far from that.
    pub fn new_border(&self, old: Plane, is_bold: bool) -> (Plane, f64) {
        let cost = self.cost();
        let mut best = cost.at(old);
        let before = best.cost;
        if is_bold {
            let others = self.candidates(&Chords::new(&self.chunks, self.rules));
            best =
                others.into_iter().map(|plane| cost.at(plane)).fold(best, |a, b| if b.cost < a.cost { b } else { a });
        }
        best = cost.descend(best, self.rules.effort.steps, |plane| self.divides(plane));
        (best.plane, before - best.cost)
    }

    /// The few that cut the most chords of each family: along faces, across any direction, and through the bottom of the
    /// deepest hollow.
    fn candidates(&self, chords: &Chords) -> Vec<Plane> {
        let count = self.rules.effort.candidates;
        let ranked = |plane: Plane| Keyed(chords.cut_by(&plane), plane);
        let mut planes = Vec::new();
        self.choose(chords.along_faces().into_iter().map(ranked), count, &mut planes);

        let (frame, half) = (self.around.frame().rotation, self.around.half_extents);
        let axes = self.around.axes.into_iter().chain([Vector::x(), Vector::y(), Vector::z()]);
        // A plate is cut from face to face, so the directions lean to the long sides.
        let spread = spread_axes(DIRECTIONS).map(|axis| (frame * axis.component_mul(&half.map(f64::sqrt))).normalize());
        let across = |normal: Vector, bonus: f64| {
            let Keyed(cut, plane) = chords.best_across(normal, self.span(&normal));
            Keyed(cut * bonus, plane)
        };
        let any = axes.map(|axis| across(axis, AXIS_BONUS)).chain(spread.map(|normal| across(normal, 1.0)));
        self.choose(any, count, &mut planes);

        self.choose(self.through_deepest().into_iter().map(ranked), count, &mut planes);
        planes
    }

    /// Planes down to the mark, or else the point of the skin, that is deepest in the hull.
    fn through_deepest(&self) -> Vec<Plane> {
        let facets = Facets::new(Hull::from_mesh(&self.hull).planes());
        let is_strained = self.weight > 0.1 * STRAIN_IN_FIRST_CUT && !self.aims.is_empty();
        let bottoms = if is_strained { &self.aims[..] } else { self.sketch.on_skin() };
        let Some(deepest) = bottoms.iter().min_by_key(|point| Keyed(facets.highest(point).0, ())) else {
            return Vec::new();
        };
        let frame = frame_around(&facets.normal(facets.highest(deepest).1));
        let spins = (0..8).map(|step| (PI * f64::from(step) / 8.0).sin_cos());
        let normals = spins.map(|(sin, cos)| frame * Vector::new(cos, sin, 0.0)).chain(self.around.axes);
        normals.map(|normal| Plane::through(deepest, normal)).collect()
    }

    /// Adds the `count` best of `ranked` that are unlike each other.
    fn choose(&self, ranked: impl Iterator<Item = Keyed<Plane>>, count: usize, chosen: &mut Vec<Plane>) {
        let (first, half) = (chosen.len(), self.around.half_extents);
        for Keyed(_, plane) in ranked.sorted().rev() {
            let is_like = |other: &Plane| {
                let alignment = other.normal.dot(&plane.normal);
                let apart = other.height(&self.around.center) * alignment.signum() - plane.height(&self.around.center);
                alignment.abs() > ALIKE && apart.abs() < (1.0 - ALIKE) * (half.min() + half.max())
            };
            if chosen.len() < first + count && !chosen[first..].iter().any(is_like) && self.divides(&plane) {
                chosen.push(plane);
            }
        }
    }
}
