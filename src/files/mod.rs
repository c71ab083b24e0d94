//! Opening and saving files, whatever their format.

mod save;

use std::fs::File;
use std::path::Path;

pub use save::{Guard, real_path};
#[cfg(feature = "cli")]
pub use save::{check_writable, is_stream, pause_writing};

use crate::error::cause;
use crate::limits;

/// In lower case, or empty.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A file that is worth reading, and its size.
pub fn open(path: &Path) -> Result<(File, u64), String> {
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
        ..=1024 if std::fs::read(path).map_err(cause)?.starts_with(b"version https://git-lfs") => {
            return Err("this is a Git LFS pointer, not the model; run `git lfs pull`".into());
        }
        _ => {}
    }
    Ok((File::open(path).map_err(cause)?, metadata.len()))
}

pub fn contents(mut file: File, size: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::with_capacity(size as usize);
    std::io::Read::read_to_end(&mut file, &mut bytes).map_err(cause)?;
    Ok(bytes)
}

/// All of a file, refused if it is empty, too large or a Git LFS pointer.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let (file, size) = open(path)?;
    contents(file, size)
}
