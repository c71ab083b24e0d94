//! The solid of a mesh: its surface, and every point where the winding number exceeds one half in size.
//!
//! Covers, decompositions and distance grids all ask their questions of it here.

mod cell;
mod membrane;
mod piece;
mod protrusion;
mod rim;
mod winding;
pub mod wrap;

pub use cell::{Cell, Plane};
pub use piece::Piece;
pub use protrusion::{protrusion, protrusion_within};
pub use rim::is_closed;
pub use winding::Winding;

use crate::geom::bvh::Bvh;
use crate::geom::triangle::{closest_point, normal};
use crate::geom::{Aabb, Mesh, Point, Vector, even_points};

/// A mesh that knows its inside, and the distance to its boundary.
pub struct Solid {
    /// Absent for a point cloud, which has no inside.
    winding: Option<Winding>,
    /// The triangles, and across holes the surface where the winding number passes one half.
    /// The points of a cloud are triangles with three equal corners.
    skin: Vec<[Point; 3]>,
    tree: Bvh,
    pub bounds: Aabb,
}

impl Solid {
    /// `mesh` is in local coordinates, and not empty. `extra` triangles belong to the solid but enclose nothing.
    pub fn new(mesh: &Mesh, extra: impl IntoIterator<Item = [Point; 3]>) -> Self {
        let winding = (!mesh.triangles().is_empty()).then(|| Winding::new(mesh.clone()));
        let mut skin: Vec<[Point; 3]> = match &winding {
            Some(winding) => mesh.faces().chain(membrane::across_holes(winding)).collect(),
            None => mesh.vertices().iter().map(|&point| [point; 3]).collect(),
        };
        skin.extend(extra);
        let tree = match &winding {
            Some(winding) if skin.len() == mesh.triangles().len() => winding.tree().clone(),
            _ => Bvh::new(skin.len(), |face| Aabb::around(skin[face])),
        };
        Self { winding, bounds: Aabb::around(skin.as_flattened().iter().copied()), skin, tree }
    }

    pub fn skin(&self) -> &[[Point; 3]] {
        &self.skin
    }

    pub fn has_inside(&self) -> bool {
        self.winding.is_some()
    }

    /// For a point on the surface, either answer may come.
    #[inline]
    pub fn contains(&self, point: &Point) -> bool {
        self.bounds.distance_squared(point) == 0.0
            && self.winding.as_ref().is_some_and(|winding| winding.level(point) > 0.0)
    }

    /// The point of the skin that is closest to `point`. `guess` is any point of the skin; a near one saves time.
    pub fn closest(&self, point: &Point, guess: Point) -> Point {
        self.closest_within(point, guess, f64::INFINITY)
    }

    /// As [`closest`](Self::closest), but any point may come back if none is within `reach`.
    pub fn closest_within(&self, point: &Point, mut guess: Point, reach: f64) -> Point {
        let start = (guess - point).norm_squared().min(reach * reach);
        self.tree.minimize(
            start,
            |bounds| bounds.distance_squared(point),
            |face, best| {
                let face = &self.skin[face];
                let across = normal(face);
                if across.dot(&(point - face[0])).powi(2) > best * across.norm_squared() {
                    return best;
                }
                let candidate = closest_point(face, point);
                let distance_squared = (candidate - point).norm_squared();
                if distance_squared < best {
                    guess = candidate;
                }
                best.min(distance_squared)
            },
        );
        guess
    }

    /// Whether all of a ball that is behind `plane` is inside the solid. False if none of it is behind.
    fn fills_behind(&self, plane: &Plane, center: &Point, radius: f64) -> bool {
        let deepest = center - plane.normal * 0.99 * radius;
        let intrudes = |face: &[Point; 3]| {
            face.iter().any(|corner| plane.height(corner) < 0.0)
                && (closest_point(face, center) - center).norm() <= radius
        };
        // A value below every bound ends the search.
        let visit = |face: usize, best: f64| if best < 0.0 || intrudes(&self.skin[face]) { -1.0 } else { best };
        plane.height(&deepest) < 0.0
            && self.tree.minimize(radius * radius, |bounds| bounds.distance_squared(center), visit) >= 0.0
            && self.contains(&deepest)
    }

    /// Zero inside.
    pub fn distance(&self, point: &Point) -> f64 {
        if self.contains(point) { 0.0 } else { (self.closest(point, self.skin[0][0]) - point).norm() }
    }

    /// The volume, if the mesh is closed and its triangles give that exactly; for overlapping pieces they do not.
    pub fn enclosed_volume(&self) -> Option<f64> {
        self.winding.as_ref().filter(|winding| winding.is_closed()).map(|winding| winding.mesh().volume().abs())
    }
}

/// About `count` points spread evenly over faces that are chosen in proportion to `weight`, each with its face's normal.
pub fn on_skin(faces: &[[Point; 3]], count: usize, weight: impl Fn(&[Point; 3]) -> f64) -> Vec<(Point, Vector)> {
    let step = faces.iter().map(&weight).sum::<f64>() / count as f64;
    let (mut points, mut owed, mut numbers) = (Vec::new(), 0.5, even_points(usize::MAX));
    for face @ [a, b, c] in faces.iter().filter(|_| step > 0.0) {
        owed += weight(face) / step;
        // Folding the unit square along its diagonal gives the triangle.
        let folded = numbers
            .by_ref()
            .take(owed as usize)
            .map(|unit| if unit.x + unit.y > 1.0 { Point::repeat(1.0) - unit } else { unit });
        points.extend(folded.map(|unit| (a + (b - a) * unit.x + (c - a) * unit.y, normal(face))));
        owed = owed.fract();
    }
    points
}
