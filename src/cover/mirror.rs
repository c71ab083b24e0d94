//! A part's plane of symmetry.

use itertools::Itertools;

use crate::geom::directions::{Directions, SQUARE};
use crate::geom::pca::Principal;
use crate::geom::{Matrix, Point, Pose, Vector, triangle, unit_or};
use crate::shape::{Capsule, Convex, Cuboid, Cylinder, Shape, Sphere};
use crate::solid::{Solid, on_skin};

/// A part is symmetric if its mirror image is within this share of its size of it. Quads that are split along
/// different diagonals need about that much.
const MOST_ASYMMETRY: f64 = 4e-3;
/// Points on the skin, and corners, at which that is tested.
const PROBES: usize = 256;

/// The plane `normal · p = offset`.
#[derive(Clone, Copy, Debug)]
pub struct Mirror {
    pub normal: Vector,
    offset: f64,
}

impl Mirror {
    /// The first plane that mirrors the solid: across a file's axis, a flat face, or a principal axis. It is vertical if `up` is given.
    pub fn of(solid: &Solid, directions: &Directions, up: Option<Vector>) -> Option<Self> {
        let skin = solid.skin();
        let corners = skin.iter().step_by(skin.len().div_ceil(PROBES)).map(|face| face[0]);
        let spread = on_skin(skin, PROBES, |face| triangle::normal(face).norm()).into_iter().map(|(point, _)| point);
        let probes = corners.interleave(spread).collect_vec();
        let principal = Principal::of_faces(skin.iter().copied()).unwrap_or_else(|| Principal::of_few(&probes));
        let files = [Vector::x(), Vector::y(), Vector::z()];
        let normals = files.into_iter().chain(directions.iter().copied()).chain((0..3).map(|k| principal.axis(k)));
        let most = MOST_ASYMMETRY * solid.bounds.size();
        let across = |normal: Vector| {
            let normal = match up {
                Some(up) if up.dot(&normal).abs() > SQUARE => return None,
                Some(up) => (normal - up * up.dot(&normal)).normalize(),
                None => normal,
            };
            // Most planes fail at once, before their offset is worth a pass over the part.
            let roughly = Self { normal, offset: normal.dot(&principal.center) };
            let is_within = |mirror: &Self, point: &Point, most: f64| {
                let image = mirror.point(point);
                (solid.closest(&image, *point) - image).norm() <= most
            };
            if !probes.iter().take(16).all(|point| is_within(&roughly, point, 8.0 * most)) {
                return None;
            }
            let (low, high) = skin.as_flattened().iter().map(|point| normal.dot(point)).minmax().into_option()?;
            let mirror = Self { normal, offset: (low + high) / 2.0 };
            // A thin part is within the bound of its image in its own plane, which says nothing.
            let most = most.min(0.02 * (high - low));
            (high - low > 0.0 && probes.iter().all(|point| is_within(&mirror, point, most))).then_some(mirror)
        };
        normals.filter_map(across).next()
    }

    pub fn height(&self, point: &Point) -> f64 {
        self.normal.dot(point) - self.offset
    }

    pub fn point(&self, point: &Point) -> Point {
        point - self.normal * 2.0 * self.height(point)
    }

    pub fn shape(&self, shape: &Shape) -> Shape {
        let rotation = Matrix::identity() - self.normal * self.normal.transpose() * 2.0;
        shape.copied(&Pose { rotation, translation: self.normal * 2.0 * self.offset })
    }

    /// The smallest of the likely shapes that are their own image and hold `shape`.
    pub fn around(&self, shape: &Shape) -> Shape {
        let normal = self.normal;
        let onto = |point: &Point| point - normal * self.height(point);
        let center = onto(&shape.frame().translation);
        let poses = match *shape {
            Shape::Sphere(sphere) => vec![Shape::Sphere(Sphere { center, ..sphere })],
            Shape::Capsule(capsule @ Capsule { a, b, .. }) => {
                let half = normal * self.height(&a).abs().max(self.height(&b).abs());
                let ends = [[onto(&a), onto(&b)], [center - half, center + half]];
                ends.map(|[a, b]| Shape::Capsule(Capsule { a, b, ..capsule })).into()
            }
            Shape::Cylinder(cylinder) => {
                let within = unit_or(cylinder.axis - normal * normal.dot(&cylinder.axis), normal);
                let axes =
                    [normal, within].into_iter().filter(|axis| *axis == normal || axis.dot(&normal).abs() < 1e-9);
                axes.map(|axis| Shape::Cylinder(Cylinder { center, axis, ..cylinder })).collect()
            }
            Shape::Box(cuboid) => {
                let across = cuboid.frame().rotation.tr_mul(&normal).iamax();
                let frame = crate::geom::directions::frame_of(&normal, &cuboid.axes[(across + 1) % 3]);
                vec![Shape::Box(Cuboid { center, axes: Cuboid::axes_of(&frame), ..cuboid })]
            }
            Shape::Hull(_) => vec![shape.clone()],
        };
        poses.iter().map(|pose| pose.sized_for(shape)).reduce(crate::fit::polish::smaller).expect("one pose")
    }

    /// Positive for just one of `shape` and its image.
    pub fn side(&self, shape: &Shape) -> f64 {
        let height = self.height(&shape.frame().translation);
        if height.abs() > 1e-3 * shape.bounds().size() {
            return height;
        }
        // Two bars that cross on the plane differ in how they slope.
        let slope = self.normal + crate::geom::frame_around(&self.normal) * Vector::new(0.83, 0.56, 0.0);
        let image = self.shape(shape);
        let width = |shape: &Shape| (shape.support(&slope) - shape.support(&-slope)).dot(&slope);
        width(shape) - width(&image)
    }
}
