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
mod probe;
mod rules;
mod sketch;
mod tree;
mod trial;

use itertools::Itertools;
use rayon::prelude::*;

pub use options::DecomposeOptions;

use crate::geom::Mesh;
use crate::job::{Measures, Subject, keep_primitives};
use crate::report::{CurvePoint, Fit, Method, SolidReport};
use crate::shape::Kind;
use crate::solid::wrap;
use crate::{Control, Error, Length, Result, limits};
use budget::Claim;
use ladder::{Ladder, Rung};
use rules::{Effort, Rules};

/// The tolerance unless one is given, and its limit as a share of the part's width, which keeps a pipe or a channel open.
const USUAL_TOLERANCE: Length = Length::Percent(2.0);
const SHARE_OF_WIDTH: f64 = 0.1;

/// The tolerance that applies to a part.
pub(crate) fn tolerance_of(mesh: &Mesh, options: &DecomposeOptions) -> Length {
    if let Some(tolerance) = options.tolerance {
        return tolerance;
    }
    let Some(principal) = crate::geom::pca::Principal::of_surface(mesh) else { return USUAL_TOLERANCE };
    let along_axes = crate::geom::Aabb::around(mesh.vertices().iter().map(|point| principal.axes.tr_mul(point)));
    let sides = along_axes.extents();
    let width = sides.sum() - sides.min() - sides.max();
    let size = mesh.bounds().size();
    Length::Units(USUAL_TOLERANCE.on(size).min(SHARE_OF_WIDTH * width).max(limits::FINEST_TOLERANCE * size))
}

/// The search of one part.
pub(crate) struct Decomposer<'a> {
    subject: &'a Subject<'a>,
    options: &'a DecomposeOptions,
    /// In the file's units.
    tolerance: f64,
    ladder: Ladder<'a>,
}

impl<'a> Decomposer<'a> {
    fn new(subject: &'a Subject<'a>, options: &'a DecomposeOptions, control: &'a Control) -> Result<Self> {
        let part = subject.part;
        let asked = subject.tolerance.unwrap_or(USUAL_TOLERANCE);
        let tolerance = subject.local_tolerance(asked).max(limits::FINEST_TOLERANCE);
        // The solid lies within the hull of the mesh, so that needs no points from across holes.
        let poses = [&part.mesh, &part.other_poses].into_iter().flat_map(Mesh::vertices);
        let points = poses.map(|point| subject.units.to_local(point)).collect_vec();
        let whole = wrap::solid_hull(&points, rules::thickness(tolerance), 0.0)
            .ok_or_else(|| Error::Invalid(format!("part `{}` has no points", part.name)))?;
        let rules = Rules {
            solid: &subject.solid,
            islands: Vec::new(),
            skin_area: subject.solid.area(),
            has_sheets: subject.body.shell.sheets > 0 || !part.other_poses.vertices().is_empty(),
            tolerance,
            margin: subject.local_length(options.margin),
            most_vertices: options.max_vertices,
            rests: floors::rests(&whole, &subject.solid),
            effort: Effort::new(options.effort),
            control,
            task: control.task(),
        };
        let body = part.other_poses.vertices().is_empty().then_some(&subject.body);
        let has_flights = options.curve || options.max_hulls.or(options.budget).is_some();
        let ladder = Ladder::new(whole, body, has_flights, rules);
        Ok(Self { subject, options, tolerance: asked.on(part.mesh.bounds().size()), ladder })
    }

    fn rung(&mut self, count: usize) -> Result<Rung> {
        self.ladder.rung(count).map_err(|error| match error {
            Error::Invalid(cause) => Error::Invalid(format!("part `{}`: {cause}", self.subject.part.name)),
            other => other,
        })
    }

    fn measure(&self, rung: &Rung, solid: Option<&SolidReport>) -> Measures {
        self.subject.measure(&rung.shapes, rung.protrusion, solid)
    }

    fn into_fit(mut self, rung: &Rung, solid: Option<&SolidReport>) -> Result<Fit> {
        let (measures, stages) = (self.measure(rung, solid), self.ladder.stages.clone());
        let margin = self.ladder.rules.margin;
        let mut fit = self.subject.fit_of(Kind::Hull, Method::Decompose, &rung.shapes, stages, margin, measures);
        fit.tolerance = Some(self.tolerance);
        if self.options.curve {
            for count in CurvePoint::counts_below(rung.shapes.len()) {
                let fewer = self.rung(count)?;
                fit.curve.push(self.subject.curve_point(fewer.shapes.len(), &self.measure(&fewer, solid)));
            }
            fit.curve.push(self.subject.curve_point(rung.shapes.len(), &measures));
            fit.curve.dedup_by_key(|point| point.count);
        }
        Ok(fit)
    }
}

/// A link's own primitives, if it is made of at most `most` of them.
fn kept(subject: &Subject, options: &DecomposeOptions, most: usize) -> Option<Fit> {
    let mut kept = keep_primitives(subject.part, &[Kind::Mixed]).filter(|kept| kept.shapes.len() <= most)?;
    kept.add_margin(subject.local_length(options.margin) * subject.units.scale);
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
    let mut spare = crate::job::spare_of(budget, subjects.len())?;
    let most = options.max_hulls.unwrap_or(limits::HULLS);
    let keep = |subject| kept(subject, options, most.min(spare + 1)).inspect(|kept| spare -= kept.shapes.len() - 1);
    let kept = subjects.iter().map(keep).collect_vec();
    let open = subjects.iter().zip(&kept).filter(|(_, kept)| kept.is_none()).map(|(subject, _)| subject).collect_vec();
    let mut decomposers: Vec<_> =
        open.into_par_iter().map(|subject| Decomposer::new(subject, options, control)).collect::<Result<_>>()?;

    let mut claims = decomposers
        .iter_mut()
        .map(|own| Claim::new(&mut own.ladder, own.subject.units.volume_to_file(1.0)))
        .collect_vec();
    let shared = spare + claims.len();
    let counts = budget::share(&mut claims, shared, most)?;

    let mut searches = decomposers.into_iter().zip(counts);
    let parts = kept.into_iter().map(|kept| kept.map_or_else(|| Err(searches.next()), Ok)).collect_vec();
    let finish = |(subject, part): (&Subject, std::result::Result<Fit, Option<(Decomposer, usize)>>)| {
        let solid = subject.report();
        let (mut decomposer, count) = match part {
            Ok(kept) => {
                drop(control.task());
                return Ok((kept, solid));
            }
            Err(search) => search.expect("a search for each part that is not kept"),
        };
        let rung = decomposer.rung(count)?;
        Ok((decomposer.into_fit(&rung, solid.as_ref())?, solid))
    };
    subjects.par_iter().zip(parts).with_max_len(1).map(finish).collect()
}
