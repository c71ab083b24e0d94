//! Pictures of a distance field: its surface, sphere-traced, and three slices with contour lines.

use plotters::prelude::DrawingBackend;

use super::canvas::*;
use super::raster::{CAPTION_HEIGHT, CLAY, Camera, Color, PAPER, SAMPLES, SIDE, color_of, paint};
use crate::geom::Vector;
use crate::query::Ray;
use crate::sdf::Field;
use crate::{Result, Up};

/// Contour lines across the longest side.
const CONTOURS: f64 = 24.0;

/// A PNG of `field`, titled `name`.
pub fn field_preview(field: &Field, name: &str, up: Up) -> Result<Vec<u8>> {
    Pictures { field, name, up }.render(ImageFormat::Png)
}

struct Pictures<'a> {
    field: &'a Field,
    name: &'a str,
    up: Up,
}

impl Pictures<'_> {
    fn draw_surface<B: DrawingBackend>(&self, area: &Area<B>) -> Drawn<B> {
        let corners =
            self.field.parts().flat_map(|(_, pose, grid)| grid.bounds().corners().map(|corner| pose.apply(&corner)));
        let camera = Camera::new(self.up, corners);
        let behind = camera.forward() * self.field.bounds().extents().norm();
        paint(area, |sample| {
            let hit =
                self.field.cast(&Ray { origin: camera.unproject(sample, 0.0) - behind, direction: camera.forward() });
            hit.map_or(PAPER, |(_, hit)| camera.shade(CLAY, &hit.normal))
        })?;
        area.draw_text("surface", &text(18), (16, 6))
    }

    fn draw_slice<B: DrawingBackend>(&self, area: &Area<B>, across: usize) -> Drawn<B> {
        let bounds = self.field.bounds();
        let upward = match self.up {
            Up::X => [2, 0, 0],
            Up::Y => [1, 2, 1],
            Up::Z => [2, 2, 1],
        }[across];
        let (right, down) = (Vector::ith(3 - across - upward, 1.0), Vector::ith(upward, -1.0));
        let (step, interval) = (1.06 * bounds.size() / SAMPLES as f64, bounds.size() / CONTOURS);
        paint(area, |sample| {
            let [x, y] = [sample % SAMPLES, sample / SAMPLES].map(|at| (at as f64 + 0.5 - SAMPLES as f64 / 2.0) * step);
            let point = bounds.center() + right * x + down * y;
            let Some((_, found)) =
                (bounds.distance_squared(&point) == 0.0).then(|| self.field.sample(&point)).flatten()
            else {
                return PAPER;
            };
            let tint = color_of(if found.distance < 0.0 { BLUE } else { ORANGE });
            let fill: Color = PAPER.lerp(&tint, 0.15 + (2.0 * found.distance.abs() / bounds.size()).min(0.6));
            // Lines keep their width where the field is shallow in this plane.
            let width = step * (1.0 - found.gradient[across].powi(2)).sqrt().max(0.1);
            match (found.distance / interval).round() * interval - found.distance {
                _ if found.distance.abs() < 2.2 * width => color_of(INK),
                off if off.abs() < width => tint * 0.7,
                _ => fill,
            }
        })?;
        let caption = format!(
            "{} = {}, a line every {}",
            ["x", "y", "z"][across],
            short_number(bounds.center()[across]),
            short_number(interval)
        );
        area.draw_text(&caption, &text(18), (16, 6))
    }
}

impl Figure for Pictures<'_> {
    fn title(&self) -> String {
        self.name.into()
    }

    fn grid(&self) -> (usize, usize) {
        (2, 2)
    }

    fn panel_size(&self) -> (u32, u32) {
        (SIDE as u32, SIDE as u32 + CAPTION_HEIGHT)
    }

    fn draw_panel<B: DrawingBackend>(&self, index: usize, area: &Area<B>) -> Drawn<B> {
        if index == 0 { self.draw_surface(area) } else { self.draw_slice(area, index - 1) }
    }
}
