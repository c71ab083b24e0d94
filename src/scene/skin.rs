//! A skinned character as one part for each bone.

use itertools::Itertools;
use rayon::prelude::*;

use super::Part;
use super::bodies::choose_bodies;
use super::rig::{Posture, Rig};
use super::selection::Selection;
use crate::geom::{Mesh, Point, Pose, Vector, transformed, triangle};
use crate::mechanism::tree;
use crate::named::UniqueNames;
use crate::{Error, Result};

impl Rig {
    /// The bone with the most weight on a triangle, once each bone's weight has gone to its `body`.
    fn owner(&self, triangle: &[u32; 3], body: impl Fn(usize) -> usize) -> usize {
        let influences = || triangle.iter().flat_map(|&vertex| &self.influences[vertex as usize]);
        let total = |owner: usize| {
            influences().filter(|&&(bone, _)| body(bone) == owner).map(|&(_, weight)| weight).sum::<f64>()
        };
        let totals = influences().map(|&(bone, _)| (total(body(bone)), body(bone)));
        totals.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))).map_or(0, |(_, owner)| owner)
    }

    /// Gives every triangle, whole, to one part: a vertex-wise split would leave those between two bones uncovered.
    pub fn into_parts(mut self, selection: &Selection, ragdoll: bool) -> Result<Vec<Part>> {
        if self.triangles.is_empty() {
            return Err(Error::Invalid("the skin has no triangles to share among bones; use `--split none`".into()));
        }
        let mut areas = vec![0.0; self.bones.len()];
        for corners in &self.triangles {
            let area = triangle::normal(&corners.map(|vertex| self.shown.vertices[vertex as usize])).norm();
            areas[self.owner(corners, |bone| bone)] += if area.is_finite() { area } else { 0.0 };
        }
        let body_of = choose_bodies(&self, areas, selection, ragdoll)?;
        let mut owned = self
            .triangles
            .iter()
            .map(|triangle| (self.owner(triangle, |bone| body_of[bone]), *triangle))
            .into_group_map();
        let parents: Vec<_> = self.bones.iter().map(|bone| bone.parent).collect();
        let mut names = UniqueNames::default();
        self.bones
            .iter_mut()
            .enumerate()
            .filter(|(bone, _)| owned.contains_key(bone))
            .for_each(|(_, bone)| bone.name = names.claim(&bone.name));
        let parent_body =
            |bone: usize| tree::ancestors(bone, |bone| parents[bone]).find(|above| owned.contains_key(above));
        let parent_of: Vec<Option<usize>> = (0..parents.len()).map(parent_body).collect();
        let bodies: Vec<_> = tree::top_down(&parents)
            .unwrap_or_default()
            .into_iter()
            .filter_map(|bone| Some((bone, owned.remove(&bone)?)))
            .collect();
        let part = |(bone, triangles): &(usize, Vec<[u32; 3]>)| {
            let children =
                bodies.iter().map(|&(body, _)| body).filter(|&body| parent_of[body] == Some(*bone)).collect_vec();
            let part = self
                .part(*bone, triangles, &children)
                .map_err(|error| Error::Invalid(format!("bone `{}`: {error}", self.bones[*bone].name)))?;
            Ok(Part { parent: parent_of[*bone].map(|parent| self.bones[parent].name.clone()), ..part })
        };
        bodies.par_iter().map(part).collect()
    }

    fn part(&self, bone: usize, triangles: &[[u32; 3]], children: &[usize]) -> Result<Part> {
        let vertices = triangles.as_flattened().iter().copied().sorted_unstable().dedup().collect_vec();
        let triangles = triangles
            .iter()
            .map(|corners| corners.map(|corner| vertices.partition_point(|&v| v < corner) as u32))
            .collect_vec();
        let in_frame = |posture: &Posture| {
            let frame = Pose::rigid_part(&posture.worlds[bone]);
            vertices.iter().map(|&vertex| frame.undo(&posture.vertices[vertex as usize])).collect_vec()
        };
        let part_to_world = Pose::rigid_part(&self.shown.worlds[bone]);
        let mesh = Mesh::new(in_frame(&self.shown), triangles.clone())?;

        // The bind pose, carried to where the bone is now, so that it has the bone's scale.
        let bound = |(&vertex, &shown): (&u32, &Point)| {
            let rest = self.rest[vertex as usize]
                .and_then(|(skin, rest)| Some(transformed(self.inverse_binds[skin].get(&bone)?, &rest)));
            rest.map_or(shown, |in_bone| part_to_world.undo(&transformed(&self.shown.worlds[bone], &in_bone)))
        };
        let bind_pose = vertices.iter().zip(mesh.vertices()).map(bound).collect_vec();
        // Most of a bone's skin moves with it rigidly, and need not be kept twice.
        let still = crate::geom::tolerance::ROUNDING * (mesh.bounds().size() + part_to_world.translation.amax());
        let moved = |posed: Vec<Point>| {
            let has_moved = |&corner: &u32| {
                (posed[corner as usize] - mesh.vertices()[corner as usize])
                    .iter()
                    .any(|d| !(-still..=still).contains(d))
            };
            let moved = triangles.iter().filter(|corners| corners.iter().any(has_moved)).copied().collect_vec();
            if moved.is_empty() { Ok(Mesh::default()) } else { Mesh::new(posed, moved) }
        };
        let other_poses =
            Mesh::merged([bind_pose].into_iter().chain(self.frames.iter().map(in_frame)).map(moved).try_collect()?);

        // A bone points at its children's joints; the last of a chain, at the middle of its skin.
        let to_children: Vector = children.iter().map(|&child| part_to_world.undo(&self.position(child))).sum();
        let least = 1e-6 * mesh.bounds().size();
        let bone_axis = to_children.try_normalize(least).or_else(|| mesh.bounds().center().try_normalize(least));
        let (name, joint) = (self.bones[bone].name.clone(), self.bones[bone].joint);
        Ok(Part { node: Some(bone), joint, part_to_world, other_poses, bone_axis, ..Part::new(name, mesh) })
    }
}
