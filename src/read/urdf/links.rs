//! The tree of links, with its joints and masses.

use foldhash::HashMap;

use super::values::{number, numbers, origin};
use crate::geom::{Aabb, Matrix, Vector, unit_or};
use crate::limits;
use crate::mechanism::Inertial;
use crate::mechanism::robot::{Collision, Joint, Link, Motion};
use crate::mechanism::tree::{Fault, top_down};
use crate::read::xml::{Node, at, child, children};
use crate::read::{Parsed, text};
use crate::text::some_of;

/// Drake, Gazebo and MuJoCo let a joint hang from this link without its being declared.
const WORLD: &str = "world";

/// A link before the tree is put in order.
#[derive(Default)]
struct Entry<'a> {
    name: &'a str,
    /// Absent for an undeclared world.
    node: Option<Node<'a>>,
    parent: Option<usize>,
    joint: Option<Node<'a>>,
}

/// The links, each after its parent, and their elements.
pub fn read<'a>(root: Node<'a>, notes: &mut Vec<String>) -> Parsed<(Vec<Link>, Vec<Option<Node<'a>>>)> {
    let entries = connect(root)?;
    let parents: Vec<_> = entries.iter().map(|entry| entry.parent).collect();
    let order = top_down(&parents).map_err(|fault| match fault {
        Fault::Cycle(link) => at(
            entries[link].node.unwrap_or(root),
            "this link is in a cycle of joints; URDF needs a tree, so remove one joint",
        ),
        Fault::TooDeep(link) => at(
            entries[link].node.unwrap_or(root),
            format_args!("this link is more than {} joints from the root", limits::DEPTH),
        ),
    })?;
    let rank: HashMap<usize, usize> = order.iter().enumerate().map(|(rank, &link)| (link, rank)).collect();
    let mut link_of_joint = HashMap::default();
    for (index, entry) in entries.iter().enumerate() {
        let Some(joint) = entry.joint else { continue };
        if link_of_joint.insert(name_of(joint)?, rank[&index]).is_some() {
            return Err(at(joint, format_args!("a second joint is called `{}`", name_of(joint)?)));
        }
    }
    let mut links = Vec::new();
    let mut unlimited = Vec::new();
    for entry in order.iter().map(|&index| &entries[index]) {
        let mut link = Link { name: entry.name.into(), parent: entry.parent.map(|at| rank[&at]), ..Link::default() };
        if let Some(joint) = entry.joint {
            link.joint = read_joint(joint, &link_of_joint, &mut unlimited)?;
        }
        if let Some(node) = entry.node {
            link.span = node.span.clone();
            link.collisions = children(node, "collision").map(read_collision).collect();
            match child(node, "inertial").map(read_inertial).transpose() {
                Ok(inertial) => link.inertial = inertial,
                Err(cause) => notes.push(format!("{cause}; the link `{}` is taken to have no mass", link.name)),
            }
        }
        links.push(link);
    }
    if !unlimited.is_empty() {
        notes.push(format!("these joints have no usable limits, and are taken to be free: {}", some_of(&unlimited)));
    }
    Ok((links, order.iter().map(|&index| entries[index].node).collect()))
}

fn name_of<'a>(node: Node<'a>) -> Parsed<&'a str> {
    node.attribute("name").ok_or_else(|| at(node, format_args!("a <{}> has no name", node.tag)))
}

/// Every link, with the joint that it hangs from.
fn connect<'a>(root: Node<'a>) -> Parsed<Vec<Entry<'a>>> {
    let mut entries = Vec::new();
    let mut index_of = HashMap::default();
    for node in children(root, "link") {
        let name = name_of(node)?;
        if index_of.insert(name, entries.len()).is_some() {
            return Err(at(node, format_args!("a second link is called `{name}`")));
        }
        entries.push(Entry { name, node: Some(node), ..Entry::default() });
    }
    for joint in children(root, "joint") {
        let end = |tag| child(joint, tag).and_then(|end| end.attribute("link")).unwrap_or_default();
        if end("parent") == WORLD && !index_of.contains_key(WORLD) {
            index_of.insert(WORLD, entries.len());
            entries.push(Entry { name: WORLD, ..Entry::default() });
        }
        let link = |tag| {
            let unknown = || at(joint, format_args!("the {tag} of this joint, `{}`, is not a link", end(tag)));
            index_of.get(end(tag)).copied().ok_or_else(unknown)
        };
        let parent = link("parent")?;
        let entry = &mut entries[link("child")?];
        if entry.joint.replace(joint).is_some() {
            return Err(at(
                joint,
                "this joint's child already has a parent, which closes a cycle; URDF needs a tree, so remove one joint",
            ));
        }
        entry.parent = Some(parent);
    }
    Ok(entries)
}

