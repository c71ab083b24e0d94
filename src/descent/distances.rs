//! Distances from shapes to points, as graphs on tensors of shape `[problems, shapes, points]`.
//!
//! They are written with matrix products: broadcasting to `[shapes, points, 3]` is several times
//! slower. Norms are guarded before they are taken, since a masked branch still gives NaN gradients.

use burn::tensor::Tensor;

use super::Descent;
use crate::geom::Point;

/// Keeps squared lengths positive. Its square root's reciprocal, squared again by Adam, fits an `f32`.
const TINY: f64 = 1e-16;

/// The points of each problem, on the device.
pub struct Points {
    /// `[problems, 3, points]`
    coordinates: Tensor<3>,
    /// −2 × `coordinates`
    doubled: Tensor<3>,
    /// `[problems, 1, points]`
    squared_norms: Tensor<3>,
}

impl Points {
    /// Each set is repeated up to `count` points; none may be empty.
    pub fn new(descent: &Descent, sets: &[&[Point]], count: usize) -> Self {
        let mut rows = Vec::with_capacity(sets.len() * 3 * count);
        for (set, k) in itertools::iproduct!(sets, 0..3) {
            let end = rows.len() + count;
            while rows.len() < end {
                rows.extend(set.iter().take(end - rows.len()).map(|point| point[k]));
            }
        }
        Self::from_tensor(descent.tensor([sets.len(), 3, count], rows))
    }

    /// From `[problems, 3, points]`.
    pub fn from_tensor(coordinates: Tensor<3>) -> Self {
        let squared_norms = coordinates.clone().square().sum_dim(1);
        Self { doubled: coordinates.clone().mul_scalar(-2.0), coordinates, squared_norms }
    }

    /// a·p for each row a of `axes`.
    pub fn along(&self, axes: Tensor<3>) -> Tensor<3> {
        axes.matmul(self.coordinates.clone())
    }

    /// ‖p − c‖² for each row c of `centers`.
    pub fn squared_from(&self, centers: Tensor<3>) -> Tensor<3> {
        centers.clone().matmul(self.doubled.clone()) + self.squared_norms.clone() + centers.square().sum_dim(2)
    }

    /// Distances from the lines `center + t · axis`, with t limited to ±1 if `bounded`.
    pub fn axial(&self, centers: Tensor<3>, axes: Tensor<3>, bounded: bool) -> Axial {
        let axis_squared = axes.clone().square().sum_dim(2).add_scalar(TINY);
        let heights = self.along(axes.clone()) - (axes * centers.clone()).sum_dim(2);
        // The nearest t minimises the distance, so the gradient need not pass through it.
        let t = heights.clone().without_autodiff() / axis_squared.clone().without_autodiff();
        let t = if bounded { t.clamp(-1.0, 1.0) } else { t };
        let shortening = axis_squared.clone() * t.clone().square() - heights.clone() * t.mul_scalar(2.0);
        Axial { squared: self.squared_from(centers) + shortening, heights, axis_length: axis_squared.sqrt() }
    }
}

/// Where points lie relative to an axis.
pub struct Axial {
    /// Squared distances from it.
    pub squared: Tensor<3>,
    /// (p − center)·axis
    pub heights: Tensor<3>,
    /// `[problems, shapes, 1]`
    pub axis_length: Tensor<3>,
}

/// Squared distances can cancel to just below zero in `f32`.
pub fn guarded_sqrt(squared: Tensor<3>) -> Tensor<3> {
    squared.abs().add_scalar(TINY).sqrt()
}

/// Turns quaternions into frames.
pub struct Rotations {
    /// Maps the sixteen products qᵢqⱼ to the nine entries of ‖q‖² R, column by column, and to ‖q‖².
    table: Tensor<3>,
    /// Makes the zero quaternion the identity.
    nudge: Tensor<3>,
}

impl Rotations {
    pub fn new(descent: &Descent) -> Self {
        // ‖q‖² R e = q e q̄ is bilinear in q and q̄, so basis quaternions give its coefficients.
        let basis = |index| nalgebra::Quaternion::from(nalgebra::Vector4::ith(index, 1.0));
        let coefficients = itertools::iproduct!(0..4, 0..4).flat_map(|(i, j)| {
            let entries = (0..9).map(move |entry| (basis(i) * basis(entry / 3) * basis(j).conjugate())[entry % 3]);
            entries.chain([f64::from(i == j)])
        });
        Self {
            table: descent.tensor([1, 16, 10], coefficients),
            nudge: descent.tensor([1, 1, 4], [0.0, 0.0, 0.0, TINY.sqrt()]),
        }
    }

    /// From `[problems, shapes, 4]`, as x, y, z, w of any length, to unit axes `[problems, 3 × shapes, 3]`.
    pub fn axes(&self, quaternions: Tensor<3>) -> Tensor<3> {
        let [problems, shapes, _] = quaternions.dims();
        let q = quaternions + self.nudge.clone();
        let products = q.clone().reshape([problems * shapes, 4, 1]) * q.reshape([problems * shapes, 1, 4]);
        let entries = products.reshape([problems, shapes, 16]).matmul(self.table.clone());
        (entries.clone().narrow(2, 0, 9) / entries.narrow(2, 9, 1)).reshape([problems, 3 * shapes, 3])
    }
}
