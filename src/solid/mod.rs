//! The solid of a mesh: its surface, and every point of its convex hull where the winding number of its
//! [shell](Shell) exceeds one half in size.
//!
//! Covers, decompositions, distance grids and masses all ask their questions of it here.

pub mod boundary;
mod cell;
mod dent;
mod islands;
mod line;
mod mass;
mod membrane;
mod piece;
mod protrusion;
mod rims;
mod shell;
mod strips;
mod winding;
pub mod wrap;

use std::sync::Arc;

use itertools::Itertools;

pub use cell::{Cell, Plane};
pub use mass::{MassProperties, SHELL};
pub use membrane::Aim;
pub use piece::Piece;
pub use protrusion::{Bracket, protrusion, protrusion_within};
pub use shell::{Inside, Role, Sheets, Shell};
pub use winding::Winding;

use crate::geom::bvh::Bvh;
use crate::geom::cloud::Normalization;
use crate::geom::triangle::{closest_point, normal};
use crate::geom::{Aabb, Mesh, Point, Vector, even_points};
use membrane::Membrane;

/// A mesh that knows its inside.
pub struct Body {
    pub mesh: Mesh,
    pub shell: Shell,
    pub winding: Arc<Winding>,
}

impl Body {
    pub fn new(mesh: Mesh, sheets: Sheets) -> Self {
        let (shell, winding) = Shell::new(&mesh, sheets);
        Self { mesh, shell, winding: Arc::new(winding) }
    }

    /// The faces that are sheets, each once.
    pub fn sheets(&self) -> impl Iterator<Item = [Point; 3]> {
        self.mesh.faces().zip(&self.shell.roles).filter(|(_, role)| **role == Role::Sheet).map(|(face, _)| face)
    }

    /// The mesh is in the local coordinates of `units`. `None` if it has no area.
    pub fn weigh(&self, units: Normalization) -> Option<MassProperties> {
        mass::weigh(&self.winding, &self.sheets().collect::<Vec<_>>(), units)
    }
}

/// An inside, and the distance to its boundary.
pub struct Solid {
    winding: Arc<Winding>,
    /// The triangles, the slivers across cracks, and across holes the surface where the winding number passes one
    /// half. The points of a cloud are triangles with three equal corners.
    skin: Vec<[Point; 3]>,
    is_cloud: bool,
    /// How many triangles at the end of the skin are across holes.
    lids: usize,
    tree: Bvh,
    pub bounds: Aabb,
    /// The skin is within this distance of the solid.
    pub accuracy: f64,
}

impl Solid {
    /// `body` is in local coordinates, and not empty. `extra` triangles belong to the solid but enclose nothing.
    pub fn new(body: &Body, extra: impl IntoIterator<Item = [Point; 3]>, aim: Aim) -> Self {
        let Body { mesh, shell, winding } = body;
        let is_cloud = mesh.triangles().is_empty();
        let mut skin: Vec<_> =
            if is_cloud { mesh.vertices().iter().map(|&point| [point; 3]).collect() } else { mesh.faces().collect() };
        skin.extend(winding.mesh().faces().skip(shell.bounding_faces()));
        skin.extend(extra);
        Self { is_cloud, ..Self::of(winding.clone(), skin, Membrane::new(winding, aim)) }
    }

    fn of(winding: Arc<Winding>, mut skin: Vec<[Point; 3]>, membrane: Membrane) -> Self {
        let lids = membrane.triangles.len();
        skin.extend(membrane.triangles);
        let tree = Bvh::new(skin.len(), |face| Aabb::around(skin[face]));
        let bounds = Aabb::around(skin.as_flattened().iter().copied());
        Self { winding, skin, is_cloud: false, lids, tree, bounds, accuracy: membrane.accuracy }
    }

    pub fn skin(&self) -> &[[Point; 3]] {
        &self.skin
    }

    pub fn has_inside(&self) -> bool {
        !self.winding.is_empty()
    }

    /// Whether [`contains`](Self::contains) takes longer than finding the closest point.
    pub fn is_slow_to_test(&self) -> bool {
        self.winding.rims().are_many() || self.skin.len() > 50_000
    }

    pub fn area(&self) -> f64 {
        self.skin.iter().map(|face| normal(face).norm() / 2.0).sum()
    }

    pub fn is_cloud(&self) -> bool {
        self.is_cloud
    }

    /// For a point on the surface, either answer may come.
    #[inline]
    pub fn contains(&self, point: &Point) -> bool {
        self.bounds.distance_squared(point) == 0.0 && self.winding.contains(point)
    }

