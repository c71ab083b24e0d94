//! Files that grow by whole lines while a batch runs.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::files::pause_writing;
use crate::write::{Format, Guard, Record, records};
use crate::{Error, Result};

/// A JSON Lines or CSV file.
pub struct Journal {
    path: PathBuf,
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

    /// Carries on a file of reports, and returns the sources that it holds. Failures and a line that
    /// was cut short are dropped, to be tried again.
    pub fn resume(&mut self, settings: &Map<String, Value>, guard: &Guard) -> Result<HashSet<String>> {
        #[derive(Deserialize)]
        struct Line {
            source: String,
            settings: Option<Map<String, Value>>,
            error: Option<String>,
        }
        if !self.path.exists() {
            return Ok(HashSet::new());
        }
        let unreadable = |cause: &dyn std::fmt::Display| Error::read(&self.path, cause);
        let mut reader = BufReader::new(File::open(&self.path).map_err(|error| unreadable(&error))?);
        let (mut done, mut kept) = (HashSet::new(), Vec::new());
        for number in 1.. {
            let start = kept.len();
            if reader.read_until(b'\n', &mut kept).map_err(|error| unreadable(&error))? == 0 {
                break;
            }
            match serde_json::from_slice::<Line>(&kept[start..]) {
                Ok(Line { source, settings: Some(used), .. }) => {
                    // A report names the split that its robot or rig got by default.
                    let is_default = |now: &Value, then: &Value| now.is_null() && (then == "links" || then == "bones");
                    let has_changed = |&(name, now): &(&String, &Value)| {
                        used.get(name).is_some_and(|then| then != now && !is_default(now, then))
                    };
                    if let Some((name, now)) = settings.iter().find(has_changed) {
                        let cause = format!(
                            "line {number} was made with {name} {}, not {now}; resume with the same options",
                            used[name]
                        );
                        return Err(unreadable(&cause));
                    }
                    kept.extend((kept.last() != Some(&b'\n')).then_some(b'\n'));
                    done.insert(source);
                }
                Ok(Line { error: Some(_), .. }) => kept.truncate(start),
                // A cut inside a number reads as bad syntax, not as an early end.
                Err(error) if !error.is_data() && !kept.ends_with(b"\n") && kept[start..].starts_with(b"{") => {
                    kept.truncate(start)
                }
                Err(error) if error.is_eof() => kept.truncate(start),
                _ => {
                    return Err(unreadable(&format!(
                        "line {number} is not a snugfit report, so this file cannot be resumed"
                    )));
                }
            }
        }
        self.append(&kept, guard)?;
        Ok(done)
    }
}
