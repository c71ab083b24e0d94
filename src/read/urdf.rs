//! URDF robots: the mechanism, and each link's geometry.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use itertools::Itertools;
use nalgebra::Rotation3;
use rayon::prelude::*;
use roxmltree::Node;

use super::xml::{self, at, child, children};
use super::{Geometry, Parsed, ReadOptions, packages, text};
use crate::geom::{Affine, Matrix, Mesh, Pose, Vector, unit_or};
use crate::limits;
use crate::mechanism::robot::{Inertial, Joint, Link, Motion, Reference, Robot, Urdf};
use crate::mechanism::tree::{Fault, top_down};
use crate::scene::Part;
use crate::shape::{Capsule, Cuboid, Cylinder, Shape, Sphere};

/// A robot, one part for each link that has geometry, and the mesh files behind them.
pub fn read(path: &Path, source: &str, options: &ReadOptions) -> Parsed<(Robot, Vec<Part>, Vec<PathBuf>)> {
    let expand = "this is an unexpanded xacro file; run `xacro robot.urdf.xacro > robot.urdf` and read that";
    let document =
        xml::parse(source).map_err(|cause| if source.contains("<xacro:") { expand.into() } else { cause })?;
    let root = document.root_element();
    let is_macro = |node: &Node| {
        let in_xacro =
            node.is_element() && node.tag_name().namespace().is_some_and(|namespace| namespace.contains("xacro"));
        // Gazebo's plugins keep `$(find …)` after expansion; a mesh cannot.
        let finds_mesh =
            node.has_tag_name("mesh") && node.attribute("filename").is_some_and(|name| name.contains("$("));
        in_xacro || finds_mesh || node.attributes().any(|attribute| attribute.value().contains("${"))
    };
    if let Some(node) = root.descendants().find(is_macro) {
        return Err(at(node, expand));
    }
    if root.tag_name().name() != "robot" {
        return Err(at(root, "this is not URDF: the root element is not <robot>"));
    }
    let (links, nodes) = read_mechanism(root)?;
    let named = root.descendants().filter(|node| matches!(node.tag_name().name(), "mesh" | "texture"));
    let reference = |name: roxmltree::Attribute| {
        Some(Reference { span: name.range_value(), path: packages::relative_to(path, name.value())? })
    };
    let references = named.filter_map(|node| reference(node.attribute_node("filename")?)).collect();
    let robot = Robot {
        name: root.attribute("name").unwrap_or("robot").into(),
        links,
        urdf: Some(Urdf { text: source.into(), references }),
    };

    let elements = |&link: &Node<'_, '_>| {
        let wanted = if options.geometry == Geometry::Visual && child(link, "visual").is_some() {
            "visual"
        } else {
            "collision"
        };
        children(link, wanted)
            .map(|element| read_element(element, path, options))
            .flatten_ok()
            .collect::<Parsed<Vec<_>>>()
    };
    let elements: Vec<Vec<Element>> = nodes.iter().map(elements).collect::<Parsed<_>>()?;
    if elements.iter().all(Vec::is_empty) {
        let advice =
            if nodes.iter().any(|&link| child(link, "visual").is_some()) { "; try `--geometry visual`" } else { "" };
        return Err(format!("the robot is empty: no link has collision geometry{advice}"));
    }
    let files = elements.iter().flatten().filter_map(|element| match element {
        Element::Mesh(file, _) => Some(file),
        Element::Primitive(_) => None,
    });
    let meshes: BTreeMap<&PathBuf, _> =
        files.unique().collect_vec().into_par_iter().map(|file| (file, super::read_mesh(file))).collect();
    let size = |element: &Element| match element {
        Element::Mesh(file, _) => {
            meshes[file].as_ref().map_or(0, |(mesh, _)| mesh.vertices().len().max(mesh.triangles().len()))
        }
        Element::Primitive(_) => 0,
    };
    if elements.iter().flatten().map(size).sum::<usize>() > limits::ELEMENTS {
        return Err(format!("the robot has more than {} vertices or triangles", limits::ELEMENTS));
    }
    let poses = robot.poses(|_| Pose::default());
    let part = |(index, elements): (usize, &Vec<Element>)| {
        let name = &robot.links[index].name;
        let mesh = |element: &Element| match element {
            Element::Primitive(shape) => {
                Mesh::new(shape.tessellate().vertices().into(), shape.tessellate().triangles().into())
                    .map_err(super::cause)
            }
            Element::Mesh(file, map) => (meshes[file].as_ref().map_err(String::clone))
                .and_then(|(mesh, _)| mesh.transformed(map).map_err(super::cause))
                .map_err(|cause| format!("{}: {cause}", file.display())),
        };
        let mesh = elements
            .iter()
            .map(mesh)
            .collect::<Parsed<_>>()
            .map_err(|cause| at(nodes[index], format_args!("link `{name}`: {cause}")))?;
        let primitives = elements
            .iter()
            .map(|element| if let Element::Primitive(shape) = element { Some(shape.clone()) } else { None });
        Ok(Part {
            parent: robot.links[index].parent.map(|parent| robot.links[parent].name.clone()),
            part_to_world: poses[index],
            primitives: primitives.collect::<Option<_>>().unwrap_or_default(),
            ..Part::new(name, Mesh::merged(mesh))
        })
    };
    let parts = elements.iter().enumerate().map(part).collect::<Parsed<_>>()?;
    let buffers = meshes.values().flatten().flat_map(|(_, files)| files);
    Ok((robot, parts, buffers.cloned().chain(named_files(root, path, options)).unique().collect()))
}

