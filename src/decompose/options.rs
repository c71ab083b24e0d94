use serde::{Deserialize, Serialize};

use crate::error::{require, require_count};
use crate::{Length, Result, limits};

/// How closely hulls must follow the solid, and how many there may be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Decompose", about = None))]
#[serde(default)]
pub struct DecomposeOptions {
    /// No point of any hull is farther than this from the solid, as 0.005 or 2%
    #[cfg_attr(feature = "cli", arg(long, value_name = "T", default_value_t = Self::default().tolerance))]
    pub tolerance: Length,
    /// At most this many hulls for each part; it wins over the tolerance
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_hulls: Option<usize>,
    /// At most this many vertices in each hull
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().max_vertices))]
    pub max_vertices: usize,
    /// Grow every hull by this skin width, on top of the tolerance
    #[cfg_attr(feature = "cli", arg(long, value_name = "T", default_value_t = Self::default().margin))]
    pub margin: Length,
}

impl Default for DecomposeOptions {
    fn default() -> Self {
        Self { tolerance: Length::Percent(2.0), max_hulls: None, max_vertices: 64, margin: Length::Units(0.0) }
    }
}

impl DecomposeOptions {
    /// Refuses options that are out of range.
    pub fn check(&self) -> Result<()> {
        self.tolerance.check("tolerance", false).and(self.margin.check("margin", true))?;
        self.max_hulls.map_or(Ok(()), |most| require_count("max-hulls", most, limits::HULLS))?;
        let expected = format_args!("4 to {}", limits::HULL_VERTICES);
        require((4..=limits::HULL_VERTICES).contains(&self.max_vertices), "max-vertices", self.max_vertices, expected)
    }
}
