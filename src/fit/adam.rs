//! The default method: Adam on batches of parts, then each part's polish and proof.

use rayon::prelude::*;

use super::FitOptions;
use super::align::aligned;
use super::analytic::{pca_shape, welzl};
use super::flat::zero_volume_shape;
use super::polish::{FINE, descend, polish, smaller};
use super::proof::{Aim, Proven, prove};
use super::seeds::Seeds;
use crate::descent::{Descent, Outcome, Run, Step, costs};
use crate::geom::cloud::Cloud;
use crate::job::enclose::enclose;
use crate::job::timed;
use crate::report::{Fit, Method, Stage, StartTrace, Stop, Trace};
use crate::shape::{Floor, Primitive, Shape};
use crate::{Control, Result};

/// Adam's best few runs are polished: the order of close ones often changes on the way down.
const POLISHED_RUNS: usize = 4;
/// Enough to rank them before one is finished.
const COARSE: f64 = 1e-4;
/// Of the gap. The search does not look for gains much smaller than this.
const SHARE_FOR_ALIGNING: f64 = 0.25;

/// One fit of each of `kinds` for each cloud. Either all clouds have a floor, and get upright shapes, or none has.
pub fn fit_clouds(
    clouds: &[(&Cloud, Option<Floor>)],
    kinds: &[Primitive],
    options: &FitOptions,
    descent: &Descent,
) -> Result<Vec<Vec<Fit>>> {
    let seeds: Vec<Seeds> = clouds
        .par_iter()
        .map(|(cloud, floor)| Seeds::new(cloud, floor.map(|floor| floor.up), kinds, options))
        .collect();
    let batches: Vec<_> = itertools::iproduct!(kinds, seeds.chunks(options.descent.backend.batch_size())).collect();
    let found = batches.into_par_iter().with_max_len(1).map(|(&kind, batch)| fit_batch(batch, kind, options, descent));
    let mut fits: Vec<Vec<Fit>> = vec![Vec::new(); clouds.len()];
    for (index, fit) in found.collect::<Result<Vec<_>>>()?.into_iter().flatten().enumerate() {
        fits[index % clouds.len()].push(fit);
    }
    Ok(fits)
}

fn fit_batch(batch: &[Seeds], kind: Primitive, options: &FitOptions, descent: &Descent) -> Result<Vec<Fit>> {
    let (descended, seconds) = timed(|| {
        let (problems, origins): (Vec<_>, Vec<_>) =
            batch.iter().map(|seeds| seeds.problem(kind, &options.descent)).unzip();
        costs::descend(descent, kind, batch[0].up.is_some(), &problems).map(|outcome| (outcome, origins))
    });
    let (outcome, origins) = descended?;
    let finish = |(part, seeds): (usize, &Seeds)| {
        let _task = descent.control.task();
        let mut progress = Progress::from_pca(seeds, kind);
        let runs = &outcome.runs[part];
        let (ranked, ranking_seconds) = timed(|| rank(seeds, kind, runs));
        progress.reach("adam", ranked[0].1.clone(), seconds / batch.len() as f64 + seeds.seconds[2] + ranking_seconds);
        let trace = options.trace.then(|| trace(seeds, kind, &outcome, runs, &origins[part], ranked[0].0));
        let fit =
            if options.no_refine { progress.into_fit() } else { progress.refine(ranked, options, &descent.control)? };
        Ok(Fit { trace, seed: Some(options.descent.seed), ..fit })
    };
    batch.par_iter().enumerate().map(finish).collect()
}

/// Each run's index and best pose, sized to enclose, from the smallest up.
fn rank(seeds: &Seeds, kind: Primitive, runs: &[Run]) -> Vec<(usize, Shape)> {
    let sized = runs.iter().map(|run| seeds.pose(kind, &run.best.parameters).around(seeds.cloud, |_| {}));
    let mut ranked: Vec<_> = sized.enumerate().collect();
    ranked.sort_by(|a, b| a.1.volume().total_cmp(&b.1.volume()));
    ranked
}

fn trace(seeds: &Seeds, kind: Primitive, outcome: &Outcome, runs: &[Run], origins: &[&str], winner: usize) -> Trace {
    let cloud = seeds.cloud;
    let start_trace = |(run, origin): (&Run, &&str)| {
        let column = |value: &dyn Fn(&Step) -> f64| run.history.iter().map(value).collect();
        let pose = |step: &Step| seeds.pose(kind, &step.parameters);
        let with_axis = run.history.iter().filter(|_| matches!(kind, Primitive::Cylinder | Primitive::Capsule));
        StartTrace {
            origin: (*origin).into(),
            cost: column(&|step| seeds.cost_to_file(kind, step.cost)),
            volume: column(&|step| cloud.units.volume_to_file(pose(step).around(cloud, |_| {}).volume())),
            gradient_norm: column(&|step| step.gradient_norm),
            axis: with_axis.map(|step| pose(step).frame().rotation.column(2).into()).collect(),
            ..StartTrace::default()
        }
    };
    Trace {
        seconds: outcome.seconds.clone(),
        learning_rate: outcome.learning_rates.clone(),
        winner,
        welzl_volume: Some(cloud.units.volume_to_file(welzl(cloud, seeds.vertex_axes.center).0.volume())),
        starts: runs.par_iter().zip(origins).map(start_trace).collect(),
    }
}

