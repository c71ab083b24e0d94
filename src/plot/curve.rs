//! What each further shape of a cover buys.

use itertools::Itertools;
use plotters::prelude::{Color, DrawingBackend, SeriesLabelPosition};

use super::canvas::*;
use crate::{CurvePoint, Error, Kind, Report, Result};

/// Excess volume and protrusion against the number of shapes, over all parts, for each kind of cover.
/// The report must have been made with [`FitOptions::curve`](crate::FitOptions::curve) or
/// [`DecomposeOptions::curve`](crate::DecomposeOptions::curve).
pub fn curve(report: &Report, format: ImageFormat) -> Result<Vec<u8>> {
    let fits = || report.parts.iter().flat_map(|part| &part.fits).filter(|fit| !fit.curve.is_empty());
    let of_kind = |kind: Kind| {
        let curves = fits().filter(|fit| fit.kind == kind).map(|fit| &fit.curve).collect_vec();
        // A part whose curve has ended keeps its last point.
        let total = |rung: usize| {
            curves.iter().map(|curve| curve[rung.min(curve.len() - 1)]).reduce(|all, one| CurvePoint {
                count: all.count + one.count,
                excess_volume: all.excess_volume + one.excess_volume,
                protrusion: all.protrusion.max(one.protrusion),
            })
        };
        (kind, (0..curves.iter().map(|curve| curve.len()).max().unwrap_or(0)).filter_map(total).collect())
    };
    let curves = fits().map(|fit| fit.kind).unique().map(of_kind).collect_vec();
    if curves.is_empty() {
        return Err(Error::Invalid("the report has no curve; make it with `--curve FILE`".into()));
    }
    Curves { source: &report.source, curves }.render(format)
}

struct Curves<'a> {
    source: &'a str,
    curves: Vec<(Kind, Vec<CurvePoint>)>,
}

impl Figure for Curves<'_> {
    fn title(&self) -> String {
        format!("{}: what more shapes buy", file_name(self.source))
    }

    fn grid(&self) -> (usize, usize) {
        (1, 2)
    }

    fn draw_panel<B: DrawingBackend>(&self, index: usize, area: &Area<B>) -> Drawn<B> {
        let label = ["volume outside the solid", "protrusion"][index];
        let place = |point: &CurvePoint| (point.count as f64, [point.excess_volume, point.protrusion][index]);
        let all = || self.curves.iter().flat_map(|(_, curve)| curve).map(place);
        let x = Axis::linear("shapes", 0.0, 1.03 * all().map(|point| point.0).fold(1.0, f64::max));
        let mut plot = Plot::new(area, label, x, Axis::logarithmic(label, all().map(|point| point.1)))?;
        for (kind, curve) in &self.curves {
            plot.line(kind.name(), color_for(*kind).stroke_width(2), curve.iter().map(place))?;
            plot.dots(color_for(*kind), curve.iter().map(place))?;
        }
        plot.legend(SeriesLabelPosition::UpperRight)
    }
}
