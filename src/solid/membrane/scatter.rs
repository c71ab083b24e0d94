//! For a mesh with too many rims to trace: a patch wherever the surface crosses a coarse grid.

use itertools::{Itertools, iproduct};
use rayon::prelude::*;

use super::phase::Phase;
use super::trace::ORIGIN;
use super::{MOST_WORK, Triangle};
use crate::geom::{Point, Vector, frame_around};
use crate::solid::winding::Winding;

/// Nodes along the longest side of the mesh: the fewest and the most.
const RESOLUTION: (f64, f64) = (12.0, 48.0);

pub fn scatter(winding: &Winding, phase: &Phase) -> Vec<Triangle> {
    let bounds = winding.mesh().bounds();
    let spacing = bounds.size() / ((MOST_WORK / 2 / phase.cost) as f64).cbrt().clamp(RESOLUTION.0, RESOLUTION.1);
    let start = bounds.min - (ORIGIN * 10.0) * spacing;
    let counts = ((bounds.max - start) / spacing).map(|cells| cells as usize + 2);
    let nodes = iproduct!(0..counts.z, 0..counts.y, 0..counts.x).map(|(z, y, x)| [x, y, z]).collect_vec();
    let sample = |point: Point| (point, winding.level(&point));
    let position = |node: &[usize; 3]| start + Vector::from(node.map(|index| index as f64)) * spacing;
    let samples: Vec<_> = nodes.par_iter().map(|node| sample(position(node))).collect();

    let strides = [1, counts.x, counts.x * counts.y];
    let edges = iproduct!(0..nodes.len(), 0..3).filter(|&(node, axis)| nodes[node][axis] + 1 < counts[axis]);
    let ends = edges.map(|(node, axis)| [samples[node], samples[node + strides[axis]]]);
    let crossed = ends.filter(|[from, to]| (from.1 > 0.0) != (to.1 > 0.0)).collect_vec();
    let patch = |mut ends: [(Point, f64); 2]| {
        for _ in 0..6 {
            let middle = sample(ends[0].0.lerp(&ends[1].0, 0.5));
            ends[usize::from((middle.1 > 0.0) != (ends[0].1 > 0.0))] = middle;
        }
        // At a triangle the level jumps.
        let [(from, low), (to, high)] = Some(ends).filter(|[from, to]| (from.1 - to.1).abs() < 0.1)?;
        let here = phase.at(from.lerp(&to, low / (low - high)));
        let (frame, reach) = (frame_around(&here.gradient.try_normalize(0.0)?), spacing.min(here.clearance));
        let corners = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]];
        let [a, b, c, d] = corners.map(|[x, y]| here.point + frame * Vector::new(x, y, 0.0) * reach);
        Some([[a, b, c], [a, c, d]])
    };
    crossed.into_par_iter().filter_map(patch).flatten_iter().collect()
}
