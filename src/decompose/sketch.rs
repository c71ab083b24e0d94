//! A coarse wireframe of some chunks, on which trying a cut costs two small hulls.

use foldhash::{HashMap, HashMapExt};
use itertools::Itertools;

use super::chunk::Chunk;
use crate::geom::{Point, Vector};
use crate::shape::{Convex, Cuboid};

/// The spacing of the grid is first tried at this share of what an even mesh would need, since a machined part has
/// its vertices on a few edges. It then grows by this factor.
const FINEST_SPACING: f64 = 0.3;
const COARSENING: f64 = 1.5;

pub struct Sketch {
    pub points: Vec<Point>,
    pub edges: Vec<[u32; 2]>,
    /// The points after this many are the ends of struts alone.
    skin_points: usize,
}

impl Sketch {
    /// Joins the vertices in each cell of a grid along the box `around` them, to leave at most `most`.
    pub fn new(chunks: &[&Chunk], around: &Cuboid, most: usize) -> Self {
        let struts = || chunks.iter().flat_map(|chunk| chunk.struts.as_flattened());
        let points = chunks.iter().flat_map(|chunk| &chunk.points).chain(struts()).collect_vec();
        let (frame, inverse_half) = (around.frame(), around.half_extents.map(|half| half.max(1e-12).recip()));
        let in_box = points.iter().map(|point| frame.undo(point).component_mul(&inverse_half)).collect_vec();

        let area: f64 = chunks.iter().map(|chunk| chunk.area).sum();
        let even = (area / most as f64).sqrt().max(around.half_extents.max() / most as f64);
        let mut spacing = match points.len() / most {
            0 => 1e-5,
            1..8 => FINEST_SPACING * even,
            _ => even * 0.7,
        };
        let (kept, index_of) = loop {
            // A plate's two faces must not fall into one cell.
            let cells = around.half_extents.map(|half| (half / spacing).max(1.5));
            match clustered(&in_box, &cells, most.max(125)) {
                Ok(clusters) => break clusters,
                Err(share) => spacing *= share.sqrt().recip().clamp(1.15, COARSENING),
            }
        };

        let of_chunks = chunks.iter().map(|chunk| chunk.points.len()).sum();
        let skin_points = index_of[..of_chunks].iter().max().map_or(0, |&last| last as usize + 1);
        let points = kept.iter().map(|&point| *points[point]).collect();
        let mut sketch = Self { points, edges: Vec::new(), skin_points };
        let mut is_joined = vec![false; kept.len() * kept.len()];
        let mut join = |a: u32, b: u32| {
            let (low, high) = (a.min(b), a.max(b));
            if low != high && !std::mem::replace(&mut is_joined[low as usize * kept.len() + high as usize], true) {
                sketch.edges.push([low, high]);
            }
        };
        let mut rest = &index_of[..];
        for chunk in chunks {
            let own = rest.split_off(..chunk.points.len()).unwrap_or_default();
            for &[a, b] in &chunk.edges {
                join(own[a as usize], own[b as usize]);
            }
        }
        for &[a, b] in rest.as_chunks().0 {
            join(a, b);
        }
        // Ties cost the hulls exact arithmetic, and flat faces are full of them.
        let mut rng = fastrand::Rng::with_seed(0);
        for point in &mut sketch.points {
            *point += Vector::from_fn(|_, _| 2e-8 * (rng.f64() - 0.5));
        }
        sketch
    }

    pub fn on_skin(&self) -> &[Point] {
        &self.points[..self.skin_points]
    }
}

/// The points that stand for the cells of a grid, and which of those stands for each point. The points are within one
/// of the origin, and that length has so many `cells`. With more than `most` in use, it tells how far it got.
fn clustered(points: &[Point], cells: &Vector, most: usize) -> Result<(Vec<usize>, Vec<u32>), f64> {
    let mut in_use = HashMap::<u64, u32>::with_capacity(most);
    let (mut kept, mut index_of) = (Vec::<usize>::new(), Vec::with_capacity(points.len()));
    for (own, point) in points.iter().enumerate() {
        let cell = point.component_mul(cells).map(|value| (value + 1_048_576.5) as u64);
        let index = *in_use.entry(cell.x << 42 | cell.y << 21 | cell.z).or_insert_with(|| {
            kept.push(own);
            kept.len() as u32 - 1
        });
        if kept.len() > most {
            return Err(own as f64 / points.len() as f64);
        }
        // The outermost point stands for its cell, which keeps corners sharp.
        let other = &mut kept[index as usize];
        if point.norm_squared() > points[*other].norm_squared() {
            *other = own;
        }
        index_of.push(index);
    }
    Ok((kept, index_of))
}
