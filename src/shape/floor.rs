//! The plane that an upright model stands on.

use super::Shape;
use crate::geom::Vector;
use crate::geom::cloud::Normalization;

/// No point of the model is lower than `height` along the unit vector `up`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floor {
    pub up: Vector,
    pub height: f64,
}

impl Floor {
    pub fn to_local(self, units: Normalization) -> Self {
        Self { height: (self.height - self.up.dot(&units.origin)) / units.scale, ..self }
    }

    /// How far `shape` reaches below it; negative if it is above.
    pub fn depth(&self, shape: &Shape) -> f64 {
        self.height - shape.support(&-self.up).dot(&self.up)
    }

    /// Whether an axis of `shape` is along up. A sphere's always is.
    pub fn is_upright(&self, shape: &Shape) -> bool {
        let across = |axis: &Vector| axis.cross(&self.up).norm() < 1e-9;
        match shape {
            Shape::Sphere(_) => true,
            Shape::Capsule(capsule) => across(&(capsule.b - capsule.a)),
            Shape::Cylinder(cylinder) => across(&cylinder.axis),
            Shape::Box(cuboid) => cuboid.axes.iter().any(across),
            Shape::Hull(_) => false,
        }
    }

    /// An upright box or cylinder whose bottom is below the floor, or less than `gap` above it, gets its bottom on the
    /// floor. It still holds all of the model that it did. Other shapes stay as they are.
    pub fn seat(&self, shape: &mut Shape, gap: f64) {
        let depth = self.depth(shape);
        if depth <= -gap || !self.is_upright(shape) {
            return;
        }
        let (center, half) = match shape {
            Shape::Cylinder(cylinder) => (&mut cylinder.center, &mut cylinder.half_length),
            Shape::Box(cuboid) => {
                let vertical = Vector::from_fn(|k, _| cuboid.axes[k].dot(&self.up)).iamax();
                (&mut cuboid.center, &mut cuboid.half_extents[vertical])
            }
            Shape::Sphere(_) | Shape::Capsule(_) | Shape::Hull(_) => return,
        };
        let shrink = (depth / 2.0).min(*half);
        *center += self.up * (depth - shrink);
        *half -= shrink;
    }
}
