//! `--scale` on a robot's own text, so that what is read and what is written again agree.

use std::borrow::Cow;

use itertools::Itertools;

use crate::read::xml::{Node, at, child, children};
use crate::read::{Parsed, text};
use crate::text::{Edit, spliced};

/// `source` with every length multiplied by `factor`. Masses stay, so inertias take its square.
pub fn scaled<'a>(source: &'a str, factor: f64, notes: &mut Vec<String>) -> Parsed<Cow<'a, str>> {
    if factor == 1.0 {
        return Ok(source.into());
    }
    let root = &super::slips::parse(source, notes)?;
    if let Some(extension) = root.descendants().find(|node| node.tag == "gazebo" || node.prefix == "drake") {
        notes.push(at(extension, "`--scale` does not change the settings of extensions such as this"));
    }
    let mut edits = Vec::new();
    for node in children(root, "link").flat_map(|link| link.descendants()) {
        match node.tag {
            "origin" => multiply(node, &["xyz"], factor, &mut edits),
            "box" | "sphere" | "cylinder" | "capsule" | "ellipsoid" => {
                multiply(node, &["size", "radius", "length", "a", "b", "c"], factor, &mut edits)
            }
            "mesh" if node.attribute("scale").is_none_or(|scale| scale.trim().is_empty()) => {
                edits.push(node.setting("scale", &[factor; 3].iter().join(" ")))
            }
            "mesh" => multiply(node, &["scale"], factor, &mut edits),
            "inertia" => multiply(node, &["ixx", "ixy", "ixz", "iyy", "iyz", "izz"], factor * factor, &mut edits),
            _ => {}
        }
    }
    let unit = |joint: Node| match joint.attribute("type") {
        Some(kind) if kind.eq_ignore_ascii_case("prismatic") => factor,
        _ => 1.0,
    };
    for joint in children(root, "joint") {
        for node in &joint.children {
            if node.tag == "origin" {
                multiply(node, &["xyz"], factor, &mut edits);
            }
            let positions = ["lower", "upper", "velocity", "soft_lower_limit", "soft_upper_limit", "offset"];
            multiply(node, &positions, unit(joint), &mut edits);
        }
        // A slide that follows a hinge does so by a length for each radian.
        if let Some(mimic) = child(joint, "mimic")
            && let Some(leader) =
                children(root, "joint").find(|other| other.attribute("name") == mimic.attribute("joint"))
            && unit(joint) != unit(leader)
        {
            let multiplier = mimic.attribute("multiplier").and_then(|word| text::number(word.trim())).unwrap_or(1.0);
            edits.push(mimic.setting("multiplier", &(multiplier * unit(joint) / unit(leader)).to_string()));
        }
    }
    Ok(spliced(source, edits).into())
}

/// A value that is not numbers stays, for the reader to refuse if it needs it.
fn multiply(node: Node, attributes: &[&str], factor: f64, edits: &mut Vec<Edit>) {
    for attribute in node.attributes.iter().filter(|attribute| factor != 1.0 && attributes.contains(&attribute.name)) {
        let numbers: Option<Vec<f64>> = attribute.value.split_whitespace().map(text::number).collect();
        if let Some(numbers) = numbers {
            edits.push((attribute.value_span.clone(), numbers.iter().map(|number| number * factor).join(" ")));
        }
    }
}
