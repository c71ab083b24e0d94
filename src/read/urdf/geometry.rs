//! The geometry of each link, as a part.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::packages::Finder;
use super::values::{number, numbers, origin};
use crate::error::cause;
use crate::geom::{Affine, Matrix, Mesh, Pose, Vector};
use crate::limits;
use crate::mechanism::robot::Robot;
use crate::read::xml::{self, Node, at, child, children};
use crate::read::{Format, Geometry, MeshUp, Parsed, ReadOptions, format_of, read_objects, stl};
use crate::scene::Part;
use crate::shape::{Capsule, Cuboid, Cylinder, Shape, Sphere};
use crate::text::some_of;

/// A `<collision>` or a `<visual>`, in its link's frame.
struct Element<'a> {
    node: Node<'a>,
    form: Form,
}

enum Form {
    Primitive(Shape),
    /// A mesh that stands for a primitive which no shape can.
    Rounded(Mesh),
    File(PathBuf, Affine),
}

#[derive(Default)]
struct MeshFile {
    mesh: Mesh,
    /// The other files that hold its data.
    buffers: Vec<PathBuf>,
    notes: Vec<String>,
}

/// The tag of the elements that are read in `link`.
pub fn tag_read(link: Node, geometry: Geometry) -> &'static str {
    if geometry == Geometry::Visual && child(link, "visual").is_some() { "visual" } else { "collision" }
}

/// A part for each link that `is_wanted`, and the files that hold the data of their mesh files.
/// The robot's collisions get their bounds.
pub fn read(
    robot: &mut Robot,
    nodes: &[Option<Node>],
    finder: &mut Finder,
    options: &ReadOptions,
    is_wanted: impl Fn(&str) -> bool,
    notes: &mut Vec<String>,
) -> Parsed<(Vec<Part>, Vec<PathBuf>)> {
    let mut wanted = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        if let Some(node) = node
            && is_wanted(&robot.links[index].name)
        {
            let elements = children(node, tag_read(node, options.geometry));
            let elements = elements.filter_map(|element| read_element(element, finder, options).transpose());
            wanted.push((index, elements.collect::<Parsed<Vec<_>>>()?));
        }
    }
    let elements = || wanted.iter().flat_map(|(_, elements)| elements);
    if wanted.is_empty() && !nodes.is_empty() {
        return Ok(Default::default());
    }
    if elements().next().is_none() {
        let has_visuals =
            wanted.iter().filter_map(|&(index, _)| nodes[index]).any(|link| child(link, "visual").is_some());
        let advice = if has_visuals { "; try `--geometry visual`" } else { "" };
        let which = if wanted.len() < nodes.iter().flatten().count() { " that was asked for" } else { "" };
        return Err(format!("the robot is empty: no link{which} has collision geometry{advice}"));
    }
    let files = read_files(elements())?;
    if options.mesh_up.is_none() && files.keys().any(|file| format_of(file) == Ok(Format::Gltf)) {
        notes.push(
            "glTF meshes are not turned, as in Pinocchio; `--mesh-up y` turns them as RViz and Drake do, and \
             `--mesh-up z` says that they are right as they are"
                .into(),
        );
    }

    let poses = robot.poses(|_| Pose::default());
    let mut parts = Vec::new();
    let mut with_empty_meshes = Vec::new();
    for (index, elements) in &wanted {
        let parent = robot.links[*index].parent.map(|parent| robot.links[parent].name.clone());
        let link = &mut robot.links[*index];
        let mut meshes = Vec::new();
        for Element { node, form } in elements {
            let mesh = form.mesh(&files).map_err(|cause| at(node, format_args!("link `{}`: {cause}", link.name)))?;
            if mesh.vertices().is_empty() {
                with_empty_meshes.push(link.name.clone());
                continue;
            }
            if let Ok(at) = link.collisions.binary_search_by_key(&node.span.start, |collision| collision.span.start) {
                link.collisions[at].bounds = mesh.bounds();
            }
            meshes.push(mesh);
        }
        let primitives: Option<Vec<Shape>> = elements.iter().map(|element| element.form.primitive()).collect();
        parts.push(Part {
            parent,
            part_to_world: poses[*index],
            primitives: primitives.unwrap_or_default(),
            ..Part::new(&link.name, Mesh::merged(meshes))
        });
    }
    with_empty_meshes.dedup();
    if !with_empty_meshes.is_empty() {
        notes.push(format!("an empty mesh was passed over in {}", some_of(&with_empty_meshes)));
    }
    let mut buffers = Vec::new();
    for (path, file) in files {
        let file = file?;
        notes.extend(file.notes.iter().map(|note| format!("{}: {note}", path.display())));
        buffers.extend(file.buffers);
    }
    Ok((parts, buffers))
}

type MeshFiles<'a> = BTreeMap<&'a Path, Parsed<MeshFile>>;

