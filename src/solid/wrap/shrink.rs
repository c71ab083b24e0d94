//! Projected descent on a wrap's volume.
//!
//! Each step draws the vertices inward along the gradient. Each face that the content then pokes through is lifted off it,
//! by the least movement of its corners. Faces can thus tilt, which pushing alone never lets them do.

use super::Content;
use crate::geom::hull::convex_hull;
use crate::geom::{Mesh, Point, Vector, triangle};
use crate::solid::Plane;

/// Steps in a round, after which the faces are worked out again. Each is this share of the last.
const STEPS: usize = 5;
const DECAY: f64 = 0.85;
/// Neighbours share corners, so lifting a little too far settles sooner.
const OVERSHOOT: f64 = 1.1;

/// The content may poke through it a little. `gap` is about how far `wrap` is from the content.
pub fn shrunk(content: &Content, wrap: &Mesh, gap: f64, walls: &[Plane]) -> Option<Mesh> {
    let mut wrap = wrap.clone();
    let rounds = content.rounds.max(1);
    let mut stride = gap;
    for round in 0..rounds {
        let mut vertices = wrap.vertices().to_vec();
        for _ in 0..STEPS {
            // The last round only settles.
            if round + 1 < rounds {
                draw_in(&mut vertices, wrap.triangles(), stride);
            }
            stride *= DECAY;
            for face in wrap.triangles() {
                lift(&mut vertices, face, content);
            }
            for (vertex, wall) in itertools::iproduct!(0..vertices.len(), walls) {
                let height = wall.height(&vertices[vertex]).max(0.0);
                vertices[vertex] -= wall.normal * height;
            }
        }
        wrap = convex_hull(&vertices)?;
    }
    Some(wrap)
}

fn draw_in(vertices: &mut [Point], faces: &[[u32; 3]], stride: f64) {
    let mut gradients = vec![Vector::zeros(); vertices.len()];
    for face in faces {
        let across = triangle::normal(&face.map(|corner| vertices[corner as usize]));
        for &corner in face {
            gradients[corner as usize] += across;
        }
    }
    for (vertex, gradient) in vertices.iter_mut().zip(gradients) {
        *vertex -= gradient.try_normalize(0.0).unwrap_or_default() * stride;
    }
}

fn lift(vertices: &mut [Point], face: &[u32; 3], content: &Content) {
    let corners = face.map(|corner| vertices[corner as usize]);
    let across = triangle::normal(&corners);
    let Some(normal) = across.try_normalize(0.0) else { return };
    let poking = content.farthest(normal);
    let height = normal.dot(&(poking - corners[0]));
    if height <= 0.0 {
        return;
    }
    let share = |k: usize| triangle::normal(&[poking, corners[(k + 1) % 3], corners[(k + 2) % 3]]).dot(&across);
    let shares = Vector::from_fn(|k, _| share(k)) / across.norm_squared();
    for (&corner, &share) in face.iter().zip(&shares) {
        vertices[corner as usize] += normal * OVERSHOOT * height * share / shares.norm_squared();
    }
}
