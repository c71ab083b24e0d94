//! Geometry in `f64`: meshes, point scans, hulls, principal axes and the smallest ball.

pub(crate) mod ball;
mod bounds;
pub(crate) mod bvh;
pub(crate) mod cloud;
pub(crate) mod directions;
mod facets;
pub(crate) mod hull;
mod keyed;
mod mesh;
pub(crate) mod pca;
pub(crate) mod polygon;
mod pose;
pub(crate) mod push;
pub(crate) mod scan;
mod sets;
pub(crate) mod simd;
pub(crate) mod tolerance;
pub(crate) mod triangle;

pub use bounds::Aabb;
pub(crate) use facets::Facets;
pub(crate) use keyed::Keyed;
pub use mesh::Mesh;
pub(crate) use mesh::{distinct, wound_for};
pub use pose::Pose;
pub(crate) use pose::{Affine, cycled, frame_around, transformed};
pub(crate) use sets::DisjointSets;

/// A position.
pub type Point = nalgebra::Vector3<f64>;
/// A direction or a displacement.
pub type Vector = nalgebra::Vector3<f64>;
/// A 3 × 3 matrix. A frame is one whose columns are orthonormal and right-handed.
pub type Matrix = nalgebra::Matrix3<f64>;

/// The mean of some points.
#[inline]
pub(crate) fn middle_of(points: &[Point]) -> Point {
    points.iter().sum::<Point>() / points.len() as f64
}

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

/// `count` points spread through the unit cube with low discrepancy: an additive sequence on powers
/// of the root of x⁴ = x + 1.
pub(crate) fn even_points(count: usize) -> impl Iterator<Item = Point> {
    const ROOT: f64 = 1.220_744_084_605_759_5;
    let step = Vector::new(1.0 / ROOT, 1.0 / (ROOT * ROOT), 1.0 / (ROOT * ROOT * ROOT));
    let next = move |point: &Point| Some((point + step).map(|value| if value >= 1.0 { value - 1.0 } else { value }));
    std::iter::successors(Some(Point::repeat(0.5)), next).take(count)
}

/// `vector` at unit length, or `fallback` if it has none.
pub(crate) fn unit_or(vector: Vector, fallback: Vector) -> Vector {
    vector.try_normalize(1e-150).unwrap_or(fallback)
}

/// Runs both, in parallel if the work is `worth_it`.
pub(crate) fn join_if<A: Send, B: Send>(
    worth_it: bool,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if worth_it { rayon::join(a, b) } else { (a(), b()) }
}
