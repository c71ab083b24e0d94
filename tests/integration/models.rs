//! Geometry and files that the tests make for themselves.

use std::f64::consts::TAU;

use base64::Engine;
use fastrand::Rng;
use itertools::{Itertools, iproduct};
use nalgebra::{Quaternion, UnitQuaternion};
use serde_json::{Value, json};
use snugfit::{Mesh, Point, Pose, Scene, Split, Vector};

use crate::cli::Folder;

/// Drawn evenly from the cube −1..1.
pub fn random_point(rng: &mut Rng) -> Point {
    Point::from_fn(|_, _| 2.0 * rng.f64() - 1.0)
}

pub fn random_pose(rng: &mut Rng) -> Pose {
    let turn = UnitQuaternion::new_normalize(Quaternion::from_parts(2.0 * rng.f64() - 1.0, random_point(rng)));
    Pose { rotation: turn.to_rotation_matrix().into(), translation: 3.0 * random_point(rng) }
}

/// Points in a box of random proportions and pose.
pub fn blob(rng: &mut Rng, count: usize) -> Vec<Point> {
    let (sides, pose) = (random_point(rng).add_scalar(1.3), random_pose(rng));
    (0..count).map(|_| pose.apply(&random_point(rng).component_mul(&sides))).collect()
}

/// Named clouds that are flat, thin, repeated or far from the origin.
pub fn awkward_clouds(rng: &mut Rng) -> Vec<(&'static str, Vec<Point>)> {
    let (solid, pose) = ((0..16).map(|_| random_point(rng)).collect_vec(), random_pose(rng));
    let squeezed = |y: f64, z: f64| solid.iter().map(|p| pose.apply(&Point::new(p.x, p.y * y, p.z * z))).collect_vec();
    vec![
        ("one point", vec![pose.translation]),
        ("two points", solid[..2].into()),
        ("three points", solid[..3].into()),
        ("duplicated", solid[..5].repeat(7)),
        ("nearly duplicated", solid[..5].iter().flat_map(|p| [*p, p * (1.0 + 1e-15)]).collect()),
        ("collinear", squeezed(0.0, 0.0)),
        ("flat", squeezed(1.0, 0.0)),
        ("flat on an axis", solid.iter().map(|p| Point::new(p.x, 0.0, p.z)).collect()),
        ("sheet", squeezed(1.0, 1e-8)),
        ("needle", squeezed(1e-6, 1e-6)),
        ("far off", solid.iter().map(|p| p + Vector::new(4e8, -6e7, 1e6)).collect()),
    ]
}

/// A box about the origin, wound outward.
pub fn cuboid(half_extents: [f64; 3]) -> Mesh {
    let [x, y, z] = half_extents;
    prism(&[[-x, -y], [x, -y], [x, y], [-x, y]], z)
}

/// A counter-clockwise outline, all of which its first corner can see, extruded along z.
pub fn prism(outline: &[[f64; 2]], half_height: f64) -> Mesh {
    let count = outline.len() as u32;
    let vertices = iproduct!([-half_height, half_height], outline).map(|(z, &[x, y])| Point::new(x, y, z));
    let caps = (1..count - 1).flat_map(|k| [[0, k + 1, k], [count, count + k, count + k + 1]]);
    let sides = (0..count).circular_tuple_windows().flat_map(|(a, b)| [[a, b, count + b], [a, count + b, count + a]]);
    Mesh::new(vertices.collect(), caps.chain(sides).collect()).unwrap()
}

/// A regular outline for [`prism`].
pub fn polygon(corners: u32, radius: f64) -> Vec<[f64; 2]> {
    (0..corners)
        .map(|k| TAU * f64::from(k) / f64::from(corners))
        .map(|t| [t.cos(), t.sin()].map(|v| radius * v))
        .collect()
}

/// About the z axis, wound outward.
pub fn torus(major: f64, minor: f64, around: u32, across: u32) -> Mesh {
    let vertex = |([x, y], [out, up]): ([f64; 2], [f64; 2])| Point::new(x * (major + out), y * (major + out), up);
    let at = |i: u32, j: u32| i % around * across + j % across;
    let quad = |(i, j)| [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]];
    let vertices = iproduct!(polygon(around, 1.0), polygon(across, minor)).map(vertex).collect();
    Mesh::new(vertices, iproduct!(0..around, 0..across).flat_map(quad).collect()).unwrap()
}

