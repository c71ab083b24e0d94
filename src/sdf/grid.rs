//! One grid, and look-ups in it.

use rayon::prelude::*;

use super::SdfOptions;
use crate::geom::{Aabb, Point, Vector, unit_or};
use crate::{Error, Result};

/// Signed distances at the nodes of a regular grid, negative inside.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub(super) origin: Point,
    pub(super) spacing: f64,
    pub(super) dimensions: [usize; 3],
    pub(super) distances: Vec<f32>,
    /// Empty unless gradients are stored.
    pub(super) gradients: Vec<[f32; 3]>,
}

/// The field at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub distance: f64,
    /// The unit direction in which the distance grows.
    pub gradient: Vector,
}

/// The origin, spacing and dimensions of a grid around `bounds`, with a sixteenth of it to spare on each side.
pub fn layout(bounds: &Aabb, resolution: usize) -> (Point, f64, [usize; 3]) {
    let padding = (resolution / 16).max(1);
    let spacing = Some(bounds.size()).filter(|&size| size > 0.0).unwrap_or(1.0) / (resolution - 1 - 2 * padding) as f64;
    let mut dimensions =
        bounds.extents().map(|extent| ((extent / spacing - 1e-9).ceil() as usize + 1 + 2 * padding).min(resolution));
    dimensions[bounds.extents().imax()] = resolution;
    (bounds.center() - dimensions.map(|nodes| (nodes - 1) as f64 * spacing / 2.0), spacing, dimensions.into())
}

impl Grid {
    /// A grid of zeros around `bounds`, ready for [`Baker::bake`](super::Baker::bake).
    pub fn around(bounds: &Aabb, options: &SdfOptions) -> Result<Self> {
        options.check()?;
        if !(bounds.extents().min() >= 0.0 && bounds.magnitude() <= crate::limits::COORDINATE) {
            return Err(Error::Invalid("the bounds of a grid must be finite, and not empty".into()));
        }
        let (origin, spacing, dimensions) = layout(bounds, options.resolution);
        options.check_memory([dimensions].into_iter())?;
        let nodes = dimensions.iter().product();
        Ok(Self {
            origin,
            spacing,
            dimensions,
            distances: vec![0.0; nodes],
            gradients: vec![[0.0; 3]; if options.gradient { nodes } else { 0 }],
        })
    }

    /// The position of node 0, 0, 0.
    pub fn origin(&self) -> Point {
        self.origin
    }

    /// Between neighbouring nodes.
    pub fn spacing(&self) -> f64 {
        self.spacing
    }

    /// Nodes along x, y and z.
    pub fn dimensions(&self) -> [usize; 3] {
        self.dimensions
    }

    /// At each node, with z running fastest.
    pub fn distances(&self) -> &[f32] {
        &self.distances
    }

    /// At each node, if they are stored.
    pub fn gradients(&self) -> Option<&[[f32; 3]]> {
        Some(&self.gradients[..]).filter(|gradients| !gradients.is_empty())
    }

    /// Around the nodes, in the part's frame.
    pub fn bounds(&self) -> Aabb {
        Aabb {
            min: self.origin,
            max: self.origin + Vector::from(self.dimensions.map(|nodes| (nodes - 1) as f64)) * self.spacing,
        }
    }

    /// Interpolates trilinearly.
    ///
    /// Outside the grid, it gives the distance to the surface point that the nearest point of the grid
    /// is closest to. That is continuous, and never much below the truth.
    pub fn sample(&self, point: &Point) -> Sample {
        let in_nodes = (point - self.origin) / self.spacing;
        let clamped = Point::from_fn(|k, _| in_nodes[k].max(0.0).min((self.dimensions[k] - 1) as f64));
        let (inside, beyond) = (self.interpolate(&clamped), (in_nodes - clamped) * self.spacing);
        if beyond == Vector::zeros() {
            return inside;
        }
        // A limb's grid ends inside the body.
        if inside.distance <= 0.0 {
            return Sample { distance: inside.distance + beyond.norm(), ..inside };
        }
        let from_surface = beyond + inside.gradient * inside.distance;
        Sample { distance: from_surface.norm().max(beyond.norm()), gradient: unit_or(from_surface, inside.gradient) }
    }

    /// [`sample`](Self::sample) for many points, in threads.
    pub fn sample_all(&self, points: &[Point]) -> Vec<Sample> {
        points.par_iter().with_min_len(1024).map(|point| self.sample(point)).collect()
    }

    #[inline]
    fn interpolate(&self, in_nodes: &Point) -> Sample {
        let [_, ny, nz] = self.dimensions;
        let cell = [0, 1, 2].map(|k| (in_nodes[k] as usize).min(self.dimensions[k] - 2));
        let t = in_nodes - Vector::from(cell.map(|node| node as f64));
        let first = (cell[0] * ny + cell[1]) * nz + cell[2];
        let (mut distance, mut slope, mut stored) = (0.0, Vector::zeros(), Vector::zeros());
        for corner in 0..8 {
            let high = [corner >> 2, corner >> 1 & 1, corner & 1];
            let node = first + (high[0] * ny + high[1]) * nz + high[2];
            let [(x, dx), (y, dy), (z, dz)] =
                [0, 1, 2].map(|k| if high[k] == 1 { (t[k], 1.0) } else { (1.0 - t[k], -1.0) });
            let value = f64::from(self.distances[node]);
            distance += value * x * y * z;
            slope += Vector::new(dx * y * z, x * dy * z, x * y * dz) * value;
            stored += self
                .gradients
                .get(node)
                .map_or(Vector::zeros(), |gradient| Vector::from(gradient.map(f64::from)) * (x * y * z));
        }
        // Stored gradients vary more smoothly than the interpolant's own, but cancel on a ridge.
        Sample { distance, gradient: stored.try_normalize(1e-3).unwrap_or_else(|| unit_or(slope, Vector::z())) }
    }
}
