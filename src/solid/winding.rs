//! The generalised winding number (Jacobson, Kavan and Sorkine-Hornung, 2013), without a sum over triangles.
//!
//! Hanging a strip from each boundary edge, straight away from a ray, closes the mesh. The closed mesh's
//! winding number is the ray's count of signed crossings, and the strips' solid angles are then taken off
//! again. So a query costs one ray, and a walk of the tree of rims.

use std::f64::consts::PI;
use std::sync::OnceLock;

use super::rims::{Rims, Sample};
use super::strips::{DRIFT, seen};
use crate::geom::bvh::Bvh;
use crate::geom::hull::convex_hull;
use crate::geom::{Aabb, Mesh, Point, Vector};

/// The winding number at one point.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// Close enough to tell whether its size exceeds one half.
    pub value: f64,
    /// Within this distance, only crossing a triangle can change that.
    pub steady: f64,
}

/// The inside of a shell.
pub struct Winding {
    /// It has all the vertices of the part, whether its triangles use them or not.
    mesh: Mesh,
    tree: Bvh,
    rims: Rims,
    /// The convex hull of the part, unless that is flat. Few points need it.
    hull: OnceLock<Option<Box<Self>>>,
}

/// What a line through a point meets.
#[derive(Default)]
struct Crossings {
    /// Triangles that the ray leaves by, less those that it enters by.
    count: i32,
    is_met_ahead: bool,
    is_met_behind: bool,
}

impl Winding {
    /// `rims` are the loops that `mesh` leaves open.
    pub fn new(mesh: Mesh, rims: Vec<Vec<u32>>) -> Self {
        let tree = Bvh::new(mesh.triangles().len(), |face| Aabb::around(mesh.corners(face)));
        Self { rims: Rims::new(rims, mesh.vertices()), mesh, tree, hull: OnceLock::new() }
    }

    /// Follows the same triangles to new vertices.
    pub fn move_to(&mut self, vertices: &[Point]) {
        self.mesh = Mesh::trusted(vertices.into(), self.mesh.triangles().into());
        self.tree.refit(|face| Aabb::around(self.mesh.corners(face)));
        self.rims = std::mem::take(&mut self.rims).moved(vertices);
        self.hull = OnceLock::new();
    }

    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    pub fn tree(&self) -> &Bvh {
        &self.tree
    }

    pub fn rims(&self) -> &Rims {
        &self.rims
    }

    pub fn is_closed(&self) -> bool {
        self.rims.is_empty()
    }

    /// Whether it has no triangles, and so no inside.
    pub fn is_empty(&self) -> bool {
        self.mesh.triangles().is_empty()
    }

    pub fn hull(&self) -> Option<&Self> {
        // Built on one thread: a pool's thread that waited here could be handed work that comes back for it.
        let build = || {
            let mesh = convex_hull(self.mesh.vertices())?;
            let tree = Bvh::on_this_thread(mesh.triangles().len(), |face| Aabb::around(mesh.corners(face)));
            Some(Box::new(Self { mesh, tree, rims: Rims::default(), hull: OnceLock::new() }))
        };
        self.hull.get_or_init(build).as_deref()
    }

    /// Whether a point is in the convex hull, and the winding number there exceeds one half in size.
    #[inline]
    pub fn contains(&self, point: &Point) -> bool {
        !self.is_plainly_outside(point) && self.is_inside(point, self.number(point))
    }

    /// Asks the hull, if that is likely to save time.
    #[inline]
    pub fn is_plainly_outside(&self, point: &Point) -> bool {
        self.rims.are_many() && self.hull().is_none_or(|hull| hull.number(point) == 0.0)
    }

    /// Close enough to tell on which side it is of a half past any whole number.
    #[inline]
    pub fn number(&self, point: &Point) -> f64 {
        let crossings = self.crossings::<false>(point).count;
        if self.is_closed() { crossings.into() } else { self.value::<false>(point, crossings).0 }
    }

    /// As [`contains`](Self::contains), given the winding `number` there.
    #[inline]
    pub fn is_inside(&self, point: &Point, number: f64) -> bool {
        number.abs() > 0.5 && (self.is_closed() || self.hull().is_some_and(|hull| hull.contains(point)))
    }

    /// Whether a point is in the convex hull, which is not built if there are triangles on both sides of it.
    pub fn hull_contains(&self, point: &Point) -> bool {
        let crossings = self.crossings::<true>(point);
        (crossings.is_met_ahead && crossings.is_met_behind) || self.hull().is_some_and(|hull| hull.contains(point))
    }

    /// With no regard to the hull.
    pub fn at(&self, point: &Point) -> Reading {
        let (value, sample) = self.value::<true>(point, self.crossings::<false>(point).count);
        let margin = ((value.abs() - 0.5).abs() * 4.0 * PI - sample.error).max(0.0);
        // Within a quarter of the clearance, the slope grows by at most (4/3)³.
        Reading { value, steady: (sample.clearance / 4.0).min(margin / (2.4 * sample.slope)) }
    }

    #[inline]
    fn value<const SLOPE: bool>(&self, point: &Point, crossings: i32) -> (f64, Sample) {
        let value = |sample: &Sample| f64::from(crossings) + sample.angle / (4.0 * PI);
        let is_clear = |sample: &Sample| (0.5 - sample.leak()) * 4.0 * PI > sample.error;
        let sample = self.rims.along_ray::<SLOPE>(point, is_clear);
        (value(&sample), sample)
    }

