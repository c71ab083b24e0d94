//! What a report says of a part's solid.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geom::cloud::Normalization;
use crate::geom::triangle;
use crate::solid::{Body, MassProperties};

/// How a part's solid was understood, and what it weighs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SolidReport {
    #[serde(flatten)]
    pub mass: MassProperties,
    /// Patches of surface that were taken to have no inside.
    pub sheets: usize,
    /// Their area, counting one side.
    pub sheet_area: f64,
    /// Openings in the rest, once cracks are closed.
    pub holes: usize,
    /// Across those, covers and hulls follow the solid's boundary to this distance, which their protrusion includes.
    /// Null for single shapes, which enclose the convex hull.
    pub accuracy: Option<f64>,
}

impl SolidReport {
    /// `body` and `accuracy` are in the local coordinates of `units`. `None` for a part with no area.
    pub(crate) fn new(body: &Body, units: Normalization, accuracy: Option<f64>) -> Option<Self> {
        let sheet_area = body.sheets().fold(0.0, |area, face| area + triangle::normal(&face).norm() / 2.0);
        Some(Self {
            mass: body.weigh(units)?,
            sheets: body.shell.sheets,
            sheet_area: sheet_area * units.scale.powi(2),
            holes: body.winding.rims().loops().len(),
            accuracy: accuracy.map(|accuracy| accuracy * units.scale),
        })
    }
}
