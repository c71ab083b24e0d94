//! OBJ, STL, PLY, point lists and NPY: ordinary variations, and refusals.

use itertools::Itertools;
use snugfit::{Point, Pose, ReadOptions, Split, Vector};

use crate::cli::{Folder, assert_refused, points_of};
use crate::models;
use crate::oracle::{assert_close, assert_same_points};

const POINTS: [[f64; 3]; 4] = [[0.5, -1.25, 0.125], [4.5, 0.25, 0.75], [0.25, 2.5, -0.5], [-0.75, 0.5, 3.5]];
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]];

/// One line for each point, with `X`, `Y` and `Z` filled in.
fn rows(pattern: &str) -> String {
    let fill = |line: String, (name, value): (char, &f64)| line.replace(name, &value.to_string());
    POINTS.iter().map(|point| "XYZ".chars().zip(point).fold(pattern.into(), fill) + "\n").collect()
}

fn obj() -> String {
    rows("v X Y Z") + &FACES.map(|face| format!("f {}\n", face.map(|k| k + 1).iter().join(" "))).concat()
}

fn stl() -> String {
    let corner = |k: usize| format!("vertex {}\n", POINTS[k].iter().join(" "));
    let facet =
        |face: [usize; 3]| format!("facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n", face.map(corner).concat());
    format!("solid part\n{}endsolid part\n", FACES.map(facet).concat())
}

fn binary_stl(title: &str, count: u32) -> Vec<u8> {
    let record = |face: [usize; 3]| {
        let values = [[0.0; 3]].into_iter().chain(face.map(|k| POINTS[k])).flatten();
        values.flat_map(|value| (value as f32).to_le_bytes()).chain([0, 0]).collect_vec()
    };
    [format!("{title:80}").into(), count.to_le_bytes().into(), FACES.map(record).concat()].concat()
}

fn ply_header(encoding: &str) -> String {
    format!(
        "ply\nformat {encoding} 1.0\ncomment made by a test\nelement vertex 4\nproperty float x\nproperty float y\n\
         property float z\nproperty uchar red\nelement face 4\nproperty list uchar ushort vertex_indices\nend_header\n"
    )
}

fn ply() -> String {
    ply_header("ascii") + &rows("X Y Z 255") + &FACES.map(|face| format!("3 {}\n", face.iter().join(" "))).concat()
}

fn binary_ply(order: &str) -> Vec<u8> {
    let ordered = |little: &[u8]| if order == "big" { little.iter().rev().copied().collect() } else { little.to_vec() };
    let vertex =
        |point: [f64; 3]| [point.map(|value| ordered(&(value as f32).to_le_bytes())).concat(), vec![10]].concat();
    let face = |face: [usize; 3]| [vec![3], face.map(|k| ordered(&[k as u8, 0])).concat()].concat();
    [ply_header(&format!("binary_{order}_endian")).into(), POINTS.map(vertex).concat(), FACES.map(face).concat()]
        .concat()
}

fn npy(kind: &str, fortran_order: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header =
        format!("{:117}\n", format!("{{'descr': '{kind}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}"));
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data).collect()
}

#[track_caller]
fn assert_reads(name: &str, contents: impl AsRef<[u8]>) {
    println!("{name}: {}", String::from_utf8_lossy(contents.as_ref()));
    assert_same_points(&points_of(name, contents), &POINTS.map(Point::from), 0.0);
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let files =
        [("a.obj", obj()), ("a.stl", stl()), ("a.ply", ply()), ("a.xyz", rows("X Y Z")), ("a.csv", rows("X,Y,Z"))];
    for (name, text) in files {
        assert_reads(&name.to_uppercase(), &text);
        assert_reads(name, text.trim_end());
        assert_reads(name, format!("\u{feff}{text}"));
        assert_reads(name, format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect_vec());
        let changes = [("\n", "\r\n"), ("\n", "\r"), ("\n", " \n\n  "), (" ", "\t"), (" ", "   "), ("4.5", "+45E-1")];
        changes.iter().for_each(|(from, to)| assert_reads(name, text.replace(from, to)));
    }
}

#[test]
fn obj_statements_in_all_their_forms() {
    let text = obj();
    assert_reads("a.obj", rows("v X Y Z"));
    assert_reads("a.obj", rows("v X Y Z 1 0.5 0 # colour") + "vn 0 0 1\nvt 0 0\nf 1/1/1 2//1 3/1\nf -1 -2 -3\n");
    assert_reads("a.obj", rows("v X \\\nY Z 2") + "f 1 2 \\\n3 4\n");
    assert_reads("a.obj", format!("mtllib lost.mtl\nusemtl red\ns off\n{text}v 90 90 90\nl 1 5\n"));
    assert_reads("a.obj", [b"# caf\xe9\n", text.replace('.', ",").as_bytes()].concat());
}

