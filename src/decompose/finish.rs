//! From a group to the hull that is written: within the cap on vertices, with its margin, and proven.

use itertools::Itertools;

use super::group::Group;
use super::keep_out::{AIM, KeepOut, Mark};
use super::probe::Probe;
use super::rules::Rules;
use crate::geom::{Mesh, Point};
use crate::shape::union::Region;
use crate::shape::{Hull, Shape};
use crate::solid::wrap::Content;
use crate::solid::{Plane, Solid, protrusion_within};

/// How often a hull is wrapped again to leave out a point that only the dropping of vertices let in.
const REWRAPS: usize = 4;
/// A wall needs this share of the tolerance between the hull and the stray point.
const LEAST_ROOM: f64 = 1e-3;
/// In tolerances.
const WIDE_MARGIN: f64 = 4.0;

pub struct Proven {
    pub shape: Shape,
    /// No point of it is farther from the solid.
    pub protrusion: f64,
    /// Some point of it is about this far.
    pub seen: f64,
}

fn walls(rules: &Rules) -> Vec<Plane> {
    rules.rests.iter().map(|rest| Plane { offset: rest.offset + rules.margin, ..*rest }).collect()
}

fn content_of<'a>(hull: &'a Mesh, rules: &Rules) -> Content<'a> {
    Content::new(hull, rules.margin, rules.effort.shrinking_rounds)
}

fn wrapped_within(content: &Content, walls: &[Plane], rules: &Rules) -> Shape {
    // A sheet's thickness may take it through a wall.
    let clear = |wall: &Plane| Plane { offset: wall.offset.max(content.touching(wall.normal).offset), ..*wall };
    Shape::Hull(Hull::from_mesh(&content.wrapped(rules.most_vertices, &walls.iter().map(clear).collect_vec())))
}

/// With no regard to the tolerance.
pub fn wrapped(hull: &Mesh, rules: &Rules) -> Shape {
    wrapped_within(&content_of(hull, rules), &walls(rules), rules)
}

/// How far a hull may be from the solid. With too few vertices to round a corner, the margin adds more than itself.
fn allowance(rules: &Rules) -> f64 {
    // About the farthest corner of a polyhedron around the unit ball, less one.
    let corner = if rules.most_vertices < 8 { 2.0 } else { 6.0 / rules.most_vertices as f64 };
    rules.margin + rules.tolerance.max(corner * rules.margin + rules.tolerance / 5.0)
}

/// The hull of `group`, or else marks that it should keep out.
pub fn proven(group: &Group, keep_out: &KeepOut, rules: &Rules) -> Result<Proven, Vec<Mark>> {
    let hull = group.hull(rules);
    if group.is_speck(rules) {
        let shape = wrapped(&hull, rules);
        let from_solid = |corner: &Point| (corner - group.chunks[0].points[0]).norm();
        let protrusion = shape.tessellate().vertices().iter().map(from_solid).fold(0.0, f64::max);
        return Ok(Proven { shape, protrusion, seen: 0.0 });
    }
    if let Some(proven) = filled(&hull, rules.island(group.chunks[0].island), rules) {
        return Ok(proven);
    }
    let is_strained = keep_out.strain_of(&group.outline).worst.is_some();
    let seen = if is_strained { AIM * rules.tolerance } else { group.probe(rules).farthest };
    prove(&hull, seen + rules.margin, keep_out, rules)
}

/// A hull that `solid` all but fills needs no search.
fn filled(hull: &Mesh, solid: &Solid, rules: &Rules) -> Option<Proven> {
    let dent = solid.dent(hull, rules.tolerance / 2.0)?;
    let shape = wrapped(hull, rules);
    let farthest = farthest_from(&Shape::Hull(Hull::from_mesh(hull)), &shape);
    (farthest + dent <= allowance(rules)).then_some(Proven { shape, protrusion: farthest + dent, seen: farthest })
}

