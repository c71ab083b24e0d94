//! What a part rests on, and what rests in it.

use itertools::Itertools;

use super::keep_out::Mark;
use super::rules::Rules;
use crate::geom::{Keyed, Mesh, Point, Vector, frame_around, middle_of, triangle};
use crate::solid::{Plane, Solid, on_skin, wrap};

/// A face may be rested on if the rough centre of mass is over it, or within this share of the part's size of that.
const OVERHANG: f64 = 0.05;
/// A floor has at least this share of the skin's area.
const LEAST_FLOOR: f64 = 0.01;
/// Hulls stay below this share of the tolerance over a floor, except within so many tolerances of a wall.
const OVER_FLOOR: f64 = 0.02;
const FROM_WALLS: f64 = 2.0;
const MARKS_ON_FLOOR: usize = 200;

/// The large faces of the solid's convex hull, `whole`, that it could rest on.
pub fn rests(whole: &Mesh, solid: &Solid) -> Vec<Plane> {
    let center = solid.rough_center();
    let reach = OVERHANG * whole.bounds().size();
    let is_stable = |rest: &Plane| {
        let foot = center - rest.normal * rest.height(&center);
        let mut in_plane = whole.faces().filter(|face| face.iter().all(|corner| rest.height(corner) > -reach / 50.0));
        in_plane.any(|face| (triangle::closest_point(&face, &foot) - foot).norm() < reach)
    };
    wrap::large_faces(whole).into_iter().filter(is_stable).collect()
}

/// Marks just above each floor: a flat face that is level while the part rests, and walled all round. Hulls could tilt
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
    let is_floor = |point: &Point| is_clear(point) && is_walled(point);
    if spread(8).filter(is_floor).count() < 3 {
        return Vec::new();
    }
    let above = |point: Point| Mark::between(point, point + up, OVER_FLOOR * rules.tolerance);
    spread(MARKS_ON_FLOOR).filter(is_floor).map(above).collect()
}
