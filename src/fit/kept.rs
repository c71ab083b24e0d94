//! A link that is made of primitives needs no fit, if they are of the kinds asked for.

use itertools::Itertools;

use super::{Fit, Method, Stage};
use crate::scene::Part;
use crate::shape::{Capsule, Kind, Shape, union_volume};

/// The part's own primitives as a fit, if `kinds` allows them all.
pub fn keep_primitives(part: &Part, kinds: &[Kind]) -> Option<Fit> {
    let allows = |kind| kinds.contains(&kind) || kinds.contains(&Kind::Mixed);
    let mut shapes = part.primitives.clone();
    if allows(Kind::Capsule) {
        join_capsules(&mut shapes);
    }
    let allowed = |shape: Shape| match shape {
        Shape::Sphere(sphere) if !allows(Kind::Sphere) && allows(Kind::Capsule) => Some(Shape::Capsule(sphere.into())),
        _ => allows(shape.kind()).then_some(shape),
    };
    let shapes: Vec<Shape> =
        shapes.into_iter().map(allowed).collect::<Option<_>>().filter(|shapes: &Vec<_>| !shapes.is_empty())?;
    let kind = shapes
        .iter()
        .map(Shape::kind)
        .all_equal_value()
        .ok()
        .filter(|kind| kinds.contains(kind))
        .unwrap_or(Kind::Mixed);
    let volume = union_volume(&shapes);
    Some(Fit::new(kind, Method::Kept, shapes, volume, vec![Stage::new("kept", volume, 0.0)]))
}

/// URDF spells a capsule as a cylinder with a sphere on each end.
fn join_capsules(shapes: &mut Vec<Shape>) {
    let cylinders =
        shapes.iter().filter_map(|shape| if let Shape::Cylinder(cylinder) = shape { Some(*cylinder) } else { None });
    for cylinder in cylinders.collect_vec() {
        let (half, radius) = (cylinder.axis * cylinder.half_length, cylinder.radius);
        let (a, b) = (cylinder.center - half, cylinder.center + half);
        let cap = |shape: &Shape, end: crate::geom::Point| matches!(shape, Shape::Sphere(s) if s.radius == radius && (s.center - end).norm() <= 1e-12 * radius);
        if [a, b].into_iter().all(|end| shapes.iter().any(|shape| cap(shape, end))) {
            shapes.retain(|shape| !cap(shape, a) && !cap(shape, b) && *shape != Shape::Cylinder(cylinder));
            shapes.push(Shape::Capsule(Capsule { a, b, radius: radius * (1.0 + 1e-12) }));
        }
    }
}
