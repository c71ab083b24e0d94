//! cuRobo's sphere model: the keys that go under `robot_cfg.kinematics`.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;

use super::colliders::{Rounded, Target};
use super::names::{numbers, quoted};
use crate::mechanism::Mechanism;
use crate::shape::{Kind, Shape};
use crate::{Error, Result};

pub const TARGET: Target = Target { kinds: &[Kind::Sphere], rounded: Rounded::All, ..Target::engine("cuRobo") };

/// The link in which cuRobo keeps the spheres of whatever is held.
const ATTACHED: &str = "attached_object";
/// As many as its stock files set aside.
const ATTACHED_SPHERES: usize = 4;

/// `holder` names the link that grasped objects hang from, if the robot grasps any.
pub fn write(mechanism: &Mechanism, holder: Option<&str>) -> Result<String> {
    let robot = &mechanism.robot;
    let name = |link: usize| quoted(&robot.links[link].name);
    let shapes = mechanism.shapes();
    let links = (0..shapes.len()).filter(|&link| !shapes[link].is_empty()).collect_vec();
    let names = links.iter().copied().map(name).chain(holder.map(|_| quoted(ATTACHED))).join(", ");
    let mut text = format!("collision_link_names: [{names}]\ncollision_spheres:\n");
    for &link in &links {
        _ = writeln!(text, "  {}:", name(link));
        for shape in &shapes[link] {
            if let Shape::Sphere(sphere) = shape {
                let (center, radius) = (numbers(&sphere.center, ", "), numbers([&sphere.radius], ""));
                _ = writeln!(text, "    - center: [{center}]\n      radius: {radius}");
            }
        }
    }
    let mut ignored = BTreeMap::<usize, Vec<String>>::new();
    for [first, second] in mechanism.ignored_pairs() {
        ignored.entry(first).or_default().push(name(second));
    }
    if let Some(holder) = holder {
        let Some(holder) = robot.links.iter().position(|link| link.name == holder) else {
            return Err(Error::option("attached-object", holder, "the name of a link"));
        };
        text += &attachment(&name(holder));
        // What is held touches the hand: the holder's rigid body, and the fingers below it.
        let hand = robot.rigid_root(holder);
        for &link in links.iter().filter(|&&link| link == hand || robot.ancestors(link).contains(&hand)) {
            ignored.entry(link).or_default().push(quoted(ATTACHED));
        }
    }
    // The loader copies this table without asking whether it is there.
    text += "self_collision_buffer: {}\n";
    text += if ignored.is_empty() { "self_collision_ignore: {}\n" } else { "self_collision_ignore:\n" };
    for (link, others) in ignored {
        _ = writeln!(text, "  {}: [{}]", name(link), others.join(", "));
    }
    Ok(text)
}

fn attachment(holder: &str) -> String {
    format!(
        "extra_collision_spheres:\n  {ATTACHED}: {ATTACHED_SPHERES}\nextra_links:\n  {ATTACHED}:\n    \
         parent_link_name: {holder}\n    link_name: {ATTACHED}\n    fixed_transform: [0, 0, 0, 1, 0, 0, 0]\n    \
         joint_type: FIXED\n    joint_name: attach_joint\n"
    )
}
