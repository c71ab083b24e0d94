//! cuRobo's sphere model: the keys that go under `robot_cfg.kinematics`.

use std::fmt::Write;

use itertools::Itertools;

use super::colliders::Target;
use super::names::{numbers, quoted};
use crate::mechanism::Mechanism;
use crate::shape::{Kind, Shape};

pub const TARGET: Target = Target { kinds: &[Kind::Sphere], single_precision: true, ..Target::engine("cuRobo") };

pub fn write(mechanism: &Mechanism) -> String {
    let name = |link: usize| quoted(&mechanism.robot.links[link].name);
    let shapes = mechanism.shapes();
    let links = (0..shapes.len()).filter(|&link| !shapes[link].is_empty()).collect_vec();
    let mut text =
        format!("collision_link_names: [{}]\ncollision_spheres:\n", links.iter().copied().map(name).join(", "));
    for &link in &links {
        _ = writeln!(text, "  {}:", name(link));
        for shape in &shapes[link] {
            if let Shape::Sphere(sphere) = shape {
                _ = writeln!(
                    text,
                    "    - center: [{}]\n      radius: {}",
                    numbers(&sphere.center, ", "),
                    numbers([&sphere.radius], "")
                );
            }
        }
    }
    let ignored = mechanism.ignored_pairs();
    text += if ignored.is_empty() { "self_collision_ignore: {}\n" } else { "self_collision_ignore:\n" };
    for pairs in ignored.chunk_by(|a, b| a[0] == b[0]) {
        _ = writeln!(text, "  {}: [{}]", name(pairs[0][0]), pairs.iter().map(|pair| name(pair[1])).join(", "));
    }
    text
}
