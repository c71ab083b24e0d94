//! The volume, centre of mass and inertia of a solid.

mod lines;
mod moments;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Winding;
use super::boundary::{Face, Lie};
use crate::geom::cloud::Normalization;
use crate::geom::polygon::{self, fan};
use crate::geom::{Matrix, Point, Vector, middle_of};
use moments::Moments;

/// A sheet is weighed as a shell this thick, as a share of the part's longest side: a millimetre for each metre.
pub const SHELL: f64 = 1e-3;
/// Faces closer than this, in local coordinates, touch. It is far above rounding, and too little to weigh.
const GAP: f64 = 1e-9;
/// Faces that were level before a 32-bit file rounded them graze each other, and need this gap, which costs this error.
const ROUNDED_GAP: f64 = 1e-6;
const ROUNDED_ERROR: f64 = 1e-4;
/// Faces in one task. Sums are taken in a fixed order, so that they repeat at any number of threads.
const CHUNK: usize = 512;

/// Of a solid with a density of one, in its part's frame. Multiply the volume and the inertia by a density for the
/// mass and its tensor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MassProperties {
    /// Overlaps count once, and sheets as shells that are a thousandth of the part's longest side thick.
    pub volume: f64,
    #[schemars(with = "[f64; 3]")]
    pub center_of_mass: Point,
    /// About the centre of mass, by rows.
    pub inertia: [[f64; 3]; 3],
    /// How far off they may be, as a share of them: zero if they are exact, and four standard errors if sampled.
    pub error: f64,
}

/// What the parts of some faces add up to.
#[derive(Default)]
struct Tally {
    inside: Moments,
    /// The boundary's area, as a vector. It is zero if the boundary closes.
    opening: Vector,
    /// Of parts with no solid on either side.
    bare: Moments,
}

impl Tally {
    fn of(faces: &[[Point; 3]], are_shell: bool, winding: &Winding, gap: f64, thickness: f64) -> Self {
        let chunk = |(chunk, faces): (usize, &[[Point; 3]])| {
            let mut tally = Self::default();
            for (index, &corners) in (chunk * CHUNK..).zip(faces) {
                let Some(face) = Face::new(corners, winding, gap) else { continue };
                // A sheet that lies on a face of the shell adds nothing.
                let index = if are_shell { index } else { usize::MAX };
                face.for_each_part(|polygon, lie| {
                    if lie != Lie::BothSides && !face.is_repeated(index, &middle_of(polygon)) {
                        tally.add(polygon, lie, thickness);
                    }
                });
            }
            tally
        };
        let mut sum = Self::default();
        for tally in faces.par_chunks(CHUNK).enumerate().map(chunk).collect::<Vec<_>>() {
            sum.inside += tally.inside;
            sum.opening += tally.opening;
            sum.bare += tally.bare;
        }
        sum
    }

    fn add(&mut self, polygon: &[Point], lie: Lie, thickness: f64) {
        let sign = match lie {
            Lie::Behind => 1.0,
            Lie::InFront => -1.0,
            Lie::BothSides => return,
            Lie::NeitherSide => {
                return self.bare += fan(polygon).map(|face| Moments::of_plate(face, thickness)).sum();
            }
        };
        self.inside += fan(polygon).map(Moments::behind).sum::<Moments>().scaled(sign);
        self.opening += polygon::area(polygon) * sign;
    }
}

/// Of the inside of `winding` and of `sheets`, which are in the local coordinates of `units`. `None` if there is no area.
pub fn weigh(winding: &Winding, sheets: &[[Point; 3]], units: Normalization) -> Option<MassProperties> {
    let thickness = SHELL * winding.mesh().bounds().size();
    // Faces that graze each other can defeat the cutting, and the boundary then fails to close.
    let by_faces = |(gap, error): (f64, f64)| {
        let tally = Tally::of(&winding.mesh().faces().collect::<Vec<_>>(), true, winding, gap, thickness);
        let closes = tally.opening.norm() <= error.max(1e-6) * tally.inside.volume + 1e-12;
        closes.then(|| ([tally.inside, tally.bare].into_iter().sum(), error))
    };
    let by_lines = || Some(lines::moments(winding)).filter(|(moments, _)| moments.volume > GAP);
    let as_shell = || (winding.mesh().faces().map(|face| Moments::of_plate(face, thickness)).sum(), 0.0);
    let gaps = [(GAP, 0.0), (ROUNDED_GAP, ROUNDED_ERROR)].into_iter().filter(|_| winding.is_closed());
    let (mut moments, error): (Moments, f64) =
        gaps.flat_map(by_faces).next().or_else(by_lines).unwrap_or_else(as_shell);
    moments += Tally::of(sheets, false, winding, GAP, thickness).bare;
    if moments.volume <= 0.0 {
        return None;
    }
    let spread = moments.spread() * units.scale.powi(5);
    // Rounding leaves the product a little off symmetric.
    let inertia = Matrix::identity() * spread.trace() - (spread + spread.transpose()) / 2.0;
    Some(MassProperties {
        volume: units.volume_to_file(moments.volume),
        center_of_mass: units.to_file(&moments.center()),
        inertia: inertia.into(),
        error,
    })
}

/// The centre of the tetrahedra between the faces and the origin, unless they have no volume.
pub fn rough_center(shell: &crate::geom::Mesh) -> Option<Point> {
    let (mut volume, mut first) = (0.0, Point::zeros());
    for [a, b, c] in shell.faces() {
        let own = a.dot(&b.cross(&c));
        volume += own;
        first += (a + b + c) * own / 4.0;
    }
    (volume.abs() > GAP).then(|| first / volume)
}
