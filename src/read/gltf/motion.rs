//! The node hierarchy, and where animation puts it.

use gltf::json::animation::{Interpolation, Property};
use gltf::json::{self};
use itertools::Itertools;
use nalgebra::{Quaternion, UnitQuaternion, Vector4};

use super::document::{Document, valid};
use crate::geom::{Affine, Vector};
use crate::mechanism::tree::{Fault, top_down};
use crate::read::Parsed;

/// Clips are sampled at their keys, and between them at this rate.
const FRAMES_PER_SECOND: f64 = 30.0;

/// What one node is doing.
#[derive(Clone)]
pub struct State {
    matrix: Option<Affine>,
    translation: Vector,
    /// x, y, z, w
    rotation: Vector4<f64>,
    scale: Vector,
    pub morph_weights: Vec<f64>,
}

/// A translation, a rotation as x, y, z, w, and a scale, as one map.
pub fn compose(translation: &Vector, rotation: &Vector4<f64>, scale: &Vector) -> Affine {
    let rotation = UnitQuaternion::try_new(Quaternion::from(*rotation), 0.0).unwrap_or_default();
    rotation.to_homogeneous().prepend_nonuniform_scaling(scale).append_translation(translation)
}

pub struct Hierarchy {
    pub parents: Vec<Option<usize>>,
    /// Parents before children.
    pub order: Vec<usize>,
    /// As the file shows it.
    pub shown: Vec<State>,
}

impl Hierarchy {
    pub fn read(document: &Document) -> Parsed<Self> {
        let nodes = &document.root.nodes;
        let mut parents = vec![None; nodes.len()];
        for (parent, &child) in nodes
            .iter()
            .enumerate()
            .flat_map(|(index, node)| node.children.iter().flatten().map(move |child| (index, child)))
        {
            document.get(child)?;
            if parents[child.value()].replace(parent).is_some() {
                return Err(format!(
                    "node {} has two parents or is in a cycle; nodes must form a tree, so export the model again",
                    child.value()
                ));
            }
        }
        let order = top_down(&parents).map_err(|fault| match fault {
            Fault::Cycle(node) => {
                format!("node {node} is in a cycle of nodes; remove it from its own descendants' `children`")
            }
            Fault::TooDeep(node) => format!("node {node} is nested more than {} deep", crate::limits::DEPTH),
        })?;
        let state = |(index, node): (usize, &json::Node)| {
            let transform = document.transforms.get(index).copied().unwrap_or_default();
            let mesh_weights = node.mesh.and_then(|mesh| document.root.get(mesh)?.weights.as_ref());
            State {
                matrix: transform.matrix.map(Affine::from_iterator),
                translation: transform.translation.unwrap_or_default().into(),
                rotation: transform.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]).into(),
                scale: transform.scale.unwrap_or([1.0; 3]).into(),
                morph_weights: node
                    .weights
                    .as_ref()
                    .or(mesh_weights)
                    .into_iter()
                    .flatten()
                    .map(|&weight| weight.into())
                    .collect(),
            }
        };
        Ok(Self { parents, order, shown: nodes.iter().enumerate().map(state).collect() })
    }

    /// Each node's map to the world.
    pub fn worlds(&self, states: &[State]) -> Vec<Affine> {
        let mut worlds = vec![Affine::identity(); states.len()];
        for &node in &self.order {
            let State { matrix, translation, rotation, scale, .. } = &states[node];
            let local = matrix.unwrap_or_else(|| compose(translation, rotation, scale));
            worlds[node] = self.parents[node].map_or(local, |parent| worlds[parent] * local);
        }
        worlds
    }
}

struct Channel {
    node: usize,
    property: Property,
    interpolation: Interpolation,
    times: Vec<f64>,
    /// For each time, `width` values; with cubic splines, between an in and an out tangent.
    values: Vec<f64>,
    width: usize,
}

pub struct Clip(Vec<Channel>);

