//! glTF, GLB and VRM.

mod document;
mod motion;
mod primitive;
mod version1;

use std::path::{Path, PathBuf};

use gltf::json::{self, Index};
use rayon::prelude::*;

use super::{Parsed, cause};
use crate::geom::{Affine, Mesh, Point, transformed};
use crate::limits;
use crate::scene::Object;
use crate::scene::rig::{Bone, Posture, Rig};
use document::Document;
use motion::{Clip, Hierarchy, State, compose};
use primitive::Primitive;

const INSTANCING: &str = "EXT_mesh_gpu_instancing";

struct Skin {
    joints: Vec<usize>,
    inverse_binds: Vec<Affine>,
}

/// One primitive at one place in the scene.
struct Instance {
    node: usize,
    mesh: usize,
    primitive: usize,
    skin: Option<usize>,
    /// From the mesh to its node.
    placement: Affine,
}

/// The scene that a file shows.
pub struct Model<'a> {
    document: Document<'a>,
    hierarchy: Hierarchy,
    meshes: Vec<Vec<Primitive>>,
    skins: Vec<Skin>,
    instances: Vec<Instance>,
}

impl<'a> Model<'a> {
    pub fn read(path: &Path, bytes: &'a [u8]) -> Parsed<Self> {
        let mut document = Document::open(path, bytes)?;
        if let Some(name) = document.root.extensions_required.iter().find(|name| !is_understood(name)) {
            return Err(format!(
                "it needs the extension {}, which may change its geometry; export it without",
                super::text::quoted(name)
            ));
        }
        if document.root.nodes.is_empty() {
            let node_for = |mesh| json::Node { mesh: Some(Index::new(mesh as u32)), ..Default::default() };
            (document.root.nodes, document.root.scenes) =
                ((0..document.root.meshes.len()).map(node_for).collect(), Vec::new());
        }
        let read_mesh = |(index, mesh): (usize, &json::Mesh)| {
            let primitives = mesh.primitives.iter().map(|primitive| Primitive::read(&document, primitive));
            primitives.collect::<Parsed<Vec<_>>>().map_err(|cause| format!("mesh {index}: {cause}"))
        };
        let meshes: Vec<_> = document.root.meshes.par_iter().enumerate().map(read_mesh).collect();
        let meshes = meshes.into_iter().collect::<Parsed<_>>()?;
        let skins = document.root.skins.iter().map(|skin| read_skin(&document, skin)).collect::<Parsed<_>>()?;
        let mut model = Self { hierarchy: Hierarchy::read(&document)?, document, meshes, skins, instances: Vec::new() };
        model.place_instances()?;
        Ok(model)
    }

    fn place_instances(&mut self) -> Parsed<()> {
        let (document, root) = (&self.document, &self.document.root);
        let mut shown = vec![root.scenes.is_empty(); root.nodes.len()];
        if !root.scenes.is_empty() {
            for &node in &document.get(root.scene.unwrap_or(Index::new(0)))?.nodes {
                document.get(node).map(|_| shown[node.value()] = true)?;
            }
        }
        self.hierarchy
            .order
            .iter()
            .for_each(|&node| shown[node] |= self.hierarchy.parents[node].is_some_and(|parent| shown[parent]));
        let mut size = 0usize;
        for (index, node) in root.nodes.iter().enumerate().filter(|&(index, _)| shown[index]) {
            let Some(mesh) = node.mesh else { continue };
            document.get(mesh).and(node.skin.map(|skin| document.get(skin)).transpose())?;
            for (placement, (primitive, geometry)) in
                itertools::iproduct!(placements(document, node)?, self.meshes[mesh.value()].iter().enumerate())
            {
                let skin = node.skin.filter(|_| !geometry.influences.is_empty()).map(|skin| skin.value());
                let joints = skin.map_or(usize::MAX, |skin| self.skins[skin].joints.len());
                if let Some((joint, _)) = geometry.influences.iter().flatten().find(|influence| influence.0 >= joints) {
                    return Err(format!("node {index}: the joint index {joint} is past the skin's {joints} joints"));
                }
                size += geometry.positions.len().max(geometry.triangles.len());
                if size > limits::ELEMENTS || self.instances.len() == limits::PARTS {
                    return Err(format!(
                        "the scene has more than {} vertices or triangles, or {} instances",
                        limits::ELEMENTS,
                        limits::PARTS
                    ));
                }
                self.instances.push(Instance { node: index, mesh: mesh.value(), primitive, skin, placement });
            }
        }
        // Points and lines count only where nothing has faces.
        let has_faces = |instance: &Instance| !self.meshes[instance.mesh][instance.primitive].triangles.is_empty();
        if self.instances.iter().any(has_faces) {
            self.instances.retain(has_faces);
        }
        Ok(())
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.document.files
    }

