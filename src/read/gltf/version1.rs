//! glTF 1.0, whose static geometry is restated as glTF 2: tables of names become lists.

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use crate::read::Parsed;

/// The buffer that is the body of a binary file.
const BODY: &str = "binary_glTF";

/// The JSON and the body of a binary file, if it is of version 1.
pub fn split_binary(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (header, rest) = bytes.strip_prefix(b"glTF\x01\0\0\0")?.split_first_chunk::<12>()?;
    rest.split_at_checked(u32::from_le_bytes(header.as_chunks().0[1]) as usize)
}

/// One top-level table, with the index of each name.
struct Table<'a> {
    name: &'static str,
    entries: Vec<(&'a String, &'a Value)>,
    indices: HashMap<&'a str, usize>,
}

impl<'a> Table<'a> {
    fn of(root: &'a Value, name: &'static str) -> Self {
        let entries: Vec<_> = root[name].as_object().into_iter().flatten().collect();
        let indices = entries.iter().enumerate().map(|(index, (name, _))| (name.as_str(), index)).collect();
        Self { name, entries, indices }
    }

    fn index(&self, id: &Value) -> Parsed<usize> {
        let index = id.as_str().and_then(|id| self.indices.get(id));
        index.copied().ok_or_else(|| format!("`{}` has no entry {id}", self.name))
    }

    fn indices(&self, ids: &Value) -> Parsed<Vec<usize>> {
        ids.as_array().into_iter().flatten().map(|id| self.index(id)).collect()
    }

    fn get(&self, id: &Value) -> Parsed<&'a Value> {
        Ok(self.entries[self.index(id)?].1)
    }
}

fn copied(from: &Value, fields: &[&str]) -> Value {
    fields.iter().filter_map(|&field| Some((field.to_owned(), from.get(field)?.clone()))).collect::<Map<_, _>>().into()
}

/// The same scene as a glTF 2 document, or `None` if `source` is not of version 1.
pub fn restated(source: &str) -> Option<Parsed<String>> {
    let root: Value = serde_json::from_str(source).ok()?;
    (root["meshes"].is_object() && root["accessors"].is_object()).then(|| restate(&root))
}

fn restate(root: &Value) -> Parsed<String> {
    let [buffers, views, accessors, meshes, nodes, scenes] =
        ["buffers", "bufferViews", "accessors", "meshes", "nodes", "scenes"].map(|name| Table::of(root, name));
    let buffer = |(name, buffer): &(&String, &Value)| {
        if *name == BODY { json!({ "byteLength": 0 }) } else { json!({ "byteLength": 0, "uri": buffer["uri"] }) }
    };
    // A stride belongs to the accessor here and to the view there, so each accessor gets a view of its own.
    let mut new_views = Vec::new();
    let mut new_accessors = Vec::new();
    for (_, accessor) in &accessors.entries {
        let view = views.get(&accessor["bufferView"])?;
        let mut new_view = copied(view, &["byteOffset", "byteLength"]);
        new_view["buffer"] = buffers.index(&view["buffer"])?.into();
        new_view["byteStride"] = accessor["byteStride"].clone();
        let mut new_accessor = copied(accessor, &["byteOffset", "componentType", "count", "type"]);
        new_accessor["bufferView"] = new_views.len().into();
        new_views.push(new_view);
        new_accessors.push(new_accessor);
    }
    // A node has a list of meshes, which become one.
    let mut new_meshes = Vec::new();
    let mut new_nodes = Vec::new();
    for (id, node) in &nodes.entries {
        if node.get("skin").is_some() {
            return Err("a skin in glTF 1.0 is not read; convert the file to glTF 2".into());
        }
        let mut new_node = copied(node, &["matrix", "translation", "rotation", "scale"]);
        new_node["name"] = node["name"].as_str().unwrap_or(id).into();
        new_node["children"] = nodes.indices(&node["children"])?.into();
        let mut primitives = Vec::new();
        for mesh in meshes.indices(&node["meshes"])? {
            for primitive in meshes.entries[mesh].1["primitives"].as_array().into_iter().flatten() {
                let mut new_primitive = copied(primitive, &["mode"]);
                new_primitive["attributes"] =
                    json!({ "POSITION": accessors.index(&primitive["attributes"]["POSITION"])? });
                new_primitive["indices"] = primitive.get("indices").map(|id| accessors.index(id)).transpose()?.into();
                primitives.push(new_primitive);
            }
        }
        new_node["mesh"] = new_meshes.len().into();
        new_meshes.push(json!({ "primitives": primitives }));
        new_nodes.push(new_node);
    }
    let scene = |(_, scene): &(&String, &Value)| Ok(json!({ "nodes": nodes.indices(&scene["nodes"])? }));
    let document = json!({
        "asset": { "version": "2.0" },
        "buffers": buffers.entries.iter().map(buffer).collect::<Value>(),
        "bufferViews": new_views, "accessors": new_accessors, "meshes": new_meshes, "nodes": new_nodes,
        "scenes": scenes.entries.iter().map(scene).collect::<Parsed<Value>>()?,
        "scene": root.get("scene").map(|id| scenes.index(id)).transpose()?,
    });
    Ok(document.to_string())
}
