//! Saving: whole or not at all, and never over an input.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// No file is half written while this is held, so a program that holds it can exit safely.
pub fn pause_writing() -> MutexGuard<'static, ()> {
    static WRITING: Mutex<()> = Mutex::new(());
    WRITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The inputs that saving must not replace.
#[derive(Clone, Debug, Default)]
pub struct Guard(HashSet<PathBuf>);

impl Guard {
    /// Adds inputs. Those that do not exist are passed over.
    pub fn protect(&mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.0.extend(inputs.into_iter().filter_map(|input| input.as_ref().canonicalize().ok()));
    }

    /// The file that writing to `path` would replace, behind any links, unless that is an input.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        match real_path(path).canonicalize() {
            Ok(real) if self.0.contains(&real) => Err(Error::write(path, "it is an input; choose another name")),
            Ok(real) if real.is_dir() => Err(Error::write(path, "it is a folder; name a file in it")),
            Ok(real) => Ok(real),
            Err(_) => Ok(path.into()),
        }
    }

    /// Removes a file that an earlier run made, unless it is an input, and then its folder if that is empty.
    pub(crate) fn remove(&self, path: &Path) -> Result<()> {
        if path.is_file() && self.resolve(path).is_ok() {
            std::fs::remove_file(path).map_err(|error| Error::write(path, error))?;
            _ = std::fs::remove_dir(path.with_file_name(""));
        }
        Ok(())
    }

    /// [`save_all`](Self::save_all) for one file.
    pub fn save(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.save_all(&[(path, bytes)])
    }

    /// Writes every file beside its place first, and only then moves them all in. Missing folders are made.
    pub fn save_all(&self, files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<()> {
        let targets = files.iter().map(|(path, _)| self.resolve(path.as_ref())).collect::<Result<Vec<_>>>()?;
        let mut contents = HashMap::new();
        for (target, (path, bytes)) in targets.iter().zip(files) {
            if !is_stream(target) && *contents.entry(real_path(target)).or_insert(bytes.as_ref()) != bytes.as_ref() {
                return Err(Error::write(path.as_ref(), "two outputs would both be this file"));
            }
        }
        let _writing = pause_writing();
        let mut staged = Vec::new();
        for (target, (path, bytes)) in targets.iter().zip(files) {
            let file = stage(target, bytes.as_ref()).map_err(|error| Error::write(path.as_ref(), error))?;
            staged.extend(file.map(|file| (file.into_temp_path(), target)));
        }
        staged
            .into_iter()
            .try_for_each(|(file, target)| file.persist(target).map_err(|error| Error::write(target, error.error)))
    }
}

/// Where `path` will lead once its missing folders are made: absolute, with no `..` or link among its folders.
pub fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    if let (Some(Ok(folder)), Some(name)) = (path.parent().map(Path::canonicalize), path.file_name()) {
        return folder.join(name);
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        real = real.canonicalize().unwrap_or(real);
        if component == Component::ParentDir { _ = real.pop() } else { real.push(component) }
    }
    real
}

/// Whether a path is a pipe or a device, which is written directly and may take several outputs.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Refuses the first file that could not be written, and leaves nothing behind. Each is given as it was named, and
/// as its [`real_path`].
#[cfg(feature = "cli")]
pub fn check_writable<'a>(targets: impl IntoIterator<Item = (&'a Path, &'a Path)>) -> Result<()> {
    let mut tried = HashSet::new();
    for (name, target) in targets {
        match target.metadata() {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(Error::write(name, error)),
            _ if is_stream(target) => continue,
            _ => {}
        }
        let Some(folder) = target.ancestors().skip(1).find(|folder| folder.exists()) else { continue };
        if tried.insert(folder) {
            let _writing = pause_writing();
            tempfile::tempfile_in(folder)
                .map_err(|error| Error::write(name, format_args!("its folder takes no new file: {}", error.kind())))?;
        }
    }
    Ok(())
}

/// A temporary file beside `target` that holds `bytes`.
fn stage(target: &Path, bytes: &[u8]) -> std::io::Result<Option<NamedTempFile>> {
    if is_stream(target) {
        return std::fs::write(target, bytes).map(|()| None);
    }
    let existing = target.metadata().ok();
    let folder = target.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder)?;
    // tempfile's own files are private; an output should have the permissions of any other new file.
    let mut file =
        tempfile::Builder::new().prefix(".snugfit").make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    existing.map_or(Ok(()), |metadata| file.as_file().set_permissions(metadata.permissions()))?;
    Ok(Some(file))
}
