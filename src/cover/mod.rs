//! Several primitives that together cover a solid.

mod arrange;
mod budget;
mod certify;
mod exposure;
mod gauge;
mod history;
mod ladder;
mod overhang;
mod samples;

use std::ops::Range;

use rayon::prelude::*;

use ladder::{Cover, Ladder, next_count};

use crate::control::Task;
use crate::descent::Descent;
use crate::fit::{FitOptions, fit_clouds};
use crate::geom::cloud::Cloud;
use crate::job::{Subject, keep_primitives};
use crate::report::{CurvePoint, Fit, Method};
use crate::shape::{Kind, SEGMENTS, Shape};
use crate::solid::{Bracket, protrusion, protrusion_within};
use crate::{Control, Error, Result, limits};

/// Where a tolerance alone stops adding shapes.
const MOST_FOR_TOLERANCE: usize = 512;

/// The most of a tolerance that is left for facets. Less would need finer meshes, and more would need more shapes.
const MOST_FOR_FACETS: f64 = 0.03;

/// For the progress bar: the share of a cover's time before its proof, and the count at which a climb with no
/// known end is shown as half done.
const CLIMBING_SHARE: f64 = 0.8;
const USUAL_COUNT: f64 = 16.0;

/// For each cloud, the proven single fits that its covers start from.
pub(crate) fn single_fits(clouds: &[Cloud], options: &FitOptions, control: &Control) -> Result<Vec<Vec<Fit>>> {
    let single = FitOptions { descent: options.descent.clone(), ..FitOptions::default() };
    fit_clouds(clouds, &options.primitive_kinds(), &single, &single.descent(&control.unplanned())?)
}

/// One cover of each kind for each part of a scene.
pub(crate) fn cover_parts(
    subjects: &[Subject],
    singles: &[Vec<Fit>],
    options: &FitOptions,
    control: &Control,
) -> Result<Vec<Vec<Fit>>> {
    let descent = options.descent(control)?;
    let mut fits = vec![Vec::new(); subjects.len()];
    for kind in options.kinds() {
        // A link keeps its own primitives if they suit, and while the count and the budget allow.
        let mut spare = options.budget.map_or(usize::MAX, |budget| budget.saturating_sub(subjects.len()));
        let mut keep = |subject: &Subject| {
            let most = options.count.unwrap_or(usize::MAX).min(spare.saturating_add(1));
            keep_primitives(subject.part, &[kind])
                .filter(|kept| kept.shapes.len() <= most)
                .inspect(|kept| spare -= kept.shapes.len() - 1)
        };
        let kept: Vec<Option<Fit>> = subjects.iter().map(&mut keep).collect();
        let mut coverers: Vec<Coverer> = (subjects, singles, kept)
            .into_par_iter()
            .map(|(subject, singles, kept)| Coverer::new(subject, singles, kept, kind, options, &descent))
            .collect::<Result<_>>()?;
        if let Some(budget) = options.budget {
            budget::share(&mut coverers, budget)?;
        }
        let finish = |mut coverer: Coverer| {
            if options.budget.is_none() {
                coverer.climb_to(coverer.most())?;
            }
            coverer.into_fit()
        };
        let found = coverers.into_par_iter().with_max_len(1).map(finish);
        fits.iter_mut().zip(found.collect::<Result<Vec<_>>>()?).for_each(|(fits, fit)| fits.push(fit));
    }
    Ok(fits)
}

/// Covers one part with one kind of shape.
struct Coverer<'a> {
    subject: &'a Subject<'a>,
    kind: Kind,
    options: &'a FitOptions,
    task: Task<'a>,
    ladder: Ladder<'a>,
    /// The link's own primitives, if they are the answer.
    kept: Option<Fit>,
    /// The first rung that meets the tolerance.
    within: Option<Cover>,
}

impl<'a> Coverer<'a> {
    /// `singles` are the part's proven single fits.
    fn new(
        subject: &'a Subject<'a>,
        singles: &[Fit],
        kept: Option<Fit>,
        kind: Kind,
        options: &'a FitOptions,
        descent: &'a Descent,
    ) -> Result<Self> {
        let suits = |fit: &&Fit| kind == Kind::Mixed || fit.kind == kind;
        let single = || singles.iter().filter(suits).min_by(|a, b| a.volume.total_cmp(&b.volume));
        let first = kept.as_ref().or_else(single).expect("a single fit of each kind");
        let shapes = first.shapes.iter().map(|shape| subject.to_local(shape)).collect();
        let ladder = Ladder::new(subject, kind, options, descent, shapes, first.seconds);
        let mut coverer = Self { subject, kind, options, task: descent.control.task(), ladder, kept, within: None };
        coverer.test_tolerance(0..1).map(|()| coverer)
    }

