//! Concave and untidy solids, and checks of what covers them. Nothing here calls the library's geometry.

use std::f64::consts::PI;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use nalgebra::Matrix3;
use snugfit::{Aabb, Fit, MassProperties, Mesh, Point, Pose, Report, Shape, Vector};

use crate::models::{cuboid, moved, polygon, prism, random_point, torus};
use crate::oracle::{distance, rounding_slack, to_triangle};

pub fn joined(meshes: &[Mesh]) -> Mesh {
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for mesh in meshes {
        triangles.extend(mesh.triangles().iter().map(|corners| corners.map(|k| k + vertices.len() as u32)));
        vertices.extend(mesh.vertices());
    }
    Mesh::new(vertices, triangles).unwrap()
}

pub fn mapped(mesh: &Mesh, map: impl Fn(&Point) -> Point) -> Mesh {
    Mesh::new(mesh.vertices().iter().map(map).collect(), mesh.triangles().into()).unwrap()
}

pub fn inside_out(mesh: &Mesh) -> Mesh {
    Mesh::new(mesh.vertices().into(), mesh.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect()).unwrap()
}

/// Without the triangles whose corners all pass `is_cut`.
pub fn without(mesh: &Mesh, is_cut: impl Fn(&Point) -> bool) -> Mesh {
    let kept = mesh.triangles().iter().zip(mesh.faces()).filter(|(_, face)| !face.iter().all(&is_cut));
    Mesh::new(mesh.vertices().into(), kept.map(|(corners, _)| *corners).collect()).unwrap()
}

/// Of volume 3.
pub fn ell() -> Mesh {
    prism(&[[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]], 0.5)
}

/// Three boxes that touch, with the arms' corners on the base's edges.
pub fn horseshoe() -> Mesh {
    let arm = |x: f64| moved(&cuboid([0.25, 0.75, 0.25]), &Pose::at(Vector::new(x, 1.0, 0.0)));
    joined(&[cuboid([1.0, 0.25, 0.25]), arm(-0.75), arm(0.75)])
}

/// A top on four legs that reach into it, standing on z = 0. Five boxes.
pub fn table() -> Mesh {
    let at = |half, x, y, z| moved(&cuboid(half), &Pose::at(Vector::new(x, y, z)));
    let legs = iproduct!([-0.5, 0.5], [-0.3, 0.3]).map(|(x, y)| at([0.03, 0.03, 0.35], x, y, 0.35));
    joined(&legs.chain([at([0.6, 0.4, 0.02], 0.0, 0.0, 0.7)]).collect_vec())
}

/// Of radius and height one, open toward +z.
pub fn cup(wall: f64) -> Mesh {
    let profile = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (1.0 - wall, 1.0), (1.0 - wall, wall), (0.0, wall)];
    let vertices = iproduct!(profile, polygon(8, 1.0)).map(|((r, z), [x, y])| Point::new(r * x, r * y, z));
    let at = |ring: u32, k: u32| ring * 8 + k % 8;
    let quad = |(i, k)| [[at(i, k), at(i, k + 1), at(i + 1, k + 1)], [at(i, k), at(i + 1, k + 1), at(i + 1, k)]];
    Mesh::new(vertices.collect(), iproduct!(0..5, 0..8).flat_map(quad).collect()).unwrap()
}

/// A cube with a sealed cavity.
pub fn hollow() -> Mesh {
    joined(&[cuboid([1.0; 3]), inside_out(&cuboid([0.7; 3]))])
}

/// Two bars through each other.
pub fn cross() -> Mesh {
    joined(&[cuboid([1.0, 0.25, 0.2]), cuboid([0.3, 1.0, 0.3])])
}

pub fn ring() -> Mesh {
    torus(1.0, 0.35, 8, 5)
}

/// [`ell`] with no lid. The hole is flat, so the solid is the same.
pub fn open_ell() -> Mesh {
    without(&ell(), |corner| corner.z > 0.0)
}

