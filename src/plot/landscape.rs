//! The volume over all directions of the axis, with Adam's paths on it.

use itertools::Itertools;
use plotters::prelude::{Circle, Color, DrawingBackend, PathElement, Rectangle, ViridisRGB, WHITE};
use rayon::prelude::*;

use super::canvas::*;
use super::convergence::choose_part;
use crate::fit::Landscape;
use crate::{Error, Fit, Kind, Matrix, Report, Result, Scene, Trace, Vector};

/// Cells across the disc, and pixels across a cell.
const CELLS: i32 = 110;
const CELL_PIXELS: i32 = 4;
const CORNER: (i32, i32) = (30, 56);

/// A map of the half sphere of axes for the traced cylinder and capsule of the part called `part`,
/// or of the largest part. It is an equal-area projection with the winning axis in the middle.
pub fn landscape(report: &Report, scene: &Scene, part: Option<&str>, format: ImageFormat) -> Result<Vec<u8>> {
    let part = choose_part(report, part)?;
    let round =
        part.fits.iter().filter(|fit| matches!(fit.kind, Kind::Cylinder | Kind::Capsule) && fit.shapes.len() == 1);
    let fits: Vec<_> =
        round.filter_map(|fit| Some((fit, fit.trace.as_ref()?))).unique_by(|(fit, _)| fit.kind).collect();
    let mesh = scene.parts.iter().find(|candidate| candidate.name == part.name).map(|part| &part.mesh);
    match mesh.and_then(Landscape::new) {
        Some(landscape) if !fits.is_empty() => Maps { name: &part.name, landscape, fits }.render(format),
        _ => Err(Error::Invalid("a landscape needs the model, and a traced fit of one cylinder or capsule".into())),
    }
}

struct Maps<'a> {
    name: &'a str,
    landscape: Landscape,
    fits: Vec<(&'a Fit, &'a Trace)>,
}

/// The axis that a cell shows, in the frame of the winner, if the cell is on the disc.
fn axis_of((column, row): (i32, i32)) -> Option<Vector> {
    let [x, y] = [column, row].map(|cell| (2.0 * f64::from(cell) + 1.0) / f64::from(CELLS) - 1.0);
    let squared = x * x + y * y;
    (squared <= 1.0).then(|| Vector::new(x * (2.0 - squared).sqrt(), y * (2.0 - squared).sqrt(), 1.0 - squared))
}

fn pixel_of(axis: &Vector, frame: &Matrix) -> (i32, i32) {
    let local = frame.tr_mul(axis);
    let on_disc = local.xy() * local.z.signum() / (1.0 + local.z.abs()).sqrt();
    let pixels = on_disc.map(|value| ((value + 1.0) / 2.0 * f64::from(CELLS * CELL_PIXELS)) as i32);
    (CORNER.0 + pixels.x, CORNER.1 + pixels.y)
}

impl Figure for Maps<'_> {
    fn title(&self) -> String {
        format!("{}: volume by axis direction", self.name)
    }

    fn grid(&self) -> (usize, usize) {
        (1, self.fits.len())
    }

    fn panel_size(&self) -> (u32, u32) {
        (600, 516)
    }

    fn draw_panel<B: DrawingBackend>(&self, index: usize, area: &Area<B>) -> Drawn<B> {
        let (fit, trace) = self.fits[index];
        let frame = fit.shapes[0].frame().rotation;
        let cells = itertools::iproduct!(0..CELLS, 0..CELLS).collect_vec().into_par_iter();
        let cells: Vec<_> =
            cells.filter_map(|cell| Some((cell, self.landscape.volume(fit.kind, &(frame * axis_of(cell)?))))).collect();
        let (low, high) = cells.iter().map(|cell| cell.1.max(1e-300).ln()).minmax().into_option().unwrap_or_default();
        let color = |share: f64| ViridisRGB::get_color(share.clamp(0.0, 1.0)).filled();
        for ((column, row), volume) in cells {
            let (x, y) = (CORNER.0 + column * CELL_PIXELS, CORNER.1 + row * CELL_PIXELS);
            let share = (volume.max(1e-300).ln() - low) / (high - low + 1e-12);
            area.draw(&Rectangle::new([(x, y), (x + CELL_PIXELS + 1, y + CELL_PIXELS + 1)], color(share)))?;
        }
        let (side, bar) = (CELLS * CELL_PIXELS, CORNER.0 + CELLS * CELL_PIXELS + 20);
        for row in 0..CELLS {
            let y = CORNER.1 + row * CELL_PIXELS;
            area.draw(&Rectangle::new(
                [(bar, y), (bar + 16, y + CELL_PIXELS + 1)],
                color(1.0 - f64::from(row) / f64::from(CELLS)),
            ))?;
        }
        area.draw_text(&short_number(high.exp()), &text(13), (bar + 22, CORNER.1))?;
        area.draw_text(&short_number(low.exp()), &text(13), (bar + 22, CORNER.1 + side - 12))?;
        area.draw_text(fit.kind.name(), &text(17), (CORNER.0, 4))?;
        area.draw_text("Adam's paths run from ring to dot; the winner is orange", &text(13), (CORNER.0, 28))?;

        for start in (0..trace.starts.len()).sorted_by_key(|&start| start == trace.winner) {
            let style = if start == trace.winner { RED.stroke_width(3) } else { WHITE.stroke_width(1) };
            let path = trace.starts[start].axis.iter().map(|&axis| pixel_of(&axis.into(), &frame)).collect_vec();
            // Opposite points of the rim are one axis: a path that leaves there comes back across the disc.
            for piece in path.chunk_by(|a, b| (a.0 - b.0).abs().max((a.1 - b.1).abs()) < side / 2) {
                area.draw(&PathElement::new(piece, style))?;
            }
            if let (Some(&first), Some(&last)) = (path.first(), path.last()) {
                area.draw(&Circle::new(first, 4, style))?;
                area.draw(&Circle::new(last, 3, style.filled()))?;
            }
        }
        Ok(())
    }
}