impl Clip {
    pub fn read(document: &Document, animation: &json::Animation) -> Parsed<Self> {
        let read_channel = |channel: &json::animation::Channel| {
            let sampler = animation.samplers.get(channel.sampler.value()).ok_or("a sampler index is out of range")?;
            document.get(channel.target.node)?;
            let (property, interpolation) =
                (*valid(&channel.target.path, "a path")?, *valid(&sampler.interpolation, "an interpolation")?);
            let (times, values) = (document.accessor(sampler.input)?.values, document.accessor(sampler.output)?.values);
            let keys = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
            let width = match property {
                Property::Translation | Property::Scale => 3,
                Property::Rotation => 4,
                Property::MorphTargetWeights => values.len() / keys.max(1),
            };
            if keys == 0
                || values.len() != keys * width
                || !times.is_sorted()
                || !times.iter().all(|time| time.is_finite())
            {
                return Err("a sampler's times are out of order, or do not match its values".to_owned());
            }
            Ok(Channel { node: channel.target.node.value(), property, interpolation, times, values, width })
        };
        animation.channels.iter().map(read_channel).collect::<Parsed<_>>().map(Self)
    }

    /// Up to `most` times, spread from the first key to the last.
    pub fn times(&self, most: usize) -> Vec<f64> {
        let keys: Vec<f64> =
            self.0.iter().flat_map(|channel| &channel.times).copied().sorted_by(f64::total_cmp).dedup().collect();
        let between = keys.windows(2).flat_map(|pair| {
            let frames = (((pair[1] - pair[0]) * FRAMES_PER_SECOND).round() as usize).clamp(1, most);
            (0..frames).map(move |frame| pair[0] + (pair[1] - pair[0]) * frame as f64 / frames as f64)
        });
        let (all, count) = (between.clone().chain(keys.last().copied()), between.count() + 1);
        let slot = |index: usize| index * most.saturating_sub(1) / (count - 1).max(1);
        all.enumerate()
            .filter(|&(index, _)| index == 0 || slot(index) > slot(index - 1))
            .map(|(_, time)| time)
            .collect()
    }

    /// Sets what the clip animates.
    pub fn apply(&self, time: f64, states: &mut [State]) {
        for channel in &self.0 {
            let (state, value) = (&mut states[channel.node], channel.at(time));
            match channel.property {
                Property::Translation => state.translation = Vector::from_vec(value),
                Property::Rotation => state.rotation = Vector4::from_vec(value),
                Property::Scale => state.scale = Vector::from_vec(value),
                Property::MorphTargetWeights => state.morph_weights = value,
            }
        }
    }
}

impl Channel {
    /// As appendix C of the glTF 2.0 specification defines it.
    fn at(&self, time: f64) -> Vec<f64> {
        let after = self.times.partition_point(|&key| key <= time);
        let (from, to) = (after.saturating_sub(1), after.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (time - self.times[from]) / span } else { 0.0 };
        let row = |index: usize| &self.values[index * self.width..][..self.width];
        let blend = |terms: &[(usize, f64)]| {
            (0..self.width).map(|k| terms.iter().map(|&(index, share)| row(index)[k] * share).sum()).collect()
        };
        match self.interpolation {
            Interpolation::Step => row(from).into(),
            Interpolation::CubicSpline => {
                let arrival = t * t * (3.0 - 2.0 * t);
                let tangents = [span * t * (t - 1.0).powi(2), span * t * t * (t - 1.0)];
                blend(&[
                    (3 * from + 1, 1.0 - arrival),
                    (3 * from + 2, tangents[0]),
                    (3 * to + 1, arrival),
                    (3 * to, tangents[1]),
                ])
            }
            Interpolation::Linear if self.property == Property::Rotation => {
                let cosine: f64 = row(from).iter().zip(row(to)).map(|(a, b)| a * b).sum();
                // The result is normalised later, so the usual division by the sine is left out.
                let angle = cosine.abs().min(1.0).acos().max(1e-9);
                blend(&[(from, ((1.0 - t) * angle).sin()), (to, (t * angle).sin().copysign(cosine))])
            }
            Interpolation::Linear => blend(&[(from, 1.0 - t), (to, t)]),
        }
    }
}