/// Every other triangle is halved, which leaves a vertex in the middle of its neighbour's edge.
pub fn with_t_junctions(mesh: &Mesh) -> Mesh {
    let halves = |(index, [a, b, c]): (usize, [Point; 3])| match index % 2 {
        0 => vec![a, (a + b) / 2.0, c, (a + b) / 2.0, b, c],
        _ => vec![a, b, c],
    };
    let vertices = mesh.faces().enumerate().flat_map(halves).collect_vec();
    let triangles = (0..vertices.len() as u32).tuples().map(|(a, b, c)| [a, b, c]).collect();
    Mesh::new(vertices, triangles).unwrap()
}

/// The sum of the faces' solid angles, in full turns.
pub fn winding(mesh: &Mesh, point: &Point) -> f64 {
    let angle = |face: [Point; 3]| {
        let [a, b, c] = face.map(|corner| (corner - point).normalize());
        a.dot(&b.cross(&c)).atan2(1.0 + a.dot(&b) + b.dot(&c) + c.dot(&a))
    };
    mesh.faces().map(angle).sum::<f64>() / (2.0 * PI)
}

/// The volume, centre of mass and inertia of a closed mesh that is wound outward, by the divergence theorem.
pub fn mass(closed: &Mesh) -> (f64, Point, Matrix3<f64>) {
    // This rule is exact for cubics on a triangle.
    let integral = |antiderivative: &dyn Fn(&Point) -> f64| -> f64 {
        let flux = |[a, b, c]: [Point; 3]| {
            let middle = (a + b + c) / 3.0;
            let outer: f64 = [a, b, c].iter().map(|corner| antiderivative(&middle.lerp(corner, 0.4))).sum();
            (b - a).cross(&(c - a)).x / 2.0 * (25.0 * outer - 27.0 * antiderivative(&middle)) / 48.0
        };
        closed.faces().map(flux).sum()
    };
    let x_powers = |axes: &[usize]| 1.0 + axes.iter().filter(|&&axis| axis == 0).count() as f64;
    let moment = |axes: &[usize]| integral(&|p| p.x * axes.iter().map(|&k| p[k]).product::<f64>() / x_powers(axes));
    let volume = moment(&[]);
    let center = Point::from_fn(|k, _| moment(&[k]) / volume);
    let spread = Matrix3::from_fn(|i, j| moment(&[i, j]) - volume * center[i] * center[j]);
    (volume, center, Matrix3::identity() * spread.trace() - spread)
}

/// `found` is the mass of `closed`, to within the share `error`.
#[track_caller]
pub fn assert_weighs(name: &str, found: &MassProperties, closed: &Mesh, error: f64) {
    let (volume, center, inertia) = mass(closed);
    assert!((found.volume / volume - 1.0).abs() <= error, "{name}: {found:?}, not a volume of {volume}");
    assert!((found.center_of_mass - center).norm() <= error * closed.bounds().size(), "{name}: {found:?}, {center}");
    assert!((Matrix3::from(found.inertia) - inertia).norm() <= error * inertia.norm(), "{name}: {found:?}, {inertia}");
}

/// For a point cloud, to its points.
pub fn to_surface(mesh: &Mesh, point: &Point) -> f64 {
    let to_vertices = mesh.vertices().iter().map(|vertex| (vertex - point).norm());
    mesh.faces().map(|face| to_triangle(&face, point)).chain(to_vertices).fold(f64::INFINITY, f64::min)
}

pub fn points_in(bounds: &Aabb, count: usize) -> Vec<Point> {
    let mut rng = Rng::with_seed(5);
    (0..count).map(|_| bounds.center() + random_point(&mut rng).component_mul(&bounds.extents()) / 2.0).collect()
}

/// A lattice on each triangle, corners and edges included.
fn lattice(faces: impl Iterator<Item = [Point; 3]>, steps: u32) -> impl Iterator<Item = Point> {
    let shares = iproduct!(0..=steps, 0..=steps).filter(move |(i, j)| i + j <= steps);
    iproduct!(faces, shares)
        .map(move |([a, b, c], (i, j))| a + ((b - a) * f64::from(i) + (c - a) * f64::from(j)) / f64::from(steps))
}