/// Every file that a robot names. Meshes that are not read are inputs too, to whoever loads the robot next.
pub fn named_files(root: Node, path: &Path, options: &ReadOptions) -> Vec<PathBuf> {
    let resolve = |node: Node| packages::resolve(path, node.attribute("filename")?, &options.package_path).ok();
    root.descendants().filter_map(resolve).collect()
}

/// The links, each after its parent, and their elements.
fn read_mechanism<'a>(root: Node<'a, 'a>) -> Parsed<(Vec<Link>, Vec<Node<'a, 'a>>)> {
    let name_of = |node: Node<'a, 'a>| {
        node.attribute("name").ok_or_else(|| at(node, format_args!("a <{}> has no name", node.tag_name().name())))
    };
    let nodes = children(root, "link").collect_vec();
    let mut index_of = HashMap::default();
    for (index, &node) in nodes.iter().enumerate() {
        if index_of.insert(name_of(node)?, index).is_some() {
            return Err(at(node, format_args!("a second link is called `{}`", name_of(node)?)));
        }
    }
    let (mut parents, mut joints, mut child_of) =
        (vec![None; nodes.len()], vec![None; nodes.len()], HashMap::default());
    for joint in children(root, "joint") {
        let link = |tag| {
            let name = child(joint, tag).and_then(|end| end.attribute("link")).unwrap_or_default();
            index_of
                .get(name)
                .copied()
                .ok_or_else(|| at(joint, format_args!("the {tag} of this joint, `{name}`, is not a link")))
        };
        let (parent, link) = (link("parent")?, link("child")?);
        if joints[link].replace(joint).is_some() {
            return Err(at(
                joint,
                "this joint's child already has a parent, which closes a cycle; URDF needs a tree, so remove one joint",
            ));
        }
        if child_of.insert(name_of(joint)?, link).is_some() {
            return Err(at(joint, format_args!("a second joint is called `{}`", name_of(joint)?)));
        }
        parents[link] = Some(parent);
    }
    let order = top_down(&parents).map_err(|fault| match fault {
        Fault::Cycle(link) => {
            at(nodes[link], "this link is in a cycle of joints; URDF needs a tree, so remove one joint")
        }
        Fault::TooDeep(link) => {
            at(nodes[link], format_args!("this link is more than {} joints from the root", crate::limits::DEPTH))
        }
    })?;
    let rank: HashMap<usize, usize> = order.iter().enumerate().map(|(rank, &link)| (link, rank)).collect();
    let link = |&index: &usize| {
        let node = nodes[index];
        let joint = joints[index].map(|joint| read_joint(joint, |name| Some(rank[child_of.get(name)?])));
        Ok(Link {
            name: name_of(node)?.into(),
            parent: parents[index].map(|parent| rank[&parent]),
            joint: joint.transpose()?.unwrap_or_default(),
            inertial: child(node, "inertial").map(read_inertial).transpose()?,
            span: node.range(),
            collision_spans: children(node, "collision").map(|collision| collision.range()).collect(),
        })
    };
    Ok((order.iter().map(link).collect::<Parsed<_>>()?, order.iter().map(|&index| nodes[index]).collect()))
}

/// An attribute's numbers, or `default` if the element or the attribute is absent.
fn numbers_or<const N: usize>(node: Option<Node>, attribute: &str, default: [f64; N]) -> Parsed<[f64; N]> {
    node.and_then(|node| Some(xml::numbers(node, node.attribute(attribute).filter(|words| !words.trim().is_empty())?)))
        .unwrap_or(Ok(default))
}

fn number_or(node: Option<Node>, attribute: &str, default: f64) -> Parsed<f64> {
    numbers_or(node, attribute, [default]).map(|[value]| value)
}

