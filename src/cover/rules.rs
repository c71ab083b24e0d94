//! What every cover of one part must meet.

use super::layout::Layout;
use super::mirror::Mirror;
use super::stance::Stance;
use crate::fit::FitOptions;
use crate::geom::directions::{Directions, frame_of};
use crate::geom::{Matrix, Vector, cycled};
use crate::job::Subject;
use crate::shape::{Cuboid, Cylinder, Floor, Primitive, Shape};
use crate::solid::Solid;

/// A shape that cannot be cut off at the floor may reach this share of the part's size below it. A cylinder
/// that lies on the floor has to, by its rounding.
const FLOOR_SLACK: f64 = 3e-4;

/// Lengths are in local coordinates.
pub struct Rules<'a> {
    pub subject: &'a Subject<'a>,
    pub solid: &'a Solid,
    pub options: &'a FitOptions,
    pub directions: Directions,
    /// Those that the directions span, the likeliest first. They are upright if there is a floor.
    pub frames: Vec<Matrix>,
    pub mirror: Option<Mirror>,
    /// How far the solid may stick out.
    pub room: f64,
    /// What the finished shapes are grown by.
    pub margin: f64,
    /// What the shapes may use of it.
    pub tolerance: Option<f64>,
}

impl<'a> Rules<'a> {
    pub fn new(subject: &'a Subject<'a>, options: &'a FitOptions) -> Self {
        let solid = &subject.solid;
        let up = subject.floor.map(|floor| floor.up);
        let mut directions = Directions::default();
        directions.extend(up.into_iter().chain(Directions::of_part(solid.skin().iter().copied()).iter().copied()));
        let mut frames = directions.frames();
        if let Some(up) = up {
            frames.retain(|frame| frame.column(0) == up);
            frames.push(frame_of(&up, &Vector::x()));
        }
        frames.truncate(2);
        let mirror = Mirror::of(solid, &directions, up);
        let margin = subject.local_length(options.margin);
        Self {
            subject,
            solid,
            options,
            directions,
            frames,
            mirror,
            room: (-margin).max(0.0),
            margin: margin.max(0.0),
            tolerance: options.tolerance.map(|tolerance| subject.local_tolerance(tolerance)),
        }
    }

    /// The floor, unless none of `kinds` can be kept above it.
    pub fn floor_for(&self, kinds: &[Primitive]) -> Option<Floor> {
        self.subject.floor.filter(|_| kinds.iter().any(|kind| kind.can_stand()))
    }

    /// How far `shape` will reach below the floor once it has its margin.
    pub fn depth(&self, floor: &Floor, shape: &Shape) -> f64 {
        floor.depth(&shape.grown(self.margin))
    }

    /// Whether `shape`, with its margin, reaches below the floor and cannot be cut off there.
    pub fn sinks(&self, shape: &Shape, kinds: &[Primitive]) -> bool {
        self.floor_for(kinds).is_some_and(|floor| {
            let can_be_cut = shape.primitive().can_stand() && floor.is_upright(shape);
            !can_be_cut && self.depth(&floor, shape) > FLOOR_SLACK * self.solid.bounds.size()
        })
    }

    /// The smallest upright box or cylinder, as `kinds` allow, around `shape`.
    pub fn upright_around(&self, shape: &Shape, kinds: &[Primitive], up: &Vector) -> Shape {
        let own = shape.frame();
        let level = own.rotation.column(own.rotation.tr_mul(up).iamin()).into();
        let mirror = self.mirror.filter(|mirror| mirror.height(&own.translation).abs() < 1e-9);
        let frame = cycled(&frame_of(up, &mirror.map_or(level, |mirror| mirror.normal)), 1);
        let center = own.translation;
        let poses = kinds.iter().filter_map(|kind| match kind {
            Primitive::Box => {
                Some(Shape::Box(Cuboid { center, axes: Cuboid::axes_of(&frame), half_extents: Vector::zeros() }))
            }
            Primitive::Cylinder => Some(Shape::Cylinder(Cylinder { center, axis: *up, half_length: 0.0, radius: 0.0 })),
            Primitive::Sphere | Primitive::Capsule => None,
        });
        poses.map(|pose| pose.sized_for(shape)).reduce(crate::fit::polish::smaller).expect("a kind that can stand")
    }

    /// Keeps every shape above the floor, and holding all of the solid that it did.
    pub fn seat(&self, layout: &mut Layout, kinds: &[Primitive]) {
        let Some(floor) = self.floor_for(kinds) else { return };
        for member in &mut layout.members {
            if self.sinks(&member.shape, kinds) {
                member.shape = self.upright_around(&member.shape, kinds, &floor.up).grown(1e-15);
            }
            floor.seat(&mut member.shape, 1.001 * self.room);
        }
    }

    /// The stance of a member, with only its mirror held.
    pub fn stance(&self, layout: &Layout, member: usize) -> Stance {
        let member = &layout.members[member];
        Stance::of(&member.shape, layout.mirror.filter(|_| !member.is_paired).map(|mirror| mirror.normal))
    }
}
