//! `--scale` and `--up`, the notes on options that do nothing, and progress.

use snugfit::{CompareOptions, Control, DecomposeOptions, FitOptions, Job, Kind, ReadOptions, Scene, Up};

use crate::cli::Folder;
use crate::models::{self, bar, obj, robot};
use crate::oracle::{assert_close, assert_same_points};

const ARM: &str = "arm/urdf/arm.urdf";

#[track_caller]
fn assert_scaled(small: &Scene, large: &Scene, factor: f64) {
    let in_world = |scene: &Scene, factor: f64| -> Vec<_> {
        let parts = scene.parts.iter();
        parts
            .flat_map(|part| part.mesh.vertices().iter().map(move |at| part.part_to_world.apply(at) * factor))
            .collect()
    };
    assert_same_points(&in_world(small, 1.0), &in_world(large, factor), 1e-12);
}

#[test]
fn scale_multiplies_every_length() {
    let folder = robot();
    folder.write("a.gltf", models::skinned(&models::chain(&["hips", "spine"])).text());
    for name in ["arm/meshes/bar.obj", "a.gltf", ARM] {
        let scaled = folder.load(name, &ReadOptions { scale: 0.01, ..ReadOptions::default() });
        assert_scaled(&scaled, &folder.load(name, &ReadOptions::default()), 0.01);
    }
    for scale in ["0", "-1", "nan"] {
        folder.run(&format!("fit {ARM} --scale={scale}")).fails(2, &["scale"]);
    }
}

#[test]
fn a_scaled_robot_is_written_whole_in_its_new_unit() {
    let folder = robot();
    folder.write(ARM, models::URDF.replace("revolute", "prismatic"));
    folder.run(&format!("fit {ARM} --scale 0.5 --include lower --method pca -o a.json")).ok();
    folder.run("export a.json -o arm/urdf/new.urdf").ok();
    let text = folder.text("arm/urdf/new.urdf");
    assert!(text.contains(r#"lower="-0.5" upper="0.5" effort="10""#) && text.contains(r#"ixx="0.025""#), "{text}");
    for geometry in [snugfit::Geometry::Collision, snugfit::Geometry::Visual] {
        let options = ReadOptions { geometry, exclude: vec!["lower".into()], ..ReadOptions::default() };
        assert_scaled(&folder.load("arm/urdf/new.urdf", &options), &folder.load(ARM, &options), 0.5);
    }
}

#[test]
fn up_names_the_axis_for_every_consumer() {
    let folder = Folder::with("a.obj", obj(&bar()));
    let fit =
        |up: &str| folder.run(&format!("fit a.obj --method pca --up {up} --json -o a.usda -o a.xml --preview a.png"));
    assert_eq!(fit("Z").quiet().reports()[0].up, Up::Z);
    assert!(folder.text("a.usda").contains("upAxis = \"Z\"") && !folder.text("a.xml").contains("gravity"));
    fit("x").notes(&["USD"]);
    assert!(folder.text("a.xml").contains(r#"gravity="-9.81 0.0 0.0""#));
}

#[test]
fn gltf_meshes_in_a_robot_turn_on_request() {
    let mut gltf = models::Gltf::new();
    let primitive = gltf.primitive(&models::moved(&bar(), &snugfit::Pose::at(snugfit::Vector::y())));
    gltf.node(primitive, serde_json::json!({}));
    let mesh = r#"<mesh filename="a.gltf" scale="1 1 2"/>"#;
    let folder = Folder::with("a.gltf", gltf.text());
    folder.write(
        "a.urdf",
        format!(r#"<robot name="r"><link name="l"><collision><geometry>{mesh}</geometry></collision></link></robot>"#),
    );
    let fit = |flags: &str| folder.run(&format!("fit a.urdf --method pca --json {flags}"));
    assert_eq!(fit("").notes(&["--mesh-up"]).reports()[0].parts[0].max.z, 1.0);
    assert_eq!(fit("--mesh-up z").quiet().reports()[0].parts[0].max.z, 1.0);
    assert_close(fit("--mesh-up y").quiet().reports()[0].parts[0].max.z, 2.25, 1e-12);
}

#[test]
fn what_does_nothing_gets_one_line() {
    let folder = robot();
    folder.write("a.gltf", models::skinned(&models::chain(&["hips", "spine"])).text());
    let fit = |arguments: &str| folder.run(&format!("fit {arguments} --method pca --shape sphere"));
    fit(&format!("{ARM} --exclude base,uper")).notes(&["arm.urdf", "--exclude uper", "`upper`"]);
    fit("a.gltf --include hips,leg").notes(&["--include leg"]);
    fit("arm/meshes/bar.obj --exclude x*").notes(&["--exclude x*"]);
    fit(&format!("{ARM} --include uper")).fails(1, &["--include uper"]);
    for (flag, output) in [
        ("--native-capsules", "a.urdf"),
        ("--unreal-names", "a.obj"),
        ("--meters-per-unit 2", "a.usda"),
        ("--attached-object lower", "a.yml"),
    ] {
        let name = flag.split(' ').next().unwrap();
        fit(&format!("{ARM} {flag} -o a.json")).notes(&[name, "ignored"]);
        folder.run(&format!("export a.json {flag} -o a.stl")).notes(&[name, "ignored"]);
        assert!(!fit(&format!("{ARM} {flag} -o a.json -o {output}")).stderr.contains("ignored"));
    }
    fit("a.gltf --mesh-up y").notes(&["--mesh-up"]);
    fit("a.gltf --trace").notes(&["--trace"]);
}

#[test]
fn progress_ends_at_its_plan() {
    fn assert_planned(job: impl Job, scene: &Scene) {
        let control = Control::default();
        job.run(&[scene], &control).unwrap();
        let (done, planned) = control.progress();
        assert!(done == planned && planned > 0, "{done} of {planned}");
        assert_eq!(control.parts(), (3, 3));
    }
    let scene = robot().load(ARM, &ReadOptions::default());
    assert_planned(
        FitOptions { method: vec![snugfit::Method::Adam, snugfit::Method::Welzl], ..FitOptions::default() },
        &scene,
    );
    assert_planned(FitOptions { count: Some(3), ..FitOptions::of(Kind::Mixed) }, &scene);
    assert_planned(FitOptions { budget: Some(5), ..FitOptions::of(Kind::Sphere) }, &scene);
    assert_planned(CompareOptions::default(), &scene);
    assert_planned(DecomposeOptions::default(), &scene);
}

#[test]
fn a_query_sees_only_the_fit_that_an_export_would_write() {
    let folder = Folder::with("plate.obj", obj(&models::cuboid([2.0, 2.0, 0.05])));
    folder.run("fit plate.obj -o a.json").ok();
    let answer =
        folder.run_with_input("query a.json --json", r#"{"type": "sphere", "center": [0, 0, 1], "radius": 0}"#);
    assert_close(crate::cli::json_lines(&answer.stdout)[0]["distance"].as_f64().unwrap(), 0.95, 1e-3);
}

#[test]
fn a_gradient_is_called_ignored_only_if_nothing_uses_it() {
    let folder = Folder::with("a.obj", obj(&bar()));
    assert!(folder.run("sdf a.obj --resolution 8 --gradient -o a.vf").ok().stderr.contains("`--gradient` is ignored"));
    folder.run("sdf a.obj --resolution 8 --gradient --preview a.png").quiet();
}
