//! What Adam starts from: both covariances, a core set, and spread poses.

use std::f64::consts::{FRAC_PI_4, TAU};

use nalgebra::{Quaternion, Rotation3, UnitQuaternion};

use super::FitOptions;
use super::analytic::{hull_axes, hull_of, pca_shape, vertex_axes};
use crate::descent::DescentOptions;
use crate::descent::costs::{CORE_POINTS, Problem, pose_of};
use crate::geom::cloud::Cloud;
use crate::geom::directions::Directions;
use crate::geom::pca::Principal;
use crate::geom::scan::{FromSegment, PointSet, Scan};
use crate::geom::{Matrix, Mesh, Point, Pose, Vector, cycled, frame_around, spread_axes};
use crate::job::timed;
use crate::shape::{Cuboid, Primitive, Shape};

/// Above this many points the hull that seeds Adam is that of the extremes along [`HULL_AXES`] axes.
const EXACT_HULL_POINTS: usize = 200_000;
const HULL_AXES: usize = 1024;

/// One part, ready for Adam.
pub struct Seeds<'a> {
    pub cloud: &'a Cloud,
    /// What the shape has to keep an axis along. It is then the first of both sets of axes.
    pub up: Option<Vector>,
    pub vertex_axes: Principal,
    /// Absent when only spheres are wanted: their exact answer needs no second seed.
    pub hull_axes: Option<Principal>,
    /// Of the hull's flat faces, and the file's axes.
    pub directions: Directions,
    /// The extreme points along spread directions.
    pub core: PointSet,
    /// Spent on the vertex axes, the hull axes and the core.
    pub seconds: [f64; 3],
    /// Adam works in the principal frame, scaled by `radius`, where units, position and rotation vanish.
    frame: Pose,
    radius: f64,
}

impl<'a> Seeds<'a> {
    pub fn new(cloud: &'a Cloud, up: Option<Vector>, kinds: &[Primitive], options: &FitOptions) -> Self {
        let (vertex_axes, vertex_seconds) = timed(|| vertex_axes(cloud, options));
        let hull_points = || match cloud.len() {
            ..=EXACT_HULL_POINTS => cloud.iter().collect::<Vec<_>>(),
            _ => extremes(cloud, &vertex_axes.axes, HULL_AXES).collect(),
        };
        let has_hull = kinds != [Primitive::Sphere];
        let (hull, hull_seconds) = timed(|| has_hull.then(|| hull_of(&hull_points(), &vertex_axes)).flatten());
        let (core, core_seconds) = timed(|| core_set(cloud, &vertex_axes));
        let standing = |principal: Principal| up.map_or(principal, |up| principal.upright(&up));
        let hull_axes = has_hull.then(|| standing(hull_axes(hull.as_ref(), cloud, &vertex_axes)));
        let vertex_axes = standing(vertex_axes);
        let radius = core.farthest(&FromSegment::point(vertex_axes.center)).value.sqrt().max(1e-30);
        let frame = Pose { rotation: vertex_axes.axes, translation: vertex_axes.center };
        Self {
            cloud,
            up,
            vertex_axes,
            hull_axes,
            directions: Directions::of_part(hull.iter().flat_map(Mesh::faces)),
            core,
            seconds: [vertex_seconds, hull_seconds, core_seconds],
            frame,
            radius,
        }
    }

