//! The boundary edges of an open mesh, and their share of the winding number.

use fearless_simd::{f64x8, prelude::*};
use itertools::Itertools;
use nalgebra::Vector2;
use rayon::prelude::*;

use crate::geom::scan::{Block, LANES};
use crate::geom::simd::vectorized;
use crate::geom::{DisjointSets, Mesh, Point, Vector};

/// The winding number's ray climbs z with this drift in x and y, so that it grazes no edge of a model drawn on a grid.
pub const DRIFT: Vector2<f64> = Vector2::new(0.013_701_562_118_716_424, 0.007_297_352_569_283_801);

/// Where the ray from the origin sees a point.
#[inline]
pub fn seen(offset: &Vector) -> Vector2<f64> {
    offset.xy() - DRIFT * offset.z
}

/// A connected set of boundary edges: the outline of a hole or a sheet.
pub struct Rim {
    /// As the triangles run along them.
    pub edges: Vec<[u32; 2]>,
    /// Their starts and ends. Spare lanes hold edges of no length.
    ends: Vec<[Block; 2]>,
    pub center: Point,
    pub radius: f64,
    /// Of a fan from the centre: its vector area, and its area without cancellation.
    pub vector_area: Vector,
    pub area: f64,
}

/// What rims add up to at one point.
pub struct Field {
    /// The solid angle of their strips.
    pub angle: f64,
    pub gradient: Vector,
    /// Bounds the size of the gradient nearby.
    pub slope: f64,
    /// No rim is nearer.
    pub clearance: f64,
}

impl Field {
    /// The angle alone: the rest doubles the work.
    #[inline]
    pub fn plain(rims: &[Rim], point: &Point) -> Self {
        Self::new::<false, false>(rims, point)
    }

    /// All but the gradient.
    #[inline]
    pub fn with_slope(rims: &[Rim], point: &Point) -> Self {
        Self::new::<true, false>(rims, point)
    }

    /// All but the slope.
    pub fn with_gradient(rims: &[Rim], point: &Point) -> Self {
        Self::new::<false, true>(rims, point)
    }

    #[inline]
    fn new<const SLOPE: bool, const GRADIENT: bool>(rims: &[Rim], point: &Point) -> Self {
        let mut field = Self { angle: 0.0, gradient: Vector::zeros(), slope: 0.0, clearance: f64::INFINITY };
        if !rims.is_empty() {
            vectorized!(simd => for rim in rims { rim.add_to::<_, SLOPE, GRADIENT>(simd, &mut field, point) });
        }
        field
    }
}

impl Rim {
    pub fn new(edges: Vec<[u32; 2]>, vertices: &[Point]) -> Self {
        let ends = || edges.iter().map(|edge| edge.map(|index| vertices[index as usize]));
        let center = ends().map(|[from, _]| from).sum::<Point>() / edges.len() as f64;
        let areas = || ends().map(|[from, to]| (from - center).cross(&(to - center)) / 2.0);
        let radius = ends().map(|[from, _]| (from - center).norm()).fold(0.0, f64::max);
        let block = |some: &[[u32; 2]], end: usize| {
            Block::from_fn(|lane| vertices[some.get(lane).map_or(some[0][0], |edge| edge[end]) as usize])
        };
        let blocks = edges.chunks(LANES).map(|some| [block(some, 0), block(some, 1)]).collect();
        Self {
            ends: blocks,
            center,
            radius,
            vector_area: areas().sum(),
            area: areas().map(|area| area.norm()).sum(),
            edges,
        }
    }

