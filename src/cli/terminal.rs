//! Standard output, messages, the progress bar and signals.

use std::cell::Cell;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::args::InputArgs;
use super::batch::{Batch, Output};
use super::resume::Finished;
use crate::files::pause_writing;
use crate::text::printable;
use crate::{Control, Error, Result};

/// Work that ends sooner than this shows no bar.
const QUIET_TIME: Duration = Duration::from_millis(400);

pub struct Terminal {
    bar: ProgressBar,
    failed: Cell<bool>,
    /// The run goes on for their sake if standard output is closed.
    writes_files: Cell<bool>,
}

/// A signal does not end the program while this is held.
pub fn defer_signals() -> MutexGuard<'static, ()> {
    static DEFERRED: Mutex<()> = Mutex::new(());
    DEFERRED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Leaves between writes, when files are whole and so are lines.
fn leave(reason: &str, status: i32) {
    // A reader that has stalled could hold up a write for ever.
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(10));
        std::process::exit(status)
    });
    let _deferred = defer_signals();
    let _writing = pause_writing();
    _ = writeln!(std::io::stderr(), "\n{reason}");
    std::process::exit(status);
}

#[cfg(unix)]
fn handle_signals() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            leave(if signal == SIGINT { "interrupted" } else { "terminated" }, 128 + signal);
        }
    });
}

#[cfg(not(unix))]
fn handle_signals() {
    _ = ctrlc::set_handler(|| leave("interrupted", 130));
}

impl Terminal {
    pub fn new() -> Self {
        handle_signals();
        Self { bar: ProgressBar::hidden(), failed: Cell::new(false), writes_files: Cell::new(false) }
    }

    /// Plans a run, as [`Batch::new`] does.
    pub fn batch(&self, input: &InputArgs, outputs: &[Output], finished: Option<Finished>) -> Result<Batch> {
        self.writes_files.set(!outputs.is_empty());
        Batch::new(input, outputs, finished)
    }

    /// Writes whole lines to standard output.
    pub fn print(&self, lines: &str) -> Result<()> {
        let _writing = pause_writing();
        match self.bar.suspend(|| std::io::stdout().write_all(lines.as_bytes())) {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => {
                if self.writes_files.get() {
                    Ok(())
                } else {
                    Err(Error::Cancelled)
                }
            }
            written => written.map_err(|error| Error::write("standard output".as_ref(), error)),
        }
    }

    pub fn note(&self, note: &str) {
        _ = self.bar.suspend(|| writeln!(std::io::stderr(), "note: {}", printable(note)));
    }

    pub fn notes(&self, notes: &[String]) {
        for note in notes {
            self.note(note);
        }
    }

    /// Notes about one input.
    pub fn notes_on(&self, source: &Path, notes: &[String]) {
        for note in notes {
            self.note(&format!("{}: {note}", source.display()));
        }
    }

    /// Reports an error, and remembers it for the exit status.
    pub fn fail(&self, error: &Error) {
        self.failed.set(true);
        _ = self.bar.suspend(|| writeln!(std::io::stderr(), "error: {}", printable(&error.to_string())));
    }

    pub fn has_failed(&self) -> bool {
        self.failed.get()
    }

    /// Counts one input as done.
    pub fn tick(&self) {
        self.bar.inc(1);
    }

    /// Runs `work` under a bar that counts `inputs` or, for a single one, its parts.
    pub fn with_progress<T>(&self, inputs: usize, work: impl FnOnce(&Control) -> T) -> T {
        let (control, bar) = (Control::default(), &self.bar);
        if !std::io::stderr().is_terminal() {
            return work(&control);
        }
        let (running, finished) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            let watched = control.clone();
            scope.spawn(move || {
                let mut wait = QUIET_TIME;
                while finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                    if wait == QUIET_TIME {
                        bar.set_style(ProgressStyle::with_template("{wide_bar} {msg}").expect("the template is fixed"));
                        bar.set_draw_target(ProgressDrawTarget::stderr());
                        wait /= 4;
                    }
                    show_progress(bar, inputs, &watched);
                }
                bar.finish_and_clear();
            });
            let result = work(&control);
            drop(running);
            result
        })
    }
}

fn show_progress(bar: &ProgressBar, inputs: usize, control: &Control) {
    let ((done, planned), mut message) = if inputs > 1 {
        ((bar.position(), inputs as u64), format!("{}/{inputs} inputs", bar.position()))
    } else {
        let (parts_done, parts) = control.parts();
        (control.progress(), if parts == 0 { "reading".into() } else { format!("{parts_done}/{parts} parts") })
    };
    if done > 0 {
        let left = bar.elapsed().mul_f64(planned.saturating_sub(done) as f64 / done as f64);
        message += &format!(", about {:#} left", HumanDuration(left.max(Duration::from_secs(1))));
    }
    bar.set_length(planned.max(1));
    if inputs <= 1 {
        bar.set_position(done);
    }
    bar.set_message(message);
}
