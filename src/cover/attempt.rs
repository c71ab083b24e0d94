//! One try at a cover of some count: its shapes, how they are held, and what they come to.

use itertools::Itertools;

use super::around::Maker;
use super::exposure::Union;
use super::gauge::nearest;
use super::grower::Grower;
use super::history::Leg;
use super::layout::Layout;
use super::overhang::Overhang;
use super::samples::{Samples, Worst};
use super::schedule::Phase;
use super::stance::Stance;
use crate::geom::directions::are_parallel;
use crate::geom::{Keyed, Vector};
use crate::shape::{Floor, Primitive, Shape};

/// In radians: an axis this near one of the part's directions is drawn to it, and then tried on it.
pub const NEARLY_ALIGNED: f64 = 0.22;
/// The same for a capsule, which has no face to show a lean.
const NEARLY_ALIGNED_CAPSULE: f64 = 0.05;
/// With more, every axis would be near one.
const MOST_DIRECTIONS: usize = 32;
/// A shape within this many typical radii of the floor stands on it.
const STANDING: f64 = 0.05;
/// Points drawn to measure a union, and the fewest in one shape.
const VOLUME_POINTS: [usize; 2] = [6000, 96];

#[derive(Clone)]
pub struct Attempt<'a> {
    pub maker: Maker<'a>,
    pub layout: Layout,
    pub samples: Samples,
    /// Present if the aim is a tolerance, and not the least volume.
    pub overhang: Option<Overhang>,
    pub rng: fastrand::Rng,
    pub phase: Phase,
    /// Of each member, if more than its mirror is held.
    pub stances: Vec<Stance>,
    /// Three times the shapes' volume over their area: a sphere's radius, or one and a half times a board's thickness.
    pub radius: f64,
    /// Shapes that fit closely move less.
    pub looseness: f64,
    /// Its descents so far, if they are traced.
    pub legs: Vec<Leg>,
}

pub fn typical_radius(shapes: &[Shape]) -> f64 {
    let area: f64 = shapes.iter().map(Shape::area).sum();
    (3.0 * shapes.iter().map(|shape| shape.volume()).sum::<f64>() / (area + f64::MIN_POSITIVE)).max(1e-4)
}

fn angle_for(shape: &Shape) -> f64 {
    if shape.primitive() == Primitive::Capsule { NEARLY_ALIGNED_CAPSULE } else { NEARLY_ALIGNED }
}

impl Attempt<'_> {
    pub fn begin(&mut self, phase: Phase) {
        self.phase = phase;
        self.radius = typical_radius(&self.layout.shapes()) * self.looseness;
        self.legs.extend(self.maker.rules.options.trace.then(Leg::default));
    }

    /// Stands up the shapes that sink into the floor, and holds them so. If `is_strict`, also holds the axes that are near
    /// a direction of the part, or of a larger shape. Tells whether that turned any.
    pub fn hold(&mut self, is_strict: bool) -> bool {
        let Maker { rules, kinds } = self.maker;
        let mut directions = rules.directions.clone();
        let mut has_turned = false;
        self.layout.members.sort_by_key(|member| Keyed(-member.shape.volume(), ()));
        self.stances.clear();
        for index in 0..self.layout.members.len() {
            let floor = rules.floor_for(kinds);
            let shape = &mut self.layout.members[index].shape;
            let standing = floor.filter(|floor| rules.depth(floor, shape) > -STANDING * self.radius);
            if let Some(floor) = standing.filter(|_| rules.sinks(shape, kinds)) {
                let is_nearly_upright = shape.frame().rotation.column(2).dot(&floor.up).abs() > 0.7;
                if shape.primitive() != Primitive::Box && !(shape.primitive().can_stand() && is_nearly_upright) {
                    *shape = rules.upright_around(shape, kinds, &floor.up);
                }
            }
            let before = rules.stance(&self.layout, index);
            let shape = &mut self.layout.members[index].shape;
            let mut stance = before;
            if let Some(floor) = standing {
                stance.line_up(&[floor.up], if rules.sinks(shape, kinds) { 1.0 } else { angle_for(shape) });
            }
            if is_strict {
                let needed = stance.held;
                stance.line_up(&directions.iter().copied().collect_vec(), angle_for(shape));
                has_turned |= stance.held != needed;
                if shape.primitive().can_stand() && directions.iter().count() < MOST_DIRECTIONS {
                    directions.extend(stance.axes().map(|axis| Vector::from(stance.frame.column(axis))));
                }
            }
            *shape = stance.applied(shape, &before);
            self.stances.push(stance);
        }
        has_turned
    }

    /// The level that `shape` is to be kept above, if it may come near the floor. It is drawn to the stance `aligned`.
    pub fn floor_of(&self, shape: &Shape, aligned: &Stance) -> Option<Floor> {
        let rules = self.maker.rules;
        let floor = rules.floor_for(self.maker.kinds)?;
        let depth = rules.depth(&floor, shape);
        let is_vertical =
            |axis: usize| aligned.held[axis] && are_parallel(&aligned.frame.column(axis).into(), &floor.up);
        let will_be_cut = shape.primitive().can_stand() && aligned.axes().any(is_vertical);
        let is_held = !self.stances.is_empty();
        if depth < -2.0 * self.radius || will_be_cut && is_held {
            return None;
        }
        // A shape that cannot be cut off has to leave room for its margin, and for what the proof adds.
        let lift = if will_be_cut { 0.0 } else { depth - floor.depth(shape) + STANDING / 2.0 * self.radius };
        Some(Floor { height: floor.height + lift, ..floor })
    }

    /// The layout grown to hold every sample and stood on the floor, with the volume of its union.
    pub fn covering(&self) -> (Layout, f64) {
        let price = |shape: &Shape| self.maker.price_of_growth(shape);
        let mut grower = Grower::new(self.layout.clone(), self.maker.rules.room, &price);
        loop {
            let mut outside = Vec::new();
            self.samples.for_each_worst(&grower.gauges, -1e-9, |worst, near| outside.push((worst, near.to_vec())));
            if outside.is_empty() {
                break;
            }
            outside.sort_by(|a, b| b.0.distance.total_cmp(&a.0.distance));
            for (Worst { point, .. }, near) in outside {
                if nearest(&grower.gauges, near.iter().copied(), &point).0 > 0.0 {
                    grower.grow(grower.cheapest(&near, &point), &point, 0.0);
                }
            }
        }
        let mut layout = grower.layout;
        self.maker.rules.seat(&mut layout, self.maker.kinds);
        let volume = volume_of(&layout.shapes());
        (layout, volume)
    }

    /// What the cover is to have little of: `volume`, or else distance from the solid.
    pub fn cost(&mut self, layout: &Layout, volume: f64) -> f64 {
        let Some(overhang) = &mut self.overhang else { return volume };
        layout.members.iter().map(|member| overhang.reach(self.maker.rules.solid, &member.shape)).fold(0.0, f64::max)
    }
}

pub fn volume_of(shapes: &[Shape]) -> f64 {
    Union::new(shapes).volume((VOLUME_POINTS[0] / shapes.len()).max(VOLUME_POINTS[1]))
}
