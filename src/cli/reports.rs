//! Runs a job on many inputs, and sends each report where the flags say.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::args::{InputArgs, OutputArgs};
use super::batch::{Batch, Output, has_placeholder};
use super::journal::Journal;
use super::resume::{self, Finished};
use super::terminal::{Terminal, defer_signals};
use crate::plot::{self, ImageFormat};
use crate::text::to_settings;
use crate::write::{self, Export, Format};
use crate::{Error, Job, Report, Result, Row, Scene};

/// The JSON line of an input that failed.
pub fn failure_line(input: &Path, error: &Error) -> String {
    serde_json::json!({ "source": input.to_string_lossy(), "error": error.to_string() }).to_string() + "\n"
}

/// Takes out the traces that were only kept for charts.
pub fn drop_traces(report: &mut Report) {
    report.parts.iter_mut().flat_map(|part| &mut part.fits).for_each(|fit| fit.trace = None);
    report.settings.entry("trace").and_modify(|trace| *trace = false.into());
}

/// The settings that a report of this run holds.
pub fn settings_of(input: &InputArgs, job: &impl Job, keep_trace: bool) -> Map<String, Value> {
    let mut settings = to_settings(&input.read);
    settings.extend(to_settings(job));
    settings.entry("trace").and_modify(|trace| *trace = keep_trace.into());
    settings
}

/// A chart that a flag asks for.
pub struct Chart {
    pub flag: &'static str,
    pub path: PathBuf,
    pub draw: fn(&Report, ImageFormat) -> Result<Vec<u8>>,
}

/// All that the flags ask to be written.
struct Outputs<'a> {
    arguments: &'a OutputArgs,
    charts: &'a [Chart],
    keep_trace: bool,
    /// One file for all the inputs.
    journals: Vec<Journal>,
    /// A file for each input.
    files: Vec<&'a Path>,
}

impl<'a> Outputs<'a> {
    fn new(arguments: &'a OutputArgs, charts: &'a [Chart], keep_trace: bool, terminal: &Terminal) -> Result<Self> {
        if let Some(format) = arguments.export.format.filter(|_| arguments.output.is_empty()) {
            return Err(Error::option("format", format, "`-o FILE` with it; `--json` prints reports"));
        }
        for chart in charts {
            ImageFormat::of(&chart.path)?;
        }
        arguments.preview.as_deref().map(ImageFormat::require_png).transpose()?;
        let mut outputs = Self { arguments, charts, keep_trace, journals: Vec::new(), files: Vec::new() };
        let mut formats = Vec::new();
        for path in &arguments.output {
            let format = arguments.export.format_of(path)?;
            if matches!(format, Format::Jsonl | Format::Csv) && !has_placeholder(path) {
                outputs.journals.push(Journal::new(path, format));
            } else {
                outputs.files.push(path);
            }
            formats.push(format);
        }
        terminal.notes(&arguments.export.ignored_by(&formats));
        let has_report = arguments.json || formats.iter().any(|format| matches!(format, Format::Json | Format::Jsonl));
        if keep_trace && !has_report && charts.is_empty() {
            terminal.note("`--trace` is ignored: only a report holds it, from `--json` or `-o FILE.json`");
        }
        Ok(outputs)
    }

