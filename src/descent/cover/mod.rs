//! The graph of some covers: all their shapes, with their sizes, as one tensor of parameters.
//!
//! The cost is the volume outside the solid, plus a penalty on the points of the solid that are left out.
//! Both change only as surfaces move, so their gradient is that of Σ w·d: signed distances d from each shape
//! to a few weighted points, where its surface is exposed (w < 0) or the solid sticks out (w > 0). The caller
//! picks those points anew at each step, which keeps the tensors at `[shapes, points]` however dense the solid's samples are.
//!
//! Reaching below the floor and leaning cost extra. A shape and its mirror image share one row.

mod row;
mod terms;

use std::ops::Range;

use burn::tensor::Tensor;
use itertools::Itertools;
use rayon::prelude::*;

use super::adam::values;
use super::distances::{Points, Rotations};
use super::{Descent, Outcome};
use crate::Result;
use crate::geom::{Matrix, Point, Pose};
use crate::shape::{Floor, Primitive, Shape};
use row::{WIDTH, decode};

/// Weighted points for each shape.
pub const SLOTS: usize = 48;

/// A shape to be moved.
pub struct Mover {
    pub shape: Shape,
    /// Its own axes. A capsule or a cylinder lies along the third.
    pub frame: Matrix,
    /// Those that keep their direction.
    pub held: [bool; 3],
    /// The one along which its centre stays put.
    pub on_mirror: Option<usize>,
    pub lean: Option<Lean>,
    /// With the cost of a unit of depth below it.
    pub floor: Option<(Floor, f64)>,
}

/// A frame that a shape is drawn to.
pub struct Lean {
    pub frame: Matrix,
    /// The axes of it that matter.
    pub held: [bool; 3],
    /// Of a radian.
    pub cost: f64,
}

/// A point, and the cost of a unit of its distance from a shape.
pub type Load = (Point, f64);

/// One cover.
pub trait Problem: Send {
    fn movers(&self) -> Vec<Mover>;

    /// The length that sets the size of steps.
    fn typical_radius(&self) -> f64;

    /// Takes the shapes as they are once this share of the steps is `done`, and gives at most [`SLOTS`] loads on each.
    fn loads(&mut self, shapes: Vec<Shape>, done: f64) -> Vec<Vec<Load>>;
}

/// The steps of a descent.
#[derive(Clone)]
pub struct History {
    pub outcome: Outcome,
    /// At each step, if it is traced and has such a term.
    pub floor_costs: Vec<f64>,
    pub alignment_costs: Vec<f64>,
}

/// The rows of one kind.
struct Group {
    kind: Primitive,
    rows: Range<usize>,
    /// Up vectors, heights and costs.
    floors: Option<[Tensor<3>; 3]>,
}

/// The movers of all problems, and the constants of their graph.
struct Graph<'a> {
    descent: &'a Descent,
    /// Sorted by kind.
    movers: Vec<Mover>,
    poses: Vec<Pose>,
    /// The row of each mover of each problem.
    rows_of: Vec<Vec<usize>>,
    groups: Vec<Group>,
    starts: Tensor<3>,
    rates: Tensor<3>,
    /// Anchors and weights.
    leans: Option<[Tensor<3>; 2]>,
    rotations: Rotations,
}

impl<'a> Graph<'a> {
    fn new(descent: &'a Descent, problems: &[impl Problem]) -> Self {
        let (mut placed, mut rows_of) = (Vec::new(), Vec::new());
        for (index, problem) in problems.iter().enumerate() {
            let movers = problem.movers();
            rows_of.push(vec![0; movers.len()]);
            placed.extend(movers.into_iter().enumerate().map(|(place, mover)| (mover, index, place)));
        }
        placed.sort_by_key(|(mover, ..)| mover.shape.primitive());
        let mut rates = Vec::new();
        for (row, (mover, problem, place)) in placed.iter().enumerate() {
            rows_of[*problem][*place] = row;
            rates.extend(mover.rates(problems[*problem].typical_radius()));
        }
        let movers = placed.into_iter().map(|(mover, ..)| mover).collect_vec();
        let dims = [movers.len(), 1, WIDTH];
        let lean = |which: usize| descent.tensor(dims, movers.iter().flat_map(|mover| mover.lean()[which]));
        let mut groups: Vec<Group> = Vec::new();
        for own in movers.chunk_by(|a, b| a.shape.kind() == b.shape.kind()) {
            let first = groups.last().map_or(0, |group| group.rows.end);
            let floors = own.iter().any(|mover| mover.floor.is_some()).then(|| floors(descent, own));
            groups.push(Group { kind: own[0].shape.primitive(), rows: first..first + own.len(), floors });
        }
        Self {
            descent,
            poses: movers.iter().map(Mover::pose).collect(),
            rows_of,
            groups,
            starts: descent.tensor(dims, movers.iter().flat_map(Mover::start)),
            rates: descent.tensor(dims, rates),
            leans: movers.iter().any(|mover| mover.lean.is_some()).then(|| [lean(0), lean(1)]),
            rotations: Rotations::new(descent),
            movers,
        }
    }

