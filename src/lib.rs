//! The tightest collision shapes for a mesh, point cloud, skinned character or robot, with proof.
//!
//! ```
//! use snugfit::{FitOptions, Kind, Mesh, Point, Scene, Split};
//!
//! let points = (0..100).map(|i| f64::from(i) * 0.3).map(|t| Point::new(t.cos(), t.sin(), t / 5.0));
//! let scene = Scene::from_mesh("helix", Mesh::from_points(points.collect())?, Split::None)?;
//! let report = snugfit::fit(&scene, &FitOptions::of(Kind::Capsule))?;
//! let fit = &report.parts[0].fits[0];
//! assert!(fit.encloses && fit.volume <= 1.01 * fit.lower_bound.unwrap());
//! # Ok::<(), snugfit::Error>(())
//! ```
//!
//! Data flows one way: [`load`] makes a [`Scene`] of [`Part`]s, a [`Job`] turns those into a
//! [`Report`] of [`Fit`]s, and [`write`](mod@write) and `plot` read the report.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod control;
mod cover;
mod decompose;
pub mod descent;
mod error;
mod files;
mod fit;
mod geom;
mod job;
pub mod limits;
mod mechanism;
mod named;
#[cfg(feature = "plot")]
pub mod plot;
mod probe;
#[cfg(feature = "python")]
mod python;
pub mod query;
mod read;
mod report;
mod scene;
pub mod sdf;
mod shape;
mod solid;
mod text;
pub mod write;

pub use control::Control;
pub use decompose::DecomposeOptions;
pub use descent::{Backend, DescentOptions};
pub use error::{Error, Result};
pub use fit::FitOptions;
pub use geom::{Aabb, Matrix, Mesh, Point, Pose, Vector};
pub use job::{CompareOptions, Job, compare, decompose, fit, run_files};
pub use mechanism::FalseCollisions;
pub use named::Length;
pub use probe::{Answer, Probe, Target};
pub use read::{Geometry, MeshUp, ReadOptions, find_inputs, load};
pub use report::{
    CurvePoint, Fit, Method, PartReport, Proof, Report, Row, SCHEMA_VERSION, SolidReport, Stage, StartTrace, Stop,
    Trace, TraceRow,
};
pub use scene::{Part, Scene, Split, Up};
pub use sdf::{Field, Grid, SdfOptions, sdf};
pub use shape::{Capsule, Convex, Cuboid, Cylinder, Hull, Kind, Shape, Sphere};
pub use solid::{Inside, MassProperties};