/// Each file once, in threads.
fn read_files<'a>(elements: impl Iterator<Item = &'a Element<'a>>) -> Parsed<MeshFiles<'a>> {
    let uses = elements.filter_map(|element| element.form.file()).collect_vec();
    let distinct = uses.iter().copied().unique().collect_vec();
    let files: MeshFiles = distinct.into_par_iter().map(|path| (path, read_file(path))).collect();
    let size = |file: &MeshFile| file.mesh.vertices().len().max(file.mesh.triangles().len());
    if uses.iter().map(|path| files[path].as_ref().map_or(0, size)).sum::<usize>() > limits::ELEMENTS {
        return Err(format!("the robot has more than {} vertices or triangles", limits::ELEMENTS));
    }
    Ok(files)
}

fn read_file(path: &Path) -> Parsed<MeshFile> {
    // CAD exporters leave such a file for a link that is only a frame.
    let size = path.metadata().map_err(cause)?.len();
    if size == 0 || (format_of(path) == Ok(Format::Stl) && size == stl::TITLE_BYTES as u64) {
        return Ok(MeshFile::default());
    }
    let mut notes = Vec::new();
    let file = read_objects(path, &mut notes)?;
    let mesh = Mesh::merged(file.objects.into_iter().map(|object| object.mesh).collect());
    Ok(MeshFile { mesh, buffers: file.buffers, notes })
}

impl Form {
    fn file(&self) -> Option<&Path> {
        if let Self::File(path, _) = self { Some(path) } else { None }
    }

    fn primitive(&self) -> Option<Shape> {
        if let Self::Primitive(shape) = self { Some(shape.clone()) } else { None }
    }

    fn mesh(&self, files: &MeshFiles) -> Parsed<Mesh> {
        match self {
            Self::Primitive(shape) => shape.tessellate().transformed(&Affine::identity()).map_err(cause),
            Self::Rounded(mesh) => Ok(mesh.clone()),
            Self::File(path, map) => {
                let in_file = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
                let file = files[path.as_path()].as_ref().map_err(|cause| in_file(cause))?;
                file.mesh.transformed(map).map_err(|error| in_file(&error))
            }
        }
    }
}

fn read_element<'a>(element: Node<'a>, finder: &mut Finder, options: &ReadOptions) -> Parsed<Option<Element<'a>>> {
    let Some(node) = child(element, "geometry").and_then(|geometry| geometry.children.first()) else {
        return Ok(None);
    };
    let pose = origin(element)?;
    let (center, axis) = (Vector::zeros(), Vector::z());
    let size = |attribute| xml::numbers(node, node.attribute(attribute).unwrap_or_default()).map(|[size]| size.abs());
    let primitive = |shape: Shape| Form::Primitive(shape.moved(&pose));
    let form = match node.tag {
        "box" => {
            let sides = Vector::from(xml::numbers::<3>(node, node.attribute("size").unwrap_or_default())?);
            primitive(Shape::Box(Cuboid::new(&Pose::default(), sides.abs() / 2.0)))
        }
        "sphere" => primitive(Shape::Sphere(Sphere { center, radius: size("radius")? })),
        "cylinder" => {
            let half_length = size("length")? / 2.0;
            primitive(Shape::Cylinder(Cylinder { center, axis, half_length, radius: size("radius")? }))
        }
        "capsule" => {
            let half = axis * size("length")? / 2.0;
            primitive(Shape::Capsule(Capsule { a: -half, b: half, radius: size("radius")? }))
        }
        // Drake's, by its half axes.
        "ellipsoid" => {
            let map = pose.affine().prepend_nonuniform_scaling(&Vector::new(size("a")?, size("b")?, size("c")?));
            let ball = Shape::Sphere(Sphere { center, radius: 1.0 }).tessellate();
            Form::Rounded(ball.transformed(&map).map_err(|error| at(node, error))?)
        }
        "mesh" => read_mesh_element(node, &pose, finder, options.mesh_up)?,
        "plane" => {
            return Err(at(node, "a <plane> has no end, so no shape encloses it; leave its link out with `--exclude`"));
        }
        tag => return Err(at(node, format_args!("<{tag}> is not a box, sphere, cylinder, capsule or mesh"))),
    };
    Ok(Some(Element { node: element, form }))
}

fn read_mesh_element(node: Node, pose: &Pose, finder: &mut Finder, mesh_up: Option<MeshUp>) -> Parsed<Form> {
    let name = node.attribute("filename").ok_or_else(|| at(node, "a <mesh> has no filename"))?;
    let path = finder.find(name).map_err(|cause| at(node, cause))?;
    let scale = match number(Some(node), "scale") {
        Ok(uniform) => Vector::repeat(uniform.unwrap_or(1.0)),
        Err(_) => numbers(Some(node), "scale")?.unwrap_or([1.0; 3]).into(),
    };
    let mut map = pose.affine().prepend_nonuniform_scaling(&scale);
    if mesh_up == Some(MeshUp::Y) && format_of(&path) == Ok(Format::Gltf) {
        map *= Matrix::from_columns(&[Vector::x(), Vector::z(), -Vector::y()]).to_homogeneous();
    }
    Ok(Form::File(path, map))
}
