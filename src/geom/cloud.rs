//! All the distinct points of a part, arranged so that a scan reads few of them.

use fearless_simd::{f64x8, prelude::*};
use rayon::prelude::*;

use super::scan::{Block, Extreme, LANES, Measure, Scan, largest};
use super::simd::vectorized;
use super::tolerance::ROUNDING;
use super::{Aabb, Point};

const LEAF_BLOCKS: usize = 8;
/// Points that are worth a task of their own.
pub const CHUNK: usize = 1 << 15;
/// A scan that has read this many leaves is not being pruned, and goes on in threads.
const SERIAL_LEAVES: usize = 1024;

/// The map between a file's coordinates and local ones, which lie within ±1.
#[derive(Clone, Copy, Debug)]
pub struct Normalization {
    pub origin: Point,
    /// A power of two, so that scaling never rounds.
    pub scale: f64,
}

impl Normalization {
    pub fn of(bounds: &Aabb) -> Self {
        // One point has no size, and a hull around it needs one that survives rounding.
        let size = if bounds.size() > 0.0 { bounds.size() } else { 1e-6 * bounds.magnitude() };
        Self { origin: bounds.center(), scale: (size / 2.0).max(1e-100).log2().ceil().exp2() }
    }

    #[inline]
    pub fn to_local(self, point: &Point) -> Point {
        (point - self.origin) * self.scale.recip()
    }

    pub fn to_file(self, point: &Point) -> Point {
        point * self.scale + self.origin
    }

    pub fn volume_to_file(self, volume: f64) -> f64 {
        volume * self.scale.powi(3)
    }
}

/// Eight bounding balls.
struct Node {
    centers: Block,
    radii: [f64; LANES],
}

/// Distinct points in local coordinates, in Morton order, under an implicit eight-way tree of balls.
pub struct Cloud {
    pub units: Normalization,
    /// In the file's coordinates.
    pub bounds: Aabb,
    len: usize,
    blocks: Vec<Block>,
    /// Lane l of node n of level 0 bounds leaf 8n + l; on a higher level, that node of the level below.
    levels: Vec<Vec<Node>>,
}

impl Cloud {
    /// `points` must be finite, and there must be at least one.
    pub fn new(points: &[Point]) -> Self {
        let bounds = (points.par_chunks(CHUNK))
            .map(|chunk| Aabb::around(chunk.iter().copied()))
            .reduce(|| Aabb::EMPTY, |a, b| a.union(&b));
        let units = Normalization::of(&bounds);
        let order = distinct_in_morton_order(points, &bounds);
        let len = order.len();
        let block = |indices: &[u64]| {
            // Loading first lets the cache misses overlap.
            let loaded: [Point; LANES] =
                std::array::from_fn(|lane| points[indices[lane.min(indices.len() - 1)] as usize]);
            Block::from_fn(|lane| units.to_local(&loaded[lane]))
        };
        let blocks: Vec<Block> = order.par_chunks(LANES).with_min_len(CHUNK / LANES).map(block).collect();
        drop(order);
        Self { units, bounds, len, levels: build_levels(&blocks), blocks }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, index: usize) -> Point {
        self.blocks[index / LANES].get(index % LANES)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Point> + Clone {
        (0..self.len).map(|index| self.get(index))
    }

    /// Sums a function of the points in a fixed order, whatever the number of threads.
    pub fn sum<T: Send + std::iter::Sum>(&self, term: impl Fn(Point) -> T + Sync) -> T {
        let chunk_sum =
            |chunk: usize| (chunk * CHUNK..self.len.min((chunk + 1) * CHUNK)).map(|i| term(self.get(i))).sum();
        (0..self.len.div_ceil(CHUNK)).into_par_iter().map(chunk_sum).collect::<Vec<T>>().into_iter().sum()
    }

    /// Improves `best` from the subtree of one node, most promising child first.
    /// Returns false if it gave up after `leaves` leaves.
    #[inline(always)]
    fn search<S: Simd, M: Measure>(
        &self,
        simd: S,
        measure: &M,
        root: (usize, usize),
        best: &mut (f64, usize),
        mut leaves: usize,
    ) -> bool {
        // Entries are (bound, height, index); height 0 is a leaf. Ten levels outnumber `limits::ELEMENTS`.
        let mut stack = [(0.0, 0u32, 0u32); 10 * LANES];
        stack[0] = (f64::INFINITY, root.0 as u32 + 1, root.1 as u32);
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (bound, height, index) = stack[depth];
            let index = index as usize;
            if bound <= best.0 {
                continue;
            }
            if height == 0 {
                let first = index * LEAF_BLOCKS;
                let (value, at) =
                    largest(simd, &self.blocks[first..self.blocks.len().min(first + LEAF_BLOCKS)], measure);
                if value > best.0 {
                    *best = (value, first * LANES + at);
                }
                leaves -= 1;
                if leaves == 0 {
                    return false;
                }
                continue;
            }
            let node = &self.levels[height as usize - 1][index];
            let bounds =
                M::most_within(measure.of(simd, &node.centers), f64x8::load_array(simd, node.radii)).to_array();
            let children = if height == 1 {
                self.blocks.len().div_ceil(LEAF_BLOCKS)
            } else {
                self.levels[height as usize - 2].len()
            };
            let first = depth;
            for (lane, &bound) in bounds.iter().enumerate().take(children - index * LANES) {
                if bound > best.0 {
                    stack[depth] = (bound, height - 1, (index * LANES + lane) as u32);
                    if depth > first && stack[depth - 1].0 > bound {
                        stack.swap(depth - 1, depth);
                    }
                    depth += 1;
                }
            }
        }
        true
    }
}

