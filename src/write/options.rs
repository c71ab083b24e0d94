use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Format;
use crate::error::require;
use crate::{Report, Result};

/// How a report is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Output", about = None))]
#[serde(default)]
pub struct ExportOptions {
    /// The format to write [default: by extension]
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true))]
    pub format: Option<Format>,
    /// Weigh what has no mass by its solid, at this many kilograms a cubic metre [default: 1000]
    #[cfg_attr(feature = "cli", arg(long, value_name = "D", conflicts_with = "mass"))]
    pub density: Option<f64>,
    /// The same, at the density that makes the whole model weigh this many kilograms
    #[cfg_attr(feature = "cli", arg(long, value_name = "M"))]
    pub mass: Option<f64>,
    /// Let the model move freely
    #[cfg_attr(feature = "cli", arg(long))]
    pub dynamic: bool,
    /// MJCF: what to call an object's body [default: its part's name, and a code that no other export has]
    #[cfg_attr(feature = "cli", arg(long))]
    pub name: Option<String>,
    /// URDF: write version 1.1 and its <capsule>, which older parsers lack, in place of a cylinder and two spheres
    #[cfg_attr(feature = "cli", arg(long))]
    pub native_capsules: bool,
    /// OBJ: write the model too, and name its shapes UCX_part_00, UBX_, USP_ or UCP_, as Unreal wants
    #[cfg_attr(feature = "cli", arg(long))]
    pub unreal_names: bool,
    /// USD: the length of the file's unit, in metres
    #[cfg_attr(feature = "cli", arg(long, value_name = "METRES", default_value_t = Self::default().meters_per_unit))]
    pub meters_per_unit: f64,
    /// cuRobo: add its `attached_object` link under this link, for planning with something in hand
    #[cfg_attr(feature = "cli", arg(long, value_name = "LINK"))]
    pub attached_object: Option<String>,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self {
            format: None,
            density: None,
            mass: None,
            dynamic: false,
            name: None,
            native_capsules: false,
            unreal_names: false,
            meters_per_unit: 1.0,
            attached_object: None,
        }
    }
}

impl ExportOptions {
    /// The format in which `path` will be written.
    pub fn format_of(&self, path: &Path) -> Result<Format> {
        let amounts = [("meters-per-unit", Some(self.meters_per_unit)), ("density", self.density), ("mass", self.mass)];
        for (name, amount) in amounts {
            if let Some(amount) = amount {
                require((1e-30..=1e30).contains(&amount), name, amount, "a number above zero, from 1e-30 to 1e30")?;
            }
        }
        require(self.mass.and(self.density).is_none(), "mass", "set", "either it or a density")?;
        require(self.name.as_deref() != Some(""), "name", "empty", "some text")?;
        self.format.map_or_else(|| Format::of(path), Ok)
    }

    /// Whether writing `report` in `format` with these options draws on the scene that was fitted.
    pub fn uses_scene(&self, format: Format, report: &Report) -> bool {
        let needs_masses = self.holds_mass(format) && report.needs_model_for_masses();
        format.uses_scene(report) || needs_masses || (format == Format::Obj && self.unreal_names)
    }

    pub(super) fn asks_for_masses(&self) -> bool {
        self.dynamic || self.mass.or(self.density).is_some()
    }

    /// Game engines give a mass only to what moves.
    fn holds_mass(&self, format: Format) -> bool {
        match format {
            Format::Mjcf | Format::Urdf | Format::Usd => true,
            Format::Glb | Format::Godot | Format::Unity => self.dynamic,
            Format::Json | Format::Jsonl | Format::Csv | Format::Obj | Format::Stl | Format::Curobo => false,
        }
    }

    /// A line for each option that is set, but that none of `formats` takes.
    pub(crate) fn ignored_by(&self, formats: &[Format]) -> Vec<String> {
        let options = [
            ("name", self.name.is_some(), Format::Mjcf),
            ("native-capsules", self.native_capsules, Format::Urdf),
            ("unreal-names", self.unreal_names, Format::Obj),
            ("meters-per-unit", self.meters_per_unit != Self::default().meters_per_unit, Format::Usd),
            ("attached-object", self.attached_object.is_some(), Format::Curobo),
        ];
        let ignored = options.into_iter().filter(|(_, is_set, format)| *is_set && !formats.contains(format));
        let mut notes = ignored
            .map(|(flag, _, format)| format!("`--{flag}` is ignored: it is only for {format} output"))
            .collect_vec();
        if !formats.iter().any(|&format| self.holds_mass(format)) {
            if self.dynamic {
                notes
                    .push("`--dynamic` is ignored: it is only for mjcf, urdf, usd, glb, godot and unity output".into());
            }
            if self.mass.or(self.density).is_some() {
                notes.push(
                    "`--mass` and `--density` are ignored: they are only for mjcf, urdf and usd output, and with \
                     `--dynamic` for glb, godot and unity"
                        .into(),
                );
            }
        }
        notes
    }
}
