//! Principal axes of points and of surfaces.

use foldhash::HashMap;
use itertools::iproduct;

use super::cloud::Cloud;
use super::scan::Scan;
use super::{Matrix, Mesh, Point, Vector};

/// A centroid and a frame whose columns run from the most variance to the least.
#[derive(Clone, Copy, Debug)]
pub struct Principal {
    pub center: Point,
    pub axes: Matrix,
}

impl Principal {
    /// From the covariance of the points.
    pub fn of_points(cloud: &Cloud) -> Self {
        let center = cloud.sum(|point| point) / cloud.len() as f64;
        Self::from_scatter(center, cloud.sum(|point| outer(&(point - center))))
    }

    /// From the covariance of those points that lie at least `spacing` from every earlier one kept.
    pub fn of_thinned_points(cloud: &Cloud, spacing: f64) -> Self {
        let mut cells = HashMap::<[i64; 3], Vec<Point>>::default();
        let mut kept = Vec::new();
        for point in cloud.iter() {
            let [x, y, z] = point.map(|value| (value / spacing.max(1e-15)).floor() as i64).into();
            let nearby = iproduct!(x - 1..=x + 1, y - 1..=y + 1, z - 1..=z + 1)
                .filter_map(|cell| cells.get(&<[i64; 3]>::from(cell)));
            if nearby.flatten().all(|other| (other - point).norm() >= spacing) {
                cells.entry([x, y, z]).or_default().push(point);
                kept.push(point);
            }
        }
        Self::of_few(&kept)
    }

    /// From the covariance of at least one point.
    pub fn of_few(points: &[Point]) -> Self {
        let center = super::middle_of(points);
        Self::from_scatter(center, points.iter().map(|point| outer(&(point - center))).sum())
    }

    /// From the area-weighted covariance of a surface, or `None` if it has no area.
    ///
    /// About any origin, a triangle p, q, r of area a and centroid m has the second moment
    /// a/12 · (9mmᵀ + ppᵀ + qqᵀ + rrᵀ).
    pub fn of_surface(surface: &Mesh) -> Option<Self> {
        Self::of_faces(surface.faces())
    }

    pub fn of_faces(faces: impl Iterator<Item = [Point; 3]> + Clone) -> Option<Self> {
        let area = |[p, q, r]: &[Point; 3]| (q - p).cross(&(r - p)).norm();
        let centroid = |[p, q, r]: &[Point; 3]| (p + q + r) / 3.0;
        let total = Some(faces.clone().map(|face| area(&face)).sum::<f64>()).filter(|&total| total > 0.0)?;
        let center = faces.clone().map(|face| centroid(&face) * area(&face)).sum::<Point>() / total;
        let moment = |face: [Point; 3]| {
            let face = face.map(|corner| corner - center);
            (outer(&centroid(&face)) * 9.0 + face.iter().map(outer).sum::<Matrix>()) * area(&face)
        };
        Some(Self::from_scatter(center, faces.map(moment).sum()))
    }

    fn from_scatter(center: Point, scatter: Matrix) -> Self {
        let axes = eigenvectors(scatter);
        let mut order = [0, 1, 2];
        let variance = |&k: &usize| axes.column(k).dot(&(scatter * axes.column(k)));
        order.sort_by(|a, b| variance(b).total_cmp(&variance(a)));
        Self { center, axes: right_handed(axes.column(order[0]).into(), axes.column(order[1]).into()) }
    }

    /// Turns the first two axes to the side where the points reach farther. An eigenvector's sign is
    /// arbitrary; this makes the frame turn with the points.
    pub fn oriented(self, points: &impl Scan) -> Self {
        let [first, second] = [0, 1].map(|k| {
            let axis = self.axis(k);
            let [low, high] = points.extent(&axis);
            if low.value + high.value < 2.0 * axis.dot(&self.center) { -axis } else { axis }
        });
        Self { axes: right_handed(first, second), ..self }
    }

    /// With `up` as its first axis, and the most variance across that as its second.
    pub fn upright(self, up: &Vector) -> Self {
        let across = if self.axis(0).dot(up).abs() < 0.7 { self.axis(0) } else { self.axis(1) };
        Self { axes: super::directions::frame_of(up, &across), ..self }
    }

    pub fn axis(&self, index: usize) -> Vector {
        self.axes.column(index).into()
    }
}

#[inline]
fn outer(vector: &Vector) -> Matrix {
    vector * vector.transpose()
}

fn right_handed(first: Vector, second: Vector) -> Matrix {
    Matrix::from_columns(&[first, second, first.cross(&second)])
}

/// A frame of eigenvectors of a symmetric matrix, by cyclic Jacobi rotations.
/// Flat and thin parts need their small axes to full precision, and these
/// keep it where eigenvalues repeat or vanish.
pub fn eigenvectors(mut matrix: Matrix) -> Matrix {
    let mut vectors = Matrix::identity();
    for (p, q) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(24) {
        if matrix[(p, q)].abs() <= f64::EPSILON.powi(2) * matrix.trace().abs() {
            continue;
        }
        let (sin, cos) = (0.5 * (2.0 * matrix[(p, q)] / (matrix[(q, q)] - matrix[(p, p)])).atan()).sin_cos();
        let mut rotation = Matrix::identity();
        (rotation[(p, p)], rotation[(p, q)], rotation[(q, p)], rotation[(q, q)]) = (cos, sin, -sin, cos);
        matrix = rotation.tr_mul(&matrix) * rotation;
        vectors *= rotation;
    }
    vectors
}
