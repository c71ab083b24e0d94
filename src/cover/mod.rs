//! Several primitives that together cover a solid.

mod arrange;
mod budget;
mod certify;
mod exposure;
mod gauge;
mod rejection;
mod samples;

use rayon::prelude::*;

use arrange::{Arranger, Round};
pub use rejection::FalseCollisions;
pub(crate) use rejection::false_collisions;
use samples::Samples;

use crate::descent::Descent;
use crate::fit::{
    CurvePoint, Fit, FitOptions, Method, Stage, StartTrace, Subject, Trace, fit_parts, keep_primitives, timed,
};
use crate::geom::cloud::Cloud;
use crate::scene::Part;
use crate::shape::{Kind, Shape, union_volume};
use crate::solid::{protrusion, protrusion_within};
use crate::{Result, limits};

/// Samples of the solid: this many, and more for each shape.
const SAMPLES: [usize; 2] = [3000, 250];
/// Where a tolerance alone stops adding shapes.
const MOST_FOR_TOLERANCE: usize = 512;

/// One cover of each kind for each part.
pub(crate) fn cover_parts(
    parts: &[&Part],
    clouds: &[Cloud],
    options: &FitOptions,
    control: &crate::Control,
) -> Result<Vec<Vec<Fit>>> {
    let descent = options.descent(control)?;
    let single =
        FitOptions { shape: options.primitive_kinds(), descent: options.descent.clone(), ..FitOptions::default() };
    let subjects =
        || parts.par_iter().zip(clouds).map(|(part, cloud)| Subject::new(part, cloud.units)).collect::<Vec<_>>();
    let (singles, subjects) = rayon::join(|| fit_parts(parts, clouds, &single, control), subjects);
    let singles = singles?;
    let mut fits = vec![Vec::new(); parts.len()];
    for kind in options.kinds() {
        let cover = |(subject, singles)| Coverer { subject, singles, kind, options, descent: &descent };
        let coverers: Vec<Coverer> = subjects.iter().zip(singles.iter().map(Vec::as_slice)).map(cover).collect();
        let counts = match options.budget {
            Some(budget) => budget::share(&coverers, budget)?.into_iter().map(Some).collect(),
            None => vec![options.count; parts.len()],
        };
        let found = coverers.par_iter().zip(counts).with_max_len(1).map(|(coverer, count)| coverer.fit(count));
        fits.iter_mut().zip(found.collect::<Result<Vec<_>>>()?).for_each(|(fits, fit)| fits.push(fit));
    }
    Ok(fits)
}

/// Covers one part with one kind of shape.
struct Coverer<'a> {
    subject: &'a Subject<'a>,
    /// The part's proven single fits.
    singles: &'a [Fit],
    kind: Kind,
    options: &'a FitOptions,
    descent: &'a Descent,
}

/// Shapes in local coordinates that are proven to cover the solid.
#[derive(Clone)]
struct Cover {
    shapes: Vec<Shape>,
    volume: f64,
    /// With local volumes.
    stages: Vec<Stage>,
    trace: Option<Trace>,
}

