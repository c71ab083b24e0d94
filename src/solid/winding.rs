//! The generalised winding number (Jacobson, Kavan and Sorkine-Hornung, 2013), without a sum over triangles.
//!
//! Hanging a strip from each boundary edge, straight away from a ray, closes the mesh. The closed mesh's
//! winding number is the ray's count of signed crossings, and the strips' solid angles are then taken off
//! again. So a query costs one ray, plus a term for each boundary edge.

use std::f64::consts::PI;

use super::rim::{DRIFT, Field, Rim, find_rims, seen};
use crate::geom::bvh::Bvh;
use crate::geom::{Aabb, Mesh, Point, Vector};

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

    fn value(&self, point: &Point, field: &Field) -> f64 {
        f64::from(self.crossings(point)) + field.angle / (4.0 * PI)
    }

    /// How far the winding number's size is above one half: positive inside.
    pub fn level(&self, point: &Point) -> f64 {
        self.value(point, &Field::plain(&self.rims, point)).abs() - 0.5
    }

    pub fn at(&self, point: &Point) -> Reading {
        let field = Field::with_slope(&self.rims, point);
        let value = self.value(point, &field);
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
