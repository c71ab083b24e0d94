//! GLB: see-through shapes over the model, each also a `KHR_physics_rigid_bodies` collider.
//!
//! In `KHR_implicit_shapes`, capsules and cylinders lie along y, a capsule's height leaves out its caps,
//! and a box has full sizes.

use serde_json::{Value, json};

use super::colliders::{Rounded, Target};
use crate::geom::{Aabb, Mesh, Pose};
use crate::mechanism::{Body, Inertial};
use crate::shape::Shape;
use crate::{Error, Result};

pub const TARGET: Target = Target { rounded: Rounded::All, ..Target::engine("glTF") };

/// Of the shapes, in turn.
const COLORS: [[f64; 3]; 6] =
    [[0.0, 0.17, 0.45], [0.79, 0.35, 0.0], [0.0, 0.34, 0.17], [0.6, 0.19, 0.39], [0.67, 0.11, 0.0], [0.09, 0.46, 0.81]];

#[derive(Default)]
struct Builder {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    meshes: Vec<Value>,
    nodes: Vec<Value>,
    shapes: Vec<Value>,
}

fn push(list: &mut Vec<Value>, item: Value) -> usize {
    list.push(item);
    list.len() - 1
}

fn node_at(name: &str, pose: &Pose) -> Value {
    json!({ "name": name, "translation": pose.translation, "rotation": pose.quaternion().coords })
}

impl Builder {
    fn accessor(&mut self, words: impl Iterator<Item = [u8; 4]>, target: u32, mut accessor: Value) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(words.flatten());
        let view =
            json!({ "buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start, "target": target });
        accessor["bufferView"] = push(&mut self.views, view).into();
        push(&mut self.accessors, accessor)
    }

    fn mesh(&mut self, mesh: &Mesh, material: usize) -> usize {
        let (vertices, corners) = (mesh.vertices(), mesh.triangles().as_flattened());
        let bounds = Aabb::around(vertices.iter().map(|vertex| vertex.map(|value| f64::from(value as f32))));
        let positions = json!({ "componentType": 5126, "type": "VEC3", "count": vertices.len(), "min": bounds.min, "max": bounds.max });
        let positions =
            self.accessor(vertices.iter().flatten().map(|&value| (value as f32).to_le_bytes()), 34962, positions);
        let mut primitive = json!({ "attributes": { "POSITION": positions }, "material": material, "mode": if corners.is_empty() { 0 } else { 4 } });
        if !corners.is_empty() {
            let indices = json!({ "componentType": 5125, "type": "SCALAR", "count": corners.len() });
            primitive["indices"] =
                self.accessor(corners.iter().map(|corner| corner.to_le_bytes()), 34963, indices).into();
        }
        push(&mut self.meshes, json!({ "primitives": [primitive] }))
    }

    fn collider(&mut self, shape: &Shape, name: &str) -> usize {
        let round = |radius: f64, height: f64| json!({ "height": height, "radiusTop": radius, "radiusBottom": radius });
        let implicit = match shape {
            Shape::Sphere(sphere) => Some(json!({ "radius": sphere.radius })),
            Shape::Cylinder(cylinder) => Some(round(cylinder.radius, 2.0 * cylinder.half_length)),
            Shape::Capsule(capsule) => Some(round(capsule.radius, capsule.length())),
            Shape::Box(cuboid) => Some(json!({ "size": cuboid.half_extents * 2.0 })),
            Shape::Hull(_) => None,
        };
        let (kind, frame) = (shape.kind().name(), shape.frame_along_y());
        let mesh = self.mesh(&shape.moved(&frame.inverse()).tessellate(), 1 + self.meshes.len() % COLORS.len());
        let geometry = match implicit {
            Some(sizes) => json!({ "shape": push(&mut self.shapes, json!({ "type": kind, kind: sizes })) }),
            None => json!({ "mesh": mesh, "convexHull": true }),
        };
        let mut node = node_at(name, &frame);
        node["mesh"] = mesh.into();
        node["extensions"] = json!({ "KHR_physics_rigid_bodies": { "collider": { "geometry": geometry } } });
        push(&mut self.nodes, node)
    }
}

fn motion(inertial: &Inertial) -> Value {
    let Inertial { origin, mass, inertia } = inertial.principal();
    json!({
        "mass": mass,
        "centerOfMass": origin.translation,
        "inertiaDiagonal": inertia.diagonal(),
        "inertiaOrientation": origin.quaternion().coords,
    })
}

/// Bodies with a mass move.
pub fn write(bodies: &[Body]) -> Result<Vec<u8>> {
    let (mut builder, mut roots) = (Builder::default(), Vec::new());
    for body in bodies.iter().filter(|body| !body.shapes.is_empty()) {
        let mut node = node_at(body.name, &body.part_to_world);
        let collider = |(index, shape): (usize, &Shape)| {
            builder.collider(shape, &format!("{}_{}_{index}", body.name, shape.kind()))
        };
        node["children"] = body.shapes.iter().enumerate().map(collider).collect();
        if let Some(inertial) = &body.inertial {
            node["extensions"] = json!({ "KHR_physics_rigid_bodies": { "motion": motion(inertial) } });
        }
        if let Some(model) = &body.model {
            node["mesh"] = builder.mesh(model, 0).into();
        }
        roots.push(push(&mut builder.nodes, node));
    }
    let material = |[red, green, blue]: [f64; 3], alpha: f64| {
        let surface = json!({ "baseColorFactor": [red, green, blue, alpha], "metallicFactor": 0.0 });
        json!({ "pbrMetallicRoughness": surface, "alphaMode": if alpha < 1.0 { "BLEND" } else { "OPAQUE" }, "doubleSided": alpha == 1.0 })
    };
    let materials: Vec<_> =
        [material([0.7, 0.68, 0.62], 1.0)].into_iter().chain(COLORS.map(|color| material(color, 0.35))).collect();
    let Builder { bytes, views, accessors, meshes, nodes, shapes } = builder;
    let mut document = json!({
        "asset": { "version": "2.0", "generator": "snugfit" },
        "extensionsUsed": ["KHR_implicit_shapes", "KHR_physics_rigid_bodies"],
        "scene": 0, "scenes": [{ "nodes": roots }], "nodes": nodes, "meshes": meshes, "materials": materials,
        "accessors": accessors, "bufferViews": views, "buffers": [{ "byteLength": bytes.len() }],
    });
    if !shapes.is_empty() {
        document["extensions"] = json!({ "KHR_implicit_shapes": { "shapes": shapes } });
    }
    if bytes.len() > 4_000_000_000 {
        return Err(Error::Invalid("the model is too large for GLB, which holds 4 GB".into()));
    }
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    let glb = gltf::Glb { header, json: document.to_string().into_bytes().into(), bin: Some(bytes.into()) };
    glb.to_vec().map_err(|error| Error::Invalid(error.to_string()))
}
