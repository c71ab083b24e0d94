//! A glTF file's buffers and accessors, compressed or not.
//!
//! The gltf crate supplies the JSON types. Its own readers are not used: they refuse quantised and
//! compressed data, and trust indices.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use base64::Engine;
use gltf::json::accessor::ComponentType;
use gltf::json::validation::Checked;
use gltf::json::{self, Index, root::Get};
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use serde::Deserialize;
use serde_json::Value;

use super::version1;
use crate::files::read_bytes;
use crate::limits;
use crate::read::{Parsed, cause, text};

const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

pub struct Document<'a> {
    pub root: json::Root,
    /// Of each node.
    pub transforms: Vec<Transform>,
    /// The buffer files that were read.
    pub files: Vec<PathBuf>,
    buffers: Vec<Cow<'a, [u8]>>,
    /// Each compressed view, once it is needed.
    decoded: Vec<OnceLock<Parsed<Vec<u8>>>>,
    /// The most values or bytes that one accessor or view may hold.
    pub most_values: usize,
}

/// A node's transform. The gltf crate rounds these to `f32`, which moves a surveyed model by decimetres.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Transform {
    pub matrix: Option<[f64; 16]>,
    pub translation: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
}

/// The values of an accessor, row after row.
pub struct Values {
    pub values: Vec<f64>,
    pub width: usize,
}

impl Values {
    pub fn rows<const N: usize>(&self, what: &str) -> Parsed<&[[f64; N]]> {
        if self.width == N {
            Ok(self.values.as_chunks().0)
        } else {
            Err(format!("{what} has {} components, not {N}", self.width))
        }
    }
}

pub fn valid<'a, T>(checked: &'a Checked<T>, what: &str) -> Parsed<&'a T> {
    match checked {
        Checked::Valid(value) => Ok(value),
        Checked::Invalid => Err(format!("{what} is not one that glTF 2 defines")),
    }
}

impl<'a> Document<'a> {
    pub fn open(path: &Path, bytes: &'a [u8]) -> Parsed<Self> {
        let (json, mut blob) = match bytes.first_chunk::<12>().filter(|header| header.starts_with(b"glTF")) {
            Some(&[.., a, b, c, d]) if !(12..=bytes.len()).contains(&(u32::from_le_bytes([a, b, c, d]) as usize)) => {
                return Err(format!(
                    "the file is truncated: its header promises {} bytes",
                    u32::from_le_bytes([a, b, c, d])
                ));
            }
            Some(_) if let Some((json, body)) = version1::split_binary(bytes) => (json.into(), Some(body.into())),
            Some(_) => gltf::Glb::from_slice(bytes)
                .map(|glb| (glb.json, glb.bin))
                .map_err(|error| format!("not GLB 2: {error}"))?,
            None => (bytes.into(), None),
        };
        let json = text::decode(&json);
        let (root, transforms) = match parse(&json) {
            Ok(parsed) => parsed,
            Err(error) if error.is_eof() => return Err(format!("the file is truncated: {error}")),
            Err(error) => {
                let restated = version1::restated(&json).ok_or_else(|| format!("not glTF 2: {error}"))??;
                parse(&restated).map_err(|error| format!("not glTF 1.0: {error}"))?
            }
        };
        let mut files = Vec::new();
        let load = |(index, buffer): (usize, &json::Buffer)| match &buffer.uri {
            // A meshopt fallback, which is never read, need not exist.
            _ if buffer.extensions.iter().flat_map(|all| all.others.values()).any(|one| one["fallback"] == true) => {
                Ok(Cow::default())
            }
            None => Ok(blob.take().unwrap_or_default()),
            Some(uri) => {
                load_uri(path, uri, &mut files).map(Cow::Owned).map_err(|cause| format!("buffer {index}: {cause}"))
            }
        };
        let buffers: Vec<Cow<[u8]>> = root.buffers.iter().enumerate().map(load).collect::<Parsed<_>>()?;
        let stored = bytes.len() + buffers.iter().map(|buffer| buffer.len()).sum::<usize>();
        let most_values = (stored * limits::EXPANSION).clamp(1 << 22, 16 * limits::ELEMENTS);
        Ok(Self {
            decoded: root.buffer_views.iter().map(|_| OnceLock::new()).collect(),
            root,
            transforms,
            files,
            buffers,
            most_values,
        })
    }

