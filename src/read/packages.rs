//! Finding the files that a URDF names.

use std::path::{Path, PathBuf};

use super::Parsed;

/// ROS finds packages below the folders of its path; workspaces nest them only a few deep.
const SEARCH_DEPTH: usize = 4;

/// The file that `name` stands for, if it is a relative path.
pub fn relative_to(urdf: &Path, name: &str) -> Option<PathBuf> {
    let name = name.strip_prefix("file://").unwrap_or(name).replace('\\', "/");
    (!name.contains("://") && Path::new(&name).is_relative()).then(|| urdf.with_file_name("").join(name))
}

/// The file that `name` stands for. A `package://` is looked for under `given`, then around the URDF,
/// then under `ROS_PACKAGE_PATH` and `AMENT_PREFIX_PATH`.
pub fn resolve(urdf: &Path, name: &str, given: &[PathBuf]) -> Parsed<PathBuf> {
    let Some(in_package) = name.strip_prefix("package://").or_else(|| name.strip_prefix("model://")) else {
        let path = relative_to(urdf, name).unwrap_or_else(|| name.trim_start_matches("file://").into());
        let missing = || {
            format!(
                "the mesh `{name}` is missing: there is no {}; correct the path, which is relative to the URDF",
                path.display()
            )
        };
        return if path.is_file() { Ok(path.clone()) } else { Err(missing()) };
    };
    let (package, rest) = in_package.split_once('/').unwrap_or((in_package, ""));
    let rest = rest.trim_start_matches('/');
    let listed = |variable| {
        std::env::split_paths(&std::env::var_os(variable).unwrap_or_default())
            .filter(|path| path.is_dir())
            .collect::<Vec<_>>()
    };
    let shares = listed("AMENT_PREFIX_PATH").into_iter().map(|prefix| prefix.join("share"));
    let roots: Vec<PathBuf> = listed("ROS_PACKAGE_PATH").into_iter().chain(shares).collect();
    let real = urdf.canonicalize().unwrap_or_else(|_| urdf.into());
    let above = || real.ancestors().skip(1);

    let by_name = given
        .iter()
        .map(PathBuf::as_path)
        .chain(above())
        .chain(roots.iter().map(PathBuf::as_path))
        .map(|folder| folder.join(package));
    let folders = given
        .iter()
        .chain(&roots)
        .flat_map(|root| walkdir::WalkDir::new(root).max_depth(SEARCH_DEPTH).sort_by_file_name());
    let nested = folders.flatten().filter(|entry| entry.file_name() == package).map(walkdir::DirEntry::into_path);
    // A checkout's folder often has another name than its package.
    let renamed = given.iter().cloned().chain(above().map(PathBuf::from));
    by_name.chain(nested).chain(renamed).map(|folder| folder.join(rest)).find(|path| path.is_file()).ok_or_else(|| {
        format!("the mesh `{name}` is missing; give the folder that holds `{package}` with --package-path, or in ROS_PACKAGE_PATH")
    })
}
