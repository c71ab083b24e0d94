//! Just enough of a GLB writer.

use serde_json::{Value, json};

use crate::surface::Surface;

const UNSIGNED_BYTE: u32 = 5121;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;

/// A file's buffer. Methods that add to it return the index of their accessor.
#[derive(Default)]
pub struct Glb {
    buffer: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Glb {
    pub fn floats<const N: usize>(&mut self, rows: &[[f64; N]]) -> usize {
        let bytes = rows.iter().flatten().flat_map(|&value| (value as f32).to_le_bytes());
        let index = self.accessor(bytes, FLOAT, N, rows.len());
        // Positions and key times must state their range.
        if N == 1 || N == 3 {
            for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
                let extremes = (0..N).map(|column| rows.iter().map(|row| row[column] as f32).reduce(pick));
                self.accessors[index][key] = extremes.collect();
            }
        }
        index
    }

    pub fn joints(&mut self, rows: &[[u8; 4]]) -> usize {
        self.accessor(rows.iter().flatten().copied(), UNSIGNED_BYTE, 4, rows.len())
    }

    pub fn primitive(&mut self, surface: &Surface) -> Value {
        let positions = self.floats(&surface.vertices.iter().map(|p| [p.x, p.y, p.z]).collect::<Vec<_>>());
        let bytes = surface.triangles.iter().flatten().flat_map(|index| index.to_le_bytes());
        let indices = self.accessor(bytes, UNSIGNED_INT, 1, 3 * surface.triangles.len());
        json!({"attributes": {"POSITION": positions}, "indices": indices})
    }

    fn accessor(&mut self, bytes: impl Iterator<Item = u8>, component: u32, width: usize, count: usize) -> usize {
        let (index, offset) = (self.accessors.len(), self.buffer.len());
        self.buffer.extend(bytes);
        let kind = match width {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{width}"),
        };
        self.views.push(json!({"buffer": 0, "byteOffset": offset, "byteLength": self.buffer.len() - offset}));
        self.accessors.push(json!({"bufferView": index, "componentType": component, "type": kind, "count": count}));
        index
    }

    /// The whole file, given the document's scenes, nodes, meshes and so on.
    pub fn finish(self, mut document: Value) -> Vec<u8> {
        document["asset"] = json!({"version": "2.0"});
        document["scene"] = 0.into();
        document["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        document["bufferViews"] = self.views.into();
        document["accessors"] = self.accessors.into();
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.buffer.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }
}