    /// The point of the skin that is closest to `point`. `guess` is any point of the skin; a near one saves time.
    pub fn closest(&self, point: &Point, guess: Point) -> Point {
        self.closest_roughly(point, guess, 0.0).0
    }

    /// As [`closest`](Self::closest), but it may be `slack` farther than the closest, which saves much more.
    /// Its triangle comes with it, unless it is the guess.
    fn closest_roughly(&self, point: &Point, mut guess: Point, slack: f64) -> (Point, Option<usize>) {
        let mut found = None;
        let worth_finding =
            |squared: f64| if slack > 0.0 { (squared.sqrt() - slack).max(0.0).powi(2) } else { squared };
        let mut least = (guess - point).norm_squared();
        let bar = worth_finding(least);
        let visit = |index: usize, bar: f64| {
            let face = &self.skin[index];
            let across = normal(face);
            if across.dot(&(point - face[0])).powi(2) > bar * across.norm_squared()
                || Aabb::around(*face).distance_squared(point) > bar
            {
                return bar;
            }
            let candidate = closest_point(face, point);
            let squared = (candidate - point).norm_squared();
            if squared >= least {
                return bar;
            }
            (guess, least, found) = (candidate, squared, Some(index));
            worth_finding(squared)
        };
        self.tree.minimize(bar, |bounds| bounds.distance_squared(point), visit);
        (guess, found)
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

    /// The stretches of a segment that lie inside and within `bounds`, unless they are shorter than `shortest`.
    pub fn stretches(&self, [from, to]: [Point; 2], bounds: &Aabb, shortest: f64) -> Vec<[Point; 2]> {
        let step = to - from;
        let Some([enters, leaves]) = line::stretch_in(bounds, &from, &step.map(f64::recip)) else { return Vec::new() };
        let (range, shortest) = ([enters.max(0.0), leaves.min(1.0)], shortest / step.norm());
        if range[1] - range[0] < shortest {
            return Vec::new();
        }
        let hits = line::hits(&self.tree, |face| self.skin[face], &from, &step, range);
        let stretches = [range[0]].into_iter().chain(hits).chain([range[1]]).tuple_windows();
        let long = stretches.filter(|(start, end)| end - start >= shortest);
        let ends = long.map(|(start, end)| [from + step * start, from + step * end]);
        ends.filter(|ends| self.contains(&crate::geom::middle_of(ends))).collect()
    }

    /// Whether a ray meets the skin.
    pub fn is_hit_by(&self, origin: &Point, direction: &Vector) -> bool {
        !line::hits(&self.tree, |face| self.skin[face], origin, direction, [0.0, f64::INFINITY]).is_empty()
    }

    /// Zero inside.
    pub fn distance(&self, point: &Point) -> f64 {
        if self.contains(point) { 0.0 } else { (self.closest(point, self.skin[0][0]) - point).norm() }
    }

    /// The centre of mass, with overlaps counted twice and holes left open.
    pub fn rough_center(&self) -> Point {
        mass::rough_center(self.winding.mesh())
            .filter(|center| self.bounds.distance_squared(center) == 0.0)
            .unwrap_or(self.bounds.center())
    }

    /// The volume, if the mesh is closed and its triangles give that exactly; for overlapping pieces they do not.
    pub fn enclosed_volume(&self) -> Option<f64> {
        self.winding.is_closed().then(|| self.winding.mesh().volume().abs())
    }
}

/// About `count` points spread evenly over faces that are chosen in proportion to `weight`, each with its face's normal.
pub fn on_skin(faces: &[[Point; 3]], count: usize, weight: impl Fn(&[Point; 3]) -> f64) -> Vec<(Point, Vector)> {
    let step = faces.iter().map(&weight).sum::<f64>() / count as f64;
    spread_over(faces.iter().copied(), step, weight)
}

/// As [`on_skin`], with a point for each `step` of weight.
pub fn spread_over(
    faces: impl Iterator<Item = [Point; 3]>,
    step: f64,
    weight: impl Fn(&[Point; 3]) -> f64,
) -> Vec<(Point, Vector)> {
    let (mut points, mut owed, mut numbers) = (Vec::new(), 0.5, even_points(usize::MAX));
    for ref face @ [a, b, c] in faces.filter(|_| step > 0.0) {
        owed += weight(face) / step;
        if owed < 1.0 {
            continue;
        }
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
