//! URDF robots: the mechanism, and each link's geometry.

mod geometry;
mod links;
mod macros;
mod packages;
mod scale;
mod slips;
mod values;

use std::path::{Path, PathBuf};

use itertools::Itertools;

pub use packages::package_around;

use super::xml::{Node, at};
use super::{Parsed, ReadOptions};
use crate::mechanism::robot::{Reference, Robot, Urdf};
use crate::scene::Part;
use packages::Finder;

/// A robot as read.
pub struct Model {
    pub robot: Robot,
    /// One for each link that was asked for.
    pub parts: Vec<Part>,
    /// The mesh files behind them, and all others that it names.
    pub files: Vec<PathBuf>,
}

/// Only the links that `is_wanted` accepts have their geometry read.
pub fn read(
    path: &Path,
    source: &str,
    options: &ReadOptions,
    is_wanted: impl Fn(&str) -> bool,
    notes: &mut Vec<String>,
) -> Parsed<Model> {
    let source = scale::scaled(source, options.scale, notes)?;
    let root = &slips::parse(&source, notes)?;
    if root.tag != "robot" {
        return Err(at(root, "this is not URDF: the root element is not <robot>"));
    }
    let is_xacro_file = crate::files::extension(path) == "xacro";
    macros::check(root, is_xacro_file, options.geometry, notes)?;
    values::check_quaternions(root, notes)?;
    let (links, nodes) = links::read(root, notes).map_err(|cause| macros::with_advice(root, cause))?;
    let mut robot = Robot { name: root.attribute("name").unwrap_or("robot").into(), links, urdf: None };

    let mut finder = Finder::new(root, path, &options.package_path);
    let (parts, buffers) = geometry::read(&mut robot, &nodes, &mut finder, options, is_wanted, notes)
        .map_err(|cause| macros::with_advice(root, cause))?;
    notes.extend(finder.notes());
    let files = buffers.into_iter().chain(named_files(root, path, options)).unique().collect();
    let urdf = Urdf {
        text: source.to_string(),
        folder: crate::files::real_path(path).with_file_name(""),
        references: references(root, &mut finder),
        uses_packages: packages::names_in(root).next().is_some(),
        upgrade: values::upgrade(root),
    };
    Ok(Model { robot: Robot { urdf: Some(urdf), ..robot }, parts, files })
}

fn references(root: Node, finder: &mut Finder) -> Vec<Reference> {
    let mut references = Vec::new();
    for node in root.descendants().filter(|node| matches!(node.tag, "mesh" | "texture")) {
        if let Some(name) = node.attribute_node("filename")
            && let Some(path) = finder.relative(&name.value)
        {
            references.push(Reference { span: name.value_span.clone(), path });
        }
    }
    references
}

/// Every file that a robot names. Meshes that are not read are inputs too, to whoever loads the robot next.
pub fn named_files(root: Node, path: &Path, options: &ReadOptions) -> Vec<PathBuf> {
    let mut finder = Finder::new(root, path, &options.package_path);
    let names = root.descendants().filter_map(|node| node.attribute("filename")).unique();
    names.filter_map(|name| finder.find(name).ok()).collect()
}
