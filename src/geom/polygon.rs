//! Polygons to triangles.

use super::{Point, Vector, frame_around, unit_or};
use crate::limits;

/// Appends the n − 2 triangles of a polygon with n corners, wound as it is.
///
/// A convex polygon becomes a fan from its first corner, and a concave one is ear-clipped.
/// Fewer than three corners make no face.
pub fn triangulate(vertices: &[Point], corners: &[u32], triangles: &mut Vec<[u32; 3]>) -> Result<(), String> {
    if let Some(index) = corners.iter().find(|&&index| index as usize >= vertices.len()) {
        return Err(format!("index {index} is past the {} vertices", vertices.len()));
    }
    match *corners {
        [] | [_] | [_, _] => {}
        [a, b, c] => triangles.push([a, b, c]),
        _ if corners.len() > limits::POLYGON_CORNERS => {
            return Err(format!("a polygon has more than {} corners", limits::POLYGON_CORNERS));
        }
        _ => split(vertices, corners, triangles),
    }
    Ok(())
}

/// A fan's vector area.
pub fn area(polygon: &[Point]) -> Vector {
    fan(polygon).map(|face| super::triangle::normal(&face)).sum::<Vector>() / 2.0
}

/// The parts of a convex polygon where `height`, which is affine, is not above zero and where it is.
pub fn split_convex(polygon: &[Point], height: impl Fn(&Point) -> f64) -> [Vec<Point>; 2] {
    let mut sides = [Vec::new(), Vec::new()];
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        sides[usize::from(start > 0.0)].push(*from);
        if (start > 0.0) != (end > 0.0) {
            for side in &mut sides {
                side.push(from + (to - from) * (start / (start - end)));
            }
        }
    }
    sides
}

/// Triangles that share the first corner.
pub fn fan<T: Copy>(corners: &[T]) -> impl Iterator<Item = [T; 3]> + Clone {
    corners.windows(2).skip(1).map(|edge| [corners[0], edge[0], edge[1]])
}

/// Triangles that each share an edge with the one before, all wound as the first.
pub fn strip(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    corners.windows(3).enumerate().map(|(index, three)| [three[0], three[1 + index % 2], three[2 - index % 2]])
}

fn split(vertices: &[Point], corners: &[u32], triangles: &mut Vec<[u32; 3]>) {
    let offset = |corner: u32| vertices[corner as usize] - vertices[corners[0] as usize];
    let fan = fan(corners);
    let normal_of = |[a, b, c]: [u32; 3]| (offset(b) - offset(a)).cross(&(offset(c) - offset(a)));
    let normal: Vector = fan.clone().map(normal_of).sum();
    // A fan is right whenever none of its triangles is flipped, or the polygon has no side at all.
    if !fan.clone().any(|triangle| normal_of(triangle).dot(&normal) < -1e-12 * normal.norm_squared()) {
        return triangles.extend(fan);
    }
    let frame = frame_around(&unit_or(normal, Vector::z()));
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(
        corners.iter().map(|&corner| frame.tr_mul(&offset(corner)).xy().into()),
        &[],
        &mut ears,
    );
    let end = triangles.len() + corners.len() - 2;
    let mut used = vec![false; corners.len()];
    for ear in ears.as_chunks::<3>().0 {
        ear.iter().for_each(|&corner| used[corner as usize] = true);
        let [a, b, c] = ear.map(|corner| corners[corner as usize]);
        triangles.push(if normal_of([a, b, c]).dot(&normal) < 0.0 { [a, c, b] } else { [a, b, c] });
    }
    // Ear clipping skips corners that add no area in the plane. They may still stick out of it.
    let skipped = (0..corners.len()).filter(|&corner| !used[corner]);
    triangles.extend(skipped.map(|at| [corners.len() - 1, 0, 1].map(|step| corners[(at + step) % corners.len()])));
    triangles.resize(end.max(triangles.len()), [corners[0]; 3]);
}

/// The part of a segment where `height`, which is affine, is above zero.
pub fn above([from, to]: [Point; 2], height: impl Fn(&Point) -> f64) -> Option<[Point; 2]> {
    let (start, end) = (height(&from), height(&to));
    let crossing = || from.lerp(&to, start / (start - end));
    match (start > 0.0, end > 0.0) {
        (true, true) => Some([from, to]),
        (true, false) => Some([from, crossing()]),
        (false, true) => Some([crossing(), to]),
        (false, false) => None,
    }
}
