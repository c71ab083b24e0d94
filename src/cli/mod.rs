//! The command line. It lives in the library so that the Python package can run it too.

mod args;
mod batch;
mod compare;
mod journal;
mod query;
mod reports;
mod resume;
mod saved;
mod sdf;
mod standings;
mod terminal;

use std::ffi::OsString;

use clap::CommandFactory;

use crate::{Error, Report, Result};
use args::{Cli, Command};
use reports::Chart;
use terminal::Terminal;

/// Runs the program and returns its exit status: 0 done, 1 an input failed, 2 wrong usage.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::read(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            _ = error.print();
            return error.exit_code() as u8;
        }
    };
    if let Some(threads) = cli.threads {
        _ = rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global();
    }
    let terminal = Terminal::new();
    match execute(cli.command, &terminal) {
        // A job that writes no file is cancelled when whoever reads our output closes it, as `head` does.
        Ok(()) | Err(Error::Cancelled) => u8::from(terminal.has_failed()),
        Err(error) => {
            terminal.fail(&error);
            if matches!(error, Error::BadOption { .. } | Error::Backend(_)) { 2 } else { 1 }
        }
    }
}

fn curve_chart(path: std::path::PathBuf) -> Chart {
    Chart { flag: "curve", path, draw: crate::plot::curve }
}

fn execute(command: Command, terminal: &Terminal) -> Result<()> {
    match command {
        Command::Fit { input, shape, mut options, output, plot, curve } => {
            options.set_shapes(&shape)?;
            let keep_trace = options.trace;
            (options.trace, options.curve) = (keep_trace || plot.is_some(), curve.is_some());
            let plot = plot.map(|path| Chart {
                flag: "plot",
                path,
                draw: |report, format| crate::plot::convergence(report, None, format),
            });
            let charts: Vec<_> = plot.into_iter().chain(curve.map(curve_chart)).collect();
            reports::run(&input, &options, &output, &charts, keep_trace, terminal)
        }
        Command::Decompose { input, mut options, output, curve } => {
            options.curve = curve.is_some();
            reports::run(&input, &options, &output, curve.map(curve_chart).as_slice(), false, terminal)
        }
        Command::Sdf(arguments) => sdf::run(&arguments, terminal),
        Command::Query(arguments) => query::run(&arguments, terminal),
        Command::Compare(arguments) => compare::run(arguments, terminal),
        Command::Export(arguments) => saved::export(&arguments, terminal),
        Command::Plot(arguments) => saved::plot(&arguments, terminal),
        Command::Schema => terminal.print(&(Report::schema() + "\n")),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "snugfit", &mut script);
            terminal.print(&String::from_utf8_lossy(&script))
        }
    }
}
