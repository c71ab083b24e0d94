//! An OBJ for Unreal, which takes collision only from the file of the render mesh, and tells it by its name.

use super::colliders::{Rounded, Target};
use super::mesh::{self, obj_of, object_name};
use crate::Scene;
use crate::geom::Mesh;
use crate::mechanism::Body;
use crate::named::UniqueNames;
use crate::shape::Shape;

pub const TARGET: Target = Target { rounded: Rounded::WorldVertices, ..Target::engine("Unreal") };

/// Unreal takes a capsule's axis from its two farthest vertices. Below this length in radii, they may not be its poles.
const SHORTEST_CAPSULE: f64 = 0.05;

fn prefix(shape: &Shape) -> &'static str {
    match shape {
        Shape::Box(_) => "UBX",
        Shape::Sphere(_) => "USP",
        Shape::Capsule(capsule) if capsule.length() >= SHORTEST_CAPSULE * capsule.radius => "UCP",
        Shape::Capsule(_) | Shape::Cylinder(_) | Shape::Hull(_) => "UCX",
    }
}

pub fn write(bodies: &[Body], scene: Option<&Scene>, notes: &mut Vec<String>) -> Vec<u8> {
    let models: foldhash::HashMap<&str, &Mesh> =
        scene.iter().flat_map(|scene| &scene.parts).map(|part| (&*part.name, &part.mesh)).collect();
    // Older versions split a file on `g`, and newer ones on `o`.
    let heading = |name: &str| format!("o {name}\ng {name}");
    let mut names = UniqueNames::default();
    let mut objects = Vec::new();
    let mut lacks_model = false;
    for (body, meshes) in bodies.iter().zip(mesh::world_meshes(bodies, &TARGET, notes)) {
        let part = names.claim(&object_name(body.name));
        match models.get(body.name).filter(|model| !model.triangles().is_empty()) {
            Some(model) => objects.push((heading(&part), model.mapped(|vertex| body.part_to_world.apply(vertex)))),
            None => lacks_model = true,
        }
        for (index, (shape, mesh)) in body.shapes.iter().zip(meshes).enumerate() {
            objects.push((heading(&format!("{}_{part}_{index:02}", prefix(shape))), mesh));
        }
    }
    if lacks_model {
        notes.push("the file has no render mesh; Unreal needs one beside its collision, under the part's name".into());
    }
    obj_of(objects)
}
