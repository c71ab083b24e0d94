//! The OBJ files of a URDF's hulls and visuals, in a folder beside it.

use std::path::{Path, PathBuf};

use super::names::identifier;
use super::{Export, mesh};
use crate::files::{read_bytes, real_path};
use crate::geom::Mesh;
use crate::named::UniqueNames;
use crate::read::{package_around, xml};

pub struct HullFiles {
    urdf: PathBuf,
    folder: String,
    /// The folder as the URDF names it. MoveIt resolves no relative path, so within a package it is a `package://`.
    uri: String,
    names: UniqueNames,
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl HullFiles {
    pub fn new(urdf: &Path) -> Self {
        let folder = format!("{}_hulls", urdf.file_stem().unwrap_or_default().to_string_lossy());
        let real = real_path(urdf).with_file_name(&folder);
        let uri = match package_around(&real) {
            Some(package) => {
                let within = real.strip_prefix(&package.folder).unwrap_or(&real);
                format!("package://{}/{}", package.name, within.to_string_lossy().replace('\\', "/"))
            }
            None => folder.clone(),
        };
        Self { urdf: urdf.into(), folder, uri, names: UniqueNames::default(), files: Vec::new() }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.urdf.with_file_name(&self.folder).join(file)
    }

    /// Adds a file called after `name`, and returns its name for the URDF.
    pub fn add(&mut self, name: &str, mesh: Mesh) -> String {
        let name = self.names.claim(&identifier(name).to_lowercase());
        let file = format!("{name}.obj");
        self.files.push((self.path(&file), mesh::obj_of([(format!("o {name}"), mesh)])));
        format!("{}/{file}", self.uri)
    }

    pub fn add_to(self, export: &mut Export, is_for_ros: bool) {
        if is_for_ros && !self.files.is_empty() && self.uri == self.folder {
            export.notes.push(format!(
                "{} is in no ROS package, so its hulls have relative paths, which MoveIt does not resolve",
                self.urdf.display()
            ));
        }
        export.stale.extend(self.of_earlier_export());
        export.files.extend(self.files);
    }

    /// The files in the folder that the URDF about to be replaced names. Nothing else in it is known to be ours.
    fn of_earlier_export(&self) -> Vec<PathBuf> {
        let Ok(bytes) = read_bytes(&self.urdf) else { return Vec::new() };
        let source = xml::decode(&bytes);
        let Ok(root) = xml::parse(&source) else { return Vec::new() };
        let names = root.descendants().filter_map(|node| node.attribute("filename"));
        let mut files = Vec::new();
        for (folder, file) in names.filter_map(|name| name.rsplit_once('/')) {
            let is_our_name = file
                .strip_suffix(".obj")
                .is_some_and(|stem| stem.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
            if (folder == self.uri || folder == self.folder) && is_our_name {
                files.push(self.path(file));
            }
        }
        files
    }
}
