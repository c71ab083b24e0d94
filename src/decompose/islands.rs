//! Pieces of a mesh that can be decomposed on their own, even where they overlap.

use rayon::prelude::*;

use crate::geom::{Mesh, bvh::Bvh};
use crate::scene::islands;
use crate::solid::Solid;

/// Past this, a mesh is debris, and cutting it as a whole is quicker.
const MOST_ISLANDS: usize = 2000;

/// Solids whose union holds the solid of `mesh`, or nothing if it does not come apart.
///
/// A closed island stands alone unless it is, or may hold, a cavity. The rest stay together, since
/// only together do they tell what is inside.
pub fn separate(mesh: &Mesh) -> Vec<Solid> {
    let mesh = mesh.welded();
    let islands = islands(&mesh);
    if !(2..=MOST_ISLANDS).contains(&islands.len()) {
        return Vec::new();
    }
    let meshes: Vec<Mesh> = islands.par_iter().map(|triangles| mesh.select(triangles.iter().copied())).collect();
    let is_closed: Vec<bool> = meshes.par_iter().map(crate::solid::is_closed).collect();
    let (bounds, volumes): (Vec<_>, Vec<_>) = meshes.iter().map(|mesh| (mesh.bounds(), mesh.volume())).unzip();
    let outward = volumes
        .iter()
        .zip(&is_closed)
        .filter(|&(_, &is_closed)| is_closed)
        .map(|(volume, _)| volume)
        .sum::<f64>()
        .signum();
    let tree = Bvh::new(bounds.len(), |island| bounds[island]);
    let stands_alone = |island: usize| {
        let mut is_alone = is_closed[island];
        let (own, wound_inward) = (&bounds[island], |other: usize| volumes[other] * outward < 0.0);
        tree.for_each(
            |other| other.meets(own),
            |other| {
                // An open island's winding number has either sign, but it can only hollow out what it lies within.
                let hollows = |outer: usize, inner: usize| {
                    let is_within = bounds[outer].union(&bounds[inner]) == bounds[outer];
                    if is_closed[outer] && is_closed[inner] {
                        wound_inward(outer) != wound_inward(inner)
                    } else {
                        is_within && (wound_inward(inner) || !is_closed[outer])
                    }
                };
                is_alone &= other == island
                    || !own.meets(&bounds[other])
                    || !(hollows(island, other) || hollows(other, island));
            },
        );
        is_alone
    };
    let (alone, together): (Vec<_>, Vec<_>) =
        meshes.into_iter().enumerate().partition(|&(island, _)| stands_alone(island));
    if alone.is_empty() {
        return Vec::new();
    }
    let rest = (!together.is_empty()).then(|| Mesh::merged(together.into_iter().map(|(_, mesh)| mesh).collect()));
    let groups: Vec<Mesh> = alone.into_iter().map(|(_, mesh)| mesh).chain(rest).collect();
    groups.par_iter().map(|group| Solid::new(group, [])).collect()
}
