//! The result of every job, and its JSON form.

mod fit;
mod method;
mod rows;
mod solid;
pub(crate) mod summary;

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use fit::{CurvePoint, Fit, Proof, Stage, StartTrace, Stop, Trace};
pub use method::Method;
pub use rows::{Row, TraceRow};
pub use solid::SolidReport;

use crate::files::read_bytes;
use crate::geom::cloud::Cloud;
use crate::geom::{Aabb, Point, Pose};
use crate::read::{ReadOptions, text};
use crate::scene::{Part, Scene, Up};
use crate::shape::Kind;
use crate::text::{to_json, to_settings};
use crate::{Error, Length, Result};

/// The version of the JSON format that this build writes. It reads this one and all before it.
pub const SCHEMA_VERSION: u32 = 1;

/// The fits of one input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    pub schema_version: u32,
    pub snugfit_version: String,
    /// The input, as it was named.
    pub source: String,
    /// The options in force, named as on the command line with `_` for `-`.
    #[serde(default)]
    pub settings: Map<String, Value>,
    /// The axis that points up in the source.
    #[serde(default = "z_up")]
    pub up: Up,
    pub parts: Vec<PartReport>,
    /// What was assumed or passed over in reading the source.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// For the covers of a robot: how many free poses they would reject.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub false_collisions: Vec<crate::FalseCollisions>,
}

fn z_up() -> Up {
    Up::Z
}

/// One part and its fits. Bounds and shapes are in the part's frame, in the file's units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PartReport {
    pub name: String,
    /// The name of the part that carries this one.
    pub parent: Option<String>,
    /// A bone's index among the file's nodes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<usize>,
    /// A bone's index among its skin's joints.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joint: Option<usize>,
    /// Rigid: scale and mirroring are baked into the geometry.
    pub part_to_world: Pose,
    /// Distinct points in use.
    pub points: usize,
    /// Faces as read; a polygon of n corners counts n − 2.
    pub triangles: usize,
    #[schemars(with = "[f64; 3]")]
    pub min: Point,
    #[schemars(with = "[f64; 3]")]
    pub max: Point,
    /// Given with covers and hulls, and on request with single shapes. A point cloud has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solid: Option<SolidReport>,
    pub fits: Vec<Fit>,
}

impl PartReport {
    pub(crate) fn new(part: &Part, cloud: &Cloud, solid: Option<SolidReport>, fits: Vec<Fit>) -> Self {
        // The cloud also holds the other poses, which are not the part's own points.
        let own = (!part.other_poses.vertices().is_empty()).then(|| Cloud::new(part.mesh.vertices()));
        let cloud = own.as_ref().unwrap_or(cloud);
        Self {
            name: part.name.clone(),
            node: part.node,
            joint: part.joint,
            parent: part.parent.clone(),
            part_to_world: part.part_to_world,
            points: cloud.len(),
            triangles: part.mesh.triangles().len(),
            min: cloud.bounds.min,
            max: cloud.bounds.max,
            solid,
            fits,
        }
    }

    /// `min` and `max` as a box, in the part's frame.
    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.min, max: self.max }
    }

    /// The enclosing fit of least volume; failing that, any fit. Among upright fits, one that can stand comes first.
    pub fn tightest(&self) -> Option<&Fit> {
        self.tightest_of(|_| true)
    }

    /// As [`tightest`](Self::tightest), preferring the fits that `suits` accepts.
    pub(crate) fn tightest_of(&self, suits: impl Fn(&Fit) -> bool) -> Option<&Fit> {
        let would_roll = |fit: &Fit| fit.upright && matches!(fit.kind, Kind::Sphere | Kind::Capsule);
        let rank = |fit: &Fit| (!fit.encloses, !suits(fit), would_roll(fit));
        self.fits.iter().min_by(|a, b| rank(a).cmp(&rank(b)).then(a.volume.total_cmp(&b.volume)))
    }
}