/// A test of whether a point is within `slack` of one of `shapes`, with each hull's planes worked out once.
pub fn holder(shapes: &[Shape], slack: f64) -> impl Fn(&Point) -> bool {
    let planes = |shape: &Shape| match shape {
        Shape::Hull(hull) => {
            let faces = hull.triangles.iter().map(|corners| corners.map(|k| hull.vertices[k as usize]));
            // Rounding tilts a face in proportion to its length over its area.
            let size = shape.bounds().size();
            let plane = |[a, b, c]: [Point; 3]| {
                ((b - a).cross(&(c - a)).unscale(size * ((b - a).norm() + (c - a).norm())).into(), a.into())
            };
            faces.map(plane).collect()
        }
        _ => Vec::new(),
    };
    let planes: Vec<Vec<([f64; 3], [f64; 3])>> = shapes.iter().map(planes).collect();
    move |point| {
        let [x, y, z] = (*point).into();
        let is_behind =
            |(n, on): &([f64; 3], [f64; 3])| n[0] * (x - on[0]) + n[1] * (y - on[1]) + n[2] * (z - on[2]) <= slack;
        shapes.iter().zip(&planes).any(|(shape, planes)| match shape {
            Shape::Hull(_) => planes.iter().all(is_behind),
            _ => distance(shape, point) <= slack,
        })
    }
}

pub fn only_fit(mut report: Report) -> Fit {
    assert!(report.parts.len() == 1 && report.parts[0].fits.len() == 1);
    report.parts.remove(0).fits.remove(0)
}

/// The farthest that dense points of the surface, and of the inside, are from the shapes.
pub fn deepest_miss(shapes: &[Shape], mesh: &Mesh) -> f64 {
    let inner = points_in(&mesh.bounds(), 500).into_iter().filter(|point| winding(mesh, point).abs() > 0.501);
    lattice(mesh.faces(), 7).chain(inner).map(|point| crate::oracle::nearest(shapes, &point)).fold(0.0, f64::max)
}

/// The shapes hold dense points of the surface, and of the inside.
#[track_caller]
pub fn assert_covers(name: &str, shapes: &[Shape], mesh: &Mesh) {
    let holds = holder(shapes, 4.0 * rounding_slack(mesh.vertices()) + 1e-12 * mesh.bounds().size());
    for point in lattice(mesh.faces(), 7).chain(mesh.vertices().iter().copied()) {
        assert!(holds(&point), "{name}: {point:?} of the surface is outside");
    }
    for point in points_in(&mesh.bounds(), 500) {
        assert!(holds(&point) || winding(mesh, &point).abs() < 0.501, "{name}: {point:?} of the inside is outside");
    }
}

/// The farthest that sampled points of the shapes are from the solid, whose holes must have been closed.
pub fn protrusion(shapes: &[Shape], closed: &Mesh) -> f64 {
    let (mut rng, samples_each) = (Rng::with_seed(6), 2000 / shapes.len());
    let mut samples = |shape: &Shape| match shape {
        Shape::Hull(hull) => {
            let faces = hull.triangles.iter().map(|corners| corners.map(|k| hull.vertices[k as usize]));
            let middles = faces.flat_map(|[a, b, c]| [(a + b + c) / 3.0, (a + b) / 2.0]);
            middles.chain([hull.vertices.iter().sum::<Point>() / hull.vertices.len() as f64]).collect_vec()
        }
        _ => {
            // Bisection from the middle finds the surface.
            let (middle, reach) = (shape.bounds().center(), shape.bounds().size());
            let on_surface = |direction: Vector| {
                let step = |at: Point, k| {
                    let next = at + direction * reach * 0.5f64.powi(k);
                    if distance(shape, &next) <= 0.0 { next } else { at }
                };
                (0..10).fold(middle, step)
            };
            (0..samples_each).map(|_| on_surface(random_point(&mut rng).normalize())).collect()
        }
    };
    let outside = shapes.iter().flat_map(&mut samples).filter(|point| winding(closed, point).abs() < 0.5);
    outside.map(|point| to_surface(closed, &point)).fold(0.0, f64::max)
}

/// A Monte Carlo estimate, good to a few percent.
pub fn union_volume(shapes: &[Shape]) -> f64 {
    let (bounds, holds) = (shapes.iter().fold(Aabb::EMPTY, |all, one| all.union(&one.bounds())), holder(shapes, 0.0));
    points_in(&bounds, 6000).into_iter().filter(holds).count() as f64 / 6000.0 * bounds.extents().product()
}
