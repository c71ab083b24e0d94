//! Finding the files that a URDF names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::read::Parsed;
use crate::read::xml::{self, Node, child};

/// ROS finds packages below the folders of its path; workspaces nest them only a few deep.
const SEARCH_DEPTH: usize = 4;

/// A ROS package.
pub struct Package {
    pub name: String,
    pub folder: PathBuf,
}

/// The package that `folder` is or lies in, by the nearest manifest.
pub fn package_around(folder: &Path) -> Option<Package> {
    folder.ancestors().find_map(|folder| Some(Package { name: manifest_name(folder)?, folder: folder.into() }))
}

fn manifest_name(folder: &Path) -> Option<String> {
    let bytes = crate::files::read_bytes(&folder.join("package.xml")).ok()?;
    let source = xml::decode(&bytes);
    let root = xml::parse(&source).ok()?;
    child(&root, "name")?.words().next().map(String::from)
}

/// What follows `package://`, or Gazebo's `model://`.
fn after_scheme(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("package://").or_else(|| name.strip_prefix("model://"))?;
    Some(rest.trim_start_matches('/'))
}

/// The package and the path in it, if `name` has both.
fn in_package(name: &str) -> Option<(&str, &str)> {
    let (package, rest) = after_scheme(name)?.split_once('/')?;
    Some((package, rest.trim_start_matches('/')))
}

/// The package and the path of each mesh that a robot names in that way.
pub fn names_in<'a>(root: Node<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    root.descendants().filter(|node| node.tag == "mesh").filter_map(|mesh| in_package(mesh.attribute("filename")?))
}

/// A name as it is written, and then as the URI that it may be.
fn spellings(name: &str) -> impl Iterator<Item = String> {
    let name = name.trim().replace('\\', "/");
    let decoded = percent_encoding::percent_decode_str(&name).decode_utf8_lossy().into_owned();
    [name, decoded].into_iter().dedup()
}

pub struct Finder<'a> {
    urdf: &'a Path,
    /// The folders above the URDF, nearest first.
    above: Vec<PathBuf>,
    given: &'a [PathBuf],
    /// From `ROS_PACKAGE_PATH` and `AMENT_PREFIX_PATH`.
    from_environment: Vec<PathBuf>,
    /// See [`names_in`].
    named: Vec<(&'a str, &'a str)>,
    /// The folders that were taken for a package with nothing to say that they are.
    assumed: BTreeMap<String, PathBuf>,
}

impl<'a> Finder<'a> {
    pub fn new(root: Node<'a>, urdf: &'a Path, given: &'a [PathBuf]) -> Self {
        let listed = |variable| std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()).collect_vec();
        let mut from_environment = listed("ROS_PACKAGE_PATH");
        from_environment.extend(listed("AMENT_PREFIX_PATH").into_iter().map(|prefix| prefix.join("share")));
        from_environment.retain(|folder| folder.is_dir());
        let real = urdf.canonicalize().unwrap_or_else(|_| urdf.into());
        let above = real.ancestors().skip(1).map(PathBuf::from).collect();
        Self {
            urdf,
            above,
            given,
            from_environment,
            named: names_in(root).unique().collect(),
            assumed: BTreeMap::new(),
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.assumed
            .iter()
            .map(|(package, folder)| format!("{} is taken for the package `{package}`", folder.display()))
    }

    /// The file that `name` stands for if that depends on where the URDF is, whether it exists or not.
    pub fn relative(&mut self, name: &str) -> Option<PathBuf> {
        let written = self.plain_path(&spellings(name).next()?)?;
        // PyBullet reads `package://meshes/` as a folder beside the URDF.
        let is_plain_folder = |folder| written.is_file() && manifest_name(&self.urdf.with_file_name(folder)).is_none();
        if in_package(name).is_some_and(|(package, _)| !is_plain_folder(package)) {
            return None;
        }
        let is_relative = !Path::new(name.trim_start_matches("file://")).is_absolute();
        is_relative.then(|| self.find(name).unwrap_or(written))
    }

    /// A name that is in no package, from the URDF's folder. `None` for a URI of any other scheme.
    fn plain_path(&self, name: &str) -> Option<PathBuf> {
        let path = after_scheme(name).or_else(|| name.strip_prefix("file://")).unwrap_or(name);
        (!path.contains("://")).then(|| self.urdf.with_file_name("").join(path))
    }

    /// The file that `name` stands for.
    pub fn find(&mut self, name: &str) -> Parsed<PathBuf> {
        for spelling in spellings(name) {
            let found = match in_package(&spelling) {
                Some((package, rest)) => self.by_name(package, rest).or_else(|| self.under_another_name(package, rest)),
                None => self.plain_path(&spelling).filter(|path| path.is_file()),
            };
            if let Some(path) = found {
                return Ok(path);
            }
        }
        let advice = match in_package(name) {
            None if name.trim().is_empty() => return Err("a <mesh> has an empty `filename`".into()),
            Some((package, _)) => {
                format!("; give the folder that holds `{package}` with --package-path, or in ROS_PACKAGE_PATH")
            }
            None => {
                let path = self.plain_path(name).unwrap_or(name.into());
                format!(": there is no {}; correct the path, which is relative to the URDF", path.display())
            }
        };
        Err(format!("the mesh `{name}` is missing{advice}"))
    }

    /// In a folder that has the package's name, or whose manifest does.
    fn by_name(&self, package: &str, rest: &str) -> Option<PathBuf> {
        let is_declared =
            |folder: &PathBuf| folder.join(rest).is_file() && manifest_name(folder).is_some_and(|name| name == package);
        let near = self.given.iter().chain(&self.above).chain(&self.from_environment);
        let beside =
            near.flat_map(|folder| [Some(folder.clone()).filter(is_declared), Some(folder.join(package))]).flatten();
        let roots = self.given.iter().chain(&self.from_environment);
        let below = roots.flat_map(|root| walkdir::WalkDir::new(root).max_depth(SEARCH_DEPTH).sort_by_file_name());
        let below = below.flatten().filter(|entry| !entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        let nested = below.filter(|folder| folder.ends_with(package) || is_declared(folder));
        beside.chain(nested).map(|folder| folder.join(rest)).find(|path| path.is_file())
    }

    /// A checkout's folder often has another name than its package. It is not taken for one if it is known
    /// to be another, or if two packages would then share a file, or a folder that the user did not give.
    fn under_another_name(&mut self, package: &str, rest: &str) -> Option<PathBuf> {
        let folder = self.given.iter().chain(&self.above).find(|folder| folder.join(rest).is_file())?;
        let real = folder.canonicalize().ok()?;
        if manifest_name(folder).is_some_and(|name| name != package) {
            return None;
        }
        let is_given = self.given.contains(folder);
        let is_claimed = |&(other, path): &(&str, &str)| {
            let is_here = path == rest || (!is_given && folder.join(path).is_file());
            other != package && (real.ends_with(other) || (is_here && self.by_name(other, path).is_none()))
        };
        if self.named.iter().any(is_claimed) {
            return None;
        }
        if !is_given {
            self.assumed.insert(package.into(), folder.clone());
        }
        Some(folder.join(rest))
    }
}
