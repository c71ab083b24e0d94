//! Reports to files that other programs load.

mod colliders;
mod curobo;
mod glb;
mod godot;
mod grid;
mod hull_files;
mod mesh;
mod mjcf;
mod names;
mod records;
mod stand_ins;
mod unity;
mod unreal;
mod urdf;
mod usd;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use crate::files::Guard;
pub use grid::{GridFormat, render_field};
pub use records::{Record, records};

use crate::mechanism::{Body, Mechanism};
use crate::named::named_enum;
use crate::{Error, Report, Result, Scene, Up};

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
        Self { format: None, native_capsules: false, unreal_names: false, meters_per_unit: 1.0, attached_object: None }
    }
}

impl ExportOptions {
    /// The format in which `path` will be written.
    pub fn format_of(&self, path: &Path) -> Result<Format> {
        let unit = self.meters_per_unit;
        crate::error::require(unit > 0.0 && unit.is_finite(), "meters-per-unit", unit, "a number above zero")?;
        self.format.map_or_else(|| Format::of(path), Ok)
    }

    /// Whether writing `report` in `format` with these options draws on the scene that was fitted.
    pub fn uses_scene(&self, format: Format, report: &Report) -> bool {
        format.uses_scene(report) || (format == Format::Obj && self.unreal_names)
    }

    /// A line for each option that is set, but that none of `formats` takes.
    pub(crate) fn ignored_by(&self, formats: &[Format]) -> Vec<String> {
        let options = [
            ("native-capsules", self.native_capsules, Format::Urdf),
            ("unreal-names", self.unreal_names, Format::Obj),
            ("meters-per-unit", self.meters_per_unit != Self::default().meters_per_unit, Format::Usd),
            ("attached-object", self.attached_object.is_some(), Format::Curobo),
        ];
        let ignored = options.into_iter().filter(|(_, is_set, format)| *is_set && !formats.contains(format));
        ignored.map(|(flag, _, format)| format!("`--{flag}` is ignored: it is only for {format} output")).collect()
    }
}

/// The files that one export makes, not yet saved.
#[derive(Clone, Debug, Default)]
pub struct Export {
    /// Each path with its contents. The file that was asked for is last.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// What had to change for the target, for the user to read.
    pub notes: Vec<String>,
    /// What an earlier export to the same path made. Those that `files` does not replace are removed.
    pub stale: Vec<PathBuf>,
}

impl Export {
    /// Takes on the files and notes of `other`, to save them all together.
    pub fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.notes.extend(other.notes);
        self.stale.extend(other.stale);
    }

    /// Saves all the files or none, and then removes the stale ones.
    pub fn save(&self, guard: &Guard) -> Result<()> {
        guard.save_all(&self.files)?;
        let saved: foldhash::HashSet<&PathBuf> = self.files.iter().map(|(path, _)| path).collect();
        self.stale.iter().filter(|path| !saved.contains(path)).try_for_each(|path| guard.remove(path))
    }
}

/// Makes the files for `path` in memory. Some formats also need the `scene` that was fitted.
pub fn render(report: &Report, scene: Option<&Scene>, path: &Path, options: &ExportOptions) -> Result<Export> {
    let mut export = Export::default();
    let notes = &mut export.notes;
    let bytes = match options.format_of(path)? {
        Format::Json | Format::Jsonl => (report.to_json() + "\n").into(),
        Format::Csv => records(&report.rows(), Format::Csv, true)?,
        Format::Obj if options.unreal_names => unreal::write(&unreal::TARGET.bodies(report, notes), scene, notes),
        Format::Obj => {
            let bodies = mesh::OBJ.bodies(report, notes);
            mesh::obj(&bodies, mesh::world_meshes(&bodies, &mesh::OBJ, notes))
        }
        Format::Stl => mesh::stl(mesh::world_meshes(&mesh::STL.bodies(report, notes), &mesh::STL, notes)),
        Format::Mjcf => {
            let bodies = mjcf::TARGET.bodies(report, notes);
            mjcf::write(&mechanism(report, scene, &bodies)?, stands_along(report), notes).into()
        }
        Format::Urdf => {
            let bodies = urdf::TARGET.bodies(report, notes);
            urdf::write(&mechanism(report, scene, &bodies)?, path, options, &mut export).into()
        }
        Format::Glb => glb::write(&glb::TARGET.bodies(report, notes), scene)?,
        Format::Usd => usd::write(&usd::TARGET.bodies(report, notes), report.up, options.meters_per_unit, notes).into(),
        Format::Godot => godot::write(&godot::TARGET.bodies(report, notes)).into(),
        Format::Unity => {
            export.files.push((path.with_file_name(unity::SCRIPT_PATH), unity::SCRIPT.into()));
            unity::write(&unity::TARGET.bodies(report, notes)).into()
        }
        Format::Curobo => {
            let bodies = curobo::TARGET.bodies(report, notes);
            curobo::write(&mechanism(report, scene, &bodies)?, options.attached_object.as_deref())?.into()
        }
    };
    export.files.push((path.into(), bytes));
    Ok(export)
}

/// The up axis in a simulation. What is merely usual for a mesh format is too weak a reason to turn gravity.
fn stands_along(report: &Report) -> Up {
    let is_stated = report.settings.get("up").is_some_and(|up| !up.is_null());
    let is_character = report.parts.iter().any(|part| part.joint.is_some());
    if is_stated || is_character { report.up } else { Up::Z }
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
    export.save(&Guard::of(report, scene))?;
    Ok([options.ignored_by(&[options.format_of(path.as_ref())?]), export.notes].concat())
}
