//! The winding number, up to whole numbers.

use std::f64::consts::PI;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;

use crate::geom::bvh::Bvh;
use crate::geom::{Aabb, Point, Vector};
use crate::solid::rims::{self, Rims};

/// What the use of a sample costs, in terms.
const SAMPLE_WORK: usize = 8;

pub struct Phase<'a> {
    rims: &'a Rims,
    /// The edges of all the rims, and a tree over them.
    pub edges: Vec<[Point; 2]>,
    pub tree: Bvh,
    /// How far the error of a sum may move the surface.
    slack: f64,
    work: AtomicUsize,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub point: Point,
    /// How far the winding number is above the nearest half: zero on the surface.
    pub level: f64,
    pub gradient: Vector,
    /// No rim is nearer.
    pub clearance: f64,
}

/// Where a line passes through the surface.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub point: Point,
    /// Whether the winding number grows along the line.
    pub rises: bool,
}

fn wrapped(turns: f64) -> f64 {
    turns - turns.round()
}

impl Sample {
    /// Newton's step to the surface.
    pub fn step(&self) -> Vector {
        self.gradient * (-self.level / self.gradient.norm_squared().max(1e-100))
    }
}

impl<'a> Phase<'a> {
    pub fn new(rims: &'a Rims, vertices: &[Point], slack: f64) -> Self {
        let sides = rims.loops().iter().flat_map(|rim| rim.iter().circular_tuple_windows());
        let edges = sides.map(|(&from, &to)| [from, to].map(|end| vertices[end as usize])).collect_vec();
        let tree = Bvh::new(edges.len(), |edge| Aabb::around(edges[edge]));
        Self { rims, edges, tree, slack, work: AtomicUsize::new(0) }
    }

    /// The terms summed for all the samples so far.
    pub fn work(&self) -> usize {
        self.work.load(Ordering::Relaxed)
    }

    pub fn at(&self, point: Point) -> Sample {
        let is_clear = |sum: &rims::Sample| {
            (0.5 - sum.leak()) * 4.0 * PI > 2.0 * sum.error || sum.error < self.slack * sum.gradient.norm()
        };
        let sum = self.rims.sample(&point, is_clear);
        self.work.fetch_add(SAMPLE_WORK + sum.work, Ordering::Relaxed);
        let level = wrapped(sum.angle / (4.0 * PI) - 0.5);
        Sample { point, level, gradient: sum.gradient / (4.0 * PI), clearance: sum.clearance }
    }

    /// Appends the crossings on the way from `from` to `to`.
    pub fn cross(&self, from: &Sample, to: &Sample, found: &mut Vec<Crossing>) {
        let span = to.point - from.point;
        let (length, change) = (span.norm(), wrapped(to.level - from.level));
        // Between samples near a rim, a whole turn could go unseen.
        let is_smooth = length < 0.8 * (from.clearance + to.clearance)
            && [from, to].iter().all(|end| (end.gradient.dot(&span) - change).abs() < 0.1);
        if !is_smooth && length > 1e-7 {
            let middle = self.at(from.point + span / 2.0);
            self.cross(from, &middle, found);
            self.cross(&middle, to, found);
        } else if (from.level > 0.0) != (to.level > 0.0) && (from.level - to.level).abs() < 0.5 {
            found.push(Crossing { point: self.root(from, to), rises: to.level > 0.0 });
        }
    }

    /// Newton's method, kept between the two samples.
    fn root(&self, from: &Sample, to: &Sample) -> Point {
        let span = to.point - from.point;
        let (mut low, mut high, mut share) = (0.0, 1.0, from.level / (from.level - to.level));
        for _ in 0..8 {
            let here = self.at(from.point + span * share);
            if (here.level > 0.0) == (from.level > 0.0) {
                low = share
            } else {
                high = share
            }
            let next = share - here.level / here.gradient.dot(&span);
            let is_close = (next - share).abs() < 1e-2;
            share = if (low..=high).contains(&next) { next } else { (low + high) / 2.0 };
            if is_close && share == next {
                break;
            }
        }
        from.point + span * share
    }
}