    /// Roughly what it adds to the cost of a [`Field`], in blocks of edges.
    pub fn cost(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    fn add_to<S: Simd, const SLOPE: bool, const GRADIENT: bool>(&self, simd: S, field: &mut Field, point: &Point) {
        let offset = self.center - point;
        let distance = offset.norm();
        let (cubed, gap) = (distance.powi(3), distance - self.radius);
        let ray_misses = offset.z < -self.radius || seen(&offset).norm_squared() > (1.1 * self.radius).powi(2);
        // From afar a rim is a dipole, to within 0.0003 of a winding.
        if ray_misses && gap > self.radius && self.area * self.radius < 1e-3 * cubed {
            field.angle += self.vector_area.dot(&offset) / cubed;
            if GRADIENT {
                let along = 3.0 * self.vector_area.dot(&offset) / (distance * distance);
                field.gradient += (offset * along - self.vector_area) / cubed;
            }
            if SLOPE {
                field.slope += 2.0 * self.area / gap.powi(3);
            }
            if SLOPE || GRADIENT {
                field.clearance = field.clearance.min(gap);
            }
            return;
        }
        self.add_exactly::<S, SLOPE, GRADIENT>(simd, field, point);
    }

    #[inline(always)]
    fn add_exactly<S: Simd, const SLOPE: bool, const GRADIENT: bool>(&self, simd: S, field: &mut Field, point: &Point) {
        let (ray_length, zero) = (DRIFT.push(1.0).norm(), f64x8::splat(simd, 0.0));
        let (mut half_angles, mut slopes, mut nearest) = (zero, zero, f64x8::splat(simd, f64::INFINITY));
        let mut gradients = [zero; 3];
        for [from, to] in &self.ends {
            let ([ax, ay, az], [bx, by, bz]) = (from.load(simd), to.load(simd));
            let (ax, ay, az, bx, by, bz) =
                (ax - point.x, ay - point.y, az - point.z, bx - point.x, by - point.y, bz - point.z);
            let (to_a, to_b) = ((ax * ax + ay * ay + az * az).sqrt(), (bx * bx + by * by + bz * bz).sqrt());
            // The half angle of the spherical triangle from a and b to the far end of the strip (Van Oosterom
            // and Strackee). Its sine is the very term by which the ray is found to pass this edge.
            let sine = (bx - bz * DRIFT.x) * (ay - az * DRIFT.y) - (by - bz * DRIFT.y) * (ax - az * DRIFT.x);
            let (a_ahead, b_ahead) = (ax * DRIFT.x + ay * DRIFT.y + az, bx * DRIFT.x + by * DRIFT.y + bz);
            let alignment = to_a * to_b + ax * bx + ay * by + az * bz;
            let cosine = alignment * ray_length - a_ahead * to_b - b_ahead * to_a;
            // Nearly all angles are small, and four terms of the arctangent's series do for those.
            let is_small = (sine.abs() * 4.0).simd_lt(cosine);
            let tangent = is_small.select(sine / cosine, zero);
            let square = tangent * tangent;
            half_angles += tangent * (((square * (-1.0 / 7.0) + 0.2) * square - 1.0 / 3.0) * square + 1.0);
            let mut large = !is_small.to_bitmask() & 0xff;
            while large != 0 {
                let lane = large.trailing_zeros() as usize % LANES;
                field.angle += if sine[lane] == 0.0 { 0.0 } else { 2.0 * sine[lane].atan2(cosine[lane]) };
                large &= large - 1;
            }
            if !SLOPE && !GRADIENT {
                continue;
            }
            let (ex, ey, ez) = (bx - ax, by - ay, bz - az);
            let length_squared = ex * ex + ey * ey + ez * ez;
            let t = (-(ax * ex + ay * ey + az * ez) / (length_squared + 1e-300)).max(0.0).min(1.0);
            let (x, y, z) = (ax + ex * t, ay + ey * t, az + ez * t);
            let squared = (x * x + y * y + z * z).max(1e-200);
            nearest = nearest.min(squared);
            // The gradient is the rim's magnetic field, by the law of Biot and Savart.
            if SLOPE {
                slopes += length_squared.min(squared * 4.0).sqrt() / squared;
            }
            if GRADIENT {
                let weight = (to_a + to_b) / (to_a * to_b * alignment).max(1e-200);
                gradients[0] += (ay * bz - az * by) * weight;
                gradients[1] += (az * bx - ax * bz) * weight;
                gradients[2] += (ax * by - ay * bx) * weight;
            }
        }
        let sum = |lanes: f64x8<S>| lanes.to_array().iter().sum::<f64>();
        field.angle += 2.0 * sum(half_angles);
        if SLOPE || GRADIENT {
            field.gradient += Vector::from(gradients.map(sum));
            field.slope += sum(slopes);
            field.clearance = field.clearance.min(nearest.reduce_min().sqrt());
        }
    }
}

pub fn is_closed(mesh: &Mesh) -> bool {
    find_rims(mesh).is_empty()
}

/// The edges of each rim. Equal vertices count as one.
pub fn find_rims(mesh: &Mesh) -> Vec<Vec<[u32; 2]>> {
    let same = mesh.first_equal_vertices();
    let corners = mesh.triangles().iter().map(|triangle| triangle.map(|index| same[index as usize]));
    unmatched(corners.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]), same.len())
}

/// The edges between `vertices` vertices that no other edge runs back along, in connected sets.
pub fn unmatched(edges: impl Iterator<Item = [u32; 2]>, vertices: usize) -> Vec<Vec<[u32; 2]>> {
    let key =
        |[from, to]: [u32; 2]| u64::from(from.min(to)) << 33 | u64::from(from.max(to)) << 1 | u64::from(from > to);
    let mut keys = edges.map(key).collect_vec();
    if keys.len() > crate::geom::cloud::CHUNK {
        keys.par_sort_unstable()
    } else {
        keys.sort_unstable()
    }
    let mut edges = Vec::new();
    for run in keys.chunk_by(|a, b| a >> 1 == b >> 1) {
        let (low, high) = ((run[0] >> 33) as u32, (run[0] >> 1) as u32);
        let surplus = if low == high { 0 } else { run.iter().map(|key| 1 - 2 * (key & 1) as i64).sum() };
        edges.extend(std::iter::repeat_n(
            if surplus > 0 { [low, high] } else { [high, low] },
            surplus.unsigned_abs() as usize,
        ));
    }
    let mut sets = DisjointSets::new(vertices);
    edges.iter().for_each(|&[from, to]| sets.join(from as usize, to as usize));
    edges
        .into_iter()
        .into_group_map_by(|edge| sets.root(edge[0] as usize))
        .into_values()
        .sorted_by_key(|edges| edges[0])
        .collect()
}
