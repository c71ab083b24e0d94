//! Covers before their proof: the best of some attempts at one count.

use itertools::Itertools;
use rayon::prelude::*;

use super::attempt::Attempt;
use super::history::Leg;
use super::layout::Layout;
use super::schedule::{Phase, knob};
use crate::Result;
use crate::descent::Descent;
use crate::geom::Keyed;

/// Shapes that lean have to save this share of the excess, and of the volume, over ones that are lined up.
const WORTH_LEANING: [f64; 2] = [0.03, 0.003];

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

/// The starts for one draft.
pub struct Order<'a> {
    pub count: usize,
    pub attempts: Vec<Attempt<'a>>,
    /// The part's structure as it is, with its cost.
    pub structure: Option<Keyed<Draft>>,
    /// Roughly.
    pub solid_volume: f64,
}

/// What an attempt has come to, by its cost.
pub fn measure(attempt: &mut Attempt, count: usize) -> Keyed<Draft> {
    let (layout, volume) = attempt.covering();
    let legs = attempt.leg.take().into_iter().collect();
    Keyed(attempt.cost(&layout, volume), Draft { count, layout, volume, is_structure: false, legs })
}

/// Descends the attempts of all orders together, and gives them back, measured, to their orders.
fn run<'a>(orders: &mut [Order<'a>], phase: Phase, descent: &Descent) -> Result<Vec<Vec<(Keyed<Draft>, Attempt<'a>)>>> {
    let counts = orders.iter().flat_map(|order| order.attempts.iter().map(|_| order.count)).collect_vec();
    let sizes = orders.iter().map(|order| order.attempts.len()).collect_vec();
    let mut attempts = orders.iter_mut().flat_map(|order| order.attempts.drain(..)).collect_vec();
    let Some(first) = attempts.first() else { return Ok(Vec::new()) };
    let effort = first.maker.rules.options.effort;
    phase.run(&mut attempts, (effort / tries(effort) as f64).max(0.3), descent)?;
    let measured = |(mut attempt, count)| (measure(&mut attempt, count), attempt);
    let mut measured = attempts.into_par_iter().zip(counts).map(measured).collect::<Vec<_>>().into_iter();
    Ok(sizes.into_iter().map(|size| measured.by_ref().take(size).collect()).collect())
}

/// Effort goes into more attempts and into longer ones alike.
pub fn tries(effort: f64) -> usize {
    effort.sqrt().round().max(1.0) as usize
}

/// The best attempt of each order explores on, and then settles, both lined up and free.
pub fn drafts(mut orders: Vec<Order>, descent: &Descent) -> Result<Vec<Draft>> {
    let mut legs = vec![Vec::new(); orders.len()];
    let explored = run(&mut orders, Phase::explore(), descent)?;
    for (order, found, legs) in itertools::izip!(&mut orders, explored, &mut legs) {
        let (draft, mut free) = found.into_iter().min_by(|a, b| a.0.cmp(&b.0)).expect("one attempt");
        *legs = draft.1.legs;
        let mut aligned = free.clone();
        if aligned.hold(true) {
            order.attempts.push(aligned);
        }
        free.hold(false);
        order.attempts.push(free);
    }
    let settled = run(&mut orders, Phase::settle(), descent)?;
    let choose = |(order, found, legs): (Order, Vec<(Keyed<Draft>, Attempt)>, Vec<Leg>)| {
        let is_volume = found[0].1.overhang.is_none();
        let saving = |cost: f64| match is_volume {
            true => knob("WL", WORTH_LEANING[0]) * (cost - order.solid_volume).max(0.0) + WORTH_LEANING[1] * cost,
            false => WORTH_LEANING[0] * cost,
        };
        let candidates = order.structure.into_iter().chain(found.into_iter().map(|(draft, _)| draft));
        let best = candidates.reduce(|best, next| if next.0 < best.0 - saving(best.0) { next } else { best });
        let mut draft = best.expect("one attempt").1;
        draft.legs.splice(..0, legs);
        draft
    };
    Ok(itertools::izip!(orders, settled, legs).map(choose).collect())
}
