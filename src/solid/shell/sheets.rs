//! Tells the patches that come nowhere near closing a space, alone or with others.
//!
//! Two things are measured at points of a patch, and both depend on rims alone. The *leak* is how far the winding
//! number is from a whole number: nothing on a closed surface, and a half on a flat card. Its gradient is the
//! rims' field, which the rim of an opening cancels on the lid that caps it.

use itertools::Itertools;
use rayon::prelude::*;

use super::edges::Face;
use super::patches::Patches;
use crate::geom::{Point, triangle};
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

/// `None` if the patch closes a space alone, or bounds nothing.
fn candidate(index: usize, vertices: &[Point], faces: &[Face], patches: &Patches) -> Option<Candidate> {
    let patch = &patches.list[index];
    let rims = Rims::new(patches.rims([index]), vertices);
    if rims.is_empty() {
        return None;
    }
    let corners =
        patch.faces.iter().map(|&face| faces[face].corners.map(|corner| vertices[corner as usize])).collect_vec();
    let points = on_skin(&corners, (2 + corners.len()).min(MOST_PROBES), |face| triangle::normal(face).norm());
    let samples = points.iter().map(|(point, _)| rims.sample_roughly(point)).collect_vec();
    let spanned: f64 = rims
        .loops()
        .iter()
        .map(|rim| {
            crate::geom::polygon::area(&rim.iter().map(|&corner| vertices[corner as usize]).collect_vec()).norm()
        })
        .sum();
    if spanned < MOST_SPANNED * patch.area && mean(samples.iter().map(Sample::leak)) < MOST_LEAK {
        return None;
    }
    let probes = points.iter().zip(&samples).map(|((point, _), sample)| (*point, sample.gradient.norm())).collect();
    Some(Candidate { patch: index, probes })
}