    pub fn is_skinned(&self) -> bool {
        self.instances.iter().any(|instance| instance.skin.is_some())
    }

    fn geometry(&self, instance: &Instance) -> &Primitive {
        &self.meshes[instance.mesh][instance.primitive]
    }

    fn node_name(&self, node: usize) -> String {
        let node_json = &self.document.root.nodes[node];
        let mesh_name = || self.document.root.get(node_json.mesh?)?.name.clone();
        node_json
            .name
            .clone()
            .or_else(mesh_name)
            .filter(|name| !name.trim().is_empty())
            .unwrap_or_else(|| format!("node_{node}"))
    }

    /// An instance's vertices in the world. A skinned mesh follows its joints, not its own node.
    fn vertices(&self, instance: &Instance, states: &[State], worlds: &[Affine]) -> Vec<Point> {
        let geometry = self.geometry(instance);
        let rest =
            (0..geometry.positions.len()).map(|vertex| geometry.morphed(vertex, &states[instance.node].morph_weights));
        let Some(skin) = instance.skin.map(|skin| &self.skins[skin]) else {
            let map = worlds[instance.node] * instance.placement;
            return rest.map(|point| transformed(&map, &point)).collect();
        };
        let maps: Vec<Affine> =
            skin.joints.iter().zip(&skin.inverse_binds).map(|(&joint, inverse)| worlds[joint] * inverse).collect();
        let blend = |(point, influences): (Point, &Vec<(usize, f64)>)| {
            influences.iter().map(|&(joint, weight)| transformed(&maps[joint], &point) * weight).sum()
        };
        rest.zip(&geometry.influences).map(blend).collect()
    }

    /// An instance's triangles, turned over if it is mirrored.
    fn triangles(&self, instance: &Instance, worlds: &[Affine]) -> impl Iterator<Item = [u32; 3]> {
        let map = match instance.skin.map(|skin| &self.skins[skin]) {
            Some(skin) if !skin.joints.is_empty() => worlds[skin.joints[0]] * skin.inverse_binds[0],
            _ => worlds[instance.node] * instance.placement,
        };
        crate::geom::wound_for(&map, &self.geometry(instance).triangles)
    }

    /// One object for each node that has a mesh, in the pose that the file shows.
    pub fn objects(&self) -> Parsed<Vec<Object>> {
        let (states, worlds) = (&self.hierarchy.shown, self.hierarchy.worlds(&self.hierarchy.shown));
        let object = |instances: &[Instance]| {
            let name = self.node_name(instances[0].node);
            let mesh = |instance| {
                Mesh::new(self.vertices(instance, states, &worlds), self.triangles(instance, &worlds).collect())
            };
            let meshes = instances
                .iter()
                .map(mesh)
                .collect::<Result<_, _>>()
                .map_err(|error| format!("node `{name}`: {error}"))?;
            Ok(Object { name, mesh: Mesh::merged(meshes) })
        };
        self.instances.chunk_by(|a, b| a.node == b.node).map(object).collect()
    }

    fn posture(&self, states: &[State]) -> Posture {
        let worlds = self.hierarchy.worlds(states);
        Posture {
            vertices: self.instances.iter().flat_map(|instance| self.vertices(instance, states, &worlds)).collect(),
            worlds,
        }
    }

    /// Each clip with up to `frames` times to sample, unless all their postures would be too many to hold.
    fn sampled_clips(&self, frames: usize) -> Parsed<Vec<(Clip, Vec<f64>)>> {
        let vertices: usize = self.instances.iter().map(|instance| self.geometry(instance).positions.len()).sum();
        // A node's matrix takes the room of about six vertices.
        let posture_size = vertices + 6 * self.hierarchy.parents.len();
        let mut clips = Vec::new();
        let mut postures = 0;
        for (index, animation) in self.document.root.animations.iter().enumerate().filter(|_| frames > 0) {
            let clip = Clip::read(&self.document, animation).map_err(|cause| format!("animation {index}: {cause}"))?;
            let times = clip.times(frames);
            postures += times.len();
            if postures * posture_size > limits::POSED_VERTICES {
                return Err(format!(
                    "the clips' frames hold more than {} vertices in all; lower `--frames`",
                    limits::POSED_VERTICES
                ));
            }
            clips.push((clip, times));
        }
        Ok(clips)
    }

