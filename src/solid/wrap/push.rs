//! Wraps by choosing a few points of the content, and pushing them outward.
//!
//! A vertex of the chosen points' hull is its farthest along every direction between the normals of its faces. If it is
//! pushed past the content along each of those normals, it is past it along all those directions, since a support
//! function is convex. With 2n − 4 faces for n vertices, this leaves a third of the volume that carving does.

use itertools::Itertools;

use super::{Content, THROUGH_WALL, large_faces, shrink};
use crate::geom::hull::{convex_hull, inner_hull};
use crate::geom::{Mesh, Point, Vector, push, triangle};
use crate::solid::Plane;

/// Shares of the content's size: a point this near a face is no corner, and corners go this much farther than they must,
/// for rounding.
const NO_CORNER: f64 = 1e-7;
const SPARE: f64 = 1e-10;
/// To keep a large face flat, a corner may be pushed this many times as far; for a wall, also this share of the size.
const DETOUR: f64 = 4.0;
const WALL_DETOUR: f64 = 0.005;
/// A corner that is pushed farther than this share of the size is a spike.
const LONGEST_PUSH: f64 = 0.15;
/// A wrap that is this share of the size from the content, on average, is not worth shrinking.
const LEAST_GAP: f64 = 2e-4;
/// About what cutting off a corner adds.
const VERTICES_PER_CUT: usize = 4;

/// `None` if a corner would be a spike, or if the points are too flat for their faces to have normals.
pub fn pushed(content: &Content, points: &[Point], most: usize, walls: &[Plane]) -> Option<Mesh> {
    let inner = inner_hull(points, most, NO_CORNER * content.size)?;
    if content.margin == 0.0 && inner.vertices().len() == content.hull.vertices().len() {
        return Some(inner);
    }
    let flat_faces = large_faces(content.hull).into_iter().map(|face| content.touching(face.normal)).collect_vec();
    let pusher = Pusher { content, walls, flat_faces };
    let first = pusher.pushed(&evened(content, inner))?;
    // What still goes through a wall is cut off, and that takes vertices.
    let mut spare = VERTICES_PER_CUT * pusher.broken_walls(&first).count();
    loop {
        if spare > 0 && most < spare + (most / 2).max(4) {
            return Some(pusher.shrunk(first));
        }
        let start = match spare {
            0 => first.clone(),
            _ => pusher.pushed(&evened(content, inner_hull(points, most - spare, NO_CORNER * content.size)?))?,
        };
        let wrap = pusher.shrunk(start);
        let clipped = pusher.broken_walls(&wrap).try_fold(wrap.clone(), |hull, wall| clipped(&hull, wall, content))?;
        if clipped.vertices().len() <= most {
            return Some(clipped);
        }
        spare += clipped.vertices().len() - most + VERTICES_PER_CUT;
    }
}

/// The part of `hull` behind a wall.
fn clipped(hull: &Mesh, wall: &Plane, content: &Content) -> Option<Mesh> {
    let height = |point: &Point| wall.height(point) - THROUGH_WALL * content.size;
    let mut points = hull.vertices().iter().filter(|vertex| height(vertex) <= 0.0).copied().collect_vec();
    for [from, to] in hull.faces().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]) {
        if height(&from) <= 0.0 && height(&to) > 0.0 {
            points.push(Plane::cut((&from, height(&from)), (&to, height(&to))));
        }
    }
    convex_hull(&points)
}

/// Moves each vertex to the point of the content where it gives `inner` the most volume, which evens out its faces.
fn evened(content: &Content, inner: Mesh) -> Mesh {
    let mut vertices = inner.vertices().to_vec();
    let mut opposite = vec![Vec::with_capacity(8); vertices.len()];
    for [a, b, c] in inner.triangles().iter().map(|corners| corners.map(|corner| corner as usize)) {
        for [corner, from, to] in [[a, b, c], [b, c, a], [c, a, b]] {
            opposite[corner].push([from, to]);
        }
    }
    for (corner, edges) in opposite.iter().enumerate().cycle().take(2 * opposite.len()) {
        let outward: Vector = edges.iter().map(|&[from, to]| vertices[from].cross(&vertices[to])).sum();
        if let Some(outward) = outward.try_normalize(0.0) {
            vertices[corner] = content.farthest(outward);
        }
    }
    convex_hull(&vertices).unwrap_or(inner)
}

struct Pusher<'a> {
    content: &'a Content<'a>,
    walls: &'a [Plane],
    flat_faces: Vec<Plane>,
}

impl Pusher<'_> {
    fn broken_walls(&self, hull: &Mesh) -> impl Iterator<Item = &Plane> {
        self.walls.iter().filter(|wall| self.content.breaks(hull, wall))
    }

    /// A wrap of less volume, or else the same.
    fn shrunk(&self, wrap: Mesh) -> Mesh {
        let Content { hull, margin, size, .. } = *self.content;
        let gap = (wrap.volume() - hull.volume()) / wrap.area() - margin;
        let is_through_walls = self.broken_walls(&wrap).next().is_some();
        if (gap < LEAST_GAP * size || self.content.rounds == 0) && !is_through_walls {
            return wrap;
        }
        let limits = [&self.flat_faces[..], self.walls].concat();
        let shrunk = shrink::shrunk(self.content, &wrap, gap.max(0.0), &limits).and_then(|shrunk| self.pushed(&shrunk));
        let allowed = wrap.volume() + if is_through_walls { gap.abs() * wrap.area() } else { 0.0 };
        shrunk.filter(|shrunk| shrunk.volume() < allowed).unwrap_or(wrap)
    }

    /// `None` if a corner would be a spike, or a face has no normal.
    fn pushed(&self, hull: &Mesh) -> Option<Mesh> {
        let size = self.content.size;
        let mut to_clear = vec![Vec::with_capacity(8); hull.vertices().len()];
        for (corners, face) in hull.triangles().iter().zip(hull.faces()) {
            let plane = self.content.touching(triangle::normal(&face).try_normalize(0.0)?);
            for &corner in corners {
                to_clear[corner as usize].push(plane);
            }
        }
        let mut corners = Vec::new();
        for (vertex, planes) in hull.vertices().iter().zip(to_clear) {
            let step = self.step(vertex, &planes)?;
            if step.norm() > LONGEST_PUSH * size + 3.0 * self.content.margin {
                return None;
            }
            corners.push(vertex + step);
        }
        convex_hull(&corners)
    }

    /// A short step from `vertex` past `planes`, around the walls and flat faces where that is no great detour.
    fn step(&self, vertex: &Point, planes: &[Plane]) -> Option<Vector> {
        let size = self.content.size;
        let shortest = |limits: &[(Vector, f64)]| push::shortest(limits, SPARE * size / 2.0);
        let mut limits = planes.iter().map(|plane| (plane.normal, SPARE * size - plane.height(vertex))).collect_vec();
        let mut step = shortest(&limits)?;
        let free = step.norm();
        let walls = self.walls.iter().map(|wall| (wall, DETOUR * free + WALL_DETOUR * size));
        for (wall, longest) in walls.chain(self.flat_faces.iter().map(|face| (face, DETOUR * free))) {
            limits.push((-wall.normal, wall.height(vertex) - THROUGH_WALL * size));
            if wall.height(&(vertex + step)) <= THROUGH_WALL * size {
                continue;
            }
            match shortest(&limits).filter(|around| around.norm() <= longest) {
                Some(around) => step = around,
                None => _ = limits.pop(),
            }
        }
        Some(step)
    }
}
