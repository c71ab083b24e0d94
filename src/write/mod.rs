//! Reports to files that other programs load.

mod colliders;
mod curobo;
mod glb;
mod godot;
mod grid;
mod hull_files;
mod masses;
mod mesh;
mod mjcf;
mod names;
mod objects;
mod options;
mod records;
mod stand_ins;
mod unity;
mod unreal;
mod urdf;
mod usd;

use std::path::{Path, PathBuf};

pub use crate::files::Guard;
pub use grid::{GridFormat, render_field};
pub use options::ExportOptions;
pub use records::{Record, records};

use crate::named::named_enum;
use crate::{Error, Report, Result, Scene};
use objects::{Frame, Objects};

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
        matches!(self, Self::Glb | Self::Mjcf | Self::Urdf) || (self == Self::Curobo && report.is_of_robot())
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
        let new_notes: Vec<String> = other.notes.into_iter().filter(|note| !self.notes.contains(note)).collect();
        self.notes.extend(new_notes);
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
    let objects = Objects { report, scene, options };
    let model_of = |name: &str| Some(&scene?.parts.iter().find(|part| part.name == name)?.mesh);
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
            let bodies = objects.weighed(&mjcf::TARGET, 1.0, notes)?;
            let mechanism = objects.mechanism(&bodies)?;
            notes.extend(mechanism.notes_on_blind_pairs(model_of));
            mjcf::write(&mechanism, objects.stands_along(), path, options, notes).into()
        }
        Format::Urdf => {
            let bodies = objects.for_urdf(&urdf::TARGET, notes)?;
            urdf::write(&objects.mechanism(&bodies)?, path, options, &mut export).into()
        }
        Format::Glb => glb::write(&objects.rigid(&glb::TARGET, Frame::OfPart, 1.0, notes)?)?,
        Format::Usd => usd::write(&objects, notes)?.into(),
        Format::Godot => godot::write(&objects.rigid(&godot::TARGET, Frame::Principal, 1.0, notes)?).into(),
        Format::Unity => {
            export.files.push((path.with_file_name(unity::SCRIPT_PATH), unity::SCRIPT.into()));
            unity::write(&objects.rigid(&unity::TARGET, Frame::OfPart, 1.0, notes)?).into()
        }
        Format::Curobo => {
            let bodies = curobo::TARGET.bodies(report, notes);
            let mechanism = objects.mechanism(&bodies)?;
            notes.extend(mechanism.notes_on_blind_pairs(model_of));
            curobo::write(&mechanism, options.attached_object.as_deref())?.into()
        }
    };
    export.files.push((path.into(), bytes));
    Ok(export)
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
