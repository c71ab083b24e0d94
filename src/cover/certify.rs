//! From shapes that cover samples to shapes that cover the solid.
//!
//! The solid is cut into convex cells until each piece lies in one shape, which proves the cover. Where a
//! point turns up that no shape holds, the nearest shape grows. Shapes only grow, so what is proven stays so.

use itertools::Itertools;

use super::gauge::{Gauge, gauges, nearest};
use crate::geom::{Aabb, Point, Pose, Vector};
use crate::shape::Shape;
use crate::solid::{Piece, Plane, Solid};
use crate::{Control, Result};

/// Shapes grow past a point by this share of their size, so that cells around it need not be much smaller than that.
const SLACK: f64 = 5e-4;

/// Grows `shape` just enough to hold `point` with `slack` to spare. A box or a cylinder moves only the faces in the way.
pub fn reach(shape: &mut Shape, point: &Point, slack: f64) {
    let widen = |center: &mut Point, axis: &Vector, half: &mut f64| {
        let height = axis.dot(&(point - *center));
        let shift = (height.abs() + slack - *half).max(0.0) / 2.0;
        (*center, *half) = (*center + axis * shift.copysign(height), *half + shift);
    };
    match shape {
        Shape::Box(cuboid) => {
            (0..3).for_each(|k| widen(&mut cuboid.center, &cuboid.axes[k], &mut cuboid.half_extents[k]))
        }
        Shape::Cylinder(cylinder) => {
            widen(&mut cylinder.center, &cylinder.axis, &mut cylinder.half_length);
            cylinder.radius = cylinder.radius.max((point - cylinder.center).cross(&cylinder.axis).norm() + slack);
        }
        Shape::Sphere(_) | Shape::Capsule(_) | Shape::Hull(_) => {
            // Moving towards the point by as much as it grows, a round shape still holds all that it did.
            let (distance, outward) = shape.distance(point);
            let gap = (distance + slack).max(0.0);
            let shift = distance.max(0.0) / 2.0;
            *shape = shape.moved(&Pose::at(outward * shift)).grown(gap - shift);
        }
    }
}

struct Prover<'a> {
    shapes: &'a mut [Shape],
    gauges: Vec<Gauge>,
    slacks: Vec<f64>,
    is_used: Vec<bool>,
}

/// Makes `shapes` cover `solid`, and drops those that the proof has no use for.
pub fn certify(shapes: &mut Vec<Shape>, solid: &Solid, control: &Control) -> Result<()> {
    let slack = |shape: &Shape| {
        let half = shape.oriented_bounds().half_extents;
        SLACK * (half.min() + 0.1 * half.max()).max(1e-3)
    };
    let mut prover = Prover {
        gauges: gauges(shapes),
        slacks: shapes.iter().map(slack).collect(),
        is_used: vec![false; shapes.len()],
        shapes,
    };
    let mut pending = vec![(Piece::whole(solid), (0..prover.shapes.len()).collect::<Vec<_>>())];
    while let Some((mut piece, mut candidates)) = pending.pop() {
        control.check()?;
        if let Some(plane) = prover.settle(&mut piece, &mut candidates, solid) {
            pending.extend(piece.split(&plane).map(|half| (half, candidates.clone())));
        }
    }
    let mut is_used = prover.is_used.into_iter();
    shapes.retain(|_| is_used.next() == Some(true));
    Ok(())
}

impl Prover<'_> {
    fn grow(&mut self, shape: usize, point: &Point) {
        reach(&mut self.shapes[shape], point, self.slacks[shape]);
        self.gauges[shape] = Gauge::new(&self.shapes[shape]);
    }

    /// Finds one shape that holds the piece, or else a plane to cut it by. Narrows `candidates` to the shapes that matter for it.
    fn settle(&mut self, piece: &mut Piece, candidates: &mut Vec<usize>, solid: &Solid) -> Option<Plane> {
        let cell = Aabb::around(piece.cell.points());
        let (least, shape) = nearest(&self.gauges, candidates.iter().copied(), &cell.center());
        // With no skin in it, a cell is wholly inside the solid or wholly outside.
        if piece.points.is_empty() && !piece.cell.middle().is_some_and(|middle| solid.contains(&middle)) {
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
        let (least, shape) = nearest(&self.gauges, candidates.iter().copied(), &center);
        candidates.retain(|&other| self.gauges[other].at(&center) <= least + 2.0 * radius);

        if piece.points.len() < 64 {
            let distances = points().map(|point| (nearest(&self.gauges, candidates.iter().copied(), point), point));
            if let Some(((_, shape), point)) =
                distances.filter(|((distance, _), _)| *distance > 0.0).max_by(|a, b| a.0.0.total_cmp(&b.0.0))
            {
                self.grow(shape, point);
            }
        }
        let holder =
            candidates.iter().copied().find(|&shape| points().all(|point| self.gauges[shape].at(point) <= 0.0));
        let is_tiny = radius < self.slacks[shape];
        if holder.is_none() && is_tiny {
            for point in points() {
                if self.gauges[shape].at(point) > 0.0 {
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
            .filter(|_| candidates.len() <= 4)
            .sorted_by_key(|&&other| other != shape)
            .flat_map(|&other| self.gauges[other].faces());
        let face = near_faces.into_iter().find(divides).map(|face| Plane { offset: face.offset - 1e-9, ..face });
        Some(face.unwrap_or_else(|| Plane::halving(&bounds)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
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

        let shapes = &mut [Shape::Sphere(Sphere { center: Point::zeros(), radius: 0.1 })];
        let mut prover = Prover { gauges: gauges(shapes), slacks: vec![1e-4], is_used: vec![false], shapes };
        let is_settled = prover.settle(&mut piece, &mut vec![0], &solid).is_none();
        assert!(!is_settled || piece.cell.points().all(|corner| shapes[0].distance(&corner).0 <= 0.0));
    }
}
