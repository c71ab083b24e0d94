//! A skinned humanoid with a walk cycle, y up and facing +z, in metres.

use std::f64::consts::TAU;

use nalgebra::UnitQuaternion;
use serde_json::{Value, json};
use snugfit::{Point, Vector};

use crate::glb::Glb;
use crate::surface::{Station, Surface, rounded};

/// Half the length over which the skin passes from one bone to the next.
const BLEND: f64 = 0.05;
const FRAMES: u32 = 12;

/// One tube of skin, and the bones along it.
struct Limb {
    /// Each bone's name, distance along the limb, and swing about x: mean and amplitude in radians.
    bones: &'static [(&'static str, f64, f64, f64)],
    /// The bone that carries the first.
    parent: &'static str,
    start: [f64; 3],
    direction: [f64; 3],
    /// Depth as a share of width.
    depth: f64,
    profile: &'static [Station],
}

#[rustfmt::skip]
const LIMBS: [Limb; 5] = [
    Limb {
        bones: &[("hips", 0.0, 0.0, 0.0), ("spine", 0.13, 0.04, 0.0), ("chest", 0.3, 0.0, 0.02)],
        parent: "", start: [0.0, 0.95, 0.0], direction: [0.0, 1.0, 0.0], depth: 0.64,
        profile: &[(0.0, -0.11), (0.18, -0.08), (0.175, 0.05), (0.125, 0.17), (0.175, 0.34), (0.2, 0.5), (0.0, 0.55)],
    },
    Limb {
        bones: &[("neck", 0.0, 0.0, 0.0), ("head", 0.08, 0.0, 0.03)],
        parent: "chest", start: [0.0, 1.47, 0.0], direction: [0.0, 1.0, 0.08], depth: 1.12,
        profile: &[
            (0.0, -0.02), (0.05, -0.01), (0.04, 0.07), (0.08, 0.11), (0.1, 0.22), (0.065, 0.305), (0.0, 0.315),
        ],
    },
    Limb {
        bones: &[("upper_arm", 0.0, 0.0, 0.4), ("forearm", 0.29, -0.3, 0.2), ("hand", 0.55, 0.0, 0.1)],
        parent: "chest", start: [0.18, 1.41, 0.0], direction: [0.62, -0.78, 0.0], depth: 1.0,
        profile: &[
            (0.0, -0.07), (0.068, -0.04), (0.054, 0.15), (0.036, 0.29), (0.05, 0.37), (0.02, 0.55), (0.052, 0.62),
            (0.03, 0.71), (0.0, 0.72),
        ],
    },
    Limb {
        bones: &[("thigh", 0.0, -0.1, -0.45), ("shin", 0.42, 0.35, -0.3)],
        parent: "hips", start: [0.09, 0.91, 0.0], direction: [0.07, -1.0, 0.0], depth: 1.05,
        profile: &[
            (0.0, -0.06), (0.09, -0.02), (0.085, 0.18), (0.048, 0.42), (0.07, 0.55), (0.034, 0.78), (0.038, 0.86),
            (0.0, 0.87),
        ],
    },
    Limb {
        bones: &[("foot", 0.0, 0.0, 0.15)],
        parent: "shin", start: [0.149, 0.05, 0.0], direction: [0.12, -0.08, 1.0], depth: 0.85,
        profile: &[(0.0, -0.065), (0.048, -0.055), (0.052, 0.05), (0.042, 0.18), (0.0, 0.195)],
    },
];

struct Bone {
    name: String,
    parent: Option<usize>,
    head: Point,
    mean: f64,
    amplitude: f64,
}

#[derive(Default)]
struct Figure {
    bones: Vec<Bone>,
    skin: Surface,
    joints: Vec<[u8; 4]>,
    weights: Vec<[f64; 4]>,
}

/// The figure as a GLB file, with `segments` sides to each limb.
pub fn glb(segments: usize) -> Vec<u8> {
    let mut figure = Figure::default();
    for limb in &LIMBS {
        let sides: &[_] = if limb.start[0] == 0.0 { &[("", 1.0)] } else { &[("_left", 1.0), ("_right", -1.0)] };
        sides.iter().for_each(|&(suffix, side)| figure.add(limb, suffix, side, segments));
    }
    figure.encode()
}

