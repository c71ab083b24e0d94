//! Convex hulls by Quickhull (Barber, Dobkin and Huhdanpaa, 1996), with exact predicates.
//!
//! Every decision on which side of a face a point lies is exact, so the result is always a closed
//! convex surface, whatever the input's duplicates, ties and slivers.

use std::collections::BinaryHeap;

use super::{Keyed, Mesh, Point, Vector};

const NONE: u32 = u32::MAX;

/// The hull of `points`, wound outward, or `None` if they all lie in one plane.
pub fn convex_hull(points: &[Point]) -> Option<Mesh> {
    rough_hull(points, 0.0)
}

/// As [`convex_hull`], but without the points that are within about `slack` of a face when their turn comes.
pub fn rough_hull(points: &[Point], slack: f64) -> Option<Mesh> {
    Some(Builder::new(points, slack)?.completed().into_mesh())
}

/// The faces of [`rough_hull`], as indices into `points`.
pub fn rough_faces(points: &[Point], slack: f64) -> Vec<[u32; 3]> {
    Builder::new(points, slack).map_or(Vec::new(), |builder| builder.completed().triangles().collect())
}

/// A rough hull of at most `most` of the points, four or more. Each next one adds about the most volume.
pub fn inner_hull(points: &[Point], most: usize, slack: f64) -> Option<Mesh> {
    let mut builder = Builder::new(points, slack)?;
    let mut tallest = BinaryHeap::new();
    let mut vertices = 4;
    while vertices < most {
        for face in std::mem::take(&mut builder.pending) {
            let apex = builder.faces[face as usize].farthest;
            tallest.extend((apex != NONE).then(|| Keyed(builder.gain(face), (face, apex))));
        }
        let Some(Keyed(_, (face, apex))) = tallest.pop() else { break };
        // The slot may hold another face by now.
        if builder.faces[face as usize].alive && builder.faces[face as usize].farthest == apex {
            builder.add_vertex(face, apex);
            vertices = (builder.faces.len() - builder.free.len()) / 2 + 2;
        }
    }
    Some(builder.into_mesh())
}

/// Triangles that tile the convex polygon around points that lie in a plane with this `normal`,
/// or `None` if they lie on a line. They are the base of a pyramid over the points.
pub fn flat_hull(points: &[Point], normal: &Vector) -> Option<Mesh> {
    let apex = super::middle_of(points) + normal;
    let pyramid = convex_hull(&[points, &[apex]].concat())?;
    Some(pyramid.select((0..pyramid.triangles().len()).filter(|&face| !pyramid.corners(face).contains(&apex))))
}

/// Six times the volume of the tetrahedron, with the exact sign: positive if `point` is on the side
/// from which `a`, `b`, `c` run anticlockwise.
pub fn exact_height([a, b, c]: [&Point; 3], point: &Point) -> f64 {
    let coord = |p: &Point| robust::Coord3D { x: p.x, y: p.y, z: p.z };
    -robust::orient3d(coord(a), coord(b), coord(c), coord(point))
}

#[derive(Clone, Copy)]
struct Face {
    corners: [u32; 3],
    /// Neighbour k lies across the edge from corner k to the next.
    neighbours: [u32; 3],
    origin: Point,
    normal: Vector,
    /// Bounds the rounding error of `normal · (point − origin)`.
    doubt: f64,
    /// A point must be higher than this to count as outside.
    slack: f64,
    /// The head of the list of points outside this face.
    first_outside: u32,
    farthest: u32,
    farthest_height: f64,
    alive: bool,
}

struct Builder<'a> {
    points: &'a [Point],
    /// Bounds any coordinate of the difference of two points.
    span: f64,
    slack: f64,
    faces: Vec<Face>,
    free: Vec<u32>,
    pending: Vec<u32>,
    next_outside: Vec<u32>,
    /// For a vertex of the horizon, the new face whose horizon edge starts there.
    face_from: Vec<u32>,
    visible: Vec<u32>,
    cone: Vec<u32>,
}

impl<'a> Builder<'a> {
    fn new(points: &'a [Point], slack: f64) -> Option<Self> {
        let [a, b, c, d] = first_tetrahedron(points)?;
        let mut builder = Self {
            points,
            span: super::Aabb::around(points.iter().copied()).size(),
            slack,
            faces: Vec::with_capacity((2 * points.len()).min(256)),
            free: Vec::with_capacity(32),
            pending: vec![0, 1, 2, 3],
            next_outside: vec![NONE; points.len()],
            face_from: vec![NONE; points.len()],
            visible: Vec::with_capacity(32),
            cone: vec![0, 1, 2, 3],
        };
        for (corners, neighbours) in
            [([a, b, c], [1, 2, 3]), ([b, a, d], [0, 3, 2]), ([c, b, d], [0, 1, 3]), ([a, c, d], [0, 2, 1])]
        {
            builder.add_face(corners, neighbours);
        }
        (0..points.len() as u32).for_each(|point| builder.assign(point));
        Some(builder)
    }

    fn completed(mut self) -> Self {
        while let Some(face) = self.pending.pop() {
            let Face { alive, farthest, .. } = self.faces[face as usize];
            if alive && farthest != NONE {
                self.add_vertex(face, farthest);
            }
        }
        self
    }

    /// Six times the volume that a face's farthest point adds over that face and its neighbours.
    fn gain(&self, face: u32) -> f64 {
        let Face { farthest, farthest_height, neighbours, .. } = self.faces[face as usize];
        let over = |other: &Face| other.normal.dot(&(self.points[farthest as usize] - other.origin)).max(0.0);
        farthest_height + neighbours.iter().map(|&other| over(&self.faces[other as usize])).sum::<f64>()
    }

