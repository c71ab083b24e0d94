//! The covers of one part with one kind of shape, or one mixture.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::around::Maker;
use super::draft::drafts;
use super::ladder::Ladder;
use super::proven::{Cover, with_margin};
use super::rules::Rules;
use super::structure::patches;
use crate::control::Task;
use crate::descent::Descent;
use crate::fit::FitOptions;
use crate::geom::{Keyed, Point};
use crate::report::{CurvePoint, Fit, Method};
use crate::shape::{Kind, Primitive, SEGMENTS, Shape};
use crate::solid::{Bracket, protrusion, protrusion_within};
use crate::{Error, Result, limits};

/// Where a tolerance alone stops adding shapes.
const MOST_FOR_TOLERANCE: usize = 512;
/// The most of a tolerance that is left for facets. Less would need finer meshes, and more would need more shapes.
const MOST_FOR_FACETS: f64 = 0.03;
/// For the progress bar: the share of a cover's time before its proof, and the count at which a climb with no
/// known end is shown as half done.
const CLIMBING_SHARE: f64 = 0.8;
const USUAL_COUNT: f64 = 16.0;

/// A part's proven single shape of one kind, in local coordinates, and the seconds that it took.
pub struct Single {
    pub shape: Shape,
    pub seconds: f64,
}

pub struct Coverer<'a> {
    rules: &'a Rules<'a>,
    kind: Kind,
    kinds: &'a [Primitive],
    task: Task<'a>,
    /// A mixture also has one for each kind alone, so it is never worse than those.
    ladders: Vec<Ladder<'a>>,
    /// The fewest shapes that meet the tolerance, and their ladder.
    within: Option<(Cover, usize)>,
    /// The shapes that it may have.
    pub count: usize,
}

/// The most shapes that a part may get.
pub fn most(options: &FitOptions) -> usize {
    options.count.unwrap_or(if options.budget.is_some() { limits::SHAPES } else { MOST_FOR_TOLERANCE })
}

/// Climbs every ladder until it reaches its coverer's count, or needs no more shapes.
/// Parts that take the same step do so together.
pub fn climb(coverers: &mut [Coverer], descent: &Descent) -> Result<()> {
    loop {
        let mut alike = BTreeMap::<[usize; 3], Vec<&mut Ladder>>::new();
        for coverer in coverers.iter_mut() {
            let wanted = coverer.ladders.iter().map(|ladder| coverer.wants_rung(ladder)).collect_vec();
            for (kinds, ladder) in coverer.ladders.iter_mut().enumerate().filter(|(index, _)| wanted[*index]) {
                alike.entry([kinds, ladder.top().count, ladder.next_count()]).or_default().push(ladder);
            }
        }
        if alike.is_empty() {
            return Ok(());
        }
        let alike = alike.into_iter().collect_vec().into_par_iter().with_max_len(1);
        alike.try_for_each(|([.., count], ladders)| add_rungs(ladders, count, descent))?;
        coverers.par_iter_mut().with_max_len(1).try_for_each(Coverer::review)?;
    }
}

fn add_rungs(mut ladders: Vec<&mut Ladder>, count: usize, descent: &Descent) -> Result<()> {
    let began = std::time::Instant::now();
    let made = drafts(ladders.par_iter_mut().map(|ladder| ladder.order_next()).collect(), count, descent)?;
    for (ladder, draft) in ladders.into_iter().zip(made) {
        ladder.add(draft, began.elapsed().as_secs_f64());
    }
    Ok(())
}

