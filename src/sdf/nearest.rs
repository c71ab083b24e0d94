//! The nearest triangle to every node of a grid.
//!
//! Blocks of nodes are halved along each axis, and each half keeps only the triangles that could be nearest
//! to one of its nodes. One vector kernel measures a triangle from the centres of all eight halves; on the
//! last level those are the nodes themselves. Lengths are in grid spacings.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::{f32x8, prelude::*};
use rayon::prelude::*;

use super::wanted::Wanted;
use crate::geom::simd::vectorized;
use crate::geom::{Point, Vector, frame_around, unit_or};
use crate::{Control, Result};

/// Blocks wider than this give each half a task of its own.
const SERIAL_WIDTH: usize = 8;

/// A triangle in its own frame: from (0, 0) along its longest edge to (`length`, 0), then up to `apex`.
/// The frame is orthonormal however thin the triangle is, which keeps `f32` accurate.
#[derive(Clone, Copy, Default)]
pub struct Flattened {
    origin: [f32; 3],
    axes: [[f32; 3]; 3],
    length: f32,
    apex: [f32; 2],
    /// One over the squared lengths of the edges from each end of the base to the apex.
    inverses: [f32; 2],
}

impl Flattened {
    pub fn new(mut corners: [Point; 3]) -> Self {
        let lengths = Vector::from_fn(|k, _| (corners[(k + 1) % 3] - corners[k]).norm_squared());
        corners.rotate_left(lengths.imax());
        let (base, side) = (corners[1] - corners[0], corners[2] - corners[0]);
        let frame = frame_around(&unit_or(base, Vector::z()));
        let local = frame.tr_mul(&side);
        let (along, up) = (Vector::from(frame.column(2)), frame * unit_or(local.xy().push(0.0), Vector::x()));
        let (length, apex) = (base.norm(), [local.z, local.xy().norm()]);
        let inverses = [apex[0], apex[0] - length].map(|run| (run * run + apex[1] * apex[1]).max(1e-20).recip() as f32);
        let narrow = |vector: Vector| vector.cast::<f32>().into();
        Self {
            origin: narrow(corners[0]),
            axes: [along, up, along.cross(&up)].map(narrow),
            length: length as f32,
            apex: apex.map(|v| v as f32),
            inverses,
        }
    }

    /// From the closest point of the triangle to each of eight points, in the triangle's frame.
    #[inline(always)]
    fn offsets<S: Simd>(&self, simd: S, points: &[f32x8<S>; 3]) -> [f32x8<S>; 3] {
        let (px, py, pz) = (points[0] - self.origin[0], points[1] - self.origin[1], points[2] - self.origin[2]);
        let ([u, v, n], [run, rise]) = (&self.axes, self.apex);
        let (x, y, z) =
            (px * u[0] + py * u[1] + pz * u[2], px * v[0] + py * v[1] + pz * v[2], px * n[0] + py * n[1] + pz * n[2]);
        // The base is the longest edge, so the apex is above it, and the side that a point is on picks the only other edge to try.
        let zero = f32x8::splat(simd, 0.0);
        let is_right = x.simd_gt(run);
        let side_x = is_right.select(x - self.length, x);
        let side_run = is_right.select(f32x8::splat(simd, run - self.length), f32x8::splat(simd, run));
        let inverse = is_right.select(f32x8::splat(simd, self.inverses[1]), f32x8::splat(simd, self.inverses[0]));
        let t = ((side_x * side_run + y * rise) * inverse).max(0.0).min(1.0);
        let beyond_side = (side_run * y - side_x * rise).simd_gt(0.0) ^ is_right;
        let is_below = y.simd_le(0.0);
        let off_base = x - x.max(0.0).min(self.length);
        let dx = is_below.select(off_base, beyond_side.select(side_x - t * side_run, zero));
        let dy = is_below.select(y, beyond_side.select(y - t * rise, zero));
        // A triangle with no area has no inside.
        if self.apex[1] < 1e-6 { [off_base, y, z] } else { [dx, dy, z] }
    }
}

/// What a thread reuses from block to block.
#[derive(Default)]
struct Workspace {
    /// For each candidate: its distances from the eight centres, and the directions away from it.
    measured: Vec<[[f32; 8]; 4]>,
    spare_lists: Vec<Vec<u32>>,
}

pub struct Search<'a> {
    pub triangles: &'a [Flattened],
    pub dimensions: [usize; 3],
    /// Bounds the error of a distance.
    pub noise: f32,
    /// The nodes that need a result, if not all do.
    pub wanted: Option<&'a Wanted>,
    /// The result for each node, with z running fastest.
    pub nearest: &'a [AtomicU32],
    pub control: &'a Control,
}

/// The first node of half `lane` of a block.
fn half_at(first: [usize; 3], width: usize, lane: usize) -> [usize; 3] {
    [0, 1, 2].map(|k| first[k] + (lane >> k & 1) * width / 2)
}

#[inline(always)]
fn centers<S: Simd>(simd: S, first: [usize; 3], width: usize) -> [f32x8<S>; 3] {
    const HIGH: [[f32; 8]; 3] =
        [[0., 1., 0., 1., 0., 1., 0., 1.], [0., 0., 1., 1., 0., 0., 1., 1.], [0., 0., 0., 0., 1., 1., 1., 1.]];
    let half = (width / 2) as f32;
    let x = f32x8::load_array(simd, HIGH[0]) * half + (first[0] as f32 + (half - 1.0) / 2.0);
    let y = f32x8::load_array(simd, HIGH[1]) * half + (first[1] as f32 + (half - 1.0) / 2.0);
    [x, y, f32x8::load_array(simd, HIGH[2]) * half + (first[2] as f32 + (half - 1.0) / 2.0)]
}

