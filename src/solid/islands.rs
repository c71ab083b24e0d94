//! Pieces of a solid that can be decomposed on their own, even where they overlap.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Body, Membrane, Solid, Winding};
use crate::geom::bvh::Bvh;
use crate::geom::{Aabb, DisjointSets, Mesh};

/// Past this, a mesh is debris, and cutting it as a whole is quicker.
const MOST_ISLANDS: usize = 2000;

/// Faces that vertices connect.
#[derive(Default)]
struct Island {
    /// In the mesh.
    faces: Vec<usize>,
    /// In the shell. A sheet has none.
    bounding: Vec<usize>,
    is_open: bool,
}

fn islands(body: &Body) -> Vec<Island> {
    let shell = body.winding.mesh();
    let first_corner = |&[corner, ..]: &[u32; 3]| body.shell.same_as(corner) as usize;
    let mut sets = DisjointSets::new(shell.vertices().len());
    for corners in body.mesh.triangles().iter().chain(shell.triangles()) {
        for &corner in &corners[1..] {
            sets.join(first_corner(corners), body.shell.same_as(corner) as usize);
        }
    }
    let mut islands = std::collections::BTreeMap::<usize, Island>::new();
    for (face, corners) in body.mesh.triangles().iter().enumerate() {
        islands.entry(sets.root(first_corner(corners))).or_default().faces.push(face);
    }
    for (face, corners) in shell.triangles().iter().enumerate() {
        islands.entry(sets.root(first_corner(corners))).or_default().bounding.push(face);
    }
    for rim in body.winding.rims().loops() {
        islands.entry(sets.root(rim[0] as usize)).or_default().is_open = true;
    }
    islands.into_values().collect()
}

impl Solid {
    /// Solids whose union holds this one, which is that of `body` with nothing extra, or none if it does not come apart.
    ///
    /// A sheet stands alone, and so does a closed island unless it is, or may hold, a cavity. The rest stay together,
    /// since only together do they tell what is inside.
    pub fn separate(&self, body: &Body) -> Vec<Self> {
        let islands = islands(body);
        if !(2..=MOST_ISLANDS).contains(&islands.len()) {
            return Vec::new();
        }
        let shell = body.winding.mesh();
        let shells: Vec<Mesh> =
            islands.par_iter().map(|island| shell.select(island.bounding.iter().copied())).collect();
        let is_alone = stand_alone(&islands, &shells);
        if !is_alone.contains(&true) {
            return Vec::new();
        }
        let first_sliver = body.shell.bounding_faces();
        let skin = |island: &Island| {
            let slivers = island.bounding.iter().filter(|&&face| face >= first_sliver).map(|&face| shell.corners(face));
            island.faces.iter().map(|&face| body.mesh.corners(face)).chain(slivers).collect_vec()
        };
        let alone = (&islands, shells, &is_alone).into_par_iter().filter(|(.., is_alone)| **is_alone);
        let mut solids: Vec<Self> = alone
            .map(|(island, shell, _)| {
                Self::of(Arc::new(Winding::new(shell, Vec::new())), skin(island), Membrane::default())
            })
            .collect();
        let rest =
            islands.iter().zip(&is_alone).filter(|(_, is_alone)| !**is_alone).map(|(island, _)| island).collect_vec();
        if !rest.is_empty() {
            // They have all the rims, so the lids are theirs.
            let triangles =
                rest.iter().flat_map(|island| &island.bounding).map(|&face| shell.triangles()[face]).collect();
            let winding =
                Winding::new(Mesh::trusted(shell.vertices().into(), triangles), body.winding.rims().loops().into());
            let lids = Membrane { triangles: self.skin[self.skin.len() - self.lids..].into(), accuracy: self.accuracy };
            solids.push(Self::of(Arc::new(winding), rest.into_iter().flat_map(skin).collect(), lids));
        }
        solids
    }
}

fn stand_alone(islands: &[Island], shells: &[Mesh]) -> Vec<bool> {
    let bounds: Vec<Aabb> = shells.iter().map(Mesh::bounds).collect();
    let volumes = shells.iter().map(Mesh::volume).collect_vec();
    let is_closed = |island: usize| !islands[island].is_open;
    let outward =
        (0..islands.len()).filter(|&island| is_closed(island)).map(|island| volumes[island]).sum::<f64>().signum();
    let is_wound_inward = |island: usize| volumes[island] * outward < 0.0;
    // An open island's winding number has either sign, but it can only hollow out what it lies within.
    let hollows = |outer: usize, inner: usize| {
        if is_closed(outer) && is_closed(inner) {
            return is_wound_inward(outer) != is_wound_inward(inner);
        }
        bounds[outer].union(&bounds[inner]) == bounds[outer] && (is_wound_inward(inner) || !is_closed(outer))
    };
    let tree = Bvh::new(bounds.len(), |island| bounds[island]);
    let stands_alone = |island: usize| {
        let own = &bounds[island];
        let mut is_alone = is_closed(island);
        tree.for_each(
            |other| other.meets(own),
            |other| {
                is_alone &=
                    other == island || !own.meets(&bounds[other]) || !(hollows(island, other) || hollows(other, island))
            },
        );
        is_alone
    };
    (0..islands.len()).map(stands_alone).collect()
}