    /// The core and the starts in Adam's coordinates, with the name of each start's origin.
    pub fn problem(&self, kind: Primitive, options: &DescentOptions) -> (Problem, Vec<&'static str>) {
        let mut rng = fastrand::Rng::with_seed(options.seed);
        let covariances =
            [("pca", Some(self.vertex_axes)), ("pca-hull", self.hull_axes.filter(|_| kind != Primitive::Sphere))];
        let variants = if kind == Primitive::Sphere || self.up.is_some() { 1 } else { 3 };
        let principal = (0..variants).flat_map(|variant| {
            covariances.into_iter().filter_map(move |(name, axes)| Some((name, variant_of(axes?, kind, variant))))
        });
        let mut poses: Vec<(&str, Principal)> = principal.take(options.starts).collect();
        let turn = self.frame.rotation * random_rotation(&mut rng);
        for axis in spread_axes(options.starts - poses.len()) {
            let spin = Rotation3::from_axis_angle(&Vector::z_axis(), TAU * rng.f64());
            let around = self.up.map_or_else(|| turn * frame_around(&axis), |up| frame_around(&up));
            let axes = cycled(&(around * spin), 2);
            let middle = Cuboid::around(Cuboid::axes_of(&axes), &self.core, |_| {}).center;
            poses.push(("spread", Principal { center: middle, axes }));
        }
        let to_unit = Pose { translation: self.frame.inverse().translation / self.radius, ..self.frame.inverse() };
        let starts =
            poses.iter().map(|(_, pose)| pca_shape(kind, pose, &self.core).placed(self.radius.recip(), &to_unit));
        let points = self.core.iter().map(|point| self.frame.undo(&point) / self.radius).collect();
        (Problem { points, starts: starts.collect() }, poses.iter().map(|&(name, _)| name).collect())
    }

    /// The pose that Adam's `parameters` stand for, in the cloud's coordinates.
    pub fn pose(&self, kind: Primitive, parameters: &[f64]) -> Shape {
        pose_of(kind, parameters).placed(self.radius, &self.frame)
    }

    /// Adam's cost in the file's units.
    pub fn cost_to_file(&self, kind: Primitive, cost: f64) -> f64 {
        cost * (self.radius * self.cloud.units.scale).powi(if kind == Primitive::Sphere { 1 } else { 3 })
    }
}

/// A round shape tries each principal axis, since a disc's best one is the smallest. A box tries
/// eighth turns, since a square's covariance says nothing of where its sides are.
fn variant_of(principal: Principal, kind: Primitive, variant: usize) -> Principal {
    let axes = match (kind, variant) {
        (Primitive::Box, 1) => principal.axes * Rotation3::from_axis_angle(&Vector::x_axis(), FRAC_PI_4),
        (Primitive::Box, 2) => principal.axes * Rotation3::from_axis_angle(&Vector::z_axis(), FRAC_PI_4),
        _ => cycled(&principal.axes, variant),
    };
    Principal { axes, ..principal }
}

fn random_rotation(rng: &mut fastrand::Rng) -> Matrix {
    let [w, x, y, z] = [(); 4].map(|()| rng.f64() - 0.5);
    UnitQuaternion::new_normalize(Quaternion::new(w, x, y, z)).to_rotation_matrix().into()
}

/// Both ends of the cloud along `count` spread axes, mapped by `shear`.
fn extremes(cloud: &Cloud, shear: &Matrix, count: usize) -> impl Iterator<Item = Point> {
    spread_axes(count).flat_map(move |axis| cloud.extent(&(shear * axis).normalize())).map(|extreme| extreme.point)
}

/// Up to [`CORE_POINTS`] extreme points.
fn core_set(cloud: &Cloud, principal: &Principal) -> PointSet {
    if cloud.len() <= CORE_POINTS {
        return cloud.iter().collect();
    }
    let mut core = PointSet::default();
    let extents =
        Cuboid::around(Cuboid::axes_of(&principal.axes), cloud, |point| _ = core.insert([point])).half_extents;
    // Even directions would nearly all pick the ends of a long part, so they lean towards its sides.
    let stretch = extents.map(|extent| (extent / extents.max()).max(1e-12).powf(-0.5));
    let shear = principal.axes * Matrix::from_diagonal(&stretch);
    // Faceted parts give the same corners again and again, which leaves room for a second, finer round.
    for point in extremes(cloud, &shear, 45).chain(extremes(cloud, &principal.axes, 32)) {
        if core.len() == CORE_POINTS {
            break;
        }
        core.insert([point]);
    }
    core
}
