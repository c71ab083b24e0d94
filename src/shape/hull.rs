use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Convex, Shape};
use crate::geom::triangle::{closest_point, normal};
use crate::geom::{Mesh, Point, Pose, Vector, unit_or};

/// A convex polyhedron.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hull {
    #[schemars(with = "Vec<[f64; 3]>")]
    pub vertices: Vec<Point>,
    /// Wound outward.
    pub triangles: Vec<[u32; 3]>,
}

impl Hull {
    /// `mesh` must be closed, convex and wound outward.
    pub(crate) fn from_mesh(mesh: &Mesh) -> Self {
        Self { vertices: mesh.vertices().into(), triangles: mesh.triangles().into() }
    }

    /// A point near its middle that a 32-bit number holds exactly.
    pub(crate) fn anchor(&self) -> Point {
        self.bounds().center().map(|value| f64::from(value as f32))
    }

    /// Its vertices, from its [`anchor`](Self::anchor).
    pub(crate) fn anchored(&self) -> Mesh {
        let anchor = self.anchor();
        self.tessellate().mapped(|vertex| vertex - anchor)
    }

    pub(crate) fn is_indexed_well(&self) -> bool {
        self.triangles.len() >= 4
            && self.triangles.as_flattened().iter().all(|&index| (index as usize) < self.vertices.len())
    }

    pub(super) fn faces(&self) -> impl Iterator<Item = [Point; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|index| self.vertices[index as usize]))
    }

    /// Each face's outward unit normal, with a point on it. Slivers, whose normals are noise and
    /// whose neighbours bound the hull anyway, are left out.
    pub(crate) fn planes(&self) -> impl Iterator<Item = (Vector, Point)> {
        self.facets().map(|(normal, face)| (normal, face[0]))
    }

    /// As [`planes`](Self::planes), with each face's corners.
    pub(crate) fn facets(&self) -> impl Iterator<Item = (Vector, [Point; 3])> {
        self.faces().filter_map(|face| {
            let longest_squared = (face[1] - face[0]).norm_squared().max((face[2] - face[0]).norm_squared());
            Some((normal(&face).try_normalize(1e-9 * longest_squared)?, face))
        })
    }
}

impl Convex for Hull {
    fn volume(&self) -> f64 {
        self.tessellate().volume()
    }

    fn distance(&self, point: &Point) -> (f64, Vector) {
        let heights = self.planes().map(|(normal, on_plane)| (normal.dot(&(point - on_plane)), normal));
        let (height, normal) = heights.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::INFINITY, Vector::z()));
        if height <= 0.0 {
            return (height, normal);
        }
        let offsets = self.faces().map(|face| point - closest_point(&face, point));
        let offset = offsets.min_by(|a, b| a.norm_squared().total_cmp(&b.norm_squared())).unwrap_or_default();
        // An offset within rounding of zero has no direction.
        let is_noise = offset.norm() <= 1e-12 * (point.amax() + self.vertices[0].amax());
        (offset.norm(), if is_noise { normal } else { unit_or(offset, normal) })
    }

    fn support(&self, direction: &Vector) -> Point {
        self.vertices.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction))).unwrap_or_default()
    }

    fn tessellate(&self) -> Mesh {
        Mesh::trusted(self.vertices.clone(), self.triangles.clone())
    }

    fn grown(&self, margin: f64) -> Shape {
        Shape::Hull(self.offset(margin, usize::MAX).hull)
    }

    fn placed(&self, scale: f64, pose: &Pose) -> Shape {
        let vertices = self.vertices.iter().map(|vertex| pose.apply(&(vertex * scale))).collect();
        Shape::Hull(Self { vertices, triangles: self.triangles.clone() })
    }

    fn frame(&self) -> Pose {
        Pose::default()
    }
}
