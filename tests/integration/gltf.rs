//! glTF's ways to store and place geometry.

use itertools::Itertools;
use optimesh::{indexcodec, vertexcodec};
use serde_json::{Value, json};
use snugfit::{Mesh, Point, ReadOptions, Vector};

use crate::cli::{Folder, assert_refused};
use crate::models::{Gltf, bar};
use crate::oracle::{assert_close, assert_same_points};

fn with_bar(node: Value) -> Gltf {
    let mut gltf = Gltf::new();
    let primitive = gltf.primitive(&bar());
    gltf.node(primitive, node);
    gltf
}

#[track_caller]
fn read(gltf: &Gltf) -> Mesh {
    Folder::with("a.gltf", gltf.text()).load("a.gltf", &ReadOptions::default()).parts.remove(0).mesh
}

#[track_caller]
fn assert_is_bar(gltf: &Gltf, map: impl Fn(&Point) -> Point) {
    assert_same_points(read(gltf).vertices(), &bar().vertices().iter().map(map).collect_vec(), 1e-8);
}

#[test]
fn nested_nodes_mirror_and_scale_without_turning_inside_out() {
    let mut gltf = with_bar(json!({ "scale": [-1, 2, 3], "translation": [1, 0, 0] }));
    gltf.push("nodes", json!({ "children": [0], "matrix": [0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1] }));
    assert_is_bar(&gltf, |p| Point::new(-2.0 * p.y, 1.0 - p.x, 3.0 * p.z + 5.0));
    assert_close(read(&gltf).volume(), 6.0 * bar().volume(), 1e-12);
}

#[test]
fn a_surveyed_node_keeps_its_digits() {
    assert_is_bar(&with_bar(json!({ "translation": [6378137.2, 0, 0] })), |p| p + Vector::x() * 6378137.2);
}

#[test]
fn only_the_default_scene_counts_and_others_may_be_empty() {
    let mut gltf = with_bar(json!({}));
    gltf.push("nodes", json!({ "mesh": 0, "translation": [9, 9, 9] }));
    gltf.json["scenes"] = json!([{ "nodes": [1] }, { "nodes": [0] }, { "name": "empty" }]);
    gltf.json["scene"] = 1.into();
    assert_is_bar(&gltf, |p| *p);
}

#[test]
fn a_clip_may_animate_a_material() {
    let mut gltf = with_bar(json!({}));
    let pointer = json!({ "KHR_animation_pointer": { "pointer": "/materials/0/emissiveFactor" } });
    let channel = json!({ "sampler": 0, "target": { "path": "pointer", "extensions": pointer } });
    gltf.push("animations", json!({ "samplers": [{ "input": 1, "output": 0 }], "channels": [channel] }));
    assert_is_bar(&gltf, |p| *p);
}

#[test]
fn sparse_accessors_and_morph_targets_move_vertices() {
    let mut gltf = with_bar(json!({}));
    let (indices, values) = (gltf.view(&[2]), gltf.view(&[7f32.to_le_bytes(); 3].concat()));
    gltf.json["accessors"][0]["sparse"] = json!({ "count": 1, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values } });
    let moved = |p: &Point| if *p == bar().vertices()[2] { Point::repeat(7.0) } else { *p };
    assert_is_bar(&gltf, moved);
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": gltf.floats(3, [2.0; 24]) }]);
    gltf.json["meshes"][0]["weights"] = json!([0.5]);
    assert_is_bar(&gltf, |p| moved(p).add_scalar(1.0));
}

#[test]
fn strips_and_fans_face_one_way() {
    for (mode, corners) in [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])] {
        let mut gltf = with_bar(json!({}));
        gltf.json["meshes"][0]["primitives"][0] =
            json!({ "attributes": { "POSITION": 0 }, "indices": gltf.integers(1, corners), "mode": mode });
        let areas = read(&gltf).faces().map(|[a, b, c]| (b - a).cross(&(c - a)).z).collect_vec();
        assert_eq!(areas, [0.125 * 0.25; 2]);
    }
}

#[test]
fn quantised_and_interleaved_positions() {
    for (normalized, scale) in [(false, 1.0 / 64.0), (true, 32767.0 / 64.0)] {
        let mut gltf = with_bar(json!({ "scale": Vector::repeat(scale) }));
        let row = |p: &Point| [p.x, p.y, p.z, 99.0].map(|value| ((value * 64.0) as i16).to_le_bytes()).concat();
        let view = gltf.view(&bar().vertices().iter().flat_map(row).collect_vec());
        gltf.json["bufferViews"][view]["byteStride"] = 8.into();
        gltf.json["accessors"][0] =
            json!({ "bufferView": view, "componentType": 5122, "normalized": normalized, "type": "VEC3", "count": 8 });
        gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
        assert_is_bar(&gltf, |p| *p);
    }
}

