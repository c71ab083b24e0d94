//! The volume of a cylinder or capsule as a function of its axis alone.

use super::along::thinnest_along;
use crate::geom::cloud::Cloud;
use crate::geom::{Mesh, Vector};
use crate::shape::Kind;

/// Tells how tightly a shape along any given axis can enclose a mesh.
pub struct Landscape(Cloud);

impl Landscape {
    /// `None` if the mesh is empty.
    pub fn new(mesh: &Mesh) -> Option<Self> {
        (!mesh.vertices().is_empty()).then(|| Self(Cloud::new(mesh.vertices())))
    }

    /// The volume of the thinnest capsule, or else cylinder, along the unit vector `axis`.
    ///
    /// No cylinder along that axis is smaller. A thicker capsule can be, by being shorter.
    pub fn volume(&self, kind: Kind, axis: &Vector) -> f64 {
        self.0.units.volume_to_file(thinnest_along(kind, axis, &self.0).volume())
    }
}
