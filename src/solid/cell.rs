//! Convex cells, cut by planes.

use crate::geom::{Aabb, Point, Vector};

/// The points with `normal · p = offset`. Its front is the side that the unit `normal` points to.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub normal: Vector,
    pub offset: f64,
}

impl Plane {
    pub fn through(point: &Point, normal: Vector) -> Self {
        Self { normal, offset: normal.dot(point) }
    }

    /// Across the longest side of `bounds`, a little off the middle, where the faces of a symmetric model would be.
    pub fn halving(bounds: &Aabb) -> Self {
        Self::through(&bounds.min.lerp(&bounds.max, 0.487), Vector::ith(bounds.extents().imax(), 1.0))
    }

    #[inline]
    pub fn height(&self, point: &Point) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// Where the plane cuts an edge whose ends are at these heights, on different sides.
    #[inline]
    pub fn cut((from, from_height): (&Point, f64), (to, to_height): (&Point, f64)) -> Point {
        from + (to - from) * (from_height / (from_height - to_height))
    }
}

/// A corner, with whatever its user has learnt of it.
#[derive(Clone, Copy, Debug)]
pub struct Corner<T> {
    pub point: Point,
    pub note: T,
    /// The faces that meet here.
    faces: [u32; 3],
}

impl<T> Corner<T> {
    /// The two faces along the edge to `other`, if there is such an edge.
    #[inline]
    fn shared_faces(&self, other: &Self) -> Option<[u32; 2]> {
        let mut shared = self.faces.into_iter().filter(|face| other.faces.contains(face));
        Some([shared.next()?, shared.next()?])
    }
}

/// A convex polyhedron as its corners. Exactly three faces meet at each, so a plane through a corner
/// doubles it; that needs no tolerance, and does no harm.
#[derive(Clone, Debug)]
pub struct Cell<T> {
    pub corners: Vec<Corner<T>>,
    faces: u32,
}

impl<T: Copy + Default> Cell<T> {
    /// From the corners of a box, ordered as [`Aabb::corners`](crate::geom::Aabb::corners) does.
    pub fn from_box(points: &[Point]) -> Self {
        let corner = |(index, &point): (usize, _)| Corner {
            point,
            note: T::default(),
            faces: [0, 1, 2].map(|k| 2 * k + (index as u32 >> k & 1)),
        };
        Self { corners: points.iter().enumerate().map(corner).collect(), faces: 6 }
    }

    pub fn from_tetrahedron(points: [Point; 4]) -> Self {
        let corner = |(index, point): (usize, _)| Corner {
            point,
            note: T::default(),
            faces: [1, 2, 3].map(|k| (index as u32 + k) % 4),
        };
        Self { corners: points.into_iter().enumerate().map(corner).collect(), faces: 4 }
    }

    pub fn points(&self) -> impl Iterator<Item = Point> + Clone {
        self.corners.iter().map(|corner| corner.point)
    }

    /// A point of the cell, unless it is empty. After an oblique cut, the centre of its bounds may not be one.
    pub fn middle(&self) -> Option<Point> {
        (!self.corners.is_empty()).then(|| self.points().sum::<Point>() / self.corners.len() as f64)
    }

    /// The edges around the face that the last cut made.
    pub fn newest_edges(&self) -> impl Iterator<Item = [Point; 2]> {
        let on_face = self.corners.iter().filter(|corner| corner.faces[2] + 1 == self.faces);
        let pairs = itertools::Itertools::array_combinations(on_face);
        pairs.filter(|[a, b]| a.shared_faces(b).is_some()).map(|pair| pair.map(|corner| corner.point))
    }

    /// The parts behind and in front of `plane`. Either may have no corners. New corners have the default note.
    pub fn split(&self, plane: &Plane) -> [Self; 2] {
        let (mut front, mut back): (Vec<_>, Vec<_>) =
            self.corners.iter().partition(|corner| plane.height(&corner.point) > 0.0);
        let (fronts, backs) = (front.len(), back.len());
        for (a, b) in itertools::iproduct!(0..fronts, 0..backs) {
            let (a, b): (Corner<T>, Corner<T>) = (front[a], back[b]);
            if let Some([first, second]) = a.shared_faces(&b) {
                let point = Plane::cut((&a.point, plane.height(&a.point)), (&b.point, plane.height(&b.point)));
                let corner = Corner { point, note: T::default(), faces: [first, second, self.faces] };
                front.push(corner);
                back.push(corner);
            }
        }
        [back, front].map(|corners| Self { corners, faces: self.faces + 1 })
    }
}
