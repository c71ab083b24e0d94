//! Distances and volumes from the shapes' definitions. Nothing here calls the library's geometry.

use std::f64::consts::PI;

use snugfit::{Fit, Point, Shape};

/// The signed distance from `shape` to `point`, negative inside.
pub fn distance(shape: &Shape, point: &Point) -> f64 {
    // From how far the point is past each of some perpendicular faces.
    let past = |excess: &[f64]| {
        let outside = excess.iter().map(|value| value.max(0.0).powi(2)).sum::<f64>().sqrt();
        outside + excess.iter().copied().fold(f64::NEG_INFINITY, f64::max).min(0.0)
    };
    match shape {
        Shape::Sphere(sphere) => (point - sphere.center).norm() - sphere.radius,
        Shape::Capsule(capsule) => to_segment(&capsule.a, &capsule.b, point) - capsule.radius,
        Shape::Cylinder(cylinder) => {
            let offset = point - cylinder.center;
            let (along, across) = (offset.dot(&cylinder.axis).abs(), offset.cross(&cylinder.axis).norm());
            past(&[along - cylinder.half_length, across - cylinder.radius])
        }
        Shape::Box(cuboid) => {
            past(&[0, 1, 2].map(|k| (point - cuboid.center).dot(&cuboid.axes[k]).abs() - cuboid.half_extents[k]))
        }
        Shape::Hull(hull) => {
            let faces = || hull.triangles.iter().map(|corners| corners.map(|index| hull.vertices[index as usize]));
            let nearest = faces().map(|face| to_triangle(&face, point)).fold(f64::INFINITY, f64::min);
            let is_inside = faces().all(|[a, b, c]| (b - a).cross(&(c - a)).dot(&(point - a)) <= 0.0);
            if is_inside { -nearest } else { nearest }
        }
    }
}

/// The least [`distance`] to any of `shapes`.
pub fn nearest(shapes: &[Shape], point: &Point) -> f64 {
    shapes.iter().map(|shape| distance(shape, point)).fold(f64::INFINITY, f64::min)
}

pub fn to_segment(a: &Point, b: &Point, point: &Point) -> f64 {
    let (along, offset) = (b - a, point - a);
    if offset.dot(&along) <= 0.0 {
        offset.norm()
    } else if (point - b).dot(&along) >= 0.0 {
        (point - b).norm()
    } else {
        offset.cross(&along).norm() / along.norm()
    }
}

pub fn to_triangle([a, b, c]: &[Point; 3], point: &Point) -> f64 {
    let (normal, edges) = ((b - a).cross(&(c - a)), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|&(from, to)| (to - from).cross(&(point - from)).dot(&normal) > 0.0) {
        (point - a).dot(&normal).abs() / normal.norm()
    } else {
        edges.iter().map(|(from, to)| to_segment(from, to, point)).fold(f64::INFINITY, f64::min)
    }
}

pub fn volume(shape: &Shape) -> f64 {
    match shape {
        Shape::Sphere(sphere) => 4.0 / 3.0 * PI * sphere.radius.powi(3),
        Shape::Capsule(capsule) => {
            PI * capsule.radius.powi(2) * ((capsule.b - capsule.a).norm() + 4.0 / 3.0 * capsule.radius)
        }
        Shape::Cylinder(cylinder) => PI * cylinder.radius.powi(2) * 2.0 * cylinder.half_length,
        Shape::Box(cuboid) => 8.0 * cuboid.half_extents.product(),
        Shape::Hull(hull) => {
            let corner = |index: u32| hull.vertices[index as usize] - hull.vertices[0];
            hull.triangles.iter().map(|&[a, b, c]| corner(a).dot(&corner(b).cross(&corner(c))) / 6.0).sum()
        }
    }
}

/// The height of the lowest point of `shape` along the unit vector `up`.
pub fn lowest(shape: &Shape, up: &Point) -> f64 {
    match shape {
        Shape::Sphere(sphere) => sphere.center.dot(up) - sphere.radius,
        Shape::Capsule(capsule) => capsule.a.dot(up).min(capsule.b.dot(up)) - capsule.radius,
        Shape::Cylinder(cylinder) => {
            let (along, across) = (cylinder.axis.dot(up).abs(), cylinder.axis.cross(up).norm());
            cylinder.center.dot(up) - along * cylinder.half_length - across * cylinder.radius
        }
        Shape::Box(cuboid) => {
            cuboid.center.dot(up) - (0..3).map(|k| cuboid.axes[k].dot(up).abs() * cuboid.half_extents[k]).sum::<f64>()
        }
        Shape::Hull(hull) => hull.vertices.iter().map(|vertex| vertex.dot(up)).fold(f64::INFINITY, f64::min),
    }
}

/// What this module's own arithmetic may lose on `points`.
pub fn rounding_slack(points: &[Point]) -> f64 {
    16.0 * f64::EPSILON * points.iter().map(Point::amax).fold(0.0, f64::max)
}

#[track_caller]
pub fn assert_inside(shapes: &[Shape], points: &[Point], slack: f64) {
    for point in points {
        let outside = nearest(shapes, point);
        assert!(outside <= slack, "{point:?} is {outside:e} outside {shapes:?}");
    }
}

#[track_caller]
pub fn assert_encloses(fit: &Fit, points: &[Point]) {
    assert!(fit.encloses, "{fit:?}");
    assert_inside(&fit.shapes, points, rounding_slack(points));
}

/// `found` is within the share `tolerance` of `expected`.
#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "found {found}, expected {expected}");
}

/// Each point of either set is within `slack` of one in the other.
#[track_caller]
pub fn assert_same_points(found: &[Point], expected: &[Point], slack: f64) {
    let covers = |ours: &[Point], theirs: &[Point]| ours.iter().all(|a| theirs.iter().any(|b| (a - b).norm() <= slack));
    assert!(covers(found, expected) && covers(expected, found), "found {found:?}, expected {expected:?}");
}
