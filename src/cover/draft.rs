//! Covers before their proof: the best of some attempts at one count.

use itertools::Itertools;
use rayon::prelude::*;

use super::attempt::Attempt;
use super::history::Leg;
use super::layout::Layout;
use super::schedule::{Phase, Plan};
use crate::Result;
use crate::descent::Descent;
use crate::geom::Keyed;

/// Shapes that lean have to save this share of the excess, and of the volume, over ones that are lined up.
const WORTH_LEANING: [f64; 2] = [0.03, 0.003];
/// Up to this count, shapes cannot make up for each other, and a fresh start is worth trying.
const FEW: usize = 8;
/// An attempt moves one in this many shapes to where they are missed more.
const MOVED: usize = 8;

#[derive(Clone)]
pub struct Draft {
    /// The most shapes that it was allowed.
    pub count: usize,
    /// It holds the solid's samples.
    pub layout: Layout,
    /// Of the union. The proof only adds to it.
    pub volume: f64,
    /// It is the part's structure, which Adam could not improve.
    pub is_structure: bool,
    /// If the descent is traced.
    pub legs: Vec<Leg>,
}

/// What one draft is made from.
pub struct Order<'a> {
    /// The draft of a smaller count, and that count.
    pub start: Attempt<'a>,
    pub below: usize,
    /// The part's structure as a start, and as it is.
    pub structure: Option<Measured<'a>>,
    /// The last shapes that were added gained little. No one cut empties a cup, so halving may never get further.
    pub is_stuck: bool,
    /// Roughly.
    pub solid_volume: f64,
}

/// An attempt, and what it has come to.
#[derive(Clone)]
pub struct Measured<'a> {
    pub cost: f64,
    pub draft: Draft,
    pub attempt: Attempt<'a>,
}

impl<'a> Measured<'a> {
    pub fn new(mut attempt: Attempt<'a>, count: usize) -> Self {
        let (layout, volume) = attempt.covering();
        let cost = attempt.cost(&layout, volume);
        Self { cost, draft: Draft { count, layout, volume, is_structure: false, legs: attempt.legs.clone() }, attempt }
    }
}

/// Descends the attempts of all orders together.
fn run<'a>(
    attempts: Vec<Vec<Attempt<'a>>>,
    phase: Phase,
    count: usize,
    descent: &Descent,
) -> Result<Vec<Vec<Measured<'a>>>> {
    let sizes = attempts.iter().map(Vec::len).collect_vec();
    let mut attempts = attempts.into_iter().flatten().collect_vec();
    phase.run(&mut attempts, descent)?;
    let measured: Vec<_> = attempts.into_par_iter().map(|attempt| Measured::new(attempt, count)).collect();
    let mut measured = measured.into_iter();
    Ok(sizes.into_iter().map(|size| measured.by_ref().take(size).collect()).collect())
}

/// Attempts at `count` shapes: `start` with its worst shapes halved, and with some of its least missed moved as well.
fn variations<'a>(start: &Attempt<'a>, count: usize, number: usize) -> Vec<Attempt<'a>> {
    let before = start.layout.count();
    let vary = |index: usize| {
        let mut attempt = start.clone();
        attempt.rng = fastrand::Rng::with_seed(attempt.rng.u64(..).wrapping_add(index as u64));
        if index % 2 == 1 && count <= FEW {
            attempt.seed(count);
        } else if index > 0 || before == count {
            attempt.drop_to(before - before.div_ceil(MOVED));
        }
        attempt.drop_to(count);
        attempt.split_to(count);
        attempt
    };
    (0..number).into_par_iter().map(vary).collect()
}

/// A draft of `count` shapes for each order, all of the same kinds and from the same count. Shapes are added in rounds, each of which goes on from its best attempt.
/// The last then settles, both lined up and free.
pub fn drafts<'a>(orders: Vec<Order<'a>>, count: usize, descent: &Descent) -> Result<Vec<Draft>> {
    let below = orders[0].below;
    let plan = Plan::new(below, count, orders[0].start.maker);
    let mut bests = orders.iter().map(|order| Keyed(f64::INFINITY, order.start.clone())).collect_vec();
    for round in 1..=plan.rounds + plan.retries {
        let reached = count.min(below + ((count - below) * round).div_ceil(plan.rounds));
        let starts = |(best, order): (&Keyed<Attempt<'a>>, &Order<'a>)| {
            let mut attempts = variations(&best.1, reached, plan.attempts);
            if let Some(structure) = order.structure.as_ref().filter(|_| round == plan.rounds) {
                attempts.push(structure.attempt.clone());
                attempts[plan.attempts].split_to(count);
            }
            if order.is_stuck && round == plan.rounds && count > FEW {
                let mut fresh = order.start.clone();
                fresh.seed(count);
                fresh.drop_to(count);
                fresh.split_to(count);
                attempts.push(fresh);
            }
            attempts
        };
        let explored = run(bests.par_iter().zip(&orders).map(starts).collect(), plan.explore, count, descent)?;
        for (best, found) in bests.iter_mut().zip(explored) {
            let found = found.into_iter().map(|found| Keyed(found.cost, found.attempt)).min().expect("one attempt");
            if round <= plan.rounds || found < *best {
                *best = found;
            }
        }
    }
    let settled =
        run(bests.into_par_iter().map(|best| aligned_and_free(best.1)).collect(), plan.settle, count, descent)?;
    Ok(orders.into_iter().zip(settled).map(|(order, found)| most_deliberate(order, found)).collect())
}

fn aligned_and_free(mut free: Attempt) -> Vec<Attempt> {
    let mut aligned = free.clone();
    free.hold(false);
    if aligned.hold(true) { vec![aligned, free] } else { vec![free] }
}

/// The structure as it is, or else shapes that are lined up, unless the next is clearly better.
fn most_deliberate<'a>(order: Order<'a>, settled: Vec<Measured<'a>>) -> Draft {
    let saving = |cost: f64| match order.start.overhang {
        None => WORTH_LEANING[0] * (cost - order.solid_volume).max(0.0) + WORTH_LEANING[1] * cost,
        Some(_) => WORTH_LEANING[0] * cost,
    };
    let legs = settled[0].draft.legs.clone();
    let structure = order
        .structure
        .into_iter()
        .map(|found| Measured { draft: Draft { is_structure: true, legs: legs.clone(), ..found.draft }, ..found });
    let best = structure
        .chain(settled)
        .reduce(|best, next| if next.cost < best.cost - saving(best.cost) { next } else { best });
    best.expect("one attempt").draft
}
