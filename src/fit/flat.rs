//! Parts with no thickness. Many poses then have zero volume, so area or length decides.

use super::analytic::pca_shape;
use crate::geom::ball::Ball;
use crate::geom::cloud::Cloud;
use crate::geom::hull::flat_hull;
use crate::geom::pca::Principal;
use crate::geom::scan::Scan;
use crate::geom::tolerance::FLAT;
use crate::geom::{Point, Vector};
use crate::shape::{Cuboid, Cylinder, Floor, Primitive, Shape};

/// The best shape of zero volume, if the points allow one, with an axis along `up` if that is given.
pub fn zero_volume_shape(kind: Primitive, cloud: &Cloud, principal: &Principal, up: Option<&Vector>) -> Option<Shape> {
    let Some(&up) = up else { return flat_shape(kind, cloud, principal) };
    flat_shape(kind, cloud, &Principal::of_points(cloud)).filter(|shape| Floor { up, height: 0.0 }.is_upright(shape))
}

fn flat_shape(kind: Primitive, cloud: &Cloud, principal: &Principal) -> Option<Shape> {
    let widths = [0, 1, 2].map(|k| cloud.extent(&principal.axis(k))).map(|[low, high]| high.value - low.value);
    let rank = widths.iter().filter(|&&width| width > FLAT * widths[0]).count();
    let normal = principal.axis(2);
    match (kind, rank) {
        (_, 0) | (Primitive::Cylinder | Primitive::Capsule | Primitive::Box, 1) => {
            Some(pca_shape(kind, principal, cloud))
        }
        (Primitive::Cylinder, 2) => {
            Some(Shape::Cylinder(Cylinder::around(Ball::around(cloud, principal.center).center, normal, cloud, |_| {})))
        }
        (Primitive::Box, 2) => smallest_rectangle(cloud, normal).map(Shape::Box),
        _ => None,
    }
}

/// The rectangle of least area has a side along an edge of the hull (Freeman and Shapira, 1975).
fn smallest_rectangle(cloud: &Cloud, normal: Vector) -> Option<Cuboid> {
    let polygon = flat_hull(&cloud.iter().collect::<Vec<Point>>(), &normal)?;
    let edges: foldhash::HashSet<[u32; 2]> =
        polygon.triangles().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    let mut outline: Vec<_> = edges.iter().filter(|&&[from, to]| !edges.contains(&[to, from])).collect();
    outline.sort_unstable();
    let rectangles = outline.into_iter().filter_map(|edge| {
        let [from, to] = edge.map(|index| polygon.vertices()[index as usize]);
        let across = normal.cross(&(to - from)).try_normalize(FLAT)?;
        let axes = [across.cross(&normal), across, normal];
        let area: f64 =
            axes[..2].iter().map(|axis| cloud.extent(axis)).map(|[low, high]| high.value - low.value).product();
        Some((area, axes))
    });
    let (_, axes) = rectangles.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Cuboid::around(axes, cloud, |_| {}))
}

/// Whether a shape, in local coordinates, is so thin that its volume is rounding noise.
pub fn is_flat(shape: &Shape) -> bool {
    let thinnest = match shape {
        Shape::Cylinder(cylinder) => cylinder.radius.min(cylinder.half_length),
        Shape::Capsule(capsule) => capsule.radius,
        Shape::Box(cuboid) => cuboid.half_extents.min(),
        Shape::Sphere(_) | Shape::Hull(_) => return false,
    };
    thinnest <= FLAT
}
