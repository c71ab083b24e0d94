//! Files to scenes.

mod cloud;
mod collada;
mod gltf;
mod npy;
mod obj;
mod options;
mod ply;
mod stl;
mod table;
pub(crate) mod text;
mod urdf;
pub(crate) mod xml;

use std::path::{Path, PathBuf};

use itertools::Itertools;

pub use options::{Geometry, MeshUp, ReadOptions};
pub(crate) use urdf::package_around;

use crate::error::cause;
use crate::files::{contents, extension, open, read_bytes};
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

const EXTENSIONS: [(&str, Format); 15] = [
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
    ("vrm", Format::Gltf),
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

/// Arrays in memory, read as a file's would be.
#[cfg(feature = "python")]
pub(crate) fn load_arrays(
    name: &str,
    vertices: Vec<crate::Point>,
    triangles: Vec<[u32; 3]>,
    options: &ReadOptions,
) -> Result<Scene> {
    let selection = selection_of(options)?;
    let read = || {
        let mut notes = Vec::new();
        let mesh = cloud::mesh_or_cloud(vertices, triangles, &mut notes)?;
        let parts = split(name, vec![Object { name: name.into(), mesh }], options)?;
        let parts = select(parts, &selection, &mut notes)?;
        finish(Scene { notes, ..Scene::new(name, parts).map_err(cause)? }, options)
    };
    read().map_err(|cause: String| Error::Invalid(format!("{name}: {cause}")))
}

fn selection_of(options: &ReadOptions) -> Result<Selection> {
    options.check()?;
    Selection::new(&options.include, &options.exclude, options.ragdoll)
}

fn split_of(options: &ReadOptions) -> Option<Split> {
    options.split.or((options.ragdoll || options.animations).then_some(Split::Bones))
}

fn split(name: &str, objects: Vec<Object>, options: &ReadOptions) -> Parsed<Vec<Part>> {
    split_objects(name, objects, split_of(options).unwrap_or(Split::None)).map_err(cause)
}

/// Notes the patterns that match none of `names`, and refuses those that leave none.
fn check_patterns(names: &[&str], selection: &Selection, notes: &mut Vec<String>) -> Parsed<()> {
    let unmatched = selection.unmatched(names);
    if !names.is_empty() && names.iter().all(|name| selection.rejects(name)) {
        return Err(["the patterns leave no part".into()].iter().chain(&unmatched).join("; "));
    }
    notes.extend(unmatched);
    Ok(())
}

fn select(mut parts: Vec<Part>, selection: &Selection, notes: &mut Vec<String>) -> Parsed<Vec<Part>> {
    check_patterns(&parts.iter().map(|part| &*part.name).collect_vec(), selection, notes)?;
    parts.retain(|part| !selection.rejects(&part.name));
    Ok(parts)
}

/// The other files that a robot or a `.gltf` file names, without reading their geometry. None if it cannot be read.
#[cfg(feature = "cli")]
pub(crate) fn named_files(path: &Path, options: &ReadOptions) -> Vec<PathBuf> {
    let find = || match &*extension(path) {
        "urdf" => Ok(urdf::named_files(&xml::parse(&xml::decode(&read_bytes(path)?))?, path, options)),
        "gltf" => Ok(gltf::Model::read(path, &read_bytes(path)?)?.files().to_vec()),
        _ => Parsed::Ok(Vec::new()),
    };
    find().unwrap_or_default()
}

fn read_scene(path: &Path, options: &ReadOptions, selection: &Selection) -> Parsed<Scene> {
    // A file that cannot be opened says so before its name is judged.
    open(path)?;
    let mut notes = Vec::new();
    let mut scene = match format_of(path)? {
        Format::Urdf => read_robot(path, options, selection, &mut notes)?,
        Format::Gltf => read_gltf(path, options, selection, &mut notes)?,
        _ => plain_scene(path, read_objects(path, &mut notes)?, options, selection, &mut notes)?,
    };
    scene.files.insert(0, path.into());
    finish(Scene { notes, ..scene }, options)
}

/// Applies the options that every format takes alike.
fn finish(mut scene: Scene, options: &ReadOptions) -> Parsed<Scene> {
    // A robot is scaled in its text.
    let is_robot = format_of(scene.source.as_ref()) == Ok(Format::Urdf);
    if !is_robot && options.scale != 1.0 {
        for part in &mut scene.parts {
            part.scale(options.scale).map_err(|error| format!("after `--scale`: {error}"))?;
        }
    }
    if !is_robot && options.mesh_up.is_some() {
        scene.notes.push("`--mesh-up` is ignored: it is for the meshes of a robot, and `--up` is for a model".into());
    }
    for part in &mut scene.parts {
        part.inside = options.solid;
    }
    scene.up = options.up.unwrap_or(scene.up);
    let own = std::mem::replace(&mut scene.settings, crate::text::to_settings(options));
    scene.settings.extend(own);
    Ok(scene)
}

fn stem(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_stem().unwrap_or_default().to_string_lossy()
}

/// A scene whose format chose how it is split. Reports name that choice.
fn split_by(split: Split, path: &Path, parts: Vec<Part>) -> Parsed<Scene> {
    let mut scene = Scene::new(path.to_string_lossy(), parts).map_err(cause)?;
    scene.settings.insert("split".into(), split.name().into());
    Ok(scene)
}

fn plain_scene(
    path: &Path,
    file: ObjectFile,
    options: &ReadOptions,
    selection: &Selection,
    notes: &mut Vec<String>,
) -> Parsed<Scene> {
    let parts = select(split(&stem(path), file.objects, options)?, selection, notes)?;
    Ok(Scene { up: file.up, files: file.buffers, ..Scene::new(path.to_string_lossy(), parts).map_err(cause)? })
}

fn read_robot(path: &Path, options: &ReadOptions, selection: &Selection, notes: &mut Vec<String>) -> Parsed<Scene> {
    let split = split_of(options).unwrap_or(Split::Links);
    // Under any other split, the patterns are about parts that are not links.
    let selects_links = matches!(split, Split::Links | Split::Objects);
    let is_wanted = |link: &str| !selects_links || !selection.rejects(link);
    let urdf::Model { robot, parts, files } =
        urdf::read(path, &xml::decode(&read_bytes(path)?), options, is_wanted, notes)?;
    if selects_links {
        check_patterns(&robot.links.iter().map(|link| &*link.name).collect_vec(), selection, notes)?;
    }
    if split == Split::Links {
        return Ok(Scene { files, robot: Some(robot), ..split_by(split, path, parts)? });
    }
    let in_world =
        |link: Part| Object { mesh: link.mesh.mapped(|point| link.part_to_world.apply(point)), name: link.name };
    let file = ObjectFile { objects: parts.into_iter().map(in_world).collect(), up: Up::Z, buffers: files };
    let all = Selection::default();
    plain_scene(path, file, options, if selects_links { &all } else { selection }, notes)
}

fn read_gltf(path: &Path, options: &ReadOptions, selection: &Selection, notes: &mut Vec<String>) -> Parsed<Scene> {
    let bytes = read_bytes(path)?;
    let model = gltf::Model::read(path, &bytes)?;
    if !model.is_skinned() || split_of(options).is_some_and(|split| split != Split::Bones) {
        return plain_scene(path, ObjectFile::of_gltf(&model)?, options, selection, notes);
    }
    let rig = model.rig(if options.animations { options.frames } else { 0 })?;
    notes.extend(selection.unmatched(&rig.bones.iter().map(|bone| &*bone.name).collect_vec()));
    let parts = rig.into_parts(selection, options.ragdoll).map_err(cause)?;
    Ok(Scene { up: Up::Y, files: model.files().to_vec(), ..split_by(Split::Bones, path, parts)? })
}

/// What a file of meshes or points holds.
struct ObjectFile {
    objects: Vec<Object>,
    up: Up,
    /// The other files that hold its data.
    buffers: Vec<PathBuf>,
}

impl ObjectFile {
    fn of_gltf(model: &gltf::Model) -> Parsed<Self> {
        Ok(Self { objects: model.objects()?, up: Up::Y, buffers: model.files().to_vec() })
    }
}

fn read_objects(path: &Path, notes: &mut Vec<String>) -> Parsed<ObjectFile> {
    let unnamed = |mesh: Mesh| vec![Object { name: String::new(), mesh }];
    let (file, size) = open(path)?;
    let (objects, up) = match format_of(path)? {
        Format::Obj => (obj::read(&text::decode(&contents(file, size)?), notes)?, Up::Y),
        Format::Stl => (stl::read(&contents(file, size)?)?, Up::Z),
        Format::Ply => (unnamed(ply::read(&contents(file, size)?, notes)?), Up::Y),
        Format::Table => (unnamed(table::read(&text::decode(&contents(file, size)?), notes)?), Up::Z),
        Format::Npy => (unnamed(npy::read(file, size, notes)?), Up::Z),
        Format::Collada => collada::read(&xml::decode(&contents(file, size)?))?,
        Format::Gltf => return ObjectFile::of_gltf(&gltf::Model::read(path, &contents(file, size)?)?),
        Format::Urdf => return Err("this is a robot, not a mesh".into()),
    };
    Ok(ObjectFile { objects, up, buffers: Vec::new() })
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
