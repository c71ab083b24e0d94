//! Names from users' files stay text in every output.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::cli::Folder;
use crate::models::{self, Gltf};

const NAMES: [&str; 7] =
    ["=SUM(A1)", "a\"b'c\\", "<x y=\"1\"/>&amp;", "../../up", "two\nv 9 9 9\n[node", "\u{1b}[31mred\0", "肘 ö"];

fn folder() -> Folder {
    let mut gltf = Gltf::new();
    let primitive = gltf.primitive(&models::bar());
    NAMES.iter().for_each(|name| _ = gltf.node(primitive.clone(), json!({ "name": name })));
    Folder::with("a.gltf", gltf.text())
}

#[test]
fn names_stay_text_in_every_file() {
    let folder = folder();
    let outputs = ["xml", "urdf", "csv", "obj", "glb", "tscn", "usda", "yml", "unity.json"];
    let flags = outputs.iter().map(|extension| format!("-o out/a.{extension}")).join(" ");
    let report = folder.report(&format!("fit a.gltf --split objects --method pca --shape sphere {flags}"));
    assert!(report.parts.iter().map(|part| &part.name).eq(NAMES));
    let text = |extension: &str| folder.text(&format!("out/a.{extension}"));
    let printable = NAMES.map(|name| name.replace(char::is_control, "\u{fffd}"));

    for (extension, tag) in [("xml", "body"), ("urdf", "link")] {
        let text = text(extension);
        let document = roxmltree::Document::parse(&text).unwrap();
        let names = document.descendants().filter(|node| node.has_tag_name(tag)).map(|node| node.attribute("name"));
        // A URDF starts with a base of its own, and a body's name ends in the export's code.
        let names = names.skip(usize::from(tag == "link")).flatten();
        let names = names.map(|name| if tag == "body" { name.rsplit_once('_').unwrap().0 } else { name });
        assert!(names.eq(&printable), "{text}");
    }
    let rows = csv::Reader::from_path(folder.path("out/a.csv")).unwrap().into_records();
    let cells = rows.map(|row| row.unwrap()[1].to_owned()).collect_vec();
    assert!(cells[0] == "'=SUM(A1)" && cells[1..] == NAMES[1..]);
    let objects = snugfit::ReadOptions { split: Some(snugfit::Split::Objects), ..Default::default() };
    assert!(
        ["obj", "glb"].iter().all(|kind| folder.load(&format!("out/a.{kind}"), &objects).parts.len() >= NAMES.len())
    );
    assert!(!text("obj").contains("\nv 9 9 9"));
    assert_eq!(text("tscn").matches("\n[node").count(), 1 + 2 * NAMES.len());
    for (extension, name) in itertools::iproduct!(["usda", "yml"], &printable) {
        assert!(text(extension).contains(&json!(name).to_string()), "{name} in .{extension}");
    }
    assert_eq!(serde_json::from_str::<Value>(&text("unity.json")).unwrap()["parts"][4]["name"], NAMES[4]);
}

#[test]
fn names_stay_text_in_tables_and_charts() {
    let folder = folder();
    let quick = "a.gltf --split objects --shape capsule --gap 90% --starts 1 --steps 1";
    for (command, pattern) in [("fit", "<x*"), ("fit", "*red*"), ("fit", "*o*,*red*"), ("compare", "*red*")] {
        let run = folder.run(&format!("{command} {quick} --include {pattern} --plot a.svg")).ok();
        assert!(!run.stdout.contains(['\u{1b}', '\0']) && !run.stdout.contains("\nv 9"), "{run:?}");
        let chart = folder.text("a.svg");
        assert!(!roxmltree::Document::parse(&chart).unwrap().descendants().any(|node| node.has_tag_name("x")));
    }
}
