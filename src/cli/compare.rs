//! `snugfit compare`.

use std::path::{Path, PathBuf};

use super::args::CompareArgs;
use super::batch::Output;
use super::journal::Journal;
use super::reports::{drop_traces, failure_line, settings_of};
use super::standings::Standings;
use super::terminal::Terminal;
use crate::error::require;
use crate::plot::{self, Comparison, ImageFormat};
use crate::write::Format;
use crate::{Error, Job, Kind, Report, Result, Row, Scene};

fn journal(flag: &'static str, path: Option<&PathBuf>) -> Result<Option<Journal>> {
    let open = |path: &PathBuf| match Format::of(path) {
        Ok(format @ (Format::Csv | Format::Jsonl)) => Ok(Journal::new(path, format)),
        _ => Err(Error::option(flag, path.display(), "a name ending in .csv or .jsonl")),
    };
    path.map(open).transpose()
}

pub fn run(arguments: CompareArgs, terminal: &Terminal) -> Result<()> {
    let CompareArgs { input, mut options, json, output, traces, plot, landscape } = arguments;
    let keep_trace = options.trace;
    options.trace |= traces.is_some() || plot.is_some() || landscape.is_some();
    options.check()?;
    let has_axis = options.shape.iter().any(|kind| matches!(kind, Kind::Cylinder | Kind::Capsule));
    require(landscape.is_none() || has_axis, "landscape", "set", "a cylinder or a capsule among the shapes")?;
    let (mut rows, mut traces) = (journal("output", output.as_ref())?, journal("traces", traces.as_ref())?);
    let with_format =
        |path: Option<PathBuf>| path.map(|path| ImageFormat::of(&path).map(|format| (path, format))).transpose();
    let (plot, landscape) = (with_format(plot)?, with_format(landscape)?);
    let outputs = [
        rows.as_ref().map(|rows| Output::for_all_inputs("output", &rows.path)),
        traces.as_ref().map(|traces| Output::for_all_inputs("traces", &traces.path)),
        plot.as_ref().map(|(path, _)| Output::for_all_inputs("plot", path)),
        landscape.as_ref().map(|(path, _)| Output::for_each_input("landscape", path)),
    ];
    let mut batch = terminal.batch(&input, &outputs.into_iter().flatten().collect::<Vec<_>>(), None)?;

    let (mut comparison, mut overall) = (Comparison::default(), Standings::default());
    let inputs = std::mem::take(&mut batch.inputs);
    let deliver = |source: &Path, result: Result<(Scene, Report)>| {
        terminal.tick();
        let (scene, mut report) = match result {
            Ok(done) => done,
            Err(error) => {
                terminal.fail(&error);
                let row =
                    [Row::failure(&source.to_string_lossy(), &error, &settings_of(&input, &options, options.trace))];
                rows.iter_mut().try_for_each(|rows| rows.append_rows(&row, &batch.guard))?;
                return if json { terminal.print(&failure_line(source, &error)) } else { Ok(()) };
            }
        };
        terminal.notes_on(source, &scene.notes);
        batch.guard.protect(scene.files.iter().skip(1));
        let found = report.rows();
        rows.iter_mut().try_for_each(|rows| rows.append_rows(&found, &batch.guard))?;
        traces.iter_mut().try_for_each(|traces| traces.append_rows(&report.trace_rows(), &batch.guard))?;
        if let Some((path, format)) = &landscape {
            let picture = plot::landscape(&report, &scene, None, *format).map_err(|error| Error::read(source, error));
            let saved = picture.and_then(|picture| batch.guard.save(&batch.path_for(path, source), &picture));
            saved.unwrap_or_else(|error| terminal.fail(&error));
        }
        comparison.add(&report);
        overall.add(&found);
        if !keep_trace {
            drop_traces(&mut report);
        }
        terminal.print(&if json { report.to_json() + "\n" } else { Standings::of_each_part(&found) })
    };
    terminal
        .with_progress(inputs.len(), |control| crate::run_files(&inputs, &input.read, &options, control, deliver))?;
    if !json && overall.parts > 1 {
        terminal.print(&overall.table(&format!("All {} parts", overall.parts)))?;
    }
    plot.map_or(Ok(()), |(path, format)| batch.guard.save(&path, &comparison.chart(format)?))
}
