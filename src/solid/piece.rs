//! The part of a solid that lies in a convex cell.

use super::{Cell, Plane, Solid};
use crate::geom::{Point, Vector};

/// The solid's skin clipped to a cell.
///
/// Any point of the solid in the cell lies between points of those polygons and corners of the cell that
/// are inside the solid. So a convex shape that holds these holds the whole piece, and nothing has to be manifold.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The corners of convex polygons, one polygon after another.
    pub points: Vec<Point>,
    sizes: Vec<u16>,
    /// Each corner notes whether it is inside the solid, once that is asked.
    pub cell: Cell<Option<bool>>,
}

impl Piece {
    pub fn whole(solid: &Solid) -> Self {
        // Uneven margins keep cuts that halve the cell off a model's planes of symmetry.
        let mut bounds = solid.bounds.grown(1e-3);
        bounds.max += Vector::new(1.3e-3, 2.9e-3, 4.7e-3);
        let cell = Cell::from_box(&bounds.corners());
        match solid.is_cloud() {
            false => Self { points: solid.skin().as_flattened().into(), sizes: vec![3; solid.skin().len()], cell },
            true => Self {
                points: solid.skin().iter().map(|face| face[0]).collect(),
                sizes: vec![1; solid.skin().len()],
                cell,
            },
        }
    }

    pub fn polygons(&self) -> impl ExactSizeIterator<Item = &[Point]> + Clone {
        let mut rest = &self.points[..];
        self.sizes.iter().map(move |&size| rest.split_off(..size.into()).unwrap_or_default())
    }

    /// The corners of the cell that are inside the solid.
    pub fn inner_corners(&mut self, solid: &Solid) -> impl Iterator<Item = Point> + Clone + use<'_> {
        for corner in &mut self.cell.corners {
            corner.note.get_or_insert_with(|| solid.contains(&corner.point));
        }
        self.cell.corners.iter().filter(|corner| corner.note == Some(true)).map(|corner| corner.point)
    }

    /// The parts behind and in front of `plane`.
    pub fn split(&self, plane: &Plane) -> [Self; 2] {
        let room = |length: usize| length * 5 / 8 + 8;
        let side = |cell| Self {
            points: Vec::with_capacity(room(self.points.len())),
            sizes: Vec::with_capacity(room(self.sizes.len())),
            cell,
        };
        let mut sides = self.cell.split(plane).map(side);
        for polygon in self.polygons() {
            let in_front = polygon.iter().filter(|point| plane.height(point) > 0.0).count();
            if in_front == 0 || in_front == polygon.len() {
                let side = &mut sides[usize::from(in_front > 0)];
                side.points.extend_from_slice(polygon);
                side.sizes.push(polygon.len() as u16);
                continue;
            }
            let starts = [sides[0].points.len(), sides[1].points.len()];
            let mut previous = (&polygon[polygon.len() - 1], plane.height(&polygon[polygon.len() - 1]));
            for point in polygon {
                let current = (point, plane.height(point));
                if (previous.1 > 0.0) != (current.1 > 0.0) {
                    // From the back end, so that polygons which share the edge get the very same point.
                    let cut =
                        if current.1 > 0.0 { Plane::cut(previous, current) } else { Plane::cut(current, previous) };
                    sides.iter_mut().for_each(|side| side.points.push(cut));
                }
                sides[usize::from(current.1 > 0.0)].points.push(*point);
                previous = current;
            }
            sides.iter_mut().zip(starts).for_each(|(side, start)| side.sizes.push((side.points.len() - start) as u16));
        }
        sides
    }
}
