//! Covers of ever more shapes, each made from a smaller one.
//!
//! The rungs do not depend on how many shapes were asked for, and the answer for a count is the best rung up to
//! it. So more shapes never fit worse, and a tolerance, a budget and a curve each take one climb.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::arrange::{Arranger, typical_radius};
use super::certify::certify;
use super::history::{self, Leg};
use super::overhang::Overhang;
use super::samples::Samples;
use crate::Result;
use crate::descent::Descent;
use crate::fit::FitOptions;
use crate::geom::Keyed;
use crate::job::Subject;
use crate::report::{Stage, Trace};
use crate::shape::union::Region;
use crate::shape::{Kind, Shape, union_volume};

/// Twice the shapes have to remove this share of the solid's volume to be worth having.
const LEAST_GAIN: f64 = 1e-3;
/// How far a rung's floor may be above its measured volume, since each is sampled in its own way.
const SAMPLING_ERROR: f64 = 5e-3;
/// Enough to tell which parts have much to gain.
const ROUGH_SAMPLES: usize = 2048;

/// The count of the rung above: every count up to 16, and then eight counts to each doubling.
pub fn next_count(count: usize) -> usize {
    count + (1 << count.ilog2().saturating_sub(3))
}

/// Shapes in local coordinates that are proven to cover the solid.
#[derive(Clone)]
pub struct Cover {
    pub shapes: Vec<Shape>,
    /// Of the union, and of its part outside the solid.
    pub volumes: [f64; 2],
    seconds: f64,
}

struct Rung {
    count: usize,
    /// Grown to hold the samples.
    shapes: Vec<Shape>,
    /// The volume of their union. The proof only adds to it.
    floor: f64,
    /// Most rungs are never proven, because a later one beats their floor.
    cover: Option<Cover>,
    /// If the descent is traced.
    leg: Option<Leg>,
}

/// What rungs are made from: shapes as Adam left them, and the samples that it has led to their weak spots.
struct Base {
    shapes: Vec<Shape>,
    samples: Option<Samples>,
    overhang: Option<Overhang>,
}

pub struct Ladder<'a> {
    subject: &'a Subject<'a>,
    kind: Kind,
    options: &'a FitOptions,
    descent: &'a Descent,
    rungs: Vec<Rung>,
    /// Every other rung becomes the base of the next two, which can then be made side by side.
    base: Base,
    /// Roughly.
    solid_volume: f64,
    /// Spent on the first rung, and on all the others.
    seconds: [f64; 2],
}

impl<'a> Ladder<'a> {
    /// The first rung is `first`, which covers the solid already and took `seconds`.
    pub fn new(
        subject: &'a Subject<'a>,
        kind: Kind,
        options: &'a FitOptions,
        descent: &'a Descent,
        first: Vec<Shape>,
        seconds: f64,
    ) -> Self {
        let floor = union_volume(&first);
        let points = Region::new(&first[0]).fill(ROUGH_SAMPLES).collect_vec();
        let inside = points.par_iter().with_min_len(256).filter(|point| subject.solid.contains(point)).count();
        Self {
            subject,
            kind,
            options,
            descent,
            rungs: vec![Rung { count: first.len(), shapes: first.clone(), floor, cover: None, leg: None }],
            base: Base { shapes: first, samples: None, overhang: None },
            solid_volume: floor * inside as f64 / points.len().max(1) as f64,
            seconds: [seconds, 0.0],
        }
    }

    fn top(&self) -> &Rung {
        &self.rungs[self.rungs.len() - 1]
    }

    /// Of the top rung.
    pub fn count(&self) -> usize {
        self.top().count
    }

    /// A rung's shapes before their proof, when they may still miss slivers of the solid.
    pub fn draft(&self, rung: usize) -> &[Shape] {
        &self.rungs[rung].shapes
    }

    /// About the volume outside the solid, on the first rung and on the top one, in the file's units.
    pub fn excess(&self) -> [f64; 2] {
        [&self.rungs[0], self.top()]
            .map(|rung| self.subject.units.volume_to_file((rung.floor - self.solid_volume).max(0.0)))
    }

    /// Whether the first rung leaves nothing for more shapes to remove.
    pub fn is_exact(&self) -> bool {
        self.rungs[0].floor < 1e-9 || self.solid_volume > (1.0 - LEAST_GAIN) * self.rungs[0].floor
    }

    /// Adds the next rung, and the one after it if that has the same base and at most `most` shapes.
    pub fn climb(&mut self, most: usize) -> Result<Range<usize>> {
        let (began, first) = (std::time::Instant::now(), self.rungs.len());
        let is_base = |rung: usize| rung % 2 == 1;
        let next = next_count(self.count());
        let base_count = if is_base(first) { next } else { next_count(next) };
        if !self.base.samples.as_ref().is_some_and(|samples| samples.suit(base_count)) {
            self.base.samples = Some(Samples::new(&self.subject.solid, base_count));
            let tolerance = self.options.tolerance.map(|tolerance| self.subject.local_length(tolerance));
            let finest = typical_radius(&self.base.shapes) / 10.0;
            self.base.overhang = tolerance.map(|tolerance| Overhang::new((tolerance / 3.0).max(finest)));
        }
        let counts = [next, base_count].into_iter().dedup().filter(|&count| count <= most).collect_vec();
        let made: Vec<_> = counts.into_par_iter().map(|count| self.make(count)).collect::<Result<_>>()?;
        for (rung, base) in made {
            if is_base(self.rungs.len()) {
                self.base = base;
            }
            self.rungs.push(rung);
        }
        self.seconds[1] += began.elapsed().as_secs_f64();
        Ok(first..self.rungs.len())
    }

