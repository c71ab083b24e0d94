//! `snugfit export` and `snugfit plot`, which start from a saved report.

use std::path::PathBuf;

use super::args::{ExportArgs, PlotArgs, SavedArgs};
use super::terminal::Terminal;
use crate::plot::{self, ImageFormat};
use crate::write::{self, Format, Guard};
use crate::{Report, Result, Scene};

/// A saved report, its model if that is wanted and can be read, and the files made from them.
struct Saved {
    report: Report,
    scene: Option<Scene>,
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Saved {
    fn open(arguments: &SavedArgs, formats: &[Format], terminal: &Terminal) -> Result<Self> {
        arguments.preview.as_deref().map(ImageFormat::require_png).transpose()?;
        let report = Report::load(&arguments.report)?;
        let wants_model = formats.iter().any(|format| format.uses_scene(&report));
        let scene = match wants_model || arguments.preview.is_some() {
            true => report.find_source(arguments.source.as_deref(), |note| terminal.note(&note))?,
            false => None,
        };
        let preview = arguments.preview.iter().map(|path| Ok((path.clone(), plot::preview(&report, scene.as_ref())?)));
        Ok(Self { files: preview.collect::<Result<_>>()?, report, scene })
    }

    fn save(self, arguments: &SavedArgs) -> Result<()> {
        let mut guard = Guard::of(&self.report, self.scene.as_ref());
        guard.protect([&arguments.report].into_iter().chain(&arguments.source));
        guard.save_all(&self.files)
    }
}

pub fn export(arguments: &ExportArgs, terminal: &Terminal) -> Result<()> {
    let formats = arguments.output.iter().map(|path| arguments.export.format_of(path)).collect::<Result<Vec<_>>>()?;
    let mut saved = Saved::open(&arguments.saved, &formats, terminal)?;
    for path in &arguments.output {
        let export = write::render(&saved.report, saved.scene.as_ref(), path, &arguments.export)?;
        export.notes.iter().for_each(|note| terminal.note(note));
        saved.files.extend(export.files);
    }
    saved.save(&arguments.saved)
}

pub fn plot(arguments: &PlotArgs, terminal: &Terminal) -> Result<()> {
    let mut saved = Saved::open(&arguments.saved, &[], terminal)?;
    let (report, part) = (&saved.report, arguments.part.as_deref());
    if let Some(path) = &arguments.output {
        saved.files.push((path.clone(), plot::convergence(report, part, ImageFormat::of(path)?)?));
    }
    if let Some(path) = &arguments.curve {
        saved.files.push((path.clone(), plot::curve(report, ImageFormat::of(path)?)?));
    }
    if let Some(path) = &arguments.landscape {
        let scene = saved.scene.insert(report.load_source(arguments.saved.source.as_deref())?);
        saved.files.push((path.clone(), plot::landscape(report, scene, part, ImageFormat::of(path)?)?));
    }
    saved.save(&arguments.saved)
}
