//! Inputs that several benchmarks share.

use std::f64::consts::PI;

use nalgebra::Rotation3;
use snugfit::{Mesh, Part, Point, Scene, Vector};

use crate::surface::Surface;

/// Vertices in a mesh.
pub const VERTICES: [usize; 2] = [5_000, 50_000];
/// Small parts in a scene.
pub const PARTS: [usize; 2] = [16, 160];

/// A closed, lumpy, tilted surface of about `vertices` vertices, with no symmetry to make a fit easy.
pub fn blob(vertices: usize, seed: u64) -> Surface {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut random = || Vector::from_fn(|_, _| rng.f64());
    let (tilt, size, phase) = (Rotation3::new(random() * 2.0), random().add_scalar(0.4), random() * 6.0);
    let side = vertices.isqrt();
    let angles = (1..=side).map(|ring| PI * ring as f64 / (side + 1) as f64);
    let profile: Vec<_> =
        [(0.0, -1.0)].into_iter().chain(angles.map(|a| (a.sin(), -a.cos()))).chain([(0.0, 1.0)]).collect();
    let place = |p: Point| tilt * p.component_mul(&size) * (1.0 + 0.12 * (p * 4.0 + phase).map(f64::sin).sum());
    let mut blob = Surface::default();
    blob.lathe(&profile, side, place);
    blob
}

/// A part made of [`blob`].
pub fn part(vertices: usize, seed: u64) -> Part {
    let Surface { vertices, triangles } = blob(vertices, seed);
    Part::new(format!("blob{seed}"), Mesh::new(vertices, triangles).unwrap())
}

/// A scene of one large part.
pub fn mesh(vertices: usize) -> Scene {
    Scene::new("mesh", vec![part(vertices, 0)]).unwrap()
}

/// A scene of small parts, laid out in a grid.
pub fn assembly(parts: usize) -> Scene {
    let placed = |index: usize| {
        let mut part = part(200, index as u64);
        part.part_to_world.translation = Vector::new((index % 8) as f64, (index / 8) as f64, 0.0) * 4.0;
        part
    };
    Scene::new("assembly", (0..parts).map(placed).collect()).unwrap()
}
