//! One mesh, read from every format. URDF and skinned glTF are in `scenes`.

use criterion::{BenchmarkId, Criterion, Throughput};
use itertools::Itertools;
use serde_json::json;
use snugfit::ReadOptions;

use crate::data::{VERTICES, blob};
use crate::glb::Glb;
use crate::surface::Surface;

pub fn read(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let mut group = criterion.benchmark_group("read");
    for size in VERTICES {
        let mesh = blob(size, 0);
        for (name, bytes) in [
            ("text.obj", mesh.obj().into_bytes()),
            ("binary.stl", mesh.stl()),
            ("text.stl", text_stl(&mesh).into()),
            ("binary.ply", binary_ply(&mesh)),
            ("text.ply", text_ply(&mesh).into()),
            ("text.csv", coordinates(&mesh, ",").into()),
            ("text.xyz", coordinates(&mesh, " ").into()),
            ("binary.npy", npy(&mesh)),
            ("binary.glb", glb(&mesh)),
            ("text.dae", collada(&mesh).into()),
        ] {
            let path = folder.path().join(name);
            std::fs::write(&path, &bytes).unwrap();
            group.throughput(Throughput::Bytes(bytes.len() as u64));
            group.bench_function(BenchmarkId::new(name, size), |b| {
                b.iter(|| snugfit::load(&path, &ReadOptions::default()).unwrap())
            });
        }
    }
}

fn coordinates(mesh: &Surface, separator: &str) -> String {
    mesh.vertices.iter().map(|p| format!("{:.6}\n", p.iter().format(separator))).collect()
}

fn floats(mesh: &Surface) -> impl Iterator<Item = u8> {
    mesh.vertices.iter().flatten().flat_map(|&value| (value as f32).to_le_bytes())
}

fn text_stl(mesh: &Surface) -> String {
    let vertex = |index: u32| format!("vertex {:.6}\n", mesh.vertices[index as usize].iter().format(" "));
    let facet = |t: &[u32; 3]| format!("facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n", t.map(vertex).concat());
    format!("solid blob\n{}endsolid blob\n", mesh.triangles.iter().map(facet).join(""))
}

fn ply_header(mesh: &Surface, encoding: &str) -> String {
    format!(
        "ply\nformat {encoding} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
         element face {}\nproperty list uchar uint vertex_indices\nend_header\n",
        mesh.vertices.len(),
        mesh.triangles.len()
    )
}

fn text_ply(mesh: &Surface) -> String {
    let faces = mesh.triangles.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n")).join("");
    [ply_header(mesh, "ascii"), coordinates(mesh, " "), faces].concat()
}

fn binary_ply(mesh: &Surface) -> Vec<u8> {
    let faces = mesh.triangles.iter().flat_map(|t| [3].into_iter().chain(t.iter().flat_map(|i| i.to_le_bytes())));
    ply_header(mesh, "binary_little_endian").bytes().chain(floats(mesh)).chain(faces).collect()
}

fn npy(mesh: &Surface) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, 3), }}", mesh.vertices.len());
    // Version 1.0, then the header's length: 0x76 makes the data start at byte 128.
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(format!("{header:<117}\n").bytes()).chain(floats(mesh)).collect()
}

fn glb(mesh: &Surface) -> Vec<u8> {
    let mut glb = Glb::default();
    let primitive = glb.primitive(mesh);
    glb.finish(json!({"scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}], "meshes": [{"primitives": [primitive]}]}))
}

fn collada(mesh: &Surface) -> String {
    let (vertices, triangles) = (mesh.vertices.len(), mesh.triangles.len());
    format!(
        r##"<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array id="a" count="{}">{}</float_array>
<technique_common><accessor source="#a" count="{vertices}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="{triangles}"><input semantic="VERTEX" source="#v" offset="0"/><p>{}</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node><instance_geometry url="#g"/></node></visual_scene>
</library_visual_scenes><scene><instance_visual_scene url="#w"/></scene></COLLADA>"##,
        3 * vertices,
        coordinates(mesh, " "),
        mesh.triangles.iter().flatten().join(" ")
    )
}
