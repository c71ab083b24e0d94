//! Geometry in `f64`: meshes, point scans, hulls, principal axes and the smallest ball.

pub(crate) mod ball;
mod bounds;
pub(crate) mod cloud;
pub(crate) mod hull;
mod mesh;
pub(crate) mod pca;
pub(crate) mod polygon;
mod pose;
pub(crate) mod scan;
mod sets;
pub(crate) mod simd;
pub(crate) mod tolerance;
pub(crate) mod triangle;

pub use bounds::Aabb;
pub use mesh::Mesh;
pub use pose::Pose;
pub(crate) use pose::{Affine, frame_around, transformed};
pub(crate) use sets::DisjointSets;

/// A position.
pub type Point = nalgebra::Vector3<f64>;
/// A direction or a displacement.
pub type Vector = nalgebra::Vector3<f64>;
/// A 3 × 3 matrix. A frame is one whose columns are orthonormal and right-handed.
pub type Matrix = nalgebra::Matrix3<f64>;

/// `count` unit vectors spread evenly over the half sphere z > 0, on a Fibonacci spiral.
pub(crate) fn spread_axes(count: usize) -> impl Iterator<Item = Vector> {
    let golden_angle = std::f64::consts::PI * (3.0 - 5f64.sqrt());
    (0..count).map(move |index| {
        let z = 1.0 - (index as f64 + 0.5) / count as f64;
        let (sin, cos) = (golden_angle * index as f64).sin_cos();
        let radius = (1.0 - z * z).sqrt();
        Vector::new(radius * cos, radius * sin, z)
    })
}

/// `vector` at unit length, or `fallback` if it has none.
pub(crate) fn unit_or(vector: Vector, fallback: Vector) -> Vector {
    vector.try_normalize(1e-150).unwrap_or(fallback)
}
