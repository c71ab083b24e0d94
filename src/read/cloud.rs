//! Point clouds, in which a depth camera marks its empty pixels as not finite.

use rayon::prelude::*;

use super::Parsed;
use crate::error::cause;
use crate::geom::{Mesh, Point};

/// The cloud of the finite points, with a note of how many are not.
pub fn cloud(mut points: Vec<Point>, notes: &mut Vec<String>) -> Parsed<Mesh> {
    let is_finite = |point: &Point| point.iter().all(|value| value.is_finite());
    let finite = points.par_iter().with_min_len(1 << 16).filter(|point| is_finite(point)).count();
    // With no finite point, the first is refused for what it is.
    if (1..points.len()).contains(&finite) {
        notes.push(format!("{} of {} points are not finite, and were left out", points.len() - finite, points.len()));
        points.retain(is_finite);
    }
    Mesh::from_points(points).map_err(cause)
}

/// A mesh, which must be finite, or a [`cloud`] if there are no triangles.
pub fn mesh_or_cloud(vertices: Vec<Point>, triangles: Vec<[u32; 3]>, notes: &mut Vec<String>) -> Parsed<Mesh> {
    if triangles.is_empty() { cloud(vertices, notes) } else { Mesh::new(vertices, triangles).map_err(cause) }
}
