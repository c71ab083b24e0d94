//! Points that hulls must keep out. They stand for all that is beyond the tolerance, and spare the search a proof at
//! each step.

use std::sync::Arc;

use rayon::prelude::*;

use super::group::Group;
use super::rules::Rules;
use crate::geom::bvh::Bvh;
use crate::geom::{Aabb, Facets, Mesh, Point, triangle};
use crate::shape::Hull;
use crate::solid::{Solid, on_skin};

/// Shares of the tolerance. The search aims well inside it, so that it crosses the line rather than creeping up to it,
/// and that line leaves room for what falls between the marks.
pub const AIM: f64 = 0.93;
const LINE: f64 = 0.99;
/// A mark that is held a tenth of a tolerance deep costs about what a hull's usual excess does.
const STIFFNESS: f64 = 300.0;
/// Up to this share of the tolerance, strain grows more as the depth than as its square, so that descent clears it.
const SHALLOW: f64 = 0.02;
/// Starts for each square of the tolerance on the skin, and their least and most. More save repairs, but cost as much.
const STARTS_PER_SQUARE: f64 = 2.0;
const FEW_STARTS: usize = 1000;
const MOST_STARTS: usize = 16_000;
const SETTLING_STEPS: usize = 6;

#[derive(Clone, Copy)]
pub struct Mark {
    /// Holding it is a strain, which grows with its depth.
    pub aim: Point,
    /// Holding it is forbidden.
    pub line: Point,
}

impl Mark {
    /// On the way from a point of the solid to one that is nearest to it, and about `tolerance` from it or farther.
    pub fn between(near: Point, far: Point, tolerance: f64) -> Self {
        let away = (far - near).try_normalize(0.0).unwrap_or_default() * tolerance;
        Self { aim: near + away * AIM, line: near + away * LINE }
    }
}

/// What holding a mark's aim at `depth` costs, as a volume, and its rate of change with the depth.
#[inline]
pub fn strain(depth: f64, tolerance: f64) -> (f64, f64) {
    let weight = STIFFNESS * tolerance;
    let linear = SHALLOW * tolerance;
    (weight * depth * (linear + depth), weight * (linear + 2.0 * depth))
}

/// How a hull stands with the marks.
#[derive(Clone, Copy, Default)]
pub struct Strain {
    pub cost: f64,
    pub is_over_line: bool,
    /// The aim that it holds deepest.
    pub worst: Option<Point>,
}

/// A group, and how it stands with the marks and its own probe.
#[derive(Clone)]
pub struct Strained {
    pub group: Arc<Group>,
    pub strain: Strain,
}

/// How many points of the skin to start marks from: a few at first, which may show that the tolerance is far off.
pub fn counts_of_marks(rules: &Rules) -> Vec<usize> {
    let count =
        ((STARTS_PER_SQUARE * rules.skin_area / rules.tolerance.powi(2)) as usize).clamp(FEW_STARTS, MOST_STARTS);
    if count > 4 * FEW_STARTS { vec![FEW_STARTS, count - FEW_STARTS] } else { vec![count] }
}

pub struct KeepOut {
    marks: Vec<Mark>,
    tree: Bvh,
    tolerance: f64,
}

impl KeepOut {
    pub fn none(rules: &Rules) -> Self {
        Self { marks: Vec::new(), tree: Bvh::new(0, |_| Aabb::EMPTY), tolerance: rules.tolerance }
    }

    /// Adds marks all over the solid's hollows, which are within its convex hull, `whole`.
    ///
    /// They start off `count` points of the skin and are pushed clear of it, which gathers them on the creases and tips
    /// of what is beyond the tolerance: just where a hull touches it first.
    pub fn mark_hollows(&mut self, whole: &Mesh, count: usize, rules: &Rules) {
        let (solid, tolerance) = (rules.solid, rules.tolerance);
        let starts = on_skin(solid.skin(), count, |face| triangle::normal(face).norm());
        let hull = Facets::new(Hull::from_mesh(whole).planes());
        let off_skin = |&(point, normal): &(Point, Point), side: f64| {
            let normal = normal.try_normalize(0.0)? * side;
            hull.depth(&(point + normal * tolerance / 2.0))?;
            let start = point + normal * tolerance;
            if !solid.is_slow_to_test() && solid.contains(&start) {
                return None;
            }
            let (near, far) = settle(solid, start, point, LINE * tolerance)?;
            let mark = Mark::between(near, far, tolerance);
            let is_tested = far == start && !solid.is_slow_to_test();
            (hull.depth(&mark.aim).is_some() && (is_tested || !solid.contains(&far))).then_some(mark)
        };
        let marks =
            starts.par_iter().flat_map_iter(|start| [1.0, -1.0].map(|side| off_skin(start, side))).flatten_iter();
        self.extend(marks.collect::<Vec<_>>());
    }

    pub fn extend(&mut self, marks: impl IntoIterator<Item = Mark>) {
        self.marks.extend(marks);
        self.tree = Bvh::new(self.marks.len(), |mark| Aabb::around([self.marks[mark].aim, self.marks[mark].line]));
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Visits at least the marks within `bounds`.
    pub fn for_each(&self, bounds: &Aabb, mut visit: impl FnMut(&Mark)) {
        self.tree.for_each(|other| other.meets(bounds), |mark| visit(&self.marks[mark]));
    }

    /// Whether a group's hull seems to be within the tolerance.
    pub fn allows(&self, group: &Group, rules: &Rules) -> bool {
        !self.strain_of(&group.outline).is_over_line && group.looks_within(rules)
    }

    pub fn measured(&self, group: Arc<Group>, rules: &Rules) -> Strained {
        let mut total = self.strain_of(&group.outline);
        if !total.is_over_line && !group.looks_within(rules) {
            // The marks missed this stray, so its probe stands in for a few of them.
            let probe = group.probe(rules);
            total.cost += 4.0 * strain(probe.farthest - 0.8 * self.tolerance, self.tolerance).0;
            total.is_over_line = true;
            total.worst = probe.marks.first().map(|mark| mark.aim);
        }
        total.is_over_line &= !group.is_speck(rules);
        Strained { group, strain: total }
    }

    pub fn strain_of(&self, hull: &Mesh) -> Strain {
        let mut total = Strain::default();
        if self.is_empty() {
            return total;
        }
        let facets = Facets::new(Hull::from_mesh(hull).planes());
        let mut deepest = 0.0;
        self.for_each(&hull.bounds(), |mark| {
            total.is_over_line = total.is_over_line || facets.depth(&mark.line).is_some();
            let Some((depth, _)) = facets.depth(&mark.aim) else { return };
            total.cost += strain(depth, self.tolerance).0;
            if depth > deepest {
                (deepest, total.worst) = (depth, Some(mark.aim));
            }
        });
        total
    }
}

/// Moves `point` until it is `distance` from the skin, if there is room nearby, and gives its nearest point of the skin
/// and itself. `near` is any point of the skin.
fn settle(solid: &Solid, mut point: Point, mut near: Point, distance: f64) -> Option<(Point, Point)> {
    for _ in 0..SETTLING_STEPS {
        near = solid.closest(&point, near);
        let (away, gap) = ((point - near).try_normalize(0.0)?, (point - near).norm());
        if gap > 0.99 * distance {
            return Some((near, point));
        }
        point = near + away * distance * 1.02;
    }
    None
}
