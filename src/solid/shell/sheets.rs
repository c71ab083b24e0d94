//! Tells the patches that come nowhere near closing a space, alone or with others.
//!
//! Two things are measured at points of a patch, and both depend on rims alone. The *leak* is how far the winding
//! number is from a whole number: nothing on a closed surface, and a half on a flat card. Its gradient is the
//! rims' field, which the rim of an opening cancels on the lid that caps it. Rays have the last word on a patch
//! that these would make a sheet.

use std::f64::consts::TAU;

use itertools::Itertools;
use nalgebra::Vector2;
use rayon::prelude::*;

use super::edges::Face;
use super::patches::{Patch, Patches};
use crate::geom::bvh::Bvh;
use crate::geom::{Aabb, Point, middle_of, polygon, triangle};
use crate::solid::line::hits;
use crate::solid::on_skin;
use crate::solid::rims::{Rims, Sample};

/// A patch closes a space alone if its rims span less than this share of its area. A card is at 1, a hemisphere at
/// 0.5, and a cube without a lid at 0.2.
const MOST_SPANNED: f64 = 0.4;
/// A surface that leaks more is a sheet, though it may be crumpled or made of tiles. A cube's wall leaks 0.13 without
/// the lid, and at most 0.25 at the very rim.
const MOST_LEAK: f64 = 0.27;
/// A patch counts with others if they bring the field of its rims below this share.
const MOST_FIELD: f64 = 0.5;
/// Points on a patch: enough for a mean to within a few hundredths.
const MOST_PROBES: usize = 32;

/// A patch whose rims span more of its area is flat, and holds nothing whatever is near it.
const FLAT: f64 = 0.8;
/// One that is not flat closes a space if this share of the rays from one side of it meet a face. From within a
/// hemisphere, half do.
const LEAST_BLOCKED: f64 = 0.75;
const RAYS: usize = 128;

/// A patch that does not close a space alone.
struct Candidate {
    patch: usize,
    is_flat: bool,
    /// Points of it, each with the strength of its own rims' field there.
    probes: Vec<(Point, f64)>,
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1);
    values.sum::<f64>() / count as f64
}

/// For each patch, whether it is a sheet.
pub fn find(vertices: &[Point], faces: &[Face], patches: &Patches) -> Vec<bool> {
    let count = patches.list.len();
    let pieces = (0..count).into_group_map_by(|&patch| patches.list[patch].piece);
    let is_open = |piece: &Vec<usize>| !patches.rims(piece.iter().copied()).is_empty();
    let in_open_pieces = pieces.into_values().filter(is_open).flatten().sorted_unstable().collect_vec();
    let mut candidates: Vec<Candidate> =
        in_open_pieces.into_par_iter().filter_map(|patch| candidate(patch, vertices, faces, patches)).collect();

    // Wound alike within each patch.
    let corners = |face: usize| {
        let [a, b, c] = faces[face].corners.map(|corner| vertices[corner as usize]);
        if patches.place_of(face).1 < 0 { [a, c, b] } else { [a, b, c] }
    };
    let tree = candidates
        .iter()
        .any(|candidate| !candidate.is_flat)
        .then(|| Bvh::new(faces.len(), |face| Aabb::around(corners(face))));
    let is_held = |candidate: &Candidate| {
        !candidate.is_flat
            && tree.as_ref().is_some_and(|tree| is_shut_in(&patches.list[candidate.patch], corners, tree))
    };

    let mut is_sheet = vec![false; count];
    let field_left: fn(&Sample, f64) -> f64 = |sample, own| (sample.gradient.norm() / own).min(1.0);
    // The leak is only telling once the plain sheets are gone.
    for (measure, most) in [(field_left, MOST_FIELD), (|sample, _| sample.leak(), MOST_LEAK)] {
        if candidates.is_empty() {
            break;
        }
        let rims = Rims::new(patches.rims((0..count).filter(|&patch| !is_sheet[patch])), vertices);
        let left = |(point, own): &(Point, f64)| measure(&rims.sample_roughly(point), *own);
        let fails = |candidate: &Candidate| mean(candidate.probes.iter().map(left)) > most && !is_held(candidate);
        let (sheets, rest): (Vec<_>, Vec<_>) = candidates.into_par_iter().partition(fails);
        for sheet in sheets {
            is_sheet[sheet.patch] = true;
        }
        candidates = rest;
    }
    is_sheet
}

/// Whether other faces close what a patch leaves open, as a slab does for a floorless box. This does not depend on how
/// they are wound, or on their having rims.
fn is_shut_in(patch: &Patch, corners: impl Fn(usize) -> [Point; 3], tree: &Bvh) -> bool {
    let own = patch.faces.iter().map(|&face| corners(face)).collect_vec();
    let reach = Aabb::around(own.as_flattened().iter().copied()).extents().norm();
    let starts = on_skin(&own, RAYS, |face| triangle::normal(face).norm());
    let mut rng = fastrand::Rng::with_seed(0);
    let mut blocked = [0.0; 2];
    for (point, normal) in &starts {
        // A point of the unit sphere that rests on the face gives directions as diffuse light has them.
        let (height, (sin, cos)) = (2.0 * rng.f64() - 1.0, (TAU * rng.f64()).sin_cos());
        let direction = normal.normalize() + (Vector2::new(cos, sin) * (1.0 - height * height).sqrt()).push(height);
        let places = hits(tree, &corners, point, &(direction.normalize() * reach), [f64::MIN, f64::MAX]);
        for (count, side) in blocked.iter_mut().zip([1.0, -1.0]) {
            *count += f64::from(places.iter().any(|place| (1e-6..1.0).contains(&(side * place))));
        }
    }
    blocked.iter().any(|&count| count > LEAST_BLOCKED * starts.len() as f64)
}

fn spanned(rims: &[Vec<u32>], vertices: &[Point]) -> f64 {
    let area = |rim: &Vec<u32>| polygon::area(&rim.iter().map(|&corner| vertices[corner as usize]).collect_vec());
    rims.iter().map(|rim| area(rim).norm()).sum()
}

/// They keep to the middles of faces, since right beside a rim no other rim matters.
fn probes(patch: &Patch, vertices: &[Point], faces: &[Face]) -> Vec<Point> {
    let middle = |&face: &usize| {
        let corners = faces[face].corners.map(|corner| vertices[corner as usize]);
        corners.map(|corner| corner.lerp(&middle_of(&corners), 0.6))
    };
    let middles = patch.faces.iter().map(middle).collect_vec();
    let points = on_skin(&middles, (2 + middles.len()).min(MOST_PROBES), |face| triangle::normal(face).norm());
    points.into_iter().map(|(point, _)| point).collect()
}

/// `None` if the patch closes a space alone, or bounds nothing.
fn candidate(index: usize, vertices: &[Point], faces: &[Face], patches: &Patches) -> Option<Candidate> {
    let patch = &patches.list[index];
    let rims = Rims::new(patches.rims([index]), vertices);
    if rims.is_empty() {
        return None;
    }
    let points = probes(patch, vertices, faces);
    let samples = points.iter().map(|point| rims.sample_roughly(point)).collect_vec();
    let openness = spanned(rims.loops(), vertices) / patch.area;
    if openness < MOST_SPANNED && mean(samples.iter().map(Sample::leak)) < MOST_LEAK {
        return None;
    }
    let probes = points.into_iter().zip(&samples).map(|(point, sample)| (point, sample.gradient.norm())).collect();
    Some(Candidate { patch: index, is_flat: openness > FLAT, probes })
}
