//! The rims of an open mesh in a tree, so that their share of the winding number costs the logarithm of their number.
//!
//! A node is a group of whole loops, or an arc of one loop. From afar a group is a dipole and a quadrupole. So is an arc
//! that its chord closes, which leaves only that chord to be summed as an edge.

use std::ops::Range;

use fearless_simd::prelude::*;
use itertools::Itertools;

pub use super::strips::Sample;
use super::strips::{self, Edges, block_of, seen};
use crate::geom::scan::LANES;
use crate::geom::simd::vectorized;
use crate::geom::{Aabb, Keyed, Matrix, Point, Vector, middle_of, triangle};

/// A node of up to this many edges is summed whole, which is quicker than looking into it.
const LEAF_EDGES: usize = 4 * LANES;
const MANY_EDGES: usize = 1000;
/// The error allowed to each far term, in steradians: each is tried until one is close enough for the caller.
/// A turn of the winding number is 4π.
const ROUGH: f64 = 0.03;
const FAIR: f64 = 3e-3;
const FINE: f64 = 2e-4;

struct Node {
    center: Point,
    radius: f64,
    moments: Moments,
    /// From the start of an arc to its end.
    chord: Option<[Point; 2]>,
    /// Of a leaf.
    blocks: Range<usize>,
    /// The index after its subtree. Nodes are in preorder.
    after: usize,
}

/// Of triangles that span closed loops.
#[derive(Clone, Copy, Default)]
struct Moments {
    vector_area: Vector,
    /// Each vector area times its centroid, transposed.
    first: Matrix,
    /// Without cancellation.
    area: f64,
}

impl Moments {
    fn add(&mut self, other: &Self, shift: &Vector) {
        self.vector_area += other.vector_area;
        self.first += other.first + other.vector_area * shift.transpose();
        self.area += other.area;
    }

    /// Adds a fan over `polygon`, about `center`.
    fn span(&mut self, polygon: &[Point], center: &Point) {
        for face in crate::geom::polygon::fan(polygon) {
            let vector_area = triangle::normal(&face) / 2.0;
            let centroid = middle_of(&face);
            self.add(&Self { vector_area, first: Matrix::zeros(), area: vector_area.norm() }, &(centroid - center));
        }
    }
}

/// Consecutive corners of a rim. A whole loop ends with its first corner again.
type Arc<'a> = &'a [Point];

#[derive(Default)]
pub struct Rims {
    loops: Vec<Vec<u32>>,
    nodes: Vec<Node>,
    blocks: Vec<Edges>,
}

impl Rims {
    /// Each of `loops` lists its vertices in order.
    pub fn new(loops: Vec<Vec<u32>>, vertices: &[Point]) -> Self {
        let closed =
            |rim: &Vec<u32>| rim.iter().chain(&rim[..1]).map(|&corner| vertices[corner as usize]).collect_vec();
        let corners = loops.iter().map(closed).collect_vec();
        let mut rims = Self { loops, ..Self::default() };
        if !corners.is_empty() {
            rims.grow(&mut corners.iter().map(Vec::as_slice).collect_vec());
        }
        rims
    }

