//! COLLADA meshes: the visual scene's nodes and instances, in metres.
//!
//! `up_axis` turns nothing, as in ROS; it only tells pictures which way is up.

use foldhash::HashMap;
use itertools::Itertools;
use nalgebra::Rotation3;

use super::xml::{self, Node, at, child, children};
use super::{Parsed, text};
use crate::geom::polygon::{fan, strip, triangulate};
use crate::geom::{Affine, Mesh, Point, Vector, unit_or};
use crate::limits;
use crate::scene::{Object, Up};

pub fn read(source: &str) -> Parsed<(Vec<Object>, Up)> {
    let root = &xml::parse(source)?;
    if root.tag != "COLLADA" {
        return Err(at(root, "this is not COLLADA: the root element is not <COLLADA>"));
    }
    let asset = |tag| child(child(root, "asset")?, tag);
    let meter = asset("unit").and_then(|unit| Some(xml::numbers::<1>(unit, unit.attribute("meter")?))).transpose()?;
    let to_metres = Affine::new_scaling(meter.map_or(1.0, |[meter]| meter));
    let up = if asset("up_axis").is_some_and(|axis| axis.words().eq(["Z_UP"])) { Up::Z } else { Up::Y };

    // Some exporters give a node and its geometry one id, so the tag is part of the key.
    let ids = root.descendants().filter_map(|node| Some(((node.tag, node.attribute("id")?), node))).collect();
    let mut reader =
        Reader { ids, meshes: HashMap::default(), objects: Vec::new(), path: Vec::new(), visits: 0, size: 0 };
    let instance = child(root, "scene").and_then(|scene| child(scene, "instance_visual_scene"));
    let scene = instance.map(|instance| reader.target(instance, "url", "visual_scene")).transpose()?;
    match scene.or_else(|| child(child(root, "library_visual_scenes")?, "visual_scene")) {
        Some(scene) => reader.visit(scene, &to_metres)?,
        None => {
            let mut geometries = children(root, "library_geometries").flat_map(|library| children(library, "geometry"));
            geometries.try_for_each(|geometry| reader.place(geometry, geometry, &to_metres))?;
        }
    }
    if reader.objects.iter().any(|object| !object.mesh.triangles().is_empty()) {
        reader.objects.retain(|object| !object.mesh.triangles().is_empty());
    }
    Ok((reader.objects, up))
}

struct Reader<'a> {
    ids: HashMap<(&'a str, &'a str), Node<'a>>,
    /// By where each geometry starts in the file.
    meshes: HashMap<usize, Mesh>,
    objects: Vec<Object>,
    /// The nodes being visited.
    path: Vec<Node<'a>>,
    /// Instances can multiply: these count nodes visited and geometry placed.
    visits: usize,
    size: usize,
}

