//! URDF robots, read and written again.

use itertools::Itertools;
use snugfit::{Method, Point, ReadOptions, Vector};

use crate::cli::{Folder, Run, assert_refused};
use crate::models::{URDF, bar, obj, robot};
use crate::oracle::{assert_close, assert_inside, assert_same_points};

const ARM: &str = "arm/urdf/arm.urdf";

fn without_collisions(text: &str) -> String {
    regex::Regex::new(r"(?s)\s*<collision.*?</collision>").unwrap().replace_all(text, "").into()
}

#[test]
fn links_have_their_origins_scales_and_poses() {
    let parts = robot().load(ARM, &ReadOptions::default()).parts;
    let family = parts.iter().map(|part| (&*part.name, part.parent.as_deref())).collect_vec();
    assert_eq!(family, [("base", None), ("upper", Some("base")), ("lower", Some("upper"))]);
    let mapped = |map: fn(&Point) -> Point| bar().vertices().iter().map(map).collect_vec();
    assert_same_points(parts[1].mesh.vertices(), &mapped(|p| Point::new(-p.y, p.x, p.z + 0.5)), 1e-12);
    assert_same_points(&parts[2].mesh.vertices()[..8], &mapped(|p| Point::new(-p.x, p.y, p.z / 2.0)), 1e-12);
    // The mirrored bar adds to the ball; inside out, it would take away.
    assert_close(parts[2].mesh.volume(), bar().volume() / 2.0 + 4.19 * 0.125f64.powi(3), 0.05);
    assert_same_points(&[parts[2].part_to_world.apply(&Vector::y())], &[Point::z() * 2.125], 1e-12);
}

#[test]
fn visuals_are_read_on_request() {
    let report = robot().report(&format!("fit {ARM} --method pca --geometry visual"));
    assert_eq!((report.parts.len(), report.parts[1].max), (3, bar().bounds().max * 2.0));
}

#[test]
fn packages_are_found_by_flag_and_by_environment() {
    let folder = Folder::with("a/robot.urdf", URDF.replace("../meshes", "package://arm/meshes"));
    folder.write("ws/src/robots/arm/meshes/bar.obj", obj(&bar()));
    let fit = "fit a/robot.urdf --method pca";
    folder.run(fit).fails(1, &["robot.urdf", "line 13", "package://arm/meshes/bar.obj", "--package-path"]);
    for place in ["ws", "ws/src/robots", "ws/src/robots/arm"] {
        folder.run(&format!("{fit} --package-path {place}")).ok();
    }
    Run::of(folder.command(fit).env("ROS_PACKAGE_PATH", folder.path("ws"))).ok();
}

