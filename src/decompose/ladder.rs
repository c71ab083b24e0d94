//! One search for every count of hulls. It serves a tolerance, a cap, a budget and a curve.
//!
//! Counts come in flights that end at 4, 8, 16 and so on. A flight takes the tree of cuts at a few pieces for each hull,
//! joins them to its top count and relaxes their borders. Each count below joins one pair more. None of that depends on
//! what was asked for, and a count gets the best at or below it, so more hulls never fit worse.

use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;

use super::fewest::Fewest;
use super::finish::{self, Proven};
use super::flight::{Flight, Groups};
use super::group::{Group, bulk, total_bulk};
use super::rules::Rules;
use super::tree::{Tree, check_count};
use crate::geom::{Keyed, Mesh};
use crate::report::Stage;
use crate::shape::Shape;
use crate::solid::{Body, Bracket};
use crate::{Result, limits};

const FIRST_FLIGHT: usize = 4;
/// For the progress bar: about this share of the time goes into cutting.
const CUTTING_SHARE: f64 = 0.4;

/// The fewest groups that seem to be within the tolerance.
struct Goal {
    search: Fewest,
    /// Down from those groups. A proof may yet add a few.
    flight: Flight,
    bulk: f64,
    /// Smaller counts go without it, as they do when cutting stops early.
    least_count: usize,
}

/// Hulls in local coordinates.
pub struct Rung {
    pub shapes: Vec<Shape>,
    pub protrusion: Bracket,
}

pub struct Ladder<'a> {
    pub rules: Rules<'a>,
    /// Of the solid, unless the solid has more than that.
    body: Option<&'a Body>,
    /// The convex hull of it all.
    whole: Mesh,
    tree: Option<Tree>,
    flights: Vec<Flight>,
    /// Flights need old pieces, which are only worth their memory if a count may be asked for.
    has_flights: bool,
    goal: Option<Goal>,
    /// The hulls that are within the tolerance, once a count might allow them.
    proven: Option<Vec<Proven>>,
    pub stages: Vec<Stage>,
}

impl<'a> Ladder<'a> {
    pub fn new(whole: Mesh, body: Option<&'a Body>, has_flights: bool, rules: Rules<'a>) -> Self {
        let began = Instant::now();
        let proven = finish::whole(&whole, &rules).map(|hull| vec![hull]);
        let stages = vec![Stage::new("hull", whole.volume(), began.elapsed().as_secs_f64())];
        Self { rules, body, whole, tree: None, flights: Vec::new(), has_flights, goal: None, proven, stages }
    }

    /// How many hulls meet the tolerance, if the search has got that far.
    pub fn enough(&self) -> Option<usize> {
        self.proven.as_ref().map(Vec::len)
    }

    /// The hulls that are within the tolerance, if `count` allows them.
    fn within(&mut self, count: usize) -> Result<Option<&[Proven]>> {
        if self.proven.is_none() && self.goal.is_none() && count > 1 {
            self.cut_for(count)?;
        }
        if let Some(goal) = self.goal.as_mut().filter(|goal| goal.flight.top <= count && self.proven.is_none()) {
            let began = Instant::now();
            self.proven = Some(goal.search.prove(&self.rules)?);
            Stages { list: &mut self.stages, began }.reach("prove", &goal.search.groups);
        }
        Ok(self.proven.as_deref().filter(|hulls| hulls.len() <= count))
    }

    /// Cuts until the tolerance is met, or is out of reach for `count` hulls.
    fn cut_for(&mut self, count: usize) -> Result<()> {
        let began = Instant::now();
        let mut tree = self.tree.take().unwrap_or_else(|| {
            self.rules.islands = self.body.map(|body| self.rules.solid.separate(body)).unwrap_or_default();
            Tree::new(&self.rules)
        });
        let rules = &self.rules;
        let mut is_growing = true;
        while is_growing && (tree.least_count <= count || self.flights.last().is_none_or(|last| last.top < count)) {
            is_growing = tree.grow(&self.whole, rules)?;
            let top = FIRST_FLIGHT << self.flights.len();
            if self.has_flights && tree.cuts as f64 >= rules.effort.cuts_per_hull * top as f64 {
                self.flights.push(Flight::new(top, tree.leaves()));
            }
            if let Err(error) = check_count(tree.len()) {
                if count > limits::HULLS {
                    return Err(error);
                }
                tree.least_count = usize::MAX;
            }
            rules.task.reach(CUTTING_SHARE * tree.share_within());
        }
        let mut stages = Stages { list: &mut self.stages, began };
        stages.reach("cut", &tree.leaves());
        while !is_growing && self.has_flights && self.flights.last().is_none_or(|last| last.top < tree.len()) {
            self.flights.push(Flight::new(FIRST_FLIGHT << self.flights.len(), tree.leaves()));
        }
        let least_count = tree.least_count;
        if is_growing || least_count > count {
            self.tree = Some(tree);
            return Ok(());
        }
        let mut search = Fewest::new(tree);
        search.join(rules)?;
        stages.reach("join", &search.groups);
        search.squeeze(rules)?;
        stages.reach("squeeze", &search.groups);
        search.tighten(rules)?;
        stages.reach("tighten", &search.groups);
        let flight = Flight::down_from(search.groups.clone());
        self.goal = Some(Goal { bulk: total_bulk(&search.groups), search, flight, least_count });
        Ok(())
    }

