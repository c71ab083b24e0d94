//! Meshes of round shapes.

use std::f64::consts::{PI, TAU};

use crate::geom::{Mesh, Point, Pose};

/// Facets around the axis, as a rule. The mesh is 0.5% wider than the shape at its corners.
pub const SEGMENTS: usize = 32;

/// How much farther from the axis the corners of a polygon are than the circle in it.
pub fn widening(segments: usize) -> f64 {
    1.0 / (PI / segments as f64).cos()
}

/// Sweeps a profile of (radius, height) pairs about the z axis of `frame`, from the lower pole to the
/// upper. Each ring is the polygon around its circle, so the mesh contains the true surface.
pub fn revolve(profile: &[(f64, f64)], frame: &Pose, segments: usize) -> Mesh {
    let last = profile.len() - 1;
    let widening = widening(segments);
    let mut vertices = Vec::new();
    for (ring, &(radius, height)) in profile.iter().enumerate() {
        for step in 0..if ring == 0 || ring == last { 1 } else { segments } {
            let (sin, cos) = (TAU * step as f64 / segments as f64).sin_cos();
            vertices.push(frame.apply(&Point::new(radius * widening * cos, radius * widening * sin, height)));
        }
    }
    let index = |ring: usize, step: usize| match ring {
        0 => 0,
        _ if ring == last => vertices.len() as u32 - 1,
        _ => (1 + (ring - 1) * segments + step % segments) as u32,
    };
    let triangles = itertools::iproduct!(0..last, 0..segments)
        .flat_map(|(ring, step)| {
            let [a, b, c, d] =
                [index(ring, step), index(ring, step + 1), index(ring + 1, step + 1), index(ring + 1, step)];
            [[a, b, c], [a, c, d]]
        })
        .filter(|[a, b, c]| a != b && b != c)
        .collect();
    Mesh::trusted(vertices, triangles)
}
