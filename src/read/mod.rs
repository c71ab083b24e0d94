//! Files to scenes.

mod collada;
mod gltf;
mod npy;
mod obj;
mod options;
mod packages;
mod ply;
mod stl;
mod table;
pub(crate) mod text;
mod urdf;
pub(crate) mod xml;

use std::path::{Path, PathBuf};

pub use options::{Geometry, ReadOptions};

use crate::error::cause;
use crate::files::{contents, extension, open};
use crate::geom::Mesh;
use crate::scene::selection::Selection;
use crate::scene::{Object, Part, Scene, Split, Up, split_objects};
use crate::{Error, Result};

/// A reader's result. The error says where and why; the caller adds which file.
type Parsed<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Obj,
    Stl,
    Ply,
    Table,
    Npy,
    Gltf,
    Collada,
    Urdf,
}

const EXTENSIONS: [(&str, Format); 14] = [
    ("obj", Format::Obj),
    ("stl", Format::Stl),
    ("ply", Format::Ply),
    ("xyz", Format::Table),
    ("csv", Format::Table),
    ("tsv", Format::Table),
    ("pts", Format::Table),
    ("txt", Format::Table),
    ("npy", Format::Npy),
    ("gltf", Format::Gltf),
    ("glb", Format::Gltf),
    ("dae", Format::Collada),
    ("urdf", Format::Urdf),
    ("xacro", Format::Urdf),
];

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
    read_scene(path, options, &selection_of(options)?).map_err(|cause| Error::read(path, cause))
}

/// A mesh in memory, split and selected as a file's would be.
#[cfg(feature = "python")]
pub(crate) fn load_mesh(name: &str, mesh: Mesh, options: &ReadOptions) -> Result<Scene> {
    let selection = selection_of(options)?;
    let mut scene = Scene::from_mesh(name, mesh, split_of(options).unwrap_or(Split::None))?;
    select(&mut scene.parts, &selection).map_err(Error::Invalid)?;
    Ok(Scene { settings: crate::text::to_settings(options), ..scene })
}

fn selection_of(options: &ReadOptions) -> Result<Selection> {
    options.check()?;
    let has_patterns = options.ragdoll || !options.include.is_empty() || !options.exclude.is_empty();
    if has_patterns {
        Selection::new(&options.include, &options.exclude, options.ragdoll)
    } else {
        Ok(Selection::default())
    }
}

fn split_of(options: &ReadOptions) -> Option<Split> {
    options.split.or((options.ragdoll || options.animations).then_some(Split::Bones))
}

fn select(parts: &mut Vec<Part>, selection: &Selection) -> Parsed<()> {
    let had_parts = !parts.is_empty();
    parts.retain(|part| !selection.rejects(&part.name));
    if had_parts && parts.is_empty() { Err("the patterns leave no part".into()) } else { Ok(()) }
}

/// The other files that a robot or a `.gltf` file names, without reading their geometry. None if it cannot be read.
#[cfg(feature = "cli")]
pub(crate) fn named_files(path: &Path, options: &ReadOptions) -> Vec<PathBuf> {
    use crate::files::read_bytes;
    let find = || match &*extension(path) {
        "urdf" => Ok(urdf::named_files(xml::parse(&xml::decode(&read_bytes(path)?))?.root_element(), path, options)),
        "gltf" => Ok(gltf::Model::read(path, &read_bytes(path)?)?.files().to_vec()),
        _ => Parsed::Ok(Vec::new()),
    };
    find().unwrap_or_default()
}

fn read_scene(path: &Path, options: &ReadOptions, selection: &Selection) -> Parsed<Scene> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let split = split_of(options);
    let plain = |objects| split_objects(&name, objects, split.unwrap_or(Split::None)).map_err(cause);
    let (mut robot, mut is_rig) = (None, false);
    let (file, size) = open(path)?;
    let (mut parts, up, mut files) = match format_of(path)? {
        Format::Urdf => {
            let (mechanism, mut links, files) = urdf::read(path, &xml::decode(&contents(file, size)?), options)?;
            if split.is_none_or(|split| split == Split::Links) {
                robot = Some(mechanism);
            } else {
                let in_world = |link: Part| Object {
                    mesh: link.mesh.mapped(|point| link.part_to_world.apply(point)),
                    name: link.name,
                };
                links = plain(links.into_iter().map(in_world).collect())?;
            }
            (links, Up::Z, files)
        }
        Format::Gltf => {
            let bytes = contents(file, size)?;
            let model = gltf::Model::read(path, &bytes)?;
            is_rig = model.is_skinned() && split.is_none_or(|split| split == Split::Bones);
            let parts = if is_rig {
                let rig = model.rig(if options.animations { options.frames } else { 0 })?;
                rig.into_parts(selection, options.ragdoll).map_err(cause)?
            } else {
                plain(model.objects()?)?
            };
            (parts, Up::Y, model.files().to_vec())
        }
        _ => read_objects(path).and_then(|(objects, up, files)| Ok((plain(objects)?, up, files)))?,
    };
    // A rig has applied the patterns already, by folding bones.
    if !is_rig {
        select(&mut parts, selection)?;
    }
    files.insert(0, path.into());
    let mut settings = crate::text::to_settings(options);
    if robot.is_some() || is_rig {
        settings.insert("split".into(), if is_rig { Split::Bones } else { Split::Links }.name().into());
    }
    Ok(Scene { up, files, settings, robot, ..Scene::new(path.to_string_lossy(), parts).map_err(cause)? })
}

/// The objects in a file, its up axis, and the other files that hold its data.
fn read_objects(path: &Path) -> Parsed<(Vec<Object>, Up, Vec<PathBuf>)> {
    let unnamed = |mesh: Mesh| vec![Object { name: String::new(), mesh }];
    let (file, size) = open(path)?;
    let (objects, up) = match format_of(path)? {
        Format::Obj => (obj::read(&text::decode(&contents(file, size)?))?, Up::Y),
        Format::Stl => (stl::read(&contents(file, size)?)?, Up::Z),
        Format::Ply => (unnamed(ply::read(&contents(file, size)?)?), Up::Y),
        Format::Table => (unnamed(table::read(&text::decode(&contents(file, size)?))?), Up::Z),
        Format::Npy => (unnamed(npy::read(file, size)?), Up::Z),
        Format::Collada => collada::read(&xml::decode(&contents(file, size)?))?,
        Format::Gltf => {
            let bytes = contents(file, size)?;
            let model = gltf::Model::read(path, &bytes)?;
            return Ok((model.objects()?, Up::Y, model.files().to_vec()));
        }
        Format::Urdf => return Err("this is a robot, not a mesh".into()),
    };
    Ok((objects, up, Vec::new()))
}

/// A file as one mesh, and the other files that hold its data.
fn read_mesh(path: &Path) -> Parsed<(Mesh, Vec<PathBuf>)> {
    let (objects, _, files) = read_objects(path)?;
    let mesh = Mesh::merged(objects.into_iter().map(|object| object.mesh).collect());
    if mesh.vertices().is_empty() { Err("the mesh is empty".into()) } else { Ok((mesh, files)) }
}

/// The given files, with each folder replaced by the models in it and below it, sorted by name.
///
/// Hidden entries, `.txt` and `.xacro` files are passed over. A folder with no model, and an entry that cannot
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
                Ok(entry) if entry.file_type().is_dir() || matches!(&*extension(entry.path()), "txt" | "xacro") => {}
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
