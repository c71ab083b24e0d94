//! The floors of cups and trays, on which other things rest.

use itertools::Itertools;

use super::keep_out::Mark;
use super::rules::Rules;
use crate::geom::{Keyed, Point, Vector, frame_around, middle_of, triangle};
use crate::solid::on_skin;

/// A floor has at least this share of the skin's area.
const LEAST_FLOOR: f64 = 0.01;
/// Hulls stay below this share of the tolerance over a floor, except within so many tolerances of a wall.
const OVER_FLOOR: f64 = 0.02;
const FROM_WALLS: f64 = 2.0;
const MARKS_ON_FLOOR: usize = 200;

/// Marks just above each floor: a flat face that is level while the part rests, open above and walled all round. Hulls could tilt
/// it within the tolerance, and a ball would then creep on it.
pub fn marks(rules: &Rules) -> Vec<Mark> {
    let skin = rules.solid.skin();
    let area = |face: &[Point; 3]| triangle::normal(face).norm();
    let least = LEAST_FLOOR * skin.iter().map(area).sum::<f64>();
    let mut marks = Vec::new();
    for rest in &rules.rests {
        let depth = |face: &[Point; 3]| -rest.height(&middle_of(face));
        let is_level = |face: &&[Point; 3]| triangle::normal(face).dot(&rest.normal).abs() > (1.0 - 1e-5) * area(face);
        let level = skin.iter().filter(is_level).copied().sorted_by_key(|face| Keyed(depth(face), ())).collect_vec();
        let floors = level.chunk_by(|low, high| depth(high) - depth(low) < OVER_FLOOR * rules.tolerance / 4.0);
        for floor in floors.filter(|floor| floor.iter().map(area).sum::<f64>() > least) {
            marks.extend(over_floor(floor, -rest.normal, rules));
        }
    }
    marks
}

/// None unless most of the floor is open above and walled.
fn over_floor(floor: &[[Point; 3]], up: Vector, rules: &Rules) -> Vec<Mark> {
    let (solid, clearance) = (rules.solid, FROM_WALLS * rules.tolerance);
    let is_clear = |point: &Point| solid.distance(&(point + up * clearance)) > 0.99 * clearance;
    let frame = frame_around(&up);
    let is_walled = |point: &Point| {
        let turns = (0..8).map(|eighth| (0.3 + f64::from(eighth) * std::f64::consts::FRAC_PI_4).sin_cos());
        let mut sideways = turns.map(|(sin, cos)| frame * Vector::new(cos, sin, 0.0));
        sideways.all(|direction| solid.is_hit_by(&(point + up * clearance), &direction))
    };
    let spread =
        |count| on_skin(floor, count, |face| triangle::normal(face).norm()).into_iter().map(|(point, _)| point);
    // A facet of a trough is level too, but the skin rises beside it.
    let is_wide = |point: &Point| {
        let mut beside =
            itertools::iproduct!(0..2, [-0.5, 0.5]).map(|(k, side)| point + frame.column(k) * side * clearance);
        beside.all(|spot| (solid.closest(&spot, *point) - spot).norm() < OVER_FLOOR * rules.tolerance)
    };
    let is_open = |point: &Point| !solid.is_hit_by(&(point + up * clearance), &up);
    let is_floor = |point: &Point| is_clear(point) && is_wide(point) && is_walled(point);
    if spread(8).filter(is_open).filter(is_floor).count() < 3 {
        return Vec::new();
    }
    // A floor that is a sheet needs room for its hull's thickness.
    let height = (OVER_FLOOR * rules.tolerance).max(rules.thickness());
    let above = |point: Point| Mark::between(point, point + up, height);
    spread(MARKS_ON_FLOOR).filter(is_floor).map(above).collect()
}