    fn triangles(&self) -> impl Iterator<Item = [u32; 3]> {
        self.faces.iter().filter(|face| face.alive).map(|face| face.corners)
    }

    fn into_mesh(mut self) -> Mesh {
        let mut renumbered = std::mem::take(&mut self.next_outside);
        renumbered.fill(NONE);
        let mut vertices = Vec::new();
        let mut renumber = |index: u32| {
            if renumbered[index as usize] == NONE {
                renumbered[index as usize] = vertices.len() as u32;
                vertices.push(self.points[index as usize]);
            }
            renumbered[index as usize]
        };
        let triangles = self.triangles().map(|corners| corners.map(&mut renumber)).collect();
        Mesh::trusted(vertices, triangles)
    }

    #[inline]
    fn add_face(&mut self, corners: [u32; 3], neighbours: [u32; 3]) -> u32 {
        let [origin, b, c] = corners.map(|index| self.points[index as usize]);
        let (u, v) = (b - origin, c - origin);
        let normal = u.cross(&v);
        let face = Face {
            corners,
            neighbours,
            origin,
            normal,
            slack: self.slack * normal.abs().sum(),
            doubt: 8.0 * f64::EPSILON * u.abs().sum() * v.abs().sum() * self.span,
            first_outside: NONE,
            farthest: NONE,
            farthest_height: 0.0,
            alive: true,
        };
        if let Some(slot) = self.free.pop() {
            self.faces[slot as usize] = face;
            return slot;
        }
        self.faces.push(face);
        self.faces.len() as u32 - 1
    }

    /// Positive exactly when `point` is outside the face's plane.
    #[inline]
    fn height(&self, face: u32, point: u32) -> f64 {
        let (face, point) = (&self.faces[face as usize], &self.points[point as usize]);
        let height = face.normal.dot(&(point - face.origin));
        if height.abs() > face.doubt {
            height
        } else {
            exact_height(face.corners.map(|i| &self.points[i as usize]), point)
        }
    }

    /// Gives `point` to the first new face that it is outside of, if any.
    #[inline]
    fn assign(&mut self, point: u32) {
        let position = self.points[point as usize];
        for &index in &self.cone {
            let face = &self.faces[index as usize];
            if face.normal.dot(&(position - face.origin)) < face.slack - face.doubt {
                continue;
            }
            let height = self.height(index, point);
            let face = &mut self.faces[index as usize];
            if height > face.slack {
                self.next_outside[point as usize] = std::mem::replace(&mut face.first_outside, point);
                if height > face.farthest_height {
                    (face.farthest, face.farthest_height) = (point, height);
                }
                return;
            }
        }
    }

    /// Replaces the faces that `apex` sees, `seen` among them, with a cone from their horizon.
    fn add_vertex(&mut self, seen: u32, apex: u32) {
        self.visible.clear();
        self.cone.clear();
        self.visible.push(seen);
        self.faces[seen as usize].alive = false;
        let mut next = 0;
        while let Some(&face) = self.visible.get(next) {
            next += 1;
            let Face { corners, neighbours, .. } = self.faces[face as usize];
            for (edge, neighbour) in neighbours.into_iter().enumerate() {
                if !self.faces[neighbour as usize].alive {
                    continue;
                }
                if self.height(neighbour, apex) > 0.0 {
                    self.faces[neighbour as usize].alive = false;
                    self.visible.push(neighbour);
                    continue;
                }
                let (from, to) = (corners[edge], corners[(edge + 1) % 3]);
                let new = self.add_face([from, to, apex], [neighbour, NONE, NONE]);
                let behind = &mut self.faces[neighbour as usize];
                (0..3).filter(|&k| behind.corners[k] == to).for_each(|k| behind.neighbours[k] = new);
                self.face_from[from as usize] = new;
                self.cone.push(new);
            }
        }
        for &face in &self.cone {
            let following = self.face_from[self.faces[face as usize].corners[1] as usize];
            self.faces[face as usize].neighbours[1] = following;
            self.faces[following as usize].neighbours[2] = face;
        }
        for index in 0..self.visible.len() {
            let mut point = self.faces[self.visible[index] as usize].first_outside;
            while point != NONE {
                let following = self.next_outside[point as usize];
                if point != apex {
                    self.assign(point);
                }
                point = following;
            }
        }
        self.free.extend(&self.visible);
        self.pending.extend(self.cone.iter().filter(|&&face| self.faces[face as usize].farthest != NONE));
    }
}

/// Four well-spread points, the last below the plane of the first three.
fn first_tetrahedron(points: &[Point]) -> Option<[u32; 4]> {
    fn most(points: &[Point], score: impl Fn(&Point) -> f64) -> usize {
        let keep_higher = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
        points.iter().map(score).enumerate().fold((0, 0.0), keep_higher).0
    }
    let first = points.first()?;
    let a = most(points, |p| (p - first).norm_squared());
    let b = most(points, |p| (p - points[a]).norm_squared());
    let c = most(points, |p| (p - points[a]).cross(&(points[b] - points[a])).norm_squared());
    let normal = (points[b] - points[a]).cross(&(points[c] - points[a]));
    let height = |p: &Point| exact_height([&points[a], &points[b], &points[c]], p);
    let mut d = most(points, |p| normal.dot(&(p - points[a])).abs());
    if height(&points[d]) == 0.0 {
        d = points.iter().position(|p| height(p) != 0.0)?;
    }
    Some(if height(&points[d]) < 0.0 { [a, b, c, d] } else { [a, c, b, d] }.map(|index| index as u32))
}
