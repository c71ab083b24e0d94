//! From a part and the user's options to the rules of a search, and from its hulls to a fit.

use itertools::Itertools;

use super::budget::Claim;
use super::ladder::{Ladder, Rung};
use super::rules::{self, Effort, Rules};
use super::{DecomposeOptions, rests};
use crate::geom::pca::Principal;
use crate::geom::{Aabb, Mesh};
use crate::job::{Measures, Subject};
use crate::report::{CurvePoint, Fit, Method, SolidReport};
use crate::shape::Kind;
use crate::solid::{Plane, wrap};
use crate::{Control, Error, Length, Result, limits};

/// The tolerance unless one is given, and its limit as a share of the part's width, which keeps a pipe or a channel open.
const USUAL_TOLERANCE: Length = Length::Percent(2.0);
const SHARE_OF_WIDTH: f64 = 0.1;

/// The tolerance that applies to a part.
pub fn tolerance_of(mesh: &Mesh, options: &DecomposeOptions) -> Length {
    if let Some(tolerance) = options.tolerance {
        return tolerance;
    }
    let Some(principal) = Principal::of_surface(mesh) else { return USUAL_TOLERANCE };
    let along_axes = Aabb::around(mesh.vertices().iter().map(|point| principal.axes.tr_mul(point)));
    let sides = along_axes.extents();
    let width = sides.sum() - sides.min() - sides.max();
    let size = mesh.bounds().size();
    Length::Units(USUAL_TOLERANCE.on(size).min(SHARE_OF_WIDTH * width).max(limits::FINEST_TOLERANCE * size))
}

/// The search of one part.
pub struct Decomposer<'a> {
    subject: &'a Subject<'a>,
    options: &'a DecomposeOptions,
    /// In the file's units.
    tolerance: f64,
    ladder: Ladder<'a>,
}

impl<'a> Decomposer<'a> {
    pub fn new(subject: &'a Subject<'a>, options: &'a DecomposeOptions, control: &'a Control) -> Result<Self> {
        let part = subject.part;
        let asked = subject.tolerance.unwrap_or(USUAL_TOLERANCE);
        let tolerance = subject.local_tolerance(asked).max(limits::FINEST_TOLERANCE);
        // The solid lies within the hull of the mesh, so that needs no points from across holes.
        let poses = [&part.mesh, &part.other_poses].into_iter().flat_map(Mesh::vertices);
        let points = poses.map(|point| subject.units.to_local(point)).collect_vec();
        let whole = wrap::solid_hull(&points, rules::thickness(tolerance), 0.0)
            .ok_or_else(|| Error::Invalid(format!("part `{}` has no points", part.name)))?;
        let mut rests = rests::rests(&whole, &subject.solid.rough_center());
        if let Some(floor) = subject.floor {
            // As low as the hull of a flat part is, if that lies on the floor.
            let lowest = whole.vertices().iter().map(|vertex| vertex.dot(&floor.up)).fold(floor.height, f64::min);
            rests.retain(|rest| rest.normal.dot(&floor.up) > 1e-9 - 1.0);
            rests.insert(0, Plane { normal: -floor.up, offset: -lowest });
        }
        let rules = Rules {
            solid: &subject.solid,
            islands: Vec::new(),
            skin_area: subject.solid.area(),
            has_sheets: subject.body.shell.sheets > 0 || !part.other_poses.vertices().is_empty(),
            tolerance,
            margin: subject.local_length(options.margin),
            most_vertices: options.max_vertices,
            rests,
            effort: Effort::new(options.effort),
            control,
            task: control.task(),
        };
        let body = part.other_poses.vertices().is_empty().then_some(&subject.body);
        let has_flights = options.curve || options.max_hulls.or(options.budget).is_some();
        let ladder = Ladder::new(whole, body, has_flights, rules);
        Ok(Self { subject, options, tolerance: asked.on(part.mesh.bounds().size()), ladder })
    }

    pub fn rung(&mut self, count: usize) -> Result<Rung> {
        self.ladder.rung(count).map_err(|error| match error {
            Error::Invalid(cause) => Error::Invalid(format!("part `{}`: {cause}", self.subject.part.name)),
            other => other,
        })
    }

    pub fn claim(&mut self) -> Claim<'a, '_> {
        Claim::new(&mut self.ladder, self.subject.units.volume_to_file(1.0))
    }

    fn measure(&self, rung: &Rung, solid: Option<&SolidReport>) -> Measures {
        self.subject.measure(&rung.shapes, rung.protrusion, solid)
    }

    pub fn into_fit(mut self, rung: &Rung, solid: Option<&SolidReport>) -> Result<Fit> {
        let (measures, stages) = (self.measure(rung, solid), self.ladder.stages.clone());
        let margin = self.ladder.rules.margin;
        let mut fit = self.subject.fit_of(Kind::Hull, Method::Decompose, &rung.shapes, stages, margin, measures);
        fit.tolerance = Some(self.tolerance);
        if self.options.curve {
            for count in CurvePoint::counts_below(rung.shapes.len()) {
                let fewer = self.rung(count)?;
                fit.curve.push(self.subject.curve_point(fewer.shapes.len(), &self.measure(&fewer, solid)));
            }
            fit.curve.push(self.subject.curve_point(rung.shapes.len(), &measures));
            fit.curve.dedup_by_key(|point| point.count);
        }
        Ok(fit)
    }
}