    fn planned(&self) -> Vec<Output<'_>> {
        let journals = self.journals.iter().map(|journal| Output::for_all_inputs("output", &journal.path));
        let files = self.files.iter().map(|path| Output::for_each_input("output", path));
        let charts = self.charts.iter().map(|chart| Output::for_each_input(chart.flag, &chart.path));
        let preview = self.arguments.preview.iter().map(|path| Output::for_each_input("preview", path));
        journals.chain(files).chain(charts).chain(preview).collect()
    }

    /// What `--resume` finds done, and the lines of its journal that stay.
    fn resumed(&self, settings: &Map<String, Value>) -> Result<Option<(Finished, Vec<u8>)>> {
        match &self.journals[..] {
            _ if !self.arguments.resume => Ok(None),
            [Journal { format: Format::Jsonl, path, .. }] => resume::read(path, settings).map(Some),
            _ => Err(Error::option("resume", "set", "one `-o FILE.jsonl`, and no .csv output")),
        }
    }

    /// The files of one input. Traces that were only kept for charts leave the report.
    fn render(&self, batch: &Batch, source: &Path, scene: &Scene, report: &mut Report) -> Result<Export> {
        let mut export = Export::default();
        for Chart { path, draw, .. } in self.charts {
            export.files.push((batch.path_for(path, source), draw(report, ImageFormat::of(path)?)?));
        }
        if !self.keep_trace {
            drop_traces(report);
        }
        if let Some(path) = &self.arguments.preview {
            export.files.push((batch.path_for(path, source), plot::preview(report, Some(scene))?));
        }
        for path in &self.files {
            export.extend(write::render(report, Some(scene), &batch.path_for(path, source), &self.arguments.export)?);
        }
        Ok(export)
    }

    /// Adds one input's result to the journals.
    fn record(
        &mut self,
        batch: &Batch,
        source: &Path,
        result: &Result<(Report, Export)>,
        settings: &Map<String, Value>,
    ) -> Result<()> {
        for journal in &mut self.journals {
            match (result, journal.format) {
                (Ok((report, _)), Format::Csv) => journal.append_rows(&report.rows(), &batch.guard)?,
                (Err(error), Format::Csv) => {
                    journal.append_rows(&[Row::failure(&source.to_string_lossy(), error, settings)], &batch.guard)?
                }
                (Ok((report, export)), _) => {
                    let line = resume::line(&journal.path, source, report, export);
                    journal.append(line.as_bytes(), &batch.guard)?
                }
                (Err(error), _) => journal.append(failure_line(source, error).as_bytes(), &batch.guard)?,
            }
        }
        Ok(())
    }
}

pub fn run(
    input: &InputArgs,
    job: &impl Job,
    arguments: &OutputArgs,
    charts: &[Chart],
    keep_trace: bool,
    terminal: &Terminal,
) -> Result<()> {
    job.check().and(input.read.check())?;
    let mut outputs = Outputs::new(arguments, charts, keep_trace, terminal)?;
    let settings = settings_of(input, job, keep_trace);
    let (finished, kept_lines) = outputs.resumed(&settings)?.unzip();
    let mut batch = terminal.batch(input, &outputs.planned(), finished)?;
    if let Some(lines) = kept_lines {
        outputs.journals[0].append(&lines, &batch.guard)?;
        let (done, left) = (batch.already_done, batch.inputs.len());
        let outputs = match batch.own_outputs {
            0 => String::new(),
            count => format!("; their outputs are not read ({count} among the inputs)"),
        };
        terminal.note(&format!("{done} of {} inputs are already done{outputs}", done + left));
    }
    // A batch that streams to a file would only scroll its tables past.
    let prints_tables = outputs.journals.is_empty() || !batch.is_many();
    let inputs = batch.inputs.clone();
    let deliver = |source: &Path, result: Result<(Scene, Report)>| {
        let rendered = result.and_then(|(scene, mut report)| {
            terminal.notes_on(source, &report.notes);
            batch.guard.protect(scene.files.iter().skip(1));
            let export = outputs.render(&batch, source, &scene, &mut report)?;
            terminal.notes_on(source, &export.notes);
            Ok((report, export))
        });
        // Files that the journal does not list would be taken for inputs when the run is resumed.
        let deferred = defer_signals();
        let saved = rendered.and_then(|(report, export)| batch.save(&export).map(|()| (report, export)));
        outputs.record(&batch, source, &saved, &settings)?;
        drop(deferred);
        terminal.tick();
        match saved {
            Ok((report, _)) if arguments.json => terminal.print(&(report.to_json() + "\n")),
            Ok((report, _)) if prints_tables => terminal.print(&format!("{report}\n")),
            Ok(_) => Ok(()),
            Err(error) => {
                terminal.fail(&error);
                if arguments.json { terminal.print(&failure_line(source, &error)) } else { Ok(()) }
            }
        }
    };
    terminal.with_progress(inputs.len(), |control| crate::run_files(&inputs, &input.read, job, control, deliver))
}