    fn most(&self) -> usize {
        let FitOptions { count, budget, .. } = self.options;
        count.unwrap_or(if budget.is_some() { limits::SHAPES } else { MOST_FOR_TOLERANCE })
    }

    /// How far `shapes` may protrude, in local units. Room is left for the facets of a round shape written as a mesh.
    fn tolerance(&self, shapes: &[Shape]) -> Option<f64> {
        let tolerance = self.subject.local_tolerance(self.options.tolerance?);
        let facets = shapes.iter().map(|shape| shape.facet_reach(SEGMENTS)).fold(0.0, f64::max);
        Some(tolerance - facets.min(MOST_FOR_FACETS * tolerance))
    }

    /// False if no tolerance is given.
    fn meets_tolerance(&self, shapes: &[Shape]) -> bool {
        self.tolerance(shapes).is_some_and(|tolerance| {
            shapes.par_iter().all(|shape| protrusion_within(shape, &self.subject.solid, tolerance).is_ok())
        })
    }

    /// The proof only grows shapes, so it is spared those that protrude too far already.
    fn test_tolerance(&mut self, rungs: Range<usize>) -> Result<()> {
        for rung in rungs {
            if self.within.is_none() && self.meets_tolerance(self.ladder.draft(rung)) {
                self.within = Some(self.ladder.cover(rung)?).filter(|cover| self.meets_tolerance(&cover.shapes));
            }
        }
        Ok(())
    }

    /// Whether more shapes are both allowed and wanted.
    fn can_climb(&self) -> bool {
        let is_done = self.within.is_some() || self.options.tolerance.is_none() && self.ladder.is_exact();
        self.kept.is_none() && !is_done && next_count(self.ladder.count()) <= self.most()
    }

    fn climb_to(&mut self, most: usize) -> Result<()> {
        while self.can_climb() && next_count(self.ladder.count()) <= most {
            let rungs = self.ladder.climb(most)?;
            self.test_tolerance(rungs)?;
            let count = self.ladder.count() as f64;
            // A tolerance or a budget ends the climb at a count that is not known beforehand.
            let expected = self.options.count.map_or(count + USUAL_COUNT, |most| most as f64);
            self.task.reach(CLIMBING_SHARE * count / expected);
        }
        Ok(())
    }

    fn into_fit(mut self) -> Result<Fit> {
        let FitOptions { count, budget, margin, .. } = *self.options;
        let is_missed = self.within.is_none() && self.kept.is_none() && count.or(budget).is_none();
        let known = self.within.as_ref().and_then(|cover| self.tolerance(&cover.shapes));
        let cover = self.within.take().map_or_else(|| self.ladder.best(usize::MAX), Ok)?;
        if is_missed {
            let reached = protrusion(&cover.shapes, &self.subject.solid) * self.subject.units.scale;
            return Err(Error::Invalid(format!(
                "part `{}`: {MOST_FOR_TOLERANCE} × {} still protrude {reached:.3e}; raise `--tolerance`, or give `--count`",
                self.subject.part.name, self.kind
            )));
        }
        let curve = if self.options.curve { self.curve(&cover)? } else { Vec::new() };
        let margin = self.subject.local_length(margin);
        let shapes: Vec<Shape> = cover.shapes.iter().map(|shape| shape.grown(margin)).collect();
        let known = known.filter(|_| margin == 0.0).unwrap_or(f64::INFINITY);
        let measures = self.subject.measure(&shapes, Bracket { known, ..Bracket::default() }, None);
        let mut fit =
            self.subject.fit_of(self.kind, Method::Adam, &shapes, self.ladder.stages(&cover), margin, measures);
        if let Some(kept) = self.kept.filter(|_| margin == 0.0) {
            (fit.method, fit.shapes) = (kept.method, kept.shapes);
        }
        Ok(Fit { seed: Some(self.options.descent.seed), trace: self.ladder.trace(), curve, ..fit })
    }

    /// What smaller counts give, and then `last`.
    fn curve(&mut self, last: &Cover) -> Result<Vec<CurvePoint>> {
        let counts = CurvePoint::counts_below(last.shapes.len()).filter(|_| self.kept.is_none());
        let mut covers = counts.map(|count| self.ladder.best(count)).collect::<Result<Vec<_>>>()?;
        covers.push(last.clone());
        covers.dedup_by(|later, earlier| later.shapes == earlier.shapes);
        let units = self.subject.units;
        let measure = |Cover { shapes, volumes, .. }: &Cover| CurvePoint {
            count: shapes.len(),
            excess_volume: units.volume_to_file(volumes[1]),
            protrusion: protrusion(shapes, &self.subject.solid) * units.scale,
        };
        Ok(covers.par_iter().map(measure).collect())
    }
}