/// The best shape so far, in the cloud's coordinates, and the stages that led to it.
struct Progress<'a> {
    seeds: &'a Seeds<'a>,
    kind: Primitive,
    best: Shape,
    /// The lesser of the two.
    pca_volume: f64,
    stages: Vec<Stage>,
}

impl<'a> Progress<'a> {
    /// Starts from both PCA fits, so that no result is worse than either.
    fn from_pca(seeds: &'a Seeds, kind: Primitive) -> Self {
        let (best, seconds) = timed(|| pca_shape(kind, &seeds.vertex_axes, seeds.cloud));
        let mut progress = Self { seeds, kind, best: best.clone(), pca_volume: 0.0, stages: Vec::new() };
        progress.reach("pca", best, seeds.seconds[0] + seconds);
        if let Some(hull_axes) = seeds.hull_axes.filter(|_| kind != Primitive::Sphere) {
            let (shape, seconds) = timed(|| pca_shape(kind, &hull_axes, seeds.cloud));
            progress.reach("pca-hull", shape, seeds.seconds[1] + seconds);
        }
        Self { pca_volume: progress.best.volume(), ..progress }
    }

    fn reach(&mut self, stage: &str, shape: Shape, seconds: f64) {
        self.best = smaller(self.best.clone(), shape);
        self.stages.push(Stage::new(stage, self.seeds.cloud.units.volume_to_file(self.best.volume()), seconds));
    }

    fn into_fit(self) -> Fit {
        Fit::single(Method::Adam, enclose(&self.best, self.seeds.cloud), self.stages)
    }

    fn refine(mut self, ranked: Vec<(usize, Shape)>, options: &FitOptions, control: &Control) -> Result<Fit> {
        let (cloud, kind, up) = (self.seeds.cloud, self.kind, self.seeds.up.as_ref());
        let (flat, seconds) = timed(|| zero_volume_shape(kind, cloud, &self.seeds.vertex_axes, up));
        if let Some(shape) = flat {
            self.best = shape.clone();
            self.reach("polish", shape, seconds);
            return Ok(self.into_fit().proven(0.0, 0, Stop::Flat, options.gap));
        }
        if kind == Primitive::Sphere {
            let ((sphere, bound), seconds) = timed(|| welzl(cloud, self.best.frame().translation));
            self.reach("polish", sphere, seconds);
            return Ok(self.into_fit().proven(cloud.units.volume_to_file(bound), 0, Stop::Gap, options.gap));
        }
        let mut core = self.seeds.core.clone();
        let (polished, seconds) = timed(|| {
            let mut starts: Vec<Shape> = ranked.into_iter().take(POLISHED_RUNS).map(|(_, shape)| shape).collect();
            if self.best.volume() < starts[0].volume() {
                starts.push(self.best.clone());
            }
            let mut best = self.best.clone();
            if let Some(Shape::Sphere(ball)) =
                (kind == Primitive::Capsule).then(|| welzl(cloud, best.frame().translation).0)
            {
                best = smaller(best, Shape::Capsule(ball.into()));
            }
            starts.iter_mut().for_each(|start| *start = descend(start, &core, COARSE, up));
            starts.sort_by(|a, b| a.volume().total_cmp(&b.volume()));
            for start in &starts {
                if start.volume() < best.volume() * (1.0 + COARSE) {
                    let found = polish(start, &mut core, cloud, best.volume(), COARSE, up);
                    best = smaller(best, found);
                }
            }
            polish(&best, &mut core, cloud, f64::INFINITY, FINE, up)
        });
        self.reach("polish", polished, seconds);
        let allowance = 1.0 + SHARE_FOR_ALIGNING * options.gap.min(FitOptions::default().gap);
        let most = (allowance * self.best.volume()).min(self.pca_volume * (1.0 + 1e-12));
        let (lined_up, aligning_seconds) = timed(|| aligned(&self.best, self.seeds, most));
        // The proof has to close by as much more as lining up costs.
        let cost = lined_up.as_ref().map_or(1.0, |shape| (shape.volume() / self.best.volume()).max(1.0));
        let aim = Aim { gap: (1.0 + options.gap) / cost - 1.0, most_cells: options.max_cells, up: up.copied() };
        let (proven, seconds) = timed(|| prove(self.best.clone(), core, cloud, &aim, control));
        let Proven { shape, bound, cells, stop } = proven?;
        self.reach("search", shape, seconds + aligning_seconds);
        let most = (allowance * self.best.volume()).min((1.0 + options.gap) * bound);
        if let Some(shape) = lined_up.filter(|shape| shape.volume() <= most) {
            if shape.volume() > self.best.volume() * (1.0 + 1e-12) {
                self.stages.push(Stage::new("align", cloud.units.volume_to_file(shape.volume()), 0.0));
            }
            self.best = shape;
        }
        Ok(self.into_fit().proven(cloud.units.volume_to_file(bound), cells, stop, options.gap))
    }
}
