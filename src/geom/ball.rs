//! The smallest enclosing ball: Welzl's algorithm in pivoting form.
//!
//! Welzl (1991) showed that a point outside the smallest ball of a set lies on the boundary of the
//! new ball once it joins the set. Gärtner (1999) always adds the farthest point. Keeping only the
//! support between pivots leaves subproblems of five points, so nothing recurses over the input.

use super::scan::{FromSegment, Scan};
use super::tolerance::ROUNDING;
use super::{Point, Vector};

/// Far more than the few dozen that any input needs; it only guards against cycling on rounding noise.
const MOST_PIVOTS: usize = 200;

/// The smallest ball around the images of up to four points, with the weights that prove it.
///
/// An image is the point itself for a sphere, its projection for a cylinder, and the point slid
/// along the segment for a capsule.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    pub center: Point,
    pub radius_squared: f64,
    points: [Point; 4],
    /// Not negative, and summing to one: `center` is the weighted mean of the images.
    weights: [f64; 4],
    len: usize,
}

impl Ball {
    pub fn at(point: Point) -> Self {
        Self { center: point, radius_squared: 0.0, points: [point; 4], weights: [1.0, 0.0, 0.0, 0.0], len: 1 }
    }

    /// The smallest ball around `points`, starting with the one that is farthest from `guess`.
    pub fn around(points: &impl Scan, guess: Point) -> Self {
        let mut ball = Self::at(points.farthest(&FromSegment::point(guess)).point);
        for _ in 0..MOST_PIVOTS {
            let farthest = points.farthest(&FromSegment::point(ball.center));
            if ball.holds(farthest.value) {
                break;
            }
            ball = ball.updated(Some(farthest.point), |point| *point);
        }
        ball
    }

    /// Whether a point at this squared distance from the centre is inside, up to rounding.
    pub fn holds(&self, distance_squared: f64) -> bool {
        distance_squared <= self.radius_squared * (1.0 + 4.0 * ROUNDING)
    }

    /// The points on the boundary, each with its weight.
    pub fn support(&self) -> impl Iterator<Item = (Point, f64)> + Clone {
        self.points.into_iter().zip(self.weights).take(self.len)
    }

    /// The weighted mean of the support itself, not of its images.
    pub fn mean(&self) -> Point {
        self.support().map(|(point, weight)| point * weight).sum()
    }

    /// No ball around the support has a smaller squared radius than its weighted variance.
    pub fn variance(&self) -> f64 {
        let mean = self.mean();
        self.support().map(|(point, weight)| weight * (point - mean).norm_squared()).sum()
    }

    /// The smallest ball around the images of the support and of `outsider`, a point outside.
    ///
    /// The ball is the circumball of a subset that holds its own centre. Subsets are compared by
    /// the radius they really need, so degenerate ones lose without any test for degeneracy.
    #[inline]
    pub fn updated(&self, outsider: Option<Point>, image: impl Fn(&Point) -> Point) -> Self {
        let count = self.len + usize::from(outsider.is_some());
        let mut points = [outsider.unwrap_or_default(); 5];
        points[..self.len].copy_from_slice(&self.points[..self.len]);
        let mut images = points;
        images[..count].iter_mut().for_each(|point| *point = image(point));

        let mut best = Self { radius_squared: f64::INFINITY, ..*self };
        // Subsets with the outsider come first: by Welzl's lemma one of them ends the search.
        for subset in (1..1usize << count).rev().filter(|subset| subset.count_ones() < 5) {
            let (mut members, mut len) = ([0; 4], 0);
            for index in (0..count).filter(|index| subset >> index & 1 == 1) {
                members[len] = index;
                len += 1;
            }
            let Some((center, weights)) = circumcenter(&members.map(|index| images[index]), len) else { continue };
            let distance_squared = |image: &Point| (image - center).norm_squared();
            let needed = images[..count].iter().map(distance_squared).fold(0.0, f64::max);
            if needed < best.radius_squared {
                best =
                    Self { center, radius_squared: needed, points: members.map(|index| points[index]), weights, len };
                if needed <= distance_squared(&images[members[0]]) * (1.0 + ROUNDING) {
                    break;
                }
            }
        }
        best
    }
}

/// The centre of the smallest ball through the first `len` points, with its barycentric weights,
/// if it lies within their hull.
#[inline]
fn circumcenter(points: &[Point; 4], len: usize) -> Option<(Point, [f64; 4])> {
    let [u, v, w] = [1, 2, 3].map(|index| points[index] - points[0]);
    let along = match len {
        1 => Vector::zeros(),
        2 => Vector::new(0.5, 0.0, 0.0),
        3 => {
            let (uu, vv) = (u.norm_squared(), v.norm_squared());
            Vector::new(vv * u.dot(&(u - v)), uu * v.dot(&(v - u)), 0.0) / (2.0 * u.cross(&v).norm_squared())
        }
        _ => {
            let duals = [v.cross(&w), w.cross(&u), u.cross(&v)];
            let determinant = u.dot(&duals[0]);
            let offset = duals[0] * u.norm_squared() + duals[1] * v.norm_squared() + duals[2] * w.norm_squared();
            Vector::from(duals.map(|dual| dual.dot(&offset))) / (2.0 * determinant * determinant)
        }
    };
    let weights = [1.0 - along.sum(), along.x, along.y, along.z];
    // A singular subset gives NaN or an infinity, and fails here too.
    weights.iter().all(|&weight| weight >= 0.0).then(|| (points[0] + u * along.x + v * along.y + w * along.z, weights))
}