/// Wraps `hull` and proves the wrap. Where only the wrap strays, a wall is put up and it is wrapped again.
fn prove(hull: &Mesh, seen: f64, keep_out: &KeepOut, rules: &Rules) -> Result<Proven, Vec<Mark>> {
    let (content, exact) = (content_of(hull, rules), Shape::Hull(Hull::from_mesh(hull)));
    let region = Region::new(&exact);
    let mut walls = walls(rules);
    let mut rewraps = 0;
    loop {
        let shape = wrapped_within(&content, &walls, rules);
        let can_rewrap = rewraps < REWRAPS;
        rewraps += 1;
        // Marks are set for hulls with no margin.
        if can_rewrap && rules.margin == 0.0 {
            let more = walls_before_marks(&shape, &region, keep_out);
            if !more.is_empty() {
                walls.extend(more);
                continue;
            }
        }
        let stray = match protrusion_within(&shape, rules.solid, allowance(rules)) {
            Ok(protrusion) => return Ok(Proven { shape, protrusion, seen }),
            Err(stray) => stray,
        };
        let (height, normal) = region.nearest_plane(&stray);
        let on_hull = stray - normal * height.max(0.0);
        let room = (rules.tolerance - rules.solid.distance(&on_hull)).min(height - rules.margin);
        if !can_rewrap || room < LEAST_ROOM * rules.tolerance {
            if let Some(proven) = with_rough_margin(shape, &exact, rules) {
                return Ok(proven);
            }
            // Even if only the cap on vertices let the point in, the hull has to recede from it.
            let near = rules.solid.closest(&stray, rules.solid.skin()[0][0]);
            let line = on_hull - normal * LEAST_ROOM * rules.thickness();
            let on_hull = Mark { aim: line - normal * (1.0 - AIM) * rules.tolerance, line };
            return Err(vec![Mark::between(near, stray, rules.tolerance), on_hull]);
        }
        walls.push(Plane { offset: content.touching(normal).offset + room / 2.0, normal });
    }
}

/// A `wrap` that strays only where it rounds a margin that is wider than the hull. No cut would help, since each piece has as much to round.
fn with_rough_margin(wrap: Shape, exact: &Shape, rules: &Rules) -> Option<Proven> {
    let half = exact.oriented_bounds().half_extents;
    let width = 2.0 * (half.sum() - half.min() - half.max());
    if rules.margin < width.max(WIDE_MARGIN * rules.tolerance) {
        return None;
    }
    let own = protrusion_within(exact, rules.solid, rules.tolerance).ok()?;
    let farthest = farthest_from(exact, &wrap);
    Some(Proven { shape: wrap, protrusion: farthest + own, seen: farthest })
}

/// How far `wrap` reaches from `exact`. The distance from a convex set is greatest at a vertex.
fn farthest_from(exact: &Shape, wrap: &Shape) -> f64 {
    let region = Region::new(exact);
    wrap.tessellate().vertices().iter().map(|corner| region.nearest_plane(corner).0).fold(0.0, f64::max)
}

/// Planes that part the `exact` hull from the marks that only its `wrap` holds.
fn walls_before_marks(wrap: &Shape, exact: &Region, keep_out: &KeepOut) -> Vec<Plane> {
    let wrap = Region::new(wrap);
    let mut walls: Vec<Plane> = Vec::new();
    keep_out.for_each(&wrap.bounds, |Mark { line, .. }| {
        if wrap.holds(line) && walls.iter().all(|wall| wall.height(line) <= 0.0) {
            let (height, normal) = exact.supporting_plane(line);
            walls.extend((height > 0.0).then(|| Plane::through(&(line - normal * height / 3.0), normal)));
        }
    });
    walls
}

/// One hull around the whole solid, if that is within the tolerance. `hull` is its convex hull.
pub fn whole(hull: &Mesh, rules: &Rules) -> Option<Proven> {
    if let Some(proven) = filled(hull, rules.solid, rules) {
        return Some(proven);
    }
    let seen = Some(Probe::new(hull, rules).farthest).filter(|&seen| seen <= rules.tolerance)?;
    prove(hull, seen + rules.margin, &KeepOut::none(rules), rules).ok()
}
