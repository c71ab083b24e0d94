//! Where the shapes of a cover go: seeds, Adam on all of them together, and moves that no gradient makes.

use itertools::Itertools;

use super::certify::reach;
use super::exposure::{self, Facet};
use super::gauge::{Gauge, gauges, nearest};
use super::samples::{Samples, Worst};
use crate::Result;
use crate::descent::cover::{Loads, SLOTS, descend};
use crate::descent::{Descent, Outcome};
use crate::fit::{pca_shape, polish};
use crate::geom::pca::Principal;
use crate::geom::scan::PointSet;
use crate::geom::{Point, Pose};
use crate::shape::{Kind, Shape};
use crate::solid::Solid;

/// One run of Adam. Lengths are in typical radii of the shapes.
#[derive(Clone, Copy)]
pub struct Round {
    pub steps: usize,
    /// As a multiple of the user's learning rate.
    pub rate: f64,
    /// How far the solid is let stick out, at the start and at the end. Slack early lets shapes slide past each other.
    pub give: [f64; 2],
}

pub struct Arranger<'a> {
    pub solid: &'a Solid,
    pub samples: Samples,
    pub descent: &'a Descent,
    pub kind: Kind,
    pub rng: fastrand::Rng,
    /// Each round's outcome, with the covering volume at each of its steps, if the descent is traced.
    pub history: Vec<(Outcome, Vec<f64>)>,
}

/// The smallest shape of `kind` around a few points.
pub fn shape_around(kind: Kind, points: &[Point]) -> Shape {
    if kind == Kind::Mixed {
        // Rounder shapes are cheaper to test, so a later kind has to be clearly smaller.
        let shapes = [Kind::Sphere, Kind::Capsule, Kind::Cylinder, Kind::Box].map(|kind| shape_around(kind, points));
        return shapes
            .into_iter()
            .reduce(|best, next| if next.volume() < 0.98 * best.volume() { next } else { best })
            .expect("four kinds");
    }
    let (set, principal): (PointSet, _) = (points.iter().copied().collect(), Principal::of_few(points));
    let starts = (0..if kind == Kind::Cylinder { 2 } else { 1 })
        .map(|turn| Principal { axes: crate::geom::cycled(&principal.axes, 2 * turn), ..principal });
    starts
        .map(|start| polish::descend(&pca_shape(kind, &start, &set), &set, 1e-2))
        .reduce(polish::smaller)
        .expect("one start")
}

fn typical_radius(shapes: &[Shape]) -> f64 {
    let radius =
        |shape: &Shape| Some(shape.oriented_bounds().half_extents).map_or(0.0, |half| (half.sum() - half.max()) / 2.0);
    (shapes.iter().map(radius).sum::<f64>() / shapes.len() as f64).max(1e-4)
}

