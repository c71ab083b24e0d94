//! What is left of xacro in a file. It is harmless unless it would change the geometry or the joints.

use itertools::Itertools;

use super::geometry::tag_read;
use crate::read::xml::{Node, at};
use crate::read::{Geometry, Parsed};
use crate::text::some_of;

const EXPAND: &str = "this is an unexpanded xacro file; run `xacro robot.urdf.xacro > robot.urdf` and read that";

fn is_xacro(node: Node) -> bool {
    node.prefix == "xacro"
}

/// These do nothing where they stand.
fn is_definition(node: Node) -> bool {
    is_xacro(node) && matches!(node.tag, "macro" | "property" | "arg")
}

fn has_expression(node: Node) -> bool {
    node.attributes.iter().any(|attribute| attribute.value.contains("${") || attribute.value.contains("$("))
}

/// Refuses macros and expressions that bear on what is read, and notes the calls that are passed over.
/// A file that is named as xacro may have no call at all.
pub fn check(root: Node, is_xacro_file: bool, geometry: Geometry, notes: &mut Vec<String>) -> Parsed<()> {
    let mut calls = Vec::new();
    let mut matters = Vec::new();
    for node in root.children.iter().filter(|node| !is_definition(node)) {
        match node.tag {
            _ if is_xacro(node) => calls.push(node),
            "joint" => {
                matters.push(node);
                let read = ["parent", "child", "origin", "axis", "limit", "mimic", "dynamics"];
                matters.extend(node.children.iter().filter(|child| read.contains(&child.tag) || is_xacro(child)));
            }
            "link" => {
                matters.push(node);
                sort_link(node, geometry, &mut calls, &mut matters);
            }
            _ => {}
        }
    }
    let harmful = matters.into_iter().filter(|node| is_xacro(node) || has_expression(node));
    let building = calls.iter().copied().filter(|call| is_xacro_file || builds(root, call));
    if let Some(node) = harmful.chain(building).min_by_key(|node| node.span.start) {
        return Err(at(node, EXPAND));
    }
    let names = calls.iter().map(|call| format!("xacro:{}", call.tag)).unique().collect_vec();
    if !names.is_empty() {
        notes.push(format!("leftover macros were passed over, as urdfdom does: {}", some_of(&names)));
    }
    Ok(())
}

/// Adds the link's macro calls that may be harmless to `calls`, and the elements that are read to `matters`.
fn sort_link<'a>(link: Node<'a>, geometry: Geometry, calls: &mut Vec<Node<'a>>, matters: &mut Vec<Node<'a>>) {
    for element in link.children.iter().filter(|node| !is_definition(node)) {
        if is_xacro(element) {
            calls.push(element);
        } else if element.tag == tag_read(link, geometry) {
            let has_geometry = element.children.iter().any(|child| child.tag == "geometry");
            for child in &element.children {
                if is_xacro(child) && has_geometry && child.tag != "insert_block" {
                    calls.push(child);
                } else if is_xacro(child) || matches!(child.tag, "origin" | "geometry") {
                    matters.extend(child.descendants());
                }
            }
        }
    }
}

/// Whether a call shows, in itself or in the macros of this file that it leads to, that it adds to the robot.
fn builds(root: Node, call: Node) -> bool {
    let is_structure = |node: Node| {
        matches!(node.tag, "link" | "joint" | "collision" | "geometry" | "origin") || node.attribute("parent").is_some()
    };
    let mut unused = root.descendants().filter(|node| is_xacro(node) && node.tag == "macro").collect_vec();
    let mut pending = vec![call];
    while let Some(body) = pending.pop() {
        // A transmission or a plug-in only names joints and links, and an inertial's origin places no geometry.
        let is_aside = matches!(body.tag, "transmission" | "gazebo" | "ros2_control" | "inertial");
        if is_aside {
            continue;
        }
        if is_structure(body) {
            return true;
        }
        if is_xacro(body) {
            pending.extend(unused.extract_if(.., |definition| definition.attribute("name") == Some(body.tag)));
        }
        pending.extend(&body.children);
    }
    false
}

/// Adds the advice to expand to an error in a file that has macros, which may be what it lacks.
pub fn with_advice(root: Node, cause: String) -> String {
    if root.children.iter().any(is_xacro) {
        format!("{cause}; the file has xacro macros, so expand it first")
    } else {
        cause
    }
}
