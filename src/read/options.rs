use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{require, require_count};
use crate::named::named_enum;
use crate::scene::{Split, Up};
use crate::solid::Inside;
use crate::{Result, limits};

named_enum! {
    /// Which of a robot link's geometry is read.
    pub enum Geometry {
        /// Its collision elements
        Collision = "collision",
        /// Its visual elements, or its collision elements if it has none
        Visual = "visual",
    }
}

named_enum! {
    /// The axis that points up in the glTF meshes of a robot.
    pub enum MeshUp {
        /// Turn them to z up, as RViz and Drake do
        Y = "y",
        /// Leave them as they are, as Pinocchio and yourdfpy do
        Z = "z",
    }
}

/// How a file becomes parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Input", about = None))]
#[serde(default)]
pub struct ReadOptions {
    /// How to divide each input into parts [default: links for a robot, bones for a skinned model, else none]
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true))]
    pub split: Option<Split>,
    /// What has an inside, for covers, hulls, grids and masses
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true, default_value_t = Self::default().solid))]
    pub solid: Inside,
    /// Multiply the input's lengths, as by 0.001 from millimetres to metres; other lengths are in the new unit
    #[cfg_attr(feature = "cli", arg(long, value_name = "X", default_value_t = Self::default().scale))]
    pub scale: f64,
    /// The axis that points up; nothing is turned [default: as the format states, or as is usual for it]
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true, value_name = "AXIS"))]
    pub up: Option<Up>,
    /// Only these parts, by name, with * and ?; beside --exclude or --ragdoll, these in any case
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATTERNS", value_delimiter = ','))]
    pub include: Vec<String>,
    /// Leave these parts out; the skin of a bone that is left out goes to its parent
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATTERNS", value_delimiter = ','))]
    pub exclude: Vec<String>,
    /// Reduce a rig to about 11 to 20 bodies, folding in fingers, twist and face bones
    #[cfg_attr(feature = "cli", arg(long))]
    pub ragdoll: bool,
    /// Also enclose each bone's skin in frames sampled from the file's clips
    #[cfg_attr(feature = "cli", arg(long))]
    pub animations: bool,
    /// The most frames to sample from one clip
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().frames))]
    pub frames: usize,
    /// Which geometry of a robot's links to read
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true, default_value_t = Self::default().geometry))]
    pub geometry: Geometry,
    /// The up axis of a robot's glTF meshes [default: z, with a note]
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true, value_name = "AXIS"))]
    pub mesh_up: Option<MeshUp>,
    /// A folder in which to look for a robot's package:// files; may be repeated
    #[cfg_attr(feature = "cli", arg(long, value_name = "FOLDER"))]
    pub package_path: Vec<PathBuf>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            split: None,
            solid: Inside::Auto,
            scale: 1.0,
            up: None,
            include: Vec::new(),
            exclude: Vec::new(),
            ragdoll: false,
            animations: false,
            frames: 240,
            geometry: Geometry::Collision,
            mesh_up: None,
            package_path: Vec::new(),
        }
    }
}

impl ReadOptions {
    /// Refuses options that are out of range or contradict each other.
    pub fn check(&self) -> Result<()> {
        let scales = limits::COORDINATE.recip()..=limits::COORDINATE;
        require(scales.contains(&self.scale), "scale", self.scale, "a number above zero, from 1e-30 to 1e30")?;
        match self.split {
            Some(split) if split != Split::Bones && (self.ragdoll || self.animations) => {
                Err(crate::Error::option("split", split, "bones, with `--ragdoll` or `--animations`"))
            }
            _ => require_count("frames", self.frames, limits::STEPS),
        }
    }
}
