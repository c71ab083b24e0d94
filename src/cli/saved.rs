//! `snugfit export` and `snugfit plot`, which start from a saved report.

use super::args::{ExportArgs, PlotArgs, SavedArgs};
use super::terminal::Terminal;
use crate::plot::{self, ImageFormat};
use crate::write::{self, Export, Guard};
use crate::{Report, Result, Scene};

/// A saved report, its model if that is wanted and can be read, and the files made from them.
struct Saved {
    report: Report,
    scene: Option<Scene>,
    export: Export,
}

impl Saved {
    fn open(arguments: &SavedArgs, wants_model: impl Fn(&Report) -> bool, terminal: &Terminal) -> Result<Self> {
        arguments.preview.as_deref().map(ImageFormat::require_png).transpose()?;
        let report = Report::load(&arguments.report)?;
        let mut scene = None;
        if wants_model(&report) || arguments.preview.is_some() {
            scene = report.find_source(arguments.source.as_deref(), |note| terminal.note(&note))?;
        }
        let mut export = Export::default();
        if let Some(path) = &arguments.preview {
            export.files.push((path.clone(), plot::preview(&report, scene.as_ref())?));
        }
        Ok(Self { report, scene, export })
    }

    fn save(self, arguments: &SavedArgs) -> Result<()> {
        let mut guard = Guard::of(&self.report, self.scene.as_ref());
        guard.protect([&arguments.report].into_iter().chain(&arguments.source));
        self.export.save(&guard)
    }
}

pub fn export(arguments: &ExportArgs, terminal: &Terminal) -> Result<()> {
    let formats = arguments.output.iter().map(|path| arguments.export.format_of(path)).collect::<Result<Vec<_>>>()?;
    terminal.notes(&arguments.export.ignored_by(&formats));
    let wants_model = |report: &Report| formats.iter().any(|&format| arguments.export.uses_scene(format, report));
    let mut saved = Saved::open(&arguments.saved, wants_model, terminal)?;
    for path in &arguments.output {
        saved.export.extend(write::render(&saved.report, saved.scene.as_ref(), path, &arguments.export)?);
    }
    terminal.notes(&saved.export.notes);
    saved.save(&arguments.saved)
}

pub fn plot(arguments: &PlotArgs, terminal: &Terminal) -> Result<()> {
    let mut saved = Saved::open(&arguments.saved, |_| false, terminal)?;
    let (report, part) = (&saved.report, arguments.part.as_deref());
    if let Some(path) = &arguments.output {
        saved.export.files.push((path.clone(), plot::convergence(report, part, ImageFormat::of(path)?)?));
    }
    if let Some(path) = &arguments.curve {
        saved.export.files.push((path.clone(), plot::curve(report, ImageFormat::of(path)?)?));
    }
    if let Some(path) = &arguments.landscape {
        let scene = saved.scene.insert(report.load_source(arguments.saved.source.as_deref())?);
        saved.export.files.push((path.clone(), plot::landscape(report, scene, part, ImageFormat::of(path)?)?));
    }
    saved.save(&arguments.saved)
}
