//! Fills grids from a mesh, again and again as the mesh moves.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::Grid;
use super::nearest::{Flattened, Search};
use crate::geom::triangle::{closest_point, normal};
use crate::geom::{Mesh, Point, Pose, Vector, unit_or};
use crate::solid::Winding;
use crate::{Control, Error, Result};

/// A mesh prepared for baking. It keeps its topology, search tree and buffers when the vertices move.
pub struct Baker {
    winding: Winding,
    /// For each vertex, the first that equals it. The mesh's holes stay as they are while this does.
    seams: Vec<u32>,
    buffers: Buffers,
}

#[derive(Default)]
pub struct Buffers {
    triangles: Vec<Flattened>,
    nearest: Vec<AtomicU32>,
}

impl Baker {
    /// A point cloud has no inside, so its distances are all positive.
    pub fn new(mesh: &Mesh) -> Result<Self> {
        let mesh = match (mesh.vertices(), mesh.triangles()) {
            ([], _) => return Err(Error::Invalid("the mesh is empty".into())),
            (points, []) => Mesh::trusted(points.into(), (0..points.len() as u32).map(|index| [index; 3]).collect()),
            _ => mesh.clone(),
        };
        Ok(Self { seams: mesh.first_equal_vertices(), winding: Winding::new(mesh), buffers: Buffers::default() })
    }

    /// Moves the vertices, which are in the order of [`Mesh::vertices`].
    pub fn set_vertices(&mut self, vertices: &[Point]) -> Result<()> {
        if vertices.len() != self.seams.len() {
            return Err(Error::Invalid(format!("the mesh has {} vertices, not {}", self.seams.len(), vertices.len())));
        }
        let mesh = Mesh::new(vertices.into(), self.winding.mesh().triangles().into())?;
        if self.seams.iter().zip(vertices).all(|(&first, vertex)| vertices[first as usize] == *vertex) {
            self.winding.move_to(mesh);
        } else {
            (self.seams, self.winding) = (mesh.first_equal_vertices(), Winding::new(mesh));
        }
        Ok(())
    }

    /// Overwrites `grid`, which is in the mesh's frame, with the distances to the mesh as it is now.
    pub fn bake(&mut self, grid: &mut Grid) -> Result<()> {
        let mut buffers = std::mem::take(&mut self.buffers);
        let baked = self.bake_posed(grid, &Pose::default(), &mut buffers, &Control::default());
        self.buffers = buffers;
        baked
    }

    pub(super) fn bake_posed(
        &self,
        grid: &mut Grid,
        grid_to_mesh: &Pose,
        buffers: &mut Buffers,
        control: &Control,
    ) -> Result<()> {
        let (mesh, Grid { origin, spacing, dimensions, .. }) = (self.winding.mesh(), &*grid);
        let (origin, spacing, dimensions @ [_, ny, nz]) = (*origin, *spacing, *dimensions);
        let in_nodes = mesh.mapped(|vertex| (grid_to_mesh.undo(vertex) - origin) / spacing);
        let reach = in_nodes.bounds().magnitude() + dimensions.iter().sum::<usize>() as f64;
        if reach > 1e12 {
            return Err(Error::Invalid("the mesh is too far from the grid for its spacing".into()));
        }
        let flattened = (0..mesh.triangles().len())
            .into_par_iter()
            .with_min_len(1024)
            .map(|face| Flattened::new(in_nodes.corners(face)));
        flattened.collect_into_vec(&mut buffers.triangles);
        buffers.nearest.resize_with(grid.distances.len(), AtomicU32::default);
        Search {
            triangles: &buffers.triangles,
            dimensions,
            noise: 2.0 * f32::EPSILON * reach as f32,
            nearest: &buffers.nearest,
            control,
        }
        .run()?;

        let is_inside = |node: &Point| self.winding.at(&grid_to_mesh.apply(&(origin + node * spacing)));
        let gradients = grid.gradients.chunks_mut(ny * nz).map(Some).chain(std::iter::repeat_with(|| None));
        let planes: Vec<_> =
            grid.distances.chunks_mut(ny * nz).zip(gradients).zip(buffers.nearest.chunks(ny * nz)).collect();
        planes.into_par_iter().enumerate().for_each(|(x, ((distances, mut gradients), nearest))| {
            // For each node of the row before: its distance, its side, and how much farther that side is certain.
            let mut known = vec![(0.0, false, 0.0); nz];
            for (y, z) in itertools::iproduct!(0..ny, 0..nz) {
                let (node, index) = (Point::new(x as f64, y as f64, z as f64), y * nz + z);
                let face = in_nodes.corners(nearest[index].load(Relaxed) as usize);
                let away = node - closest_point(&face, &node);
                let distance = away.norm();
                // No surface passes between neighbours whose clear balls overlap, so the side carries over.
                let carries = |&(other, _, steady): &(f64, bool, f64)| other + distance > 1.001 && steady >= 1.0;
                let carried = [known[z], known[z.saturating_sub(1)]]
                    .into_iter()
                    .filter(carries)
                    .max_by(|a, b| a.2.total_cmp(&b.2));
                let (inside, steady) = carried.map_or_else(
                    || {
                        Some(is_inside(&node))
                            .map(|reading| (reading.is_inside(), reading.steady / spacing))
                            .unwrap_or_default()
                    },
                    |(_, inside, steady)| (inside, steady - 1.0),
                );
                known[z] = (distance, inside, if distance > 1e-6 { steady } else { 0.0 });
                let sign = if inside { -1.0 } else { 1.0 };
                distances[index] = (sign * distance * spacing) as f32;
                if let Some(gradients) = &mut gradients {
                    let on_surface = || {
                        let normal = unit_or(normal(&face), Vector::z());
                        if is_inside(&(node + normal * 1e-3)).is_inside() { -normal } else { normal }
                    };
                    gradients[index] =
                        away.try_normalize(1e-9).map_or_else(on_surface, |away| away * sign).cast::<f32>().into();
                }
            }
        });
        Ok(())
    }
}
