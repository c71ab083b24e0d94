use std::hash::BuildHasher;

use hashbrown::HashTable;
use rayon::prelude::*;

use super::{Aabb, Affine, Point, transformed};
use crate::{Error, Result, limits};

/// Triangles, or a point cloud when there are none.
///
/// Invariants: coordinates are finite, indices are in range, and a mesh with triangles has no
/// vertex that they do not use. Vertices may repeat.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    vertices: Vec<Point>,
    triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Checks the geometry, and drops the vertices that no triangle uses.
    pub fn new(vertices: Vec<Point>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        if vertices.len().max(triangles.len()) > limits::ELEMENTS {
            return Err(Error::Invalid(format!("more than {} vertices or triangles", limits::ELEMENTS)));
        }
        let mut used = vec![false; if triangles.is_empty() { 0 } else { vertices.len() }];
        for (face, triangle) in triangles.iter().enumerate() {
            for &index in triangle {
                *used.get_mut(index as usize).ok_or_else(|| {
                    Error::Invalid(format!("triangle {face}: index {index} is past the {} vertices", vertices.len()))
                })? = true;
            }
        }
        let is_bad = |(index, vertex): (usize, &Point)| {
            !vertex.iter().all(|value| value.abs() <= limits::COORDINATE) && used.get(index) != Some(&false)
        };
        if let Some(index) = vertices.par_iter().enumerate().with_min_len(1 << 16).position_first(is_bad) {
            let fault = vertices[index].iter().find_map(|&value| Self::coordinate_fault(value)).unwrap_or_default();
            return Err(Error::Invalid(format!("vertex {index}: {fault}")));
        }
        let mesh = Self { vertices, triangles };
        Ok(if used.contains(&false) { mesh.select(0..mesh.triangles.len()) } else { mesh })
    }

    /// A point cloud.
    pub fn from_points(points: Vec<Point>) -> Result<Self> {
        Self::new(points, Vec::new())
    }

    /// For geometry that this crate built, and that therefore keeps the invariants.
    pub(crate) fn trusted(vertices: Vec<Point>, triangles: Vec<[u32; 3]>) -> Self {
        Self { vertices, triangles }
    }

    /// Why `value` cannot be a coordinate, if it cannot.
    pub(crate) fn coordinate_fault(value: f64) -> Option<String> {
        if value.abs() <= limits::COORDINATE {
            None
        } else if value.is_nan() {
            Some("a coordinate is NaN".into())
        } else if value.is_infinite() {
            Some("a coordinate is infinite".into())
        } else {
            Some(format!("the coordinate {value:e} is past the limit of {:e}", limits::COORDINATE))
        }
    }

    /// Those that the triangles index, or the points of a cloud.
    pub fn vertices(&self) -> &[Point] {
        &self.vertices
    }

    /// Empty for a point cloud.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The corners of one triangle.
    #[inline]
    pub fn corners(&self, triangle: usize) -> [Point; 3] {
        self.triangles[triangle].map(|index| self.vertices[index as usize])
    }

    /// The corners of every triangle.
    pub fn faces(&self) -> impl ExactSizeIterator<Item = [Point; 3]> + Clone {
        (0..self.triangles.len()).map(|triangle| self.corners(triangle))
    }

    /// Around the vertices.
    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.vertices.iter().copied())
    }

    /// The signed volume: right for a closed mesh, and positive if that is wound outward.
    pub fn volume(&self) -> f64 {
        let Some(origin) = self.vertices.first() else { return 0.0 };
        self.faces().map(|[a, b, c]| (a - origin).dot(&(b - a).cross(&(c - a)))).sum::<f64>() / 6.0
    }

    /// Of all the triangles.
    pub(crate) fn area(&self) -> f64 {
        self.faces().map(|face| super::triangle::normal(&face).norm() / 2.0).sum()
    }

    /// One mesh from many. Where some have triangles, point clouds among them become degenerate
    /// triangles, so that they stay in use.
    pub(crate) fn merged(mut meshes: Vec<Self>) -> Self {
        if meshes.len() == 1 {
            return meshes.remove(0);
        }
        let has_faces = meshes.iter().any(|mesh| !mesh.triangles.is_empty());
        let mut all = Self::default();
        all.vertices.reserve(meshes.iter().map(|mesh| mesh.vertices.len()).sum());
        all.triangles.reserve(meshes.iter().map(|mesh| mesh.triangles.len()).sum());
        for mesh in meshes {
            let offset = all.vertices.len() as u32;
            if has_faces && mesh.triangles.is_empty() {
                all.triangles.extend((0..mesh.vertices.len() as u32).map(|index| [index + offset; 3]));
            }
            all.triangles.extend(mesh.triangles.iter().map(|triangle| triangle.map(|index| index + offset)));
            all.vertices.extend(mesh.vertices);
        }
        all
    }

    /// The chosen triangles, with only their vertices.
    pub(crate) fn select(&self, triangles: impl IntoIterator<Item = usize>) -> Self {
        let mut renumbered = foldhash::HashMap::<u32, u32>::default();
        let mut vertices = Vec::new();
        let mut renumber = |index: u32| {
            *renumbered.entry(index).or_insert_with(|| {
                vertices.push(self.vertices[index as usize]);
                vertices.len() as u32 - 1
            })
        };
        let triangles = triangles.into_iter().map(|triangle| self.triangles[triangle].map(&mut renumber)).collect();
        Self { vertices, triangles }
    }

    /// The mesh under `map`.
    pub(crate) fn transformed(&self, map: &Affine) -> Result<Self> {
        Self::new(
            self.vertices.iter().map(|vertex| transformed(map, vertex)).collect(),
            wound_for(map, &self.triangles).collect(),
        )
    }

    /// The same triangles on moved vertices.
    pub(crate) fn mapped(&self, moved: impl Fn(&Point) -> Point) -> Self {
        Self { vertices: self.vertices.iter().map(moved).collect(), triangles: self.triangles.clone() }
    }

    /// A mesh from loose triangles, with equal corners joined. Coordinates must be finite.
    pub(crate) fn from_faces(faces: impl ExactSizeIterator<Item = [Point; 3]>) -> Self {
        let mut welder = Welder::with_capacity(faces.len() * 2 / 3);
        let triangles = faces.map(|corners| corners.map(|corner| welder.index_of(corner))).collect();
        Self { vertices: welder.points, triangles }
    }

    /// For each vertex, the first one that equals it.
    pub(crate) fn first_equal_vertices(&self) -> Vec<u32> {
        let (mut welder, mut firsts) = (Welder::with_capacity(self.vertices.len()), Vec::new());
        let first_of = |(index, &vertex): (usize, &Point)| {
            let joined = welder.index_of(vertex) as usize;
            firsts.extend((joined == firsts.len()).then_some(index as u32));
            firsts[joined]
        };
        self.vertices.iter().enumerate().map(first_of).collect()
    }

    /// The same triangles with equal vertices joined, so that indices tell what touches what.
    pub(crate) fn welded(&self) -> Self {
        let mut welder = Welder::with_capacity(self.vertices.len());
        let joined: Vec<u32> = self.vertices.iter().map(|&vertex| welder.index_of(vertex)).collect();
        let triangles = self.triangles.iter().map(|triangle| triangle.map(|index| joined[index as usize])).collect();
        Self { vertices: welder.points, triangles }
    }
}

