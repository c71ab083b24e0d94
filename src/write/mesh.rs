//! Shapes as triangle meshes that enclose them, in world coordinates.

use std::fmt::Write;

use super::colliders::Body;
use super::names::printable;
use crate::geom::tolerance::SINGLE_PRECISION;
use crate::geom::{Mesh, Vector, triangle, unit_or};
use crate::shape::Shape;

/// Most programs read these formats as `f32`, so the mesh is grown by what that can lose.
pub fn single_precision_mesh(shape: &Shape) -> Mesh {
    shape.grown(SINGLE_PRECISION * shape.bounds().magnitude()).tessellate()
}

fn world_meshes<'a>(body: &'a Body) -> impl Iterator<Item = Mesh> + 'a {
    body.shapes.iter().map(|shape| single_precision_mesh(&shape.moved(&body.part.part_to_world)))
}

/// One object for each shape.
pub fn obj(bodies: &[Body]) -> Vec<u8> {
    let objects = bodies.iter().flat_map(|body| {
        let name = printable(&body.part.name).replace([' ', '\\', '#'], "_");
        let kinds = body.shapes.iter().map(Shape::kind).enumerate();
        kinds.map(move |(index, kind)| format!("{name}_{kind}_{index}")).zip(world_meshes(body))
    });
    obj_of(objects)
}

pub fn obj_of(objects: impl IntoIterator<Item = (String, Mesh)>) -> Vec<u8> {
    let (mut text, mut first) = (String::new(), 1);
    for (name, mesh) in objects {
        _ = writeln!(text, "o {name}");
        for vertex in mesh.vertices() {
            _ = writeln!(text, "v {} {} {}", vertex.x, vertex.y, vertex.z);
        }
        for [a, b, c] in mesh.triangles() {
            _ = writeln!(text, "f {} {} {}", a + first, b + first, c + first);
        }
        first += mesh.vertices().len() as u32;
    }
    text.into()
}

pub fn stl(bodies: &[Body]) -> Vec<u8> {
    let mesh = Mesh::merged(bodies.iter().flat_map(world_meshes).collect());
    let mut bytes = format!("{:80}", "snugfit collision shapes").into_bytes();
    bytes.extend((mesh.triangles().len() as u32).to_le_bytes());
    for face in mesh.faces() {
        let normal = unit_or(triangle::normal(&face), Vector::zeros());
        bytes.extend([normal].iter().chain(&face).flatten().flat_map(|&value| (value as f32).to_le_bytes()));
        bytes.extend([0, 0]);
    }
    bytes
}
