//! Hulls that an engine will take: with volume, and with few vertices. Both changes only move faces outward.

use itertools::Itertools;

use super::{Cell, Plane};
use crate::geom::hull::convex_hull;
use crate::geom::pca::Principal;
use crate::geom::scan::{Along, PointSet, Scan};
use crate::geom::{Aabb, Mesh, Point, Vector, distinct, spread_axes};
use crate::shape::{Convex, Cuboid, Hull, Shape};

/// Corners closer than this share of a hull's size are one corner.
const SAME_CORNER: f64 = 1e-10;

/// The convex hull of `points`, thickened where it is thinner than about `thickness`. `None` if there are none.
pub fn solid_hull(points: &[Point], thickness: f64) -> Option<Mesh> {
    let mut points = Some(distinct(points)).filter(|points| !points.is_empty())?;
    if let Some(hull) = convex_hull(&points) {
        // The area of a needle can round to less than its volume does.
        if hull.volume() > hull.area().max(thickness * thickness) * thickness / 8.0 {
            return Some(hull);
        }
        points = hull.vertices().into();
    }
    let (principal, set) = (Principal::of_few(&points), PointSet::from_iter(points.iter().copied()));
    for axis in (0..3).map(|k| principal.axis(k)) {
        let [low, high] = set.extent(&axis);
        if high.value - low.value < 2.0 * thickness {
            points = points
                .iter()
                .flat_map(|point| [point - axis * thickness / 2.0, point + axis * thickness / 2.0])
                .collect();
        }
    }
    convex_hull(&points)
}

/// A hull that holds every point within `margin` of `hull`.
pub fn padded(hull: &Mesh, margin: f64) -> Option<Mesh> {
    let ball = convex_hull(&spread_axes(16).flat_map(|axis| [axis, -axis]).collect_vec())?;
    let inradius = Hull::from_mesh(&ball).planes().map(|(normal, on_plane)| normal.dot(&on_plane)).fold(1.0, f64::min);
    convex_hull(
        &itertools::iproduct!(hull.vertices(), ball.vertices())
            .map(|(vertex, step)| vertex + step * margin / inradius)
            .collect_vec(),
    )
}

/// A hull of at most `most` vertices, four or more, that contains `hull`.
/// It leaves out the points of `avoid` that `hull` does, as far as it can.
pub fn with_few_vertices(hull: &Mesh, most: usize, avoid: &[Point]) -> Mesh {
    if hull.vertices().len() <= most { hull.clone() } else { carve(hull, most, avoid).0 }
}

/// The same hull without the vertices that clipping leaves in the middle of its faces and edges, if it has any.
pub fn tidied(hull: &Mesh) -> Mesh {
    Some(carve(hull, hull.vertices().len(), &[]))
        .filter(|(tidy, is_exact)| *is_exact && tidy.vertices().len() < hull.vertices().len())
        .map_or_else(|| hull.clone(), |(tidy, _)| tidy)
}

