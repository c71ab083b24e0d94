//! A hollow mug: one closed surface, y up, in metres.

use std::f64::consts::PI;

use snugfit::{Point, Vector};

use crate::surface::{Station, Surface};

const SEGMENTS: usize = 48;
const FOOT: [Station; 4] = [(0.0, 0.0), (0.031, 0.0), (0.035, 0.0015), (0.0375, 0.005)];
const RIM: [Station; 4] = [(0.0414, 0.0985), (0.0398, 0.0995), (0.0382, 0.0985), (0.0375, 0.096)];
const INSIDE: [Station; 4] = [(0.036, 0.05), (0.0335, 0.012), (0.029, 0.007), (0.0, 0.007)];
/// The rings at the middle of the handle's two ends.
const LOWER: usize = 7;
const UPPER: usize = 15;
/// The rim of each hole that the handle joins, as segment and ring steps from its middle.
const HOLE: [(isize, isize); 12] =
    [(2, 0), (2, 1), (1, 1), (0, 1), (-1, 1), (-2, 1), (-2, 0), (-2, -1), (-1, -1), (0, -1), (1, -1), (2, -1)];

pub fn mug() -> Surface {
    let wall = (0..15).map(|i| f64::from(i) / 14.0).map(|t| (0.0385 + 0.0035 * t * (2.0 - t), 0.01 + 0.086 * t));
    let profile: Vec<_> = FOOT.into_iter().chain(wall).chain(RIM).chain(INSIDE).collect();
    let mut mug = Surface::default();
    let rings = mug.lathe(&profile, SEGMENTS, |p| p);
    let at = |ring: usize, across: isize, up: isize| {
        rings[ring.wrapping_add_signed(up)][across.rem_euclid(SEGMENTS as isize) as usize]
    };

    for ring in [LOWER, UPPER] {
        let patch: Vec<_> = itertools::iproduct!(-2..=2, -1..=1).map(|(across, up)| at(ring, across, up)).collect();
        mug.triangles.retain(|triangle| !triangle.iter().all(|corner| patch.contains(corner)));
    }
    let (low, high) = (profile[LOWER].1, profile[UPPER].1);
    let mut previous = HOLE.map(|(across, up)| at(LOWER, across, up)).to_vec();
    for step in 0..=14 {
        let (sin, cos) = (PI * (f64::from(step) + 0.3) / 14.6).sin_cos();
        let middle = Point::new(0.044 + 0.0235 * sin, 0.0, (low + high - (high - low) * cos) / 2.0);
        let inward = Vector::new(-sin, 0.0, cos);
        let ring = mug.add((0..12).map(|i| {
            let (up, across) = (PI * f64::from(i) / 6.0).sin_cos();
            middle + Vector::y() * 0.008 * across + inward * 0.0048 * up
        }));
        mug.stitch(&previous, &ring);
        previous = ring;
    }
    // The handle has turned half a circle, so it meets the upper hole upside down.
    mug.stitch(&previous, &HOLE.map(|(across, up)| at(UPPER, across, -up)));

    let mut upright = Surface::default();
    let mut kept = vec![None; mug.vertices.len()];
    for triangle in mug.triangles {
        // Renumbering drops the vertices inside the holes.
        let corners = triangle.map(|index| {
            let p = mug.vertices[index as usize];
            *kept[index as usize].get_or_insert_with(|| upright.add([Point::new(p.x, p.z, -p.y)])[0])
        });
        upright.triangles.push(corners);
    }
    upright
}
