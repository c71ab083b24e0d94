//! The inputs of a run, and where the files that each one makes will go.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::args::InputArgs;
use super::resume::Finished;
use crate::error::require;
use crate::files::{check_writable, is_stream, real_path};
use crate::named::UniqueNames;
use crate::write::{Export, Guard};
use crate::{Error, Result};

const PLACEHOLDER: &str = "{name}";

/// A file that a flag asks for.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    flag: &'static str,
    path: &'a Path,
    /// It holds the results of all the inputs.
    is_shared: bool,
}

impl<'a> Output<'a> {
    pub fn for_each_input(flag: &'static str, path: &'a Path) -> Self {
        Self { flag, path, is_shared: false }
    }

    pub fn for_all_inputs(flag: &'static str, path: &'a Path) -> Self {
        Self { flag, path, is_shared: true }
    }
}

#[derive(Default)]
pub struct Batch {
    /// Those that are still to be done.
    pub inputs: Vec<PathBuf>,
    pub already_done: usize,
    /// Files that were left out of the inputs because a finished input made them.
    pub own_outputs: usize,
    pub guard: Guard,
    names: HashMap<PathBuf, String>,
    /// A hash of each file that this run has saved.
    saved: HashMap<PathBuf, u64>,
}

impl Batch {
    /// Finds the inputs, and refuses before any work an output that cannot be written or would replace another.
    pub fn new(arguments: &InputArgs, outputs: &[Output], finished: Option<Finished>) -> Result<Self> {
        let mut batch = Self { inputs: crate::find_inputs(&arguments.inputs), ..Self::default() };
        if outputs.is_empty() {
            return Ok(batch);
        }
        let templates = outputs.iter().filter(|output| !output.is_shared).map(|output| output.path).collect_vec();
        let finished = finished.map(|finished| with_unrecorded_outputs(finished, &templates));
        if let Some(finished) = &finished {
            batch.own_outputs = batch.inputs.extract_if(.., |input| finished.has_made(input)).count();
            batch.inputs = batch.inputs.into_iter().unique_by(|input| finished.key(input)).collect();
        }
        let is_many = batch.inputs.len() > 1;
        for Output { flag, path, .. } in outputs.iter().filter(|output| !output.is_shared) {
            let expected = "{name} in the path, since there are several inputs (or, for reports, a .jsonl file)";
            require(!is_many || has_placeholder(path), flag, path.display(), expected)?;
        }
        batch.guard.protect(&batch.inputs);
        // One input's results are written before a later one is read.
        let later = batch.inputs.iter().filter(|_| is_many);
        batch.guard.protect(later.flat_map(|input| crate::read::named_files(input, &arguments.read)));
        if let Some(finished) = &finished {
            let done = batch.inputs.extract_if(.., |input| finished.has_done(input)).collect_vec();
            let names = done.iter().map(|input| Names::default().claim(input, |_| true)).collect_vec();
            let is_new = |path: &&&Path| !done.is_empty() && !names.iter().any(|name| filled(path, name).exists());
            if let Some(path) = templates.iter().find(is_new) {
                return Err(Error::write(
                    path,
                    "the inputs that are done have no such file; resume with the same outputs",
                ));
            }
            batch.already_done = done.len();
        }
        let is_made = |path: &Path| finished.as_ref().is_some_and(|finished| finished.has_made(path));
        if let Some(path) =
            templates.iter().find(|path| !batch.inputs.is_empty() && !has_placeholder(path) && is_made(path))
        {
            return Err(Error::write(path, "it belongs to an input that is done; put {name} in the path"));
        }
        let mut names = Names::default();
        for input in batch.inputs.iter().unique() {
            let is_free = |name: &str| !templates.iter().any(|path| is_made(&filled(path, name)));
            batch.names.insert(input.clone(), names.claim(input, is_free));
        }
        batch.check(outputs).map(|()| batch)
    }

    fn check(&self, outputs: &[Output]) -> Result<()> {
        let mut planned = Vec::new();
        for output in outputs {
            if output.is_shared {
                planned.push((output.flag, output.path.to_path_buf()));
            } else {
                planned
                    .extend(self.inputs.iter().unique().map(|input| (output.flag, self.path_for(output.path, input))));
            }
        }
        let targets = planned.iter().map(|(_, path)| self.target(path)).collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::new();
        for ((flag, path), target) in planned.iter().zip(&targets) {
            require(
                seen.insert(target) || is_stream(target),
                flag,
                path.display(),
                "a different file for each output",
            )?;
        }
        check_writable(planned.iter().zip(&targets).map(|((_, path), target)| (&**path, &**target)))
    }

    /// The same for every name of one file.
    fn target(&self, path: &Path) -> Result<PathBuf> {
        self.guard.resolve(path).map(|target| real_path(&target))
    }

    pub fn is_many(&self) -> bool {
        self.inputs.len() + self.already_done > 1
    }

    /// `path` with the name of `input` filled in.
    pub fn path_for(&self, path: &Path, input: &Path) -> PathBuf {
        self.names.get(input).map_or(path.into(), |name| filled(path, name))
    }

    /// Saves one input's files, unless one of them would replace what another input made.
    pub fn save(&mut self, export: &Export) -> Result<()> {
        let mut hashes = Vec::new();
        for (path, bytes) in export.files.iter().filter(|_| self.names.len() > 1) {
            let target = self.target(path)?;
            let hash = foldhash::quality::FixedState::default().hash_one(bytes);
            if self.saved.get(&target).is_some_and(|&earlier| earlier != hash) && !is_stream(&target) {
                return Err(Error::write(path, "an earlier input has made a file of this name"));
            }
            hashes.push((target, hash));
        }
        export.save(&self.guard)?;
        self.saved.extend(hashes);
        Ok(())
    }
}

pub fn has_placeholder(path: &Path) -> bool {
    path.to_string_lossy().contains(PLACEHOLDER)
}

fn filled(path: &Path, name: &str) -> PathBuf {
    if has_placeholder(path) { path.to_string_lossy().replace(PLACEHOLDER, name).into() } else { path.into() }
}

/// Lines that do not list their files made those that this run would give them.
fn with_unrecorded_outputs(mut finished: Finished, templates: &[&Path]) -> Finished {
    let mut names = Names::default();
    for source in std::mem::take(&mut finished.unrecorded).into_iter().sorted() {
        let name = names.claim(&source, |_| true);
        for template in templates {
            finished.add_output(&filled(template, &name));
        }
    }
    finished
}

/// Names for `{name}`, numbered without regard to letter case, which some file systems ignore.
#[derive(Default)]
struct Names(UniqueNames);

impl Names {
    fn claim(&mut self, input: &Path, is_free: impl Fn(&str) -> bool) -> String {
        let stem = input.file_stem().unwrap_or_default().to_string_lossy();
        // As the name of a folder, dots alone would lead out of it.
        let stem = if stem.chars().all(|c| c == '.') { format!("_{stem}") } else { stem.into() };
        let lower = stem.to_lowercase();
        loop {
            let name = format!("{stem}{}", &self.0.claim(&lower)[lower.len()..]);
            if is_free(&name) {
                return name;
            }
        }
    }
}
