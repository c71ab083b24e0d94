//! Convex decomposition: cut the solid into pieces, join them into fewer hulls, and slide the borders between those.

mod border;
mod budget;
mod chords;
mod chunk;
mod cut;
mod fewest;
mod finish;
mod flight;
mod floors;
mod group;
mod join;
mod keep_out;
mod ladder;
mod options;
mod part;
mod probe;
mod rests;
mod rules;
mod sketch;
mod tree;
mod trial;

use itertools::Itertools;
use rayon::prelude::*;

pub use options::DecomposeOptions;
pub(crate) use part::tolerance_of;

use crate::job::{Subject, keep_primitives, spare_of};
use crate::report::{Fit, SolidReport};
use crate::shape::Kind;
use crate::{Control, Result, limits};
use part::Decomposer;

/// A link's own primitives, if it is made of at most `most` of them.
fn kept(subject: &Subject, options: &DecomposeOptions, most: usize) -> Option<Fit> {
    let mut kept = keep_primitives(subject.part, &[Kind::Mixed]).filter(|kept| kept.shapes.len() <= most)?;
    kept.add_margin(subject.local_length(options.margin) * subject.units.scale, None);
    Some(kept)
}

/// With no budget.
pub(crate) fn decompose_part(
    subject: &Subject,
    options: &DecomposeOptions,
    control: &Control,
) -> Result<(Fit, Option<SolidReport>)> {
    let most = options.max_hulls.unwrap_or(usize::MAX);
    if let Some(kept) = kept(subject, options, most) {
        drop(control.task());
        return Ok((kept, subject.report()));
    }
    let search = || {
        let mut decomposer = Decomposer::new(subject, options, control)?;
        decomposer.rung(most).map(|rung| (decomposer, rung))
    };
    let (found, solid) = rayon::join(search, || subject.report());
    let (decomposer, rung) = found?;
    Ok((decomposer.into_fit(&rung, solid.as_ref())?, solid))
}

/// The parts of one scene, which share `budget` hulls.
pub(crate) fn decompose_scene(
    subjects: &[Subject],
    budget: usize,
    options: &DecomposeOptions,
    control: &Control,
) -> Result<Vec<(Fit, Option<SolidReport>)>> {
    let mut spare = spare_of(budget, subjects.len())?;
    let most = options.max_hulls.unwrap_or(limits::HULLS);
    let keep = |subject| kept(subject, options, most.min(spare + 1)).inspect(|kept| spare -= kept.shapes.len() - 1);
    let mut fits = subjects.iter().map(keep).collect_vec();
    let open = fits.iter().positions(Option::is_none).collect_vec();
    for _ in open.len()..subjects.len() {
        drop(control.task());
    }

    let begin = |&part: &usize| Decomposer::new(&subjects[part], options, control);
    let mut decomposers: Vec<_> = open.par_iter().map(begin).collect::<Result<_>>()?;
    let mut claims = decomposers.iter_mut().map(Decomposer::claim).collect_vec();
    let counts = budget::share(&mut claims, spare + open.len(), most)?;

    let solids: Vec<_> = subjects.par_iter().map(Subject::report).collect();
    let finish = |(mut decomposer, count, &part): (Decomposer, usize, &usize)| {
        let rung = decomposer.rung(count)?;
        decomposer.into_fit(&rung, solids[part].as_ref())
    };
    let found: Vec<Fit> =
        (decomposers, counts, &open).into_par_iter().with_max_len(1).map(finish).collect::<Result<_>>()?;
    for (part, fit) in open.into_iter().zip(found) {
        fits[part] = Some(fit);
    }
    Ok(fits.into_iter().flatten().zip(solids).collect())
}
