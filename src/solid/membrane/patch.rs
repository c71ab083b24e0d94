//! The surface in one cube: loops of rim and of lines across the cube's faces, spanned by triangles.

use itertools::{Itertools, iproduct};

use super::phase::{Crossing, Phase};
use super::{Membrane, Triangle};
use crate::geom::{Aabb, Keyed, Point, Vector, middle_of, triangle};
use crate::solid::shell::link;

/// A quadratic that is zero at a triangle's corners is nowhere more than this times its largest value at the middles of the sides.
const QUADRATIC_PEAK: f64 = 4.0 / 3.0;
/// A surface that bulges less, in local coordinates, needs only one triangle.
const FLAT: f64 = 2e-4;

/// Part of a loop, which runs anticlockwise about the gradient.
#[derive(Clone, Copy)]
struct Side {
    ends: [Point; 2],
    is_rim: bool,
}

pub struct Outline {
    sides: Vec<Side>,
    /// Of the cube.
    size: f64,
    /// Whether the surface goes on through the low and the high face of each axis.
    pub exits: [[bool; 2]; 3],
}

/// The part of `edge` in `cube`, with the axis and the side of the face at each end that is cut off.
fn clip([from, to]: [Point; 2], cube: &Aabb) -> Option<[(Point, Option<[usize; 2]>); 2]> {
    let (span, mut ends) = (to - from, [(0.0, None), (1.0, None)]);
    for (axis, (side, corner)) in iproduct!(0..3, [cube.min, cube.max].into_iter().enumerate()) {
        let is_beyond = |end: &Point| (end[axis] >= corner[axis]) == (side == 1);
        let cut = ((corner[axis] - from[axis]) / span[axis], Some([axis, side]));
        match [from, to].each_ref().map(is_beyond) {
            [true, true] => return None,
            [true, false] if cut.0 >= ends[0].0 => ends[0] = cut,
            [false, true] if cut.0 <= ends[1].0 => ends[1] = cut,
            _ => {}
        }
    }
    let place = |whole: Point, (share, face): (f64, Option<_>)| (face.map_or(whole, |_| from + span * share), face);
    (ends[0].0 <= ends[1].0).then(|| [place(from, ends[0]), place(to, ends[1])])
}

impl Outline {
    /// `crossings` gives those on the cube's edge along an axis, at the low or high side of each of the next two axes.
    pub fn new<'a>(phase: &Phase, cube: &Aabb, crossings: impl Fn(usize, [usize; 2]) -> &'a [Crossing]) -> Self {
        // On each face, where lines across it start and where they end.
        let mut faces: [[[Vec<Point>; 2]; 2]; 3] = Default::default();
        let mut sides = Vec::new();
        phase.tree.for_each(
            |bounds| bounds.meets(cube),
            |edge| {
                let Some(ends) = clip(phase.edges[edge], cube) else { return };
                sides.push(Side { ends: ends.map(|end| end.0), is_rim: true });
                for (end, (point, face)) in ends.into_iter().enumerate() {
                    face.into_iter().for_each(|[axis, side]| faces[axis][side][1 - end].push(point));
                }
            },
        );
        for (axis, first, second) in iproduct!(0..3, 0..2, 0..2) {
            for crossing in crossings(axis, [first, second]) {
                let end = usize::from(crossing.rises == (first == second));
                faces[(axis + 1) % 3][first][end].push(crossing.point);
                faces[(axis + 2) % 3][second][1 - end].push(crossing.point);
            }
        }
        let exits = faces.each_ref().map(|faces| faces.each_ref().map(|face| face.iter().any(|at| !at.is_empty())));
        for [starts, ends] in faces.as_flattened() {
            let pairs = iproduct!(0..starts.len(), 0..ends.len());
            let (mut has_line, mut is_met) = (vec![false; starts.len()], vec![false; ends.len()]);
            // Lines that join the wrong ends leave the surface, and the cube is then divided.
            for (start, end) in pairs.sorted_by_cached_key(|&(a, b)| Keyed((starts[a] - ends[b]).norm_squared(), ())) {
                if !has_line[start] && !is_met[end] {
                    (has_line[start], is_met[end]) = (true, true);
                    sides.push(Side { ends: [starts[start], ends[end]], is_rim: false });
                }
            }
        }
        Self { sides, size: cube.size(), exits }
    }

    pub fn is_empty(&self) -> bool {
        self.sides.is_empty()
    }

    /// Triangles that have the surface between them. `None` if they would be farther than `most` from it.
    pub fn span(&self, phase: &Phase, most: f64) -> Option<Membrane> {
        let mut spanned = Membrane::default();
        // The way from a point to the surface, which is no farther than a rim.
        let mut farthest = 0.0f64;
        let mut bulge = |point: Point| {
            let sample = phase.at(point);
            let step = sample.step().cap_magnitude(sample.clearance).cap_magnitude(self.size * 3f64.sqrt());
            farthest = farthest.max(QUADRATIC_PEAK * step.norm());
            let is_telling = sample.level.abs() < 0.25;
            (farthest <= most).then(|| step.cap_magnitude(self.size / 2.0) * f64::from(is_telling))
        };
        for run in link(&self.sides, |side| side.ends.map(|end| end.map(f64::to_bits))) {
            let bulging = |Side { ends: [from, to], is_rim }: Side| {
                Some((from, if is_rim { Vector::zeros() } else { bulge(from.lerp(&to, 0.5))? }))
            };
            // Each corner, with the bulge of the side that follows it.
            let mut corners: Vec<(Point, Vector)> = run.into_iter().map(bulging).collect::<Option<_>>()?;
            while corners.len() >= 3 {
                let count = corners.len();
                let ear = |first: usize| [0, 1, 2].map(|step| (first + step) % count);
                let diagonal = |&first: &usize| (corners[first].0 - corners[ear(first)[2]].0).norm_squared();
                let [a, b, c] = ear((0..count).min_by_key(|first| Keyed(diagonal(first), ()))?);
                let face = [a, b, c].map(|corner| corners[corner].0);
                let (inner, last) = match count {
                    3 => (bulge(middle_of(&face))?, corners[c].1),
                    _ => (bulge(face[0].lerp(&face[2], 0.5))?, Vector::zeros()),
                };
                let [near, far] = slab([corners[a].1, corners[b].1, inner, last]);
                spanned.accuracy = spanned.accuracy.max((far - near).norm());
                if triangle::normal(&face).norm() > 1e-12 {
                    let shifts = if far.norm() < FLAT { &[Vector::zeros()][..] } else { &[far, near] };
                    spanned
                        .triangles
                        .extend(shifts.iter().map(|shift| -> Triangle { face.map(|corner| corner + shift) }));
                }
                corners[a].1 = inner;
                corners.remove(b);
            }
        }
        spanned.accuracy = spanned.accuracy.max(farthest);
        (spanned.accuracy <= most).then_some(spanned)
    }
}

/// The shifts that take a face to either side of a surface which leaves it by these `bulges`.
fn slab(bulges: [Vector; 4]) -> [Vector; 2] {
    let largest = bulges.into_iter().max_by_key(|bulge| Keyed(bulge.norm_squared(), ())).unwrap_or_default();
    let up = largest.try_normalize(0.0).unwrap_or_default();
    let lowest = bulges.iter().map(|bulge| bulge.dot(&up)).fold(0.0, f64::min);
    [up * lowest * QUADRATIC_PEAK, largest * QUADRATIC_PEAK]
}
