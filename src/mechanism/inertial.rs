//! The mass of a rigid body, and how it is spread.

use crate::geom::pca::eigenvectors;
use crate::geom::{Matrix, Point, Pose, Vector};
use crate::solid::MassProperties;

#[derive(Clone, Copy, Debug)]
pub struct Inertial {
    /// At the centre of mass.
    pub origin: Pose,
    pub mass: f64,
    /// Along the axes of `origin`.
    pub inertia: Matrix,
}

impl Inertial {
    /// At a density of one.
    pub fn of_solid(solid: &MassProperties) -> Self {
        Self { origin: Pose::at(solid.center_of_mass), mass: solid.volume, inertia: solid.inertia.into() }
    }

    pub fn center(&self) -> Point {
        self.origin.translation
    }

    /// The same body at `factor` times the density.
    pub fn denser(&self, factor: f64) -> Self {
        Self { origin: self.origin, mass: self.mass * factor, inertia: self.inertia * factor }
    }

    pub fn moved(&self, pose: &Pose) -> Self {
        Self { origin: *pose * self.origin, ..*self }
    }

    /// The same, with `origin` turned so that the inertia is diagonal.
    pub fn principal(&self) -> Self {
        let axes = eigenvectors(self.inertia);
        let moments = (axes.tr_mul(&self.inertia) * axes).diagonal();
        let origin = self.origin * Pose { rotation: axes, translation: Vector::zeros() };
        Self { origin, mass: self.mass, inertia: Matrix::from_diagonal(&moments) }
    }

    /// Of bodies that are fixed to each other, all in one frame. `None` if they have no mass.
    pub fn combined(bodies: &[Self]) -> Option<Self> {
        let mass = Some(bodies.iter().map(|body| body.mass).sum::<f64>()).filter(|&mass| mass > 0.0)?;
        let center = bodies.iter().map(|body| body.center() * body.mass).sum::<Point>() / mass;
        let about_center = |body: &Self| {
            let (turn, arm) = (body.origin.rotation, body.center() - center);
            let shift = Matrix::identity() * arm.norm_squared() - arm * arm.transpose();
            turn * body.inertia * turn.transpose() + shift * body.mass
        };
        Some(Self { origin: Pose::at(center), mass, inertia: bodies.iter().map(about_center).sum() })
    }
}
