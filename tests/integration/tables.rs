//! No row that could be a point is passed over in silence, and clouds may have empty pixels.

use crate::cli::{Folder, Run, assert_refused};

const REST: &str = "b,0,0,0\nc,1,0,0\nd,0,1,0\ne,0,0,1\n";

fn fit(name: &str, contents: impl AsRef<[u8]>) -> Run {
    Folder::with(name, contents).run(&format!("fit {name} --method pca --shape box --json"))
}

/// How many points there are, and the highest.
fn found(run: Run) -> (usize, f64) {
    let part = &run.reports()[0].parts[0];
    (part.points, part.max.z)
}

#[test]
fn a_row_with_an_odd_name_is_read_wherever_it_stands() {
    let names = ["\"tip\nleft\"", "\"a\n1,2,3\n\n\"\"b\"\"\"", "6\" pipe", "pipe 6 \"", "\"", "#2", "%2", "// a", "#"];
    for (name, header, separator) in itertools::iproduct!(names, ["name,x,y,z\n", ""], [",", ";", "\t"]) {
        let row = format!("{name},9,9,9\n");
        for table in [format!("{header}{row}{REST}"), format!("{header}{REST}{row}")] {
            let run = fit("a.csv", table.replace(',', separator)).ok();
            assert_eq!(run.stderr.contains("read as a point"), name.starts_with(['#', '%', '/']), "{table}");
            assert_eq!(found(run), (5, 9.0), "{table}");
        }
    }
    assert_eq!(found(fit("a.csv", "#1,0,0,0\n#2,1,0,0\n#3,0,1,9\n").notes(&["2 more"])), (3, 9.0));
}

#[test]
fn inch_and_ditto_marks_open_no_quote() {
    for mark in ["6 \"", "12°3'4.\"", "\""] {
        let last = format!("x,y,z,size\n0,0,0,{mark}\n9,9,9,{mark}\n1,0,0,none\n");
        let first = format!("Scan of \"the hall\nname,x,y,z\n{mark},0,0,0\nb,9,9,9\n{mark},1,0,0\n");
        assert_eq!([last, first].map(|table| found(fit("a.csv", table).quiet())), [(3, 9.0); 2], "{mark}");
    }
    let named = "id,x,y,z,note\n#1,0,0,0,\"a\nb\"\n2,1,1,1,\"c\n9,9,9\nd\"\n";
    let run = fit("a.csv", named).ok();
    assert!(run.stderr.contains("line 5") && run.stderr.contains("quoted text"), "{run:?}");
    assert_eq!(found(run), (2, 1.0));
}

#[test]
fn the_label_of_a_header_is_no_column() {
    let rows = "0 0 0 255\n1 2 3 255\n";
    for header in ["# format: x y z red", "Fields: x y z i", "# fields are x y z i", "# x y z i as usual"] {
        assert_eq!(found(fit("a.xyz", format!("{header}\n{rows}")).quiet()), (2, 3.0), "{header}");
    }
    assert_refused("a.xyz", format!("# fields x y z i\n{rows}"), &["line 1", "more words"]);
    assert_refused("a.xyz", format!("2024 10 12 survey of the wall\n{rows}"), &["line 1", "title"]);
}

#[test]
fn quoted_line_breaks_hold_in_a_long_table() {
    let rows: String = (0..20_000).map(|index| format!("\"point\n{index}\",{index},0,1\n")).collect();
    assert_eq!(found(fit("a.csv", rows).quiet()), (20_000, 1.0));
}

#[test]
fn a_badly_spelled_first_row_is_refused() {
    let rest = "0.5,0,0\n1,0,0\n0,1,0\n";
    for first in
        [r#""9,500.5","9,500.5",9.5"#, "9.5-,9.5-,9.5", "9.5-,9,9", "$9,$9,$9", "9mm,9mm,9mm", "9e-1m,9D-01,9", "9,9"]
    {
        assert_refused("a.csv", format!("{first}\n{rest}"), &["line 1"]);
        assert_refused("a.csv", format!("{first}\nScan of the yard\n{rest}"), &["line 1"]);
        assert_refused("a.csv", format!("x,y,z\n{first}\n{rest}"), &["line 2"]);
    }
    assert_refused("a.csv", "9.5-,1,2,3\n1,0,0,3\n", &["line 1", "9.5-"]);
    assert_refused("a.csv", format!("\"a,9,9,9\n{REST}\"f\",2,2,2\n"), &["line 1", "quote"]);
}

#[test]
fn a_comment_that_could_be_a_point_is_named() {
    for (table, line) in [("# 9 9 9\n0 0 0\n1 1 1\n", "line 1"), ("0,0,0\n#9,9,9\n1,1,1\n", "line 2")] {
        assert_eq!(found(fit("a.xyz", table).notes(&[line, "passed over"])), (2, 1.0));
    }
    fit("a.xyz", "Scanned 2026-01-05 12:30:00\n# 2 points, version 1.5\n0 0 0\n1 1 1\n").quiet();
}

#[test]
fn empty_pixels_of_a_cloud_are_counted_and_left_out() {
    let rows = "nan nan nan\n0 0 0\n5 inf 5\n1 1 1\n";
    let ply = |encoding: &str| {
        format!(
            "ply\nformat {encoding} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\nend_header\n"
        )
    };
    let floats = || rows.split_whitespace().flat_map(|word| word.parse::<f32>().unwrap().to_le_bytes());
    let npy = format!("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (4, 3), }");
    for (name, bytes) in [
        ("a.xyz", rows.into()),
        ("a.xyz", rows.replace("nan", "-nan(ind)").into()),
        ("a.obj", rows.lines().map(|row| format!("v {row}\n")).collect::<String>().into()),
        ("a.ply", (ply("ascii") + rows).into()),
        ("a.ply", ply("binary_little_endian").bytes().chain(floats()).collect()),
        ("a.npy", b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(npy.bytes()).chain(floats()).collect::<Vec<_>>()),
    ] {
        let run = fit(name, bytes).notes(&[name, "2 of 4"]);
        assert_eq!(run.reports()[0].notes.len(), 1);
        assert_eq!(found(run), (2, 1.0));
    }
    assert_refused("a.xyz", "nan nan nan\n", &["NaN"]);
}
