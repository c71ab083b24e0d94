use super::{Point, Vector};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: Point,
    pub max: Point,
}

impl Aabb {
    /// Holds nothing, and vanishes in a union.
    pub const EMPTY: Self = Self {
        min: Point::new(f64::INFINITY, f64::INFINITY, f64::INFINITY),
        max: Point::new(f64::NEG_INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY),
    };

    /// The smallest box around `points`.
    pub fn around(points: impl IntoIterator<Item = Point>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(&Self { min: point, max: point }))
    }

    /// The smallest box around both.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        // Plain comparisons compile to single instructions; `f64::min` also handles NaN.
        Self {
            min: self.min.zip_map(&other.min, |a, b| if a < b { a } else { b }),
            max: self.max.zip_map(&other.max, |a, b| if a > b { a } else { b }),
        }
    }

    /// Halfway between the corners.
    pub fn center(&self) -> Point {
        (self.min + self.max) / 2.0
    }

    /// The lengths of the sides.
    pub fn extents(&self) -> Vector {
        self.max - self.min
    }

    /// The longest side.
    pub fn size(&self) -> f64 {
        self.extents().max()
    }

    /// The largest size of any coordinate, which sets the rounding error of points in the box.
    pub fn magnitude(&self) -> f64 {
        self.min.amax().max(self.max.amax())
    }

    /// The box with every face moved out by `margin`.
    pub fn grown(&self, margin: f64) -> Self {
        Self { min: self.min.add_scalar(-margin), max: self.max.add_scalar(margin) }
    }

    /// Bit k of a corner's index chooses the high end of axis k.
    pub fn corners(&self) -> [Point; 8] {
        std::array::from_fn(|index| Point::from_fn(|k, _| if index >> k & 1 == 1 { self.max[k] } else { self.min[k] }))
    }

    /// Whether the boxes share a point.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        (0..3).all(|k| self.min[k] <= other.max[k] && other.min[k] <= self.max[k])
    }

    /// The distance between the boxes; zero if they meet.
    #[inline]
    pub fn gap(&self, other: &Self) -> f64 {
        (self.min - other.max).sup(&(other.min - self.max)).sup(&Vector::zeros()).norm()
    }

    /// Zero inside the box.
    #[inline]
    pub fn distance_squared(&self, point: &Point) -> f64 {
        let larger = |a: f64, b: f64| if a > b { a } else { b };
        Vector::from_fn(|k, _| larger(larger(self.min[k] - point[k], point[k] - self.max[k]), 0.0)).norm_squared()
    }
}