    /// The best groups for a count that does not meet the tolerance. None are needed for a single hull.
    fn groups(&mut self, count: usize) -> Result<Option<Groups>> {
        if count == 1 {
            return Ok(None);
        }
        let rules = &self.rules;
        let last = self.flights.partition_point(|flight| flight.top < count);
        let goal = self.goal.as_mut().filter(|goal| goal.least_count <= count);
        // A count that misses the tolerance is no tighter than the count that meets it.
        let least = goal.as_ref().map_or(0.0, |goal| goal.bulk);
        let mut flights = self.flights.iter_mut().take(last + 1).map(|flight| (flight, least)).collect_vec();
        flights.extend(goal.map(|goal| (&mut goal.flight, 0.0)));
        let found = flights.into_par_iter().rev().with_max_len(1).map(|(flight, least)| {
            let groups = flight.at(count, rules)?;
            Ok((total_bulk(groups) >= least).then(|| groups.clone()))
        });
        let found: Vec<Option<Groups>> = found.collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().min_by_key(|groups| Keyed(total_bulk(groups), ())))
    }

    /// Of the best hulls that are at most `count`, before the cap on vertices.
    pub fn bulk(&mut self, count: usize) -> Result<f64> {
        let is_within = self.within(count)?.is_some();
        let groups =
            if is_within { self.goal.as_ref().map(|goal| goal.search.groups.clone()) } else { self.groups(count)? };
        Ok(groups.map_or_else(|| bulk(&self.whole, &self.rules), |groups| total_bulk(&groups)))
    }

    /// The best hulls that are at most `count`, the largest first.
    pub fn rung(&mut self, count: usize) -> Result<Rung> {
        let mut rung = match self.within(count)? {
            Some(hulls) => {
                let seen = hulls.iter().map(|hull| hull.seen).fold(0.0, f64::max);
                let bound = hulls.iter().map(|hull| hull.protrusion).fold(0.0, f64::max);
                let protrusion = Bracket { seen: Some(seen), known: bound, ..Bracket::default() };
                Rung { shapes: hulls.iter().map(|hull| hull.shape.clone()).collect(), protrusion }
            }
            None => self.capped(count)?,
        };
        rung.shapes.sort_by_cached_key(|shape| Keyed(-shape.volume(), ()));
        Ok(rung)
    }

    fn capped(&mut self, count: usize) -> Result<Rung> {
        let began = Instant::now();
        let groups = self.groups(count)?;
        let rules = &self.rules;
        let mut protrusion = Bracket {
            slack: rules.effort.protrusion_slack,
            finest: rules.effort.finest_protrusion,
            ..Bracket::default()
        };
        let Some(groups) = groups else {
            return Ok(Rung { shapes: vec![finish::wrapped(&self.whole, rules)], protrusion });
        };
        let wrap = |group: &Arc<Group>| (finish::wrapped(&group.hull(rules), rules), group.probe(rules).farthest);
        let (shapes, seen): (Vec<_>, Vec<_>) = groups.par_iter().with_max_len(1).map(wrap).unzip();
        protrusion.seen = Some(rules.margin + seen.into_iter().fold(0.0, f64::max));
        Stages { list: &mut self.stages, began }.reach("cap", &groups);
        Ok(Rung { shapes, protrusion })
    }
}

struct Stages<'a> {
    list: &'a mut Vec<Stage>,
    began: Instant,
}

impl Stages<'_> {
    /// A stage that is run again takes the place of its earlier run, and keeps its time.
    fn reach(&mut self, name: &str, groups: &[Arc<Group>]) {
        let seconds = std::mem::replace(&mut self.began, Instant::now()).elapsed().as_secs_f64();
        let earlier: f64 = self.list.extract_if(.., |stage| stage.name == name).map(|stage| stage.seconds).sum();
        self.list.push(Stage::new(name, groups.iter().map(|group| group.outline.volume()).sum(), earlier + seconds));
    }
}
