//! Which parts of a face are on the boundary of the solid, and which are buried in it.
//!
//! A face is cut along the lines where others cross or touch it. Nothing then changes within a part, so the winding
//! number in front of its middle, and the triangles that lie there, tell what it is.

use itertools::Itertools;

use super::Winding;
use crate::geom::polygon::{above, fan, split_convex};
use crate::geom::{Aabb, Point, Vector, middle_of, triangle};

/// Beside a hole, the solid's edge crosses faces where no other face does. They are quartered to follow it, down to a
/// radius of this share of the part's size.
const FINEST: f64 = 0.01;

/// Where the solid lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lie {
    Behind,
    InFront,
    /// The part is buried.
    BothSides,
    NeitherSide,
}

type Segment = [Point; 2];

/// Where another triangle meets a face.
#[derive(Clone, Copy)]
struct Cut {
    ends: Segment,
    /// That triangle's normal if it passes through, and zero if it only touches.
    across: Vector,
}

/// One face, and what comes near it.
pub struct Face<'a> {
    winding: &'a Winding,
    corners: [Point; 3],
    normal: Vector,
    /// Faces closer than this touch.
    gap: f64,
    cuts: Vec<Cut>,
    /// The triangles of the shell that are parallel to it and may touch it.
    level: Vec<usize>,
}

impl<'a> Face<'a> {
    /// `None` if the face is narrower than `gap`.
    pub fn new(corners: [Point; 3], winding: &'a Winding, gap: f64) -> Option<Self> {
        let bounds = Aabb::around(corners);
        let normal = triangle::normal(&corners).try_normalize(gap * bounds.size())?;
        let mut face = Self { winding, corners, normal, gap, cuts: Vec::new(), level: Vec::new() };
        let (reach, inward) = (bounds.grown(gap), face.inward_planes());
        let (center, spread) = (corners[0], normal.abs() / 2.0);
        let meets = |other: &Aabb| {
            other.meets(&reach) && normal.dot(&(other.center() - center)).abs() <= spread.dot(&other.extents()) + gap
        };
        winding.tree().for_each(meets, |other| face.meet(other, &inward));
        Some(face)
    }

    /// For each edge, the unit normal into the face, and a point on it.
    fn inward_planes(&self) -> [(Vector, Point); 3] {
        [0, 1, 2]
            .map(|k| (self.normal.cross(&(self.corners[(k + 1) % 3] - self.corners[k])).normalize(), self.corners[k]))
    }