    /// The whole scene as a rig, with up to `frames` postures from each clip.
    pub fn rig(&self, frames: usize) -> Parsed<Rig> {
        let clips = self.sampled_clips(frames)?;
        let bone = |(node, &parent)| Bone { name: self.node_name(node), parent, joint: None };
        let mut bones: Vec<Bone> = self.hierarchy.parents.iter().enumerate().map(bone).collect();
        for (joint, &node) in self.skins.iter().flat_map(|skin| skin.joints.iter().enumerate()) {
            bones[node].joint.get_or_insert(joint);
        }
        let mut rig = Rig { bones, shown: self.posture(&self.hierarchy.shown), ..Rig::default() };
        rig.inverse_binds = self
            .skins
            .iter()
            .map(|skin| skin.joints.iter().copied().zip(skin.inverse_binds.iter().copied()).collect())
            .collect();
        for instance in &self.instances {
            let (geometry, first) = (self.geometry(instance), rig.influences.len() as u32);
            rig.triangles.extend(
                self.triangles(instance, &rig.shown.worlds).map(|triangle| triangle.map(|index| index + first)),
            );
            // A prop belongs to the joint that carries it, and anything else to its own node.
            let mut ancestors = std::iter::successors(Some(instance.node), |&node| rig.bones[node].parent);
            let carrier = ancestors.find(|&node| rig.bones[node].joint.is_some()).unwrap_or(instance.node);
            for vertex in 0..geometry.positions.len() {
                rig.rest.push(
                    instance.skin.map(|skin| {
                        (skin, geometry.morphed(vertex, &self.hierarchy.shown[instance.node].morph_weights))
                    }),
                );
                rig.influences.push(instance.skin.map_or(vec![(carrier, 1.0)], |skin| {
                    geometry.influences[vertex]
                        .iter()
                        .map(|&(joint, weight)| (self.skins[skin].joints[joint], weight))
                        .collect()
                }));
            }
        }
        for (clip, times) in clips {
            rig.frames.par_extend(times.into_par_iter().map(|time| {
                let mut states = self.hierarchy.shown.clone();
                clip.apply(time, &mut states);
                self.posture(&states)
            }));
        }
        Ok(rig)
    }
}

/// Whether a required extension is read here, or has no bearing on geometry.
fn is_understood(extension: &str) -> bool {
    let known = ["draco_mesh", "meshopt", "mesh_quantization", "gpu_instancing", "implicit_shapes", "physics"];
    known
        .iter()
        .chain(&["texture", "material", "light", "audio", "technique", "xmp", "VRM"])
        .any(|word| extension.contains(word))
}

fn read_skin(document: &Document, skin: &json::Skin) -> Parsed<Skin> {
    let joints: Vec<usize> =
        skin.joints.iter().map(|&joint| document.get(joint).map(|_| joint.value())).collect::<Parsed<_>>()?;
    let inverse_binds: Vec<Affine> = match skin.inverse_bind_matrices {
        Some(index) => document
            .accessor(index)?
            .rows::<16>("an inverse bind matrix")?
            .iter()
            .map(|m| Affine::from_column_slice(m))
            .collect(),
        None => vec![Affine::identity(); joints.len()],
    };
    if inverse_binds.len() < joints.len() {
        return Err(format!("a skin has {} joints but {} inverse bind matrices", joints.len(), inverse_binds.len()));
    }
    Ok(Skin { joints, inverse_binds })
}

/// Where a node puts its mesh: once, unless it uses `EXT_mesh_gpu_instancing`.
fn placements(document: &Document, node: &json::Node) -> Parsed<Vec<Affine>> {
    let Some(extension) = node.extensions.as_ref().and_then(|all| all.others.get(INSTANCING)) else {
        return Ok(vec![Affine::identity()]);
    };
    let column = |name: &str| {
        extension["attributes"][name].as_u64().map(|index| document.accessor(Index::new(index as u32))).transpose()
    };
    let (translations, rotations, scales) = (column("TRANSLATION")?, column("ROTATION")?, column("SCALE")?);
    let translations = translations.as_ref().map_or(Ok(&[][..]), |values| values.rows::<3>("a translation"))?;
    let rotations = rotations.as_ref().map_or(Ok(&[][..]), |values| values.rows::<4>("a rotation"))?;
    let scales = scales.as_ref().map_or(Ok(&[][..]), |values| values.rows::<3>("a scale"))?;
    let placement = |index: usize| {
        let (translation, rotation) =
            (translations.get(index).unwrap_or(&[0.0; 3]), rotations.get(index).unwrap_or(&[0.0; 4]));
        compose(&(*translation).into(), &(*rotation).into(), &(*scales.get(index).unwrap_or(&[1.0; 3])).into())
    };
    match translations.len().max(rotations.len()).max(scales.len()) {
        count if count > limits::PARTS => Err(cause(format_args!("more than {} instances", limits::PARTS))),
        count => Ok((0..count.max(1)).map(placement).collect()),
    }
}
