use serde::{Deserialize, Serialize};

use crate::error::{require, require_count};
use crate::{Length, Result, limits};

/// How closely hulls must follow the solid, and how many there may be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Decompose", about = None))]
#[serde(default)]
pub struct DecomposeOptions {
    /// No point of any hull is farther than this from the solid, as 0.005 or 2%
    /// [default: 2%, or a tenth of a slender part's width]
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    pub tolerance: Option<Length>,
    /// At most this many hulls for each part; it wins over the tolerance
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_hulls: Option<usize>,
    /// Share at most this many hulls among the parts of each input, where they help most; it wins over the tolerance
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub budget: Option<usize>,
    /// At most this many vertices in each hull
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().max_vertices))]
    pub max_vertices: usize,
    /// Grow every hull by this skin width, on top of the tolerance
    #[cfg_attr(feature = "cli", arg(long, value_name = "T", default_value_t = Self::default().margin))]
    pub margin: Length,
    /// Keep every hull above the model's lowest point, but for its margin
    #[cfg_attr(feature = "cli", arg(long))]
    pub upright: bool,
    /// How long to search, from 0.1, which suits an editor, to 100
    #[cfg_attr(feature = "cli", arg(long, value_name = "X", default_value_t = Self::default().effort))]
    pub effort: f64,
    /// Also measure fewer hulls, for a chart of excess against count
    #[cfg_attr(feature = "cli", arg(skip))]
    pub curve: bool,
}

impl Default for DecomposeOptions {
    fn default() -> Self {
        Self {
            tolerance: None,
            max_hulls: None,
            budget: None,
            max_vertices: 64,
            margin: Length::Units(0.0),
            upright: false,
            effort: 1.0,
            curve: false,
        }
    }
}

impl DecomposeOptions {
    /// Refuses options that are out of range.
    pub fn check(&self) -> Result<()> {
        self.tolerance.map_or(Ok(()), |tolerance| tolerance.check("tolerance", false))?;
        self.margin.check("margin", true)?;
        require((0.1..=100.0).contains(&self.effort), "effort", self.effort, "0.1 to 100")?;
        self.budget.map_or(Ok(()), |budget| require_count("budget", budget, limits::BUDGET))?;
        self.max_hulls.map_or(Ok(()), |most| require_count("max-hulls", most, limits::HULLS))?;
        let expected = format_args!("4 to {}", limits::HULL_VERTICES);
        require((4..=limits::HULL_VERTICES).contains(&self.max_vertices), "max-vertices", self.max_vertices, expected)
    }
}
