//! The faces that bound a mesh's inside: each once, wound alike, with cracks closed and sheets left out.

mod edges;
mod patches;
mod seams;
mod sheets;
mod twins;

use itertools::Itertools;

use super::Winding;
use crate::geom::{Mesh, Point};
use crate::named::named_enum;
pub use edges::link;
use edges::{distinct_faces, uses_of};
use patches::Patches;
use seams::Seams;

/// Open edges closer than this share of the part's size are a crack. That is several times what exporters lose by
/// rounding, and far below any useful tolerance. Wider cracks are holes, which cost more to close.
const CRACK: f64 = 2e-4;
/// At a sharp corner that is half sewn, edges can seem to run together for this many widths of a crack.
const CRUMB: f64 = 10.0;

named_enum! {
    /// What has an inside.
    #[derive(Default)]
    pub enum Inside {
        /// As filled, but a sheet that comes nowhere near closing a space has none
        #[default]
        Auto = "auto",
        /// Every point of the convex hull where the winding number exceeds one half in size
        Filled = "filled",
        /// Nothing: the solid is the triangles alone
        Surface = "surface",
    }
}

/// Which faces are sheets.
#[derive(Clone, Copy)]
pub enum Sheets<'a> {
    By(Inside),
    /// For each face. A bone's skin is open, so that is decided on the whole character.
    Given(&'a [bool]),
}

/// What a face of the mesh is to the solid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Bound,
    Sheet,
    /// A repeat, a face with no area, or a wall between two bodies.
    Spare,
}

pub struct Shell {
    /// Of each face of the mesh.
    pub roles: Vec<Role>,
    /// How many connected patches are sheets.
    pub sheets: usize,
    seams: Seams,
    /// For each vertex, the first that equals it.
    same: Vec<u32>,
}

impl Shell {
    /// Also gives the inside. Its triangles are the faces that bound it, and then the slivers across cracks.
    pub fn new(mesh: &Mesh, sheets: Sheets) -> (Self, Winding) {
        let same = mesh.first_equal_vertices();
        let welded = |face: usize| mesh.triangles()[face].map(|corner| same[corner as usize]);
        let mut faces = distinct_faces((0..mesh.triangles().len()).map(|face| edges::Face::new(face, welded(face))));
        let mut uses = uses_of(&faces, |_| &[]);
        let (vertices, crack) = (mesh.vertices(), CRACK * mesh.bounds().size());
        let seams = Seams::sew(vertices, crack, &mut faces, &mut uses);
        if twins::drop_backs(vertices, &mut faces, &uses, CRUMB * crack) {
            uses = seams.uses_of(&faces);
        }
        let patches = Patches::new(vertices, &faces, &uses, CRUMB * crack, |_, _| false);
        let is_sheet = match sheets {
            Sheets::By(Inside::Auto) => sheets::find(vertices, &faces, &patches),
            Sheets::By(inside) => vec![inside == Inside::Surface; patches.list.len()],
            Sheets::Given(given) => patches.list.iter().map(|patch| given[faces[patch.faces[0]].index]).collect(),
        };
        let mut roles = vec![Role::Spare; mesh.triangles().len()];
        let mut triangles = Vec::with_capacity(faces.len());
        for (at, face) in faces.iter().enumerate() {
            let ([a, b, c], (patch, sign)) = (welded(face.index), patches.place_of(at));
            if is_sheet[patch] {
                roles[face.index] = Role::Sheet;
            } else if sign != 0 {
                roles[face.index] = Role::Bound;
                triangles.push(if sign > 0 { [a, b, c] } else { [a, c, b] });
            }
        }
        triangles.extend(seams.slivers(&triangles));
        let rims = patches.rims((0..is_sheet.len()).filter(|&patch| !is_sheet[patch]));
        let winding = Winding::new(Mesh::trusted(vertices.into(), triangles), rims);
        let sheets = is_sheet.iter().filter(|&&is_sheet| is_sheet).count();
        (Self { roles, sheets, seams, same }, winding)
    }

    pub fn bounding_faces(&self) -> usize {
        self.roles.iter().filter(|&&role| role == Role::Bound).count()
    }

    /// The first vertex that equals `vertex`.
    pub fn same_as(&self, vertex: u32) -> u32 {
        self.same[vertex as usize]
    }

    /// How wide a crack that is closed may be.
    pub fn widest_crack(&self) -> f64 {
        self.seams.widest()
    }

    /// Whether all that was joined still is, with the vertices moved.
    pub fn holds_for(&self, vertices: &[Point]) -> bool {
        let are_same = self.same.iter().zip_eq(vertices).all(|(&first, vertex)| vertices[first as usize] == *vertex);
        are_same && self.seams.hold_for(vertices)
    }
}
