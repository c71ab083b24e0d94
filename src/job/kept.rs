//! A link that is made of primitives needs no fit, if they are of the kinds asked for.

use itertools::Itertools;

use crate::geom::Point;
use crate::report::{Fit, Method, Stage};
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
    let is_cap = |shape: &Shape, capsule: &Capsule, end: Point| matches!(shape, Shape::Sphere(s) if s.radius == capsule.radius && (s.center - end).norm() <= 1e-12 * s.radius);
    let joined = |shape: &Shape| {
        let Shape::Cylinder(cylinder) = shape else { return None };
        let half = cylinder.axis * cylinder.half_length;
        let capsule = Capsule { a: cylinder.center - half, b: cylinder.center + half, radius: cylinder.radius };
        let is_capped = |end| shapes.iter().any(|shape| is_cap(shape, &capsule, end));
        (is_capped(capsule.a) && is_capped(capsule.b)).then(|| (shape.clone(), capsule))
    };
    // All are found before any is replaced, since two may share a sphere.
    for (cylinder, capsule) in shapes.iter().filter_map(joined).collect_vec() {
        shapes.retain(|shape| {
            !is_cap(shape, &capsule, capsule.a) && !is_cap(shape, &capsule, capsule.b) && *shape != cylinder
        });
        shapes.push(Shape::Capsule(Capsule { radius: capsule.radius * (1.0 + 1e-12), ..capsule }));
    }
}
