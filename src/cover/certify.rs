//! From shapes that cover samples to shapes that cover the solid.
//!
//! The solid is cut into convex cells until each piece lies in one shape, which proves the cover. Where a
//! point turns up that no shape holds, the shape that it costs least grows. Shapes only grow, so what is proven stays so.

use itertools::Itertools;

use super::around::Maker;
use super::gauge::nearest;
use super::grower::Grower;
use super::layout::Layout;
use crate::geom::{Aabb, Keyed, Point};
use crate::shape::Shape;
use crate::solid::{Piece, Plane, Solid};
use crate::{Control, Result};

/// Shapes grow past a point by this share of their size, so that cells around it need not be much smaller than that.
const SLACK: f64 = 1e-3;

struct Prover<'a> {
    grower: Grower<'a>,
    slacks: Vec<f64>,
    is_used: Vec<bool>,
}

/// Makes `layout` come within the part's room of every point of its solid, and drops the shapes that the proof has no use for.
pub fn certify(layout: Layout, maker: Maker, control: &Control) -> Result<Layout> {
    let (solid, price) = (maker.rules.solid, |shape: &Shape| maker.price_of_last_growth(shape));
    let mut prover = Prover::new(layout, maker.rules.room, &price);
    let mut pending = vec![(Piece::whole(solid), (0..prover.slacks.len()).collect::<Vec<_>>(), false)];
    while let Some((mut piece, mut candidates, is_inside)) = pending.pop() {
        control.check()?;
        if let Some(plane) = prover.settle(&mut piece, &mut candidates, is_inside, solid) {
            pending.extend(piece.split(&plane).map(|half| (half, candidates.clone(), piece.points.is_empty())));
        }
    }
    let Grower { mut layout, owners, .. } = prover.grower;
    let mut is_used = vec![false; layout.members.len()];
    for (member, used) in owners.into_iter().zip(prover.is_used) {
        is_used[member] |= used;
    }
    let mut is_used = is_used.into_iter();
    layout.members.retain(|_| is_used.next() == Some(true));
    Ok(layout)
}

impl<'a> Prover<'a> {
    fn new(layout: Layout, room: f64, price: &'a dyn Fn(&Shape) -> f64) -> Self {
        let slack = |shape: &Shape| {
            let half = shape.oriented_bounds().half_extents;
            SLACK * (half.min() + 0.1 * half.max() + room).max(1e-3)
        };
        let slacks = layout.shapes().iter().map(slack).collect_vec();
        Self { is_used: vec![false; slacks.len()], slacks, grower: Grower::new(layout, room, price) }
    }

    fn grow(&mut self, shape: usize, point: &Point) {
        self.grower.grow(shape, point, self.slacks[shape]);
    }

    /// Finds one shape that holds the piece, or else a plane to cut it by. Narrows `candidates` to the shapes that matter for it.
    /// `is_inside` tells that its cell is known to be within the solid.
    fn settle(
        &mut self,
        piece: &mut Piece,
        candidates: &mut Vec<usize>,
        is_inside: bool,
        solid: &Solid,
    ) -> Option<Plane> {
        let cell = Aabb::around(piece.cell.points());
        let (least, shape) = nearest(&self.grower.gauges, candidates.iter().copied(), &cell.center());
        // With no skin in it, a cell is wholly inside the solid or wholly outside.
        if piece.points.is_empty() && !piece.cell.middle().is_some_and(|middle| is_inside || solid.contains(&middle)) {
            return None;
        }
        if least + cell.extents().norm() / 2.0 <= 0.0 {
            self.is_used[shape] = true;
            return None;
        }
        let corners: Vec<Point> =
            if piece.points.is_empty() { piece.cell.points().collect() } else { piece.inner_corners(solid).collect() };
        let points = || corners.iter().chain(&piece.points);
        let bounds = Aabb::around(points().copied());
        let (center, radius) = (bounds.center(), bounds.extents().norm() / 2.0);
        let (least, shape) = nearest(&self.grower.gauges, candidates.iter().copied(), &center);
        candidates.retain(|&other| self.grower.gauges[other].at(&center) <= least + 2.0 * radius);

        if piece.points.len() < 64 {
            let miss = |point| Keyed(nearest(&self.grower.gauges, candidates.iter().copied(), point).0, point);
            if let Some(Keyed(_, point)) = points().map(miss).max().filter(|worst| worst.0 > 0.0) {
                self.grow(self.grower.cheapest(candidates, point), point);
            }
        }
        let holder =
            candidates.iter().copied().find(|&shape| points().all(|point| self.grower.gauges[shape].at(point) <= 0.0));
        let is_tiny = radius < self.slacks[shape];
        if holder.is_none() && is_tiny {
            for point in points() {
                if self.grower.gauges[shape].at(point) > 0.0 {
                    self.grow(shape, point);
                }
            }
        }
        if let Some(holder) = holder.or(is_tiny.then_some(shape)) {
            self.is_used[holder] = true;
            return None;
        }
        // Flat faces may overlap by next to nothing over a whole seam. Halving would follow that seam down
        // to the size of the slack; one cut just inside the face settles it.
        let divides = |face: &Plane| {
            points().any(|point| face.height(point) > 0.0) && points().any(|point| face.height(point) < -1e-8)
        };
        let near_faces = candidates
            .iter()
            .sorted_by_key(|&&other| other != shape)
            .flat_map(|&other| self.grower.gauges[other].faces());
        let face = near_faces.into_iter().find(divides).map(|face| Plane { offset: face.offset - 1e-9, ..face });
        Some(face.unwrap_or_else(|| Plane::halving(&bounds)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geom::Vector;
    use crate::geom::hull::convex_hull;
    use crate::shape::Sphere;
    use crate::solid::{Aim, Body, Inside, Sheets};

    #[test]
    fn a_cell_cut_obliquely_from_the_inside_is_not_taken_for_outside() {
        let corners = [Point::zeros(), Point::x(), Point::y(), Point::z()];
        let solid = Solid::new(&Body::new(convex_hull(&corners).unwrap(), Sheets::By(Inside::Auto)), [], Aim::USUAL);
        let mut piece = Piece::whole(&solid);
        for normal in [-Vector::x(), -Vector::y(), -Vector::z()] {
            [piece, _] = piece.split(&Plane { normal, offset: -0.01 });
        }
        [piece, _] = piece.split(&Plane::through(&Point::repeat(0.3), Vector::repeat(1.0).normalize()));
        assert!(piece.points.is_empty() && !solid.contains(&Aabb::around(piece.cell.points()).center()));

        let ball = Shape::Sphere(Sphere { center: Point::zeros(), radius: 0.1 });
        let mut prover = Prover::new(Layout::new(&[ball], None), 0.0, &|shape| shape.volume());
        let is_settled = prover.settle(&mut piece, &mut vec![0], false, &solid).is_none();
        assert!(
            !is_settled
                || piece.cell.points().all(|corner| prover.grower.layout.shapes()[0].distance(&corner).0 <= 0.0)
        );
    }
}
