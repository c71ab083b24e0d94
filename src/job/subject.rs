//! A part as a solid, for the jobs that fit several shapes to it and measure how well.

use super::enclose::to_file;
use super::timed;
use crate::Length;
use crate::geom::Pose;
use crate::geom::cloud::Normalization;
use crate::report::{Fit, Method, Stage};
use crate::scene::Part;
use crate::shape::union::union_volumes;
use crate::shape::{Kind, Shape};
use crate::solid::{Solid, protrusion};

pub struct Subject<'a> {
    pub part: &'a Part,
    pub units: Normalization,
    /// In local coordinates.
    pub solid: Solid,
    /// Spent on building the solid.
    seconds: f64,
}

impl<'a> Subject<'a> {
    pub fn new(part: &'a Part, units: Normalization) -> Self {
        let other_poses = part.other_poses.faces().map(|face| face.map(|corner| units.to_local(&corner)));
        let (solid, seconds) = timed(|| Solid::new(&part.mesh.mapped(|point| units.to_local(point)), other_poses));
        Self { part, units, solid, seconds }
    }

    pub fn local_length(&self, length: Length) -> f64 {
        length.on(self.part.mesh.bounds().size()) / self.units.scale
    }

    pub fn to_local(&self, shape: &Shape) -> Shape {
        shape.moved(&Pose::at(-self.units.origin)).placed(self.units.scale.recip(), &Pose::default())
    }

    /// The local volumes of the union of shapes that cover the solid, and of its part outside the solid.
    pub fn volumes(&self, shapes: &[Shape]) -> [f64; 2] {
        let [union, outside] = union_volumes(shapes, |point| !self.solid.contains(point));
        // A sliver outside escapes sampling, but not a closed mesh's own volume, wherever the two agree.
        let exact = self
            .solid
            .enclosed_volume()
            .map(|solid| union - solid)
            .filter(|exact| (exact - outside).abs() < 0.005 * union);
        [union, if shapes.len() == 1 { exact.unwrap_or(outside).max(0.0) } else { outside }]
    }

    /// The fit of local `shapes` that cover the solid, grown by `margin` and measured. `stages` have
    /// local volumes. `known` is a local bound on the protrusion, if one is proven already.
    pub fn fit_of(
        &self,
        kind: Kind,
        method: Method,
        shapes: &[Shape],
        mut stages: Vec<Stage>,
        margin: Length,
        known: Option<f64>,
    ) -> Fit {
        let margin = self.local_length(margin);
        let grown: Vec<Shape> = shapes.iter().map(|shape| shape.grown(margin)).collect();
        let reach = || protrusion(&grown, &self.solid).min(known.filter(|_| margin == 0.0).unwrap_or(f64::INFINITY));
        let (([union, outside], reach), seconds) = timed(|| rayon::join(|| self.volumes(&grown), reach));
        match stages.last_mut().filter(|_| margin == 0.0) {
            Some(last) => last.volume = union,
            None => stages.push(Stage::new("margin", union, 0.0)),
        }
        stages.iter_mut().for_each(|stage| stage.volume = self.units.volume_to_file(stage.volume));
        let shapes = grown.iter().map(|shape| to_file(shape, self.units)).collect();
        Fit {
            seconds: self.seconds + seconds + stages.iter().map(|stage| stage.seconds).sum::<f64>(),
            excess_volume: Some(self.units.volume_to_file(outside)),
            excess: Some(outside / (union - outside)).filter(|_| union - outside > 1e-6 * union),
            protrusion: Some(reach * self.units.scale),
            ..Fit::new(kind, method, shapes, self.units.volume_to_file(union), stages)
        }
    }
}
