//! Where the shapes of a cover go: seeds, Adam on all of them together, and moves that no gradient makes.

use itertools::Itertools;

use super::certify::reach;
use super::exposure::{self, Facet};
use super::gauge::{Gauge, gauges, nearest};
use super::history::Leg;
use super::overhang::Overhang;
use super::samples::{Samples, Worst};
use crate::Result;
use crate::descent::Descent;
use crate::descent::cover::{Loads, SLOTS, descend};
use crate::fit::{pca_shape, polish};
use crate::geom::pca::Principal;
use crate::geom::scan::PointSet;
use crate::geom::{Keyed, Point, Pose, middle_of};
use crate::shape::{Kind, Primitive, Shape};
use crate::solid::Solid;

/// Times the user's learning rate, in units of the shapes' typical diameter.
const RATE: f64 = 0.6;
/// How far the solid is let stick out at the start and at the end of a descent, in typical radii. Slack early
/// lets shapes slide past each other.
const GIVE: [f64; 2] = [0.2, 0.012];
/// Samples look for weak spots only in this last share of a descent, once the shapes have nearly settled.
const CLIMBING_SHARE: f64 = 0.4;
/// For each shape, at each of those steps.
const CLIMBS: usize = 8;

pub struct Arranger<'a> {
    pub solid: &'a Solid,
    pub samples: Samples,
    /// Present if the aim is a tolerance, and not the least volume.
    pub overhang: Option<Overhang>,
    pub kind: Kind,
    pub rng: fastrand::Rng,
}

/// The smallest shape of `kind` around a few points.
fn shape_around(kind: Primitive, points: &[Point]) -> Shape {
    let (set, principal): (PointSet, _) = (points.iter().copied().collect(), Principal::of_few(points));
    let starts = (0..if kind == Primitive::Cylinder { 2 } else { 1 })
        .map(|turn| Principal { axes: crate::geom::cycled(&principal.axes, 2 * turn), ..principal });
    starts
        .map(|start| polish::descend(&pca_shape(kind, &start, &set), &set, 1e-2))
        .reduce(polish::smaller)
        .expect("one start")
}

