//! Reports to files that other programs load.

mod colliders;
mod curobo;
mod glb;
mod godot;
mod grid;
mod mesh;
mod mjcf;
mod names;
mod records;
mod unity;
mod urdf;
mod usd;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use crate::files::Guard;
pub use grid::{GridFormat, render_field};
pub use records::{Record, records};

use crate::mechanism::{Body, Mechanism};
use crate::named::named_enum;
use crate::{Error, Report, Result, Scene};

named_enum! {
    /// A format that a report can be written in.
    pub enum Format {
        /// The report (.json)
        Json = "json",
        /// One report a line (.jsonl)
        Jsonl = "jsonl",
        /// One row for each fit (.csv)
        Csv = "csv",
        /// Meshes that enclose, one object for each shape (.obj)
        Obj = "obj",
        /// The same meshes, in binary (.stl)
        Stl = "stl",
        /// A MuJoCo model (.xml, .mjcf)
        Mjcf = "mjcf",
        /// The robot with new collisions, or a new one (.urdf)
        Urdf = "urdf",
        /// See-through shapes over the model, with KHR_implicit_shapes colliders (.glb)
        Glb = "glb",
        /// USD Physics (.usda)
        Usd = "usd",
        /// A Godot 4 scene (.tscn)
        Godot = "godot",
        /// Colliders for Unity, with an editor script beside them (.unity.json)
        Unity = "unity",
        /// cuRobo's spheres (.yml, .yaml)
        Curobo = "curobo",
    }
}

impl Format {
    /// The format that the extension of `path` stands for.
    pub fn of(path: &Path) -> Result<Self> {
        const EXTENSIONS: &[(&str, Format)] = &[
            ("unity.json", Format::Unity),
            ("json", Format::Json),
            ("jsonl", Format::Jsonl),
            ("ndjson", Format::Jsonl),
            ("csv", Format::Csv),
            ("obj", Format::Obj),
            ("stl", Format::Stl),
            ("xml", Format::Mjcf),
            ("mjcf", Format::Mjcf),
            ("urdf", Format::Urdf),
            ("glb", Format::Glb),
            ("usda", Format::Usd),
            ("tscn", Format::Godot),
            ("yml", Format::Curobo),
            ("yaml", Format::Curobo),
        ];
        let name = path.to_string_lossy().to_lowercase();
        EXTENSIONS.iter().find(|(known, _)| name.ends_with(&format!(".{known}"))).map(|&(_, format)| format).ok_or_else(
            || {
                let known: Vec<_> = EXTENSIONS.iter().map(|(extension, _)| format!(".{extension}")).collect();
                Error::option(
                    "output",
                    path.display(),
                    format_args!("a format, or a name ending in one of {}", known.join(" ")),
                )
            },
        )
    }

    /// Whether writing `report` in this format draws on the scene that was fitted.
    pub fn uses_scene(self, report: &Report) -> bool {
        self == Self::Glb || (report.is_of_robot() && matches!(self, Self::Mjcf | Self::Urdf | Self::Curobo))
    }
}

/// How a report is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Output", about = None))]
#[serde(default)]
pub struct ExportOptions {
    /// The format to write [default: by extension]
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true))]
    pub format: Option<Format>,
    /// URDF: write <capsule>, which many parsers drop, in place of a cylinder and two spheres
    #[cfg_attr(feature = "cli", arg(long))]
    pub native_capsules: bool,
    /// OBJ: name the objects UCX_part_00, as Unreal wants for collision hulls
    #[cfg_attr(feature = "cli", arg(long))]
    pub unreal_names: bool,
    /// USD: the length of the file's unit, in metres
    #[cfg_attr(feature = "cli", arg(long, value_name = "METRES", default_value_t = Self::default().meters_per_unit))]
    pub meters_per_unit: f64,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { format: None, native_capsules: false, unreal_names: false, meters_per_unit: 1.0 }
    }
}