impl<'a> Reader<'a> {
    /// The `<tag>` that an attribute of `node` refers to.
    fn target(&self, node: Node<'a>, attribute: &str, tag: &'a str) -> Parsed<Node<'a>> {
        let url = node.attribute(attribute).unwrap_or_default();
        let found = self.ids.get(&(tag, url.trim_start_matches('#'))).copied();
        found.ok_or_else(|| at(node, format_args!("this file has no <{tag}> called {}", text::quoted(url))))
    }

    fn visit(&mut self, node: Node<'a>, parent: &Affine) -> Parsed<()> {
        self.visits += 1;
        if self.path.iter().any(|&visited| std::ptr::eq(visited, node)) {
            return Err(at(node, "this node is in a cycle: it holds an <instance_node> of itself; remove that"));
        }
        if self.path.len() > limits::DEPTH || self.visits > limits::PARTS {
            return Err(at(
                node,
                format_args!("nodes nest more than {} deep, or number more than {}", limits::DEPTH, limits::PARTS),
            ));
        }
        self.path.push(node);
        let map = node.children.iter().try_fold(*parent, |map, step| transform(step).map(|step| map * step))?;
        for item in &node.children {
            match item.tag {
                "node" => self.visit(item, &map)?,
                "instance_node" => self.visit(self.target(item, "url", "node")?, &map)?,
                "instance_geometry" => self.place(node, self.target(item, "url", "geometry")?, &map)?,
                "instance_controller" => self.place_controller(node, self.target(item, "url", "controller")?, &map)?,
                _ => {}
            }
        }
        self.path.pop();
        Ok(())
    }

    /// A skin or a morph is read in its bind shape.
    fn place_controller(&mut self, node: Node<'a>, mut controller: Node<'a>, map: &Affine) -> Parsed<()> {
        let mut map = *map;
        for _ in 0..limits::DEPTH {
            let Some(kind) = child(controller, "skin").or_else(|| child(controller, "morph")) else { break };
            map *= child(kind, "bind_shape_matrix").map_or(Ok(Affine::identity()), matrix)?;
            match self.target(kind, "source", "geometry") {
                Ok(geometry) => return self.place(node, geometry, &map),
                Err(_) => controller = self.target(kind, "source", "controller")?,
            }
        }
        Err(at(controller, "this controller leads to no geometry"))
    }

    fn place(&mut self, node: Node<'a>, geometry: Node<'a>, map: &Affine) -> Parsed<()> {
        if !self.meshes.contains_key(&geometry.span.start) {
            let mesh = child(geometry, "mesh").map_or(Ok(Mesh::default()), |mesh| self.read_mesh(mesh))?;
            self.meshes.insert(geometry.span.start, mesh);
        }
        let mesh = &self.meshes[&geometry.span.start];
        self.size += mesh.vertices().len().max(mesh.triangles().len());
        if self.size > limits::ELEMENTS {
            return Err(at(node, format_args!("the scene has more than {} vertices or triangles", limits::ELEMENTS)));
        }
        let name = node.attribute("name").or(node.attribute("id")).unwrap_or_default().into();
        self.objects.push(Object { name, mesh: mesh.transformed(map).map_err(|error| at(node, error))? });
        Ok(())
    }

    fn read_mesh(&self, mesh: Node<'a>) -> Parsed<Mesh> {
        let input =
            |node, semantic| children(node, "input").find(|input| input.attribute("semantic") == Some(semantic));
        let Some(position) = child(mesh, "vertices").and_then(|vertices| input(vertices, "POSITION")) else {
            return Ok(Mesh::default());
        };
        // Exporters repeat ids from mesh to mesh, so a mesh's own sources come first.
        let own = children(mesh, "source")
            .find(|source| source.attribute("id") == position.attribute("source").and_then(|url| url.get(1..)));
        let vertices = positions(own.map_or_else(|| self.target(position, "source", "source"), Ok)?)?;
        let mut triangles = Vec::new();
        for element in &mesh.children {
            let (tag, Some(vertex)) = (element.tag, input(element, "VERTEX")) else { continue };
            let stride = 1 + children(element, "input").map(|input| integer(input, "offset", 0)).max().unwrap_or(0);
            let holes = children(element, "ph").filter_map(|with_holes| child(with_holes, "p"));
            for list in children(element, "p").chain(holes) {
                let corners = indices(list, integer(vertex, "offset", 0), stride)?;
                let promised = if tag == "triangles" && children(element, "p").count() == 1 {
                    3 * integer(element, "count", 0)
                } else {
                    0
                };
                let too_few = || at(list, "the list of indices is truncated: it holds fewer than its counts promise");
                match tag {
                    "triangles" if corners.len() < promised => return Err(too_few()),
                    "triangles" => triangles.extend(corners.as_chunks::<3>().0),
                    "tristrips" => triangles.extend(strip(&corners)),
                    "trifans" => triangles.extend(fan(&corners)),
                    "polygons" => triangulate(&vertices, &corners, &mut triangles).map_err(|cause| at(list, cause))?,
                    "polylist" => {
                        let mut rest = &corners[..];
                        for count in child(element, "vcount").map_or(Ok(Vec::new()), |counts| indices(counts, 0, 1))? {
                            let polygon = rest.split_off(..count as usize).ok_or_else(too_few)?;
                            triangulate(&vertices, polygon, &mut triangles).map_err(|cause| at(list, cause))?;
                        }
                    }
                    _ => {}
                }
            }
        }
        Mesh::new(vertices, triangles).map_err(|error| at(mesh, error))
    }
}

fn integer(node: Node, attribute: &str, default: usize) -> usize {
    node.attribute(attribute).and_then(|value| value.trim().parse::<u32>().ok()).map_or(default, |value| value as usize)
}

fn indices(list: Node, offset: usize, stride: usize) -> Parsed<Vec<u32>> {
    let parse = |word: &str| word.parse().map_err(|_| at(list, format_args!("{} is not an index", text::quoted(word))));
    list.words().skip(offset).step_by(stride).map(parse).collect()
}

fn positions(source: Node) -> Parsed<Vec<Point>> {
    let array = child(source, "float_array").ok_or_else(|| at(source, "the positions have no <float_array>"))?;
    let values: Vec<f64> =
        array.words().map(text::coordinate).collect::<Parsed<_>>().map_err(|cause| at(array, cause))?;
    let accessor =
        child(source, "technique_common").and_then(|technique| child(technique, "accessor")).unwrap_or(source);
    let rows = values
        .get(integer(accessor, "offset", 0)..)
        .unwrap_or_default()
        .chunks_exact(integer(accessor, "stride", 3).max(3));
    Ok(rows.map(|row| Point::new(row[0], row[1], row[2])).collect())
}

fn matrix(node: Node) -> Parsed<Affine> {
    xml::numbers::<16>(node, &node.words().join(" ")).map(|rows| Affine::from_row_slice(&rows))
}

/// What one child of a node adds to its transform.
fn transform(step: Node) -> Parsed<Affine> {
    let words = &step.words().join(" ");
    Ok(match step.tag {
        "matrix" => matrix(step)?,
        "translate" => Affine::new_translation(&Vector::from(xml::numbers::<3>(step, words)?)),
        "scale" => Affine::new_nonuniform_scaling(&Vector::from(xml::numbers::<3>(step, words)?)),
        "rotate" => {
            let [x, y, z, degrees] = xml::numbers(step, words)?;
            Rotation3::new(unit_or(Vector::new(x, y, z), Vector::zeros()) * degrees.to_radians()).to_homogeneous()
        }
        "lookat" => {
            let values = xml::numbers::<9>(step, words)?;
            let [eye, interest, up] = [0, 3, 6].map(|first| Vector::from_column_slice(&values[first..first + 3]));
            Rotation3::face_towards(&(eye - interest), &up).to_homogeneous().append_translation(&eye)
        }
        "skew" => return Err(at(step, "<skew> is not supported; export the model with its transforms as matrices")),
        _ => Affine::identity(),
    })
}
