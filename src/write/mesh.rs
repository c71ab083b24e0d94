//! Shapes as triangle meshes that enclose them, in world coordinates.

use std::fmt::Write;

use super::colliders::{Rounded, Target};
use crate::geom::{Mesh, Vector, triangle, unit_or};
use crate::mechanism::Body;
use crate::named::UniqueNames;
use crate::shape::{SEGMENTS, Shape};
use crate::text::printable;

pub const OBJ: Target = Target { needs_volume: false, rounded: Rounded::Nothing, ..Target::engine("OBJ") };
pub const STL: Target = Target { name: "STL", rounded: Rounded::WorldVertices, ..OBJ };

/// A ball then has 65,000 triangles, and is within 0.015% of its radius.
const MOST_SEGMENTS: usize = 256;

/// The meshes of each body's shapes. Round ones get more facets where the tolerance needs them.
pub fn world_meshes(bodies: &[Body], target: &Target, notes: &mut Vec<String>) -> Vec<Vec<Mesh>> {
    let mut rooms = Vec::new();
    let mut mesh = |body: &Body, shape: &Shape| {
        let mut segments = SEGMENTS;
        while shape.facet_reach(segments) > body.room.max(0.0) && segments < MOST_SEGMENTS {
            segments *= 2;
        }
        rooms.push(body.room.max(0.0) - shape.facet_reach(segments));
        shape.moved(&body.part_to_world).faceted(segments)
    };
    let meshes = bodies.iter().map(|body| body.shapes.iter().map(|shape| mesh(body, shape)).collect()).collect();
    notes.extend(target.note_on_tolerance(rooms.into_iter()));
    meshes
}

/// A name that is one word of a statement.
pub fn object_name(name: &str) -> String {
    printable(name).replace([' ', '\\', '#'], "_")
}

/// One object for each shape.
pub fn obj(bodies: &[Body], meshes: Vec<Vec<Mesh>>) -> Vec<u8> {
    let mut names = UniqueNames::default();
    let mut objects = Vec::new();
    for (body, meshes) in bodies.iter().zip(meshes) {
        let part = names.claim(&object_name(body.name));
        for (index, (shape, mesh)) in body.shapes.iter().zip(meshes).enumerate() {
            objects.push((format!("o {part}_{}_{index}", shape.kind()), mesh));
        }
    }
    obj_of(objects)
}

/// Each mesh after the statements that name it.
pub fn obj_of(objects: impl IntoIterator<Item = (String, Mesh)>) -> Vec<u8> {
    let (mut text, mut first) = (String::new(), 1);
    for (heading, mesh) in objects {
        _ = writeln!(text, "{heading}");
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

pub fn stl(meshes: Vec<Vec<Mesh>>) -> Vec<u8> {
    let mesh = Mesh::merged(meshes.into_iter().flatten().collect());
    let mut bytes = format!("{:80}", "snugfit collision shapes").into_bytes();
    bytes.extend((mesh.triangles().len() as u32).to_le_bytes());
    for face in mesh.faces() {
        let normal = unit_or(triangle::normal(&face), Vector::zeros());
        bytes.extend([normal].iter().chain(&face).flatten().flat_map(|&value| (value as f32).to_le_bytes()));
        bytes.extend([0, 0]);
    }
    bytes
}
