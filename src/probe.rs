//! Probes as data, against a report or a grid alike. The command line and Python both ask through here.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::query::{Contact, Ray, World};
use crate::{Error, Field, Point, Pose, Report, Result, Shape, Vector};

impl World {
    /// The shapes that an export would write: each part's [tightest](crate::PartReport::tightest) fit, at its
    /// `part_to_world`.
    pub fn new(report: &Report) -> Self {
        Self::of_parts(report.parts.iter().map(|part| {
            let shapes = part.tightest().map(|fit| fit.shapes.clone()).unwrap_or_default();
            (part.name.clone(), part.part_to_world, shapes)
        }))
    }
}

/// A question: how does this shape lie, or what does this ray hit?
#[derive(Clone, Debug, PartialEq)]
pub enum Probe {
    Shape(Shape),
    Ray(Ray),
}

impl Probe {
    /// From a shape as in a report, or `{"type": "ray", "origin": [..], "direction": [..]}`.
    pub fn from_json(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head<'a> {
            #[serde(borrow)]
            r#type: std::borrow::Cow<'a, str>,
        }
        let parsed = serde_json::from_str(json).and_then(|Head { r#type }| match &*r#type {
            "ray" => serde_json::from_str(json).map(Self::Ray),
            _ => serde_json::from_str(json).map(Self::Shape),
        });
        parsed.map_err(|error| {
            Error::Invalid(format!("not a shape or a ray: {}", error.to_string().replace(" at line 1", " at")))
        })
    }

    fn check(&self) -> Result<()> {
        let in_range = |vector: &Vector| vector.iter().all(|value| value.abs() <= crate::limits::COORDINATE);
        match self {
            Self::Shape(shape) => shape.check(),
            Self::Ray(ray) if in_range(&ray.origin) && in_range(&ray.direction) && ray.direction.amax() > 1e-100 => {
                Ok(())
            }
            Self::Ray(_) => {
                Err(Error::Invalid("a ray needs a finite origin, and a finite direction that is not zero".into()))
            }
        }
    }
}

/// The answer to a [`Probe`]. [`Contact`] and [`Hit`](crate::query::Hit) explain the fields; a miss has none.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Answer<'a> {
    Contact { part: &'a str, distance: f64, point: Point, normal: Vector },
    Ray { t: Option<f64>, part: Option<&'a str>, normal: Option<Vector> },
}

/// Something to ask probes of.
#[derive(Clone, Debug)]
pub enum Target {
    Shapes(World),
    Grids(Field),
}

impl Target {
    /// Reads grids if the name ends in `.npz`, and else a report.
    pub fn load(path: &Path) -> Result<Self> {
        if crate::files::extension(path) == "npz" {
            Field::load(path).map(Self::Grids)
        } else {
            Ok(Self::Shapes(World::new(&Report::load(path)?)))
        }
    }

    /// Moves the named parts, each to a new `part_to_world`.
    pub fn set_poses<'a>(&mut self, poses: impl IntoIterator<Item = (&'a str, Pose)>) -> Result<()> {
        match self {
            Self::Shapes(world) => world.set_poses(poses),
            Self::Grids(field) => field.set_poses(poses),
        }
    }

    /// Checks a probe, and answers it in world coordinates.
    pub fn answer(&self, probe: &Probe) -> Result<Answer<'_>> {
        probe.check()?;
        let touching = |found: Option<(_, Contact)>| {
            let (part, Contact { distance, point, normal }) =
                found.ok_or_else(|| Error::Invalid("there are no shapes to test against".into()))?;
            Ok(Answer::Contact { part, distance, point, normal })
        };
        let hit = match (self, probe) {
            (Self::Shapes(world), Probe::Shape(shape)) => return touching(world.contact(shape)),
            (Self::Grids(field), Probe::Shape(shape)) => return touching(field.contact(shape)?),
            (Self::Shapes(world), Probe::Ray(ray)) => world.cast(ray),
            (Self::Grids(field), Probe::Ray(ray)) => field.cast(ray),
        };
        Ok(Answer::Ray {
            t: hit.map(|(_, hit)| hit.t),
            part: hit.map(|(part, _)| part),
            normal: hit.map(|(_, hit)| hit.normal),
        })
    }
}
