//! Fills grids from a mesh, again and again as the mesh moves.

mod buried;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::Grid;
use super::nearest::{Flattened, Search};
use super::wanted::Wanted;
use crate::geom::triangle::{closest_point, normal};
use crate::geom::{Mesh, Point, Pose, Vector, unit_or};
use crate::solid::{Inside, Sheets, Shell, Winding};
use crate::{Control, Error, Result};

/// A mesh prepared for baking. It keeps its topology, search tree and buffers when the vertices move.
pub struct Baker {
    mesh: Mesh,
    inside: Inside,
    shell: Shell,
    winding: Winding,
    /// A seam has opened, and may close again.
    is_torn: bool,
    buffers: Buffers,
}

#[derive(Default)]
pub struct Buffers {
    triangles: Vec<Flattened>,
    nearest: Vec<AtomicU32>,
}

impl Baker {
    /// A point cloud and a sheet have no inside, so their distances are all positive.
    pub fn new(mesh: &Mesh) -> Result<Self> {
        Self::with_inside(mesh, Inside::Auto)
    }

    /// As [`new`](Self::new), with a choice of what has an inside.
    pub fn with_inside(mesh: &Mesh, inside: Inside) -> Result<Self> {
        let mesh = match (mesh.vertices(), mesh.triangles()) {
            ([], _) => return Err(Error::Invalid("the mesh is empty".into())),
            (points, []) => Mesh::trusted(points.into(), (0..points.len() as u32).map(|index| [index; 3]).collect()),
            _ => mesh.clone(),
        };
        let (shell, winding) = Shell::new(&mesh, Sheets::By(inside));
        Ok(Self { mesh, inside, shell, winding, is_torn: false, buffers: Buffers::default() })
    }

    /// Moves the vertices, which are in the order of [`Mesh::vertices`]. Sheets stay sheets unless a seam opens.
    pub fn set_vertices(&mut self, vertices: &[Point]) -> Result<()> {
        let count = self.mesh.vertices().len();
        if vertices.len() != count {
            return Err(Error::Invalid(format!("the mesh has {count} vertices, not {}", vertices.len())));
        }
        self.mesh = Mesh::new(vertices.into(), self.mesh.triangles().into())?;
        self.is_torn = self.is_torn || !self.shell.holds_for(vertices);
        if self.is_torn {
            (self.shell, self.winding) = Shell::new(&self.mesh, Sheets::By(self.inside));
        } else {
            self.winding.move_to(vertices);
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
        let Grid { origin, spacing, dimensions, .. } = *grid;
        let mut bake = Bake { baker: self, grid_to_mesh, origin, spacing, dimensions, noise: 0.0, control };
        let in_nodes = self.mesh.mapped(|vertex| bake.to_nodes(vertex));
        let reach = in_nodes.bounds().magnitude() + dimensions.iter().sum::<usize>() as f64;
        if reach > 1e12 {
            return Err(Error::Invalid("the mesh is too far from the grid for its spacing".into()));
        }
        bake.noise = 2.0 * f32::EPSILON * reach as f32;
        bake.search(in_nodes.triangles().len(), |face| in_nodes.corners(face), None, buffers)?;
        bake.measure(grid, &in_nodes, &buffers.nearest);
        bake.pass_buried_faces(grid, &in_nodes, buffers)
    }
}

/// One baking of one grid. Nodes are a spacing apart in its own coordinates.
struct Bake<'a> {
    baker: &'a Baker,
    grid_to_mesh: &'a Pose,
    origin: Point,
    spacing: f64,
    dimensions: [usize; 3],
    noise: f32,
    control: &'a Control,
}

/// What a node passes on to its neighbours.
#[derive(Clone, Copy, Default)]
struct Known {
    distance: f64,
    /// By the winding number alone.
    is_inside: bool,
    /// How much farther that is certain.
    steady: f64,
}