/// Starts from a box, and keeps cutting off its farthest corner with one of the hull's own planes.
/// Also tells whether nothing was left to cut.
fn carve(hull: &Mesh, most: usize, avoid: &[Point]) -> (Mesh, bool) {
    let (shape, vertices) = (Hull::from_mesh(hull), PointSet::from_iter(hull.vertices().iter().copied()));
    let (middle, size) = (hull.vertices().iter().sum::<Point>() / vertices.len() as f64, hull.bounds().size());
    let normals: Vec<Vector> = shape.planes().map(|(normal, _)| normal).collect();
    // In these, the plane that a point is farthest beyond, relative to its distance from the middle, is found by one scan.
    let poles: PointSet =
        shape.planes().map(|(normal, on_plane)| normal / normal.dot(&(on_plane - middle)).max(1e-6 * size)).collect();
    let offsets: Vec<f64> = shape.planes().map(|(normal, on_plane)| normal.dot(&on_plane)).collect();
    // Small hulls can afford the true distance, which places the few planes better.
    let worst_plane = |point: &Point| {
        let highest = || {
            (0..normals.len())
                .map(|k| (normals[k].dot(point) - offsets[k], k))
                .reduce(|best, next| if next.0 > best.0 { next } else { best })
        };
        let normal = match (normals.len() < 2000).then(highest).flatten() {
            Some((_, plane)) => normals[plane],
            None => poles.farthest(&Along(point - middle)).point.normalize(),
        };
        let plane = Plane { normal, offset: vertices.farthest(&Along(normal)).value };
        (plane.height(point), plane)
    };

    let around = Shape::Hull(shape.clone()).oriented_bounds();
    let mut cell: Cell<Option<(f64, Plane)>> = if most < 8 {
        Cell::from_tetrahedron(tetrahedron(&around, &vertices))
    } else {
        Cell::from_box(around.tessellate().vertices())
    };
    let corners_of = |cell: &Cell<_>| {
        let mut corners: Vec<Point> = Vec::new();
        for point in cell.points() {
            if corners.iter().all(|corner| (corner - point).norm_squared() > (SAME_CORNER * size).powi(2)) {
                corners.push(point);
            }
        }
        corners
    };
    let fits = |cell: &Cell<_>| {
        cell.corners.len() <= most || (cell.corners.len() < 2 * most && most <= 64 && corners_of(cell).len() <= most)
    };
    // The points to avoid come first, the closest first: its plane screens many of the others.
    let near =
        avoid.iter().filter(|point| around.distance(point).0 < 0.02 * size).map(|point| (worst_plane(point), point));
    let near =
        near.filter(|((height, _), _)| (0.0..0.03 * size).contains(height)).sorted_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let mut cuts: Vec<Plane> = Vec::new();
    for ((_, plane), point) in near {
        if cuts.iter().all(|cut| cut.height(point) <= 0.0) && 3 * cell.corners.len() < 2 * most {
            cuts.push(plane);
            let [carved, _] = cell.split(&plane);
            cell = if fits(&carved) { carved } else { cell };
        }
    }
    let mut is_exact = true;
    for _ in 0..4 * most + 16 {
        cell.corners.iter_mut().for_each(|corner| _ = corner.note.get_or_insert_with(|| worst_plane(&corner.point)));
        let height = |note: &Option<(f64, Plane)>| note.map_or(0.0, |(height, _)| height);
        let corner =
            cell.corners.iter().position_max_by(|a, b| height(&a.note).total_cmp(&height(&b.note))).unwrap_or(0);
        let Some((_, plane)) = cell.corners[corner].note.filter(|&(height, _)| height > 1e-6 * size) else { break };
        let [carved, _] = cell.split(&plane);
        if fits(&carved) {
            cell = carved;
        } else {
            // Another corner's cut may still remove as many corners as it makes.
            cell.corners[corner].note = Some((0.0, plane));
            is_exact = false;
        }
    }
    is_exact &= cell.corners.iter().all(|corner| corner.note.is_some_and(|(height, _)| height <= 1e-6 * size));
    let carved = convex_hull(&corners_of(&cell)).unwrap_or_else(|| around.tessellate());
    (Hull::from_mesh(&carved).offset(2.0 * SAME_CORNER * size, 0).hull.tessellate(), is_exact)
}

/// A tetrahedron around the points, in the proportions of their box.
fn tetrahedron(around: &Cuboid, points: &PointSet) -> [Point; 4] {
    let signs =
        [0, 3, 5, 6].map(|corner| Aabb { min: Vector::repeat(-1.0), max: Vector::repeat(1.0) }.corners()[corner]);
    let frame = around.frame();
    // In units of the box, each face is sign·x = reach. The signs sum to zero, and any two have the product −1.
    let reaches = signs.map(|sign| {
        let normal = frame.rotation * sign.component_div(&around.half_extents);
        points.farthest(&Along(normal)).value - normal.dot(&around.center)
    });
    let middle: Vector = signs.iter().zip(reaches).map(|(sign, reach)| sign * reach / 4.0).sum();
    signs.map(|sign| {
        frame.apply(&(middle - sign * reaches.iter().sum::<f64>() / 4.0).component_mul(&around.half_extents))
    })
}