    /// The shape of one row of `values`. One that is not finite is as it began.
    fn shape(&self, values: &[f32], row: usize) -> Shape {
        let own: [f64; WIDTH] = std::array::from_fn(|column| values[row * WIDTH + column].into());
        let start = &self.movers[row].shape;
        if own.iter().all(|value| value.is_finite()) {
            decode(start.primitive(), &own).moved(&self.poses[row])
        } else {
            start.clone()
        }
    }

    fn rows_of_group(&self, rows: &Tensor<3>, group: &Group) -> Tensor<3> {
        if self.groups.len() == 1 { rows.clone() } else { rows.clone().narrow(0, group.rows.start, group.rows.len()) }
    }

    /// Σ w·d, for the `loads` of each row.
    fn work(&self, rows: &Tensor<3>, loads: &[Vec<Load>]) -> Tensor<1> {
        let of_group = |group: &Group| {
            let mut coordinates = vec![0.0; group.rows.len() * 3 * SLOTS];
            let mut weights = vec![0.0; group.rows.len() * SLOTS];
            for (place, row) in group.rows.clone().enumerate() {
                for (slot, (point, weight)) in loads[row].iter().enumerate() {
                    let own = self.poses[row].undo(point);
                    (0..3).for_each(|k| coordinates[(3 * place + k) * SLOTS + slot] = own[k]);
                    weights[place * SLOTS + slot] = *weight;
                }
            }
            let points = Points::from_tensor(self.descent.tensor([group.rows.len(), 3, SLOTS], coordinates));
            let weights = self.descent.tensor([group.rows.len(), 1, SLOTS], weights);
            let distances =
                terms::signed_distances(group.kind, self.rows_of_group(rows, group), &points, &self.rotations);
            (distances * weights).sum()
        };
        self.groups.iter().map(of_group).reduce(|a, b| a + b).expect("a cover has a shape")
    }

    fn floor_cost(&self, rows: &Tensor<3>) -> Option<Tensor<1>> {
        let of_group = |group: &Group| {
            let [ups, heights, costs] = group.floors.clone()?;
            Some(
                (terms::depths(group.kind, self.rows_of_group(rows, group), ups, heights, &self.rotations) * costs)
                    .sum(),
            )
        };
        self.groups.iter().filter_map(of_group).reduce(|a, b| a + b)
    }

    fn alignment_cost(&self, rows: &Tensor<3>) -> Option<Tensor<1>> {
        self.leans.clone().map(|[anchors, weights]| terms::leaning(rows.clone(), anchors, weights).sum())
    }
}

/// Each mover's floor in its own frame, with no cost if it has none.
fn floors(descent: &Descent, movers: &[Mover]) -> [Tensor<3>; 3] {
    let (mut ups, mut heights, mut costs) = (Vec::new(), Vec::new(), Vec::new());
    for mover in movers {
        let (floor, cost) = mover.floor.unwrap_or((Floor { up: Point::z(), height: 0.0 }, 0.0));
        let pose = mover.pose();
        ups.extend(pose.rotation.tr_mul(&floor.up).iter());
        heights.push(floor.height - floor.up.dot(&pose.translation));
        costs.push(cost);
    }
    let count = movers.len();
    [descent.tensor([count, 1, 3], ups), descent.tensor([count, 1, 1], heights), descent.tensor([count, 1, 1], costs)]
}

/// Moves the shapes of all `problems` together for `steps` steps, from and to `rates` times the descent's own.
pub fn descend(descent: &Descent, problems: &mut [impl Problem], steps: usize, rates: [f64; 2]) -> Result<History> {
    let descent = descent.rescheduled(steps, rates);
    let graph = Graph::new(&descent, problems);
    let count = graph.movers.len();
    let (mut step, mut failure) = (0, None);
    let mut traced = [Vec::new(), Vec::new()];
    let start = descent.tensor([1, 1, count * WIDTH], std::iter::repeat_n(0.0, count * WIDTH));
    let outcome = descent.minimize(start, |moves| {
        let rows = moves.reshape([count, 1, WIDTH]) * graph.rates.clone() + graph.starts.clone();
        let read = values(rows.clone().without_autodiff()).unwrap_or_else(|error| {
            failure = Some(error);
            vec![f32::NAN; count * WIDTH]
        });
        let load = |(problem, rows): (&mut _, &Vec<usize>)| {
            Problem::loads(
                problem,
                rows.iter().map(|&row| graph.shape(&read, row)).collect(),
                step as f64 / steps as f64,
            )
        };
        let found: Vec<_> = problems.par_iter_mut().zip(&graph.rows_of).map(load).collect();
        step += 1;
        let mut loads = vec![Vec::new(); count];
        for (row, own) in graph.rows_of.iter().flatten().zip(found.into_iter().flatten()) {
            loads[*row] = own;
        }
        let mut cost = graph.work(&rows, &loads);
        for (term, traced) in [graph.floor_cost(&rows), graph.alignment_cost(&rows)].into_iter().zip(&mut traced) {
            let Some(term) = term else { continue };
            if descent.trace {
                let value = values(term.clone().without_autodiff().reshape([1, 1, 1]));
                traced.push(value.map_or(0.0, |value| value[0].into()));
            }
            cost = cost + term;
        }
        cost.reshape([1, 1, 1])
    })?;
    let [floor_costs, alignment_costs] = traced;
    failure.map_or(Ok(History { outcome, floor_costs, alignment_costs }), Err)
}
