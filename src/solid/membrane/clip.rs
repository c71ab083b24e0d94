//! Where open surfaces are stacked, the winding number passes one half outside the convex hull. There the hull is the boundary.

use rayon::prelude::*;

use super::{Membrane, Triangle};
use crate::geom::bvh::Bvh;
use crate::geom::polygon::{fan, split_convex};
use crate::geom::{Aabb, Point, Vector, middle_of, triangle};
use crate::shape::Hull;
use crate::solid::{Plane, Winding};

/// The winding number is read this far outside the hull, so as to be off the faces that lie in it.
const LIFT: f64 = 1e-6;
/// A face is halved down to this many times the accuracy. The edge of the solid is then taken to cross it straight.
const SMALLEST_FACE: f64 = 8.0;

/// Cuts off what leaves the hull by more than `aim`, and closes the solid with the hull's own faces there.
pub fn to_hull(membrane: &mut Membrane, winding: &Winding, aim: f64) {
    let Some(hull) = winding.hull() else { return *membrane = Membrane::default() };
    let planes: Vec<Plane> =
        Hull::from_mesh(hull.mesh()).planes().map(|(normal, point)| Plane::through(&point, normal)).collect();
    let leaves = |face: &Triangle| face.iter().any(|corner| !hull.contains(corner));
    let is_beyond = |corner: &Point| !hull.contains(corner) && planes.iter().any(|plane| plane.height(corner) > aim);
    if !membrane.triangles.as_flattened().par_iter().any(is_beyond) {
        return;
    }
    let clipped = |face: &Triangle| {
        let mut polygon = face.to_vec();
        for plane in planes.iter().take(if leaves(face) { planes.len() } else { 0 }) {
            if polygon.iter().any(|corner| plane.height(corner) > 0.0) {
                [polygon, _] = split_convex(&polygon, |corner| plane.height(corner));
            }
        }
        fan(&polygon).collect::<Vec<_>>()
    };
    let (traced, accuracy) = (&membrane.triangles, membrane.accuracy.max(aim));
    let bounds = |face: usize| Aabb::around(traced[face]).grown(aim);
    let tree = Bvh::new(traced.len(), bounds);
    // Outside the hull there are no triangles, so the solid can end only at the surface that was traced.
    let is_crossed = |face: &Triangle| {
        let (own, normal) = (Aabb::around(*face), triangle::normal(face));
        let meets = |other: &Aabb| {
            other.meets(&own)
                && normal.dot(&(other.center() - face[0])).abs() <= normal.abs().dot(&other.extents()) / 2.0
        };
        let distance = |other: &Aabb| if meets(other) { 0.0 } else { 1.0 };
        tree.minimize(1.0, distance, |other, best| best.min(distance(&bounds(other)))) == 0.0
    };
    let mut kept: Vec<Triangle> = traced.par_iter().flat_map_iter(clipped).collect();
    let faces: Vec<Triangle> = hull.mesh().faces().collect();
    kept.par_extend(faces.into_par_iter().flat_map_iter(|face| {
        let lift = triangle::normal(&face).try_normalize(0.0).unwrap_or_default() * LIFT;
        within_solid(face, &lift, winding, is_crossed, SMALLEST_FACE * accuracy)
    }));
    *membrane = Membrane { triangles: kept, accuracy };
}

/// The part of a face of the hull where the winding number exceeds one half in size.
fn within_solid(
    face: Triangle,
    lift: &Vector,
    winding: &Winding,
    is_crossed: impl Fn(&Triangle) -> bool,
    smallest: f64,
) -> Vec<Triangle> {
    let excess = |point: &Point| winding.number(&(point + lift)).abs() - 0.5;
    let mut kept = Vec::new();
    let mut pending = vec![face];
    while let Some(mut face) = pending.pop() {
        let middle = middle_of(&face);
        if !is_crossed(&face) {
            kept.extend((excess(&middle) > 0.0).then_some(face));
            continue;
        }
        let lengths = Vector::from_fn(|k, _| (face[(k + 1) % 3] - face[k]).norm());
        face.rotate_left(lengths.imax());
        if lengths.max() > smallest {
            let [a, b, c] = face;
            pending.extend([[a, a.lerp(&b, 0.5), c], [a.lerp(&b, 0.5), b, c]]);
            continue;
        }
        // A corner may be on a rim, where the winding number has no value.
        let [_, inside] = split_convex(&face, |corner| excess(&corner.lerp(&middle, 0.01)));
        kept.extend(fan(&inside));
    }
    kept
}