#[test]
fn meshopt_views_are_decoded() {
    let mut gltf = with_bar(json!({}));
    let (mut vertices, mut indices) = (vec![0; 4096], vec![0; 4096]);
    let vertex_bytes = vertexcodec::encode_vertex_buffer(&mut vertices, &gltf.buffer[..96], 8, 12);
    let index_bytes = indexcodec::encode_index_buffer(&mut indices, bar().triangles().as_flattened());
    gltf.buffer = [vertices, indices].concat();
    let views = [(vertex_bytes, 12, 8, "ATTRIBUTES"), (index_bytes, 2, 36, "TRIANGLES")];
    for (view, (length, stride, count, mode)) in views.into_iter().enumerate() {
        gltf.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"] = json!({
            "buffer": 0, "byteOffset": 4096 * view, "byteLength": length, "byteStride": stride, "count": count, "mode": mode,
        });
    }
    gltf.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]);
    assert_is_bar(&gltf, |p| *p);
    assert_close(read(&gltf).volume(), bar().volume(), 1e-12);
    gltf.buffer[0] = 0;
    assert_refused("a.gltf", gltf.text(), &["meshopt", "damaged"]);
}

#[test]
fn a_buffer_beside_the_file_is_found_and_protected() {
    let mut gltf = with_bar(json!({}));
    gltf.json["buffers"] = json!([{ "uri": "b%C3%A4r.bin", "byteLength": gltf.buffer.len() }]);
    assert_refused("a.gltf", gltf.json.to_string(), &["bär.bin", "beside"]);
    let folder = Folder::with("a.gltf", gltf.json.to_string());
    folder.write("bär.bin", &gltf.buffer);
    assert_eq!(folder.report("fit a.gltf --method pca").parts[0].points, 8);
    folder.run("fit a.gltf --method pca --format json -o bär.bin").fails(1, &["input"]);
}

#[test]
fn broken_files_are_refused() {
    let changed = |pointer: &str, value: Value| {
        let mut gltf = with_bar(json!({ "children": [] }));
        gltf.json["extensionsRequired"] = json!([]);
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        gltf.text()
    };
    assert_refused("a.gltf", changed("/nodes/0/children", json!([0])), &["node 0", "cycle"]);
    assert_refused("a.gltf", changed("/nodes/0/mesh", json!(4)), &["mesh index 4"]);
    assert_refused("a.gltf", changed("/nodes/0/mesh", json!("one")), &["line 1", "one"]);
    assert_refused("a.gltf", changed("/accessors/0/count", json!(7)), &["mesh 0", "index 7"]);
    assert_refused("a.gltf", changed("/accessors/0/count", json!(1u64 << 40)), &["accessor 0", "truncated"]);
    assert_refused("a.gltf", changed("/bufferViews/0/byteLength", json!(9999)), &["buffer 0", "truncated"]);
    assert_refused("a.gltf", changed("/extensionsRequired", json!(["ACME_warp"])), &["ACME_warp"]);
    assert_refused("a.gltf", &with_bar(json!({})).text()[..100], &["truncated"]);
    assert_refused("a.glb", b"glTF\x02\0\0\0\xff\xff\0\0", &["truncated"]);
}

#[test]
fn version_1_and_vrm_are_read() {
    use base64::Engine;
    use serde_json::json;
    // Positions with a fourth number between them, then indices.
    let floats = [0f32, 0.0, 0.0, 9.0, 1.0, 0.0, 0.0, 9.0, 0.0, 2.0, 0.0, 9.0];
    let body: Vec<u8> = floats.iter().flat_map(|value| value.to_le_bytes()).chain([0, 1, 2]).collect();
    let document = |buffer: &str, uri: String| {
        json!({
            "scene": "main", "scenes": { "main": { "nodes": ["top"] } },
            "nodes": { "top": { "children": ["leaf"], "translation": [0, 0, 5] }, "leaf": { "meshes": ["m"] } },
            "meshes": { "m": { "primitives": [{ "attributes": { "POSITION": "p" }, "indices": "i", "mode": 4 }] } },
            "accessors": {
                "p": { "bufferView": "v", "byteOffset": 0, "byteStride": 16, "componentType": 5126, "count": 3, "type": "VEC3" },
                "i": { "bufferView": "v", "byteOffset": 48, "byteStride": 0, "componentType": 5121, "count": 3, "type": "SCALAR" },
            },
            "bufferViews": { "v": { "buffer": buffer, "byteOffset": 0, "byteLength": 51 } },
            "buffers": { buffer: { "uri": uri } },
        })
        .to_string()
    };
    let expected = [[0.0, 0.0, 5.0], [1.0, 0.0, 5.0], [0.0, 2.0, 5.0]].map(snugfit::Point::from);
    let embedded = document("b", format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(&body)));
    assert_eq!(crate::cli::points_of("a.gltf", embedded), expected);
    let text = document("binary_glTF", "data:,".into());
    let header = [1, 20 + text.len() + body.len(), text.len(), 0].map(|word| (word as u32).to_le_bytes());
    assert_eq!(
        crate::cli::points_of("a.glb", [b"glTF", header.as_flattened(), text.as_bytes(), &body].concat()),
        expected
    );

    let mut avatar = crate::models::skinned(&crate::models::chain(&["hips", "spine"]));
    avatar.json["extensionsRequired"] = json!(["VRMC_vrm"]);
    assert_eq!(crate::cli::Folder::with("in/a.vrm", avatar.text()).report("fit in --method pca").parts.len(), 2);
}
