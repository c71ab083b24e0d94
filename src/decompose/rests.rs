//! The faces of its convex hull that a part comes to rest on.
//!
//! Set down on a triangle that is not under its centre of mass, a part tips over the nearest edge. So each face that it
//! stays on collects the solid angle of those that tip towards it (Wiegley, Rao and Goldberg, 1992).

use std::f64::consts::PI;

use foldhash::HashMap;
use itertools::Itertools;

use crate::geom::{DisjointSets, Keyed, Mesh, Point, Vector, triangle};
use crate::solid::Plane;

/// A face is kept if it ends this share of drops. Each costs the hulls on it a few vertices.
const LEAST_CHANCE: f64 = 0.02;
const MOST_RESTS: usize = 12;

/// Of a convex `hull` with its centre of mass at `center`, the likeliest first.
pub fn rests(hull: &Mesh, center: &Point) -> Vec<Plane> {
    let edges_of = |&[a, b, c]: &[u32; 3]| [[a, b], [b, c], [c, a]];
    let numbered = hull.triangles().iter().enumerate();
    let face_of: HashMap<[u32; 2], usize> =
        numbered.flat_map(|(face, corners)| edges_of(corners).map(|edge| (edge, face))).collect();
    let faces = hull.faces().map(|face| face.map(|corner| corner - center)).collect_vec();

    let mut basins = DisjointSets::new(faces.len());
    for (index, face) in faces.iter().enumerate() {
        if let Some(edge) = tips_over(face) {
            let [from, to] = edges_of(&hull.triangles()[index])[edge];
            basins.join(index, face_of[&[to, from]]);
        }
    }
    // For each basin: its solid angle, and the face that the centre is lowest over.
    let mut found = std::collections::BTreeMap::<usize, (f64, Keyed<Vector>)>::new();
    for (index, face) in faces.iter().enumerate() {
        let Some(normal) = triangle::normal(face).try_normalize(1e-14) else { continue };
        let own = Keyed(triangle::closest_point(face, &Point::zeros()).norm(), normal);
        let (angle, lowest) = found.entry(basins.root(index)).or_insert((0.0, own));
        (*angle, *lowest) = (*angle + solid_angle(face), own.min(*lowest));
    }
    let likely = found.into_values().filter(|(angle, _)| *angle > LEAST_CHANCE * 4.0 * PI);
    let touching = |Keyed(_, normal): Keyed<Vector>| Plane {
        normal,
        offset: hull.vertices().iter().map(|vertex| normal.dot(vertex)).fold(f64::MIN, f64::max),
    };
    let normals = likely.map(|(angle, lowest)| Keyed(angle, lowest.1));
    normals.k_largest(MOST_RESTS).map(touching).collect()
}

/// The edge that the origin is farthest beyond, unless it is over the face.
fn tips_over(face: &[Point; 3]) -> Option<usize> {
    let normal = triangle::normal(face);
    let beyond = |edge: usize| {
        let outward = (face[(edge + 1) % 3] - face[edge]).cross(&normal).try_normalize(0.0).unwrap_or_default();
        Keyed(-outward.dot(&face[edge]), edge)
    };
    // An origin over the diagonal of a flat face is on both its triangles, which must not part the face in two.
    (0..3).map(beyond).max().filter(|farthest| farthest.0 > -1e-9).map(|farthest| farthest.1)
}

/// As seen from the origin.
fn solid_angle(face: &[Point; 3]) -> f64 {
    let [a, b, c] = face.map(|corner| corner.try_normalize(0.0).unwrap_or_default());
    2.0 * a.dot(&b.cross(&c)).abs().atan2(1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a))
}
