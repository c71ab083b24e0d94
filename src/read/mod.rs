//! Files to scenes.

mod npy;
mod obj;
mod ply;
mod stl;
mod table;
pub(crate) mod text;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::geom::Mesh;
use crate::scene::{Object, Scene, Split, Up, split_objects};
use crate::{Error, Result, limits};

/// A reader's result. The error says where and why; the caller adds which file.
type Parsed<T> = std::result::Result<T, String>;

/// How a file becomes parts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Input", about = None))]
#[serde(default)]
pub struct ReadOptions {
    /// How to divide each input into parts [default: links for a robot, bones for a skinned model, else none]
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true))]
    pub split: Option<Split>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Obj,
    Stl,
    Ply,
    Table,
    Npy,
}

const EXTENSIONS: [(&str, Format); 9] = [
    ("obj", Format::Obj),
    ("stl", Format::Stl),
    ("ply", Format::Ply),
    ("xyz", Format::Table),
    ("csv", Format::Table),
    ("tsv", Format::Table),
    ("pts", Format::Table),
    ("txt", Format::Table),
    ("npy", Format::Npy),
];

/// In lower case, or empty.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn format_of(path: &Path) -> Parsed<Format> {
    let found = extension(path);
    EXTENSIONS.iter().find(|(extension, _)| *extension == found).map(|&(_, format)| format).ok_or_else(|| {
        let known = EXTENSIONS.map(|(extension, _)| format!(".{extension}")).join(" ");
        format!("unknown format; the name must end in one of {known}")
    })
}

/// Reads a mesh, point cloud, character or robot. The extension gives the format.
pub fn load(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Scene> {
    let path = path.as_ref();
    let read = || -> Parsed<Scene> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let parts = split_objects(&name, read_objects(path)?, options.split.unwrap_or(Split::None)).map_err(cause)?;
        let mut scene = Scene::new(path.to_string_lossy(), parts).map_err(cause)?;
        scene.up = if matches!(format_of(path)?, Format::Obj | Format::Ply) { Up::Y } else { Up::Z };
        scene.files.push(path.into());
        scene.settings = crate::report::to_settings(options);
        Ok(scene)
    };
    read().map_err(|cause| Error::read(path, cause))
}

fn read_objects(path: &Path) -> Parsed<Vec<Object>> {
    let unnamed = |mesh: Mesh| vec![Object { name: String::new(), mesh }];
    let (file, size) = open(path)?;
    match format_of(path)? {
        Format::Obj => obj::read(&text::decode(&contents(file, size)?)),
        Format::Stl => stl::read(&contents(file, size)?),
        Format::Ply => ply::read(&contents(file, size)?).map(unnamed),
        Format::Table => table::read(&text::decode(&contents(file, size)?)).map(unnamed),
        Format::Npy => npy::read(file, size).map(unnamed),
    }
}

/// A file that is worth reading, and its size.
fn open(path: &Path) -> Parsed<(std::fs::File, u64)> {
    // Opening a pipe or a device could wait for ever.
    let metadata = std::fs::metadata(path).map_err(cause)?;
    match metadata.len() {
        _ if metadata.is_dir() => return Err("this is a folder, and it holds no file of a known format".into()),
        _ if !metadata.is_file() => return Err("this is not a regular file".into()),
        0 => return Err("the file is empty".into()),
        size if size > limits::FILE_BYTES => {
            return Err(format!("the file is past the limit of {} GiB", limits::FILE_BYTES >> 30));
        }
        // Git LFS pointers are at most this long.
        ..=1024 if text::decode(&std::fs::read(path).map_err(cause)?).starts_with("version https://git-lfs") => {
            return Err("this is a Git LFS pointer, not the model; run `git lfs pull`".into());
        }
        _ => {}
    }
    Ok((std::fs::File::open(path).map_err(cause)?, metadata.len()))
}

fn contents(mut file: std::fs::File, size: u64) -> Parsed<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size as usize);
    std::io::Read::read_to_end(&mut file, &mut bytes).map_err(cause)?;
    Ok(bytes)
}

/// All of a file, refused if it is empty, too large or a Git LFS pointer.
pub(crate) fn read_bytes(path: &Path) -> Parsed<Vec<u8>> {
    let (file, size) = open(path)?;
    contents(file, size)
}

fn cause(error: impl std::fmt::Display) -> String {
    error.to_string()
}

/// The given files, with each folder replaced by the models in it and below it, sorted by name.
///
/// Hidden entries and `.txt` files are passed over. A folder with no model, and an entry that cannot
/// be listed, stay in the result, so that reading them reports why.
pub fn find_inputs(inputs: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for input in inputs {
        let before = found.len();
        let is_visible =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in walkdir::WalkDir::new(input).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_visible)
        {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || extension(entry.path()) == "txt" => {}
                Ok(entry) => found.extend(format_of(entry.path()).is_ok().then(|| entry.into_path())),
                Err(error) => found.extend(error.path().map(PathBuf::from)),
            }
        }
        if found.len() == before {
            found.push(input.clone());
        }
    }
    found
}
