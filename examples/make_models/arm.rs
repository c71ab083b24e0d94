//! A four-joint robot arm: a URDF file with its meshes, z up, in metres.

use std::path::{Path, PathBuf};
use std::{fs, io};

use snugfit::{Point, Vector};

use crate::surface::{Station, Surface, rounded};

const BASE: [Station; 7] =
    [(0.0, 0.0), (0.1, 0.0), (0.1, 0.014), (0.078, 0.02), (0.066, 0.04), (0.062, 0.08), (0.0, 0.08)];
const TURRET: [Station; 5] = [(0.0, 0.0), (0.06, 0.0), (0.06, 0.03), (0.045, 0.08), (0.0, 0.08)];
const UPPER_ARM: [Station; 6] = [(0.0, 0.0), (0.046, 0.0), (0.046, 0.1), (0.032, 0.21), (0.036, 0.3), (0.0, 0.3)];
const FOREARM: [Station; 6] = [(0.0, 0.0), (0.034, 0.0), (0.04, 0.08), (0.022, 0.18), (0.022, 0.25), (0.0, 0.25)];

/// Writes `arm.urdf` and `arm/*.stl` into `folder`, with `segments` sides to each round piece.
pub fn save(folder: &Path, segments: usize) -> io::Result<PathBuf> {
    // A link is a column, and a drum of some radius and half width that houses the next joint.
    let mut base = Surface::default();
    base.lathe(&BASE, segments, |p| p);
    let link = |column: &[Station], radius: f64, half: f64| {
        let mut link = Surface::default();
        link.lathe(&rounded(column), segments, |p| p);
        let (top, cap, side) = (column[column.len() - 1].1, 0.8 * radius, 0.85 * half);
        let drum = [(0.0, -half), (cap, -half), (radius, -side), (radius, side), (cap, half), (0.0, half)];
        link.lathe(&drum, segments, |p| Point::new(p.x, p.z, top - p.y));
        link
    };
    let meshes = [
        ("base", 4.0, base),
        ("turret", 2.5, link(&TURRET, 0.056, 0.066)),
        ("upper_arm", 2.0, link(&UPPER_ARM, 0.044, 0.05)),
        ("forearm", 1.0, link(&FOREARM, 0.029, 0.034)),
    ];

    fs::create_dir_all(folder.join("arm"))?;
    let mut urdf = String::from("<?xml version=\"1.0\"?>\n<robot name=\"arm\">\n");
    for (name, mass, mesh) in meshes {
        fs::write(folder.join(format!("arm/{name}.stl")), mesh.stl())?;
        let (min, max) = mesh.vertices.iter().fold((Point::zeros(), Point::zeros()), |(a, b), p| (a.inf(p), b.sup(p)));
        let geometry = [("0 0 0", format!(r#"<mesh filename="arm/{name}.stl"/>"#))];
        urdf += &link_xml(name, mass, (min.z + max.z) / 2.0, max - min, &geometry);
    }
    urdf += "  <!-- The gripper is made of primitives, so it needs no mesh. -->\n";
    let block = |size: &str| format!(r#"<box size="{size}"/>"#);
    let gripper = [
        ("0 0 0.03", r#"<cylinder radius="0.018" length="0.04"/>"#.into()),
        ("0 0 0.06", block("0.03 0.09 0.02")),
        ("0 0.034 0.1", block("0.02 0.012 0.06")),
        ("0 -0.034 0.1", block("0.02 0.012 0.06")),
    ];
    urdf += &link_xml("gripper", 0.4, 0.065, Vector::new(0.03, 0.09, 0.12), &gripper);

    for (name, parent, child, height, bend, axis, range, effort) in [
        ("waist", "base", "turret", 0.08, 0.0, "0 0 1", 3.0, 60),
        ("shoulder", "turret", "upper_arm", 0.08, -0.35, "0 1 0", 1.2, 60),
        ("elbow", "upper_arm", "forearm", 0.3, 1.55, "0 1 0", 1.0, 30),
        ("wrist", "forearm", "gripper", 0.25, 0.9, "0 1 0", 1.0, 10),
    ] {
        urdf += &format!(
            r#"  <joint name="{name}" type="revolute">
    <parent link="{parent}"/>
    <child link="{child}"/>
    <origin xyz="0 0 {height}" rpy="0 {bend} 0"/>
    <axis xyz="{axis}"/>
    <limit lower="-{range}" upper="{range}" effort="{effort}" velocity="2"/>
  </joint>
"#
        );
    }
    let path = folder.join("arm.urdf");
    fs::write(&path, urdf + "</robot>\n")?;
    Ok(path)
}

/// A link with the inertia of a solid block of `size`, centred at `height`.
fn link_xml(name: &str, mass: f64, height: f64, size: Vector, pieces: &[(&str, String)]) -> String {
    let [ixx, iyy, izz] = [0, 1, 2].map(|axis| mass * (size.norm_squared() - size[axis].powi(2)) / 12.0);
    let mut xml = format!(
        r#"  <link name="{name}">
    <inertial>
      <origin xyz="0 0 {height:.3}"/>
      <mass value="{mass}"/>
      <inertia ixx="{ixx:.6}" ixy="0" ixz="0" iyy="{iyy:.6}" iyz="0" izz="{izz:.6}"/>
    </inertial>
"#
    );
    for (tag, (origin, shape)) in itertools::iproduct!(["visual", "collision"], pieces) {
        xml += &format!("    <{tag}>\n      <origin xyz=\"{origin}\"/>\n");
        xml += &format!("      <geometry>{shape}</geometry>\n    </{tag}>\n");
    }
    xml + "  </link>\n"
}
