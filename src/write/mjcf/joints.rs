//! Joints, and the equalities that lock them or tie them together.

use crate::geom::{Vector, frame_around};
use crate::mechanism::robot::{Joint, Motion, Robot};
use crate::write::names::{numbers, xml};

/// The position at which the file shows a joint: where it is locked, or else zero.
pub fn reference(joint: &Joint) -> f64 {
    joint.locked_at().unwrap_or(0.0)
}

/// Joints that follow another, and locked ones, since MuJoCo refuses a range of no width.
pub fn equalities(robot: &Robot) -> Vec<String> {
    let has_one_axis = |joint: &Joint| matches!(joint.motion, Motion::Hinge | Motion::Slide);
    let mut elements = Vec::new();
    for joint in robot.links.iter().map(|link| &link.joint).filter(|joint| has_one_axis(joint)) {
        let name = xml(&joint.name);
        if joint.locked_at().is_some() {
            // As stiff as the default time step allows.
            elements.push(format!(
                r#"<joint joint1="{name}" polycoef="0 0 0 0 0" solref="0.004 1" solimp="0.9999 0.9999 0.001"/>"#
            ));
        }
        let Some((leader, factor, offset)) = joint.mimic else { continue };
        let leader = &robot.links[leader].joint;
        if has_one_axis(leader) && leader.name != joint.name {
            let offset = offset + factor * reference(leader);
            elements.push(format!(
                r#"<joint joint1="{name}" joint2="{}" polycoef="{offset} {factor} 0 0 0"/>"#,
                xml(&leader.name)
            ));
        }
    }
    elements
}

pub fn joints(joint: &Joint) -> Vec<String> {
    let element = |suffix: &str, kind: &str, rest: String| {
        format!(r#"<joint name="{}{suffix}" type="{kind}"{rest}/>"#, xml(&joint.name))
    };
    let along = |axis: Vector| format!(r#" axis="{}""#, numbers(&axis, " "));
    let positive = |name: &str, value: f64| if value > 0.0 { format!(r#" {name}="{value}""#) } else { String::new() };
    let range = |name: &str, range: Option<[f64; 2]>| {
        range.map(|range| format!(r#" {name}="{}""#, numbers(&range, " "))).unwrap_or_default()
    };
    let one_axis = [
        along(joint.axis),
        match joint.locked_at() {
            Some(position) => format!(r#" ref="{position}""#),
            None => range("range", joint.limits),
        },
        range("actuatorfrcrange", (joint.effort > 0.0).then_some([-joint.effort, joint.effort])),
        positive("damping", joint.damping),
        positive("frictionloss", joint.friction),
    ];
    let slides = |frame: crate::Matrix, count: usize| {
        (0..count).map(move |k| element(["_x", "_y", "_z"][k], "slide", along(frame.column(k).into())))
    };
    match joint.motion {
        Motion::Fixed => Vec::new(),
        Motion::Hinge => vec![element("", "hinge", one_axis.concat())],
        Motion::Slide => vec![element("", "slide", one_axis.concat())],
        Motion::Ball => vec![element("", "ball", String::new())],
        Motion::Planar => {
            slides(frame_around(&joint.axis), 2).chain([element("", "hinge", along(joint.axis))]).collect()
        }
        // A free joint is only allowed directly under the world.
        Motion::Floating => slides(crate::Matrix::identity(), 3).chain([element("", "ball", String::new())]).collect(),
    }
}