    /// The same loops on moved vertices.
    pub fn moved(self, vertices: &[Point]) -> Self {
        Self::new(self.loops, vertices)
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Whether a sum over them costs much more than a ray.
    pub fn are_many(&self) -> bool {
        self.blocks.len() > MANY_EDGES / LANES
    }

    pub fn loops(&self) -> &[Vec<u32>] {
        &self.loops
    }

    /// Adds the subtree of one arc or of several whole loops, and returns its index.
    fn grow(&mut self, arcs: &mut [Arc]) -> usize {
        let corners = || arcs.iter().flat_map(|arc| arc.iter().copied());
        let bounds = Aabb::around(corners());
        let center = bounds.center();
        let radius = corners().map(|corner| (corner - center).norm_squared()).fold(0.0, f64::max).sqrt();
        let [start, end] = [arcs[0][0], arcs[0][arcs[0].len() - 1]];
        let (index, first_block) = (self.nodes.len(), self.blocks.len());
        let chord = (start != end).then_some([start, end]);
        self.nodes.push(Node { center, radius, moments: Moments::default(), chord, blocks: 0..0, after: 0 });

        let mut moments = Moments::default();
        let mut children = Vec::new();
        if arcs.iter().map(|arc| arc.len() - 1).sum::<usize>() <= LEAF_EDGES {
            let edges = arcs.iter().flat_map(|arc| arc.windows(2)).map(|edge| [edge[0], edge[1]]).collect_vec();
            self.blocks.extend(edges.chunks(LANES).map(block_of));
            self.nodes[index].blocks = first_block..self.blocks.len();
            for arc in arcs.iter() {
                moments.span(arc, &center);
            }
        } else if let [arc] = arcs {
            let middle = (arc.len() / 2).next_multiple_of(LANES);
            moments.span(&[start, arc[middle], end], &center);
            children.extend([&arc[..=middle], &arc[middle..]].map(|half| self.grow(&mut [half])));
        } else {
            let middle = divide(arcs, &bounds);
            let (low, high) = arcs.split_at_mut(middle);
            children.extend([self.grow(low), self.grow(high)]);
        }
        for child in children.into_iter().map(|child| &self.nodes[child]) {
            moments.add(&child.moments, &(child.center - center));
        }
        self.nodes[index].moments = moments;
        self.nodes[index].after = self.nodes.len();
        index
    }

    /// The angle that goes with the count of crossings along the ray, as close as `is_clear` needs it.
    #[inline]
    pub fn along_ray<const SLOPE: bool>(&self, point: &Point, is_clear: impl Fn(&Sample) -> bool) -> Sample {
        self.refined::<true, SLOPE, false>(point, is_clear)
    }

    /// The angle up to whole turns, with its gradient, as close as `is_clear` needs it.
    pub fn sample(&self, point: &Point, is_clear: impl Fn(&Sample) -> bool) -> Sample {
        self.refined::<false, false, true>(point, is_clear)
    }

    #[inline]
    fn refined<const RAY: bool, const SLOPE: bool, const GRADIENT: bool>(
        &self,
        point: &Point,
        is_clear: impl Fn(&Sample) -> bool,
    ) -> Sample {
        let mut sample = Sample::NONE;
        for allowed in [ROUGH, FAIR, FINE] {
            let closer = self.sum::<RAY, SLOPE, GRADIENT>(point, allowed);
            sample = Sample { work: sample.work + closer.work, ..closer };
            if is_clear(&sample) {
                break;
            }
        }
        sample
    }

    /// The same, to a few hundredths of a turn.
    pub fn sample_roughly(&self, point: &Point) -> Sample {
        self.sum::<false, false, true>(point, ROUGH)
    }

    #[inline]
    fn sum<const RAY: bool, const SLOPE: bool, const GRADIENT: bool>(&self, point: &Point, allowed: f64) -> Sample {
        if self.nodes.is_empty() {
            return Sample::NONE;
        }
        vectorized!(simd => self.walk::<_, RAY, SLOPE, GRADIENT>(simd, point, allowed))
    }

    #[inline(always)]
    fn walk<S: Simd, const RAY: bool, const SLOPE: bool, const GRADIENT: bool>(
        &self,
        simd: S,
        point: &Point,
        allowed: f64,
    ) -> Sample {
        let mut sample = Sample::NONE;
        let mut chords = [[Point::zeros(); 2]; LANES];
        let mut waiting = 0;
        let mut index = 0;
        while let Some(node) = self.nodes.get(index) {
            let offset = node.center - point;
            let (squared, radius_squared) = (offset.norm_squared(), node.radius * node.radius);
            // The first term that is left out is of this order.
            let error = 4.0 * node.moments.area * radius_squared;
            let is_far = squared > 4.0 * radius_squared && error < allowed * squared * squared;
            // A ray through a loop adds a whole turn, which no far term has.
            let meets_ray = || offset.z >= -node.radius && seen(&offset).norm_squared() <= 1.2 * radius_squared;
            if !is_far || (RAY && meets_ray()) {
                if !node.blocks.is_empty() {
                    strips::add::<S, SLOPE, GRADIENT>(simd, &self.blocks[node.blocks.clone()], &mut sample, point);
                }
                index += 1;
                continue;
            }
            sample.error += error / (squared * squared);
            node.add_from_afar::<SLOPE, GRADIENT>(&offset, &mut sample);
            if let Some(chord) = node.chord {
                chords[waiting] = chord;
                waiting += 1;
            }
            if waiting == LANES {
                strips::add::<S, SLOPE, GRADIENT>(simd, &[block_of(&chords)], &mut sample, point);
                waiting = 0;
            }
            index = node.after;
        }
        if waiting > 0 {
            strips::add::<S, SLOPE, GRADIENT>(simd, &[block_of(&chords[..waiting])], &mut sample, point);
        }
        sample
    }
}

/// Puts loops that belong together first, and tells how many they are. Wide ones are set apart, since they would keep
/// any group of narrow ones from ever being far.
fn divide(loops: &mut [Arc], bounds: &Aabb) -> usize {
    let around = |rim: &Arc| Aabb::around(rim.iter().copied());
    let wide = itertools::partition(&mut *loops, |rim| around(rim).size() > bounds.size() / 2.0);
    if (1..loops.len()).contains(&wide) {
        return wide;
    }
    let axis = Aabb::around(loops.iter().map(|rim| around(rim).center())).extents().imax();
    loops.sort_by_cached_key(|rim| Keyed(around(rim).center()[axis], ()));
    loops.len() / 2
}

impl Node {
    /// `offset` leads from the point to the centre.
    #[inline(always)]
    fn add_from_afar<const SLOPE: bool, const GRADIENT: bool>(&self, offset: &Vector, sample: &mut Sample) {
        let Moments { vector_area, first, area } = &self.moments;
        let distance = offset.norm();
        let (inverse_square, gap) = ((distance * distance).recip(), distance - self.radius);
        let inverse_cube = inverse_square * inverse_square * distance;
        let (dipole, spread) = (vector_area.dot(offset), offset.dot(&(first * offset)) * inverse_square);
        sample.angle += (dipole + first.trace() - 3.0 * spread) * inverse_cube;
        sample.work += 1;
        if GRADIENT {
            sample.gradient += (offset * (3.0 * dipole * inverse_square) - vector_area) * inverse_cube;
        }
        if SLOPE {
            sample.slope += 2.0 * area / gap.powi(3);
        }
        if SLOPE || GRADIENT {
            sample.clearance = sample.clearance.min(gap);
        }
    }
}
