//! What a journal of reports says is done.
//!
//! Each line names its input and its outputs from the journal's own folder, so that they are recognised under any
//! spelling and from any working folder.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::files::real_path;
use crate::text::{to_json, to_settings};
use crate::write::Export;
use crate::{Error, FitOptions, ReadOptions, Report, Result};

#[derive(Serialize, Deserialize)]
struct Files {
    input: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Vec<String>,
}

#[derive(Deserialize)]
struct Line {
    source: PathBuf,
    settings: Option<Map<String, Value>>,
    error: Option<String>,
    files: Option<Files>,
}

/// The inputs that a journal holds, and the files that they made.
pub struct Finished {
    folder: PathBuf,
    inputs: HashSet<String>,
    outputs: HashSet<String>,
    /// The sources of lines that list no files.
    pub unrecorded: Vec<PathBuf>,
}

fn folder_of(journal: &Path) -> PathBuf {
    real_path(journal).with_file_name("")
}

fn key(folder: &Path, path: &Path) -> String {
    let real = real_path(path);
    pathdiff::diff_paths(&real, folder).unwrap_or(real).to_string_lossy().into()
}

impl Finished {
    /// The same for every spelling of a path.
    pub fn key(&self, path: &Path) -> String {
        key(&self.folder, path)
    }

    pub fn has_done(&self, input: &Path) -> bool {
        self.inputs.contains(&self.key(input))
    }

    pub fn has_made(&self, path: &Path) -> bool {
        // Where the file system ignores letter case, the file's own spelling is the one that was recorded.
        let Ok(existing) = path.canonicalize() else { return false };
        self.outputs.contains(&self.key(path)) || self.outputs.contains(&self.key(&existing))
    }

    pub fn add_output(&mut self, path: &Path) {
        self.outputs.insert(self.key(path));
    }

    fn add(&mut self, source: PathBuf, files: Option<Files>) {
        // An absolute path holds even if the journal has moved.
        if source.is_absolute() || files.is_none() {
            self.inputs.insert(self.key(&source));
        }
        match files {
            Some(files) => {
                self.inputs.insert(files.input);
                self.outputs.extend(files.outputs);
            }
            None => self.unrecorded.push(source),
        }
    }
}

/// The line of `journal` for one input: its report, with its `files`.
pub fn line(journal: &Path, input: &Path, report: &Report, export: &Export) -> String {
    #[derive(Serialize)]
    struct Recorded<'a> {
        #[serde(flatten)]
        report: &'a Report,
        files: Files,
    }
    let folder = folder_of(journal);
    let outputs = export.files.iter().map(|(path, _)| key(&folder, path)).collect();
    to_json(&Recorded { report, files: Files { input: key(&folder, input), outputs } }) + "\n"
}

/// What `journal` holds, and its lines less the failures and a line that was cut short, which are tried again.
pub fn read(journal: &Path, settings: &Map<String, Value>) -> Result<(Finished, Vec<u8>)> {
    let mut finished = Finished {
        folder: folder_of(journal),
        inputs: HashSet::new(),
        outputs: HashSet::new(),
        unrecorded: Vec::new(),
    };
    let mut kept = Vec::new();
    if !journal.is_file() {
        return Ok((finished, kept));
    }
    let unreadable = |cause: &dyn std::fmt::Display| Error::read(journal, cause);
    let mut reader = BufReader::new(File::open(journal).map_err(|error| unreadable(&error))?);
    let mut defaults = to_settings(&ReadOptions::default());
    let fit_defaults = to_settings(&FitOptions::default());
    defaults.extend(fit_defaults.into_iter().filter(|(name, _)| ["weigh", "mix", "upright"].contains(&name.as_str())));
    for number in 1.. {
        let start = kept.len();
        if reader.read_until(b'\n', &mut kept).map_err(|error| unreadable(&error))? == 0 {
            break;
        }
        match serde_json::from_slice::<Line>(&kept[start..]) {
            Ok(Line { source, settings: Some(used), files, .. }) => {
                if let Some(difference) = difference(&used, settings, &defaults) {
                    return Err(unreadable(&format!(
                        "line {number} was made {difference}; resume with the same options"
                    )));
                }
                if !kept.ends_with(b"\n") {
                    kept.push(b'\n');
                }
                finished.add(source, files);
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
    Ok((finished, kept))
}

/// How the settings of a line differ from this run's. One that the line lacks had its value in `defaults`.
fn difference(used: &Map<String, Value>, now: &Map<String, Value>, defaults: &Map<String, Value>) -> Option<String> {
    if used.keys().any(|name| !now.contains_key(name)) {
        return Some("by another command".into());
    }
    for (name, value) in now {
        let Some(then) = used.get(name).or(defaults.get(name)) else { return Some("by another command".into()) };
        // A report names the split that its robot or rig got by default.
        let is_default = value.is_null() && (then == "links" || then == "bones");
        if then != value && !is_default {
            return Some(format!("with {name} {then}, not {value}"));
        }
    }
    None
}