impl Arranger<'_> {
    /// One shape around each cluster that k-means finds, from centres that are far apart.
    pub fn seed(&mut self, count: usize) -> Vec<Shape> {
        let body = &self.samples.body;
        let mut centers = vec![body[self.rng.usize(..body.len())]];
        let mut gaps = vec![f64::INFINITY; body.len()];
        while centers.len() < count.min(body.len()) {
            gaps.iter_mut()
                .zip(body)
                .for_each(|(gap, point)| *gap = gap.min((point - centers[centers.len() - 1]).norm_squared()));
            centers.push(body[gaps.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0)]);
        }
        let mut clusters: Vec<Vec<Point>> = Vec::new();
        for _ in 0..6 {
            clusters = vec![Vec::new(); centers.len()];
            for point in body {
                let closer = |best: (usize, f64), (index, center): (usize, &Point)| {
                    Some((index, (center - point).norm_squared())).filter(|next| next.1 < best.1).unwrap_or(best)
                };
                clusters[centers.iter().enumerate().fold((0, f64::INFINITY), closer).0].push(*point);
            }
            clusters.retain(|cluster| !cluster.is_empty());
            centers = clusters.iter().map(|cluster| cluster.iter().sum::<Point>() / cluster.len() as f64).collect();
        }
        clusters.iter().map(|cluster| shape_around(self.kind, cluster)).collect()
    }

    /// Runs one round, and returns the volume that the shapes would have if grown to cover the samples.
    pub fn descend(&mut self, shapes: &mut [Shape], round: Round) -> Result<f64> {
        shapes.sort_by_key(Shape::kind);
        // Adam works in units of twice the typical radius, so that its steps suit the shapes at any count.
        let radius = typical_radius(shapes);
        let (unit, identity) = (2.0 * radius, Pose::default());
        let descent = self.descent.rescheduled(round.steps, round.rate);
        let (mut step, mut volumes) = (0, Vec::new());
        shapes.iter_mut().for_each(|shape| *shape = shape.placed(unit.recip(), &identity));
        let outcome = descend(&descent, shapes, |scaled| {
            let shapes = scaled.iter().map(|shape| shape.placed(unit, &identity)).collect_vec();
            let give =
                radius * round.give[0] * (round.give[1] / round.give[0]).powf(f64::from(step) / round.steps as f64);
            step += 1;
            volumes.extend(descent.trace.then(|| self.covering_volume(&shapes)));
            let mut loads = self.loads(&shapes, give);
            loads.points.iter_mut().for_each(|point| *point /= unit);
            loads.weights.iter_mut().for_each(|weight| *weight /= unit * unit);
            loads
        })?;
        shapes.iter_mut().for_each(|shape| *shape = shape.placed(unit, &identity));
        self.history.extend(descent.trace.then_some((outcome, volumes)));
        Ok(self.covering_volume(shapes))
    }

    /// Pressure on the exposed surface, and a pull from each patch that sticks out.
    fn loads(&mut self, shapes: &[Shape], give: f64) -> Loads {
        let gauges = gauges(shapes);
        let exposed = exposure::exposed(shapes, &gauges, SLOTS, self.rng.f64());
        let worst = self.samples.worst(&gauges, give);
        let area: f64 = exposed.iter().flatten().map(|facet| facet.area).sum();

        // The penalty is cubic in how far a point sticks out. Its strength is set so that the pulls
        // balance the pressure when points stick out by `give`, however many do.
        let outside = worst.iter().filter(|worst| worst.distance > 0.0);
        let [squares, cubes] = [2, 3]
            .map(|power| outside.clone().map(|worst| worst.distance.powi(power)).sum::<f64>() + f64::MIN_POSITIVE);
        let strength = area / squares * (cubes / squares / give).min(2.0);
        let mut pulls: Vec<Vec<(Point, f64)>> = vec![Vec::new(); shapes.len()];
        let mut shares = Vec::new();
        for Worst { point, distance, .. } in outside {
            // In a valley between shapes, each of them is pulled.
            let share = |(shape, gauge): (usize, &Gauge)| {
                Some((shape, 1.0 - (gauge.at(point) - distance) / give)).filter(|share| share.1 > 0.0)
            };
            shares.extend(gauges.iter().enumerate().filter_map(share));
            let force = strength * distance * distance / shares.iter().map(|share| share.1).sum::<f64>();
            shares.drain(..).for_each(|(shape, share)| pulls[shape].push((*point, force * share)));
        }
        for worst in worst.iter().cycle().skip(self.rng.usize(..=worst.len())).take(worst.len().min(6 * shapes.len())) {
            self.samples.climb(worst, self.solid, &mut self.rng);
        }

        let mut loads = Loads { cost: exposure::volume(&exposed) + strength * cubes / 3.0, ..Loads::default() };
        for (mut pulls, facets) in pulls.into_iter().zip(exposed) {
            let mut pushes = facets.iter().map(|&Facet { point, area, .. }| (point, -area)).collect_vec();
            keep_strongest(&mut pulls, (SLOTS / 4).max(SLOTS.saturating_sub(pushes.len())));
            thin_evenly(&mut pushes, SLOTS - pulls.len());
            for (point, weight) in pulls.into_iter().chain(pushes).pad_using(SLOTS, |_| (Point::zeros(), 0.0)) {
                loads.points.push(point);
                loads.weights.push(weight);
            }
        }
        loads
    }

    /// Grows `shapes` to hold every sample.
    pub fn grow_to_samples(&self, shapes: &mut [Shape]) {
        loop {
            let mut gauges = gauges(shapes);
            let mut outside = self.samples.worst(&gauges, -1e-12);
            if outside.is_empty() {
                return;
            }
            outside.sort_by(|a, b| b.distance.total_cmp(&a.distance));
            for Worst { point, .. } in outside {
                let (_, shape) = nearest(&gauges, 0..gauges.len(), &point);
                reach(&mut shapes[shape], &point, 0.0);
                gauges[shape] = Gauge::new(&shapes[shape]);
            }
        }
    }

    pub fn covering_volume(&self, shapes: &[Shape]) -> f64 {
        let mut shapes = shapes.to_vec();
        self.grow_to_samples(&mut shapes);
        exposure::volume(&exposure::exposed(&shapes, &gauges(&shapes), 8 * SLOTS, 0.0))
    }

    /// Takes the shapes that the cover misses least, and with each halves one that wastes much.
    pub fn relocate(&mut self, shapes: &mut Vec<Shape>, count: usize, moves: usize) {
        let gauges = gauges(shapes);
        // What losing a shape would cost: how far its points are from the next one.
        let (mut losses, mut owned) = (vec![0.0f64; shapes.len()], vec![Vec::new(); shapes.len()]);
        for point in &self.samples.body {
            let (_, shape) = nearest(&gauges, 0..gauges.len(), point);
            losses[shape] +=
                nearest(&gauges, (0..gauges.len()).filter(|&other| other != shape), point).0.max(0.0).powi(2);
            owned[shape].push(*point);
        }
        let waste = |facets: &Vec<Facet>| {
            facets.iter().map(|facet| facet.area * self.solid.distance(&facet.point)).sum::<f64>()
        };
        let wastes = exposure::exposed(shapes, &gauges, 32, self.rng.f64()).iter().map(waste).collect_vec();
        let mut ranked = |scores: &[f64]| {
            let noisy = scores.iter().map(|score| score * (0.3 + self.rng.f64())).collect_vec();
            (0..scores.len()).sorted_by(|&a, &b| noisy[a].total_cmp(&noisy[b])).collect_vec()
        };
        let mut leaving = ranked(&losses);
        leaving.truncate((shapes.len() + moves).saturating_sub(count).min(shapes.len() / 2));
        let halved =
            ranked(&wastes).into_iter().rev().filter(|shape| !leaving.contains(shape) && owned[*shape].len() > 1);
        let halved = halved.take(count + leaving.len() - shapes.len()).collect_vec();
        leaving.truncate((shapes.len() + halved.len()).saturating_sub(count));
        for &shape in &halved {
            let [first, second] = self.halves(&mut owned[shape]);
            shapes[shape] = first;
            shapes.push(second);
        }
        leaving.into_iter().sorted().rev().for_each(|shape| _ = shapes.swap_remove(shape));
    }

    /// Shapes around two halves of `points`, split across whichever principal axis gives the least volume.
    fn halves(&self, points: &mut [Point]) -> [Shape; 2] {
        let principal = Principal::of_few(points);
        let split = |axis: usize| {
            points.sort_by(|a, b| a.dot(&principal.axis(axis)).total_cmp(&b.dot(&principal.axis(axis))));
            <[&[Point]; 2]>::from(points.split_at(points.len() / 2)).map(|half| shape_around(self.kind, half))
        };
        let volume = |halves: &[Shape; 2]| halves[0].volume() + halves[1].volume();
        (0..if self.kind == Kind::Sphere { 1 } else { 3 })
            .map(split)
            .min_by(|a, b| volume(a).total_cmp(&volume(b)))
            .expect("one axis")
    }
}

fn total(loads: &[(Point, f64)]) -> f64 {
    loads.iter().map(|load| load.1).sum()
}

/// Keeps the `most` largest loads, which then carry the whole weight.
fn keep_strongest(loads: &mut Vec<(Point, f64)>, most: usize) {
    if loads.len() > most {
        let before = total(loads);
        loads.select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1));
        loads.truncate(most);
        let scale = before / total(loads);
        loads.iter_mut().for_each(|load| load.1 *= scale);
    }
}

/// Keeps `most` loads at even steps, which then carry the whole weight.
fn thin_evenly(loads: &mut Vec<(Point, f64)>, most: usize) {
    if loads.len() > most {
        let before = total(loads);
        *loads = (0..most).map(|index| loads[index * loads.len() / most]).collect();
        let scale = before / total(loads);
        loads.iter_mut().for_each(|load| load.1 *= scale);
    }
}