    pub fn get<T>(&self, index: Index<T>) -> Parsed<&T>
    where
        json::Root: Get<T>,
    {
        let kind = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default().to_lowercase();
        self.root.get(index).ok_or_else(|| format!("the {kind} index {} is out of range", index.value()))
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize) -> Parsed<&[u8]> {
        let bytes = self.buffers.get(buffer).ok_or_else(|| format!("the buffer index {buffer} is out of range"))?;
        let slice = bytes.get(offset..).and_then(|rest| rest.get(..length));
        slice.ok_or_else(|| {
            format!("buffer {buffer} is truncated: a view needs {length} bytes from byte {offset}, of {}", bytes.len())
        })
    }

    pub fn view(&self, index: Index<json::buffer::View>) -> Parsed<&[u8]> {
        let view = self.get(index)?;
        let Some(compression) =
            view.extensions.as_ref().and_then(|all| MESHOPT.iter().find_map(|&name| all.others.get(name)))
        else {
            return self.slice(
                view.buffer.value(),
                view.byte_offset.unwrap_or_default().0 as usize,
                view.byte_length.0 as usize,
            );
        };
        let decoded = self.decoded[index.value()]
            .get_or_init(|| self.decode_meshopt(&Meshopt::deserialize(compression).map_err(cause)?));
        decoded.as_deref().map_err(|cause| format!("buffer view {}: meshopt: {cause}", index.value()))
    }

    fn decode_meshopt(&self, view: &Meshopt) -> Parsed<Vec<u8>> {
        let (source, count, stride) =
            (self.slice(view.buffer, view.byte_offset, view.byte_length)?, view.count, view.byte_stride);
        if count.saturating_mul(stride) > self.most_values {
            return Err("the view claims more than its data can hold".into());
        }
        let failed = |error| format!("the data is damaged ({error:?})");
        if view.mode != "ATTRIBUTES" {
            let mut indices = vec![0u32; count];
            match view.mode.as_str() {
                _ if stride != 2 && stride != 4 => return Err(format!("indices cannot have {stride} bytes")),
                "TRIANGLES" if count.is_multiple_of(3) => {
                    indexcodec::decode_index_buffer(&mut indices, source).map_err(failed)?
                }
                "INDICES" => indexcodec::decode_index_sequence(&mut indices, source).map_err(failed)?,
                mode => return Err(format!("{count} indices do not suit the mode {}", text::quoted(mode))),
            }
            return Ok(indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect());
        }
        if !(4..=256).contains(&stride) || !stride.is_multiple_of(4) {
            return Err(format!("attributes cannot have {stride} bytes"));
        }
        let mut words = vec![0u32; count * stride / 4];
        vertexcodec::decode_vertex_buffer(bytemuck::cast_slice_mut(&mut words), count, stride, source)
            .map_err(|error| format!("the data is damaged ({error:?})"))?;
        match (view.filter.as_deref(), stride) {
            (None | Some("NONE"), _) => {}
            (Some("EXPONENTIAL"), _) => vertexfilter::decode_filter_exp(&mut words),
            (Some("QUATERNION"), 8) => vertexfilter::decode_filter_quat(bytemuck::cast_slice_mut(&mut words)),
            (Some(filter), _) => {
                return Err(format!("the filter {} is not for positions, weights or motion", text::quoted(filter)));
            }
        }
        Ok(bytemuck::cast_slice(&words).to_vec())
    }

    pub fn accessor(&self, index: Index<json::Accessor>) -> Parsed<Values> {
        self.read_accessor(self.get(index)?).map_err(|cause| format!("accessor {}: {cause}", index.value()))
    }

    fn read_accessor(&self, accessor: &json::Accessor) -> Parsed<Values> {
        let component = valid(&accessor.component_type, "the component type")?.0;
        let (count, width) = (accessor.count.0 as usize, valid(&accessor.type_, "the type")?.multiplicity());
        if count.saturating_mul(width) > self.most_values {
            return Err(format!("{count} rows are more than the file can hold; is it truncated?"));
        }
        let offset = |offset: Option<json::validation::USize64>| offset.unwrap_or_default().0 as usize;
        let mut values = match accessor.buffer_view {
            Some(view) => self.read_rows(view, offset(accessor.byte_offset), component, count, width)?,
            None => vec![0.0; count * width],
        };
        if let Some(json::accessor::sparse::Sparse { count: changed, indices, values: changes, .. }) = &accessor.sparse
        {
            let (changed, index_type) =
                ((changed.0 as usize).min(count), valid(&indices.component_type, "the index type")?.0);
            let rows =
                self.read_rows(indices.buffer_view, offset(Some(indices.byte_offset)), index_type, changed, 1)?;
            let changes =
                self.read_rows(changes.buffer_view, offset(Some(changes.byte_offset)), component, changed, width)?;
            for (&row, change) in rows.iter().zip(changes.chunks(width)) {
                let slot = values.chunks_mut(width).nth(row as usize);
                slot.ok_or_else(|| format!("the sparse index {row} is past the {count} rows"))?.copy_from_slice(change);
            }
        }
        normalize(&mut values, accessor);
        Ok(Values { values, width })
    }

