//! Lines of sight across a piece's hollows, which rank many planes without building a hull.
//!
//! A hull holds every chord between two points of its piece, so each chord has to be cut before its hollow is empty.
//! No single cut takes any volume out of a mug, but some cut far more of its chords than others.

use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::chunk::Chunk;
use super::rules::Rules;
use crate::geom::{Keyed, Point, Vector, polygon, triangle};
use crate::solid::{Plane, spread_over};

/// A cut along a face passes this far outside it, so that the face goes whole to the other side.
pub const FACE_CLEARANCE: f64 = 5e-5;
/// A cut through the middle of a box cuts nearly twice the chords that one along a wall does, but finishes no wall.
const WALL_BONUS: f64 = 2.5;
/// A face with fewer ends on it may be a facet of something round.
const ENDS_OF_WALL: usize = 3;
/// Positions that are tried along each direction.
const OFFSETS: usize = 32;

/// A point of the skin at which chords may end. Pieces inherit these, since a test of the inside can be slow.
pub struct End {
    pub point: Point,
    normal: Vector,
    /// The lowest of any piece's ends are spread evenly over it.
    rank: f64,
    /// Whether there is no solid in front, and behind.
    is_open: OnceLock<[bool; 2]>,
}

impl End {
    /// One for each `area` of `faces`.
    pub fn spread(faces: impl Iterator<Item = [Point; 3]>, area: f64) -> Vec<Arc<Self>> {
        let golden = (5f64.sqrt() - 1.0) / 2.0;
        let points = spread_over(faces, 2.0 * area, |face| triangle::normal(face).norm());
        let end = |(index, (point, normal)): (usize, (Point, Vector))| {
            let rank = (index as f64 * golden).fract();
            Some(Arc::new(Self { point, normal: normal.try_normalize(0.0)?, rank, is_open: OnceLock::new() }))
        };
        points.into_iter().enumerate().filter_map(end).collect()
    }

    fn outward_normals(&self, rules: &Rules) -> impl Iterator<Item = Vector> {
        let is_open = |side: Vector| !rules.solid.contains(&(self.point + side * FACE_CLEARANCE));
        let [front, back] = *self.is_open.get_or_init(|| {
            // A face with nothing in front has the solid behind it, unless it is a sheet.
            let front = is_open(self.normal);
            [front, (!front || rules.has_sheets) && is_open(-self.normal)]
        });
        front.then_some(self.normal).into_iter().chain(back.then_some(-self.normal))
    }
}

pub struct Chords {
    /// Points of the solid's boundary, each with its outward normal.
    ends: Vec<(Point, Vector)>,
    /// Two ends that face each other, and the volume that the chord stands for.
    chords: Vec<([u16; 2], f64)>,
}

impl Chords {
    pub fn new(chunks: &[&Chunk], rules: &Rules) -> Self {
        let count = rules.effort.chord_ends;
        let area: f64 = chunks.iter().map(|chunk| chunk.area).sum();
        let inherited = chunks.iter().flat_map(|chunk| &chunk.ends);
        let mut chosen = inherited.k_smallest_by_key(count, |end| Keyed(end.rank, ())).cloned().collect_vec();
        if chosen.len() < count / 4 {
            let faces = chunks.iter().flat_map(|chunk| chunk.piece.polygons()).flat_map(polygon::fan);
            chosen = End::spread(faces, 2.0 * area / count as f64);
        }
        let ends =
            chosen.iter().flat_map(|end| end.outward_normals(rules).map(|normal| (end.point, normal))).collect_vec();
        // Over all pairs of patches around a cavity, length × cos × cos ÷ length² sums to 2π times its volume.
        let patch = area / chosen.len().max(1) as f64;
        let mut chords = Vec::new();
        for (first, (from, facing)) in ends.iter().enumerate() {
            for (second, (to, faced)) in ends[..first].iter().enumerate() {
                let (leaving, arriving) = (facing.dot(&(to - from)), faced.dot(&(from - to)));
                if leaving.min(arriving) > FACE_CLEARANCE {
                    let squared = (to - from).norm_squared();
                    let volume =
                        patch * patch * leaving * arriving / (2.0 * PI * squared * (squared + patch / 4.0).sqrt());
                    chords.push(([first as u16, second as u16], volume));
                }
            }
        }
        Self { ends, chords }
    }

    /// The volume of the chords that `plane` cuts.
    pub fn cut_by(&self, plane: &Plane) -> f64 {
        let heights = self.ends.iter().map(|(point, _)| plane.height(point)).collect_vec();
        let is_on_plane = |height: f64| height.abs() < 2.0 * FACE_CLEARANCE;
        let is_along_wall = heights.iter().filter(|&&height| is_on_plane(height)).count() >= ENDS_OF_WALL;
        let worth = |(ends, volume): &([u16; 2], f64)| {
            let [a, b] = ends.map(|end| heights[usize::from(end)]);
            let bonus = if is_along_wall && (is_on_plane(a) || is_on_plane(b)) { WALL_BONUS } else { 1.0 };
            volume * f64::from((a > 0.0) != (b > 0.0)) * bonus
        };
        self.chords.iter().map(worth).sum()
    }

    /// Planes just outside the faces where chords end.
    pub fn along_faces(&self) -> Vec<Plane> {
        let mut planes: Vec<Plane> = Vec::new();
        let mut is_in_use = vec![false; self.ends.len()];
        for &end in self.chords.iter().flat_map(|(ends, _)| ends) {
            is_in_use[usize::from(end)] = true;
        }
        for ((point, normal), _) in self.ends.iter().zip(is_in_use).filter(|(_, is_in_use)| *is_in_use) {
            let plane = Plane::through(&(point + normal * FACE_CLEARANCE), *normal);
            let is_same = |other: &Plane| other.normal.dot(normal) > 0.9999 && other.height(point).abs() < 1e-3;
            if !planes.iter().any(is_same) {
                planes.push(plane);
            }
        }
        planes
    }

    /// The plane across `normal` that cuts the most, between two offsets, with how much.
    pub fn best_across(&self, normal: Vector, [low, high]: [f64; 2]) -> Keyed<Plane> {
        let step = (high - low) / OFFSETS as f64;
        let slot = |point: &Point| (((normal.dot(point) - low) / step) as usize).min(OFFSETS - 1);
        let slots = self.ends.iter().map(|(point, _)| slot(point)).collect_vec();
        let mut changes = [0.0; OFFSETS];
        for ([a, b], volume) in &self.chords {
            let (a, b) = (slots[usize::from(*a)], slots[usize::from(*b)]);
            changes[a.min(b)] += volume;
            changes[a.max(b)] -= volume;
        }
        // Of equals, the middle of the run is clear of both ends.
        let (mut cut, mut most, mut run) = (0.0, 0.0, [OFFSETS / 2; 2]);
        for (slot, change) in changes[..OFFSETS - 1].iter().enumerate() {
            cut += change;
            if cut > most * (1.0 + 1e-9) {
                (most, run) = (cut, [slot + 1; 2]);
            } else if *change == 0.0 && run[1] == slot && most > 0.0 {
                run[1] = slot + 1;
            }
        }
        Keyed(most, Plane { normal, offset: low + step * (run[0] + run[1]) as f64 / 2.0 })
    }
}
