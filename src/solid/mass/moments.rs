//! Integrals of 1, x and x·xᵀ over simple pieces, which add up.

use crate::geom::{Matrix, Point, triangle};

#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub volume: f64,
    pub first: Point,
    pub second: Matrix,
}

impl Moments {
    /// Of a segment, triangle or tetrahedron with `volume` spread evenly through it.
    pub fn of_simplex(corners: &[Point], volume: f64) -> Self {
        let count = corners.len() as f64;
        let sum: Point = corners.iter().sum();
        let squares: Matrix = corners.iter().map(|corner| corner * corner.transpose()).sum();
        let second = (squares + sum * sum.transpose()) * (volume / (count * (count + 1.0)));
        Self { volume, first: sum * (volume / count), second }
    }

    /// Of the tetrahedron between a face and the origin, which is negative if the origin is in front.
    pub fn behind([a, b, c]: [Point; 3]) -> Self {
        Self::of_simplex(&[a, b, c, Point::zeros()], a.dot(&b.cross(&c)) / 6.0)
    }

    pub fn of_plate(face: [Point; 3], thickness: f64) -> Self {
        let normal = triangle::normal(&face);
        let mut moments = Self::of_simplex(&face, thickness * normal.norm() / 2.0);
        let unit = normal.try_normalize(0.0).unwrap_or_default();
        moments.second += unit * unit.transpose() * (moments.volume * thickness * thickness / 12.0);
        moments
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { volume: self.volume * factor, first: self.first * factor, second: self.second * factor }
    }

    pub fn center(&self) -> Point {
        self.first / self.volume
    }

    /// The second moments about the centre.
    pub fn spread(&self) -> Matrix {
        self.second - self.first * self.center().transpose()
    }
}

impl std::ops::AddAssign for Moments {
    fn add_assign(&mut self, other: Self) {
        self.volume += other.volume;
        self.first += other.first;
        self.second += other.second;
    }
}

impl std::iter::Sum for Moments {
    fn sum<I: Iterator<Item = Self>>(pieces: I) -> Self {
        let mut sum = Self::default();
        pieces.for_each(|piece| sum += piece);
        sum
    }
}
