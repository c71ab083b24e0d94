//! Reports to files that other programs load.

mod colliders;
mod file;
mod mesh;
mod names;
mod records;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use file::Guard;
#[cfg(feature = "cli")]
pub(crate) use file::pause_writing;
pub(crate) use names::{identifier, printable};
pub use records::{Record, records};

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
    }
}

impl Format {
    /// The format that the extension of `path` stands for.
    pub fn of(path: &Path) -> Result<Self> {
        const EXTENSIONS: &[(&str, Format)] = &[
            ("json", Format::Json),
            ("jsonl", Format::Jsonl),
            ("ndjson", Format::Jsonl),
            ("csv", Format::Csv),
            ("obj", Format::Obj),
            ("stl", Format::Stl),
        ];
        let extension = crate::read::extension(path);
        EXTENSIONS.iter().find(|(known, _)| *known == extension).map(|&(_, format)| format).ok_or_else(|| {
            let known: Vec<_> = EXTENSIONS.iter().map(|(extension, _)| format!(".{extension}")).collect();
            Error::option(
                "output",
                path.display(),
                format_args!("a format, or a name ending in one of {}", known.join(" ")),
            )
        })
    }
}

/// How a report is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Output", about = None))]
#[serde(default)]
pub struct ExportOptions {
    /// The format to write [default: by extension]
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true))]
    pub format: Option<Format>,
}

impl ExportOptions {
    /// The format in which `path` will be written.
    pub fn format_of(&self, path: &Path) -> Result<Format> {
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
    let _ = scene;
    let mut export = Export::default();
    let bytes = match options.format_of(path)? {
        Format::Json | Format::Jsonl => (report.to_json() + "\n").into(),
        Format::Csv => records(&report.rows(), Format::Csv, true)?,
        Format::Obj => mesh::obj(&colliders::choose(report, &mut export.notes)),
        Format::Stl => mesh::stl(&colliders::choose(report, &mut export.notes)),
    };
    export.files.push((path.into(), bytes));
    Ok(export)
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
