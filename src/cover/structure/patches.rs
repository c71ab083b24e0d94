//! A mesh's surface in convex patches. Where two primitives are joined, their surfaces meet in a concave crease, or
//! else lie flush, and then the plane of a large face parts them.

use std::collections::BinaryHeap;

use foldhash::HashMap;
use itertools::Itertools;

use crate::geom::directions::normal_key;
use crate::geom::{DisjointSets, Keyed, Matrix, Mesh, Point, Vector, polygon, triangle};
use crate::solid::{Body, Plane};

/// The sine of the least fold that is a crease.
const CREASE: f64 = 0.02;
/// In local coordinates: a triangle thinner than this has no normal to speak of, and a point this near a plane is on it.
const NOISE: f64 = 2e-5;
/// A face parts a patch if it has this share of the area, and the patch rises this far in front of it.
const LARGE_FACE: f64 = 0.01;
const LEAST_RISE: f64 = 4e-3;

/// A convex polygon.
pub struct Facet {
    pub corners: Vec<Point>,
    /// Outward, and as long as the polygon is large.
    pub normal: Vector,
}

pub struct Patch(pub Vec<Facet>);

/// The largest `most` patches. They are cut by planes only if `are_flush` shapes are looked for.
pub fn patches(body: &Body, are_flush: bool, most: usize) -> Vec<Patch> {
    let faces = body.winding.mesh().faces().chain(body.sheets()).filter(|face| {
        let longest = (0..3).map(|k| (face[k] - face[(k + 1) % 3]).norm()).fold(0.0, f64::max);
        triangle::normal(face).norm() > NOISE * longest
    });
    let mesh = Mesh::from_faces(faces.collect_vec().into_iter());
    let mut open: BinaryHeap<_> = between_creases(&mesh).into_iter().map(Patch::ranked).k_largest(most).collect();
    let mut done = Vec::new();
    while let Some(Keyed(area, patch)) = open.pop() {
        let has_room = are_flush && done.len() + open.len() + 2 <= most;
        match has_room.then(|| patch.parting_plane(area)).flatten() {
            Some(plane) => {
                open.extend(patch.split(&plane).into_iter().filter(|half| !half.0.is_empty()).map(Patch::ranked))
            }
            None => done.push(patch),
        }
    }
    done
}

fn between_creases(mesh: &Mesh) -> Vec<Patch> {
    let count = mesh.triangles().len();
    let mut normals = mesh.faces().map(|face| triangle::normal(&face) / 2.0).collect_vec();
    let sides = mesh.triangles().iter().enumerate().flat_map(|(face, &[a, b, c])| {
        [[a, b], [b, c], [c, a]].map(|[from, to]| ([from.min(to), from.max(to)], from < to, face))
    });
    let sides = sides.sorted_unstable().collect_vec();
    let shared = sides.chunk_by(|a, b| a.0 == b.0).filter_map(|uses| match *uses {
        [(edge, false, back), (_, true, forth)] => Some((edge, forth, back)),
        _ => None,
    });
    let shared = shared.collect_vec();

    // Each island may be inside out.
    let mut islands = DisjointSets::new(count);
    shared.iter().for_each(|&(_, a, b)| islands.join(a, b));
    let mut volumes = vec![0.0; count];
    for (face, normal) in normals.iter().enumerate() {
        let island = islands.root(face);
        volumes[island] += normal.dot(&(mesh.corners(face)[0] - mesh.corners(island)[0]));
    }
    let mut patches = DisjointSets::new(count);
    for (edge, forth, back) in shared {
        let [from, to] = edge.map(|vertex| mesh.vertices()[vertex as usize]);
        let fold = normals[forth].normalize().cross(&normals[back].normalize()).dot(&(to - from).normalize());
        if fold * volumes[islands.root(forth)].signum() > -CREASE {
            patches.join(forth, back);
        }
    }
    let mut facets: Vec<Vec<Facet>> = std::iter::repeat_with(Vec::new).take(count).collect();
    for (face, normal) in normals.iter_mut().enumerate() {
        *normal *= volumes[islands.root(face)].signum();
        facets[patches.root(face)].push(Facet { corners: mesh.corners(face).into(), normal: *normal });
    }
    facets.into_iter().filter(|facets| !facets.is_empty()).map(Patch).collect()
}

impl Patch {
    fn ranked(self) -> Keyed<Self> {
        Keyed(self.0.iter().map(|facet| facet.normal.norm()).sum(), self)
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.0.iter().flat_map(|facet| facet.corners.iter().copied())
    }

    /// Σ area · n nᵀ
    pub fn spread_of_normals(&self) -> Matrix {
        self.0.iter().map(|facet| facet.normal * facet.normal.transpose() / facet.normal.norm()).sum()
    }

    /// As far as a few of its faces tell.
    pub fn is_convex(&self) -> bool {
        let planes = self.0.iter().step_by(self.0.len().div_ceil(16));
        let mut planes = planes.map(|facet| Plane::through(&facet.corners[0], facet.normal.normalize()));
        planes.all(|plane| self.points().all(|point| plane.height(&point) <= 10.0 * LEAST_RISE))
    }

    /// The plane of the largest face that has some of the patch in front of it.
    fn parting_plane(&self, area: f64) -> Option<Plane> {
        // For each plane: its area, and its largest polygon.
        let mut faces = HashMap::<([i32; 3], i32), (f64, Keyed<usize>)>::default();
        for (index, facet) in self.0.iter().enumerate() {
            let (size, normal) = (facet.normal.norm(), facet.normal.normalize());
            let key = (normal_key(&normal), (normal.dot(&facet.corners[0]) / LEAST_RISE + 0.37).round() as i32);
            let (total, largest) = faces.entry(key).or_insert((0.0, Keyed(size, index)));
            (*total, *largest) = (*total + size, Keyed(size, index).max(*largest));
        }
        let large = faces.into_values().filter(|(total, _)| *total >= LARGE_FACE * area);
        let ranked = large.sorted_by_key(|&(total, Keyed(_, index))| (Keyed(-total, ()), index));
        let mut planes = ranked
            .map(|(_, Keyed(_, index))| Plane::through(&self.0[index].corners[0], self.0[index].normal.normalize()));
        planes.find(|plane| self.points().any(|point| plane.height(&point) > LEAST_RISE))
    }

    /// What is behind `plane`, and what is in front. A polygon in the plane goes with the solid that it bounds.
    fn split(self, plane: &Plane) -> [Self; 2] {
        let mut halves = [Vec::new(), Vec::new()];
        for facet in self.0 {
            let heights = facet.corners.iter().map(|corner| plane.height(corner));
            let (low, high) = heights.minmax().into_option().expect("a polygon has corners");
            match (low < -NOISE, high > NOISE) {
                (false, false) => halves[usize::from(facet.normal.dot(&plane.normal) < 0.0)].push(facet),
                (true, false) => halves[0].push(facet),
                (false, true) => halves[1].push(facet),
                (true, true) => {
                    let parts = polygon::split_convex(&facet.corners, |point| plane.height(point));
                    for (half, corners) in halves.iter_mut().zip(parts) {
                        let size = polygon::area(&corners).norm();
                        half.extend(
                            (size > NOISE * NOISE).then(|| Facet { corners, normal: facet.normal.normalize() * size }),
                        );
                    }
                }
            }
        }
        halves.map(Self)
    }
}
