//! A part as a solid, for the jobs that fit several shapes to it and measure how well.

use super::enclose::to_file;
use super::timed;
use crate::Length;
use crate::geom::cloud::Normalization;
use crate::geom::tolerance::EXPORT_ROOM;
use crate::report::{CurvePoint, Fit, Method, SolidReport, Stage};
use crate::scene::Part;
use crate::shape::union::{union_volume, union_volumes};
use crate::shape::{Floor, Kind, Shape};
use crate::solid::{Aim, Body, Bracket, SHELL, Solid};

pub struct Subject<'a> {
    pub part: &'a Part,
    pub units: Normalization,
    /// In local coordinates, as is the solid.
    pub body: Body,
    pub solid: Solid,
    /// What an upright model stands on, in local coordinates.
    pub floor: Option<Floor>,
    /// What holes were closed for.
    pub tolerance: Option<Length>,
    /// Spent on building them.
    seconds: f64,
}

/// How well some shapes fit, in local coordinates.
#[derive(Clone, Copy)]
pub struct Measures {
    union: f64,
    /// The volume of the union that is outside the solid.
    outside: f64,
    /// A bound on their distance from the skin and the inside.
    reach: f64,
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
        Self { part, units, body, solid, floor: None, tolerance, seconds: began.elapsed().as_secs_f64() }
    }

    /// `floor` is in the part's frame.
    pub fn standing_on(self, floor: Option<Floor>) -> Self {
        Self { floor: floor.map(|floor| floor.to_local(self.units)), ..self }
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

    /// The solid's volume in the file's units, if its `report` gives that. A sheet is weighed as a shell, which is no part of it.
    pub fn weighed_volume(&self, report: Option<&SolidReport>) -> Option<f64> {
        let report = report.filter(|_| self.solid.has_inside() && self.part.other_poses.vertices().is_empty())?;
        let shells = SHELL * report.sheet_area * self.part.mesh.bounds().size();
        (shells <= 2e-3 * report.mass.volume).then_some(report.mass.volume)
    }

    /// Of local `shapes` that cover the solid. The `report` of the solid has its volume, which spares sampling it.
    pub fn measure(&self, shapes: &[Shape], protrusion: Bracket, report: Option<&SolidReport>) -> Measures {
        let reach = || protrusion.narrowed(shapes, &self.solid);
        let volumes = || match self.weighed_volume(report) {
            Some(solid) => {
                let union = union_volume(shapes);
                [union, (union - solid / self.units.volume_to_file(1.0)).max(0.0)]
            }
            None => self.volumes(shapes),
        };
        let (([union, outside], reach), seconds) = timed(|| rayon::join(volumes, reach));
        Measures { union, outside, reach, seconds }
    }

    /// As [`measure`](Self::measure), for shapes whose volumes are known.
    pub fn measure_reach(&self, shapes: &[Shape], protrusion: Bracket, union: f64, outside: f64) -> Measures {
        let (reach, seconds) = timed(|| protrusion.narrowed(shapes, &self.solid));
        Measures { union, outside, reach, seconds }
    }

    /// In the file's units.
    fn protrusion_of(&self, measures: &Measures) -> f64 {
        // Just under the room, so that rounding cannot lift the sum above the tolerance.
        (measures.reach + self.solid.accuracy + 0.999 * EXPORT_ROOM) * self.units.scale
    }

    pub fn curve_point(&self, count: usize, measures: &Measures) -> CurvePoint {
        let excess_volume = self.units.volume_to_file(measures.outside);
        CurvePoint { count, excess_volume, protrusion: self.protrusion_of(measures) }
    }

    /// The fit of local `shapes`. They include the local `margin`, and `stages` have local volumes without it.
    pub fn fit_of(
        &self,
        kind: Kind,
        method: Method,
        shapes: &[Shape],
        mut stages: Vec<Stage>,
        margin: f64,
        measures: Measures,
    ) -> Fit {
        let Measures { union, outside, seconds, .. } = measures;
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
        fit.upright = self.floor.is_some();
        fit.seconds += self.seconds + seconds;
        fit.excess_volume = Some(self.units.volume_to_file(outside));
        fit.excess = (union - outside > 1e-6 * union).then(|| outside / (union - outside));
        fit.protrusion = Some(self.protrusion_of(&measures));
        if margin != 0.0 {
            fit.record_margin(margin * self.units.scale);
        }
        fit
    }
}
