//! One mesh primitive: its vertices, triangles, morph targets and skin weights.

use std::collections::BTreeMap;

use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use serde::Deserialize;

use super::document::{Document, Values, normalize, valid};
use crate::geom::{Point, Vector};
use crate::read::{Parsed, cause};

pub struct Primitive {
    pub positions: Vec<Point>,
    /// Empty for points and lines.
    pub triangles: Vec<[u32; 3]>,
    /// For each morph target, a shift of each vertex, or nothing.
    pub targets: Vec<Vec<Vector>>,
    /// For each vertex, indices into a skin's joints with their weights, which sum to one. Empty with no skin.
    pub influences: Vec<Vec<(usize, f64)>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DracoExtension {
    buffer_view: u32,
    attributes: BTreeMap<String, u32>,
}

/// A primitive compressed with `KHR_draco_mesh_compression`.
struct Draco {
    mesh: draco_core::Mesh,
    attributes: BTreeMap<String, u32>,
}

impl Draco {
    fn decode(document: &Document, extension: &serde_json::Value) -> Parsed<Self> {
        let DracoExtension { buffer_view, attributes } = DracoExtension::deserialize(extension).map_err(cause)?;
        let mut limits = draco_core::DecodeLimits::default();
        let most = document.most_values as u64;
        (limits.max_points, limits.max_faces, limits.max_decoded_bytes) = (most / 3, most / 3, most * 4);
        let mut buffer = draco_core::DecoderBuffer::new(document.view(Index::new(buffer_view))?).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        draco_core::MeshDecoder::new()
            .decode(&mut buffer, &mut mesh)
            .map_err(|error| format!("the Draco data is damaged: {error}"))?;
        Ok(Self { mesh, attributes })
    }

    fn attribute(&self, name: &str, accessor: &json::Accessor) -> Option<Values> {
        let attribute = self.mesh.attribute_by_unique_id(*self.attributes.get(name)?)?;
        let width = attribute.num_components().into();
        let mut values: Vec<f64> =
            attribute.read_f32s(self.mesh.num_points(), width).into_iter().map(f64::from).collect();
        normalize(&mut values, accessor);
        Some(Values { values, width })
    }
}

impl Primitive {
    pub fn read(document: &Document, primitive: &json::mesh::Primitive) -> Parsed<Self> {
        let extension = primitive.extensions.as_ref().and_then(|all| all.others.get("KHR_draco_mesh_compression"));
        let draco = extension.map(|extension| Draco::decode(document, extension)).transpose()?;
        let attribute = |semantic: Semantic| -> Parsed<Option<Values>> {
            let Some(&index) = primitive.attributes.get(&Checked::Valid(semantic.clone())) else { return Ok(None) };
            let accessor = document.get(index)?;
            let compressed = draco.as_ref().and_then(|draco| draco.attribute(&semantic.to_string(), accessor));
            compressed.map_or_else(|| document.accessor(index), Ok).map(Some)
        };
        let vectors = |values: Option<Values>| -> Parsed<Vec<Vector>> {
            values.map_or(Ok(Vec::new()), |values| {
                Ok(values.rows::<3>("a position")?.iter().map(|&row| row.into()).collect())
            })
        };
        let positions = vectors(attribute(Semantic::Positions)?)?;
        let count = positions.len();
        let has_count = |rows: usize, what: &str| {
            if rows == count { Ok(()) } else { Err(format!("{count} vertices have {rows} {what}")) }
        };

        let triangles = match (&draco, primitive.indices) {
            _ if count == 0 => Vec::new(),
            (Some(draco), _) => draco.mesh.faces().iter().map(|face| face.map(|corner| corner.0)).collect(),
            (None, indices) => {
                let listed = indices.map(|indices| document.accessor(indices)).transpose()?;
                let corners: Vec<u32> =
                    listed.map_or((0..count as u32).collect(), |list| list.values.iter().map(|&i| i as u32).collect());
                assemble(*valid(&primitive.mode, "the mode")?, &corners)
            }
        };
        if let Some(index) = triangles.as_flattened().iter().find(|&&index| index as usize >= count) {
            return Err(format!("the index {index} is past the {count} vertices"));
        }

        let mut targets = Vec::new();
        for target in primitive.targets.iter().flatten() {
            let shifts = vectors(target.positions.map(|index| document.accessor(index)).transpose()?)?;
            has_count(if shifts.is_empty() { count } else { shifts.len() }, "morph shifts")?;
            targets.push(shifts);
        }

        let mut influences = Vec::new();
        for set in 0.. {
            let (Some(joints), Some(weights)) = (attribute(Semantic::Joints(set))?, attribute(Semantic::Weights(set))?)
            else {
                break;
            };
            let (joints, weights) = (joints.rows::<4>("a joint list")?, weights.rows::<4>("a weight list")?);
            has_count(joints.len(), "joint lists").and(has_count(weights.len(), "weight lists"))?;
            influences.resize(count, Vec::new());
            for (all, joints, weights) in itertools::izip!(&mut influences, joints, weights) {
                all.extend(
                    joints
                        .iter()
                        .zip(weights)
                        .filter(|&(_, &weight)| weight > 0.0)
                        .map(|(&joint, &weight)| (joint as usize, weight)),
                );
            }
        }
        for all in &mut influences {
            let total: f64 = all.iter().map(|influence| influence.1).sum();
            all.iter_mut().for_each(|influence| influence.1 /= total);
            // A vertex with no weight follows the first joint, as it does in three.js.
            all.extend(all.is_empty().then_some((0, 1.0)));
        }
        Ok(Self { positions, triangles, targets, influences })
    }

    /// A vertex under morph `weights`.
    pub fn morphed(&self, vertex: usize, weights: &[f64]) -> Point {
        let shifts =
            self.targets.iter().zip(weights).filter_map(|(shifts, &weight)| Some(shifts.get(vertex)? * weight));
        shifts.fold(self.positions[vertex], |position, shift| position + shift)
    }
}

fn assemble(mode: Mode, corners: &[u32]) -> Vec<[u32; 3]> {
    match mode {
        Mode::Triangles => corners.as_chunks().0.to_vec(),
        Mode::TriangleStrip => crate::geom::polygon::strip(corners).collect(),
        Mode::TriangleFan => crate::geom::polygon::fan(corners).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}
