//! What every hull of one part must meet, and how hard to look for them.

use crate::Control;
use crate::control::Task;
use crate::solid::{Plane, Solid};

/// Given to a sheet, in local coordinates, unless the tolerance allows less.
const THICKNESS: f64 = 2e-4;

/// Lengths are in local coordinates.
pub struct Rules<'a> {
    pub solid: &'a Solid,
    /// What it comes apart into, if it does.
    pub islands: Vec<Solid>,
    pub skin_area: f64,
    pub has_sheets: bool,
    pub tolerance: f64,
    pub margin: f64,
    pub most_vertices: usize,
    /// The faces of its convex hull that the part can rest on.
    pub rests: Vec<Plane>,
    pub effort: Effort,
    pub control: &'a Control,
    pub task: Task<'a>,
}

impl Rules<'_> {
    pub fn thickness(&self) -> f64 {
        thickness(self.tolerance)
    }

    pub fn island(&self, index: usize) -> &Solid {
        self.islands.get(index).unwrap_or(self.solid)
    }
}

pub fn thickness(tolerance: f64) -> f64 {
    THICKNESS.min(tolerance / 4.0)
}

/// Each of these trades time for tightness. At an effort of one they are set where doubling one gains a few percent.
#[derive(Clone, Copy)]
pub struct Effort {
    /// Vertices in the wireframe on which a cut is tried.
    pub sketch_points: usize,
    /// Points between which chords are drawn, and points at which a hull is probed.
    pub chord_ends: usize,
    pub probes: usize,
    /// Planes of each family whose hulls are built.
    pub candidates: usize,
    /// Steps of descent on a border. A first cut gets a third of them.
    pub steps: usize,
    /// Cuts for each hull that is wanted, before pieces are joined again.
    pub cuts_per_hull: f64,
    /// Rounds in which each hull redraws its border with one neighbour.
    pub rounds: usize,
    /// Attempts to do without a hull that may fail, for each ten hulls.
    pub failures: usize,
    /// Such attempts in all, which bounds the time of a part that needs hundreds of hulls.
    pub attempts: usize,
    /// How far an outline may be from the exact hull, and a reported protrusion from the truth, as shares of that.
    pub outline_slack: f64,
    pub protrusion_slack: f64,
    /// Under a cap, the protrusion is not measured below this length.
    pub finest_protrusion: f64,
    /// Rounds of descent on a hull that had too many vertices.
    pub shrinking_rounds: usize,
}

impl Effort {
    pub fn new(effort: f64) -> Self {
        let scaled = |usual: f64, exponent: f64| (usual * effort.powf(exponent)).round() as usize;
        // What only refines is gone at the least effort.
        let refining = |usual: f64, exponent: f64| scaled(usual * (1.0 + effort.log10()).min(1.0), exponent);
        Self {
            sketch_points: scaled(300.0, 0.4).min(1000),
            chord_ends: scaled(64.0, 0.2),
            probes: scaled(32.0, 0.3),
            candidates: scaled(3.0, 0.4),
            steps: refining(9.0, 0.4),
            cuts_per_hull: 2.0 + 1.125 * effort.log10(),
            rounds: refining(6.0, 0.6),
            failures: refining(4.0, 1.0),
            attempts: scaled(64.0, 1.0),
            outline_slack: 0.015 / effort.powf(0.6),
            protrusion_slack: 0.04 / effort.min(2.0),
            finest_protrusion: 0.08 * (-effort.log10()).max(0.0),
            shrinking_rounds: refining(4.0, 0.3),
        }
    }
}
