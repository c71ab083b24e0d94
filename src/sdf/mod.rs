//! Signed distance grids: exact at every node, and one look-up anywhere else.

mod baker;
mod field;
mod grid;
mod nearest;
mod npz;
mod wanted;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use baker::Baker;
pub use field::Field;
pub use grid::{Grid, Sample};

use crate::error::require;
use crate::{Control, Error, Result, Scene, limits};

/// The grids to bake.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Grid", about = None))]
#[serde(default)]
pub struct SdfOptions {
    /// Nodes along the longest side of each part, padding included
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().resolution))]
    pub resolution: usize,
    /// Also store the direction away from the surface at each node
    #[cfg_attr(feature = "cli", arg(long))]
    pub gradient: bool,
}

impl Default for SdfOptions {
    fn default() -> Self {
        Self { resolution: 64, gradient: false }
    }
}

impl SdfOptions {
    /// Refuses a resolution that is out of range.
    pub fn check(&self) -> Result<()> {
        require(
            (4..=limits::RESOLUTION).contains(&self.resolution),
            "resolution",
            self.resolution,
            format_args!("4 to {}", limits::RESOLUTION),
        )
    }

    /// Refuses grids of these dimensions if they would take too much memory.
    fn check_memory(&self, dimensions: impl Iterator<Item = [usize; 3]>) -> Result<()> {
        let bytes =
            dimensions.map(|nodes| nodes.iter().product::<usize>()).sum::<usize>() * if self.gradient { 16 } else { 4 };
        let [needed, limit] = [bytes, limits::GRID_BYTES].map(|bytes| bytes as f64 / f64::from(1 << 30));
        let refusal = || {
            Error::option(
                "resolution",
                self.resolution,
                format_args!("less: it needs {needed:.1} GiB of grids, and the limit is {limit} GiB"),
            )
        };
        if needed <= limit { Ok(()) } else { Err(refusal()) }
    }
}

/// Bakes one grid for each part of a scene, in that part's frame.
///
/// A bone's grid measures the distance to the whole character, so it has no wall or gap at its joints.
pub fn bake(scene: &Scene, options: &SdfOptions, control: &Control) -> Result<Field> {
    options.check()?;
    scene.check()?;
    options.check_memory(scene.parts.iter().map(|part| grid::layout(&part.mesh.bounds(), options.resolution).2))?;
    control.plan(scene.parts.len(), 1);
    let body = scene.whole_skin().map(|skin| Baker::with_inside(&skin, scene.parts[0].inside)).transpose()?;
    let bake_part = |part: &crate::Part| {
        let _task = control.task();
        let mut grid = Grid::around(&part.mesh.bounds(), options)?;
        match &body {
            Some(body) => body.bake_posed(&mut grid, &part.part_to_world, &mut Default::default(), control)?,
            None => Baker::with_inside(&part.mesh, part.inside)?.bake_posed(
                &mut grid,
                &Default::default(),
                &mut Default::default(),
                control,
            )?,
        }
        Ok((part.name.clone(), part.part_to_world, grid))
    };
    Ok(Field::new(scene.parts.par_iter().map(bake_part).collect::<Result<_>>()?))
}

/// [`bake`], with no handle to watch or cancel it by.
pub fn sdf(scene: &Scene, options: &SdfOptions) -> Result<Field> {
    bake(scene, options, &Control::default())
}