impl Coverer<'_> {
    /// The link's own primitives, if they suit and are few enough.
    fn kept(&self, most: usize) -> Option<Fit> {
        keep_primitives(self.subject.part, &[self.kind]).filter(|kept| kept.shapes.len() <= most)
    }

    fn fit(&self, count: Option<usize>) -> Result<Fit> {
        let began = std::time::Instant::now();
        let kept = self.kept(count.unwrap_or(usize::MAX));
        let mut cover = match (&kept, self.options.tolerance) {
            (Some(kept), _) => self.adopt(kept),
            (None, Some(tolerance)) => {
                self.within(self.subject.local_length(tolerance), count.unwrap_or(MOST_FOR_TOLERANCE))?
            }
            (None, None) => self.with_count(count.unwrap_or(1), self.options.effort)?,
        };
        let curve = if self.options.curve { self.curve(&mut cover, kept.is_some())? } else { Vec::new() };
        let mut fit =
            self.subject.fit_of(self.kind, Method::Adam, &cover.shapes, cover.stages, self.options.margin, None);
        if let Some(kept) = kept.filter(|_| self.options.margin.on(1.0) == 0.0) {
            (fit.method, fit.shapes) = (kept.method, kept.shapes);
        }
        let seconds = fit.seconds.max(began.elapsed().as_secs_f64());
        Ok(Fit { seed: Some(self.options.descent.seed), seconds, trace: cover.trace, curve, ..fit })
    }

    /// Covers of 1, 2, 3, 4, 6, 8, 12 … shapes up to the size of `last`, measured. One that is no better than a smaller one gives way to it.
    fn curve(&self, last: &mut Cover, is_fixed: bool) -> Result<Vec<CurvePoint>> {
        let counts = std::iter::successors(Some(1usize), |&count| Some(count + (1 << count.ilog2().saturating_sub(1))));
        let counts: Vec<usize> = counts.take_while(|&count| count < last.shapes.len() && !is_fixed).collect();
        let mut covers = counts
            .into_par_iter()
            .map(|count| self.with_count(count, self.options.effort))
            .collect::<Result<Vec<_>>>()?;
        covers.push(last.clone());
        covers.dedup_by(|later, earlier| later.volume >= earlier.volume && self.options.tolerance.is_none());
        *last = covers[covers.len() - 1].clone();
        let measure = |Cover { shapes, .. }: &Cover| CurvePoint {
            count: shapes.len(),
            excess_volume: self.subject.excess_volume(shapes),
            protrusion: protrusion(shapes, &self.subject.solid) * self.subject.units.scale,
        };
        Ok(covers.par_iter().map(measure).collect())
    }

    /// A fit that encloses already.
    fn adopt(&self, fit: &Fit) -> Cover {
        let shapes: Vec<Shape> = fit.shapes.iter().map(|shape| self.subject.to_local(shape)).collect();
        let volume = union_volume(&shapes);
        Cover { shapes, volume, stages: vec![Stage::new("single", volume, fit.seconds)], trace: None }
    }

    fn single(&self) -> Option<Cover> {
        let suits = |fit: &&Fit| fit.shapes.len() == 1 && (self.kind == Kind::Mixed || fit.kind == self.kind);
        self.singles.iter().filter(suits).min_by(|a, b| a.volume.total_cmp(&b.volume)).map(|fit| self.adopt(fit))
    }

    /// The best cover found with at most `count` shapes.
    fn with_count(&self, count: usize, effort: f64) -> Result<Cover> {
        let single = self.single();
        if let Some(single) = single.clone().filter(|single| count == 1 || single.volume < 1e-9) {
            return Ok(single);
        }
        let solid = &self.subject.solid;
        let (samples, sampling_seconds) = timed(|| Samples::new(solid, SAMPLES[0] + SAMPLES[1] * count));
        let starts = (2.0 * effort.sqrt()).round().max(1.0) as usize;
        self.descent.control.plan(starts);
        let start = |index: usize| {
            let rng = fastrand::Rng::with_seed(self.options.descent.seed.wrapping_mul(1009).wrapping_add(index as u64));
            let arranger = Arranger {
                solid,
                samples: samples.clone(),
                descent: self.descent,
                kind: self.kind,
                rng,
                history: Vec::new(),
            };
            self.run(arranger, count, 2.0 * effort / starts as f64).inspect(|_| self.descent.control.advance(1))
        };
        let (covers, traces): (Vec<Cover>, Vec<_>) =
            (0..starts).into_par_iter().with_max_len(1).map(start).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let winner = (0..covers.len()).min_by(|&a, &b| covers[a].volume.total_cmp(&covers[b].volume)).unwrap_or(0);
        let mut cover = covers[winner].clone();
        cover.stages[0].seconds += sampling_seconds;
        cover.trace = traces.into_iter().flatten().reduce(|mut all: Trace, one| {
            all.starts.extend(one.starts);
            Trace { winner, ..all }
        });
        // More shapes have to earn their place.
        Ok(match single.filter(|single| single.volume <= 1.002 * cover.volume) {
            Some(single) => Cover { stages: [cover.stages, single.stages].concat(), trace: cover.trace, ..single },
            None => cover,
        })
    }

    /// One start: seed, descend, try relocations, settle, prove.
    fn run(&self, mut arranger: Arranger, count: usize, length: f64) -> Result<(Cover, Option<Trace>)> {
        let steps = |share: f64| ((self.options.descent.steps as f64 * share * length.sqrt()).round() as usize).max(1);
        let opening = Round { steps: steps(2.0), rate: 1.0, give: [0.15, 0.03] };
        let trial = Round { steps: steps(1.0), rate: 0.6, give: [0.08, 0.03] };
        let settling = Round { steps: steps(2.0), rate: 0.12, give: [0.03, 0.004] };

        let (mut shapes, seconds) = timed(|| arranger.seed(count));
        let mut stages = vec![Stage::new("seed", arranger.covering_volume(&shapes), seconds)];
        let (volume, seconds) = timed(|| {
            let mut best = arranger.descend(&mut shapes, opening)?;
            for _ in 0..(4.0 * length.sqrt()).round() as usize {
                let mut moved = shapes.clone();
                let moves = arranger.rng.usize(1..=count.div_ceil(8));
                arranger.relocate(&mut moved, count, moves);
                let volume = arranger.descend(&mut moved, trial)?;
                if volume < best {
                    (best, shapes) = (volume, moved);
                }
            }
            arranger.descend(&mut shapes, settling)
        });
        stages.push(Stage::new("adam", volume?, seconds));
        let (proven, seconds) = timed(|| {
            arranger.grow_to_samples(&mut shapes);
            certify::certify(&mut shapes, arranger.solid, &self.descent.control)
        });
        proven?;
        let volume = exposure::volume(&exposure::exposed(&shapes, &gauge::gauges(&shapes), 2048, 0.0));
        stages.push(Stage::new("cover", volume, seconds));
        Ok((Cover { shapes, volume, stages, trace: None }, self.descent.trace.then(|| self.trace(arranger))))
    }

    /// The rounds of one start, end to end.
    fn trace(&self, arranger: Arranger) -> Trace {
        let to_file = |volume: f64| self.subject.units.volume_to_file(volume);
        let mut start = StartTrace {
            origin: "k-means".into(),
            cost: Vec::new(),
            volume: Vec::new(),
            gradient_norm: Vec::new(),
            axis: Vec::new(),
        };
        let (mut seconds, mut learning_rate) = (Vec::<f64>::new(), Vec::new());
        for (outcome, volumes) in arranger.history {
            let (before, steps) = (seconds.last().copied().unwrap_or(0.0), &outcome.runs[0][0].history);
            seconds.extend(outcome.seconds.iter().map(|elapsed| before + elapsed));
            learning_rate.extend(outcome.learning_rates);
            start.cost.extend(steps.iter().map(|step| to_file(step.cost)));
            start.gradient_norm.extend(steps.iter().map(|step| step.gradient_norm));
            start.volume.extend(volumes.into_iter().map(to_file));
        }
        Trace { seconds, learning_rate, winner: 0, welzl_volume: None, starts: vec![start] }
    }

    /// Few shapes that protrude no more than `tolerance`, or `most` shapes if that many do not manage it.
    fn within(&self, tolerance: f64, most: usize) -> Result<Cover> {
        let solid = &self.subject.solid;
        let holds =
            |cover: &Cover| cover.shapes.par_iter().all(|shape| protrusion_within(shape, solid, tolerance).is_ok());
        let (mut failed, mut count) = (0, 1);
        let mut found = loop {
            let cover = self.with_count(count, self.options.effort)?;
            if holds(&cover) {
                break cover;
            }
            if count >= most {
                let reached = protrusion(&cover.shapes, solid) * self.subject.units.scale;
                let part = &self.subject.part.name;
                let missed = || {
                    crate::Error::Invalid(format!(
                        "part `{part}`: {most} × {} still protrude {reached:.3e}; raise `--tolerance`, or give `--count`",
                        self.kind
                    ))
                };
                return if self.options.count.or(self.options.budget).is_some() { Ok(cover) } else { Err(missed()) };
            }
            // Protrusion falls about as the count grows, or more slowly.
            let factor = (protrusion(&cover.shapes, solid) / tolerance).clamp(1.3, 4.0);
            (failed, count) = (count, ((count as f64 * factor).ceil() as usize).min(most.min(limits::SHAPES)));
        };
        while found.shapes.len() > failed + 1 + failed / 10 {
            let count = (failed + found.shapes.len()) / 2;
            match self.with_count(count, self.options.effort)? {
                cover if holds(&cover) => found = cover,
                _ => failed = count,
            }
        }
        Ok(found)
    }
}
