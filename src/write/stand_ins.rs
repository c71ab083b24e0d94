//! Shapes that enclose one which a target cannot hold.

use crate::geom::{Point, Vector};
use crate::shape::{Capsule, Convex, Cuboid, Cylinder, Hull, Kind, Shape, Sphere};
use crate::solid::wrap::with_few_vertices;

/// The most spheres that stand in for one shape.
const MOST_SPHERES: usize = 48;

/// Shapes of `kinds` around `shape`. A hull gets at most `most_vertices`.
pub fn stand_in(shape: &Shape, kinds: &[Kind], most_vertices: usize) -> Vec<Shape> {
    let cuboid = shape.oriented_bounds();
    match shape {
        Shape::Capsule(capsule) => spheres_along(capsule),
        &Shape::Cylinder(Cylinder { center, axis, half_length, radius }) => {
            let capsule = Capsule { a: center - axis * half_length, b: center + axis * half_length, radius };
            match kinds.contains(&Kind::Box) {
                true if cuboid.volume() < capsule.volume() => vec![Shape::Box(cuboid)],
                true => vec![Shape::Capsule(capsule)],
                false if half_length > radius => spheres_along(&capsule),
                false => spheres_through(&cuboid),
            }
        }
        Shape::Hull(hull) if kinds.contains(&Kind::Hull) => {
            vec![Shape::Hull(Hull::from_mesh(&with_few_vertices(&hull.tessellate(), most_vertices)))]
        }
        Shape::Sphere(_) | Shape::Box(_) | Shape::Hull(_) => spheres_through(&cuboid),
    }
}

/// No point of `stand_in` is farther than this from `shape`.
pub fn reach(stand_in: &Shape, shape: &Shape) -> f64 {
    let (corners, radius) = match *stand_in {
        Shape::Sphere(Sphere { center, radius }) => (vec![center], radius),
        Shape::Capsule(Capsule { a, b, radius }) => (vec![a, b], radius),
        Shape::Cylinder(_) | Shape::Box(_) | Shape::Hull(_) => (stand_in.tessellate().vertices().into(), 0.0),
    };
    corners.iter().map(|corner| shape.distance(corner).0 + radius).fold(0.0, f64::max)
}

/// Each sphere holds one slice of the capsule, and the outer two its caps.
fn spheres_along(capsule: &Capsule) -> Vec<Shape> {
    let gaps = ((capsule.length() / capsule.radius).ceil() as usize).clamp(1, MOST_SPHERES - 1);
    let radius = capsule.radius.hypot(capsule.length() / gaps as f64 / 2.0);
    (0..=gaps)
        .map(|index| Shape::Sphere(Sphere { center: capsule.a.lerp(&capsule.b, index as f64 / gaps as f64), radius }))
        .collect()
}

/// Each sphere holds one cell of a grid through the box.
fn spheres_through(cuboid: &Cuboid) -> Vec<Shape> {
    let mut cells = Vector::repeat(1.0);
    loop {
        let half = cuboid.half_extents.component_div(&cells);
        let finer = cells + Vector::ith(half.imax(), 1.0);
        if finer.product() > MOST_SPHERES as f64 || half.max() < 1.5 * half.min() {
            let [nx, ny, nz] = cells.map(|count| count as u32).into();
            let center = |(x, y, z): (u32, u32, u32)| {
                (Point::new(x.into(), y.into(), z.into()) * 2.0).add_scalar(1.0).component_mul(&half)
            };
            let sphere = |cell| Sphere {
                center: cuboid.frame().apply(&(center(cell) - cuboid.half_extents)),
                radius: half.norm(),
            };
            return itertools::iproduct!(0..nx, 0..ny, 0..nz).map(sphere).map(Shape::Sphere).collect();
        }
        cells = finer;
    }
}
