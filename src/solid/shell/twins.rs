//! Surfaces that are stored both ways, with the back split into other triangles than the front, as quads are.

use itertools::Itertools;
use rayon::prelude::*;

use super::edges::{Face, Use, by_edge};
use super::patches::{Patch, Patches};
use crate::geom::{Point, triangle};

/// Faces whose normals have a smaller product are folded back on each other, to within 25°.
const FOLDED: f64 = -0.9;
/// Two triangulations of one polygon hold less than this between them, for an area of one; a tetrahedron holds 0.15.
const THIN: f64 = 0.05;
/// Any other two patches that hold this little lie on each other.
const COINCIDENT: f64 = 1e-5;

/// Keeps the first of each pair of sides, as faces that are stored both ways. Tells whether there were any.
pub fn drop_backs(vertices: &[Point], faces: &mut Vec<Face>, uses: &[Use], crumb: f64) -> bool {
    let normal =
        |face: &Face| triangle::normal(&face.corners.map(|corner| vertices[corner as usize])).normalize().cast::<f32>();
    let normals: Vec<_> = faces.par_iter().with_min_len(4096).map(normal).collect();
    let is_folded = |first: &Use, second: &Use| {
        let alignment = f64::from(normals[first.face()].dot(&normals[second.face()]));
        alignment * f64::from(-first.direction() * second.direction()) < FOLDED
    };
    // A back meets its front at a fold, or at an edge that others share.
    if !by_edge(uses).any(|edge| edge.len() > 2 || matches!(edge, [first, second] if is_folded(first, second))) {
        return false;
    }
    let patches = Patches::new(vertices, faces, uses, crumb, is_folded);
    let twins = twins(vertices, faces, &patches);
    let mut is_back = vec![false; faces.len()];
    for [front, back] in &twins {
        front.faces.iter().for_each(|&face| faces[face].is_two_sided = true);
        back.faces.iter().for_each(|&face| is_back[face] = true);
    }
    let mut is_back = is_back.into_iter();
    faces.retain(|_| is_back.next() == Some(false));
    !twins.is_empty()
}

/// Pairs of patches with one border, and next to nothing between them.
fn twins<'a>(vertices: &[Point], faces: &[Face], patches: &'a Patches) -> Vec<[&'a Patch; 2]> {
    let with_border = patches.list.iter().filter(|patch| !patch.border.is_empty());
    let alike = with_border.into_group_map_by(|patch| patch.border.keys().copied().collect_vec());
    let are_twins = |edges: &[usize], pair: &[&Patch; 2]| {
        let origin = vertices[patches.borders[edges[0]][0] as usize];
        // Both are turned to run up the first edge, so that their difference is closed.
        let [first, second] = pair
            .map(|patch| patch.volume(&origin, vertices, faces, &patches.places) * f64::from(patch.border[&edges[0]]));
        let is_polygon = pair.iter().all(|patch| patch.faces.len() + 2 == edges.len());
        (first - second).abs() < pair[0].area.powf(1.5) * if is_polygon { THIN } else { COINCIDENT }
    };
    let pairs = alike.iter().filter_map(|(edges, patches)| Some((edges, *patches.first_chunk()?)));
    pairs.filter(|(edges, pair)| are_twins(edges, pair)).map(|(_, pair)| pair).collect()
}
