//! A part as a solid, for the jobs that fit several shapes to it and measure how well.

use super::enclose::to_file;
use super::timed;
use crate::Length;
use crate::geom::Pose;
use crate::geom::cloud::Normalization;
use crate::geom::tolerance::EXPORT_ROOM;
use crate::report::{Fit, Method, SolidReport, Stage};
use crate::scene::Part;
use crate::shape::union::union_volumes;
use crate::shape::{Kind, Shape};
use crate::solid::{Aim, Body, Solid, protrusion};

pub struct Subject<'a> {
    pub part: &'a Part,
    pub units: Normalization,
    /// In local coordinates, as is the solid.
    pub body: Body,
    pub solid: Solid,
    /// Spent on building them.
    seconds: f64,
}

impl<'a> Subject<'a> {
    /// `sheets` tells which faces are, if the scene decides that. A `tolerance` may need holes to be closed more finely.
    pub fn new(part: &'a Part, units: Normalization, sheets: Option<&[bool]>, tolerance: Option<Length>) -> Self {
        let began = std::time::Instant::now();
        let aim =
            tolerance.map_or(Aim::USUAL, |length| Aim::within(length.on(part.mesh.bounds().size()) / units.scale));
        let other_poses = part.other_poses.faces().map(|face| face.map(|corner| units.to_local(&corner)));
        let body = part.body(units, sheets);
        let solid = Solid::new(&body, other_poses, aim);
        Self { part, units, body, solid, seconds: began.elapsed().as_secs_f64() }
    }

    pub fn report(&self) -> Option<SolidReport> {
        SolidReport::new(&self.body, self.units, Some(self.solid.accuracy))
    }

    pub fn local_length(&self, length: Length) -> f64 {
        length.on(self.part.mesh.bounds().size()) / self.units.scale
    }

    /// What shapes may use of a tolerance. The rest is left for the error across holes, and for exports to round outward.
    pub fn local_tolerance(&self, tolerance: Length) -> f64 {
        let tolerance = self.local_length(tolerance);
        (tolerance - self.solid.accuracy - EXPORT_ROOM).max(tolerance / 2.0)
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

    /// The fit of local `shapes` that cover the solid, measured. They include the local `margin`, and `stages` have
    /// local volumes without it. `known` is a local bound on their protrusion without it, if one is proven already.
    pub fn fit_of(
        &self,
        kind: Kind,
        method: Method,
        shapes: &[Shape],
        mut stages: Vec<Stage>,
        margin: f64,
        known: Option<f64>,
    ) -> Fit {
        let known = if margin == 0.0 { known } else { None };
        let reach = || protrusion(shapes, &self.solid).min(known.unwrap_or(f64::INFINITY));
        let (([union, outside], reach), seconds) = timed(|| rayon::join(|| self.volumes(shapes), reach));
        if let Some(last) = stages.last_mut()
            && margin == 0.0
        {
            last.volume = union;
        }
        for stage in &mut stages {
            stage.volume = self.units.volume_to_file(stage.volume);
        }
        let shapes = shapes.iter().map(|shape| to_file(shape, self.units)).collect();
        let mut fit = Fit::new(kind, method, shapes, self.units.volume_to_file(union), stages);
        fit.seconds += self.seconds + seconds;
        fit.excess_volume = Some(self.units.volume_to_file(outside));
        fit.excess = (union - outside > 1e-6 * union).then(|| outside / (union - outside));
        // Just under the room, so that rounding cannot lift the sum above the tolerance.
        fit.protrusion = Some((reach + self.solid.accuracy + 0.999 * EXPORT_ROOM) * self.units.scale);
        if margin > 0.0 {
            fit.record_margin(margin * self.units.scale);
        }
        fit
    }
}
