//! The one question that fitting asks of points: which lies farthest, by some convex measure?

use fearless_simd::{f64x8, prelude::*};

use super::simd::vectorized;
use super::{Point, Vector};

pub const LANES: usize = 8;

/// Eight points, coordinate by coordinate.
#[derive(Clone, Copy, Debug)]
pub struct Block(pub [[f64; LANES]; 3]);

impl Block {
    #[inline]
    pub fn from_fn(point: impl Fn(usize) -> Point) -> Self {
        let mut block = Self([[0.0; LANES]; 3]);
        (0..LANES).for_each(|lane| block.set(lane, &point(lane)));
        block
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Point {
        Point::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
    }

    #[inline]
    pub fn set(&mut self, lane: usize, point: &Point) {
        (0..3).for_each(|k| self.0[k][lane] = point[k]);
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> [f64x8<S>; 3] {
        let [x, y, z] = &self.0;
        [f64x8::load_array_ref(simd, x), f64x8::load_array_ref(simd, y), f64x8::load_array_ref(simd, z)]
    }
}

/// A convex function of a point.
pub trait Measure: Sync {
    fn of<S: Simd>(&self, simd: S, block: &Block) -> f64x8<S>;

    /// The most it can be within `radius` of a point where it is `value`.
    fn most_within<S: Simd>(value: f64x8<S>, radius: f64x8<S>) -> f64x8<S>;
}

/// Height along a unit vector.
pub struct Along(pub Vector);

impl Measure for Along {
    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, block: &Block) -> f64x8<S> {
        let [x, y, z] = block.load(simd);
        x * self.0.x + y * self.0.y + z * self.0.z
    }

    #[inline(always)]
    fn most_within<S: Simd>(value: f64x8<S>, radius: f64x8<S>) -> f64x8<S> {
        value + radius
    }
}

/// Squared distance from a segment. A half length of zero makes it a point, and of infinity a line.
#[derive(Clone, Copy)]
pub struct FromSegment {
    pub center: Point,
    pub axis: Vector,
    pub half_length: f64,
}

impl FromSegment {
    pub fn point(center: Point) -> Self {
        Self { center, axis: Vector::z(), half_length: 0.0 }
    }

    pub fn line(center: Point, axis: Vector) -> Self {
        Self { center, axis, half_length: f64::INFINITY }
    }

    /// The segment from `center − half` to `center + half`.
    pub fn spanning(center: Point, half: Vector) -> Self {
        Self { center, axis: super::unit_or(half, Vector::z()), half_length: half.norm() }
    }

    /// How far along the axis the segment comes closest to `point`.
    #[inline]
    pub fn nearest(&self, point: &Point) -> f64 {
        (point - self.center).dot(&self.axis).max(-self.half_length).min(self.half_length)
    }

    /// From the closest point of the segment to `point`.
    #[inline]
    pub fn offset(&self, point: &Point) -> Vector {
        point - self.center - self.axis * self.nearest(point)
    }
}

impl Measure for FromSegment {
    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, block: &Block) -> f64x8<S> {
        let [x, y, z] = block.load(simd);
        let (x, y, z, axis) = (x - self.center.x, y - self.center.y, z - self.center.z, self.axis);
        let t = (x * axis.x + y * axis.y + z * axis.z).max(-self.half_length).min(self.half_length);
        let (x, y, z) = (x - t * axis.x, y - t * axis.y, z - t * axis.z);
        x * x + y * y + z * z
    }

    #[inline(always)]
    fn most_within<S: Simd>(value: f64x8<S>, radius: f64x8<S>) -> f64x8<S> {
        let distance = value.sqrt() + radius;
        distance * distance
    }
}

/// The running maximum of each lane, and the block that it came from.
pub(super) struct Leader<S: Simd> {
    value: f64x8<S>,
    block: f64x8<S>,
}

impl<S: Simd> Leader<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { value: f64x8::splat(simd, f64::NEG_INFINITY), block: f64x8::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn offer(&mut self, value: f64x8<S>, block: f64x8<S>) {
        self.block = value.simd_gt(self.value).select(block, self.block);
        self.value = value.max(self.value);
    }

