//! Ways to divide plain geometry into parts.

use itertools::Itertools;

use super::Part;
use crate::geom::Mesh;
use crate::named::named_enum;
use crate::{Error, Result};

named_enum! {
    /// How an input is divided into parts.
    pub enum Split {
        /// One part, in the file's world
        None = "none",
        /// One part for each named object
        Objects = "objects",
        /// One part for each connected piece of surface
        Islands = "islands",
        /// One part for each bone of a skinned model
        Bones = "bones",
        /// One part for each link of a robot
        Links = "links",
    }
}

/// Geometry that a file sets apart, in the file's world. The name may be empty.
pub struct Object {
    pub name: String,
    pub mesh: Mesh,
}

/// The parts of a model called `name`.
pub fn split_objects(name: &str, objects: Vec<Object>, split: Split) -> Result<Vec<Part>> {
    let whole = |objects: Vec<Object>| Mesh::merged(objects.into_iter().map(|object| object.mesh).collect());
    Ok(match split {
        Split::None => vec![Part::new(name, whole(objects))],
        Split::Objects => {
            let part =
                |object: Object| Part::new(if object.name.is_empty() { name } else { &object.name }, object.mesh);
            objects.into_iter().map(part).collect()
        }
        Split::Islands => match whole(objects) {
            cloud if cloud.triangles().is_empty() => vec![Part::new(name, cloud)],
            mesh => {
                let mesh = mesh.welded();
                let part = |(index, triangles)| Part::new(format!("{name}_{index}"), mesh.select(triangles));
                islands(&mesh).into_iter().enumerate().map(part).collect()
            }
        },
        Split::Bones => {
            return Err(Error::Invalid("there is no skin to split into bones; try objects or islands".into()));
        }
        Split::Links => {
            return Err(Error::Invalid("only a URDF robot splits into links; try objects or islands".into()));
        }
    })
}

/// The triangles of each connected piece of a welded mesh, in the order of their first triangles.
fn islands(mesh: &Mesh) -> Vec<Vec<usize>> {
    let mut sets = crate::geom::DisjointSets::new(mesh.vertices().len());
    for &[a, b, c] in mesh.triangles() {
        sets.join(a as usize, b as usize);
        sets.join(a as usize, c as usize);
    }
    let groups = (0..mesh.triangles().len()).into_group_map_by(|&face| sets.root(mesh.triangles()[face][0] as usize));
    groups.into_values().sorted_by_key(|triangles| triangles[0]).collect()
}