pub fn moved(mesh: &Mesh, pose: &Pose) -> Mesh {
    Mesh::new(mesh.vertices().iter().map(|vertex| pose.apply(vertex)).collect(), mesh.triangles().into()).unwrap()
}

pub fn scene(mesh: Mesh) -> Scene {
    Scene::from_mesh("model", mesh, Split::None).unwrap()
}

pub fn cloud(points: &[Point]) -> Scene {
    scene(Mesh::from_points(points.into()).unwrap())
}

/// OBJ text with relative indices, so that texts can be joined.
pub fn obj(mesh: &Mesh) -> String {
    let count = mesh.vertices().len() as i64;
    let vertices = mesh.vertices().iter().map(|vertex| format!("v {}\n", vertex.iter().join(" ")));
    let face = |corners: &[u32; 3]| format!("f {}\n", corners.iter().map(|&k| i64::from(k) - count).join(" "));
    vertices.chain(mesh.triangles().iter().map(face)).collect()
}

/// A glTF file in the making.
pub struct Gltf {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Self {
        Self { json: json!({ "asset": { "version": "2.0" } }), buffer: Vec::new() }
    }

    /// Appends to a top-level list, and returns the index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let offset = self.buffer.len();
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", json!({ "buffer": 0, "byteOffset": offset, "byteLength": bytes.len() }))
    }

    fn accessor(&mut self, bytes: &[u8], component: u32, width: usize, count: usize) -> usize {
        let kind = [(1, "SCALAR"), (3, "VEC3"), (4, "VEC4"), (16, "MAT4")].iter().find(|kind| kind.0 == width);
        let (view, kind) = (self.view(bytes), kind.unwrap().1);
        self.push("accessors", json!({ "bufferView": view, "componentType": component, "type": kind, "count": count }))
    }

    pub fn floats(&mut self, width: usize, values: impl IntoIterator<Item = f64>) -> usize {
        let bytes = values.into_iter().flat_map(|value| (value as f32).to_le_bytes()).collect_vec();
        self.accessor(&bytes, 5126, width, bytes.len() / 4 / width)
    }

    pub fn integers(&mut self, width: usize, values: impl IntoIterator<Item = u32>) -> usize {
        let bytes = values.into_iter().flat_map(|value| (value as u16).to_le_bytes()).collect_vec();
        self.accessor(&bytes, 5123, width, bytes.len() / 2 / width)
    }

    pub fn primitive(&mut self, mesh: &Mesh) -> Value {
        let positions = self.floats(3, mesh.vertices().iter().flatten().copied());
        json!({ "attributes": { "POSITION": positions }, "indices": self.integers(1, mesh.triangles().concat()) })
    }

    /// Adds `node`, with a mesh of one primitive.
    pub fn node(&mut self, primitive: Value, mut node: Value) -> usize {
        node["mesh"] = self.push("meshes", json!({ "primitives": [primitive] })).into();
        self.push("nodes", node)
    }

    /// With the buffer embedded.
    pub fn text(&self) -> String {
        let uri =
            format!("data:application/octet-stream;base64,{}", base64::prelude::BASE64_STANDARD.encode(&self.buffer));
        let mut json = self.json.clone();
        json["buffers"] = json!([{ "byteLength": self.buffer.len(), "uri": uri }]);
        json.to_string()
    }
}

/// A name, the parent's index, where the joint is in the bind pose, and where the bone ends.
pub type Bone = (String, Option<usize>, Point, Point);

/// A chain of unit bones up the y axis.
pub fn chain(names: &[&str]) -> Vec<Bone> {
    let at = |index: usize| Point::y() * index as f64;
    names.iter().enumerate().map(|(k, &name)| (name.into(), k.checked_sub(1), at(k), at(k + 1))).collect()
}

/// The corners of the box of skin around a bone, in the bind pose. The last four are at its end.
pub fn skin_of((_, _, from, to): &Bone) -> Vec<Point> {
    let rotation = UnitQuaternion::face_towards(&(to - from), &Vector::new(0.1, 0.2, 1.0));
    let length = (to - from).norm();
    let tube = cuboid([length / 8.0, length / 8.0, length / 2.0]);
    tube.vertices().iter().map(|corner| rotation * corner + (from + to) / 2.0).collect()
}

