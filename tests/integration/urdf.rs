//! URDF files as people ship them.

use itertools::Itertools;
use snugfit::{Point, ReadOptions};

use crate::cli::{Folder, Run};
use crate::models::{URDF, bar, obj, robot};
use crate::oracle::assert_same_points;

const ARM: &str = "arm/urdf/arm.urdf";

/// The arm with `from` replaced.
fn changed(from: &str, to: &str) -> Folder {
    assert!(URDF.contains(from), "{from}");
    let folder = robot();
    folder.write(ARM, URDF.replacen(from, to, 1));
    folder
}

fn fit(folder: &Folder, flags: &str) -> Run {
    folder.run(&format!("fit {ARM} --method pca --shape box {flags}"))
}

fn points(folder: &Folder, name: &str) -> Vec<Point> {
    let parts = folder.load(name, &ReadOptions::default()).parts;
    parts.iter().flat_map(|part| part.mesh.vertices().iter().map(|at| part.part_to_world.apply(at))).collect()
}

#[test]
fn what_other_loaders_take_reads_as_the_clean_file() {
    let clean = points(&robot(), ARM);
    let half = 0.5f64.sqrt();
    let mount = r#"<joint name="fix" type="fixed"><parent link="world"/><child link="base"/></joint></robot>"#;
    let paint = r#"<xacro:macro name="paint"><material name="${c}"/></xacro:macro><xacro:paint/></robot>"#;
    for (from, to, note) in [
        ("<!-- kept -->", "<!-- ---- kept -- here --->", ""),
        ("<!-- kept -->", r#"<sensor:camera a:b="<1>">R & D&nbsp;</sensor:camera>"#, ""),
        ("<?xml", "<!-- first -->\n<?xml", ""),
        ("<robot", r#"<!DOCTYPE robot [<!ENTITY unused "1">]><robot"#, ""),
        ("</robot>", mount, ""),
        ("</robot>", r#"<drake:joint name="q"><parent link="upper"/><child link="base"/></drake:joint></robot>"#, ""),
        ("</robot>", r#"</robot><link name="lost"/></robot>"#, "after </robot>"),
        ("</robot>", r#"<xacro:property name="a" value="${2 * b}"/></robot>"#, ""),
        ("</robot>", paint, "xacro:paint"),
        ("</visual>", r#"<xacro:steel/><material name="${c}"/></visual>"#, ""),
        ("<mass value=\"2\"", "<mass value=\"${m}\"", "no mass"),
        ("../meshes/bar.obj\" scale=\"-1", "../meshes/b%61r.obj\" scale=\"-1", ""),
        ("package://arm/meshes/bar.obj", "package://arm/meshes/b%61r.obj", ""),
        ("package://arm/meshes/bar.obj", "package://meshes/bar.obj", ""),
        ("rpy=\"0 0 1.5707963267948966\"", &format!("quat_xyzw=\"0 0 {half} {half}\""), "1.1"),
        ("xyz=\"0 0 0.125\"", "xyz=\"0 0 0.125. 0\"", "read as `0 0 0.125`"),
        ("xyz=\"0 0 0.125\"", "xyz=\"$(optenv SNUGFIT_UNSET 0 0 0.125)\"", "read as `0 0 0.125`"),
    ] {
        let folder = changed(from, to);
        assert_same_points(&points(&folder, ARM), &clean, 1e-12);
        let run = fit(&folder, "-o new.urdf");
        _ = if note.is_empty() { run.quiet() } else { run.notes(&[note]) };
        folder.run("fit new.urdf --geometry visual --method pca -o new.yml").ok();
    }
}

#[test]
fn macros_that_would_add_to_the_robot_are_refused() {
    let hand =
        r#"<xacro:macro name="a"><xacro:b/></xacro:macro><xacro:macro name="b"><link name="hand"/></xacro:macro>"#;
    for (from, to) in [
        ("</robot>", &*format!("{hand}<xacro:a/></robot>")),
        ("</robot>", r#"<xacro:gripper parent="tool"/></robot>"#),
        ("<!-- kept -->", r#"<xacro:if value="1"><collision/></xacro:if>"#),
        ("<axis xyz=\"0 1 0\"/>", "<xacro:axis/>"),
        ("<sphere radius=\"0.125\"/>", "<xacro:ball/>"),
    ] {
        fit(&changed(from, to), "").fails(1, &["line", "xacro"]);
    }
}

#[test]
fn meshes_may_be_empty_or_missing_where_they_are_not_needed() {
    let folder = changed("package://arm/meshes/bar.obj", "package://frame.stl");
    fit(&folder, "").fails(1, &["frame.stl", "missing"]);
    fit(&folder, "--exclude upper").quiet();
    fit(&folder, "--include base --split objects").quiet();
    for placeholder in [&[0; 84][..], &[0; 80], b"", b"solid a\nendsolid a\n"] {
        folder.write("arm/urdf/frame.stl", placeholder);
        assert_eq!(fit(&folder, "--json").notes(&["empty", "`upper`"]).reports()[0].parts.len(), 2);
    }
}

#[test]
fn no_package_lends_its_mesh_to_another() {
    let manifest = |name: &str| format!("<package><name> {name} </name></package>");
    let folder = changed("package://arm", "package://gripper");
    fit(&folder, "").notes(&["taken for the package `gripper`"]);
    folder.write("arm/package.xml", manifest("gripper"));
    fit(&folder, "").quiet();
    folder.write("arm/package.xml", manifest("arm"));
    fit(&folder, "").fails(1, &["`gripper`", "--package-path"]);
    fit(&folder, "--package-path arm").fails(1, &["`gripper`"]);
    folder.write("src/checkout/package.xml", manifest("gripper"));
    folder.write("src/checkout/meshes/bar.obj", obj(&crate::models::cuboid([7.0; 3])));
    assert!(fit(&folder, "--package-path src --json").quiet().reports()[0].parts[1].max.x > 6.0);

    // With no manifest, the robot's other paths tell what the folder is.
    let folder = changed("../meshes/bar.obj\" scale=\"-1", "package://gripper/meshes/bar.obj\" scale=\"-1");
    fit(&folder, "").fails(1, &["`gripper`"]);
}

#[test]
fn a_folder_with_no_manifest_is_one_package_wherever_it_lies() {
    let link = |name: &str| {
        let mesh = format!(r#"<geometry><mesh filename="package://{name}/{name}.obj"/></geometry>"#);
        format!(r#"<collision>{mesh}</collision><visual>{mesh}</visual>"#)
    };
    let urdf =
        |names: &[&str]| format!("<robot><link name='a'>{}</link></robot>", names.iter().copied().map(link).join(""));
    let folder = Folder::with("app/package.xml", "<package><name>app</name></package>");
    for file in ["arm.obj", "hand.obj", "meshes/meshes.obj"] {
        folder.write(&format!("app/vendored/{file}"), obj(&bar()));
    }
    let fit = |names: &[&str]| {
        folder.write("app/vendored/a.urdf", urdf(names));
        folder.run("fit app/vendored/a.urdf --method pca -o out.urdf")
    };
    fit(&["arm"]).notes(&["taken for the package `arm`"]);
    fit(&["arm", "hand"]).fails(1, &["--package-path"]);
    fit(&["meshes"]).quiet();
    assert!(folder.text("out.urdf").contains(r#""app/vendored/meshes/meshes.obj""#));
}

#[test]
fn hulls_written_into_a_package_are_named_through_it() {
    let folder = robot();
    folder.run(&format!("decompose {ARM} -o arm/urdf/new.urdf")).notes(&["MoveIt"]);
    folder.write("arm/package.xml", "<package><name>arm_description</name></package>");
    folder.run(&format!("decompose {ARM} -o arm/urdf/new.urdf")).quiet();
    assert!(folder.text("arm/urdf/new.urdf").contains("\"package://arm_description/urdf/new_hulls/upper.obj\""));
    let upper = |name: &str| folder.load(name, &ReadOptions::default()).parts.remove(1).mesh;
    assert_same_points(upper("arm/urdf/new.urdf").vertices(), upper(ARM).vertices(), 1e-5);
}

#[test]
fn new_collisions_keep_the_names_and_settings_of_the_old() {
    let collision = |name: &str, x: f64, friction: f64| {
        let geometry = r#"<geometry><mesh filename="bar.obj"/></geometry>"#;
        format!(
            r#"<collision name="{name}" group="g" concave="yes"><origin xyz="{x} 0 0"/>{geometry}<surface mu="{friction}"/></collision>"#
        )
    };
    let both = collision("heel", 0.0, 0.1) + &collision("heel_2", 5.0, 0.9);
    let folder = Folder::with("a.urdf", format!(r#"<robot name="r"><link name="foot">{both}</link></robot>"#));
    folder.write("bar.obj", obj(&bar()));
    folder.run("fit a.urdf --shape capsule --count 2 -o b.urdf").quiet();
    let text = folder.text("b.urdf");
    let document = roxmltree::Document::parse(&text).unwrap();
    let collisions = document.descendants().filter(|node| node.has_tag_name("collision")).collect_vec();
    assert_eq!(collisions.iter().filter_map(|node| node.attribute("name")).unique().count(), 6);
    for node in collisions {
        let value = |name: &str| node.children().find_map(|child| child.attribute(name)).unwrap();
        let is_far = value("xyz").starts_with('5');
        assert_eq!((value("mu"), node.attribute("group")), (if is_far { "0.9" } else { "0.1" }, Some("g")));
        assert!(node.attribute("concave").is_none() && (is_far || node.attribute("name") != Some("heel_2")));
    }
    folder.run("fit a.urdf --shape box -o b.urdf").notes(&["`foot`", "lost"]);
}

#[test]
fn native_capsules_raise_the_version() {
    for version in ["", r#" version="1.0""#, " version='1.1'"] {
        let folder = changed(r#"<robot name="arm""#, &format!(r#"<robot name="arm"{version}"#));
        for (input, flag) in itertools::iproduct!([ARM, "arm/meshes/bar.obj"], ["--native-capsules", ""]) {
            folder.run(&format!("fit {input} --method pca --shape capsule {flag} -o new.urdf")).ok();
            let text = folder.text("new.urdf");
            let document = roxmltree::Document::parse(&text).unwrap();
            let is_raised = document.root_element().attribute("version") == Some("1.1");
            assert_eq!(is_raised, !flag.is_empty() || (input == ARM && version.contains("1.1")));
        }
    }
    let folder = changed("<visual>", r#"<visual><origin rpy="0 0 1" quat_xyzw="0 0 0 1"/>"#);
    folder.run(&format!("fit {ARM} --method pca --shape capsule --native-capsules -o new.urdf")).ok();
    assert!(folder.text("new.urdf").contains("<capsule") && !folder.text("new.urdf").contains("quat_xyzw"));
}

#[test]
fn equal_limits_lock_a_joint_and_placeholders_do_not() {
    let limit = r#"<limit lower="-1" upper="1" effort="10" velocity="1"/>"#;
    for (new, is_locked) in [
        (r#"<limit lower="0" upper="0" effort="10" velocity="1"/>"#, true),
        (r#"<limit lower="0.5" upper="0.5" effort="0" velocity="0"/>"#, true),
        (r#"<limit lower="0" upper="0" effort="0" velocity="0"/>"#, false),
        (r#"<limit effort="10" velocity="1"/>"#, false),
        (r#"<limit lower="-3.40282e+38" upper="3.40282e+38" effort="10" velocity="1"/>"#, false),
        (r#"<limit lower="0" upper="-1" effort="10" velocity="1"/>"#, false),
    ] {
        let folder = changed(limit, new);
        let run = fit(&folder, "-o a.xml").ok();
        assert_eq!(folder.text("a.xml").contains(r#"<joint joint1="shoulder""#), is_locked, "{new}");
        assert_eq!(run.stderr.contains("free: `shoulder`"), !is_locked, "{new}");
    }
}

#[test]
fn deep_xml_is_refused() {
    let nested = "<a>".repeat(100_000);
    fit(&changed("<!-- kept -->", &nested), "").fails(1, &["512 deep"]);
}