impl ExportOptions {
    /// The format in which `path` will be written.
    pub fn format_of(&self, path: &Path) -> Result<Format> {
        let unit = self.meters_per_unit;
        crate::error::require(unit > 0.0 && unit.is_finite(), "meters-per-unit", unit, "a number above zero")?;
        self.format.map_or_else(|| Format::of(path), Ok)
    }
}

/// The files that one export makes, not yet saved.
#[derive(Clone, Debug, Default)]
pub struct Export {
    /// Each path with its contents. The file that was asked for is last.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// What had to change for the target, for the user to read.
    pub notes: Vec<String>,
}

/// Makes the files for `path` in memory. Some formats also need the `scene` that was fitted.
pub fn render(report: &Report, scene: Option<&Scene>, path: &Path, options: &ExportOptions) -> Result<Export> {
    let mut export = Export::default();
    let notes = &mut export.notes;
    let bytes = match options.format_of(path)? {
        Format::Json | Format::Jsonl => (report.to_json() + "\n").into(),
        Format::Csv => records(&report.rows(), Format::Csv, true)?,
        Format::Obj => mesh::obj(&mesh::OBJ.bodies(report, notes), options.unreal_names),
        Format::Stl => mesh::stl(&mesh::STL.bodies(report, notes)),
        Format::Mjcf => mjcf::write(&mechanism(report, scene, &mjcf::TARGET.bodies(report, notes))?, notes).into(),
        Format::Urdf => {
            urdf::write(&mechanism(report, scene, &urdf::TARGET.bodies(report, notes))?, path, options, &mut export)
                .into()
        }
        Format::Glb => glb::write(&glb::TARGET.bodies(report, notes), scene)?,
        Format::Usd => usd::write(&usd::TARGET.bodies(report, notes), report.up, options.meters_per_unit).into(),
        Format::Godot => godot::write(&godot::TARGET.bodies(report, notes)).into(),
        Format::Unity => {
            export.files.push((path.with_file_name(unity::SCRIPT_PATH), unity::SCRIPT.into()));
            unity::write(&unity::TARGET.bodies(report, notes)).into()
        }
        Format::Curobo => curobo::write(&mechanism(report, scene, &curobo::TARGET.bodies(report, notes))?).into(),
    };
    export.files.push((path.into(), bytes));
    Ok(export)
}

/// The robot that was fitted, or a mechanism made up for the parts of any other model.
fn mechanism<'a>(report: &Report, scene: Option<&'a Scene>, bodies: &'a [Body<'a>]) -> Result<Mechanism<'a>> {
    if let Some(robot) = scene.and_then(|scene| scene.robot.as_ref()) {
        return Mechanism::of_robot(robot, bodies);
    }
    if report.is_of_robot() {
        let source = &report.source;
        return Err(Error::Invalid(format!("this format needs the robot itself, {source}; give it with `--source`")));
    }
    let name = Path::new(&report.source).file_stem().unwrap_or_default().to_string_lossy();
    Ok(Mechanism::of_parts(&name, bodies))
}

impl Guard {
    /// Protects a report's source, and every file that its scene was read from.
    pub fn of(report: &Report, scene: Option<&Scene>) -> Self {
        let mut guard = Self::default();
        guard.protect([&report.source]);
        // A robot's meshes are in formats that need no scene to be written.
        let is_unread_robot = scene.is_none() && crate::files::extension(report.source.as_ref()) == "urdf";
        let robot = is_unread_robot.then(|| report.load_source(None).ok()).flatten();
        guard.protect(scene.or(robot.as_ref()).iter().flat_map(|scene| &scene.files));
        guard
    }
}

/// Writes a report whole or not at all, and never over its source. Returns [`Export::notes`].
pub fn save(
    report: &Report,
    scene: Option<&Scene>,
    path: impl AsRef<Path>,
    options: &ExportOptions,
) -> Result<Vec<String>> {
    let export = render(report, scene, path.as_ref(), options)?;
    Guard::of(report, scene).save_all(&export.files)?;
    Ok(export.notes)
}
