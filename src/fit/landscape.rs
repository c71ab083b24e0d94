//! The volume of a cylinder or capsule as a function of its axis alone.

use super::along::thinnest_along;
use crate::geom::cloud::Cloud;
use crate::geom::{Mesh, Vector};
use crate::shape::{Kind, Primitive};

/// Tells how tightly a shape along any given axis can enclose a mesh.
pub struct Landscape(Cloud);

impl Landscape {
    /// `None` if the mesh is empty.
    pub fn new(mesh: &Mesh) -> Option<Self> {
        (!mesh.vertices().is_empty()).then(|| Self(Cloud::new(mesh.vertices())))
    }

    /// The volume of the thinnest capsule or cylinder along the unit vector `axis`.
    ///
    /// No cylinder along that axis is smaller. A thicker capsule can be, by being shorter.
    pub fn volume(&self, kind: Kind, axis: &Vector) -> f64 {
        let thinnest = Primitive::of(kind).and_then(|kind| thinnest_along(kind, axis, &self.0));
        self.0.units.volume_to_file(thinnest.expect("only kinds with an axis are charted").volume())
    }
}