#[test]
fn broken_robots_say_what_to_do() {
    let shapes = regex::Regex::new("<mesh .*?/>").unwrap().replace_all(URDF, r#"<sphere radius="1"/>"#);
    let with = |from: &str, to: &str| shapes.replacen(from, to, 1);
    assert_refused("a.urdf", with("0.5 0.5", "${side} 0.5"), &["line 6", "xacro"]);
    assert_refused("a.urdf", with("<link name=\"tool\"/>", "<xacro:tool/>"), &["xacro"]);
    let mesh = |name: &str| with("<box size=\"0.5 0.5 0.25\"/>", &format!("<mesh filename=\"{name}\"/>"));
    assert_refused("a.urdf", mesh("file://$(find arm)/a.obj"), &["line 6", "xacro"]);
    assert_refused("a.urdf", mesh("lost.stl"), &["line 6", "lost.stl", "missing"]);
    assert_refused("a.urdf", mesh("a.urdf"), &["link `base`", "not a mesh"]);
    assert_refused("a.urdf", with("<parent link=\"base\"", "<parent link=\"lower\""), &["cycle", "remove"]);
    assert_refused("a.urdf", with("<child link=\"tool\"", "<child link=\"upper\""), &["line 28", "cycle"]);
    assert_refused("a.urdf", with("<child link=\"tool\"", "<child link=\"hand\""), &["line 28", "`hand`"]);
    assert_refused("a.urdf", with("0 0 0.125", "0 0"), &["line 22", "3 numbers"]);
    assert_refused("a.urdf", shapes.replace("collision", "visual"), &["--geometry visual"]);
}

#[test]
fn only_collisions_change() {
    for newline in ["\n", "\r\n"] {
        let (folder, text) = (robot(), URDF.replace('\n', newline));
        folder.write(ARM, &text);
        folder.run(&format!("fit {ARM} --method pca --shape capsule -o arm/urdf/new.urdf")).ok();
        let written = folder.text("arm/urdf/new.urdf");
        assert_eq!(without_collisions(&written), without_collisions(&text));
        assert_eq!(written.matches('\n').count(), written.matches(newline).count());
        assert_eq!(["<cylinder", "<sphere", "<capsule", "<mesh"].map(|tag| written.matches(tag).count()), [3, 6, 0, 1]);
    }
}

#[test]
fn the_written_robot_encloses_the_old_one() {
    let folder = robot();
    let old = folder.load(ARM, &ReadOptions::default()).parts;
    for flags in ["box", "cylinder", "sphere", "capsule", "capsule --native-capsules"] {
        folder.run(&format!("fit {ARM} --method pca -o new.urdf --shape {flags}")).ok();
        assert_eq!(folder.text("new.urdf").contains("<capsule"), flags.contains("native"));
        for (new, old) in folder.load("new.urdf", &ReadOptions::default()).parts.iter().zip_eq(&old) {
            assert_inside(&new.primitives, old.mesh.vertices(), 1e-12);
        }
    }
}

#[test]
fn paths_resolve_from_the_new_place() {
    let folder = robot();
    for output in ["new.urdf", "far/away/new.urdf", "made/../arm/new.urdf"] {
        folder.run(&format!("fit {ARM} --method pca -o {output}")).ok();
        assert_eq!(folder.report(&format!("fit {output} --method pca --geometry visual")).parts[1].points, 8);
    }
}

#[test]
fn primitives_are_kept_where_they_suit() {
    let folder = robot();
    let base = |flags: &str| {
        let report = folder.report(&format!("fit {ARM} --include base --gap 50% -o new.urdf {flags}"));
        let text = folder.text("new.urdf");
        // The links that were left out keep their collisions.
        assert_eq!(text.matches("<mesh").count(), 3);
        (
            report.parts[0].tightest().unwrap().method,
            text.contains(r#"<collision name="foot"><geometry><box size="0.5 0.5 0.25"/>"#),
        )
    };
    assert_eq!(base(""), (Method::Kept, true));
    assert_eq!(base("--shape box --margin 0.1"), (Method::Kept, false));
    assert_eq!(base("--shape sphere"), (Method::Adam, false));
}

#[test]
fn a_link_that_will_not_collide_is_named() {
    let run = robot().run(&format!("fit {ARM} --method pca --exclude upper -o a.xml")).ok();
    assert!(run.stderr.contains("`upper` was not fitted") && !run.stderr.contains("tool"), "{run:?}");
}

#[test]
fn a_robot_is_exported_from_its_report_and_keeps_its_meshes() {
    let folder = robot();
    folder.run(&format!("fit {ARM} --method pca --shape sphere -o a.json -o fit.xml")).ok();
    folder.run("export a.json -o export.xml -o a.yml").ok();
    assert_eq!(folder.text("export.xml"), folder.text("fit.xml"));
    assert!(
        folder.text("a.yml").ends_with("self_collision_ignore:\n  \"base\": [\"upper\"]\n  \"upper\": [\"lower\"]\n")
    );
    folder.run(&format!("fit {ARM} --method pca -o arm/meshes/bar.obj")).fails(1, &["it is an input"]);
    folder.run("export a.json -o arm/meshes/bar.obj").fails(1, &["it is an input"]);
    std::fs::rename(folder.path("arm"), folder.path("moved")).unwrap();
    folder.run("export a.json -o b.xml").fails(1, &["--source"]);
    folder.run("export a.json -o b.xml --source moved/urdf/arm.urdf").ok();
}

#[test]
fn a_batch_spares_the_meshes_of_a_later_robot() {
    let robot = |mesh: &str| {
        format!(
            r#"<robot name="r"><link name="l"><collision><geometry><mesh filename="{mesh}"/></geometry></collision></link></robot>"#
        )
    };
    let folder = Folder::with("a.urdf", robot("other.obj"));
    folder.write("b.urdf", robot("a.obj"));
    for mesh in ["other.obj", "a.obj"] {
        folder.write(mesh, obj(&bar()));
    }
    folder.run("fit a.urdf b.urdf --shape sphere -o {name}.obj").fails(1, &["a.obj", "is an input"]);
    assert_eq!(folder.text("a.obj"), obj(&bar()));
}

#[test]
fn capsules_that_share_a_sphere_are_both_kept() {
    let at =
        |z: f64, shape: &str| format!(r#"<collision><origin xyz="0 0 {z}"/><geometry>{shape}</geometry></collision>"#);
    let (ball, tube) = (r#"<sphere radius="0.25"/>"#, r#"<cylinder radius="0.25" length="1"/>"#);
    let shapes = [at(0.0, ball), at(0.5, tube), at(1.0, ball), at(1.5, tube), at(2.0, ball)].concat();
    let folder = Folder::with("r.urdf", format!(r#"<robot name="r"><link name="l">{shapes}</link></robot>"#));
    let fit = &folder.report("fit r.urdf --shape capsule").parts[0].fits[0];
    assert_eq!((fit.method, fit.shapes.len()), (Method::Kept, 2));
}

#[test]
fn links_that_a_free_joint_can_part_still_collide() {
    for (joint, is_excluded) in [("floating", false), ("planar", false), ("fixed", true)] {
        let link = |name: &str| {
            format!(r#"<link name="{name}"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>"#)
        };
        let hinge = |name: &str, parent: &str, kind: &str| {
            format!(
                r#"<joint name="{name}_joint" type="{kind}"><parent link="{parent}"/><child link="{name}"/></joint>"#
            )
        };
        let links = ["a", "b", "c", "d"].map(link).concat();
        let joints = [hinge("b", "a", "continuous"), hinge("c", "b", "continuous"), hinge("d", "c", joint)].concat();
        let folder = Folder::with("r.urdf", format!(r#"<robot name="r">{links}{joints}</robot>"#));
        folder.run("fit r.urdf --shape sphere -o r.xml").ok();
        assert_eq!(folder.text("r.xml").contains(r#"<exclude body1="a" body2="d"/>"#), is_excluded, "{joint}");
    }
}
