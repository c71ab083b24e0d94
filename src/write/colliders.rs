//! What each target can hold, and the enclosing stand-ins for what it cannot.

use std::collections::BTreeMap;

use crate::geom::tolerance::SINGLE_PRECISION;
use crate::geom::{Point, Vector};
use crate::mechanism::Body;
use crate::shape::{Capsule, Convex, Cuboid, Cylinder, Hull, Kind, Shape, Sphere};
use crate::solid::wrap::with_few_vertices;
use crate::{Method, PartReport, Report};

/// The least half thickness that an engine is given, as a share of the part's size.
const THINNEST: f64 = 1e-4;
/// The most spheres that stand in for one shape.
const MOST_SPHERES: usize = 48;

/// The limits of one consumer.
pub struct Target {
    pub name: &'static str,
    pub kinds: &'static [Kind],
    pub most_hull_triangles: usize,
    /// It stores numbers as `f32`, so shapes grow by what that can lose.
    pub single_precision: bool,
    /// It refuses sizes of zero.
    pub needs_volume: bool,
}

impl Target {
    /// A physics engine that holds every kind of shape exactly.
    pub const fn engine(name: &'static str) -> Self {
        let kinds = &[Kind::Sphere, Kind::Cylinder, Kind::Capsule, Kind::Box, Kind::Hull];
        Self { name, kinds, most_hull_triangles: usize::MAX, single_precision: false, needs_volume: true }
    }

    fn holds(&self, shape: &Shape) -> bool {
        self.kinds.contains(&shape.kind())
            && !matches!(shape, Shape::Hull(hull) if hull.triangles.len() > self.most_hull_triangles)
    }

    /// For each part, the smallest enclosing fit that this target can hold, or else the smallest, adapted.
    pub fn bodies<'a>(&self, report: &'a Report, notes: &mut Vec<String>) -> Vec<Body<'a>> {
        let mut changes = BTreeMap::<String, usize>::new();
        // Primitives that came from a link's visuals are not its collisions yet.
        let from_visuals = report.settings.get("geometry").is_some_and(|read| read == "visual");
        let mut body = |part: &'a PartReport| {
            let fit = part.tightest_of(|fit| fit.shapes.iter().all(|shape| self.holds(shape)));
            let mut tell = |change: String| *changes.entry(change).or_default() += 1;
            if let Some(fit) = fit.filter(|fit| !fit.encloses) {
                tell(format!("{} does not enclose the model", fit.method));
            }
            let shapes =
                fit.iter().flat_map(|fit| &fit.shapes).flat_map(|shape| self.adapt(shape, part, &mut tell)).collect();
            let is_kept = fit.is_some_and(|fit| fit.method == Method::Kept && fit.margin == 0.0);
            Body {
                name: &part.name,
                parent: part.parent.as_deref(),
                part_to_world: part.part_to_world,
                node: part.node,
                is_bone: part.joint.is_some(),
                shapes,
                is_kept: is_kept && !from_visuals,
            }
        };
        let bodies = report.parts.iter().map(&mut body).collect();
        notes.extend(
            changes
                .into_iter()
                .map(|(change, count)| if count == 1 { change } else { format!("{change} ({count} times)") }),
        );
        bodies
    }

    fn adapt(&self, shape: &Shape, part: &PartReport, tell: &mut impl FnMut(String)) -> Vec<Shape> {
        let size = Some(part.bounds().size()).filter(|&size| size > 0.0).unwrap_or(1.0);
        let mut shape = match shape {
            // A capsule's axis is noise at this length, and several targets refuse it.
            Shape::Capsule(capsule)
                if self.needs_volume && capsule.length() <= 1e-6 * capsule.radius.max(THINNEST * size) =>
            {
                Shape::Sphere(Sphere {
                    center: capsule.frame().translation,
                    radius: capsule.radius + capsule.length() / 2.0,
                })
            }
            _ => shape.clone(),
        };
        if self.needs_volume && thicken(&mut shape, THINNEST * size) {
            tell(format!(
                "{} refuses a shape with no thickness, so one was given {}% of its part's size",
                self.name,
                200.0 * THINNEST
            ));
        }
        let mut shapes = vec![shape.clone()];
        if !self.holds(&shape) {
            shapes = self.stand_in(&shape);
            let (from, to) = (shape.kind(), shapes[0].kind());
            let stand_in =
                if shapes.len() > 1 { format!("{to}s that enclose") } else { format!("a {to} that encloses") };
            tell(format!("{} cannot hold a fitted {from}, so it became {stand_in} it", self.name));
        }
        let rounding = SINGLE_PRECISION * (shape.bounds().magnitude() + part.part_to_world.translation.amax());
        if self.single_precision && rounding > 1e-3 * size {
            tell(format!(
                "{} has 32-bit numbers, so a shape far from the origin had to grow; move the model to the origin",
                self.name
            ));
        }
        // MuJoCo and USD keep even a mesh's vertices as `f32`.
        let is_rounded = self.single_precision || (self.needs_volume && shape.kind() == Kind::Hull);
        shapes.iter().map(|shape| shape.grown(if is_rounded { rounding } else { 0.0 })).collect()
    }

    fn stand_in(&self, shape: &Shape) -> Vec<Shape> {
        let cuboid = shape.oriented_bounds();
        match shape {
            Shape::Capsule(capsule) => spheres_along(capsule),
            &Shape::Cylinder(Cylinder { center, axis, half_length, radius }) => {
                let capsule = Capsule { a: center - axis * half_length, b: center + axis * half_length, radius };
                match self.kinds.contains(&Kind::Box) {
                    true if cuboid.volume() < capsule.volume() => vec![Shape::Box(cuboid)],
                    true => vec![Shape::Capsule(capsule)],
                    false if half_length > radius => spheres_along(&capsule),
                    false => spheres_through(&cuboid),
                }
            }
            // A closed surface of triangles has two for each vertex, less four.
            Shape::Hull(hull) if self.kinds.contains(&Kind::Hull) => {
                vec![Shape::Hull(Hull::from_mesh(&with_few_vertices(
                    &hull.tessellate(),
                    self.most_hull_triangles / 2 + 2,
                    &[],
                )))]
            }
            _ => spheres_through(&cuboid),
        }
    }
}

/// Raises every size that is next to nothing to `least`. Tells whether there was one.
fn thicken(shape: &mut Shape, least: f64) -> bool {
    let sizes: Vec<&mut f64> = match shape {
        Shape::Sphere(Sphere { radius, .. }) | Shape::Capsule(Capsule { radius, .. }) => vec![radius],
        Shape::Cylinder(cylinder) => vec![&mut cylinder.radius, &mut cylinder.half_length],
        Shape::Box(cuboid) => cuboid.half_extents.iter_mut().collect(),
        Shape::Hull(_) => Vec::new(),
    };
    sizes.into_iter().filter(|size| **size < 0.01 * least).map(|size| *size = least).count() > 0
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
