//! The generalised winding number (Jacobson, Kavan and Sorkine-Hornung, 2013), without a sum over triangles.
//!
//! Hanging a strip from each boundary edge, straight away from a ray, closes the mesh. The closed mesh's
//! winding number is the ray's count of signed crossings, and the strips' solid angles are then taken off
//! again. So a query costs one ray, plus a term for each boundary edge.

use std::f64::consts::PI;

use fearless_simd::{f64x8, prelude::*};
use itertools::Itertools;
use nalgebra::Vector2;
use rayon::prelude::*;

use crate::geom::bvh::Bvh;
use crate::geom::scan::{Block, LANES};
use crate::geom::simd::vectorized;
use crate::geom::{Aabb, DisjointSets, Mesh, Point, Vector};

/// The ray climbs z with this drift in x and y, so that it grazes no edge of a model drawn on a grid.
const DRIFT: Vector2<f64> = Vector2::new(0.013_701_562_118_716_424, 0.007_297_352_569_283_801);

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

/// The winding number at one point.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub value: f64,
    /// Within this distance, only crossing a triangle can change [`is_inside`](Self::is_inside).
    pub steady: f64,
}

impl Reading {
    pub fn is_inside(&self) -> bool {
        self.value.abs() > 0.5
    }
}

pub struct Winding {
    mesh: Mesh,
    tree: Bvh,
    rims: Vec<Rim>,
}

/// Where the ray from the origin sees a point.
#[inline]
fn seen(offset: &Vector) -> Vector2<f64> {
    offset.xy() - DRIFT * offset.z
}

impl Winding {
    pub fn new(mesh: Mesh) -> Self {
        let (tree, rims) = rayon::join(
            || Bvh::new(mesh.triangles().len(), |face| Aabb::around(mesh.corners(face))),
            || find_rims(&mesh),
        );
        Self { rims: rims.into_iter().map(|edges| Rim::new(edges, mesh.vertices())).collect(), mesh, tree }
    }

    /// Follows the same triangles to new vertices. Those that were equal must still be.
    pub fn move_to(&mut self, mesh: Mesh) {
        self.tree.refit(|face| Aabb::around(mesh.corners(face)));
        self.rims = self.rims.drain(..).map(|rim| Rim::new(rim.edges, mesh.vertices())).collect();
        self.mesh = mesh;
    }

    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    pub fn tree(&self) -> &Bvh {
        &self.tree
    }

    pub fn rims(&self) -> &[Rim] {
        &self.rims
    }

    pub fn is_closed(&self) -> bool {
        self.rims.is_empty()
    }

    /// The winding number, with the rims' slope and clearance only if `SLOPE` is set: they double the work.
    fn field<const SLOPE: bool>(&self, point: &Point) -> (f64, Field) {
        let mut field = Field { angle: 0.0, slope: 0.0, clearance: f64::INFINITY };
        if !self.is_closed() {
            vectorized!(simd => for rim in &self.rims { rim.add_to::<_, SLOPE>(simd, &mut field, point) });
        }
        (f64::from(self.crossings(point)) + field.angle / (4.0 * PI), field)
    }

    /// How far the winding number's size is above one half: positive inside.
    pub fn level(&self, point: &Point) -> f64 {
        self.field::<false>(point).0.abs() - 0.5
    }

    pub fn at(&self, point: &Point) -> Reading {
        let (value, field) = self.field::<true>(point);
        // Within a quarter of the clearance, the slope grows by at most (4/3)³.
        Reading {
            value,
            steady: (field.clearance / 4.0).min((value.abs() - 0.5).abs() * 4.0 * PI / (2.4 * field.slope)),
        }
    }

    /// Triangles that the ray leaves by, less those that it enters by.
    fn crossings(&self, point: &Point) -> i32 {
        let meets = |bounds: &Aabb| {
            let (low, high) = (bounds.min - point, bounds.max - point);
            let (near, far) = (DRIFT * low.z.max(0.0), DRIFT * high.z);
            (high.z >= 0.0) & (far.x >= low.x) & (near.x <= high.x) & (far.y >= low.y) & (near.y <= high.y)
        };
        let mut crossings = 0;
        self.tree.for_each(meets, |face| {
            let corners = self.mesh.corners(face).map(|corner| corner - point);
            let [a, b, c] = corners.map(|corner| seen(&corner));
            // Neighbours compute a shared edge's term exactly opposite, so the ray meets just one of them.
            let weights = Vector::new(b.perp(&c), c.perp(&a), a.perp(&b));
            let height = weights.dot(&Vector::from(corners.map(|corner| corner.z)));
            crossings +=
                i32::from(weights.min() > 0.0 && height > 0.0) - i32::from(weights.max() < 0.0 && height < 0.0);
        });
        crossings
    }
}

/// What the rims add up to at one point.
struct Field {
    /// Solid angle.
    angle: f64,
    /// Bounds the size of its gradient.
    slope: f64,
    /// No rim is nearer.
    clearance: f64,
}