pub fn typical_radius(shapes: &[Shape]) -> f64 {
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
            centers = clusters.iter().map(|cluster| middle_of(cluster)).collect();
        }
        clusters.iter().map(|cluster| self.around(cluster)).collect()
    }

    /// What the cover is to have little of: volume, or else distance from the solid.
    pub fn cost(&mut self, shapes: &[Shape], volume: f64) -> f64 {
        let Some(overhang) = &mut self.overhang else { return volume };
        overhang.weigh(self.solid, shapes, &mut exposure::exposed(shapes, &gauges(shapes), SLOTS, 0.0), 0.0)
    }

    /// A shape around a few points, of the kind that suits them if there is a choice.
    fn around(&mut self, points: &[Point]) -> Shape {
        if let Some(kind) = Primitive::of(self.kind) {
            return shape_around(kind, points);
        }
        let shapes = [Primitive::Sphere, Primitive::Capsule, Primitive::Cylinder, Primitive::Box]
            .map(|kind| shape_around(kind, points));
        let costs = shapes.map(|shape| (self.cost(std::slice::from_ref(&shape), shape.volume()), shape));
        // Rounder shapes are cheaper to test, so a later kind has to be clearly better.
        costs.into_iter().reduce(|best, next| if next.0 < 0.98 * best.0 { next } else { best }).expect("four kinds").1
    }

    /// Moves and sizes all the shapes together. Returns the steps taken, if `descent` is traced.
    pub fn descend(&mut self, shapes: &mut [Shape], descent: &Descent, steps: usize) -> Result<Option<Leg>> {
        shapes.sort_by_key(Shape::kind);
        // Adam works in units of twice the typical radius, so that its steps suit the shapes at any count.
        let radius = typical_radius(shapes);
        let (unit, identity) = (2.0 * radius, Pose::default());
        let (mut step, mut volumes) = (0.0, Vec::new());
        shapes.iter_mut().for_each(|shape| *shape = shape.placed(unit.recip(), &identity));
        let outcome = descend(&descent.rescheduled(steps, RATE), shapes, |scaled| {
            let shapes = scaled.iter().map(|shape| shape.placed(unit, &identity)).collect_vec();
            let done = step / steps as f64;
            step += 1.0;
            volumes.extend(descent.trace.then(|| self.covering(&shapes).1));
            let give = radius * GIVE[0] * (GIVE[1] / GIVE[0]).powf(done);
            let mut loads = self.loads(&shapes, give, if done > 1.0 - CLIMBING_SHARE { CLIMBS } else { 0 });
            loads.points.iter_mut().for_each(|point| *point /= unit);
            loads.weights.iter_mut().for_each(|weight| *weight /= unit * unit);
            loads
        })?;
        shapes.iter_mut().for_each(|shape| *shape = shape.placed(unit, &identity));
        Ok(descent.trace.then_some((outcome, volumes)))
    }

    /// Pressure on the exposed surface, and a pull from each patch that sticks out.
    fn loads(&mut self, shapes: &[Shape], give: f64, climbs: usize) -> Loads {
        let gauges = gauges(shapes);
        let (exposed, volume) = self.pressure(shapes, &gauges, SLOTS);
        let area: f64 = exposed.iter().flatten().map(|facet| facet.area).sum();

        let (mut worst, mut shares, mut pulls) = (Vec::new(), Vec::new(), vec![Vec::new(); shapes.len()]);
        let [mut squares, mut cubes] = [f64::MIN_POSITIVE; 2];
        self.samples.for_each_worst(&gauges, give, |found @ Worst { point, distance, .. }, near| {
            worst.push(found);
            if distance > 0.0 {
                [squares, cubes] = [squares + distance.powi(2), cubes + distance.powi(3)];
                // In a valley between shapes, each of them is pulled.
                let all = near.iter().map(|&shape| (shape, 1.0 - (gauges[shape].at(&point) - distance) / give));
                shares.extend(all.filter(|share| share.1 > 0.0));
                let force = distance * distance / shares.iter().map(|share| share.1).sum::<f64>();
                shares.drain(..).for_each(|(shape, share)| pulls[shape].push((point, force * share)));
            }
        });
        // The penalty is cubic in how far a point sticks out. Its strength is set so that the pulls
        // balance the pressure when points stick out by `give`, however many do.
        let strength = area / squares * (cubes / squares / give).min(2.0);
        pulls.iter_mut().flatten().for_each(|pull| pull.1 *= strength);
        for worst in
            worst.iter().cycle().skip(self.rng.usize(..=worst.len())).take(worst.len().min(climbs * shapes.len()))
        {
            self.samples.climb(worst, self.solid, &mut self.rng);
        }

        let mut loads = Loads { cost: volume + strength * cubes / 3.0, ..Loads::default() };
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

    /// Each shape's exposed facets, of about `count`, with areas scaled by the price of volume; and the union's volume.
    fn pressure(&mut self, shapes: &[Shape], gauges: &[Gauge], count: usize) -> (Vec<Vec<Facet>>, f64) {
        let phase = self.rng.f64();
        let mut exposed = exposure::exposed(shapes, gauges, count, phase);
        let volume = exposure::volume(&exposed);
        if let Some(overhang) = &mut self.overhang {
            overhang.weigh(self.solid, shapes, &mut exposed, phase);
        }
        (exposed, volume)
    }

    /// Grows `shapes` to hold every sample.
    fn grow_to_samples(&self, shapes: &mut [Shape]) {
        loop {
            let mut gauges = gauges(shapes);
            let mut outside = Vec::new();
            self.samples.for_each_worst(&gauges, -1e-12, |worst, near| outside.push((worst, near.to_vec())));
            if outside.is_empty() {
                return;
            }
            outside.sort_by(|a, b| b.0.distance.total_cmp(&a.0.distance));
            for (Worst { point, .. }, near) in outside {
                let (_, shape) = nearest(&gauges, near, &point);
                reach(&mut shapes[shape], &point, 0.0);
                gauges[shape] = Gauge::new(&shapes[shape]);
            }
        }
    }

    /// The shapes grown to hold every sample, and the volume of their union.
    pub fn covering(&self, shapes: &[Shape]) -> (Vec<Shape>, f64) {
        let mut shapes = shapes.to_vec();
        self.grow_to_samples(&mut shapes);
        let volume = exposure::volume(&exposure::exposed(&shapes, &gauges(&shapes), 6 * SLOTS, 0.0));
        (shapes, volume)
    }

    /// Brings `shapes` to `count` by halving those that waste most, after dropping the `spare` least missed.
    pub fn rearrange(&mut self, shapes: &mut Vec<Shape>, count: usize, spare: usize) {
        let gauges = gauges(shapes);
        // What losing a shape would cost: how far its points are from the next one.
        let (mut losses, mut owned) = (vec![0.0f64; shapes.len()], vec![Vec::new(); shapes.len()]);
        for point in &self.samples.body {
            let (_, shape) = nearest(&gauges, 0..gauges.len(), point);
            if spare > 0 {
                let others = (0..gauges.len()).filter(|&other| other != shape);
                losses[shape] += nearest(&gauges, others, point).0.max(0.0).powi(2);
            }
            owned[shape].push(*point);
        }
        let (facets, _) = self.pressure(shapes, &gauges, if self.overhang.is_some() { SLOTS } else { 12 });
        let waste = |facets: &Vec<Facet>| {
            let mut near = self.solid.skin()[0][0];
            let gap = |facet: &Facet| {
                near = self.solid.closest(&facet.point, near);
                facet.area * (near - facet.point).norm()
            };
            facets.iter().map(gap).sum::<f64>()
        };
        let wastes = facets.iter().map(waste).collect_vec();
        let mut ranked = |scores: &[f64]| {
            let noisy = scores.iter().map(|score| score * (0.6 + self.rng.f64())).collect_vec();
            (0..scores.len()).sorted_by(|&a, &b| noisy[a].total_cmp(&noisy[b])).collect_vec()
        };
        let mut leaving = ranked(&losses);
        leaving.truncate(spare.min((2 * shapes.len()).saturating_sub(count) / 2));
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

    /// Shapes around two halves of `points`, split across whichever principal axis costs least.
    fn halves(&mut self, points: &mut [Point]) -> [Shape; 2] {
        let principal = Principal::of_few(points);
        let axes = if self.kind == Kind::Sphere { 1 } else { 3 };
        let split = |axis: usize| {
            points.sort_by(|a, b| a.dot(&principal.axis(axis)).total_cmp(&b.dot(&principal.axis(axis))));
            let halves = <[&[Point]; 2]>::from(points.split_at(points.len() / 2)).map(|half| self.around(half));
            Keyed(self.cost(&halves, halves[0].volume() + halves[1].volume()), halves)
        };
        (0..axes).map(split).min().expect("one axis").1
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

/// Keeps at most `most` loads, at even steps of their summed weight, which then carry all of it.
fn thin_evenly(loads: &mut Vec<(Point, f64)>, most: usize) {
    if loads.len() > most {
        let (step, mut owed) = (total(loads) / most as f64, 0.5);
        loads.retain_mut(|load| {
            owed += load.1 / step;
            load.1 = step * owed.floor();
            owed = owed.fract();
            load.1.abs() > 0.0
        });
        loads.truncate(most);
    }
}