    /// The best of some attempts to arrange `count` shapes.
    fn make(&self, count: usize) -> Result<(Rung, Base)> {
        let effort = self.options.effort;
        // A few shapes cannot make up for each other, and those that can turn have more ways to get stuck.
        let is_tricky = count <= if self.kind == Kind::Sphere { 6 } else { 8 };
        let attempts = effort.sqrt().round().max(1.0);
        let length = (effort / attempts).max(0.3) * if self.kind == Kind::Sphere { 1.4 } else { 1.75 };
        let steps = (self.options.descent.steps as f64 * length).ceil() as usize;
        let attempt = |index: usize| {
            let seed = self.options.descent.seed.wrapping_mul(1_000_003).wrapping_add((count * 64 + index) as u64);
            let mut arranger = Arranger {
                solid: &self.subject.solid,
                samples: self.base.samples.clone().expect("made for the climb"),
                overhang: self.base.overhang.clone(),
                kind: self.kind,
                rng: fastrand::Rng::with_seed(seed),
            };
            let mut shapes = self.base.shapes.clone();
            match index {
                1 if is_tricky => shapes = arranger.seed(count),
                _ => arranger.rearrange(&mut shapes, count, index.saturating_sub(1).min(1)),
            }
            let leg = arranger.descend(&mut shapes, self.descent, steps)?;
            let (grown, floor) = arranger.covering(&shapes);
            let cost = arranger.cost(&grown, floor);
            let rung = Rung { count, shapes: grown, floor, cover: None, leg };
            Ok(Keyed(cost, (rung, Base { shapes, samples: Some(arranger.samples), overhang: arranger.overhang })))
        };
        let attempts = attempts as usize * if is_tricky { 2 } else { 1 };
        let made: Vec<_> = (0..attempts).into_par_iter().with_max_len(1).map(attempt).collect::<Result<_>>()?;
        Ok(made.into_iter().min().expect("one attempt").1)
    }

    fn prove(&mut self, rungs: &[usize]) -> Result<()> {
        let chosen = self.rungs.iter_mut().enumerate().filter(|(at, rung)| rungs.contains(at) && rung.cover.is_none());
        chosen.collect_vec().into_par_iter().try_for_each(|(at, rung)| {
            let (began, mut shapes) = (std::time::Instant::now(), rung.shapes.clone());
            if at > 0 {
                certify(&mut shapes, &self.subject.solid, &self.descent.control)?;
            }
            let volumes = self.subject.volumes(&shapes);
            rung.cover = Some(Cover { shapes, volumes, seconds: began.elapsed().as_secs_f64() });
            Ok(())
        })
    }

    pub fn cover(&mut self, rung: usize) -> Result<Cover> {
        self.prove(&[rung])?;
        Ok(self.rungs[rung].cover.clone().expect("just proven"))
    }

    /// The cover with the least excess among the rungs of at most `count` shapes.
    pub fn best(&mut self, count: usize) -> Result<Cover> {
        let reach = self.rungs.partition_point(|rung| rung.count <= count).max(1);
        let price = |rung: &Rung| LEAST_GAIN * self.solid_volume * (rung.count as f64).log2();
        let prices = self.rungs.iter().map(price).collect_vec();
        loop {
            let proven = (0..reach).filter_map(|at| Some((self.rungs[at].cover.as_ref()?, prices[at])));
            let best = proven.min_by_key(|(cover, price)| Keyed(cover.volumes[1] + price, ()));
            let to_beat = best.map_or(f64::INFINITY, |(cover, price)| cover.volumes[0] + price);
            let open = (0..reach).filter(|&at| self.rungs[at].cover.is_none());
            let hopes = open.map(|at| Keyed(self.rungs[at].floor * (1.0 - SAMPLING_ERROR) + prices[at], at));
            let rivals = hopes.filter(|hope| hope.0 <= to_beat).k_smallest(2).map(|hope| hope.1).collect_vec();
            match best {
                Some((cover, _)) if rivals.is_empty() => return Ok(cover.clone()),
                _ => self.prove(&rivals)?,
            }
        }
    }

    /// How `cover`, which is one of the rungs, came about. Volumes are local.
    pub fn stages(&self, cover: &Cover) -> Vec<Stage> {
        let mut stages = vec![Stage::new("single", self.rungs[0].floor, self.seconds[0])];
        if self.rungs.len() > 1 {
            let least = self.rungs.iter().map(|rung| rung.floor).fold(f64::INFINITY, f64::min);
            stages.push(Stage::new("adam", least, self.seconds[1]));
            stages.push(Stage::new("cover", cover.volumes[0], cover.seconds));
        }
        stages
    }

    pub fn trace(&self) -> Option<Trace> {
        history::trace(&self.rungs.iter().filter_map(|rung| rung.leg.as_ref()).collect_vec(), self.subject.units)
    }
}
