//! Parts that are copies or mirror images of another, such as a robot's two legs, need solving only once.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use crate::Length;
use crate::geom::directions::{OBLIQUE, frame_of};
use crate::geom::pca::Principal;
use crate::geom::{Keyed, Matrix, Mesh, Point, Pose, Vector, distinct, middle_of};
use crate::report::Fit;
use crate::scene::Part;
use crate::shape::Floor;

/// Copies agree to this share of their size, which allows for coordinates that were rounded to `f32`.
const AGREEMENT: f64 = 2e-6;
/// A part is compared with at most this many others that have its number of triangles and its area.
const MOST_RIVALS: usize = 8;

/// How a part follows from an earlier one.
#[derive(Clone, Copy)]
pub struct Copy {
    pub original: usize,
    /// From the original's frame to the copy's. It may mirror.
    motion: Pose,
    /// The original, once moved, is within this distance of the copy.
    error: f64,
}

impl Copy {
    /// The copy's own version of a `fit` of its original.
    pub fn fit(&self, fit: &Fit) -> Fit {
        if self.motion == Pose::default() && self.error == 0.0 {
            return fit.clone();
        }
        let shapes = fit.shapes.iter().map(|shape| shape.copied(&self.motion).grown(self.error)).collect_vec();
        let volume = if let [shape] = &shapes[..] { shape.volume() } else { fit.volume };
        let protrusion = fit.protrusion.map(|protrusion| protrusion + 3.0 * self.error);
        Fit { shapes, volume, protrusion, seconds: 0.0, ..fit.clone() }
    }
}

/// A bone's solid depends on the rest of its skin.
fn stands_alone(part: &Part) -> bool {
    part.joint.is_none() && part.primitives.is_empty() && part.other_poses.vertices().is_empty()
}

/// For each part, the index of the first that has the very same geometry.
pub fn originals(parts: &[&Part]) -> Vec<usize> {
    let mut firsts = HashMap::<(&[u8], &[[u32; 3]], &str), usize>::default();
    let original = |index: usize| {
        let part = parts[index];
        let geometry = (bytemuck::cast_slice(part.mesh.vertices()), part.mesh.triangles(), part.inside.name());
        if stands_alone(part) { *firsts.entry(geometry).or_insert(index) } else { index }
    };
    (0..parts.len()).map(original).collect()
}

/// Which parts are copies, in any pose. A copy has its original's floor, and each of `lengths` is the same for both.
pub fn copies(parts: &[&Part], floors: &[Option<Floor>], lengths: &[Length]) -> Vec<Option<Copy>> {
    let candidates =
        (0..parts.len()).filter(|&part| stands_alone(parts[part]) && !parts[part].mesh.triangles().is_empty());
    let groups = candidates.into_group_map_by(|&part| (parts[part].mesh.triangles().len(), parts[part].inside));
    let in_group = |group: Vec<usize>| {
        let (mut originals, mut found) = (Vec::<(usize, Outline)>::new(), Vec::new());
        for (part, outline) in group.into_iter().filter_map(|part| Some((part, Outline::of(&parts[part].mesh)?))) {
            let has_lengths =
                |other: &Outline| lengths.iter().all(|length| is_close(length.on(other.size), length.on(outline.size)));
            let rivals = originals.iter().filter(|(_, other)| is_close(other.area, outline.area) && has_lengths(other));
            let copy = rivals.take(MOST_RIVALS).find_map(|(original, other)| {
                let keeps_floor = |motion: &Pose| match (floors[*original], floors[part]) {
                    (Some(from), Some(to)) => {
                        let height = from.height + to.up.dot(&motion.translation);
                        (motion.rotation * from.up - to.up).norm() < AGREEMENT
                            && (height - to.height).abs() < AGREEMENT * outline.size
                    }
                    _ => true,
                };
                let mut motions = other.motions_to(&outline).into_iter().filter(keeps_floor);
                motions.find_map(|motion| {
                    Some(Copy { original: *original, motion, error: other.error(&motion, &outline)? })
                })
            });
            match copy {
                Some(copy) => found.push((part, copy)),
                None => originals.push((part, outline)),
            }
        }
        found
    };
    let groups = groups.into_values().filter(|group| group.len() > 1).collect_vec();
    let mut copies = vec![None; parts.len()];
    for (part, copy) in groups.into_par_iter().flat_map_iter(in_group).collect::<Vec<_>>() {
        copies[part] = Some(copy);
    }
    copies
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-4 * a.abs()
}

