//! Covers of ever more shapes, each made from a smaller one or from the part's structure.
//!
//! Each rung has up to twice the shapes of the last. The rungs do not depend on how many shapes were asked for, and the answer
//! for a count is the best rung up to it. A count between two rungs is reached by bisection, and its excess is kept
//! between theirs. So more shapes never fit worse.

use itertools::Itertools;

use super::around::Maker;
use super::attempt::{Attempt, typical_radius};
use super::draft::{Draft, Measured, Order, drafts};
use super::history;
use super::layout::Layout;
use super::overhang::Overhang;
use super::proven::{Cover, with_margin};
use super::samples::Samples;
use super::schedule::Phase;
use super::structure::{Patch, Structure, outside};
use crate::Result;
use crate::descent::Descent;
use crate::geom::{Keyed, Point};
use crate::job::timed;
use crate::report::{Stage, Trace};
use crate::shape::{Shape, union_volume};

/// Twice the shapes have to remove this share of the solid's volume to be worth having.
const LEAST_GAIN: f64 = 1e-3;
/// The part is made of the shapes of its structure if they leave no more excess than this. Facets account for it.
const EXACT: f64 = 0.015;
/// How far a draft's volume may be above its cover's, since each is sampled in its own way.
const SAMPLING_ERROR: f64 = 0.01;
/// Enough to tell which parts have much to gain.
const ROUGH_SAMPLES: usize = 1024;
/// A structure is descended if its excess is at most this many times that of the rung below.
const PROMISING: f64 = 2.0;
/// With a tolerance, a rung adds this many shapes for each that strays, and at least one in this many.
const ADDED_PER_STRAY: f64 = 1.5;
const LEAST_STEP: usize = 12;
/// Twice the shapes usually leave two thirds of the excess.
const LITTLE_GAIN: f64 = 0.85;
/// The share of a cover that is outside the solid, at which the steps of a descent have their usual size.
const USUAL_EXCESS: f64 = 0.35;

struct Rung {
    draft: Draft,
    /// The draft's, with the margin.
    volume: f64,
    /// Most rungs are never proven, because a later one beats their draft.
    cover: Option<Cover>,
}

impl Rung {
    fn new(draft: Draft, maker: Maker) -> Self {
        let has_margin = maker.rules.margin > 0.0;
        let volume = if has_margin { union_volume(&with_margin(&draft.layout.shapes(), maker)) } else { draft.volume };
        Self { draft, volume, cover: None }
    }
}

pub struct Ladder<'a> {
    maker: Maker<'a>,
    descent: &'a Descent,
    rungs: Vec<Rung>,
    structure: Structure,
    /// The primitives that the part is made of.
    exact: Option<Cover>,
    /// The shapes of the top rung that reach past a tolerance, once they are counted.
    pub strays: Option<usize>,
    /// A point of each shape that has done so, on any rung.
    stray_points: Vec<Point>,
    /// As they were made, for the latest count.
    samples: Option<Samples>,
    /// Roughly.
    solid_volume: f64,
    /// Spent on the first rung, the structure, and the other rungs.
    pub seconds: [f64; 3],
}

impl<'a> Ladder<'a> {
    /// The first rung is `single`, which covers the solid already and took `seconds`.
    pub fn new(maker: Maker<'a>, descent: &'a Descent, single: Shape, seconds: f64) -> Self {
        let volume = single.volume();
        let solid_volume = volume - outside(&single, &[], ROUGH_SAMPLES, maker);
        let draft =
            Draft { count: 1, layout: Layout::new(&[single], None), volume, is_structure: false, legs: Vec::new() };
        Self {
            maker,
            descent,
            rungs: vec![Rung::new(draft, maker)],
            structure: Structure::default(),
            exact: None,
            strays: None,
            stray_points: Vec::new(),
            samples: None,
            solid_volume,
            seconds: [seconds, 0.0, 0.0],
        }
    }

