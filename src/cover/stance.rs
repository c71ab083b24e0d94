//! Which way a shape's axes point, and which of them are held there.

use crate::geom::directions::{SQUARE, frame_of, turn_between};
use crate::geom::{Keyed, Matrix, Vector, cycled};
use crate::shape::{Primitive, Shape};

#[derive(Clone, Copy)]
pub struct Stance {
    kind: Primitive,
    /// A capsule or a cylinder lies along the third axis.
    pub frame: Matrix,
    pub held: [bool; 3],
    /// The axis along the normal of the mirror, for a shape that is its own image.
    pub on_mirror: Option<usize>,
}

impl Stance {
    /// `mirror` is the normal of a plane that the shape is symmetric about.
    pub fn of(shape: &Shape, mirror: Option<Vector>) -> Self {
        let mut stance =
            Self { kind: shape.primitive(), frame: shape.frame().rotation, held: [false; 3], on_mirror: None };
        let Some(normal) = mirror else { return stance };
        if stance.kind != Primitive::Box {
            let axis: Vector = stance.frame.column(2).into();
            stance.frame = match axis.dot(&normal).abs() > 0.5 {
                true => cycled(&frame_of(&normal, &axis), 1),
                false => cycled(&frame_of(&axis, &normal), 1),
            };
        }
        let axis = stance.frame.tr_mul(&normal).iamax();
        stance.held[axis] = true;
        Self { on_mirror: Some(axis), ..stance }
    }

    /// The axes that show in the shape.
    pub fn axes(&self) -> std::ops::Range<usize> {
        match self.kind {
            Primitive::Sphere => 0..0,
            Primitive::Capsule | Primitive::Cylinder => 2..3,
            Primitive::Box => 0..3,
        }
    }

    /// Turns free axes onto the nearest of `directions`, if that takes at most `angle`, and holds them there.
    pub fn line_up(&mut self, directions: &[Vector], angle: f64) {
        while self.held.iter().filter(|&&held| held).count() < 2 {
            let keeps_held = |direction: &&Vector| {
                (0..3).all(|k| !self.held[k] || self.frame.column(k).dot(direction).abs() < SQUARE)
            };
            let free = self.axes().filter(|&axis| !self.held[axis]);
            let pairs = itertools::iproduct!(directions.iter().filter(keeps_held), free);
            let nearest = pairs.map(|pair| Keyed(self.frame.column(pair.1).dot(pair.0).abs(), pair)).max();
            let Some(Keyed(_, (direction, axis))) = nearest.filter(|nearest| nearest.0 >= angle.cos()) else { return };
            let from: Vector = self.frame.column(axis).into();
            let mut to = direction * from.dot(direction).signum();
            if let Some(held) = self.held.iter().position(|&held| held) {
                to -= self.frame.column(held) * self.frame.column(held).dot(&to);
            }
            self.frame = turn_between(&from, &to.normalize()) * self.frame;
            self.held[axis] = true;
        }
    }

    /// `shape`, which had the stance `before`, in this one.
    pub fn applied(&self, shape: &Shape, before: &Self) -> Shape {
        if self.frame == before.frame { shape.clone() } else { shape.turned(&(self.frame * before.frame.transpose())) }
    }
}