/// The points by which meshes are compared: their vertices, and the middles of their triangles.
struct Outline {
    /// In the mesh's order.
    vertices: Vec<Point>,
    /// By their height along [`OBLIQUE`].
    marks: Vec<Keyed<Point>>,
    principal: Principal,
    area: f64,
    size: f64,
}

impl Outline {
    fn of(mesh: &Mesh) -> Option<Self> {
        let vertices = distinct(mesh.vertices());
        let marks = vertices.iter().copied().chain(mesh.faces().map(|face| middle_of(&face)));
        let marks = marks.map(|point| Keyed(OBLIQUE.dot(&point), point)).sorted().collect();
        Some(Self {
            vertices,
            marks,
            principal: Principal::of_surface(mesh)?,
            area: mesh.area(),
            size: mesh.bounds().size(),
        })
    }

    /// The motions that may take it to `other`: none at all, along the file's axes, along the principal axes, and from
    /// vertex to vertex in the same order.
    fn motions_to(&self, other: &Self) -> Vec<Pose> {
        let flips = Vec::from_iter(
            (0..8).map(|bits| Matrix::from_diagonal(&Vector::from_fn(|k, _| 1.0 - 2.0 * f64::from(bits >> k & 1)))),
        );
        let mut turns = flips.clone();
        turns.extend(flips.iter().map(|flip| other.principal.axes * flip * self.principal.axes.transpose()));
        if self.vertices.len() == other.vertices.len() {
            let farthest = |measure: &dyn Fn(Vector) -> f64| {
                self.vertices
                    .iter()
                    .position_max_by_key(|vertex| Keyed(measure(*vertex - self.principal.center), ()))
                    .unwrap_or(0)
            };
            let first = farthest(&|arm| arm.norm());
            let second = farthest(&|arm| arm.cross(&(self.vertices[first] - self.principal.center)).norm());
            let [from, to] = [self, other].map(|outline| {
                let arm = |vertex: usize| (outline.vertices[vertex] - outline.principal.center).normalize();
                frame_of(&arm(first), &arm(second))
            });
            turns.extend([flips[0], flips[4]].map(|flip| to * flip * from.transpose()));
        }
        let about_centers = |rotation: Matrix| Pose {
            rotation,
            translation: other.principal.center - rotation * self.principal.center,
        };
        std::iter::once(Pose::default()).chain(turns.into_iter().map(about_centers)).collect()
    }

    /// How far its marks are from those of `other` once moved, if they agree.
    fn error(&self, motion: &Pose, other: &Self) -> Option<f64> {
        let magnitude = self.principal.center.amax().max(other.principal.center.amax());
        let most = (AGREEMENT * (other.size + magnitude)).min(50.0 * AGREEMENT * other.size);
        let mut error = 0.0f64;
        for (from, to, motion) in [(self, other, *motion), (other, self, motion.inverse())] {
            for Keyed(_, mark) in &from.marks {
                let moved = motion.apply(mark);
                let height = OBLIQUE.dot(&moved);
                let near = &to.marks[to.marks.partition_point(|mark| mark.0 < height - 2.0 * most)..];
                let near = near.iter().take_while(|mark| mark.0 <= height + 2.0 * most);
                error =
                    error.max(near.map(|mark| (mark.1 - moved).norm()).reduce(f64::min).filter(|&gap| gap <= most)?);
            }
        }
        let rounding =
            if *motion == Pose::default() { 0.0 } else { crate::geom::tolerance::ROUNDING * (other.size + magnitude) };
        Some(error + rounding)
    }
}
