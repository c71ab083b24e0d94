//! Shapes as triangle meshes that enclose them, in world coordinates.

use std::fmt::Write;

use super::colliders::Target;
use crate::geom::{Mesh, Vector, triangle, unit_or};
use crate::mechanism::Body;
use crate::named::UniqueNames;
use crate::text::printable;

pub const OBJ: Target = Target { needs_volume: false, ..Target::engine("OBJ") };
pub const STL: Target = Target { name: "STL", single_precision: true, ..OBJ };

fn world_meshes<'a>(body: &'a Body) -> impl Iterator<Item = Mesh> + 'a {
    body.shapes.iter().map(|shape| shape.moved(&body.part_to_world).tessellate())
}

/// One object for each shape. Unreal takes `UCX_name_00` as a collision hull of the mesh called `name`.
pub fn obj(bodies: &[Body], unreal_names: bool) -> Vec<u8> {
    let mut names = UniqueNames::default();
    obj_of(bodies.iter().flat_map(|body| {
        let part = names.claim(&printable(body.name).replace([' ', '\\', '#'], "_"));
        let name = move |(index, shape): (usize, &crate::Shape)| match unreal_names {
            true => format!("UCX_{part}_{index:02}"),
            false => format!("{part}_{}_{index}", shape.kind()),
        };
        body.shapes.iter().enumerate().map(name).zip(world_meshes(body))
    }))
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
