//! The volume of shapes that overlap.

use rayon::prelude::*;

use super::{Convex, Shape};
use crate::geom::triangle::closest_point;
use crate::geom::{Aabb, Facets, Keyed, Point, Vector, even_points};

/// Points drawn for all the shapes together, and the fewest for one.
const SAMPLES: usize = 1 << 14;
const FEWEST_SAMPLES: usize = 128;

/// A shape prepared for many tests of whether it holds a point.
pub struct Region<'a> {
    shape: &'a Shape,
    pub bounds: Aabb,
    /// Of a hull.
    planes: Facets,
    faces: Vec<(Vector, [Point; 3])>,
}

impl<'a> Region<'a> {
    pub fn new(shape: &'a Shape) -> Self {
        let faces: Vec<_> = if let Shape::Hull(hull) = shape { hull.facets().collect() } else { Vec::new() };
        let planes = Facets::new(faces.iter().map(|(normal, face)| (*normal, face[0])));
        Self { shape, bounds: shape.bounds(), planes, faces }
    }

    #[inline]
    pub fn holds(&self, point: &Point) -> bool {
        self.bounds.distance_squared(point) == 0.0
            && match self.shape {
                Shape::Hull(_) => self.planes.depth(point).is_some(),
                primitive => primitive.distance(point).0 <= 0.0,
            }
    }

    /// The height of `point` above a plane that the shape lies behind, and that plane's normal.
    /// The height has the sign of the point's distance from the shape.
    #[inline]
    pub fn supporting_plane(&self, point: &Point) -> (f64, Vector) {
        if self.planes.is_empty() {
            return self.shape.distance(point);
        }
        let (height, plane) = self.planes.highest(point);
        (height, self.planes.normal(plane))
    }

    /// As [`supporting_plane`](Self::supporting_plane), but from outside it is the plane through the closest
    /// point. Beyond a sharp edge, that is much farther than any face's plane.
    pub fn nearest_plane(&self, point: &Point) -> (f64, Vector) {
        let mut least: Option<Keyed<Vector>> = None;
        self.planes.for_each_below(point, |face, height| {
            if least.is_none_or(|least| height * height < least.0) {
                let offset = point - closest_point(&self.faces[face].1, point);
                least = least.into_iter().chain([Keyed(offset.norm_squared(), offset)]).min();
            }
        });
        least
            .and_then(|Keyed(_, offset)| Some((offset.norm(), offset.try_normalize(1e-9)?)))
            .unwrap_or_else(|| self.supporting_plane(point))
    }

    /// About `count` points spread evenly through the shape.
    pub fn fill(&self, count: usize) -> impl Iterator<Item = Point> {
        let around = self.shape.oriented_bounds();
        let (frame, draws) =
            (around.frame(), (count as f64 * (around.volume() / self.shape.volume()).min(8.0)) as usize);
        even_points(draws)
            .map(move |unit| frame.apply(&around.half_extents.component_mul(&(unit * 2.0).add_scalar(-1.0))))
            .filter(|point| self.holds(point))
    }
}

/// The volume of the union: exact for shapes that do not overlap, else sampled to about 0.3%.
pub fn union_volume(shapes: &[Shape]) -> f64 {
    if let [shape] = shapes { shape.volume() } else { union_volumes(shapes, |_| false)[0] }
}

/// The volume of the union, and of the part of it where `counts` holds.
pub fn union_volumes(shapes: &[Shape], counts: impl Fn(&Point) -> bool + Sync) -> [f64; 2] {
    let regions: Vec<Region> = shapes.iter().map(Region::new).collect();
    let total: f64 = shapes.iter().map(|shape| shape.volume()).sum();
    let own_volumes = |(index, region): (usize, &Region)| {
        let earlier: Vec<&Region> =
            regions[..index].iter().filter(|other| other.bounds.meets(&region.bounds)).collect();
        let volume = region.shape.volume();
        let [mut drawn, mut own, mut counted] = [0.0f64; 3];
        for point in region.fill(((SAMPLES as f64 * volume / total) as usize).max(FEWEST_SAMPLES)) {
            let is_own = !earlier.iter().any(|other| other.holds(&point));
            [drawn, own, counted] =
                [drawn + 1.0, own + f64::from(is_own), counted + f64::from(is_own && counts(&point))];
        }
        if drawn == 0.0 { [volume, 0.0] } else { [own, counted].map(|count| volume * (count / drawn)) }
    };
    let volumes: Vec<[f64; 2]> = regions.par_iter().enumerate().map(own_volumes).collect();
    [0, 1].map(|which| volumes.iter().map(|pair| pair[which]).sum())
}