/// Adds its name to `unlimited` if it is of a type that has limits, but gives none that can be used.
fn read_joint(node: Node, link_of_joint: &HashMap<&str, usize>, unlimited: &mut Vec<String>) -> Parsed<Joint> {
    let kind = node.attribute("type").unwrap_or_default().to_lowercase();
    let motion = match kind.as_str() {
        "fixed" => Motion::Fixed,
        "revolute" | "continuous" => Motion::Hinge,
        "prismatic" => Motion::Slide,
        "spherical" | "ball" => Motion::Ball,
        "planar" => Motion::Planar,
        "floating" => Motion::Floating,
        _ => return Err(at(node, format_args!("{} is not a type of joint", text::quoted(&kind)))),
    };
    let (limit, dynamics, mimic) = (child(node, "limit"), child(node, "dynamics"), child(node, "mimic"));
    let mut joint = Joint {
        name: name_of(node)?.into(),
        motion,
        origin: origin(node)?,
        axis: unit_or(numbers(child(node, "axis"), "xyz")?.unwrap_or_default().into(), Vector::x()),
        // Some files write `inf` for no limit.
        effort: number(limit, "effort").unwrap_or_default().unwrap_or(0.0),
        damping: number(dynamics, "damping")?.unwrap_or(0.0),
        friction: number(dynamics, "friction")?.unwrap_or(0.0),
        ..Joint::default()
    };
    if let Some(&leader) = mimic.and_then(|mimic| link_of_joint.get(mimic.attribute("joint")?)) {
        let factor = number(mimic, "multiplier")?.unwrap_or(1.0);
        joint.mimic = Some((leader, factor, number(mimic, "offset")?.unwrap_or(0.0)));
    }
    if matches!(kind.as_str(), "revolute" | "prismatic") {
        joint.limits = read_limits(limit)?;
        // A joint that follows another goes where that takes it.
        if joint.mimic.is_some() && joint.locked_at().is_some() {
            joint.limits = None;
        } else if joint.limits.is_none() {
            unlimited.push(joint.name.clone());
        }
    }
    Ok(joint)
}

fn read_limits(limit: Option<Node>) -> Parsed<Option<[f64; 2]>> {
    // The largest float stands for infinity too.
    let is_infinite = |bound| {
        let value = limit.and_then(|limit| text::number(limit.attribute(bound)?.trim()));
        value.is_some_and(|value| value.abs() > crate::limits::COORDINATE)
    };
    if is_infinite("lower") || is_infinite("upper") {
        return Ok(None);
    }
    let bounds = [number(limit, "lower")?, number(limit, "upper")?];
    let [lower, upper] = bounds.map(|bound| bound.unwrap_or(0.0));
    let is_zero = |name| matches!(number(limit, name), Ok(None | Some(0.0)));
    // CAD exporters write zeros for all that the user left blank, and PyBullet takes crossed limits for none.
    let is_placeholder = ["lower", "upper", "effort", "velocity"].into_iter().all(is_zero)
        && ["effort", "velocity"].iter().any(|name| limit.is_some_and(|limit| limit.attribute(name).is_some()));
    if bounds == [None; 2] || is_placeholder || lower > upper {
        return Ok(None);
    }
    Ok(Some([lower, upper]))
}

fn read_inertial(node: Node) -> Parsed<Inertial> {
    let mut inertia = Matrix::zeros();
    for (entry, name) in inertia.iter_mut().zip(["ixx", "ixy", "ixz", "ixy", "iyy", "iyz", "ixz", "iyz", "izz"]) {
        *entry = number(child(node, "inertia"), name)?.unwrap_or(0.0);
    }
    Ok(Inertial { origin: origin(node)?, mass: number(child(node, "mass"), "value")?.unwrap_or(0.0), inertia })
}

fn read_collision(node: Node) -> Collision {
    // PyBullet's `concave` is about the mesh that is being replaced.
    let attributes = node.attributes.iter().filter(|attribute| !matches!(attribute.name, "name" | "concave"));
    let details = node.children.iter().filter(|child| !matches!(child.tag, "origin" | "geometry"));
    Collision {
        span: node.span.clone(),
        name: node.attribute("name").map(String::from),
        attributes: attributes.map(|attribute| attribute.span.clone()).collect(),
        details: details.map(|child| child.span.clone()).collect(),
        bounds: Aabb::around([origin(node).unwrap_or_default().translation]),
    }
}
