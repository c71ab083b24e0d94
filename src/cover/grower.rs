//! A layout that grows towards the points that it misses.

use itertools::Itertools;

use super::gauge::{Gauge, gauges};
use super::layout::Layout;
use crate::geom::{Keyed, Point};
use crate::shape::Shape;

/// Shapes that are weighed for one point.
const RIVALS: usize = 4;

pub struct Grower<'a> {
    pub layout: Layout,
    /// Of each of its shapes.
    pub gauges: Vec<Gauge>,
    pub owners: Vec<usize>,
    room: f64,
    /// What a shape costs.
    price: &'a dyn Fn(&Shape) -> f64,
}

impl<'a> Grower<'a> {
    /// Points within `room` of a shape count as held.
    pub fn new(layout: Layout, room: f64, price: &'a dyn Fn(&Shape) -> f64) -> Self {
        Self { gauges: gauges(&layout.shapes(), room), owners: layout.owners(), layout, room, price }
    }

    /// The one of `candidates` that can take in `point` for least. The nearest may have to move a large face for it.
    pub fn cheapest(&self, candidates: &[usize], point: &Point) -> usize {
        let cost = |&shape: &usize| {
            let member = &self.layout.members[self.owners[shape]];
            let mut grown = member.shape.clone();
            grown.reach(&self.layout.for_member(shape, point), self.room, 0.0);
            Keyed((self.price)(&grown) - (self.price)(&member.shape), shape)
        };
        let nearest = candidates.iter().k_smallest_by_key(RIVALS, |&&shape| Keyed(self.gauges[shape].at(point), ()));
        nearest.map(cost).min().expect("one candidate").1
    }

    /// Makes `shape`, and its image, hold `point` with `slack` to spare.
    pub fn grow(&mut self, shape: usize, point: &Point, slack: f64) {
        let member = self.owners[shape];
        self.layout.reach(member, &self.layout.for_member(shape, point), self.room, slack);
        let grown = &self.layout.members[member];
        self.gauges[member] = Gauge::new(&grown.shape, self.room);
        if let Some(image) = self.layout.image(grown) {
            let place = self.owners.iter().rposition(|&owner| owner == member).expect("it has an image");
            self.gauges[place] = Gauge::new(&image, self.room);
        }
    }
}
