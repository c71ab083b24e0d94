//! Depths past buried faces. Most meshes have none, and pay only for finding that out.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{Bake, Buffers};
use crate::Result;
use crate::geom::polygon::fan;
use crate::geom::triangle::{closest_point, normal};
use crate::geom::{Mesh, Point};
use crate::sdf::Grid;
use crate::sdf::wanted::Wanted;
use crate::solid::Winding;
use crate::solid::boundary::{Face, Lie};

/// Faces closer than this share of the mesh's size touch, and bury each other. It is above what 32-bit files round by.
const TOUCHING: f64 = 1e-5;
/// Judging a whole face costs about as much as this many inside tests.
const TESTS_PER_FACE: u8 = 4;

/// What of a face is not buried.
enum Bared {
    Whole,
    Parts(Vec<[Point; 3]>),
}

impl Bared {
    fn of(corners: [Point; 3], winding: &Winding, gap: f64) -> Self {
        // Its neighbours bound the solid wherever a sliver does.
        let Some(face) = Face::new(corners, winding, gap) else { return Self::Parts(Vec::new()) };
        let mut parts = Vec::new();
        let mut is_whole = true;
        face.for_each_part(|polygon, lie| match lie {
            Lie::BothSides => is_whole = false,
            Lie::Behind | Lie::InFront | Lie::NeitherSide => parts.extend(fan(polygon)),
        });
        if is_whole { Self::Whole } else { Self::Parts(parts) }
    }
}

impl Bake<'_> {
    /// Measures again, to the boundary, from each node whose nearest point is buried.
    pub(super) fn pass_buried_faces(&self, grid: &mut Grid, in_nodes: &Mesh, buffers: &mut Buffers) -> Result<()> {
        let (mesh, winding) = (&self.baker.mesh, &self.baker.winding);
        if winding.is_empty() {
            return Ok(());
        }
        let gap = TOUCHING * mesh.bounds().size();
        let known: Vec<OnceLock<Bared>> = mesh.triangles().iter().map(|_| OnceLock::new()).collect();
        let bared = |face: usize| known[face].get_or_init(|| Bared::of(mesh.corners(face), winding, gap));
        let misled = self.misled(grid, in_nodes, buffers, gap, |face| matches!(bared(face), Bared::Whole));
        if misled.is_empty() {
            return Ok(());
        }
        let parts = |face: usize| match bared(face) {
            Bared::Whole => Some(in_nodes.corners(face)).into_iter().chain(Vec::new()),
            Bared::Parts(parts) => {
                None.into_iter().chain(parts.iter().map(|part| part.map(|at| self.to_nodes(&at))).collect::<Vec<_>>())
            }
        };
        let boundary: Vec<_> = (0..known.len()).into_par_iter().with_min_len(64).flat_map_iter(parts).collect();
        if boundary.is_empty() {
            return Ok(());
        }
        let wanted = Wanted::new(self.dimensions, misled.iter().map(|&index| self.indices(index)));
        self.search(boundary.len(), |face| boundary[face], Some(&wanted), buffers)?;
        let way_out = |&index: &usize| {
            let node = self.node(index);
            closest_point(&boundary[buffers.nearest[index].load(Relaxed) as usize], &node) - node
        };
        for (&index, way) in misled.iter().zip(misled.par_iter().with_min_len(1024).map(way_out).collect::<Vec<_>>()) {
            grid.distances[index] = (-way.norm() * self.spacing) as f32;
            if let (Some(gradient), Some(direction)) = (grid.gradients.get_mut(index), way.try_normalize(1e-9)) {
                *gradient = direction.cast::<f32>().into();
            }
        }
        Ok(())
    }

    /// The nodes that have solid just past their nearest point. One that is on a face must have it on both sides.
    fn misled(
        &self,
        grid: &Grid,
        in_nodes: &Mesh,
        buffers: &Buffers,
        gap: f64,
        is_bare: impl Fn(usize) -> bool + Sync,
    ) -> Vec<usize> {
        let nearest = |index: usize| buffers.nearest[index].load(Relaxed) as usize;
        let inner: Vec<usize> =
            (0..grid.distances.len()).filter(|&index| grid.distances[index] <= gap as f32).collect();
        let mut uses = vec![0u8; in_nodes.triangles().len()];
        for &index in &inner {
            uses[nearest(index)] = uses[nearest(index)].saturating_add(1);
        }
        let step = gap / self.spacing;
        let is_solid = |point: Point| self.baker.winding.contains(&self.to_mesh(&point));
        let is_misled = |&index: &usize| {
            if uses[nearest(index)] > TESTS_PER_FACE && is_bare(nearest(index)) {
                return false;
            }
            let (node, face) = (self.node(index), in_nodes.corners(nearest(index)));
            let point = closest_point(&face, &node);
            match (point - node).try_normalize(step) {
                Some(onward) => grid.distances[index] < 0.0 && is_solid(point + onward * step),
                None => normal(&face)
                    .try_normalize(0.0)
                    .is_some_and(|across| is_solid(point + across * step) && is_solid(point - across * step)),
            }
        };
        inner.into_par_iter().with_min_len(256).filter(is_misled).collect()
    }

    fn indices(&self, index: usize) -> [usize; 3] {
        let [_, ny, nz] = self.dimensions;
        [index / (ny * nz), index / nz % ny, index % nz]
    }

    fn node(&self, index: usize) -> Point {
        self.indices(index).map(|at| at as f64).into()
    }
}