#[test]
fn a_concave_polygon_keeps_its_area() {
    let text = "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf 1 2 3 4 5 6\n";
    let scene = Folder::with("l.obj", text).load("l.obj", &ReadOptions::default());
    assert_close(scene.parts[0].mesh.faces().map(|[a, b, c]| (b - a).cross(&(c - a)).norm() / 2.0).sum(), 3.0, 1e-12);
}

#[test]
fn a_long_obj_is_read_whole() {
    let torus = models::torus(2.0, 0.5, 80, 40);
    let scene = Folder::with("a.obj", models::obj(&torus).repeat(2)).load("a.obj", &ReadOptions::default());
    assert!(scene.parts[0].mesh.faces().eq(torus.faces().chain(torus.faces())));
}

#[test]
fn binary_formats() {
    assert_reads("a.stl", binary_stl("", 4));
    assert_reads("a.stl", binary_stl("solid exported by CAD", 4));
    assert_reads("a.ply", binary_ply("little"));
    assert_reads("a.ply", binary_ply("big"));
    let values = || POINTS.into_iter().flatten();
    assert_reads("a.npy", npy("<f8", "False", "(4, 3)", values().flat_map(f64::to_le_bytes)));
    assert_reads("a.npy", npy(">f4", "False", "(4, 3)", values().flat_map(|value| (value as f32).to_be_bytes())));
    let columns = (0..3).flat_map(|axis| POINTS.map(|point| point[axis]));
    assert_reads("a.npy", npy("<f8", "True", "(4, 3)", columns.flat_map(f64::to_le_bytes)));
}

