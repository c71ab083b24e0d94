use nalgebra::{Matrix4, Rotation3, UnitQuaternion};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Matrix, Point, Vector, unit_or};

/// Any affine map, with scale, shear and mirroring.
pub(crate) type Affine = Matrix4<f64>;

pub(crate) fn transformed(map: &Affine, point: &Point) -> Point {
    (map * point.push(1.0)).xyz()
}

/// A frame whose third column is the unit vector `axis`, with no branch that is close to singular
/// (Duff et al., "Building an Orthonormal Basis, Revisited", 2017).
pub(crate) fn frame_around(axis: &Vector) -> Matrix {
    let sign = 1f64.copysign(axis.z);
    let a = -1.0 / (sign + axis.z);
    let first = Vector::new(1.0 + sign * axis.x * axis.x * a, sign * axis.x * axis.y * a, -sign * axis.x);
    Matrix::from_columns(&[first, axis.cross(&first), *axis])
}

/// The frame with column `first` moved to the front.
pub(crate) fn cycled(frame: &Matrix, first: usize) -> Matrix {
    Matrix::from_fn(|row, column| frame[(row, (column + first) % 3)])
}

/// A rigid motion. In JSON it is a 4 × 4 matrix, listed by rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "[[f64; 4]; 4]", into = "[[f64; 4]; 4]")]
pub struct Pose {
    pub rotation: Matrix,
    pub translation: Vector,
}

impl Default for Pose {
    fn default() -> Self {
        Self::at(Vector::zeros())
    }
}

impl Pose {
    /// A translation.
    pub fn at(translation: Vector) -> Self {
        Self { rotation: Matrix::identity(), translation }
    }

    /// Moves a point.
    pub fn apply(&self, point: &Point) -> Point {
        self.rotation * point + self.translation
    }

    /// Moves a point back.
    pub fn undo(&self, point: &Point) -> Point {
        self.rotation.tr_mul(&(point - self.translation))
    }

    /// The motion that undoes this one.
    pub fn inverse(&self) -> Self {
        Self { rotation: self.rotation.transpose(), translation: self.undo(&Point::zeros()) }
    }

    /// Of the rotation.
    pub fn quaternion(&self) -> UnitQuaternion<f64> {
        UnitQuaternion::new_normalize(*UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(
            self.rotation,
        )))
    }

    /// Refuses a pose from outside this crate that scales, mirrors or is out of range.
    pub fn check(&self) -> crate::Result<()> {
        let is_near = self.translation.iter().all(|value| value.abs() <= crate::limits::COORDINATE);
        let is_rigid = is_near && self.rotation.is_orthogonal(1e-5) && self.rotation.determinant() > 0.0;
        if is_rigid {
            Ok(())
        } else {
            Err(crate::Error::Invalid("a pose must be rigid: a 4 × 4 matrix by rows, with no scale".into()))
        }
    }

    pub(crate) fn affine(&self) -> Affine {
        self.rotation.to_homogeneous().append_translation(&self.translation)
    }

    /// The rigid part of `map`: its origin, its x direction, and its xy plane.
    pub(crate) fn rigid_part(map: &Affine) -> Self {
        let column = |index| map.column(index).xyz();
        let x = unit_or(column(0), Vector::x());
        let z = unit_or(x.cross(&column(1)), frame_around(&x).column(0).into());
        Self { rotation: Matrix::from_columns(&[x, z.cross(&x), z]), translation: column(3) }
    }
}

/// `a * b` applies `b` first.
impl std::ops::Mul for Pose {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        Self { rotation: self.rotation * first.rotation, translation: self.apply(&first.translation) }
    }
}

impl TryFrom<[[f64; 4]; 4]> for Pose {
    type Error = crate::Error;

    /// Refuses a last row other than 0, 0, 0, 1, which is the sign of a matrix listed by columns.
    fn try_from(rows: [[f64; 4]; 4]) -> crate::Result<Self> {
        if (nalgebra::Vector4::from(rows[3]) - nalgebra::Vector4::w()).norm() < 1e-6 {
            Ok(Self { rotation: Matrix::from_fn(|r, c| rows[r][c]), translation: Vector::from_fn(|r, _| rows[r][3]) })
        } else {
            Err(crate::Error::Invalid("a pose's last row must be 0, 0, 0, 1; is the matrix transposed?".into()))
        }
    }
}

impl From<Pose> for [[f64; 4]; 4] {
    fn from(pose: Pose) -> Self {
        pose.affine().transpose().into()
    }
}