impl Figure {
    fn add(&mut self, limb: &Limb, suffix: &str, side: f64, segments: usize) {
        let mirrored = |[x, y, z]: [f64; 3]| Vector::new(side * x, y, z);
        let (start, along) = (mirrored(limb.start), mirrored(limb.direction).normalize());
        let first = self.bones.len();
        let mut parent = self.bones.iter().position(|bone| bone.name.trim_end_matches(suffix) == limb.parent);
        for &(name, distance, mean, amplitude) in limb.bones {
            let (name, head) = (format!("{name}{suffix}"), start + along * distance);
            self.bones.push(Bone { name, parent, head, mean, amplitude: side * amplitude });
            parent = Some(self.bones.len() - 1);
        }

        let front = Vector::x().cross(&-along).normalize();
        let across = front.cross(&along);
        self.skin
            .lathe(&rounded(limb.profile), segments, |p| start + across * p.x + front * p.y * limb.depth + along * p.z);
        for vertex in &self.skin.vertices[self.joints.len()..] {
            let distance = (vertex - start).dot(&along);
            let own = limb.bones.iter().rposition(|bone| distance > bone.1 - BLEND).unwrap_or(0);
            let t = ((distance - limb.bones[own].1 + BLEND) / (2.0 * BLEND)).clamp(0.01, 1.0);
            let (other, weight) = match self.bones[first + own].parent {
                Some(parent) if t < 0.99 => (parent, t * t * (3.0 - 2.0 * t)),
                _ => (0, 1.0),
            };
            self.joints.push([(first + own) as u8, other as u8, 0, 0]);
            self.weights.push([weight, 1.0 - weight, 0.0, 0.0]);
        }
    }

    fn encode(&self) -> Vec<u8> {
        let mut glb = Glb::default();
        let mut primitive = glb.primitive(&self.skin);
        primitive["attributes"]["JOINTS_0"] = glb.joints(&self.joints).into();
        primitive["attributes"]["WEIGHTS_0"] = glb.floats(&self.weights).into();
        let inverse_bind = |bone: &Bone| {
            let p = -bone.head;
            [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, p.x, p.y, p.z, 1.0]
        };
        let inverse_binds = glb.floats(&self.bones.iter().map(inverse_bind).collect::<Vec<_>>());

        let times: Vec<_> = (0..=FRAMES).map(|frame| [f64::from(frame) / f64::from(FRAMES)]).collect();
        let input = glb.floats(&times);
        let (mut nodes, mut samplers, mut channels) = (Vec::new(), Vec::new(), Vec::new());
        let count = self.bones.len();
        for (index, bone) in self.bones.iter().enumerate() {
            let offset = bone.head - bone.parent.map_or(Point::zeros(), |parent| self.bones[parent].head);
            let mut node = json!({"name": bone.name, "translation": offset.as_slice()});
            let children: Vec<_> = (0..count).filter(|&child| self.bones[child].parent == Some(index)).collect();
            if !children.is_empty() {
                node["children"] = children.into();
            }
            nodes.push(node);
            let turn = |[time]: &[f64; 1]| -> [f64; 4] {
                let angle = bone.mean + bone.amplitude * (TAU * time).sin();
                UnitQuaternion::from_euler_angles(angle, 0.0, 0.0).coords.into()
            };
            samplers.push(json!({"input": input, "output": glb.floats(&times.iter().map(turn).collect::<Vec<_>>())}));
            channels.push(json!({"sampler": index, "target": {"node": index, "path": "rotation"}}));
        }
        nodes.push(json!({"name": "figure", "mesh": 0, "skin": 0}));
        glb.finish(json!({
            "scenes": [{"nodes": [0, count]}],
            "nodes": nodes,
            "meshes": [{"primitives": [primitive]}],
            "skins": [{"joints": Value::from_iter(0..count), "inverseBindMatrices": inverse_binds}],
            "animations": [{"name": "walk", "samplers": samplers, "channels": channels}],
        }))
    }
}