impl Report {
    pub(crate) fn new(scene: &Scene, options: &impl Serialize, parts: Vec<PartReport>) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            snugfit_version: env!("CARGO_PKG_VERSION").into(),
            source: scene.source.clone(),
            settings: scene.settings.clone().into_iter().chain(to_settings(options)).collect(),
            up: scene.up,
            notes: scene.notes.clone(),
            false_collisions: Vec::new(),
            parts,
        }
    }

    pub(crate) fn is_of_robot(&self) -> bool {
        self.settings.get("split").is_some_and(|split| split == crate::Split::Links.name())
    }

    /// Whether the model says something of its masses that the report does not.
    pub(crate) fn needs_model_for_masses(&self) -> bool {
        self.is_of_robot() || self.parts.iter().any(|part| part.solid.is_none() || part.joint.is_some())
    }

    /// The report on one line. Numbers read back as the same 64-bit floats.
    pub fn to_json(&self) -> String {
        to_json(self)
    }

    /// Parses and checks one report.
    pub fn from_json(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            schema_version: Option<u32>,
            error: Option<String>,
        }
        let invalid = |error: serde_json::Error| {
            Error::Invalid(if error.to_string().starts_with("trailing characters") {
                format!("line {}: the file holds more than one report; save the line that you want", error.line())
            } else {
                format!("not a snugfit report: {error}")
            })
        };
        match serde_json::from_str(json).map_err(invalid)? {
            Head { error: Some(error), .. } => {
                return Err(Error::Invalid(format!("it records a failure, not a fit: {error}")));
            }
            Head { schema_version: Some(version), .. } if version > SCHEMA_VERSION => {
                return Err(Error::Invalid(format!(
                    "schema version {version} is newer than this snugfit, which reads up to {SCHEMA_VERSION}"
                )));
            }
            Head { .. } => {}
        }
        let mut report: Self = serde_json::from_str(json).map_err(invalid)?;
        report.restore_margins();
        if report.parts.iter().flat_map(|part| &part.fits).all(|fit| fit.shapes.is_empty()) {
            return Err(Error::Invalid("the report is empty: it has no shapes".into()));
        }
        for part in &report.parts {
            check_part(part).map_err(|error| Error::Invalid(format!("part `{}`: {error}", part.name)))?;
        }
        Ok(report)
    }

    /// The first reports of schema 1 give a margin only as a setting and a stage.
    fn restore_margins(&mut self) {
        let Some(margin) = self.length_setting("margin") else { return };
        for part in &mut self.parts {
            let size = part.bounds().size();
            for fit in &mut part.fits {
                if fit.margin == 0.0 && fit.stages.last().is_some_and(|stage| stage.name == fit::MARGIN_STAGE) {
                    fit.margin = margin.on(size);
                }
            }
        }
    }

    pub(crate) fn length_setting(&self, name: &str) -> Option<Length> {
        Length::deserialize(self.settings.get(name)?).ok()
    }

    /// Reads a saved report.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = read_bytes(path).map_err(|cause| Error::read(path, cause))?;
        Self::from_json(&text::decode(&bytes)).map_err(|error| Error::read(path, error))
    }

    /// Reads the model again from `path`, or from [`source`](Self::source), as it was read for this report.
    pub fn load_source(&self, path: Option<&Path>) -> Result<Scene> {
        let options: ReadOptions = serde_json::from_value(self.settings.clone().into())
            .map_err(|error| Error::Invalid(format!("the report's settings: {error}")))?;
        crate::load(path.unwrap_or(self.source.as_ref()), &options)
    }

    /// As [`load_source`](Self::load_source), but a model that has moved is only noted, since much works without it.
    #[cfg(feature = "cli")]
    pub(crate) fn find_source(&self, path: Option<&Path>, note: impl FnOnce(String)) -> Result<Option<Scene>> {
        match self.load_source(path) {
            Err(error) if path.is_none() => {
                note(format!("the model cannot be read ({error}); `--source` (in Python, `source`) says where it is"));
                Ok(None)
            }
            scene => scene.map(Some),
        }
    }

    /// The JSON Schema of a report.
    pub fn schema() -> String {
        format!("{:#}", schemars::schema_for!(Self).as_value())
    }
}

fn check_part(part: &PartReport) -> Result<()> {
    part.part_to_world.check()?;
    if part.bounds().magnitude() > crate::limits::COORDINATE {
        return Err(Error::Invalid("a position is too large".into()));
    }
    for fit in &part.fits {
        fit.shapes.iter().try_for_each(|shape| shape.check())?;
        let is_whole = |trace: &crate::Trace| {
            let lengths =
                trace.starts.iter().flat_map(|start| [start.cost.len(), start.volume.len(), start.gradient_norm.len()]);
            trace.winner < trace.starts.len()
                && lengths.chain([trace.learning_rate.len()]).all(|length| length == trace.seconds.len())
        };
        if !fit.trace.as_ref().is_none_or(is_whole) {
            return Err(Error::Invalid("the lists of a trace do not match".into()));
        }
    }
    Ok(())
}
