//! The directions that a part was designed along: the normals of its flat faces, and the file's axes.

use foldhash::HashMap;
use itertools::Itertools;

use super::{Keyed, Matrix, Point, Vector, triangle};

/// Normals are told apart at about one over this, in radians: more than `f32` noise, and less than any facet's turn.
const NORMAL_STEPS: f64 = 500.0;
/// Parallel faces make a direction if they have this share of the area.
const LEAST_SHARE: f64 = 0.03;
const MOST_FROM_FACES: usize = 8;
/// The cosine or the sine, whichever is small, up to which two directions are square or parallel.
pub const SQUARE: f64 = 1e-4;

/// Of about unit length, and square to no model.
pub const OBLIQUE: Vector = Vector::new(0.531, 0.377, 0.759);

/// A normal's cell in a grid, for gathering faces that lie alike.
pub fn normal_key(normal: &Vector) -> [i32; 3] {
    normal.map(|value| (value * NORMAL_STEPS).round() as i32).into()
}

pub fn are_parallel(a: &Vector, b: &Vector) -> bool {
    a.cross(b).norm() < SQUARE
}

/// The frame with `first` as its first axis, and `second`, made square to it, as the next.
pub fn frame_of(first: &Vector, second: &Vector) -> Matrix {
    let any = || super::frame_around(first).column(0).into_owned();
    let third = first.cross(second).try_normalize(SQUARE).unwrap_or_else(any);
    Matrix::from_columns(&[*first, third.cross(first), third])
}

/// The least rotation from one unit vector to another that is not opposite. It keeps its digits however near they are.
pub fn turn_between(from: &Vector, to: &Vector) -> Matrix {
    let across = from.cross(to).cross_matrix();
    Matrix::identity() + across + across * across / (1.0 + from.dot(to))
}

/// Unit vectors, no two of them parallel, the most telling first.
#[derive(Clone, Debug, Default)]
pub struct Directions(Vec<Vector>);

impl Directions {
    /// Of faces that are given by their normals, each as long as its face is large.
    pub fn of_faces(faces: impl Iterator<Item = Vector>) -> Self {
        let (mut sums, mut total) = (HashMap::<[i32; 3], Vector>::default(), 0.0);
        for face in faces.filter(|face| face.norm_squared() > 0.0) {
            // Opposite faces count as one.
            let face = face * face.dot(&OBLIQUE).signum();
            *sums.entry(normal_key(&face.normalize())).or_default() += face;
            total += face.norm();
        }
        let large = sums.into_iter().filter(|(_, sum)| sum.norm() >= LEAST_SHARE * total);
        let ranked = large.sorted_by_key(|(key, sum)| (Keyed(-sum.norm(), ()), *key));
        Self(ranked.take(MOST_FROM_FACES).map(|(_, sum)| sum.normalize()).collect())
    }

    /// Of a part's triangles, and then the file's axes.
    pub fn of_part(faces: impl Iterator<Item = [Point; 3]>) -> Self {
        let mut directions = Self::of_faces(faces.map(|face| triangle::normal(&face)));
        directions.extend([Vector::x(), Vector::y(), Vector::z()]);
        directions
    }

    pub fn extend(&mut self, more: impl IntoIterator<Item = Vector>) {
        for direction in more {
            if !self.0.iter().any(|known| are_parallel(known, &direction)) {
                self.0.push(direction);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Vector> + Clone {
        self.0.iter()
    }

    /// The different frames that two of them span.
    pub fn frames(&self) -> Vec<Matrix> {
        let mut frames: Vec<Matrix> = Vec::new();
        for [first, second] in self.0.iter().array_combinations() {
            let has_both = |frame: &Matrix| [first, second].iter().all(|axis| frame.tr_mul(axis).amax() > 1.0 - 1e-8);
            if first.dot(second).abs() < SQUARE && !frames.iter().any(has_both) {
                frames.push(frame_of(first, second));
            }
        }
        frames
    }
}