/// `triangles`, turned over if `map` mirrors, so that the outside stays outside.
pub(crate) fn wound_for<'a>(map: &Affine, triangles: &'a [[u32; 3]]) -> impl Iterator<Item = [u32; 3]> + use<'a> {
    let mirrors = map.fixed_view::<3, 3>(0, 0).determinant() < 0.0;
    triangles.iter().map(move |&[a, b, c]| if mirrors { [a, c, b] } else { [a, b, c] })
}

/// `points` without repeats, in the order first met.
pub(crate) fn distinct(points: &[Point]) -> Vec<Point> {
    let mut welder = Welder::with_capacity(points.len() / 4);
    points.iter().for_each(|&point| _ = welder.index_of(point));
    welder.points
}

/// Numbers points so that equal ones share a number.
struct Welder {
    points: Vec<Point>,
    table: HashTable<u32>,
}

impl Welder {
    fn with_capacity(capacity: usize) -> Self {
        Self { points: Vec::with_capacity(capacity), table: HashTable::with_capacity(capacity) }
    }

    #[inline]
    fn index_of(&mut self, point: Point) -> u32 {
        // Adding zero turns −0 into +0, which it equals.
        let hash = |p: &Point| {
            foldhash::fast::FixedState::default().hash_one((
                (p.x + 0.0).to_bits(),
                (p.y + 0.0).to_bits(),
                (p.z + 0.0).to_bits(),
            ))
        };
        let (points, key) = (&mut self.points, hash(&point));
        if let Some(&index) = self.table.find(key, |&index| points[index as usize] == point) {
            return index;
        }
        let index = points.len() as u32;
        points.push(point);
        self.table.insert_unique(key, index, |&index| hash(&points[index as usize]));
        index
    }
}
