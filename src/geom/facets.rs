//! The planes of a convex polyhedron, tested against a point eight at a time.

use fearless_simd::{f64x8, prelude::*};

use super::scan::{Along, Block, LANES, Leader, Measure};
use super::simd::vectorized;
use super::{Point, Vector};

#[derive(Clone, Default)]
pub struct Facets {
    normals: Vec<Block>,
    /// Spare lanes are infinitely far out.
    offsets: Vec<[f64; LANES]>,
}

impl Facets {
    /// From outward unit normals, each with a point of its plane.
    pub fn new(planes: impl IntoIterator<Item = (Vector, Point)>) -> Self {
        let mut facets = Self::default();
        for (index, (normal, on_plane)) in planes.into_iter().enumerate() {
            if index % LANES == 0 {
                facets.normals.push(Block::from_fn(|_| Vector::zeros()));
                facets.offsets.push([f64::INFINITY; LANES]);
            }
            facets.normals[index / LANES].set(index % LANES, &normal);
            facets.offsets[index / LANES][index % LANES] = normal.dot(&on_plane);
        }
        facets
    }

    pub fn is_empty(&self) -> bool {
        self.normals.is_empty()
    }

    #[inline]
    pub fn normal(&self, index: usize) -> Vector {
        self.normals[index / LANES].get(index % LANES)
    }

    /// The greatest height of `point` above a plane, and that plane's index.
    #[inline]
    pub fn highest(&self, point: &Point) -> (f64, usize) {
        vectorized!(simd => self.scan(simd, point, f64::INFINITY)).unwrap_or((f64::INFINITY, 0))
    }

    /// If `point` is behind every plane: how far behind the nearest, and its index.
    #[inline]
    pub fn depth(&self, point: &Point) -> Option<(f64, usize)> {
        vectorized!(simd => self.scan(simd, point, 0.0)).map(|(height, index)| (-height, index))
    }

    /// Visits the planes that `point` is above, with its height.
    #[inline]
    pub fn for_each_below(&self, point: &Point, mut visit: impl FnMut(usize, f64)) {
        vectorized!(simd => {
            for (block, (normals, offsets)) in self.normals.iter().zip(&self.offsets).enumerate() {
                let heights = Along(*point).of(simd, normals) - f64x8::load_array_ref(simd, offsets);
                let mut lanes = heights.simd_gt(f64x8::splat(simd, 0.0)).to_bitmask();
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize;
                    visit(block * LANES + lane, heights[lane]);
                    lanes &= lanes - 1;
                }
            }
        })
    }

    /// `None` as soon as a height exceeds `limit`.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, point: &Point, limit: f64) -> Option<(f64, usize)> {
        let (mut leader, mut index) = (Leader::new(simd), f64x8::splat(simd, 0.0));
        for (normals, offsets) in self.normals.iter().zip(&self.offsets) {
            let heights = Along(*point).of(simd, normals) - f64x8::load_array_ref(simd, offsets);
            if heights.simd_gt(f64x8::splat(simd, limit)).any_true() {
                return None;
            }
            leader.offer(heights, index);
            index += 1.0;
        }
        Some(leader.winner())
    }
}
