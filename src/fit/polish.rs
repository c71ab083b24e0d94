//! The `f64` polish: from a pose near a local minimum of the volume to that minimum.

use nalgebra::{Quaternion, UnitQuaternion, Vector4, Vector6};

use super::analytic::welzl;
use super::bfgs::minimize;
use crate::geom::scan::{FromSegment, PointSet, Scan};
use crate::geom::tolerance::ROUNDING;
use crate::geom::{Matrix, Vector};
use crate::shape::{Capsule, Convex, Cuboid, Cylinder, Shape};

/// The relative accuracy in volume of a finished fit.
pub const FINE: f64 = 1e-8;
const MOST_ROUNDS: usize = 40;

/// A local minimum near `start`, sized to enclose `all`, to a relative `tolerance` in volume.
///
/// It descends on `core`, a subset of `all`, adds the points that the result leaves outside, and
/// repeats. It gives up once even the core needs more volume than `to_beat`. An axis of `start` that is along `held`
/// stays so.
pub fn polish(
    start: &Shape,
    core: &mut PointSet,
    all: &impl Scan,
    to_beat: f64,
    tolerance: f64,
    held: Option<&Vector>,
) -> Shape {
    let mut touching = Vec::new();
    let mut best = start.around(all, |point| touching.push(point));
    let mut current = best.clone();
    core.insert(touching.drain(..));
    for _ in 0..MOST_ROUNDS {
        current = descend(&current, core, tolerance, held);
        if current.volume() > to_beat {
            break;
        }
        let sized = current.around(all, |point| touching.push(point));
        let settled = sized.volume() <= current.volume() * (1.0 + tolerance);
        best = smaller(best, sized);
        if settled || !core.insert(touching.drain(..)) {
            break;
        }
    }
    best
}

/// The one of less volume, or the first in a tie.
pub fn smaller(first: Shape, second: Shape) -> Shape {
    if second.volume() < first.volume() { second } else { first }
}

/// A local minimum near `start` for `points` alone. Each kind minimises its log volume, in variables
/// scaled to its own proportions so that needles and discs converge like anything else.
pub fn descend(start: &Shape, points: &PointSet, tolerance: f64, held: Option<&Vector>) -> Shape {
    let start = start.around(points, |_| {});
    let found = match &start {
        Shape::Cylinder(cylinder) => Shape::Cylinder(descend_cylinder(cylinder, held.is_none(), points, tolerance)),
        Shape::Capsule(capsule) => {
            let freedom = held.map_or(Matrix::identity(), |axis| axis * axis.transpose());
            Shape::Capsule(descend_capsule(capsule, &freedom, points, tolerance))
        }
        Shape::Box(cuboid) => Shape::Box(descend_cuboid(cuboid, held, points, tolerance)),
        Shape::Sphere(sphere) => welzl(points, sphere.center).0,
        Shape::Hull(_) => return start,
    };
    smaller(start, found)
}

/// The turn, in radians, that changes the thinner of two sides by about its own length.
fn aspect(a: f64, b: f64) -> f64 {
    (a.min(b) + ROUNDING) / (a.max(b) + ROUNDING)
}

fn descend_cylinder(start: &Cylinder, may_tilt: bool, points: &PointSet, tolerance: f64) -> Cylinder {
    let across = start.frame().rotation.fixed_columns::<2>(0).into_owned();
    let tilt = if may_tilt { across * aspect(start.radius, start.half_length) } else { across * 0.0 };
    let shift = across * start.radius;
    let line = |x: &Vector4<f64>| (start.center + shift * x.fixed_rows::<2>(2), start.axis + tilt * x.xy());
    let (center, direction) = line(&minimize(tolerance, |x| {
        let (center, direction) = line(x);
        let line = FromSegment::line(center, direction.normalize());
        let (farthest, [low, high]) = (points.farthest(&line), points.extent(&line.axis));
        let (radius_squared, length) = (farthest.value + ROUNDING.powi(2), high.value - low.value + ROUNDING);
        let by_center = line.offset(&farthest.point) * (-2.0 / radius_squared);
        let by_axis = by_center * line.nearest(&farthest.point) + (high.point - low.point) / length - line.axis;
        let (by_tilt, by_shift) = (tilt.tr_mul(&by_axis) / direction.norm(), shift.tr_mul(&by_center));
        ((radius_squared * length).ln(), Vector4::new(by_tilt.x, by_tilt.y, by_shift.x, by_shift.y))
    }));
    Cylinder::around(center, direction.normalize(), points, |_| {})
}

/// The half segment changes only within the range of the projection `freedom`.
pub fn descend_capsule(start: &Capsule, freedom: &Matrix, points: &impl Scan, tolerance: f64) -> Capsule {
    let (center, half, scale) = ((start.a + start.b) / 2.0, (start.b - start.a) / 2.0, start.radius);
    let pose = |x: &Vector6<f64>| (center + x.xyz() * scale, half + freedom * x.fixed_rows::<3>(3) * scale);
    let (center, half) = pose(&minimize(tolerance, |x| {
        let (center, half) = pose(x);
        let segment = FromSegment::spanning(center, half);
        let farthest = points.farthest(&segment);
        let radius = farthest.value.sqrt() + ROUNDING;
        let span = segment.half_length + 2.0 / 3.0 * radius;
        let by_center = segment.offset(&farthest.point) * (-(2.0 / radius + 2.0 / 3.0 / span) / radius);
        let share = segment.nearest(&farthest.point) / (segment.half_length + f64::MIN_POSITIVE);
        let by_half = freedom * (by_center * share + segment.axis / span);
        ((radius * radius * span).ln(), Vector6::from_iterator(by_center.iter().chain(&by_half).copied()) * scale)
    }));
    Capsule::around(center - half, center + half, points, |_| {})
}

/// The rotation whose Rodrigues vector is `g`: about `g`, by twice the arctangent of its length.
pub fn rodrigues(g: &Vector) -> Matrix {
    UnitQuaternion::new_normalize(Quaternion::from_parts(1.0, *g)).to_rotation_matrix().into()
}

fn descend_cuboid(start: &Cuboid, held: Option<&Vector>, points: &PointSet, tolerance: f64) -> Cuboid {
    let frame = start.frame().rotation;
    let mut scale =
        Vector::from_fn(|k, _| 0.5 * aspect(start.half_extents[(k + 1) % 3], start.half_extents[(k + 2) % 3]));
    if let Some(held) = held {
        let k = frame.tr_mul(held).iamax();
        scale = Vector::ith(k, scale[k]);
    }
    let axes = |x: &Vector| Cuboid::axes_of(&(frame * rodrigues(&x.component_mul(&scale))));
    let best = minimize(tolerance, |x| {
        let (mut volume, mut by_turn) = (1.0, Vector::zeros());
        for axis in axes(x) {
            let [low, high] = points.extent(&axis);
            let width = high.value - low.value + ROUNDING;
            volume *= width;
            by_turn += axis.cross(&(high.point - low.point)) / width;
        }
        let (g, by_turn) = (x.component_mul(&scale), frame.tr_mul(&by_turn));
        (volume.ln(), (by_turn + by_turn.cross(&g)).component_mul(&scale) * (2.0 / (1.0 + g.norm_squared())))
    });
    Cuboid::around(axes(&best), points, |_| {})
}
