//! The bridge to parry: its shapes for Rapier's users, and its GJK and EPA for ours.

pub use parry3d_f64;
use parry3d_f64::math;
use parry3d_f64::query::details::contact_support_map_support_map;
use parry3d_f64::shape::{SharedShape, SupportMap, TriMesh};

use super::Contact;
use crate::geom::{Point, Pose, Vector, unit_or};
use crate::shape::{Convex, Shape};

/// Shapes that just touch, or that line up exactly, can get a wrong normal from GJK and EPA. The probe is then moved
/// by these shares of their size, in turn, until normal and points bear out the distance to within [`AGREEMENT`].
const NUDGES: [[f64; 3]; 4] = [[0.0; 3], [3e-6, 5e-6, 7e-6], [-7e-6, 3e-6, -5e-6], [5e-5, -7e-5, -3e-5]];
const AGREEMENT: f64 = 1e-4;

fn theirs(vector: &Vector) -> math::Vector {
    math::Vector::from_array((*vector).into())
}

fn ours(vector: math::Vector) -> Vector {
    vector.to_array().into()
}

fn their_pose(pose: &Pose) -> math::Pose {
    math::Pose::from_parts(theirs(&pose.translation), math::Rotation::from_array(pose.quaternion().coords.into()))
}

/// The same shape in parry, and where to put it. `None` for a hull that parry finds degenerate.
pub fn to_parry(shape: &Shape) -> Option<(math::Pose, SharedShape)> {
    let converted = match shape {
        Shape::Sphere(sphere) => SharedShape::ball(sphere.radius),
        Shape::Capsule(capsule) => SharedShape::capsule_y(capsule.length() / 2.0, capsule.radius),
        Shape::Cylinder(cylinder) => SharedShape::cylinder(cylinder.half_length, cylinder.radius),
        Shape::Box(cuboid) => SharedShape::cuboid(cuboid.half_extents.x, cuboid.half_extents.y, cuboid.half_extents.z),
        Shape::Hull(hull) => {
            let vertices: Vec<_> = hull.anchored().vertices().iter().map(theirs).collect();
            SharedShape::convex_mesh(vertices.clone(), &hull.triangles)
                .or_else(|| SharedShape::convex_hull(&vertices))?
        }
    };
    Some((their_pose(&shape.frame_along_y()), converted))
}

/// A fit, a cover or a decomposition as one parry shape, for `ColliderBuilder::new`. `None` if there are
/// no shapes, or one cannot be converted.
pub fn to_parry_compound(shapes: &[Shape]) -> Option<SharedShape> {
    shapes.iter().map(to_parry).collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty()).map(SharedShape::compound)
}

/// A triangle mesh, for testing whether two links really collide.
pub struct Surface(TriMesh);

impl Surface {
    /// `None` for a point cloud.
    pub fn new(mesh: &crate::Mesh) -> Option<Self> {
        TriMesh::new(mesh.vertices().iter().map(theirs).collect(), mesh.triangles().into()).ok().map(Self)
    }
}

pub fn surfaces_meet(first: (&Surface, &Pose), second: (&Surface, &Pose)) -> bool {
    let found =
        parry3d_f64::query::intersection_test(&their_pose(first.1), &first.0.0, &their_pose(second.1), &second.0.0);
    found.is_ok_and(|found| found.intersecting)
}

/// A shape moved to the origin and scaled to about unit size, since parry's tolerances are absolute.
struct Scaled<'a> {
    shape: &'a dyn Convex,
    center: Point,
    size: f64,
}

impl SupportMap for Scaled<'_> {
    fn local_support_point(&self, direction: math::Vector) -> math::Vector {
        theirs(&((self.shape.support(&ours(direction)) - self.center) / self.size))
    }
}

pub fn contact(shape: &Shape, probe: &Shape) -> Contact {
    // A capsule's bare segment converges in a few steps, where its round surface takes dozens.
    let core = |shape: &Shape| match shape {
        Shape::Capsule(capsule) => Some((shape.grown(-capsule.radius), capsule.radius)),
        _ => None,
    };
    let (shape_core, probe_core) = (core(shape), core(probe));
    let (shape, shape_radius) = shape_core.as_ref().map_or((shape, 0.0), |(core, radius)| (core, *radius));
    let (probe, probe_radius) = probe_core.as_ref().map_or((probe, 0.0), |(core, radius)| (core, *radius));

    let (shape_bounds, probe_bounds) = (shape.bounds(), probe.bounds());
    let size = shape_bounds.size().max(probe_bounds.size()).max(1e-100);
    let (center, probe_center) = (shape_bounds.center(), probe_bounds.center());
    let (first, second) =
        (Scaled { shape: &**shape, center, size }, Scaled { shape: &**probe, center: probe_center, size });
    let attempt = |nudge: [f64; 3]| {
        let offset = math::Pose::from_translation(theirs(&((probe_center - center) / size + Vector::from(nudge))));
        let found = contact_support_map_support_map(&offset, &first, &second, f64::MAX)?;
        let (point, normal) = (center + ours(found.point1) * size, ours(found.normal1));
        found.normal1.is_normalized().then_some(Contact { distance: found.dist * size, point, normal })
    };
    // A move along any direction parts the shapes, and the right direction needs the shortest.
    let along = |normal: Vector| {
        let point = shape.support(&normal);
        Contact { distance: (probe.support(&-normal) - point).dot(&normal), point, normal }
    };
    let stray = |found: &Contact| shape.distance(&found.point).0.max(probe.distance(&found.flipped().point).0);
    let (slack, mut best) = (AGREEMENT * size, None::<Contact>);
    let mut answers = NUDGES.into_iter().filter_map(|nudge| {
        let found = attempt(nudge)?;
        let measured = Contact { distance: along(found.normal).distance, ..found };
        best = best.filter(|best| best.distance >= measured.distance).or(Some(measured));
        let agrees = (found.distance - measured.distance).abs() <= slack;
        (agrees && (found.distance > slack || stray(&found) <= slack)).then_some(if nudge == NUDGES[0] {
            found
        } else {
            measured
        })
    });
    // Nothing shows that a way out is the shortest, and EPA can stop at a longer one, so a depth is asked twice.
    let confirmed = answers.next().map(|found| {
        let again = (found.distance < -slack).then(|| answers.next()).flatten();
        again.filter(|again| again.distance > found.distance + slack).unwrap_or(found)
    });
    let Contact { distance, point, normal } = confirmed.unwrap_or_else(|| {
        // EPA gives up on shapes with no volume between them, and misplaces the point where many ways out tie.
        let best = best.unwrap_or_else(|| along(shape.distance(&probe_center).1));
        let lean = unit_or(probe_center - center, Vector::zeros()) * 1e-2;
        let on_probe = probe.support(&(-best.normal - lean)) - best.normal * best.distance;
        let choices =
            [best.point, shape.support(&(best.normal + lean)), on_probe].map(|point| Contact { point, ..best });
        choices.into_iter().min_by(|a, b| stray(a).total_cmp(&stray(b))).unwrap_or(best)
    });
    Contact { distance: distance - shape_radius - probe_radius, point: point + normal * shape_radius, normal }
}