/// A character whose first nodes are `bones`, with a mesh for each, all on one skin. The end of a bone's
/// skin gives a quarter of its weight to the first child, so triangles span two bones.
pub fn skinned(bones: &[Bone]) -> Gltf {
    let mut gltf = Gltf::new();
    let children = |index: usize| bones.iter().positions(move |bone| bone.1 == Some(index));
    for (index, (name, parent, at, _)) in bones.iter().enumerate() {
        let translation = at - parent.map_or(Point::zeros(), |parent| bones[parent].2);
        gltf.push(
            "nodes",
            json!({ "name": name, "translation": translation, "children": children(index).collect_vec() }),
        );
    }
    let inverse = |bone: &Bone| nalgebra::Matrix4::new_translation(&-bone.2).as_slice().to_vec();
    let inverse_binds = gltf.floats(16, bones.iter().flat_map(inverse));
    gltf.push("skins", json!({ "joints": (0..bones.len()).collect_vec(), "inverseBindMatrices": inverse_binds }));
    for (index, bone) in bones.iter().enumerate() {
        let mut primitive = gltf.primitive(&Mesh::new(skin_of(bone), cuboid([1.0; 3]).triangles().into()).unwrap());
        let joints = [index as u32, children(index).next().unwrap_or(index) as u32, 0, 0];
        let weights = [[1.0, 0.0, 0.0, 0.0].repeat(4), [0.75, 0.25, 0.0, 0.0].repeat(4)].concat();
        primitive["attributes"]["JOINTS_0"] = gltf.integers(4, joints.repeat(8)).into();
        primitive["attributes"]["WEIGHTS_0"] = gltf.floats(4, weights).into();
        gltf.node(primitive, json!({ "skin": 0 }));
    }
    gltf
}

/// Its base has a box, and its other links the mesh of [`robot`].
pub const URDF: &str = r#"<?xml version="1.0"?>
<!-- A two-joint arm -->
<robot name="arm">
  <link name="base">
    <inertial><mass value="2"/><inertia ixx="0.1" ixy="0" ixz="0" iyy="0.1" iyz="0" izz="0.1"/></inertial>
    <collision name="foot"><geometry><box size="0.5 0.5 0.25"/></geometry></collision>
  </link>
  <link name="upper">
    <visual><geometry><mesh filename="../meshes/bar.obj" scale="2 2 2"/></geometry></visual>
    <!-- kept -->
    <collision>
      <origin xyz="0 0 0.5" rpy="0 0 1.5707963267948966"/>
      <geometry><mesh filename="package://arm/meshes/bar.obj"/></geometry>
    </collision>
  </link>
  <link name="lower">
    <collision><geometry><mesh filename="../meshes/bar.obj" scale="-1 1 0.5"/></geometry></collision>
    <collision><origin xyz="0 0 0.25"/><geometry><sphere radius="0.125"/></geometry></collision>
  </link>
  <link name="tool"/>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper"/><origin xyz="0 0 0.125"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="10" velocity="1"/>
  </joint>
  <joint name="elbow" type="continuous">
    <parent link="upper"/><child link="lower"/><origin xyz="0 0 1" rpy="1.5707963267948966 0 0"/>
  </joint>
  <joint name="mount" type="fixed"><parent link="lower"/><child link="tool"/></joint>
  <transmission name="drive"><joint name="shoulder"/></transmission>
  <gazebo reference="upper"><plugin filename="libdrive.so" config="$(find arm)/drive.yaml"/></gazebo>
</robot>
"#;

/// Off centre, so that mirroring shows.
pub fn bar() -> Mesh {
    moved(&cuboid([0.0625, 0.125, 0.5]), &Pose::at(Vector::x() * 0.25))
}

/// A folder with [`URDF`] at `arm/urdf/arm.urdf`, and [`bar`] at `arm/meshes/bar.obj`.
pub fn robot() -> Folder {
    let folder = Folder::with("arm/urdf/arm.urdf", URDF);
    folder.write("arm/meshes/bar.obj", obj(&bar()));
    folder
}
