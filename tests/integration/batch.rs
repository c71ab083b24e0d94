//! Many inputs, exit codes, saved reports, and the files that a run may touch.

use itertools::Itertools;
use snugfit::{Mesh, Report, Shape};

use crate::cli::{Folder, json_lines};
use crate::models;

/// A folder with `parts/00.obj` and onward.
pub fn parts(count: usize) -> Folder {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(1));
    for index in 0..count {
        let cloud = Mesh::from_points(models::blob(&mut rng, 6 + index % 20)).unwrap();
        folder.write(&format!("parts/{index:02}.obj"), models::obj(&cloud));
    }
    folder
}

pub fn sources(lines: &str) -> String {
    json_lines(lines).iter().map(|line| line["source"].as_str().unwrap().replace('\\', "/")).join(" ")
}

#[test]
fn shapes_repeat_at_any_thread_count_and_in_any_company() {
    let folder = parts(3);
    folder.write("parts/03.obj", models::obj(&models::torus(2.0, 0.5, 30, 9)));
    let shapes = |arguments: &str| -> Vec<Vec<Shape>> {
        let reports = folder.run(&format!("fit {arguments} --gap 50% --json")).ok().reports();
        reports.iter().map(|report| report.parts[0].fits.iter().flat_map(|fit| fit.shapes.clone()).collect()).collect()
    };
    let together = shapes("parts --threads 1");
    assert_eq!(shapes("parts --threads 5"), together);
    assert_eq!(shapes("parts/01.obj")[0], together[1]);
}

#[test]
fn a_bad_input_does_not_stop_the_others() {
    let folder = parts(3);
    folder.write("parts/01.obj", "v 0 0 nan\n");
    folder.write("parts/notes.txt", "not a model");
    folder.write("parts/.hidden/a.obj", "");
    let run = folder.run("fit parts --method pca --shape box --json -o rows.csv").fails(1, &["01.obj", "line 1"]);
    assert_eq!(sources(&run.stdout), "parts/00.obj parts/01.obj parts/02.obj");
    assert!(json_lines(&run.stdout)[1]["error"].as_str().unwrap().contains("NaN"));
    assert_eq!(
        folder.text("rows.csv").lines().map(|row| row.contains(",ok,")).collect_vec(),
        [false, true, false, true]
    );
    folder.run("fit lost.obj").fails(1, &["lost.obj"]);
}

#[test]
fn wrong_usage_names_the_flag_and_writes_nothing() {
    let folder = parts(2);
    for (flags, culprit) in [
        ("--shape cone", "cone"),
        ("--gap 0", "gap"),
        ("--gap nan", "gap"),
        ("--margin -inf", "margin"),
        ("--margin 2mm", "2mm"),
        ("--starts 0", "starts"),
        ("--learning-rate inf", "learning"),
        ("--method welzl --shape box", "welzl"),
        ("--ragdoll --split objects", "bones"),
        ("-o one.obj", "{name}"),
        ("-o {name}.fbx", ".urdf"),
        ("--preview {name}.svg", ".png"),
    ] {
        folder.run(&format!("fit parts -o all.jsonl {flags}")).fails(2, &[culprit]);
        assert!(!folder.path("all.jsonl").exists());
    }
}

#[test]
fn inputs_of_one_name_get_files_of_their_own() {
    let folder = parts(1);
    folder.write("more/00.obj", models::obj(&models::bar()));
    folder.run("fit parts more --method pca -o out/{name}.json").ok();
    assert_eq!(sources(&(folder.text("out/00.json") + &folder.text("out/00_2.json"))), "parts/00.obj more/00.obj");
}

