//! The extension module behind the Python package. Options and results cross as JSON, so that the
//! library's own names, defaults and checks are the only ones.

mod arguments;
mod report;
mod target;

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::{Control, Error, Result};

pyo3::create_exception!(
    snugfit,
    ReadError,
    PyValueError,
    "A file cannot be read, or does not hold what its format promises."
);
pyo3::create_exception!(
    snugfit,
    BackendError,
    pyo3::exceptions::PyRuntimeError,
    "The backend is not built in, or has no device."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Read { path, .. } if !path.exists() => pyo3::exceptions::PyFileNotFoundError::new_err(message),
            Error::Read { .. } => ReadError::new_err(message),
            Error::Write { .. } => PyOSError::new_err(message),
            Error::Backend(_) => BackendError::new_err(message),
            Error::Cancelled => PyKeyboardInterrupt::new_err(message),
            Error::Invalid(_) | Error::BadOption { .. } => PyValueError::new_err(message),
        }
    }
}

/// Runs `work` without the GIL, and cancels it if Python gets a signal such as Ctrl-C.
fn interruptible<T: Send>(py: Python<'_>, work: impl FnOnce(&Control) -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| {
        let (control, (sender, receiver)) = (Control::default(), mpsc::channel());
        rayon::in_place_scope(|scope| {
            let control = &control;
            scope.spawn(move |_| _ = sender.send(work(control)));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| control.cancel())?
                    }
                    finished => return Ok(finished.unwrap_or(Err(Error::Cancelled))?),
                }
            }
        })
    })
}

#[pyfunction]
fn find_inputs(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    crate::find_inputs(&paths)
}

#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| crate::cli::run(arguments))
}

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::report::{PyReport, run};
    #[pymodule_export]
    use super::target::{PyTarget, bake};
    #[pymodule_export]
    use super::{BackendError, ReadError, find_inputs, main};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
