//! One shape of a cover as a row of parameters, in the frame that it starts in.

use super::Mover;
use crate::descent::costs::{parameters_of, pose_of};
use crate::geom::{Matrix, Point, Pose, Vector};
use crate::shape::{Primitive, Shape};

/// A pose as in [`costs`](crate::descent::costs), with a box's centre after its quaternion; then up to three sizes.
pub const WIDTH: usize = 10;
pub const SIZES: usize = 7;
pub type Row = [f64; WIDTH];

pub fn encode(shape: &Shape) -> Row {
    let (mut row, pose) = ([0.0; WIDTH], parameters_of(shape));
    row[..pose.len()].copy_from_slice(&pose);
    match shape {
        Shape::Sphere(sphere) => row[SIZES] = sphere.radius,
        Shape::Capsule(capsule) => row[SIZES] = capsule.radius,
        Shape::Cylinder(cylinder) => [row[SIZES], row[SIZES + 1]] = [cylinder.radius, cylinder.half_length],
        Shape::Box(cuboid) => {
            row[4..].copy_from_slice(&[cuboid.center.as_slice(), cuboid.half_extents.as_slice()].concat())
        }
        Shape::Hull(_) => {}
    }
    row
}

pub fn decode(kind: Primitive, row: &[f64]) -> Shape {
    let (mut shape, sizes) = (pose_of(kind, row), Vector::from_column_slice(&row[SIZES..]).abs());
    match &mut shape {
        Shape::Sphere(sphere) => sphere.radius = sizes.x,
        Shape::Capsule(capsule) => capsule.radius = sizes.x,
        Shape::Cylinder(cylinder) => [cylinder.radius, cylinder.half_length] = [sizes.x, sizes.y],
        Shape::Box(cuboid) => (cuboid.center, cuboid.half_extents) = (Point::from_column_slice(&row[4..SIZES]), sizes),
        Shape::Hull(_) => {}
    }
    shape
}

/// The first column of the centre, and of what turns the shape.
fn columns(kind: Primitive) -> (usize, usize) {
    if kind == Primitive::Box { (4, 0) } else { (0, 3) }
}

impl Mover {
    /// From the shape's own frame to the part's.
    pub(super) fn pose(&self) -> Pose {
        Pose { rotation: self.frame, translation: self.shape.frame().translation }
    }

    pub(super) fn start(&self) -> Row {
        encode(&self.shape.moved(&self.pose().inverse()))
    }

    /// What a unit of Adam's step does to each parameter. A board moves farther along itself than through itself, and
    /// turns so that its ends move no more than that. What is held does not move.
    pub(super) fn rates(&self, typical_radius: f64) -> Row {
        let half = self.shape.oriented_bounds().half_extents.map(|half| half.max(0.02 * typical_radius));
        let lengths = half.map(|half| 2.0 * (half * typical_radius).sqrt());
        let turn = |about: usize| {
            let (i, j) = ((about + 1) % 3, (about + 2) % 3);
            if self.held[i] || self.held[j] { 0.0 } else { (lengths[i] / half[j]).min(lengths[j] / half[i]).min(2.0) }
        };
        let [tilt_x, tilt_y] = [turn(1), turn(0)];
        let (turns, sizes) = match self.shape.primitive() {
            Primitive::Sphere => (Vector::zeros(), Vector::x() * lengths.x),
            Primitive::Capsule => {
                let across = |tilt: f64| if tilt > 0.0 { lengths.x } else { 0.0 };
                (Vector::new(across(tilt_x), across(tilt_y), lengths.z), Vector::x() * lengths.x)
            }
            Primitive::Cylinder => (Vector::new(tilt_x, tilt_y, 0.0), Vector::new(lengths.x, lengths.z, 0.0)),
            Primitive::Box => (Vector::from_fn(|k, _| turn(k) / 2.0), lengths),
        };
        let mut shifts = lengths;
        if let Some(axis) = self.on_mirror {
            shifts[axis] = 0.0;
        }
        let (center, turn) = columns(self.shape.primitive());
        let mut rates = [0.0; WIDTH];
        for (first, values) in [(center, shifts), (turn, turns), (SIZES, sizes)] {
            rates[first..first + 3].copy_from_slice(values.as_slice());
        }
        rates
    }

    /// The parameters of the shape once lined up, and the cost of a unit of difference in each.
    pub(super) fn lean(&self) -> [Row; 2] {
        let mut weights = [0.0; WIDTH];
        let Some(lean) = &self.lean else { return [self.start(), weights] };
        let own_turn: Matrix = self.frame.tr_mul(&lean.frame);
        let anchor = encode(&self.shape.moved(&self.pose().inverse()).turned(&own_turn));
        let is_pinned = |about: usize| lean.held[(about + 1) % 3] || lean.held[(about + 2) % 3];
        match self.shape.primitive() {
            // A quaternion changes by half the angle.
            Primitive::Box => (0..3).filter(|&about| is_pinned(about)).for_each(|k| weights[k] = 2.0 * lean.cost),
            Primitive::Cylinder if lean.held[2] => weights[3..5].fill(lean.cost),
            Primitive::Cylinder | Primitive::Capsule | Primitive::Sphere => {}
        }
        [anchor, weights]
    }
}