impl<'a> Coverer<'a> {
    /// `singles` has one of each of `kinds`.
    pub fn new(
        rules: &'a Rules<'a>,
        kind: Kind,
        kinds: &'a [Primitive],
        singles: &[Single],
        descent: &'a Descent,
    ) -> Result<Self> {
        // A kind that cannot stand on the floor is no rival to a mixture that does.
        let stands = |kind: &[Primitive]| kind[0].can_stand() || rules.floor_for(kinds).is_none();
        let alone = kinds.chunks(1).filter(|kind| kinds.len() > 1 && stands(kind));
        let most = most(rules.options);
        let ladder = |kinds: &'a [Primitive]| {
            let suitable = singles.iter().filter(|single| kinds.contains(&single.shape.primitive()));
            let single =
                suitable.min_by_key(|single| (rules.sinks(&single.shape, kinds), Keyed(single.shape.volume(), ())));
            let single = single.expect("a single fit of each kind");
            let mut ladder = Ladder::new(Maker { rules, kinds }, descent, single.shape.clone(), single.seconds);
            if most > 1 && !ladder.is_one_shape() {
                ladder.find_structure(&patches(rules, kinds), most)?;
            }
            Ok(ladder)
        };
        let ladders =
            std::iter::once(kinds).chain(alone).collect_vec().into_par_iter().map(ladder).collect::<Result<_>>()?;
        let count = if rules.options.budget.is_some() { 1 } else { most };
        let mut coverer = Self { rules, kind, kinds, task: descent.control.task(), ladders, within: None, count };
        coverer.review().map(|()| coverer)
    }

    /// Whether shapes beyond `count` could do no good.
    pub fn is_done_at(&self, count: usize) -> bool {
        let is_exact = |ladder: &Ladder| ladder.is_one_shape() || ladder.exact(count).is_some();
        match self.rules.options.tolerance {
            Some(_) => self.within.as_ref().is_some_and(|(cover, _)| cover.shapes.len() <= count),
            None => self.ladders.iter().any(is_exact),
        }
    }

    fn wants_rung(&self, ladder: &Ladder) -> bool {
        let top = ladder.top().count;
        // Another ladder may yet meet a tolerance with fewer shapes, and a curve shows the counts below the answer.
        let needs_all = self.rules.options.curve || self.rules.tolerance.is_some();
        top < self.count && !self.is_done_at(if needs_all { top + 1 } else { self.count })
    }

    /// About the volume outside the solid, in the file's units, with one shape and on the highest rung within the count;
    /// and the count of that rung.
    pub fn excess(&self) -> ([f64; 2], usize) {
        let least =
            self.ladders.iter().map(|ladder| ladder.excess(self.count)).min_by_key(|(excess, _)| Keyed(excess[1], ()));
        let (excess, count) = least.expect("one ladder");
        (excess.map(|volume| self.rules.subject.units.volume_to_file(volume)), count)
    }

    /// How far `shapes` may protrude, in local units. Room is left for the facets of a round shape written as a mesh.
    fn tolerance(&self, shapes: &[Shape]) -> Option<f64> {
        let tolerance = self.rules.tolerance?;
        let facets = shapes.iter().map(|shape| shape.facet_reach(SEGMENTS)).fold(0.0, f64::max);
        Some(tolerance - facets.min(MOST_FOR_FACETS * tolerance))
    }

    /// A point of each of `shapes` that reaches past the tolerance.
    fn strays(&self, shapes: &[Shape]) -> Vec<Point> {
        let tolerance = self.tolerance(shapes).unwrap_or(f64::INFINITY);
        shapes.par_iter().filter_map(|shape| protrusion_within(shape, self.rules.solid, tolerance).err()).collect()
    }

    /// The top rung of a ladder if it meets the tolerance, or else its strays.
    fn top_within(&self, ladder: &Ladder) -> Result<Result<Cover, Vec<Point>>> {
        if let Some(exact) = ladder.exact(ladder.top().count).filter(|exact| self.strays(&exact.shapes).is_empty()) {
            return Ok(Ok(exact.clone()));
        }
        // The proof only grows shapes, so it is spared those that protrude too far already.
        let strays = self.strays(&ladder.top().layout.shapes());
        if !strays.is_empty() {
            return Ok(Err(strays));
        }
        let cover = ladder.prove(ladder.top())?;
        let strays = self.strays(&cover.shapes);
        Ok(if strays.is_empty() { Ok(cover) } else { Err(strays) })
    }

    /// Reports progress, and tests new rungs against the tolerance.
    fn review(&mut self) -> Result<()> {
        let count = self.ladders[0].top().count;
        // A tolerance or a budget ends the climb at a count that is not known beforehand.
        let expected = self.rules.options.count.map_or(count as f64 + USUAL_COUNT, |most| most as f64);
        self.task.reach(CLIMBING_SHARE * count as f64 / expected);
        for index in 0..self.ladders.len() {
            if self.rules.tolerance.is_none() || self.ladders[index].strays.is_some() {
                continue;
            }
            let found = self.top_within(&self.ladders[index])?;
            self.ladders[index].note_strays(found.as_ref().err().map_or(&[], Vec::as_slice));
            let fewest = self.within.as_ref().map_or(usize::MAX, |(cover, _)| cover.shapes.len());
            if let Some(cover) = found.ok().filter(|cover| cover.shapes.len() < fewest) {
                self.within = Some((cover, index));
            }
        }
        Ok(())
    }

    /// The cover of at most `count` shapes with the least excess, and its ladder. Of exact ones, the one with fewest.
    fn best(&mut self, count: usize) -> Result<(Cover, usize)> {
        let exact = self.ladders.iter().enumerate().filter_map(|(index, ladder)| Some((ladder.exact(count)?, index)));
        if let Some((cover, ladder)) = exact.min_by_key(|(cover, _)| (cover.shapes.len(), Keyed(cover.excess, ()))) {
            return Ok((cover.clone(), ladder));
        }
        let covers: Vec<Cover> = self.ladders.par_iter_mut().map(|ladder| ladder.best(count)).collect::<Result<_>>()?;
        let ladder = covers.iter().position_min_by_key(|cover| Keyed(cover.excess, ())).expect("one ladder");
        Ok((covers[ladder].clone(), ladder))
    }

    pub fn into_fit(mut self) -> Result<Fit> {
        let Rules { subject, options, .. } = *self.rules;
        let within = self.within.take().filter(|(cover, _)| cover.shapes.len() <= self.count);
        let known = within.as_ref().and_then(|(cover, _)| self.tolerance(&cover.shapes));
        let (cover, ladder) = within.map_or_else(|| self.best(self.count), Ok)?;
        if known.is_none() && options.count.or(options.budget).is_none() {
            let reached = protrusion(&cover.shapes, &subject.solid) * subject.units.scale;
            return Err(Error::Invalid(format!(
                "part `{}`: {MOST_FOR_TOLERANCE} × {} still protrude {reached:.3e}; raise `--tolerance`, or give `--count`",
                subject.part.name, self.kind
            )));
        }
        let curve = if options.curve { self.curve(&cover)? } else { Vec::new() };
        let margin = subject.local_length(options.margin);
        let shapes = self.finished(&cover);
        let known = known.filter(|_| margin <= 0.0).unwrap_or(f64::INFINITY);
        let measures =
            subject.measure_reach(&shapes, Bracket { known, ..Bracket::default() }, cover.volume, cover.excess);
        let ladder = &self.ladders[ladder];
        let fit = subject.fit_of(self.kind, Method::Adam, &shapes, ladder.stages(&cover), margin, measures);
        Ok(Fit { seed: Some(options.descent.seed), trace: ladder.trace(), curve, ..fit })
    }

    fn finished(&self, cover: &Cover) -> Vec<Shape> {
        with_margin(&cover.shapes, Maker { rules: self.rules, kinds: self.kinds })
    }

    /// What smaller counts give, and then `last`.
    fn curve(&mut self, last: &Cover) -> Result<Vec<CurvePoint>> {
        let counts = CurvePoint::counts_below(last.shapes.len());
        let mut covers = counts.map(|count| Ok(self.best(count)?.0)).collect::<Result<Vec<_>>>()?;
        covers.push(last.clone());
        covers.dedup_by(|later, earlier| later.shapes == earlier.shapes);
        let units = self.rules.subject.units;
        let measure = |cover: &Cover| CurvePoint {
            count: cover.shapes.len(),
            excess_volume: units.volume_to_file(cover.excess),
            protrusion: protrusion(&self.finished(cover), self.rules.solid) * units.scale,
        };
        Ok(covers.par_iter().map(measure).collect())
    }
}