    /// Finds the part's structure, and proves it if it may be exact within `most` shapes.
    pub fn find_structure(&mut self, patches: &[Patch], most: usize) -> Result<()> {
        let (structure, seconds) =
            timed(|| Structure::new(patches, self.maker, self.solid_volume, &self.descent.control));
        (self.structure, self.seconds[1]) = (structure?, seconds);
        let Some(mut layout) = self.structure.parts(self.maker.rules) else { return Ok(()) };
        let Maker { rules, kinds } = self.maker;
        rules.seat(&mut layout, kinds);
        let shapes = layout.shapes();
        // Counts up to the next rung need to know of it.
        if !(2..=2 * most).contains(&shapes.len()) || rules.room > 0.0 {
            return Ok(());
        }
        let waste: f64 =
            shapes.iter().map(|shape| outside(shape, &[], (ROUGH_SAMPLES / shapes.len()).max(16), self.maker)).sum();
        let volume = union_volume(&shapes);
        if waste <= 2.0 * EXACT * volume {
            let draft = Draft { count: shapes.len(), layout, volume, is_structure: true, legs: Vec::new() };
            self.exact = Some(self.prove(&draft)?).filter(|cover| {
                let has_margin = rules.margin > 0.0;
                let [volume, excess] =
                    if has_margin { rules.subject.volumes(&cover.shapes) } else { [cover.volume, cover.excess] };
                excess <= EXACT * volume
            });
        }
        Ok(())
    }

    /// The primitives that the part is made of, if they are at most `count`.
    pub fn exact(&self, count: usize) -> Option<&Cover> {
        self.exact.as_ref().filter(|cover| cover.shapes.len() <= count)
    }

    pub fn top(&self) -> &Draft {
        &self.rungs[self.rungs.len() - 1].draft
    }

    /// About the volume outside the solid on the first rung, and on the highest up to `count`, with that one's count.
    pub fn excess(&self, count: usize) -> ([f64; 2], usize) {
        let reached = &self.rungs[self.reach(count) - 1].draft;
        ([&self.rungs[0].draft, reached].map(|draft| (draft.volume - self.solid_volume).max(0.0)), reached.count)
    }

    /// Whether the first rung leaves nothing for more shapes to remove.
    pub fn is_one_shape(&self) -> bool {
        let first = self.rungs[0].draft.volume;
        let most_excess = if self.structure.is_one_part() { EXACT } else { LEAST_GAIN };
        first < 1e-9 || self.solid_volume > (1.0 - most_excess) * first && self.maker.rules.room == 0.0
    }

    /// The number of rungs with at most `count` shapes.
    fn reach(&self, count: usize) -> usize {
        self.rungs.partition_point(|rung| rung.draft.count <= count).max(1)
    }

    /// The count of the next rung: twice that of the top one, or with a tolerance a few more for each shape that strays.
    pub fn next_count(&self) -> usize {
        let count = self.top().count;
        let added = (self.strays.unwrap_or(count) as f64 * ADDED_PER_STRAY).ceil() as usize;
        count + added.clamp(count.div_ceil(LEAST_STEP), count)
    }

    /// Takes a point of each shape of the top rung that reaches past the tolerance.
    pub fn note_strays(&mut self, points: &[Point]) {
        self.strays = Some(points.len());
        self.stray_points.extend(points);
    }

