//! Changes to a cover that no gradient makes: seeding, halving the shapes that waste most, and dropping the least missed.

use itertools::Itertools;

use super::around::{bulk, clearly_least};
use super::attempt::Attempt;
use super::gauge::{gauges, nearest_to_each};
use super::layout::{Layout, Member};
use super::structure::outside;
use crate::geom::pca::Principal;
use crate::geom::scan::PointSet;
use crate::geom::{Keyed, Point, Vector, middle_of};
use crate::shape::{Primitive, Shape};

/// Drawn in a shape to tell how much it wastes.
const PROBES: usize = 48;
/// One in this many shapes, since a half may well waste more than another whole shape.
const HALVED_AT_ONCE: usize = 3;
const LLOYD_ROUNDS: usize = 6;
/// Rankings are blurred by a factor from this to one more than this, so that attempts differ.
const LEAST_BLUR: f64 = 0.6;
/// Reach is raised to this power, so that the blur seldom passes over a shape that strays.
const SHARPNESS: i32 = 10;
/// Of a polish, in volume.
const TOLERANCE: f64 = 3e-2;

fn nearest_center(centers: &[Point], point: &Point) -> usize {
    centers.iter().position_min_by_key(|center| Keyed((*center - point).norm_squared(), ())).unwrap_or(0)
}