#[test]
fn tables_with_titles_headers_and_other_columns() {
    assert_reads("a.csv", "Scan of the yard\n\nid,Z (m),X (m),Y (m)\n".to_owned() + &rows("7,Z,X,Y") + ",,,\n");
    assert_reads("a.csv", "name,x,y,z\n".to_owned() + &rows(r#""a, b","X","Y","Z""#));
    assert_reads("a.csv", "x;y;z\n".to_owned() + &rows("X;Y;Z").replace('.', ","));
    assert_reads("a.csv", ",0,1,2\n".to_owned() + &rows("9,X,Y,Z"));
    assert_reads("a.tsv", rows("X\t\tY\t\t\tZ"));
    assert_reads("a.xyz", "# x y z\n".to_owned() + &rows("X Y Z 80"));
    assert_reads("a.pts", "4\n".to_owned() + &rows("X Y Z 80 255 255 255"));
    assert_reads("a.txt", "# points\n".to_owned() + &rows("(X, Y, Z)"));
}

#[test]
fn surveyed_coordinates_keep_their_digits() {
    for (name, text) in [("a.obj", obj()), ("a.stl", stl()), ("a.ply", ply())] {
        assert!(points_of(name, text.replace("4.5", "6378137.123")).iter().any(|point| point.x == 6378137.123));
    }
}

#[test]
fn broken_meshes_are_refused_with_place_and_cause() {
    assert_refused("a.obj", "", &["empty"]);
    assert_refused("a.obj", "# nothing\n", &["empty"]);
    assert_refused("a.fbx", "Kaydara", &["unknown format", ".obj"]);
    assert_refused("a.stl", "version https://git-lfs.github.com/spec/v1\nsize 9\n", &["Git LFS"]);
    assert_refused("a.obj", obj().replace("4.5", "nan"), &["line 2", "NaN"]);
    assert_refused("a.obj", obj().replace("4.5", "1e200"), &["line 2", "limit"]);
    assert_refused("a.obj", obj().replace("4.5 ", ""), &["line 2", "three"]);
    assert_refused("a.obj", obj() + "f 1 2 9\n", &["line 9", "index 9"]);
    assert_refused("a.obj", obj() + "f 0 1 2\n", &["line 9", "index 0"]);
    assert_refused("a.obj", obj() + "f 1 2", &["line 9", "truncated"]);
    assert_refused("a.stl", stl().replace("4.5", "inf"), &["line 6", "infinite"]);
    assert_refused("a.stl", stl().replace("endsolid part\n", ""), &["truncated"]);
    assert_refused("a.stl", binary_stl("solid", u32::MAX), &["truncated", "4294967295"]);
    assert_refused("a.stl", binary_stl("", 2), &["counts 2", "holds 4"]);
    assert_refused("a.ply", ply().replace("vertex 4", "vertex 4000000000"), &["truncated"]);
    assert_refused("a.ply", ply().replace("float y", "list uchar float y"), &["no `y`"]);
    assert_refused("a.ply", ply().replace("3 0 3 2", "3 0 3 7"), &["face 3", "7"]);
    assert_refused("a.ply", ply().replace("4.5", "nan"), &["line 13", "NaN"]);
    assert_refused(
        "a.ply",
        &binary_ply("big")[..ply_header("binary_big_endian").len() + 20],
        &["vertex 1", "truncated"],
    );
    assert_refused("a.npy", npy("<f8", "False", "(4000000000, 3)", [0; 24]), &["truncated"]);
    assert_refused("a.npy", npy("<f8", "False", "(2, 2)", [0; 32]), &["(n, 3)"]);
    assert_refused("a.npy", npy("<f8", "False", "(1, 3)", [255; 24]), &["vertex 0", "NaN"]);
}

#[test]
fn doubtful_tables_are_refused_not_guessed() {
    let table = "id,x,y,z\n".to_owned() + &rows("7,X,Y,Z");
    assert_refused("a.csv", table.replace("4.5", ""), &["line 3", "empty"]);
    assert_refused("a.csv", table.replace("4.5", "\"1,250\""), &["line 3", "1,250"]);
    assert_refused("a.csv", table.replace("-1.25", "(1.25)"), &["line 2", "minus"]);
    assert_refused("a.csv", table.replace("4.5", "1,250.5"), &["line 3", "4 values"]);
    assert_refused("a.tsv", rows("X\tY\tZ\t9").replace("0.25\t0.75", "\t0.75"), &["line 2", "4 values"]);
    assert_refused("a.txt", "x y z\n".to_owned() + &rows("7 X Y Z"), &["line 1", "name every column"]);
    assert_refused("a.csv", table + "Total,4.5,2,3.875\n", &["line 6", "total"]);
    assert_refused("a.csv", rows("X,Y,Z").replace("4.5", "#DIV/0!"), &["line 2", "#DIV/0!"]);
    assert_refused("a.csv", "#N/A,1,2\n".to_owned() + &rows("X,Y,Z"), &["line 1"]);
    assert_refused("a.csv", "t,u,v,w\n".to_owned() + &rows("7,X,Y,Z"), &["line 1", "x, y and z"]);
}

#[test]
fn files_cut_short_anywhere_never_panic() {
    let npy = npy("<f8", "False", "(2, 3)", [0; 48]);
    let files = [("a.obj", obj().into()), ("a.stl", stl().into()), ("a.ply", ply().into()), ("a.npy", npy)];
    let folder = Folder::new();
    for (name, bytes) in files.into_iter().chain([("a.stl", binary_stl("solid", 4)), ("a.ply", binary_ply("big"))]) {
        for length in 0..bytes.len() {
            folder.write(name, &bytes[..length]);
            let result = snugfit::load(folder.path(name), &ReadOptions::default());
            // OBJ has no end mark, and the last line of the others may go unnoticed.
            assert!(result.is_err() || name == "a.obj" || length + 8 > bytes.len(), "{name} of {length} bytes");
        }
    }
}

#[test]
fn objects_and_islands() {
    let at = |x: f64| models::obj(&models::moved(&models::cuboid([1.0; 3]), &Pose::at(Vector::x() * x)));
    // The last box touches the first.
    let folder =
        Folder::with("set.obj", format!("o left\n{}o right\n{}{}o left\n{}", at(0.0), at(5.0), at(9.0), at(2.0)));
    let parts = |flags: &str| {
        let report = folder.report(&format!("fit set.obj --method pca {flags}"));
        report.parts.iter().map(|part| format!("{} {} {}", part.name, part.points, part.triangles)).join(", ")
    };
    assert_eq!(parts(""), "set 28 48");
    assert_eq!(parts("--split objects"), "left 12 24, right 16 24");
    assert_eq!(parts("--split objects --exclude L*"), "right 16 24");
    assert_eq!(parts("--split islands"), "set_0 12 24, set_1 8 12, set_2 8 12");
    let bones = ReadOptions { split: Some(Split::Bones), ..ReadOptions::default() };
    assert!(snugfit::load(folder.path("set.obj"), &bones).unwrap_err().to_string().contains("no skin"));
}

#[test]
fn a_nested_npy_header_is_refused() {
    let header = format!("{{'shape': {}{}}}\n", "[".repeat(30_000), "]".repeat(30_000));
    let file = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
    assert_refused("deep.npy", file, &["header"]);
}

#[test]
fn a_bare_line_in_a_ply_header_is_a_comment_unless_it_declares() {
    assert_reads("a.ply", ply().replace("comment made", "Made"));
    assert_refused("a.ply", ply().replace("property uchar", "propety uchar"), &["line 8", "propety"]);
    assert_refused("a.ply", ply().replace("uchar red", "colour red"), &["line 8", "colour"]);
}