    /// Looks behind the point too if `BOTH_WAYS`.
    #[inline]
    fn crossings<const BOTH_WAYS: bool>(&self, point: &Point) -> Crossings {
        let meets = |bounds: &Aabb| {
            let (low, high) = (bounds.min - point, bounds.max - point);
            let (near, far) = (DRIFT * if BOTH_WAYS { low.z } else { low.z.max(0.0) }, DRIFT * high.z);
            (BOTH_WAYS | (high.z >= 0.0))
                & (far.x >= low.x)
                & (near.x <= high.x)
                & (far.y >= low.y)
                & (near.y <= high.y)
        };
        let mut crossings = Crossings::default();
        self.tree.for_each(meets, |face| {
            let corners = self.mesh.corners(face).map(|corner| corner - point);
            let [a, b, c] = corners.map(|corner| seen(&corner));
            // Neighbours compute a shared edge's term exactly opposite, so the ray meets just one of them.
            let weights = Vector::new(b.perp(&c), c.perp(&a), a.perp(&b));
            let facing = i32::from(weights.min() > 0.0) - i32::from(weights.max() < 0.0);
            if facing == 0 {
                return;
            }
            if f64::from(facing) * weights.dot(&Vector::from(corners.map(|corner| corner.z))) > 0.0 {
                crossings.count += facing;
                crossings.is_met_ahead = true;
            } else {
                crossings.is_met_behind = true;
            }
        });
        crossings
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn by_definition(mesh: &Mesh, point: &Point) -> f64 {
        let angle = |face: [Point; 3]| {
            let [a, b, c] = face.map(|corner| (corner - point).normalize());
            2.0 * a.dot(&b.cross(&c)).atan2(1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a))
        };
        mesh.faces().map(angle).sum::<f64>() / (4.0 * PI)
    }

    /// Of the triangles as they are, with every edge that no other runs back along as a rim.
    pub fn as_stored(mesh: &Mesh) -> Winding {
        let mut open: Vec<[u32; 2]> = Vec::new();
        for [from, to] in mesh.triangles().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
            match open.iter().rposition(|&edge| edge == [to, from]) {
                Some(mate) => _ = open.swap_remove(mate),
                None => open.extend((from != to).then_some([from, to])),
            }
        }
        let loops = crate::solid::shell::link(&open, |&edge| edge);
        Winding::new(mesh.clone(), loops.iter().map(|run| run.iter().map(|edge| edge[0]).collect()).collect())
    }

    #[test]
    fn matches_the_sum_of_solid_angles_on_any_soup() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..40 {
            let triangles = (0..rng.usize(1..30)).map(|_| [(); 3].map(|()| rng.u32(0..10))).collect();
            let mut random = || Point::from_fn(|_, _| 2.0 * rng.f64() - 1.0);
            let mesh = Mesh::new((0..10).map(|_| random()).collect(), triangles).unwrap();
            let winding = as_stored(&mesh);
            for scale in [0.3, 1.0, 3.0, 30.0].repeat(10) {
                let point = random() * scale;
                let (found, expected) = (winding.at(&point).value, by_definition(&mesh, &point));
                assert!((found - expected).abs() < 1e-3, "{found} against {expected}");
            }
        }
    }

    /// `count` small triangles that cover a tenth of a sphere, and a cone whose rim has as many edges.
    fn many_rims(count: usize) -> Mesh {
        let reach = (0.2 * 4.0 * PI / count as f64).sqrt();
        let flake = |axis: Vector| {
            let frame = crate::geom::frame_around(&axis);
            [axis, axis + frame.column(0) * reach, axis + frame.column(1) * reach]
        };
        let corner = |step: usize| {
            let angle = 2.0 * PI * (step % count) as f64 / count as f64;
            Point::new(angle.cos(), angle.sin(), 0.3 * (3.0 * angle).cos()) * 0.7
        };
        let flakes = crate::geom::spread_axes(count / 2).flat_map(|axis| [axis, -axis]).map(flake);
        let cone = (0..count).map(|step| [corner(step), corner(step + 1), Point::z() * 0.8]);
        Mesh::from_faces(cone.chain(flakes).collect::<Vec<_>>().into_iter())
    }

    #[test]
    fn many_rims_are_summed_closely_for_little_more_work() {
        let work = |count: usize| {
            let mesh = many_rims(count);
            let winding = as_stored(&mesh);
            let mut work = 0;
            for point in crate::geom::even_points(60).skip(1).map(|unit| unit.add_scalar(-0.5) * 2.4) {
                let (expected, crossings) =
                    (by_definition(&mesh, &point), f64::from(winding.crossings::<false>(&point).count));
                let error = |sample: &Sample| (crossings + sample.angle / (4.0 * PI) - expected).abs();
                let rough = winding.rims.along_ray::<false>(&point, |_| true);
                assert!(error(&rough) <= rough.error / (4.0 * PI) + 1e-6);
                let fine = winding.rims.along_ray::<false>(&point, |_| false);
                assert!(error(&fine) <= (fine.error / (4.0 * PI) + 1e-6).min(5e-4), "{}", error(&fine));
                work += rough.work;
            }
            work
        };
        let (few, many) = (work(500), work(16_000));
        assert!(many < 3 * few, "{few} for 500 rims, and {many} for 32 times as many");
    }
}