#[test]
fn no_input_is_ever_overwritten() {
    let folder = parts(2);
    let before = folder.text("parts/00.obj");
    folder.run("fit parts/00.obj --method pca -o a.json").ok();
    for arguments in [
        "fit parts/00.obj --method pca -o parts/../parts/00.obj",
        "fit parts/00.obj --method pca -o parts/{name}.obj",
        "fit parts/00.obj --method pca -o new/../parts/00.obj",
        "fit parts --method pca --format jsonl -o parts/00.obj",
        "export a.json -o parts/00.obj",
        "export a.json -o a.json",
    ] {
        folder.run(arguments).fails(1, &["it is an input"]);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("parts/00.obj", folder.path("link.obj")).unwrap();
        folder.run("fit parts/00.obj --method pca -o link.obj").fails(1, &["it is an input"]);
    }
    assert_eq!(folder.text("parts/00.obj"), before);
}

#[test]
fn a_saved_report_exports_and_plots_as_the_run_did() {
    let folder = parts(1);
    let names = ["a.obj", "a.stl", "a.xml", "a.urdf", "a.glb", "a.usda", "a.tscn", "a.unity.json", "a.yml", "a.csv"];
    let outputs = |place: &str| names.iter().map(|name| format!("-o {place}/{name}")).join(" ");
    let table = folder.run(&format!("fit parts --gap 50% --trace -o a.json --plot run.svg {}", outputs("fit"))).ok();
    assert!(["sphere", "cylinder", "capsule", "box", "PCA"].iter().all(|word| table.stdout.contains(word)));
    folder.run(&format!("export a.json {}", outputs("export"))).ok();
    for name in names {
        assert!(folder.bytes(&format!("fit/{name}")) == folder.bytes(&format!("export/{name}")), "{name}");
    }
    folder.run("plot a.json -o saved.svg --preview a.png").ok();
    let chart = folder.text("saved.svg");
    assert!(chart == folder.text("run.svg") && chart.contains("PCA") && chart.contains("Welzl"));
    assert!(folder.bytes("a.png").starts_with(b"\x89PNG"));

    std::fs::remove_dir_all(folder.path("parts")).unwrap();
    assert!(folder.run("export a.json -o b.glb").ok().stderr.contains("--source"));
    folder.run("plot a.json -o b.svg --part lost").fails(2, &["lost"]);
}

#[test]
fn damaged_reports_are_refused() {
    let folder = parts(1);
    let json = folder.report("fit parts --method pca").to_json();
    assert_eq!(Report::from_json(&json).unwrap().to_json(), json);
    for (damaged, cause) in [
        (json[..200].into(), "not a snugfit report"),
        (format!("{json}\n{json}\n"), "more than one"),
        (json.replace("\"schema_version\":1", "\"schema_version\":99"), "newer"),
        (json.replace("\"radius\":", "\"radius\":-"), "negative"),
        (json.replace("[[1.0,0.0,0.0,0.0]", "[[2.0,0.0,0.0,0.0]"), "rigid"),
    ] {
        folder.write("a.json", damaged);
        folder.run("export a.json -o a.xml").fails(1, &["a.json", cause]);
    }
}

#[test]
fn compare_writes_a_row_for_every_run_and_failure() {
    let folder = parts(2);
    folder.write("parts/01.obj", "");
    let flags = "--shape sphere --seeds 2 --starts 3 --steps 4 -o rows.jsonl --traces steps.jsonl --plot gaps.svg";
    folder.run(&format!("compare parts {flags}")).fails(1, &["01.obj"]);
    let rows = json_lines(&folder.text("rows.jsonl"));
    let methods = rows.iter().map(|row| row["method"].as_str().unwrap_or("failed")).sorted().join(" ");
    assert_eq!(methods, "adam adam adam-alone adam-alone failed pca pca-hull welzl");
    assert!(rows.iter().filter_map(|row| row["gap"].as_f64()).all(|gap| gap >= 0.0));
    assert_eq!(json_lines(&folder.text("steps.jsonl")).len(), 2 * 3 * 5);
    roxmltree::Document::parse(&folder.text("gaps.svg")).unwrap();
}

