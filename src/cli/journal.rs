//! Files that grow by whole lines while a batch runs.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::files::pause_writing;
use crate::write::{Format, Guard, Record, records};
use crate::{Error, Result};

/// A JSON Lines or CSV file.
pub struct Journal {
    pub path: PathBuf,
    pub format: Format,
    /// Opened with the first lines, so that a run which fails to start leaves an old file alone.
    file: Option<File>,
}

impl Journal {
    pub fn new(path: &Path, format: Format) -> Self {
        Self { path: path.into(), format, file: None }
    }

    pub fn append(&mut self, lines: &[u8], guard: &Guard) -> Result<()> {
        let failed = |error| Error::write(&self.path, error);
        let Some(file) = &mut self.file else {
            guard.save(&self.path, lines)?;
            self.file = Some(File::options().append(true).open(&self.path).map_err(failed)?);
            return Ok(());
        };
        let _writing = pause_writing();
        let length = file.metadata().map_err(failed)?.len();
        // A full disk may take half a line.
        file.write_all(lines).inspect_err(|_| _ = file.set_len(length)).map_err(failed)
    }

    pub fn append_rows(&mut self, rows: &[impl Record], guard: &Guard) -> Result<()> {
        if rows.is_empty() { Ok(()) } else { self.append(&records(rows, self.format, self.file.is_none())?, guard) }
    }
}