impl Search<'_> {
    pub fn run(&self) -> Result<()> {
        let width = self.dimensions.into_iter().max().unwrap_or(2).next_power_of_two();
        self.block([0; 3], width, &(0..self.triangles.len() as u32).collect::<Vec<_>>(), &mut Workspace::default());
        self.control.check()
    }

    fn is_in_grid(&self, node: &[usize; 3]) -> bool {
        (0..3).all(|k| node[k] < self.dimensions[k])
    }

    fn block(&self, first: [usize; 3], width: usize, candidates: &[u32], workspace: &mut Workspace) {
        if width == 2 {
            let winners = vectorized!(simd => self.winners(simd, first, candidates));
            for (node, winner) in
                (0..8).map(|lane| (half_at(first, 2, lane), winners[lane])).filter(|(node, _)| self.is_in_grid(node))
            {
                self.nearest[(node[0] * self.dimensions[1] + node[1]) * self.dimensions[2] + node[2]]
                    .store(candidates[winner as usize], Relaxed);
            }
            return;
        }
        let mut lists = [(); 8].map(|()| workspace.spare_lists.pop().unwrap_or_default());
        let is_wanted =
            |half: [usize; 3]| self.is_in_grid(&half) && self.wanted.is_none_or(|wanted| wanted.is_in(half, width / 2));
        let wanted =
            (0..8).filter(|&lane| is_wanted(half_at(first, width, lane))).fold(0, |mask, lane| mask | 1 << lane);
        vectorized!(simd => self.cull(simd, (first, width), candidates, wanted, &mut workspace.measured, &mut lists));
        let halves = lists
            .iter()
            .enumerate()
            .filter(|(_, list)| !list.is_empty())
            .map(|(lane, list)| (half_at(first, width, lane), list));
        if width <= SERIAL_WIDTH {
            halves.for_each(|(first, list)| self.block(first, width / 2, list, workspace));
        } else if self.control.check().is_ok() {
            workspace.measured = Vec::new();
            halves.collect::<Vec<_>>().into_par_iter().for_each_init(Workspace::default, |workspace, (first, list)| {
                self.block(first, width / 2, list, workspace)
            });
        }
        workspace.spare_lists.extend(lists.map(|mut list| {
            list.clear();
            list
        }));
    }

    /// For each of eight nodes, the position in `candidates` of the nearest.
    #[inline(always)]
    fn winners<S: Simd>(&self, simd: S, first: [usize; 3], candidates: &[u32]) -> [u32; 8] {
        let nodes = centers(simd, first, 2);
        let (mut least, mut winner) = (f32x8::splat(simd, f32::INFINITY), fearless_simd::u32x8::splat(simd, 0));
        for (position, &triangle) in candidates.iter().enumerate() {
            let [x, y, z] = self.triangles[triangle as usize].offsets(simd, &nodes);
            let squared = x * x + y * y + z * z;
            winner = squared.simd_lt(least).select(fearless_simd::u32x8::splat(simd, position as u32), winner);
            least = squared.min(least);
        }
        winner.to_array()
    }

    /// Adds each candidate to the list of each `wanted` half in which it could be nearest to a node.
    ///
    /// Distance to a triangle is convex, so it lies above its tangent at the centre. Distance to the triangle
    /// that is nearest there lies below its own tangent plus ρ²/2d, for a half of radius ρ. Far from the
    /// surface the tangents are nearly parallel, so this drops far more than comparing d with 2ρ does.
    #[inline(always)]
    fn cull<S: Simd>(
        &self,
        simd: S,
        (first, width): ([usize; 3], usize),
        candidates: &[u32],
        wanted: u64,
        measured: &mut Vec<[[f32; 8]; 4]>,
        lists: &mut [Vec<u32>; 8],
    ) {
        let centers = centers(simd, first, width);
        let mut best = [f32x8::splat(simd, f32::INFINITY); 4];
        measured.clear();
        for &triangle in candidates {
            let triangle = &self.triangles[triangle as usize];
            let ([x, y, z], [u, v, n]) = (triangle.offsets(simd, &centers), &triangle.axes);
            let distance = (x * x + y * y + z * z).sqrt();
            let inverse = distance.max(1e-12).recip();
            let (x, y, z) = (x * inverse, y * inverse, z * inverse);
            let found = [
                distance,
                x * u[0] + y * v[0] + z * n[0],
                x * u[1] + y * v[1] + z * n[1],
                x * u[2] + y * v[2] + z * n[2],
            ];
            let is_nearer = distance.simd_lt(best[0]);
            for (best, found) in best.iter_mut().zip(found) {
                *best = is_nearer.select(found, *best);
            }
            measured.push([found[0].to_array(), found[1].to_array(), found[2].to_array(), found[3].to_array()]);
        }
        let reach = (width / 2 - 1) as f32 / 2.0;
        let radius = reach * 3f32.sqrt();
        // Directions are only as good as distances are, relative to their length.
        let bend = best[0].max(1e-12).recip() * (radius * radius / 2.0 + 4.0 * radius * self.noise);
        let limit = best[0] + 2.0 * self.noise;
        for (&triangle, [distance, x, y, z]) in candidates.iter().zip(measured.iter()) {
            let turn = (f32x8::load_array_ref(simd, x) - best[1]).abs()
                + (f32x8::load_array_ref(simd, y) - best[2]).abs()
                + (f32x8::load_array_ref(simd, z) - best[3]).abs();
            let mut lanes = f32x8::load_array_ref(simd, distance)
                .simd_le(limit + (turn * reach + bend).min(2.0 * radius))
                .to_bitmask()
                & wanted;
            while lanes != 0 {
                lists[lanes.trailing_zeros() as usize % 8].push(triangle);
                lanes &= lanes - 1;
            }
        }
    }
}
