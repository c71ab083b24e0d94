//! Tells the patches that come nowhere near closing a space, alone or with others.
//!
//! Two things are measured at points of a patch, and both depend on rims alone. The *leak* is how far the winding
//! number is from a whole number: nothing on a closed surface, and a half on a flat card. Its gradient is the
//! rims' field, which the rim of an opening cancels on the lid that caps it.

use itertools::Itertools;
use rayon::prelude::*;

use super::edges::Face;
use super::patches::{Patch, Patches};
use crate::geom::{Point, polygon, triangle};
use crate::solid::boundary::middle_of;
use crate::solid::rims::{Rims, Sample};
use crate::solid::{Winding, on_skin};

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

/// A patch whose rims span more of its area is too flat to hold anything against a body.
const MOST_SPANNED_IF_PLUGGED: f64 = 0.8;
/// A body plugs an opening if this much of the rim is in it, or within this share of the part's size.
const LEAST_PLUGGED: f64 = 0.75;
const RESTING: f64 = 5e-3;

/// A patch that does not close a space alone.
struct Candidate {
    patch: usize,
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

    let mut is_sheet = vec![false; count];
    let field_left: fn(&Sample, f64) -> f64 = |sample, own| (sample.gradient.norm() / own).min(1.0);
    // The leak is only telling once the plain sheets are gone.
    for (measure, most) in [(field_left, MOST_FIELD), (|sample, _| sample.leak(), MOST_LEAK)] {
        if candidates.is_empty() {
            break;
        }
        let rims = Rims::new(patches.rims((0..count).filter(|&patch| !is_sheet[patch])), vertices);
        let left = |(point, own): &(Point, f64)| measure(&rims.sample_roughly(point), *own);
        let fails = |candidate: &Candidate| mean(candidate.probes.iter().map(left)) > most;
        let (sheets, rest): (Vec<_>, Vec<_>) = candidates.into_par_iter().partition(fails);
        for sheet in sheets {
            is_sheet[sheet.patch] = true;
        }
        candidates = rest;
    }
    is_sheet
}

/// Takes back the sheets whose opening is plugged by `bodies`, as a floorless box's is by what it stands on. Tells
/// whether there were any.
pub fn keep_plugged(is_sheet: &mut [bool], faces: &[Face], patches: &Patches, bodies: &Winding) -> bool {
    if bodies.is_empty() || !is_sheet.contains(&true) {
        return false;
    }
    let (vertices, reach) = (bodies.mesh().vertices(), (RESTING * bodies.mesh().bounds().size()).powi(2));
    let is_held = |point: &Point| {
        let distance = |face| (triangle::closest_point(&bodies.mesh().corners(face), point) - point).norm_squared();
        bodies.contains(point)
            || bodies.tree().minimize(
                reach,
                |bounds| bounds.distance_squared(point),
                |face, best| best.min(distance(face)),
            ) < reach
    };
    let is_plugged = |&index: &usize| {
        let (patch, rims) = (&patches.list[index], patches.rims([index]));
        if rims.is_empty() || spanned(&rims, vertices) > MOST_SPANNED_IF_PLUGGED * patch.area {
            return false;
        }
        let edges =
            rims.iter().flat_map(|rim| rim.iter().map(|&corner| vertices[corner as usize]).circular_tuple_windows());
        let held = |(from, to): (Point, Point)| {
            (f64::from(is_held(&from.lerp(&to, 0.5))) - LEAST_PLUGGED) * (to - from).norm()
        };
        edges.map(held).sum::<f64>() > 0.0 && !probes(patch, vertices, faces).iter().all(is_held)
    };
    let plugged: Vec<usize> =
        (0..is_sheet.len()).into_par_iter().filter(|&patch| is_sheet[patch]).filter(is_plugged).collect();
    for &patch in &plugged {
        is_sheet[patch] = false;
    }
    !plugged.is_empty()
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
    if spanned(rims.loops(), vertices) < MOST_SPANNED * patch.area && mean(samples.iter().map(Sample::leak)) < MOST_LEAK
    {
        return None;
    }
    let probes = points.into_iter().zip(&samples).map(|(point, sample)| (point, sample.gradient.norm())).collect();
    Some(Candidate { patch: index, probes })
}