    /// The largest value, and the index of a point that has it.
    #[inline(always)]
    pub fn winner(self) -> (f64, usize) {
        let value = self.value.reduce_max();
        let lane = self.value.simd_eq(value).to_bitmask().trailing_zeros() as usize % LANES;
        (value, self.block[lane] as usize * LANES + lane)
    }
}

/// The largest value over `blocks`, and the index of a point that has it.
#[inline(always)]
pub fn largest<S: Simd>(simd: S, blocks: &[Block], measure: &impl Measure) -> (f64, usize) {
    let (mut leader, mut index) = (Leader::new(simd), f64x8::splat(simd, 0.0));
    for block in blocks {
        leader.offer(measure.of(simd, block), index);
        index += 1.0;
    }
    leader.winner()
}

/// [`largest`] for both the negated height and the height, in one pass.
#[inline(always)]
fn both_ends<S: Simd>(simd: S, blocks: &[Block], along: &Along) -> [(f64, usize); 2] {
    let (mut low, mut high, mut index) = (Leader::new(simd), Leader::new(simd), f64x8::splat(simd, 0.0));
    for block in blocks {
        let height = along.of(simd, block);
        low.offer(-height, index);
        high.offer(height, index);
        index += 1.0;
    }
    [low.winner(), high.winner()]
}

/// A point, and what it measured.
#[derive(Clone, Copy, Debug)]
pub struct Extreme {
    pub value: f64,
    pub point: Point,
}

/// A set of points that is not empty.
pub trait Scan {
    fn farthest(&self, measure: &impl Measure) -> Extreme;

    /// The lowest and the highest point along the unit vector `axis`.
    fn extent(&self, axis: &Vector) -> [Extreme; 2] {
        let low = self.farthest(&Along(-axis));
        [Extreme { value: -low.value, ..low }, self.farthest(&Along(*axis))]
    }
}

/// A small, growing set of points, scanned in full.
#[derive(Clone, Debug, Default)]
pub struct PointSet {
    /// Spare lanes repeat a point of their block.
    blocks: Vec<Block>,
    len: usize,
}

impl PointSet {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn get(&self, index: usize) -> Point {
        self.blocks[index / LANES].get(index % LANES)
    }

    pub fn iter(&self) -> impl Iterator<Item = Point> {
        (0..self.len).map(|index| self.get(index))
    }

    pub fn push(&mut self, point: Point) {
        match self.blocks.get_mut(self.len / LANES) {
            Some(block) => block.set(self.len % LANES, &point),
            None => self.blocks.push(Block::from_fn(|_| point)),
        }
        self.len += 1;
    }

    /// Adds the points that are not in the set yet. Tells whether there were any.
    pub fn insert(&mut self, points: impl IntoIterator<Item = Point>) -> bool {
        let before = self.len;
        for point in points {
            let holds =
                |block: &Block| block.0[0].contains(&point.x) && (0..LANES).any(|lane| block.get(lane) == point);
            if !self.blocks.iter().any(holds) {
                self.push(point);
            }
        }
        self.len > before
    }
}

impl FromIterator<Point> for PointSet {
    fn from_iter<I: IntoIterator<Item = Point>>(points: I) -> Self {
        let mut set = Self::default();
        points.into_iter().for_each(|point| set.push(point));
        set
    }
}

impl Scan for PointSet {
    fn farthest(&self, measure: &impl Measure) -> Extreme {
        let (value, index) = vectorized!(simd => largest(simd, &self.blocks, measure));
        Extreme { value, point: self.get(index) }
    }

    fn extent(&self, axis: &Vector) -> [Extreme; 2] {
        let [low, high] = vectorized!(simd => both_ends(simd, &self.blocks, &Along(*axis)));
        [Extreme { value: -low.0, point: self.get(low.1) }, Extreme { value: high.0, point: self.get(high.1) }]
    }
}
