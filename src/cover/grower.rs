//! A layout that grows towards the points that it misses.

use super::gauge::{Gauge, gauges};
use super::layout::Layout;
use crate::geom::Point;

pub struct Grower {
    pub layout: Layout,
    /// Of each of its shapes.
    pub gauges: Vec<Gauge>,
    pub owners: Vec<usize>,
    room: f64,
}

impl Grower {
    /// Points within `room` of a shape count as held.
    pub fn new(layout: Layout, room: f64) -> Self {
        Self { gauges: gauges(&layout.shapes(), room), owners: layout.owners(), layout, room }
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