#[test]
fn a_name_of_dots_stays_in_its_folder() {
    let folder = Folder::with("...obj", models::obj(&models::bar()));
    folder.run("fit ...obj --shape box -o out/{name}/box.obj").ok();
    assert!(folder.path("out/_../box.obj").exists() && !folder.path("box.obj").exists());
}

#[test]
fn a_margin_does_not_count_in_the_gap() {
    let report =
        Folder::with("bar.obj", models::obj(&models::bar())).report("fit bar.obj --shape capsule --margin 20%");
    assert!(report.rows()[0].gap.unwrap() <= 0.01);
}

#[test]
fn a_transposed_pose_is_refused() {
    let rows = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [5.0, 0.0, 0.0, 1.0]];
    let error = serde_json::from_value::<snugfit::Pose>(serde_json::json!(rows)).unwrap_err();
    assert!(error.to_string().contains("transposed"), "{error}");
}

#[test]
fn outputs_that_collide_are_refused() {
    let folder = parts(2);
    for flags in [
        "parts/00.obj --plot x.png --preview ./x.png",
        "parts/00.obj -o x.obj -o new/../x.obj",
        "parts/00.obj -o {name}.json -o 00.json",
        "parts -o {name}/../x.json",
    ] {
        folder.run(&format!("fit {flags}")).fails(2, &["a different file"]);
        assert_eq!(folder.listing("."), ["parts"]);
    }
    // Hull files get their names only once the work is done.
    folder.write("bar.obj", models::obj(&models::bar()));
    folder.run("decompose bar.obj -o x.urdf -o x_hulls/bar.obj").fails(1, &["two outputs"]);
    folder.write("a.obj", "o b\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\no c\nv 0 0 1\nf 1 2 4\n");
    folder.write("a-b.obj", models::obj(&models::bar()));
    folder.run("sdf a.obj a-b.obj --split objects --resolution 4 -o {name}.vti").fails(1, &["a-b.vti", "earlier"]);
}

#[test]
fn an_unwritable_output_is_found_before_any_input_is_read() {
    let folder = Folder::with("broken.obj", "f 1 2 3\n");
    let long = "x".repeat(300) + "/a";
    for (command, extension) in [("fit", "jsonl"), ("decompose", "xml"), ("sdf", "npz"), ("compare", "csv")] {
        for place in ["broken.obj/a", "broken.obj/{name}/a", &long] {
            folder.run(&format!("{command} broken.obj -o {place}.{extension}")).fails(1, &["cannot write"]);
        }
    }
}

#[test]
fn hull_files_of_an_earlier_export_go_and_others_stay() {
    let folder = Folder::with("ell.obj", models::obj(&crate::solids::ell()));
    folder.run("decompose ell.obj -o a.urdf").ok();
    folder.write("a_hulls/ell_3.obj", "the user's own");
    folder.run("decompose ell.obj --max-hulls 1 -o a.urdf").ok();
    assert_eq!(folder.listing("a_hulls"), ["ell.obj", "ell_3.obj", "ell_visual.obj"]);
    std::fs::remove_file(folder.path("a_hulls/ell_3.obj")).unwrap();
    folder.run("fit ell.obj -o a.urdf").ok();
    assert_eq!(folder.listing("a_hulls"), ["ell_visual.obj"]);
}

#[test]
fn a_report_of_the_first_release_gets_its_margin_back() {
    let folder = Folder::with("bar.obj", models::obj(&models::bar()));
    let report = folder.report("fit bar.obj --shape capsule --no-refine --margin 25%");
    let mut old: serde_json::Value = serde_json::from_str(&report.to_json()).unwrap();
    assert_eq!(old["parts"][0]["fits"][0].as_object_mut().unwrap().remove("margin").unwrap(), 0.25);
    let opened = Report::from_json(&old.to_string()).unwrap();
    assert!(opened == report && opened.parts[0].fits[0].method_label() == "adam-alone");
}
