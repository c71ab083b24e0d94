//! The one error type.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a job could not be done. Every message is one line that names the culprit.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, or does not hold what its format promises.
    #[error("{}: {cause}", path.display())]
    Read { path: PathBuf, cause: String },
    /// A file cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: String },
    /// Geometry or a report that was passed in memory is unusable.
    #[error("{0}")]
    Invalid(String),
    /// An option is out of range.
    #[error("`{name}` is {value}; expected {expected}")]
    BadOption { name: &'static str, value: String, expected: String },
    /// The chosen burn backend is not built in, or has no device.
    #[error("{0}")]
    Backend(String),
    /// [`Control::cancel`](crate::Control::cancel) was called.
    #[error("cancelled")]
    Cancelled,
}

/// The result of any fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn read(path: &Path, cause: impl Display) -> Self {
        Self::Read { path: path.into(), cause: one_line(cause) }
    }

    pub(crate) fn write(path: &Path, cause: impl Display) -> Self {
        Self::Write { path: path.into(), cause: one_line(cause) }
    }

    pub(crate) fn option(name: &'static str, value: impl Display, expected: impl Display) -> Self {
        let value = value.to_string();
        // `Display` spells 1e300 with all its zeros.
        let long_number = value.parse::<f64>().ok().filter(|_| value.len() > 24);
        let value = long_number.map_or(value, |number| format!("{number:e}"));
        Self::BadOption { name, value, expected: expected.to_string() }
    }
}

/// Refuses the option `name` unless `holds`.
pub(crate) fn require(holds: bool, name: &'static str, value: impl Display, expected: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::option(name, value, expected)) }
}

/// Refuses a count outside `1..=most`.
pub(crate) fn require_count(name: &'static str, value: usize, most: usize) -> Result<()> {
    require((1..=most).contains(&value), name, value, format_args!("1 to {most}"))
}

/// An error as text, for a caller that adds which file it is about.
pub(crate) fn cause(error: impl Display) -> String {
    error.to_string()
}

fn one_line(text: impl Display) -> String {
    text.to_string().split(char::is_control).filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" ")
}
