//! The shapes that fits are made of.

mod capsule;
mod cuboid;
mod cylinder;
mod floor;
mod hull;
mod offset;
mod revolve;
mod sizing;
mod sphere;
pub(crate) mod union;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use capsule::Capsule;
pub use cuboid::Cuboid;
pub use cylinder::Cylinder;
pub(crate) use floor::Floor;
pub use hull::Hull;
pub(crate) use revolve::SEGMENTS;
pub use sphere::Sphere;
pub(crate) use union::union_volume;

use crate::geom::pca::Principal;
use crate::geom::scan::Scan;
use crate::geom::{Aabb, Mesh, Point, Pose, Vector};
use crate::named::named_enum;
use crate::{Error, Result};

named_enum! {
    /// What a fit is made of.
    pub enum Kind {
        Sphere = "sphere",
        Cylinder = "cylinder",
        Capsule = "capsule",
        Box = "box",
        Mixed = "mixed",
        Hull = "hull",
    }
}

impl Kind {
    /// The four kinds that a single fit can have.
    pub const PRIMITIVES: [Self; 4] = [Self::Sphere, Self::Cylinder, Self::Capsule, Self::Box];
}

/// The kinds that have parameters to fit. Code that treats each in its own way matches on this, so that the
/// compiler finds every place where a new one is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Primitive {
    Sphere,
    Cylinder,
    Capsule,
    Box,
}

impl Primitive {
    /// `None` for a mixture and for a hull.
    pub fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Sphere => Some(Self::Sphere),
            Kind::Cylinder => Some(Self::Cylinder),
            Kind::Capsule => Some(Self::Capsule),
            Kind::Box => Some(Self::Box),
            Kind::Mixed | Kind::Hull => None,
        }
    }

    /// Whether it has a flat face to stand on.
    pub fn can_stand(self) -> bool {
        match self {
            Self::Cylinder | Self::Box => true,
            Self::Sphere | Self::Capsule => false,
        }
    }

    /// The primitives among `kinds`.
    pub fn among(kinds: impl IntoIterator<Item = Kind>) -> Vec<Self> {
        kinds.into_iter().filter_map(Self::of).collect()
    }
}

/// What every shape can do.
pub trait Convex {
    /// Exact, up to rounding.
    fn volume(&self) -> f64;

    /// The signed distance from the surface to `point`, negative inside, and the unit direction in
    /// which it grows. The closest point of the surface is `point − distance · direction`.
    fn distance(&self, point: &Point) -> (f64, Vector);

    /// A point of the shape that is farthest along `direction`.
    fn support(&self, direction: &Vector) -> Point;

    /// A closed convex mesh, wound outward, that contains the shape.
    fn tessellate(&self) -> Mesh;

    /// A shape of the same kind that holds every point within `margin` of this one.
    fn grown(&self, margin: f64) -> Shape;

    /// The shape scaled about the origin, then moved.
    fn placed(&self, scale: f64, pose: &Pose) -> Shape;

    /// The shape's own frame. Capsules and cylinders lie along its z axis.
    fn frame(&self) -> Pose;

    /// The smallest axis-aligned box around it.
    fn bounds(&self) -> Aabb {
        Aabb::around(
            [Vector::x(), Vector::y(), Vector::z()].iter().flat_map(|axis| [self.support(axis), self.support(&-axis)]),
        )
    }
}

/// A convex shape. It dereferences to [`Convex`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Shape {
    Sphere(Sphere),
    Cylinder(Cylinder),
    Capsule(Capsule),
    Box(Cuboid),
    Hull(Hull),
}

impl std::ops::Deref for Shape {
    type Target = dyn Convex;

    #[inline]
    fn deref(&self) -> &Self::Target {
        match self {
            Self::Sphere(sphere) => sphere,
            Self::Cylinder(cylinder) => cylinder,
            Self::Capsule(capsule) => capsule,
            Self::Box(cuboid) => cuboid,
            Self::Hull(hull) => hull,
        }
    }
}

impl Shape {
    /// Never [`Kind::Mixed`].
    pub fn kind(&self) -> Kind {
        match self {
            Self::Sphere(_) => Kind::Sphere,
            Self::Cylinder(_) => Kind::Cylinder,
            Self::Capsule(_) => Kind::Capsule,
            Self::Box(_) => Kind::Box,
            Self::Hull(_) => Kind::Hull,
        }
    }

    /// # Panics
    /// For a hull.
    pub(crate) fn primitive(&self) -> Primitive {
        Primitive::of(self.kind()).expect("a hull is no primitive")
    }

    /// The shape under a rigid motion.
    pub fn moved(&self, pose: &Pose) -> Self {
        self.placed(1.0, pose)
    }

