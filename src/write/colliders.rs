//! What each target can hold, and how shapes are changed to suit it while they still enclose.

use std::collections::BTreeMap;

use super::stand_ins::{self, stand_in};
use crate::geom::tolerance::{EXPORT_ROOM, SINGLE_PRECISION};
use crate::geom::{Matrix, Point, Pose};
use crate::mechanism::Body;
use crate::shape::{Capsule, Convex, Kind, Shape, Sphere};
use crate::text::significant;
use crate::{Fit, Method, PartReport, Report};

/// The least half thickness that an engine is given, as a share of the part's size.
const THINNEST: f64 = 1e-4;
/// Rounding outward by more than this share of the part's size is noted.
const NOTABLE_ROUNDING: f64 = 1e-3;

/// Which of a target's numbers have 32 bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounded {
    Nothing,
    /// The vertices of a hull, from its own frame.
    HullVertices,
    /// Poses, sizes and vertices.
    All,
    /// The vertices of every shape, in the world.
    WorldVertices,
}

/// The limits of one consumer.
pub struct Target {
    pub name: &'static str,
    pub kinds: &'static [Kind],
    pub most_hull_vertices: usize,
    /// Shapes grow by what rounding can lose.
    pub rounded: Rounded,
    /// It refuses sizes of zero.
    pub needs_volume: bool,
}

/// Changes that the user is to hear of, each with how often it was made.
#[derive(Default)]
struct Changes(BTreeMap<String, usize>);

impl Changes {
    fn add(&mut self, change: String) {
        *self.0.entry(change).or_default() += 1;
    }
}

impl Target {
    /// A physics engine that holds every kind of shape, and keeps meshes in 32 bits as they all do.
    pub const fn engine(name: &'static str) -> Self {
        let kinds = &[Kind::Sphere, Kind::Cylinder, Kind::Capsule, Kind::Box, Kind::Hull];
        Self { name, kinds, most_hull_vertices: usize::MAX, rounded: Rounded::HullVertices, needs_volume: true }
    }

    fn holds(&self, shape: &Shape) -> bool {
        self.kinds.contains(&shape.kind())
            && !matches!(shape, Shape::Hull(hull) if hull.vertices.len() > self.most_hull_vertices)
    }

