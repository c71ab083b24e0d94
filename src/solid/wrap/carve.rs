//! Wraps by cutting corners off a box. It always succeeds, and suits a handful of vertices.

use itertools::Itertools;

use super::{Content, FEW_VERTICES, large_faces};
use crate::geom::hull::convex_hull;
use crate::geom::{Aabb, Facets, Keyed, Matrix, Mesh, Point, Pose, Vector, frame_around};
use crate::shape::{Convex, Cuboid, Hull, Shape};
use crate::solid::{Cell, Plane};

/// Corners closer than this share of the content's size are one corner.
const SAME_CORNER: f64 = 1e-10;

/// Each corner notes the plane that would cut the most off it, once that is asked.
type Block = Cell<Option<Keyed<Plane>>>;

/// One wrap from the box along the principal axes, and one from the box on the first wall or largest face.
pub fn carved(content: &Content, most: usize, walls: &[Plane]) -> Vec<Mesh> {
    let shape = Hull::from_mesh(content.hull);
    let facets = Facets::new(shape.planes());
    let mut frames = vec![Shape::Hull(shape).oriented_bounds().frame().rotation];
    let touched = walls.iter().filter(|wall| wall.offset - content.touching(wall.normal).offset < 1e-3 * content.size);
    let normals = touched.copied().chain(large_faces(content.hull)).map(|face| face.normal).collect_vec();
    if let Some(first) = normals.first() {
        let across = normals.iter().find_map(|normal| first.cross(normal).try_normalize(0.5));
        let second = across.unwrap_or_else(|| frame_around(first).column(0).into());
        frames.push(Matrix::from_columns(&[*first, second, first.cross(&second)]));
    }
    frames.iter().map(|frame| carve(content, &facets, &box_along(content, frame), most, walls)).collect()
}

fn box_along(content: &Content, frame: &Matrix) -> Cuboid {
    let reach = |sign: f64| Vector::from_fn(|k, _| sign * content.touching(frame.column(k) * sign).offset);
    let bounds = Aabb { min: reach(-1.0), max: reach(1.0) };
    Cuboid::new(&Pose { rotation: *frame, translation: frame * bounds.center() }, bounds.extents() / 2.0)
}

/// Cuts by the walls, and then keeps cutting off the farthest corner with one of the hull's own planes.
fn carve(content: &Content, facets: &Facets, around: &Cuboid, most: usize, walls: &[Plane]) -> Mesh {
    let (same, negligible) = (SAME_CORNER * content.size, 1e-6 * content.size);
    let mut block = match most {
        ..8 => Block::from_tetrahedron(tetrahedron(around, content)),
        _ => Block::from_box(around.tessellate().vertices()),
    };
    let cut = |block: &mut Block, plane: &Plane| {
        let [rest, _] = block.split(plane);
        let fits = rest.corners.len() <= most
            || (rest.corners.len() < 2 * most && most < FEW_VERTICES && corners(&rest, same).len() <= most);
        if fits {
            *block = rest;
        }
        fits
    };
    for wall in walls {
        if block.points().any(|point| wall.height(&point) > negligible) {
            cut(&mut block, wall);
        }
    }
    let deepest_cut = |point: &Point| {
        let plane = content.touching(facets.normal(facets.highest(point).1));
        Keyed(plane.height(point), plane)
    };
    for _ in 0..4 * most + 16 {
        let cuts =
            block.corners.iter_mut().map(|corner| *corner.note.get_or_insert_with(|| deepest_cut(&corner.point)));
        let Some((corner, Keyed(height, plane))) = cuts.enumerate().max_by_key(|(_, cut)| *cut) else { break };
        if height <= negligible {
            break;
        }
        // Another corner's cut may still remove as many corners as it makes.
        if !cut(&mut block, &plane) {
            block.corners[corner].note = Some(Keyed(0.0, plane));
        }
    }
    let carved = convex_hull(&corners(&block, same)).unwrap_or_else(|| around.tessellate());
    Hull::from_mesh(&carved).offset(2.0 * same, 0).hull.tessellate()
}

/// Those that are farther apart than `same`.
fn corners(block: &Block, same: f64) -> Vec<Point> {
    let mut corners: Vec<Point> = Vec::new();
    for point in block.points() {
        if corners.iter().all(|corner| (corner - point).norm_squared() > same * same) {
            corners.push(point);
        }
    }
    corners
}

/// A tetrahedron around the content, in the proportions of its box.
fn tetrahedron(around: &Cuboid, content: &Content) -> [Point; 4] {
    let signs =
        [0, 3, 5, 6].map(|corner| Aabb { min: Vector::repeat(-1.0), max: Vector::repeat(1.0) }.corners()[corner]);
    let frame = around.frame();
    // In units of the box, each face is sign·x = reach. The signs sum to zero, and any two have the product −1.
    let reaches = signs.map(|sign| {
        let normal = frame.rotation * sign.component_div(&around.half_extents);
        content.touching(normal.normalize()).offset * normal.norm() - normal.dot(&around.center)
    });
    let middle: Vector = signs.iter().zip(reaches).map(|(sign, reach)| sign * reach / 4.0).sum();
    signs.map(|sign| {
        frame.apply(&(middle - sign * reaches.iter().sum::<f64>() / 4.0).component_mul(&around.half_extents))
    })
}