impl Attempt<'_> {
    /// One shape around each cluster that k-means finds, from centres that are far apart.
    pub fn seed(&mut self, count: usize) {
        let body = &self.samples.body;
        let mut centers = vec![body[self.rng.usize(..body.len())]];
        let mut gaps = vec![f64::INFINITY; body.len()];
        while centers.len() < count.min(body.len()) {
            for (gap, point) in gaps.iter_mut().zip(body) {
                *gap = gap.min((point - centers[centers.len() - 1]).norm_squared());
            }
            centers.push(body[gaps.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0)]);
        }
        let mut clusters: Vec<Vec<Point>> = Vec::new();
        for _ in 0..LLOYD_ROUNDS {
            clusters = vec![Vec::new(); centers.len()];
            for point in body {
                clusters[nearest_center(&centers, point)].push(*point);
            }
            clusters.retain(|cluster| !cluster.is_empty());
            centers = clusters.iter().map(|cluster| middle_of(cluster)).collect();
        }
        let shapes = clusters.iter().map(|cluster| self.around(cluster).1).collect_vec();
        self.layout = Layout::new(&shapes, self.maker.rules.mirror);
    }

    /// A shape around a few points, of the kind that suits them if there is a choice, with its cost.
    fn around(&mut self, points: &[Point]) -> Keyed<Shape> {
        let (maker, set) = (self.maker, points.iter().copied().collect::<PointSet>());
        let frames = [Principal::of_few(points).axes];
        let of_kind = |&kind: &Primitive| {
            let shape = maker.along(kind, &set, &frames);
            let shape = if kind == Primitive::Sphere { shape } else { maker.polished(shape, &set, TOLERANCE) };
            let cost = match &mut self.overhang {
                Some(overhang) if !maker.rules.sinks(&shape, maker.kinds) => overhang.reach(maker.rules.solid, &shape),
                Some(_) => f64::MAX / 4.0,
                None => maker.price(&shape),
            };
            Keyed(cost, shape)
        };
        clearly_least(maker.kinds.iter().map(of_kind)).expect("one kind")
    }

    /// The members from the least score to the most, roughly.
    fn ranked(&mut self, scores: &[f64]) -> Vec<usize> {
        let blurred = scores.iter().map(|score| score * (LEAST_BLUR + self.rng.f64())).collect_vec();
        (0..scores.len()).sorted_by_key(|&member| Keyed(blurred[member], ())).collect()
    }

    /// Drops the members whose points are nearest to other shapes, until at most `count` shapes are left.
    pub fn drop_to(&mut self, count: usize) {
        while self.layout.count() > count && self.layout.members.len() > 1 {
            let owners = self.layout.owners();
            let mut losses = vec![0.0; self.layout.members.len()];
            for [first, second] in nearest_to_each(&gauges(&self.layout.shapes(), 0.0), &self.samples.body) {
                losses[owners[first.1]] += second.0.max(0.0).powi(2);
            }
            let least = self.ranked(&losses)[0];
            self.layout.members.swap_remove(least);
        }
        if self.layout.count() > count {
            self.layout.members[0] = self.layout.single(&self.layout.members[0].shape);
        }
    }

    /// Halves the members that waste most, until there are `count` shapes or none can be halved.
    pub fn split_to(&mut self, count: usize) {
        while self.layout.count() < count {
            let (before, owners) = (self.layout.count(), self.layout.owners());
            let mut owned = vec![Vec::new(); self.layout.members.len()];
            let nearest = nearest_to_each(&gauges(&self.layout.shapes(), 0.0), &self.samples.body);
            for (point, [Keyed(_, shape), _]) in self.samples.body.iter().zip(nearest) {
                owned[owners[shape]].push(self.layout.for_member(shape, point));
            }
            let waste = |member: &Member| match &mut self.overhang {
                Some(overhang) => overhang.reach(self.maker.rules.solid, &member.shape).powi(SHARPNESS),
                None => outside(&member.shape, &[], PROBES, self.maker) + 0.01 * bulk(&member.shape),
            };
            let wastes = self.layout.members.iter().map(waste).collect_vec();
            let mut spare = (count - before).min(before.div_ceil(HALVED_AT_ONCE).max(2));
            for member in self.ranked(&wastes).into_iter().rev() {
                if spare > 0 && owned[member].len() > 1 {
                    spare -= self.split(member, &mut owned[member], spare);
                }
            }
            if self.layout.count() == before {
                return;
            }
        }
    }

    /// Replaces a member with shapes around halves of its `points`. Returns how many that adds, at most `spare`.
    fn split(&mut self, member: usize, points: &mut [Point], spare: usize) -> usize {
        let is_paired = self.layout.members[member].is_paired;
        let mirror = self.layout.mirror.filter(|_| !is_paired);
        let mut spread = points.to_vec();
        if let Some(mirror) = mirror {
            spread.extend(points.iter().map(|point| mirror.point(point)));
        }
        let principal = Principal::of_few(&spread);
        let axes = if self.maker.kinds == [Primitive::Sphere] { 1 } else { 3 };
        let mut options = Vec::new();
        let mut axes = (0..axes).map(|k| principal.axis(k)).collect_vec();
        axes.extend(
            mirror.map(|mirror| mirror.normal).filter(|normal| axes.iter().all(|axis| axis.dot(normal).abs() <= 0.5)),
        );
        for axis in axes {
            options.extend(match mirror {
                Some(mirror) if axis.dot(&mirror.normal).abs() > 0.5 => {
                    let side = spread.iter().copied().filter(|point| mirror.height(point) >= 0.0).collect_vec();
                    (!side.is_empty()).then(|| {
                        let Keyed(cost, shape) = self.around(&side);
                        Keyed(self.of_both(cost, cost), vec![Member { shape, is_paired: true }])
                    })
                }
                _ => Some(self.halves(&mut spread, &axis, is_paired, spare)),
            });
        }
        let Some(Keyed(_, halves)) = options.into_iter().min() else { return 0 };
        let added = halves.iter().map(Member::count).sum::<usize>() - self.layout.members[member].count();
        let mut halves = halves.into_iter();
        self.layout.members[member] = halves.next().expect("one half");
        self.layout.members.extend(halves);
        added
    }

    fn of_both(&self, first: f64, second: f64) -> f64 {
        if self.overhang.is_some() { first.max(second) } else { first + second }
    }

    /// With one shape to `spare` for a pair, the half that is nearer the mirror joins its image.
    fn halves(&mut self, points: &mut [Point], axis: &Vector, is_paired: bool, spare: usize) -> Keyed<Vec<Member>> {
        let middle = points.len() / 2;
        points.select_nth_unstable_by_key(middle, |point| Keyed(point.dot(axis), ()));
        let mut halves = [self.around(&points[..middle]), self.around(&points[middle..])];
        let cost = self.of_both(halves[0].0, halves[1].0);
        halves.sort_by_key(|half| Keyed(bulk(&self.layout.single(&half.1).shape) - bulk(&half.1), ()));
        let are_paired = [is_paired && spare > 1, is_paired];
        let member = |(Keyed(_, shape), is_paired)| {
            if is_paired { Member { shape, is_paired } } else { self.layout.single(&shape) }
        };
        Keyed(cost, halves.into_iter().zip(are_paired).map(member).collect())
    }
}
