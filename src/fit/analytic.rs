//! Shapes in closed form: Welzl's ball, and shapes along principal axes.

use super::FitOptions;
use crate::geom::ball::Ball;
use crate::geom::cloud::Cloud;
use crate::geom::hull::{convex_hull, flat_hull};
use crate::geom::pca::Principal;
use crate::geom::scan::{FromSegment, Scan};
use crate::geom::tolerance::ROUNDING;
use crate::geom::{Mesh, Point, Vector};
use crate::shape::{Capsule, Convex, Cuboid, Cylinder, Primitive, Shape, Sphere};

/// The smallest sphere, and a volume that no enclosing sphere is below.
pub fn welzl(points: &impl Scan, guess: Point) -> (Shape, f64) {
    let ball = Ball::around(points, guess);
    let least = Sphere { center: ball.center, radius: (ball.variance().sqrt() - ROUNDING).max(0.0) };
    (Shape::Sphere(Sphere::around(ball.center, points, |_| {})), least.volume())
}

pub fn vertex_axes(cloud: &Cloud, options: &FitOptions) -> Principal {
    let spacing = options.min_spacing.map(|spacing| spacing.on(cloud.bounds.size()) / cloud.units.scale);
    spacing
        .map_or_else(|| Principal::of_points(cloud), |spacing| Principal::of_thinned_points(cloud, spacing))
        .oriented(cloud)
}

/// The convex hull of `points`, whose axes are those of `vertices`. A line has none.
pub fn hull_of(points: &[Point], vertices: &Principal) -> Option<Mesh> {
    convex_hull(points).or_else(|| flat_hull(points, &vertices.axis(2)))
}

/// The axes of the `hull` of `cloud`, or else those of its `vertices`.
pub fn hull_axes(hull: Option<&Mesh>, cloud: &Cloud, vertices: &Principal) -> Principal {
    hull.and_then(Principal::of_surface).map_or(*vertices, |principal| principal.oriented(cloud))
}

/// The enclosing shape about the centroid, with its axis along the first principal one.
pub fn pca_shape(kind: Primitive, principal: &Principal, points: &impl Scan) -> Shape {
    let (center, axis) = (principal.center, principal.axis(0));
    match kind {
        Primitive::Cylinder => Shape::Cylinder(Cylinder::around(center, axis, points, |_| {})),
        Primitive::Capsule => Shape::Capsule(capsule_on_line(center, axis, points)),
        Primitive::Box => Shape::Box(Cuboid::around(Cuboid::axes_of(&principal.axes), points, |_| {})),
        Primitive::Sphere => Shape::Sphere(Sphere::around(center, points, |_| {})),
    }
}

/// The shortest of the thinnest capsules on a line: each cap is pulled in until it meets a point.
pub fn capsule_on_line(center: Point, axis: Vector, points: &impl Scan) -> Capsule {
    let line = FromSegment::line(center, axis);
    let radius_squared = points.farthest(&line).value;
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    let mut reach = |point: Point| {
        let slack = (radius_squared - line.offset(&point).norm_squared()).max(0.0).sqrt();
        (low, high) = (low.min(line.nearest(&point) + slack), high.max(line.nearest(&point) - slack));
        // Crossed ends mean that one ball, anywhere between them, holds every point seen.
        if low > high { [(low + high) / 2.0; 2] } else { [low, high] }.map(|t| center + axis * t)
    };
    let [lowest, mut outermost] = points.extent(&axis).map(|extreme| extreme.point);
    reach(lowest);
    let mut capsule = Capsule { a: center, b: center, radius: 0.0 };
    for _ in 0..64 {
        let [a, b] = reach(outermost);
        capsule = Capsule::around(a, b, points, |point| outermost = point);
        if capsule.radius <= radius_squared.sqrt() + ROUNDING {
            break;
        }
    }
    capsule
}