    fn read_rows(
        &self,
        view: Index<json::buffer::View>,
        offset: usize,
        component: ComponentType,
        count: usize,
        width: usize,
    ) -> Parsed<Vec<f64>> {
        let size = component.size();
        let stride = self.get(view)?.byte_stride.map_or(0, |stride| stride.0).max(size * width);
        let needed = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size * width));
        let bytes = self.view(view)?.get(offset..).and_then(|rest| rest.get(..needed));
        let bytes =
            bytes.ok_or_else(|| format!("buffer view {} is truncated: it does not hold {count} rows", view.value()))?;
        let read = |bytes: &[u8]| match (component, bytes) {
            (ComponentType::F32, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]).into(),
            (_, &[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]).into(),
            (ComponentType::I16, &[a, b]) => i16::from_le_bytes([a, b]).into(),
            (_, &[a, b]) => u16::from_le_bytes([a, b]).into(),
            (ComponentType::I8, _) => f64::from(bytes[0] as i8),
            _ => f64::from(bytes[0]),
        };
        Ok(bytes.chunks(stride).flat_map(|row| row[..size * width].chunks(size).map(read)).collect())
    }
}

fn parse(source: &str) -> serde_json::Result<(json::Root, Vec<Transform>)> {
    #[derive(Deserialize)]
    struct Nodes {
        #[serde(default)]
        nodes: Vec<Transform>,
    }
    // The gltf crate refuses two valid things: an empty scene, and a channel that animates no node.
    let without_those = || {
        let mut tree: Value = serde_json::from_str(source).ok()?;
        for scene in tree.get_mut("scenes").and_then(Value::as_array_mut).into_iter().flatten() {
            scene.as_object_mut()?.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
        for clip in tree.get_mut("animations").and_then(Value::as_array_mut).into_iter().flatten() {
            clip.get_mut("channels")?.as_array_mut()?.retain(|channel| !channel["target"]["node"].is_null());
        }
        serde_json::from_value(tree).ok()
    };
    let root = serde_json::from_str(source).or_else(|error| without_those().ok_or(error))?;
    Ok((root, serde_json::from_str::<Nodes>(source)?.nodes))
}

/// Scales stored integers to −1..1 or 0..1, if the accessor says so.
pub fn normalize(values: &mut [f64], accessor: &json::Accessor) {
    let largest = match accessor.component_type {
        Checked::Valid(component) if accessor.normalized => match component.0 {
            ComponentType::I8 => 127.0,
            ComponentType::U8 => 255.0,
            ComponentType::I16 => 32767.0,
            ComponentType::U16 => 65535.0,
            ComponentType::U32 | ComponentType::F32 => return,
        },
        _ => return,
    };
    values.iter_mut().for_each(|value| *value = (*value / largest).max(-1.0));
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meshopt {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

fn load_uri(document: &Path, uri: &str, files: &mut Vec<PathBuf>) -> Parsed<Vec<u8>> {
    if let Some(data) = uri.strip_prefix("data:") {
        let encoded = data.split_once(',').unwrap_or_default().1;
        return base64::prelude::BASE64_STANDARD
            .decode(encoded)
            .map_err(|error| format!("the embedded data is damaged: {error}"));
    }
    if uri.contains("://") {
        return Err(format!("{} is not a local file; download it beside the model", text::quoted(uri)));
    }
    let path = document.with_file_name(&*percent_encoding::percent_decode_str(uri).decode_utf8_lossy());
    let bytes =
        read_bytes(&path).map_err(|cause| format!("{}: {cause}; it must lie beside the .gltf file", path.display()))?;
    files.push(path);
    Ok(bytes)
}