    /// As [`moved`](Self::moved), but the motion may mirror.
    pub(crate) fn copied(&self, motion: &Pose) -> Self {
        let mut shape = self.moved(motion);
        if motion.rotation.determinant() < 0.0 {
            match &mut shape {
                Self::Box(cuboid) => cuboid.axes[2] = -cuboid.axes[2],
                Self::Hull(hull) => hull.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2)),
                Self::Sphere(_) | Self::Capsule(_) | Self::Cylinder(_) => {}
            }
        }
        shape
    }

    /// The frame in which it is written. A hull's is near its middle, where 32-bit numbers lose least.
    pub(crate) fn export_frame(&self) -> Pose {
        if let Self::Hull(hull) = self { Pose::at(hull.anchor()) } else { self.frame() }
    }

    /// As [`Convex::tessellate`], with `segments` facets around a round shape.
    pub(crate) fn faceted(&self, segments: usize) -> Mesh {
        match self {
            Self::Sphere(sphere) => Capsule::from(*sphere).faceted(segments),
            Self::Capsule(capsule) => capsule.faceted(segments),
            Self::Cylinder(cylinder) => cylinder.faceted(segments),
            Self::Box(_) | Self::Hull(_) => self.tessellate(),
        }
    }

    /// No point of [`faceted`](Self::faceted) is farther than this from the shape.
    pub(crate) fn facet_reach(&self, segments: usize) -> f64 {
        let widening = revolve::widening(segments);
        match *self {
            Self::Sphere(Sphere { radius, .. }) | Self::Capsule(Capsule { radius, .. }) => {
                radius * (widening.powi(2) - 1.0)
            }
            Self::Cylinder(cylinder) => cylinder.radius * (widening - 1.0),
            Self::Box(_) | Self::Hull(_) => 0.0,
        }
    }

    /// [`export_frame`](Self::export_frame) for consumers whose capsules and cylinders lie along y.
    pub(crate) fn frame_along_y(&self) -> Pose {
        let frame = self.export_frame();
        let is_round = matches!(self, Self::Capsule(_) | Self::Cylinder(_));
        Pose { rotation: if is_round { crate::geom::cycled(&frame.rotation, 1) } else { frame.rotation }, ..frame }
    }

    /// A box around the shape, along its own axes or, for a hull, its principal ones.
    pub(crate) fn oriented_bounds(&self) -> Cuboid {
        let mut frame = self.frame();
        if let Some(principal) =
            (self.kind() == Kind::Hull).then(|| Principal::of_surface(&self.tessellate())).flatten()
        {
            frame = Pose { rotation: principal.axes, translation: principal.center };
        }
        let own = self.moved(&frame.inverse()).bounds();
        Cuboid::new(&(frame * Pose::at(own.center())), own.extents() / 2.0)
    }

    /// Refuses a shape from outside this crate that has negative sizes, skewed axes or bad indices.
    pub fn check(&self) -> Result<()> {
        let is_unit = |length_squared: f64| (length_squared - 1.0).abs() < 1e-6;
        let fault = match self {
            Self::Sphere(Sphere { radius, .. }) | Self::Capsule(Capsule { radius, .. }) if *radius < 0.0 => {
                "a negative radius"
            }
            Self::Capsule(Capsule { a, b, .. }) if (a + b).sum().is_nan() => "an end that is not a number",
            Self::Cylinder(cylinder) if cylinder.radius.min(cylinder.half_length) < 0.0 => "a negative size",
            Self::Cylinder(cylinder) if !is_unit(cylinder.axis.norm_squared()) => "an axis that is not a unit vector",
            Self::Box(cuboid) if cuboid.half_extents.min() < 0.0 => "a negative size",
            Self::Box(cuboid)
                if !cuboid.frame().rotation.is_orthogonal(1e-6) || !is_unit(cuboid.frame().rotation.determinant()) =>
            {
                "axes that are not orthonormal and right-handed"
            }
            Self::Hull(hull) if !hull.is_indexed_well() => "too few triangles, or an index past its vertices",
            _ if !self
                .bounds()
                .corners()
                .iter()
                .flatten()
                .all(|value| value.abs() <= 100.0 * crate::limits::COORDINATE) =>
            {
                "a size or position that is too large, or not a number"
            }
            _ => return Ok(()),
        };
        Err(Error::Invalid(format!("a {} has {fault}", self.kind())))
    }

    /// The smallest primitive in this one's pose that encloses `points`, up to rounding.
    /// `touch` is given the points that set its size. Hulls have no size to set.
    pub(crate) fn around(&self, points: &impl Scan, touch: impl FnMut(Point)) -> Self {
        match self {
            Self::Sphere(sphere) => Self::Sphere(Sphere::around(sphere.center, points, touch)),
            Self::Cylinder(cylinder) => Self::Cylinder(Cylinder::around(cylinder.center, cylinder.axis, points, touch)),
            Self::Capsule(capsule) => Self::Capsule(Capsule::around(capsule.a, capsule.b, points, touch)),
            Self::Box(cuboid) => Self::Box(Cuboid::around(cuboid.axes, points, touch)),
            Self::Hull(_) => self.clone(),
        }
    }
}