fn origin(parent: Node) -> Parsed<Pose> {
    let origin = child(parent, "origin");
    let [roll, pitch, yaw] = numbers_or(origin, "rpy", [0.0; 3])?;
    Ok(Pose {
        rotation: Rotation3::from_euler_angles(roll, pitch, yaw).into(),
        translation: numbers_or(origin, "xyz", [0.0; 3])?.into(),
    })
}

fn read_joint(node: Node, link_of_joint: impl Fn(&str) -> Option<usize>) -> Parsed<Joint> {
    let kind = node.attribute("type").unwrap_or_default().to_lowercase();
    let motion = match kind.as_str() {
        "fixed" => Motion::Fixed,
        "revolute" | "continuous" => Motion::Hinge,
        "prismatic" => Motion::Slide,
        "spherical" => Motion::Ball,
        "planar" => Motion::Planar,
        "floating" => Motion::Floating,
        _ => return Err(at(node, format_args!("{} is not a type of joint", text::quoted(&kind)))),
    };
    let (limit, dynamics, mimic) = (child(node, "limit"), child(node, "dynamics"), child(node, "mimic"));
    let bounded = limit.filter(|_| kind != "continuous");
    let limits = [number_or(bounded, "lower", 0.0)?, number_or(bounded, "upper", 0.0)?];
    let (factor, offset) = (number_or(mimic, "multiplier", 1.0)?, number_or(mimic, "offset", 0.0)?);
    Ok(Joint {
        name: node.attribute("name").unwrap_or_default().into(),
        motion,
        origin: origin(node)?,
        axis: unit_or(numbers_or(child(node, "axis"), "xyz", [1.0, 0.0, 0.0])?.into(), Vector::x()),
        limits: Some(limits).filter(|[lower, upper]| lower < upper),
        // Some files write `inf` for no limit.
        effort: number_or(limit, "effort", 0.0).unwrap_or(0.0),
        damping: number_or(dynamics, "damping", 0.0)?,
        friction: number_or(dynamics, "friction", 0.0)?,
        mimic: mimic.and_then(|mimic| Some((link_of_joint(mimic.attribute("joint")?)?, factor, offset))),
    })
}

fn read_inertial(node: Node) -> Parsed<Inertial> {
    let entries = ["ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz"]
        .map(|name| number_or(child(node, "inertia"), name, 0.0));
    let inertia = Matrix::from_vec(entries.into_iter().collect::<Parsed<_>>()?);
    Ok(Inertial { origin: origin(node)?, mass: number_or(child(node, "mass"), "value", 0.0)?, inertia })
}

/// A `<collision>` or a `<visual>`, in its link's frame.
enum Element {
    Primitive(Shape),
    Mesh(PathBuf, Affine),
}

fn read_element(element: Node, urdf: &Path, options: &ReadOptions) -> Parsed<Option<Element>> {
    let Some(node) = child(element, "geometry").and_then(|geometry| geometry.first_element_child()) else {
        return Ok(None);
    };
    let (pose, center, axis) = (origin(element)?, Vector::zeros(), Vector::z());
    let size = |attribute| xml::numbers(node, node.attribute(attribute).unwrap_or_default()).map(|[size]| size.abs());
    let shape = match node.tag_name().name() {
        "box" => {
            let sides = Vector::from(xml::numbers::<3>(node, node.attribute("size").unwrap_or_default())?);
            Shape::Box(Cuboid::new(&Pose::default(), sides.abs() / 2.0))
        }
        "sphere" => Shape::Sphere(Sphere { center, radius: size("radius")? }),
        "cylinder" => {
            Shape::Cylinder(Cylinder { center, axis, half_length: size("length")? / 2.0, radius: size("radius")? })
        }
        "capsule" => Shape::Capsule(Capsule {
            a: axis * size("length")? / -2.0,
            b: axis * size("length")? / 2.0,
            radius: size("radius")?,
        }),
        "mesh" => {
            let name = node.attribute("filename").ok_or_else(|| at(node, "a <mesh> has no filename"))?;
            let file = packages::resolve(urdf, name, &options.package_path).map_err(|cause| at(node, cause))?;
            let scale = number_or(Some(node), "scale", 1.0)
                .map(|scale| [scale; 3])
                .or_else(|_| numbers_or(Some(node), "scale", [1.0; 3]))?;
            return Ok(Some(Element::Mesh(file, pose.affine().prepend_nonuniform_scaling(&Vector::from(scale)))));
        }
        tag => return Err(at(node, format_args!("<{tag}> is not a box, sphere, cylinder, capsule or mesh"))),
    };
    Ok(Some(Element::Primitive(shape.moved(&pose))))
}