    #[inline]
    fn meet(&mut self, index: usize, inward: &[(Vector, Point); 3]) {
        let other = self.winding.mesh().corners(index);
        let heights = other.map(|corner| self.normal.dot(&(corner - self.corners[0])));
        let is_apart =
            heights.iter().all(|&height| height > self.gap) || heights.iter().all(|&height| height < -self.gap);
        let is_beside = |(normal, on_edge): &(Vector, Point)| {
            other.iter().all(|corner| normal.dot(&(corner - on_edge)) <= self.gap)
        };
        if is_apart || inward.iter().any(is_beside) {
            return;
        }
        let across = triangle::normal(&other);
        if across.cross(&self.normal).norm_squared() < 1e-6 * across.norm_squared() {
            self.level.push(index);
        }
        // Where it meets the plane: at corners, and along edges that pass through.
        let (mut points, mut count) = ([Point::zeros(); 3], 0);
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            if heights[from].abs() <= self.gap {
                points[count] = other[from];
                count += 1;
            } else if heights[to].abs() > self.gap && (heights[from] > 0.0) != (heights[to] > 0.0) {
                points[count] = other[from].lerp(&other[to], heights[from] / (heights[from] - heights[to]));
                count += 1;
            }
        }
        for [&from, &to] in points[..count].iter().array_combinations() {
            let within = |cut: Segment, (normal, on_edge): &(Vector, Point)| {
                above(cut, |point| normal.dot(&(point - on_edge)) - self.gap)
            };
            if inward.iter().try_fold([from, to], within).is_some_and(|[a, b]| (a - b).norm() > self.gap) {
                let passes =
                    heights.iter().any(|&height| height > self.gap) && heights.iter().any(|&height| height < -self.gap);
                self.cuts.push(Cut { ends: [from, to], across: across * f64::from(passes) });
            }
        }
    }

    /// Whether a triangle of the shell before the one at `index` lies on this face at `point`.
    pub fn is_repeated(&self, index: usize, point: &Point) -> bool {
        self.level_at(point).any(|other| other < index)
    }

    /// The triangles of the shell that lie on this face at `point`.
    fn level_at(&self, point: &Point) -> impl Iterator<Item = usize> {
        self.level.iter().copied().filter(move |&other| {
            (triangle::closest_point(&self.winding.mesh().corners(other), point) - point).norm() <= self.gap
        })
    }

    /// Visits convex parts that make up the face.
    pub fn for_each_part(&self, mut visit: impl FnMut(&[Point], Lie)) {
        if self.cuts.is_empty() {
            return self.classify(&self.corners, &mut visit);
        }
        let mut pending = vec![(self.corners.to_vec(), self.cuts.clone(), self.depth_at(&middle_of(&self.corners)))];
        while let Some((polygon, mut cuts, mut depth)) = pending.pop() {
            if cuts.is_empty() {
                self.classify(&polygon, &mut visit);
                continue;
            }
            // Within a pile of bodies, a part is buried if its middle is in more of them than its cuts lead out of.
            let middle = middle_of(&polygon);
            let is_buried = |depth: f64| {
                let leads_out = |cut: &&Cut| cut.across.dot(&(cut.ends[0] - middle)) * depth >= 0.0;
                cuts.iter().filter(leads_out).nth((depth.abs() as usize).saturating_sub(1)).is_none()
            };
            if depth != 0.0 && is_buried(depth) {
                depth = self.depth_at(&middle);
                if depth != 0.0 && is_buried(depth) {
                    visit(&polygon, Lie::BothSides);
                    continue;
                }
            }
            // Cuts come in the order of a walk through the tree, so the middle one tends to halve the rest.
            let [from, to] = cuts.remove(cuts.len() / 2).ends;
            let across = self.normal.cross(&(to - from)).try_normalize(0.0).unwrap_or_default();
            let height = |point: &Point| across.dot(&(point - from));
            for (half, sign) in split_convex(&polygon, height).into_iter().zip([-1.0, 1.0]) {
                let rest = |cut: &Cut| {
                    let ends = above(cut.ends, |point| sign * height(point) - self.gap)?;
                    ((ends[0] - ends[1]).norm() > self.gap).then_some(Cut { ends, ..*cut })
                };
                if half.len() >= 3 {
                    pending.push((half, cuts.iter().filter_map(rest).collect(), depth));
                }
            }
        }
    }

    /// The smaller of the winding numbers on the two sides of a closed shell's face, or else zero.
    fn depth_at(&self, point: &Point) -> f64 {
        match self.winding.is_closed().then(|| self.numbers_at(point)) {
            Some([behind, in_front]) if behind * in_front > 0.0 => behind.abs().min(in_front.abs()).copysign(behind),
            _ => 0.0,
        }
    }

    /// The winding numbers just behind and just in front.
    fn numbers_at(&self, point: &Point) -> [f64; 2] {
        let facing = |other| triangle::normal(&self.winding.mesh().corners(other)).dot(&self.normal).signum();
        let in_front = self.winding.number(&(point + self.normal * self.gap));
        [in_front + self.level_at(point).map(facing).sum::<f64>(), in_front]
    }

    fn classify(&self, polygon: &[Point], visit: &mut impl FnMut(&[Point], Lie)) {
        let middle = middle_of(polygon);
        let lie = self.lie_at(&middle);
        if self.winding.is_closed() || lie != Lie::BothSides {
            return visit(polygon, lie);
        }
        let radius = polygon.iter().map(|corner| (corner - middle).norm()).fold(0.0, f64::max);
        if radius < FINEST * self.winding.tree().bounds().size() {
            return visit(polygon, lie);
        }
        if polygon.iter().all(|corner| self.lie_at(&corner.lerp(&middle, 0.05)) == lie) {
            return visit(polygon, lie);
        }
        for [a, b, c] in fan(polygon) {
            let [ab, bc, ca] = [(a, b), (b, c), (c, a)].map(|(from, to)| from.lerp(&to, 0.5));
            for quarter in [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]] {
                self.classify(&quarter, visit);
            }
        }
    }

    fn lie_at(&self, point: &Point) -> Lie {
        let (step, [behind, in_front]) = (self.normal * self.gap, self.numbers_at(point));
        match [self.winding.is_inside(&(point - step), behind), self.winding.is_inside(&(point + step), in_front)] {
            [true, false] => Lie::Behind,
            [false, true] => Lie::InFront,
            [true, true] => Lie::BothSides,
            [false, false] => Lie::NeitherSide,
        }
    }
}