impl Scan for Cloud {
    fn farthest(&self, measure: &impl Measure) -> Extreme {
        let (top, mut best) = (self.levels.len() - 1, (f64::NEG_INFINITY, 0));
        if !vectorized!(simd => self.search(simd, measure, (top, 0), &mut best, SERIAL_LEAVES)) {
            let level = top.min(2);
            let search_from = |node| {
                let mut own = best;
                vectorized!(simd => self.search(simd, measure, (level, node), &mut own, usize::MAX));
                own
            };
            let found = (0..self.levels[level].len()).into_par_iter().map(search_from);
            best = found.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))).unwrap_or(best);
        }
        Extreme { value: best.0, point: self.get(best.1) }
    }
}

/// The indices of the distinct points, along a Morton curve.
fn distinct_in_morton_order(points: &[Point], bounds: &Aabb) -> Vec<u64> {
    // A key holds the index in its low bits, and as fine a Morton code as fits above them.
    let index_bits = points.len().ilog2() + 1;
    let cells_per_unit = ((1u64 << ((64 - index_bits) / 3).min(20)) - 1) as f64 / bounds.size().max(1e-100);
    let code = |point: &Point| {
        let cell = (point - bounds.min) * cells_per_unit;
        spread_bits(cell.x as u32) | spread_bits(cell.y as u32) << 1 | spread_bits(cell.z as u32) << 2
    };
    let mut keys: Vec<u64> = points
        .par_iter()
        .enumerate()
        .with_min_len(CHUNK)
        .map(|(index, point)| code(point) << index_bits | index as u64)
        .collect();
    sort(&mut keys, rayon::current_num_threads());
    // Equal points have equal codes, so only runs of one code need their coordinates compared.
    let index = |key: &u64| key & ((1 << index_bits) - 1);
    let point = |key: &u64| &points[index(key) as usize];
    let same_cell = |a: &u64, b: &u64| a >> index_bits == b >> index_bits;
    for run in keys.chunk_by_mut(same_cell).filter(|run| run.len() > 2) {
        run.sort_unstable_by_key(|key| <[u64; 3]>::from(point(key).map(|value| (value + 0.0).to_bits())));
    }
    keys.dedup_by(|a, b| same_cell(a, b) && point(a) == point(b));
    keys.iter_mut().for_each(|key| *key = index(key));
    keys
}

/// The standard sort is twice as fast on integers as rayon's, so threads only divide the work for it.
fn sort(keys: &mut [u64], threads: usize) {
    if threads < 2 || keys.len() < CHUNK {
        return keys.sort_unstable();
    }
    let (low, _, high) = keys.select_nth_unstable(keys.len() / 2);
    rayon::join(|| sort(low, threads.div_ceil(2)), || sort(high, threads.div_ceil(2)));
}

/// Puts two zeros after each of 21 bits.
#[inline]
fn spread_bits(value: u32) -> u64 {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    STEPS.iter().fold(value.into(), |bits, (shift, mask)| (bits | bits << shift) & mask)
}

fn build_levels(blocks: &[Block]) -> Vec<Vec<Node>> {
    let leaf_bounds =
        |leaf: &[Block]| Aabb::around(leaf.iter().flat_map(|block| (0..LANES).map(|lane| block.get(lane))));
    let mut boxes: Vec<Aabb> =
        blocks.par_chunks(LEAF_BLOCKS).with_min_len(CHUNK / LANES / LEAF_BLOCKS).map(leaf_bounds).collect();
    let mut levels = Vec::new();
    while levels.is_empty() || boxes.len() > 1 {
        let node = |children: &[Aabb]| {
            let child = |lane: usize| children[lane.min(children.len() - 1)];
            Node {
                centers: Block::from_fn(|lane| child(lane).center()),
                radii: std::array::from_fn(|lane| child(lane).extents().norm() / 2.0 + ROUNDING),
            }
        };
        levels.push(boxes.chunks(LANES).map(node).collect());
        boxes = boxes
            .chunks(LANES)
            .map(|children| children.iter().fold(Aabb::EMPTY, |all, child| all.union(child)))
            .collect();
    }
    levels
}