    /// The starts for the next rung.
    pub fn order_next(&mut self) -> Order<'a> {
        self.order(&self.top().clone(), self.next_count())
    }

    pub fn add(&mut self, draft: Draft, seconds: f64) {
        self.strays = None;
        self.rungs.push(Rung::new(draft, self.maker));
        self.seconds[2] += seconds;
    }

    /// The starts for `count` shapes.
    fn order(&mut self, below: &Draft, count: usize) -> Order<'a> {
        let rules = self.maker.rules;
        let samples = self.samples.take().filter(|samples| samples.suit(count));
        let samples = self.samples.insert(samples.unwrap_or_else(|| Samples::new(rules.solid, count)));
        let shapes = below.layout.shapes();
        let tolerance = rules.options.tolerance.map(|tolerance| rules.subject.local_length(tolerance));
        let share_outside = (1.0 - self.solid_volume / below.volume).max(0.0);
        let growth = (count - below.count) as f64 / below.count as f64;
        // A small step towards a tolerance must not stir up the shapes that meet it.
        let gentleness = if tolerance.is_some() { growth.cbrt() } else { 1.0 };
        let looseness = (share_outside / USUAL_EXCESS).sqrt().clamp(0.5, 1.3) * gentleness;
        let attempt = |layout: Layout| Attempt {
            maker: self.maker,
            layout,
            samples: samples.clone(),
            overhang: tolerance.map(|tolerance| {
                Overhang::new((tolerance / 3.0).max(typical_radius(&shapes) / 10.0), &self.stray_points)
            }),
            rng: fastrand::Rng::with_seed(
                rules.options.descent.seed.wrapping_mul(1_000_003).wrapping_add(count as u64),
            ),
            phase: Phase::default(),
            stances: Vec::new(),
            radius: 0.0,
            looseness,
            legs: Vec::new(),
        };
        let start = attempt(if below.count == 1 { Layout::new(&shapes, rules.mirror) } else { below.layout.clone() });
        let layouts =
            self.structure.layouts(count, rules).into_iter().map(|layout| Measured::new(attempt(layout), count));
        let is_promising =
            |found: &Measured| found.draft.volume - self.solid_volume < PROMISING * (below.volume - self.solid_volume);
        let structure = layouts.min_by_key(|found| Keyed(found.cost, ())).filter(is_promising);
        let earlier = &self.rungs[self.reach(below.count / 2) - 1].draft;
        let is_stuck = below.volume - self.solid_volume > LITTLE_GAIN * (earlier.volume - self.solid_volume);
        Order { start, below: below.count, structure, is_stuck, solid_volume: self.solid_volume }
    }

    /// A draft of `count` shapes that is no rung.
    fn between(&mut self, below: &Draft, count: usize) -> Result<Draft> {
        let (made, seconds) = timed(|| drafts(vec![self.order(below, count)], count, self.descent));
        self.seconds[2] += seconds;
        Ok(made?.remove(0))
    }

    pub fn prove(&self, draft: &Draft) -> Result<Cover> {
        Cover::new(draft, self.maker, &self.descent.control)
    }

    fn price(&self, count: usize) -> f64 {
        LEAST_GAIN * self.solid_volume * (count as f64).log2()
    }

    /// The cover with the least excess among the rungs of at most `count` shapes.
    fn best_rung(&mut self, count: usize) -> Result<Cover> {
        if let Some(exact) = self.exact(count) {
            return Ok(exact.clone());
        }
        let reach = self.reach(count);
        loop {
            let proven = self.rungs[..reach]
                .iter()
                .filter_map(|rung| Some((rung.cover.as_ref()?, self.price(rung.draft.count))));
            let best = proven.min_by_key(|(cover, price)| Keyed(cover.excess + price, ()));
            let to_beat = best.map_or(f64::INFINITY, |(cover, price)| cover.volume + price);
            let hope = |rung: &Rung| rung.volume * (1.0 - SAMPLING_ERROR) + self.price(rung.draft.count);
            let open = (0..reach).filter(|&at| self.rungs[at].cover.is_none());
            match (open.map(|at| Keyed(hope(&self.rungs[at]), at)).min(), best) {
                (Some(Keyed(hope, at)), _) if hope <= to_beat => {
                    self.rungs[at].cover = Some(self.prove(&self.rungs[at].draft)?);
                }
                (_, best) => return Ok(best.expect("the first rung has hope").0.clone()),
            }
        }
    }

    /// The answer for `count` shapes. The ladder has to reach that, or be climbed no further.
    pub fn best(&mut self, count: usize) -> Result<Cover> {
        let mut low = self.best_rung(count)?;
        let reach = self.reach(count);
        let mut below = self.rungs[reach - 1].draft.clone();
        let Some(above) = self.rungs.get(reach).filter(|_| below.count < count && self.exact(count).is_none()) else {
            return Ok(low);
        };
        let mut above = above.draft.count;
        let mut high = self.best_rung(above)?;
        loop {
            let draft = self.between(&below, (below.count + above) / 2)?;
            let mut middle = self.prove(&draft)?;
            // A lucky cover gives up its lead over one of more shapes, which would otherwise fit worse.
            middle.loosen_to(high.excess, self.maker);
            if middle.excess + self.price(draft.count) >= low.excess + self.price(low.shapes.len()) {
                middle = low.clone();
            }
            match count.cmp(&draft.count) {
                std::cmp::Ordering::Equal => return Ok(middle),
                std::cmp::Ordering::Less => (above, high) = (draft.count, middle),
                std::cmp::Ordering::Greater => (below, low) = (draft, middle),
            }
        }
    }

    /// How `cover` came about. Volumes are local.
    pub fn stages(&self, cover: &Cover) -> Vec<Stage> {
        let mut stages = vec![Stage::new("single", self.rungs[0].draft.volume, self.seconds[0])];
        stages.extend(cover.stages.iter().cloned());
        let searched = stages.len().min(2) - 1;
        stages[searched].seconds += self.seconds[1] + self.seconds[2];
        stages
    }

    pub fn trace(&self) -> Option<Trace> {
        history::trace(
            &self.rungs.iter().flat_map(|rung| &rung.draft.legs).collect_vec(),
            self.maker.rules.subject.units,
        )
    }
}