impl Rim {
    fn new(edges: Vec<[u32; 2]>, vertices: &[Point]) -> Self {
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

    #[inline(always)]
    fn add_to<S: Simd, const SLOPE: bool>(&self, simd: S, field: &mut Field, point: &Point) {
        let offset = self.center - point;
        let distance = offset.norm();
        let (cubed, gap) = (distance.powi(3), distance - self.radius);
        let ray_misses = offset.z < -self.radius || seen(&offset).norm_squared() > (1.1 * self.radius).powi(2);
        // From afar a rim is a dipole, to within 0.0003 of a winding.
        if ray_misses && gap > self.radius && self.area * self.radius < 1e-3 * cubed {
            field.angle += self.vector_area.dot(&offset) / cubed;
            field.slope += 2.0 * self.area / gap.powi(3);
            field.clearance = field.clearance.min(gap);
            return;
        }
        self.add_exactly::<S, SLOPE>(simd, field, point);
    }

    #[inline(always)]
    fn add_exactly<S: Simd, const SLOPE: bool>(&self, simd: S, field: &mut Field, point: &Point) {
        let (ray_length, zero) = (DRIFT.push(1.0).norm(), f64x8::splat(simd, 0.0));
        let (mut half_angles, mut slopes, mut nearest) = (zero, zero, f64x8::splat(simd, field.clearance));
        for [from, to] in &self.ends {
            let ([ax, ay, az], [bx, by, bz]) = (from.load(simd), to.load(simd));
            let (ax, ay, az, bx, by, bz) =
                (ax - point.x, ay - point.y, az - point.z, bx - point.x, by - point.y, bz - point.z);
            let (to_a, to_b) = ((ax * ax + ay * ay + az * az).sqrt(), (bx * bx + by * by + bz * bz).sqrt());
            // The half angle of the spherical triangle from a and b to the far end of the strip (Van Oosterom
            // and Strackee). Its sine is the very term by which the ray is found to pass this edge.
            let sine = (bx - bz * DRIFT.x) * (ay - az * DRIFT.y) - (by - bz * DRIFT.y) * (ax - az * DRIFT.x);
            let (a_ahead, b_ahead) = (ax * DRIFT.x + ay * DRIFT.y + az, bx * DRIFT.x + by * DRIFT.y + bz);
            let cosine = (to_a * to_b + ax * bx + ay * by + az * bz) * ray_length - a_ahead * to_b - b_ahead * to_a;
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
            if !SLOPE {
                continue;
            }
            // The gradient is the rim's magnetic field, which the law of Biot and Savart bounds.
            let (ex, ey, ez) = (bx - ax, by - ay, bz - az);
            let length_squared = ex * ex + ey * ey + ez * ez;
            let t = (-(ax * ex + ay * ey + az * ez) / (length_squared + 1e-300)).max(0.0).min(1.0);
            let (x, y, z) = (ax + ex * t, ay + ey * t, az + ez * t);
            let squared = (x * x + y * y + z * z).max(1e-200);
            slopes += length_squared.min(squared * 4.0).sqrt() / squared;
            nearest = nearest.min(squared.sqrt());
        }
        field.angle += 2.0 * half_angles.to_array().iter().sum::<f64>();
        field.slope += slopes.to_array().iter().sum::<f64>();
        field.clearance = nearest.reduce_min();
    }
}

pub fn is_closed(mesh: &Mesh) -> bool {
    find_rims(mesh).is_empty()
}

/// The edges that no other triangle runs back along, in connected sets. Equal vertices count as one.
fn find_rims(mesh: &Mesh) -> Vec<Vec<[u32; 2]>> {
    let same = mesh.first_equal_vertices();
    let key = |from: u32, to: u32| u64::from(from.min(to)) << 33 | u64::from(from.max(to)) << 1 | u64::from(from > to);
    let corners = mesh.triangles().iter().map(|triangle| triangle.map(|index| same[index as usize]));
    let mut keys = corners.flat_map(|[a, b, c]| [key(a, b), key(b, c), key(c, a)]).collect_vec();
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
    let mut sets = DisjointSets::new(same.len());
    edges.iter().for_each(|&[from, to]| sets.join(from as usize, to as usize));
    edges
        .into_iter()
        .into_group_map_by(|edge| sets.root(edge[0] as usize))
        .into_values()
        .sorted_by_key(|edges| edges[0])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_definition(mesh: &Mesh, point: &Point) -> f64 {
        let angle = |face: [Point; 3]| {
            let [a, b, c] = face.map(|corner| (corner - point).normalize());
            2.0 * a.dot(&b.cross(&c)).atan2(1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a))
        };
        mesh.faces().map(angle).sum::<f64>() / (4.0 * PI)
    }

    #[test]
    fn matches_the_sum_of_solid_angles_on_any_soup() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..40 {
            let triangles = (0..rng.usize(1..30)).map(|_| [(); 3].map(|()| rng.u32(0..10))).collect();
            let mut random = || Point::from_fn(|_, _| 2.0 * rng.f64() - 1.0);
            let mesh = Mesh::new((0..10).map(|_| random()).collect(), triangles).unwrap();
            let winding = Winding::new(mesh.clone());
            for scale in [0.3, 1.0, 3.0, 30.0].repeat(10) {
                let point = random() * scale;
                let (found, expected) = (winding.at(&point).value, by_definition(&mesh, &point));
                assert!((found - expected).abs() < 1e-3, "{found} against {expected}");
            }
        }
    }
}
