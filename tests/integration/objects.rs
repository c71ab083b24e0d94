//! Masses and freedom in exports. `tests/consumers` loads them in engines.

use itertools::Itertools;

use crate::cli::Folder;
use crate::models::{self, cuboid, obj};
use crate::oracle::assert_close;
use crate::solids;

/// The values of one attribute of one kind of element, in order.
fn attributes(text: &str, tag: &str, name: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(text).unwrap();
    let elements = document.descendants().filter(|node| node.has_tag_name(tag));
    elements.filter_map(|node| node.attribute(name)).map(String::from).collect()
}

fn masses(text: &str) -> Vec<f64> {
    let values = [attributes(text, "inertial", "mass"), attributes(text, "mass", "value")].concat();
    values.iter().map(|value| value.parse().unwrap()).collect()
}

#[test]
fn overlaps_weigh_once_whatever_was_fitted() {
    let bars = solids::joined(&[cuboid([1.0, 0.25, 0.25]), cuboid([0.25, 1.0, 0.125])]);
    let folder = Folder::with("cross.obj", obj(&bars));
    for (job, output) in itertools::iproduct!(["decompose", "fit --shape sphere"], ["a.xml", "a.urdf"]) {
        for (flag, expected) in [("", 687.5), ("--density 8", 5.5), ("--mass 3", 3.0)] {
            folder.run(&format!("{job} cross.obj {flag} -o {output}")).ok().quiet();
            assert_close(masses(&folder.text(output)).iter().sum(), expected, 1e-9);
        }
    }
}

#[test]
fn a_report_whose_model_is_gone_is_weighed_by_what_it_has() {
    let folder = Folder::with("ell.obj", obj(&solids::ell()));
    folder.run("decompose ell.obj -o hulls.json").ok();
    let volume = solids::only_fit(folder.report("fit ell.obj --shape box -o box.json")).volume;
    std::fs::remove_file(folder.path("ell.obj")).unwrap();
    folder.run("export hulls.json --density 1 -o a.xml").ok().notes(&["cannot be read"]);
    assert_close(masses(&folder.text("a.xml"))[0], 3.0, 1e-9);
    assert!(folder.run("export box.json --density 1 -o a.xml").ok().stderr.contains("weighed by their shapes"));
    assert_close(masses(&folder.text("a.xml"))[0], volume, 1e-9);
}

#[test]
fn no_two_exports_share_a_name() {
    let folder = Folder::with("a/model.obj", obj(&solids::ell()));
    folder.write("b/model.obj", obj(&cuboid([1.0; 3])));
    let exports = [("a/model.obj", "a/model.xml"), ("b/model.obj", "b/model.xml"), ("a/model.obj", "a/again.xml")];
    let mut names = Vec::new();
    for (input, output) in exports {
        folder.run(&format!("decompose {input} -o {output}")).ok();
        names.extend(["body", "mesh"].iter().flat_map(|tag| attributes(&folder.text(output), tag, "name")));
    }
    assert!(names.len() == 11 && names.iter().all_unique(), "{names:?}");
    folder.run("decompose a/model.obj --name bracket -o c.xml").ok();
    assert_eq!(attributes(&folder.text("c.xml"), "body", "name"), ["bracket"]);
}

fn cabinet() -> Folder {
    let link = |name: &str, more: &str| {
        format!(
            r#"<link name="{name}">{more}<collision><geometry><box size="0.1 0.2 0.5"/></geometry></collision></link>"#
        )
    };
    let joint = |kind: &str, parent: &str, child: &str| {
        format!(r#"<joint name="to_{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/></joint>"#)
    };
    let stated = r#"<inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>"#;
    let links = [link("frame", ""), link("door", ""), link("drawer", stated), link("knob", "")].concat();
    let joints = [
        joint("continuous", "frame", "door"),
        joint("continuous", "frame", "drawer"),
        joint("fixed", "drawer", "knob"),
    ];
    Folder::with("cabinet.urdf", format!(r#"<robot name="cabinet">{links}{}</robot>"#, joints.concat()))
}

#[test]
fn a_moving_link_with_no_mass_weighs_what_its_solid_does() {
    let folder = cabinet();
    let cases = [("", vec![10.0, 2.0]), ("--dynamic", vec![10.0, 10.0, 2.0]), ("--mass 8", vec![3.0, 3.0, 2.0])];
    folder.run("fit cabinet.urdf -o a.urdf").ok().quiet();
    assert_eq!(masses(&folder.text("a.urdf")), [2.0]);
    for ((flag, expected), output) in itertools::iproduct!(cases, ["a.xml", "a.urdf"]) {
        if (flag, output) == ("", "a.urdf") {
            continue;
        }
        folder.run(&format!("fit cabinet.urdf --shape box {flag} -o {output}")).ok().notes(&["door"]);
        for (found, expected) in masses(&folder.text(output)).into_iter().zip_eq(expected) {
            assert_close(found, expected, 1e-6);
        }
        assert_eq!(folder.text(output).contains("<freejoint/>"), (flag, output) == ("--dynamic", "a.xml"));
    }
    folder.run("fit cabinet.urdf --mass 1.5 -o a.xml").fails(1, &["mass", "more than the 2"]);
}

#[test]
fn masses_out_of_range_are_refused_and_those_of_no_use_are_noted() {
    let folder = Folder::with("bar.obj", obj(&models::bar()));
    for flags in ["--mass 0", "--density -1", "--density nan", "--mass 1 --density 2"] {
        folder.run(&format!("decompose bar.obj {flags} -o a.xml")).fails(2, &[&flags[2..6]]);
    }
    folder.run("decompose bar.obj --dynamic -o a.obj").ok().notes(&["`--dynamic` is ignored"]);
    folder.run("decompose bar.obj --mass 2 -o a.glb").ok().notes(&["are ignored"]);
}

#[test]
fn a_line_of_points_can_be_given_a_mass() {
    let folder = Folder::with("line.xyz", "0 0 0\n1 1 0\n2 2 0\n");
    folder.run("fit line.xyz --shape capsule --mass 2 -o a.xml -o a.urdf").ok();
    assert_close(masses(&folder.text("a.xml"))[0] + masses(&folder.text("a.urdf"))[0], 4.0, 1e-9);
}
