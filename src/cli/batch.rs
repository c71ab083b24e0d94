//! Runs a job on many inputs, and sends each report where the flags say.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Map, Value};

use super::args::{InputArgs, OutputArgs};
use super::journal::Journal;
use super::terminal::Terminal;
use crate::error::require;
use crate::named::UniqueNames;
use crate::plot::{self, ImageFormat};
use crate::text::to_settings;
use crate::write::{self, Format, Guard};
use crate::{Error, Job, Report, Result, Row, Scene};

const PLACEHOLDER: &str = "{name}";

/// The inputs of a run, and where the files that each one makes will go.
pub struct Batch {
    pub inputs: Vec<PathBuf>,
    pub guard: Guard,
    names: HashMap<PathBuf, String>,
    is_many: bool,
}

impl Batch {
    /// `outputs` are all the paths that the run may write.
    pub fn new<'a>(arguments: &InputArgs, outputs: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        let outputs = outputs.into_iter().collect_vec();
        if let Some(repeated) = outputs.iter().duplicates().next() {
            return Err(Error::option("output", repeated.display(), "a different name for each output"));
        }
        let inputs = crate::find_inputs(&arguments.inputs);
        let mut batch = Self { is_many: inputs.len() > 1, inputs, guard: Guard::default(), names: HashMap::new() };
        if !outputs.is_empty() {
            // Numbered without regard to letter case, which some file systems ignore.
            let mut taken = UniqueNames::default();
            let mut name = |input: &PathBuf| {
                let stem = input.file_stem().unwrap_or_default().to_string_lossy();
                // As the name of a folder, dots alone would lead out of it.
                let stem = if stem.chars().all(|c| c == '.') { format!("_{stem}") } else { stem.into() };
                let lower = stem.to_lowercase();
                format!("{stem}{}", &taken.claim(&lower)[lower.len()..])
            };
            batch.names = batch.inputs.iter().map(|input| (input.clone(), name(input))).collect();
            batch.guard.protect(&batch.inputs);
            // One input's results are written before a later one is read.
            let later = batch.inputs.iter().filter(|_| batch.is_many);
            batch.guard.protect(later.flat_map(|input| crate::read::named_files(input, &arguments.read)));
            outputs.into_iter().try_for_each(|output| batch.guard.resolve(output).map(drop))?;
        }
        Ok(batch)
    }

    /// Refuses a path that several inputs would all write to.
    pub fn require_own_file(&self, flag: &'static str, path: &Path) -> Result<()> {
        let expected = "{name} in the path, since there are several inputs (or, for reports, a .jsonl file)";
        require(!self.is_many || has_placeholder(path), flag, path.display(), expected)
    }

    /// `path` with the name of `input` filled in.
    pub fn path_for(&self, path: &Path, input: &Path) -> PathBuf {
        match self.names.get(input).filter(|_| has_placeholder(path)) {
            Some(name) => path.to_string_lossy().replace(PLACEHOLDER, name).into(),
            None => path.into(),
        }
    }
}

fn has_placeholder(path: &Path) -> bool {
    path.to_string_lossy().contains(PLACEHOLDER)
}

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

/// Draws a chart of a report.
pub type Chart = fn(&Report, ImageFormat) -> Result<Vec<u8>>;

/// `charts` are each a flag, its path and what it draws.
pub fn run(
    input: &InputArgs,
    job: &impl Job,
    output: &OutputArgs,
    charts: &[(&'static str, PathBuf, Chart)],
    keep_trace: bool,
    terminal: &Terminal,
) -> Result<()> {
    job.check().and(input.read.check())?;
    let preview = output.preview.as_deref();
    let mut batch = Batch::new(
        input,
        output.output.iter().map(PathBuf::as_path).chain(charts.iter().map(|chart| &*chart.1)).chain(preview),
    )?;
    let (mut journals, mut files) = (Vec::new(), Vec::new());
    for path in &output.output {
        match output.export.format_of(path)? {
            format @ (Format::Jsonl | Format::Csv) if !has_placeholder(path) => {
                journals.push(Journal::new(path, format))
            }
            _ => files.push(batch.require_own_file("output", path).map(|()| path)?),
        }
    }
    if let Some(format) = output.export.format.filter(|_| output.output.is_empty()) {
        return Err(Error::option("format", format, "`-o FILE` with it; `--json` prints reports"));
    }
    charts
        .iter()
        .try_for_each(|(flag, path, _)| batch.require_own_file(flag, path).and(ImageFormat::of(path).map(drop)))?;
    preview
        .map_or(Ok(()), |path| batch.require_own_file("preview", path).and(ImageFormat::require_png(path).map(drop)))?;

    let settings = settings_of(input, job, keep_trace);
    if output.resume {
        let [journal @ Journal { format: Format::Jsonl, .. }] = &mut journals[..] else {
            return Err(Error::option("resume", "set", "one `-o FILE.jsonl`, and no .csv output"));
        };
        let (done, before) = (journal.resume(&settings, &batch.guard)?, batch.inputs.len());
        batch.inputs.retain(|input| !done.contains(&*input.to_string_lossy()));
        terminal.note(&format!("{} of {before} inputs are already done", before - batch.inputs.len()));
    }

    let save_files = |batch: &Batch, source: &Path, scene: &Scene, report: &mut Report| {
        let mut made = Vec::new();
        for (_, path, chart) in charts {
            made.push((batch.path_for(path, source), chart(report, ImageFormat::of(path)?)?));
        }
        if !keep_trace {
            drop_traces(report);
        }
        if let Some(path) = preview {
            made.push((batch.path_for(path, source), plot::preview(report, Some(scene))?));
        }
        for path in &files {
            let export = write::render(report, Some(scene), &batch.path_for(path, source), &output.export)?;
            export.notes.iter().for_each(|note| terminal.note(note));
            made.extend(export.files);
        }
        batch.guard.save_all(&made)
    };
    let inputs = std::mem::take(&mut batch.inputs);
    let deliver = |source: &Path, result: Result<(Scene, Report)>| {
        let result = result.and_then(|(scene, mut report)| {
            batch.guard.protect(scene.files.iter().skip(1));
            save_files(&batch, source, &scene, &mut report).map(|()| report)
        });
        let line =
            || result.as_ref().map_or_else(|error| failure_line(source, error), |report| report.to_json() + "\n");
        for journal in &mut journals {
            match (&result, journal.format) {
                (Ok(report), Format::Csv) => journal.append_rows(&report.rows(), &batch.guard)?,
                (Err(error), Format::Csv) => {
                    journal.append_rows(&[Row::failure(&source.to_string_lossy(), error, &settings)], &batch.guard)?
                }
                _ => journal.append(line().as_bytes(), &batch.guard)?,
            }
        }
        terminal.tick();
        _ = result.as_ref().inspect_err(|error| terminal.fail(error));
        match &result {
            _ if output.json => terminal.print(&line()),
            // A batch that streams to a file would only scroll its tables past.
            Ok(report) if journals.is_empty() || !batch.is_many => terminal.print(&format!("{report}\n")),
            _ => Ok(()),
        }
    };
    terminal.with_progress(inputs.len(), |control| crate::run_files(&inputs, &input.read, job, control, deliver))
}
