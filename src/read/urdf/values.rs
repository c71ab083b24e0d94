//! Numbers and poses in attributes.

use nalgebra::{Quaternion, Rotation3, UnitQuaternion};

use crate::geom::Pose;
use crate::read::Parsed;
use crate::read::xml::{self, Node, at, child};

/// An attribute's numbers, unless the element or the attribute is absent or blank.
pub fn numbers<const N: usize>(node: Option<Node>, attribute: &str) -> Parsed<Option<[f64; N]>> {
    let Some(node) = node else { return Ok(None) };
    match node.attribute(attribute) {
        Some(words) if !words.trim().is_empty() => xml::numbers(node, words).map(Some),
        _ => Ok(None),
    }
}

pub fn number(node: Option<Node>, attribute: &str) -> Parsed<Option<f64>> {
    Ok(numbers(node, attribute)?.map(|[value]| value))
}

/// The pose in the `<origin>` of `parent`.
pub fn origin(parent: Node) -> Parsed<Pose> {
    let origin = child(parent, "origin");
    let rotation = match (numbers(origin, "rpy")?, numbers(origin, "quat_xyzw")?) {
        (Some([roll, pitch, yaw]), _) => Rotation3::from_euler_angles(roll, pitch, yaw),
        (None, Some([x, y, z, w])) => UnitQuaternion::try_new(Quaternion::new(w, x, y, z), 0.0)
            .ok_or_else(|| at(parent, "its `quat_xyzw` is all zeros, which is no rotation"))?
            .to_rotation_matrix(),
        (None, None) => Rotation3::identity(),
    };
    Ok(Pose { rotation: rotation.into(), translation: numbers(origin, "xyz")?.unwrap_or_default().into() })
}

/// Whether the file declares the version that has `quat_xyzw` and `<capsule>`, or a later one.
fn is_version_1_1(root: Node) -> bool {
    let Some((major, minor)) = root.attribute("version").and_then(|version| version.trim().split_once('.')) else {
        return false;
    };
    (major.parse().unwrap_or(0), minor.parse().unwrap_or(0)) >= (1u32, 1u32)
}

/// What makes the file version 1.1, in which an origin has one rotation.
pub fn upgrade(root: Node) -> Vec<crate::text::Edit> {
    if is_version_1_1(root) {
        return Vec::new();
    }
    let with_angles = root.descendants().filter(|node| node.tag == "origin" && node.attribute("rpy").is_some());
    let unused = with_angles.filter_map(|node| Some((node.attribute_node("quat_xyzw")?.span.clone(), String::new())));
    unused.chain([root.setting("version", "1.1")]).collect()
}

/// urdfdom refuses an origin with two rotations under version 1.1, and ignores `quat_xyzw` before it.
pub fn check_quaternions(root: Node, notes: &mut Vec<String>) -> Parsed<()> {
    let mut turned = root.descendants().filter(|node| node.tag == "origin" && node.attribute("quat_xyzw").is_some());
    if is_version_1_1(root) {
        let doubled = turned.find(|node| node.attribute("rpy").is_some());
        return doubled.map_or(Ok(()), |node| Err(at(node, "an <origin> has both `rpy` and `quat_xyzw`; remove one")));
    }
    if let Some(node) = turned.next() {
        notes.push(at(
            node,
            r#"`quat_xyzw` is used where there is no `rpy`; urdfdom needs <robot version="1.1"> for it"#,
        ));
    }
    Ok(())
}