impl Bake<'_> {
    fn to_nodes(&self, point: &Point) -> Point {
        (self.grid_to_mesh.undo(point) - self.origin) / self.spacing
    }

    fn to_mesh(&self, node: &Point) -> Point {
        self.grid_to_mesh.apply(&(self.origin + node * self.spacing))
    }

    /// Leaves the nearest of `count` faces to each wanted node in the buffers.
    fn search(
        &self,
        count: usize,
        face: impl Fn(usize) -> [Point; 3] + Sync,
        wanted: Option<&Wanted>,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let Self { dimensions, noise, control, .. } = *self;
        let flattened = (0..count).into_par_iter().with_min_len(1024).map(|index| Flattened::new(face(index)));
        flattened.collect_into_vec(&mut buffers.triangles);
        buffers.nearest.resize_with(dimensions.iter().product(), AtomicU32::default);
        Search { triangles: &buffers.triangles, dimensions, noise, wanted, nearest: &buffers.nearest, control }.run()
    }

    /// Gives each node its signed distance to its `nearest` face.
    fn measure(&self, grid: &mut Grid, in_nodes: &Mesh, nearest: &[AtomicU32]) {
        let [_, ny, nz] = self.dimensions;
        // No surface passes between neighbours whose clear balls overlap by more than a crack.
        let least_overlap = 1.001 + self.baker.shell.widest_crack() / self.spacing;
        let gradients = grid.gradients.chunks_mut(ny * nz).map(Some).chain(std::iter::repeat_with(|| None));
        let planes: Vec<_> = grid.distances.chunks_mut(ny * nz).zip(gradients).zip(nearest.chunks(ny * nz)).collect();
        planes.into_par_iter().enumerate().for_each(|(x, ((distances, mut gradients), nearest))| {
            // Of the row before, and then of this one.
            let mut known = vec![Known::default(); nz];
            for y in 0..ny {
                let node = |z: usize| Point::new(x as f64, y as f64, z as f64);
                for z in 0..nz {
                    let index = y * nz + z;
                    let face = in_nodes.corners(nearest[index].load(Relaxed) as usize);
                    let away = node(z) - closest_point(&face, &node(z));
                    let distance = away.norm();
                    let carries = |other: &Known| other.distance + distance > least_overlap && other.steady >= 1.0;
                    let neighbours = [known[z], known[z.saturating_sub(1)]].into_iter().filter(carries);
                    known[z] = match neighbours.max_by(|a, b| a.steady.total_cmp(&b.steady)) {
                        Some(other) => Known { distance, steady: other.steady - 1.0, ..other },
                        None => self.read(&node(z), distance),
                    };
                    let sign = if known[z].is_inside { -1.0 } else { 1.0 };
                    distances[index] = (sign * distance * self.spacing) as f32;
                    if let Some(gradients) = &mut gradients {
                        let gradient =
                            away.try_normalize(1e-9).map_or_else(|| self.outward(&face, &node(z)), |away| away * sign);
                        gradients[index] = gradient.cast::<f32>().into();
                    }
                }
                for z in self.outside_hull(&known, node) {
                    distances[y * nz + z] *= -1.0;
                    if let Some(gradients) = &mut gradients {
                        gradients[y * nz + z] = gradients[y * nz + z].map(|component| -component);
                    }
                }
            }
        });
    }

    fn read(&self, node: &Point, distance: f64) -> Known {
        let point = self.to_mesh(node);
        if self.baker.winding.is_plainly_outside(&point) {
            return Known { distance, ..Known::default() };
        }
        let reading = self.baker.winding.at(&point);
        let steady = if distance > 1e-6 { reading.steady / self.spacing } else { 0.0 };
        Known { distance, is_inside: reading.value.abs() > 0.5, steady }
    }

    /// The normal of a face at a node that lies on it.
    fn outward(&self, face: &[Point; 3], node: &Point) -> Vector {
        let normal = unit_or(normal(face), Vector::z());
        if self.baker.winding.contains(&self.to_mesh(&(node + normal * 1e-3))) { -normal } else { normal }
    }

    /// The nodes of a row that the winding number puts inside, though the convex hull does not. They are at its ends.
    fn outside_hull(&self, row: &[Known], node: impl Fn(usize) -> Point) -> Vec<usize> {
        let winding = &self.baker.winding;
        if winding.is_closed() {
            return Vec::new();
        }
        let mut inside = (0..row.len()).filter(|&z| row[z].is_inside);
        let is_outside = |&z: &usize| !winding.hull_contains(&self.to_mesh(&node(z)));
        let mut outside: Vec<usize> = inside.by_ref().take_while(is_outside).collect();
        outside.extend(inside.rev().take_while(is_outside));
        outside
    }
}
