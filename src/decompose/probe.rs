//! A quick look at how far a hull is from the solid. It can miss a stray, and never invents one.

use itertools::Itertools;

use super::keep_out::Mark;
use super::rules::Rules;
use crate::geom::{Mesh, Point, middle_of, triangle};
use crate::solid::{on_skin, wrap};

/// Points within the hull, which see a sealed cavity. The faces see most other hollows too, so these count for less.
const INSIDE: usize = 8;
const INSIDE_WEIGHT: f64 = 0.3;
/// Where the inside is slow to test, a point nearer to the skin than this share of a coarse tolerance is passed over.
const WORTH_TESTING: f64 = 0.7;
const COARSE_TOLERANCE: f64 = 0.01;

pub struct Probe {
    /// Roughly the hull's volume outside the solid.
    pub excess: f64,
    /// The greatest distance seen.
    pub farthest: f64,
    /// From the points that are out of tolerance.
    pub marks: Vec<Mark>,
    /// The hull seems to be within the tolerance, but the cap on vertices takes it out.
    pub is_short_of_vertices: bool,
}

impl Probe {
    pub fn new(hull: &Mesh, rules: &Rules) -> Self {
        let mut probe = Self { excess: 0.0, farthest: 0.0, marks: Vec::new(), is_short_of_vertices: false };
        let mut near = rules.solid.skin()[0][0];
        let is_slow = rules.solid.is_slow_to_test() && rules.tolerance > COARSE_TOLERANCE;
        let mut look_at = |probe: &mut Self, point: Point| {
            if !is_slow && rules.solid.contains(&point) {
                return 0.0;
            }
            near = rules.solid.closest(&point, near);
            let distance = (point - near).norm();
            if is_slow && (distance < WORTH_TESTING * rules.tolerance || rules.solid.contains(&point)) {
                return 0.0;
            }
            probe.farthest = probe.farthest.max(distance);
            if distance > rules.tolerance {
                probe.marks.push(Mark::between(near, point, rules.tolerance));
            }
            distance
        };
        // Only a long face can span a hollow.
        let longest = |[a, b, c]: &[Point; 3]| (a - b).norm().max((b - c).norm()).max((c - a).norm());
        let weight = |face: &[Point; 3]| triangle::normal(face).norm() * longest(face);
        let count = rules.effort.probes;
        let area = hull.area();
        for (point, _) in on_skin(&hull.faces().collect_vec(), count, weight) {
            probe.excess += look_at(&mut probe, point) * area / count as f64;
        }
        let (middle, volume) = (middle_of(hull.vertices()), hull.volume());
        for vertex in hull.vertices().iter().step_by(hull.vertices().len().div_ceil(INSIDE)) {
            let is_outside = look_at(&mut probe, middle.lerp(vertex, 0.4)) > 0.0;
            probe.excess += f64::from(is_outside) * INSIDE_WEIGHT * volume / INSIDE as f64;
        }
        // Corners are pushed out by no more than about this, to meet the cap on vertices.
        let push = 2.0 * hull.bounds().size() / rules.most_vertices as f64;
        if probe.marks.is_empty() && hull.vertices().len() > rules.most_vertices && push > rules.tolerance {
            for corner in wrap::with_few_vertices(hull, rules.most_vertices).vertices() {
                look_at(&mut probe, *corner);
            }
            probe.is_short_of_vertices = !probe.marks.is_empty();
        }
        probe
    }
}