    /// For each part, the smallest enclosing fit that this target can hold, or else the smallest, adapted.
    pub fn bodies<'a>(&self, report: &'a Report, notes: &mut Vec<String>) -> Vec<Body<'a>> {
        let frames: Vec<Pose> = report.parts.iter().map(|part| part.part_to_world).collect();
        self.bodies_in(report, &frames, notes)
    }

    /// As [`bodies`](Self::bodies), but each in one of `frames`, which are in the world.
    pub fn bodies_in<'a>(&self, report: &'a Report, frames: &[Pose], notes: &mut Vec<String>) -> Vec<Body<'a>> {
        let mut changes = Changes::default();
        let parts = report.parts.iter().zip(frames);
        let bodies: Vec<Body> = parts.map(|(part, frame)| self.body(report, part, frame, &mut changes)).collect();
        for (change, count) in changes.0 {
            notes.push(if count == 1 { change } else { format!("{change} ({count} times)") });
        }
        notes.extend(self.note_on_tolerance(bodies.iter().map(|body| body.room)));
        bodies
    }

    /// Says so if any of `rooms` is overdrawn.
    pub fn note_on_tolerance(&self, rooms: impl Iterator<Item = f64>) -> Option<String> {
        let past = -rooms.fold(0.0, f64::min);
        (past > 0.0).then(|| {
            format!("as {} holds them, shapes may reach {} past the tolerance", self.name, significant(past, 2))
        })
    }

    fn body<'a>(&self, report: &Report, part: &'a PartReport, frame: &Pose, changes: &mut Changes) -> Body<'a> {
        let mut body = Body {
            name: &part.name,
            parent: part.parent.as_deref(),
            part_to_world: *frame,
            node: part.node,
            is_bone: part.joint.is_some(),
            shapes: Vec::new(),
            is_kept: false,
            room: f64::INFINITY,
            inertial: None,
            model: None,
        };
        let Some(fit) = part.tightest_of(|fit| fit.shapes.iter().all(|shape| self.holds(shape))) else { return body };
        if fit.margin < 0.0 {
            changes.add("the margin is negative, so the model sticks out of the shapes".into());
        } else if !fit.encloses {
            changes.add(format!("{} does not enclose the model", fit.method));
        }
        let cap = report.settings.get("max_vertices").and_then(serde_json::Value::as_u64);
        let most_vertices = self.most_hull_vertices.min(cap.map_or(usize::MAX, |cap| cap as usize));
        let room = room(report, part, fit);
        for shape in &fit.shapes {
            let mut shape = shape.clone();
            if *frame != part.part_to_world {
                shape = shape.moved(&(frame.inverse() * part.part_to_world));
            }
            let (shapes, reach) = self.adapt(shape, part, frame, most_vertices, changes);
            body.shapes.extend(shapes);
            body.room = body.room.min(room - reach);
        }
        // Primitives that came from a link's visuals are not its collisions yet.
        let from_visuals = report.settings.get("geometry").is_some_and(|read| read == "visual");
        body.is_kept = fit.method == Method::Kept && fit.margin == 0.0 && !from_visuals;
        body
    }

    /// Shapes that this target holds and that enclose `shape`, and a bound on how far they reach from it.
    fn adapt(
        &self,
        mut shape: Shape,
        part: &PartReport,
        frame: &Pose,
        most_vertices: usize,
        changes: &mut Changes,
    ) -> (Vec<Shape>, f64) {
        let size = Some(part.bounds().size()).filter(|&size| size > 0.0).unwrap_or(1.0);
        let mut reach = 0.0;
        // A capsule's axis is noise at this length, and several targets refuse it.
        if let Shape::Capsule(capsule) = shape
            && self.needs_volume
            && capsule.length() <= 1e-6 * capsule.radius.max(THINNEST * size)
        {
            reach += capsule.length() / 2.0;
            shape = Shape::Sphere(Sphere { center: capsule.frame().translation, radius: capsule.radius + reach });
        }
        if self.needs_volume && thicken(&mut shape, THINNEST * size) {
            reach += 3f64.sqrt() * THINNEST * size;
            let share = 200.0 * THINNEST;
            changes.add(format!(
                "{} refuses a shape with no thickness, so one was given {share}% of its part's size",
                self.name
            ));
        }
        let mut shapes = vec![shape.clone()];
        if !self.holds(&shape) {
            shapes = stand_in(&shape, self.kinds, most_vertices);
            reach += shapes.iter().map(|new| stand_ins::reach(new, &shape)).fold(0.0, f64::max);
            let (from, to) = (shape.kind(), shapes[0].kind());
            let new = if shapes.len() > 1 { format!("{to}s that enclose") } else { format!("a {to} that encloses") };
            changes.add(format!("{} cannot hold a fitted {from}, so it became {new} it", self.name));
        }
        let mut rounding = 0.0f64;
        for shape in &mut shapes {
            let loss = self.loss(shape, frame);
            rounding = rounding.max(grow(shape, loss, most_vertices));
        }
        if rounding > NOTABLE_ROUNDING * size {
            changes.add(format!(
                "{} has 32-bit numbers, so a shape had to grow by more than {}% of its part's size; if the model is \
                 far from the origin, move it there",
                self.name,
                100.0 * NOTABLE_ROUNDING
            ));
        }
        (shapes, reach + rounding)
    }

    /// How far a point of `shape` can move as the target rounds its numbers.
    fn loss(&self, shape: &Shape, part_to_world: &Pose) -> f64 {
        let center = shape.export_frame().translation;
        let own = || SINGLE_PRECISION * shape.moved(&Pose::at(-center)).bounds().magnitude();
        let drift = |point: &Point| (point - point.map(|value| f64::from(value as f32))).norm();
        match self.rounded {
            Rounded::HullVertices if shape.kind() == Kind::Hull => own(),
            Rounded::Nothing | Rounded::HullVertices => 0.0,
            Rounded::All => {
                let lever = if part_to_world.rotation == Matrix::identity() { 0.0 } else { center.amax() };
                own() + drift(&center) + drift(&part_to_world.translation) + SINGLE_PRECISION * lever
            }
            Rounded::WorldVertices => SINGLE_PRECISION * shape.moved(part_to_world).bounds().magnitude(),
        }
    }
}

/// How much farther the shapes of `fit` may reach before they pass the tolerance, if they are within one.
fn room(report: &Report, part: &PartReport, fit: &Fit) -> f64 {
    let size = part.bounds().size();
    let tolerance = fit.tolerance.or(report.length_setting("tolerance").map(|length| length.on(size)));
    let (Some(tolerance), Some(protrusion)) = (tolerance, fit.protrusion) else {
        return f64::INFINITY;
    };
    let unused = tolerance + fit.margin.max(0.0) - protrusion;
    // A part is at most two long in local coordinates.
    if unused >= 0.0 { unused + EXPORT_ROOM * size / 2.0 } else { f64::INFINITY }
}

/// Grows `shape` by `margin`, and tells how far it then reaches from what it was.
fn grow(shape: &mut Shape, margin: f64, most_vertices: usize) -> f64 {
    let Shape::Hull(hull) = shape else {
        *shape = shape.grown(margin);
        return 3f64.sqrt() * margin;
    };
    let grown = hull.offset(margin, most_vertices);
    *hull = grown.hull;
    grown.reach
}

/// Raises every size that is next to nothing to `least`. Tells whether there was one.
fn thicken(shape: &mut Shape, least: f64) -> bool {
    let sizes: Vec<&mut f64> = match shape {
        Shape::Sphere(Sphere { radius, .. }) | Shape::Capsule(Capsule { radius, .. }) => vec![radius],
        Shape::Cylinder(cylinder) => vec![&mut cylinder.radius, &mut cylinder.half_length],
        Shape::Box(cuboid) => cuboid.half_extents.iter_mut().collect(),
        Shape::Hull(_) => Vec::new(),
    };
    let mut has_changed = false;
    for size in sizes.into_iter().filter(|size| **size < 0.01 * least) {
        *size = least;
        has_changed = true;
    }
    has_changed
}
