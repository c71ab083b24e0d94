//! What the fuzz targets do with their bytes. An error is a fine answer; a panic, a hang or runaway memory is not.

use std::fs;
use std::path::Path;

use snugfit::query::Ray;
use snugfit::write::{ExportOptions, render};
use snugfit::{Field, Point, ReadOptions, Report, Split};

const OUTPUTS: [&str; 11] = ["json", "csv", "obj", "stl", "xml", "urdf", "glb", "usda", "tscn", "unity.json", "yml"];
/// The mesh of the URDF seed, so that mutations get past a link's geometry.
const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

/// Reads `bytes` as a file with this extension, under each option that takes a path of its own.
pub fn load(extension: &str, bytes: &[u8]) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("input").with_extension(extension);
    fs::write(&path, bytes).expect("a temporary file");
    let mut other = ReadOptions::default();
    match extension {
        "glb" => (other.ragdoll, other.animations, other.frames) = (true, true, 4),
        "urdf" => {
            fs::write(folder.path().join("mesh.obj"), TRIANGLE).expect("a temporary file");
            other.geometry = snugfit::Geometry::Visual;
        }
        "obj" | "dae" => other.split = Some(Split::Objects),
        _ => other.split = Some(Split::Islands),
    }
    for options in [ReadOptions::default(), other] {
        _ = snugfit::load(&path, &options);
    }
}

/// Parses `bytes` as a report and renders it, in memory, in every format.
pub fn export(bytes: &[u8]) {
    let Ok(report) = Report::from_json(&String::from_utf8_lossy(bytes)) else { return };
    for extension in OUTPUTS {
        _ = render(&report, None, &Path::new("output").with_extension(extension), &ExportOptions::default());
    }
}

/// Parses `bytes` as a file of grids, and asks a point and a ray of it.
pub fn query_grid(bytes: &[u8]) {
    let Ok(field) = Field::from_npz(bytes, "grid") else { return };
    _ = field.sample(&Point::zeros());
    _ = field.cast(&Ray { origin: Point::repeat(-1.0), direction: Point::repeat(1.0) });
}
