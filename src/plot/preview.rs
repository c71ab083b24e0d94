//! The model, with its shapes see-through over it.

use itertools::Itertools;
use plotters::prelude::{Color as _, DrawingBackend, HSLColor, RGBColor};
use rayon::prelude::*;

use super::canvas::*;
use super::raster::{CAPTION_HEIGHT, CLAY, Camera, Color, Hit, Layer, PAPER, SAMPLES, SIDE, color_of, paint};
use crate::{Fit, Kind, Report, Result, Scene, Shape};

const MOST_PANELS: usize = 9;

/// A PNG with one panel for each fit, over the model if `scene` is given.
pub fn preview(report: &Report, scene: Option<&Scene>) -> Result<Vec<u8>> {
    let key = |fit: &Fit| (fit.kind, fit.method_label());
    let keys = report.parts.iter().flat_map(|part| &part.fits).map(key).unique().take(MOST_PANELS);
    let panels: Vec<Panel> = keys
        .map(|(kind, method)| {
            let fits = report
                .parts
                .iter()
                .filter_map(|part| Some((part, part.fits.iter().find(|fit| key(fit) == (kind, method))?)));
            let shapes =
                fits.clone().flat_map(|(part, fit)| fit.shapes.iter().map(|shape| shape.moved(&part.part_to_world)));
            Panel { kind, method, shapes: shapes.collect(), volume: fits.map(|(_, fit)| fit.volume).sum() }
        })
        .collect();

    let parts = scene.iter().flat_map(|scene| &scene.parts);
    let model_points =
        parts.clone().flat_map(|part| part.mesh.vertices().iter().map(|point| part.part_to_world.apply(point)));
    let shape_points =
        panels.iter().flat_map(|panel| &panel.shapes).flat_map(|shape| shape.tessellate().vertices().to_vec());
    let camera = Camera::new(report.up, model_points.chain(shape_points));
    let mut model = Layer::new();
    for part in parts {
        let mesh = part.mesh.mapped(|point| part.part_to_world.apply(point));
        mesh.faces().for_each(|face| model.triangle(&camera, &face, 0));
        if mesh.triangles().is_empty() {
            let radius = (300.0 / (mesh.vertices().len() as f64).sqrt()).clamp(1.5, 7.0);
            mesh.vertices().iter().for_each(|point| model.dot(&camera, point, radius));
        }
    }
    Preview { source: &report.source, camera, model, panels }.render(ImageFormat::Png)
}

struct Panel {
    kind: Kind,
    method: &'static str,
    /// In the world.
    shapes: Vec<Shape>,
    volume: f64,
}

impl Panel {
    fn color(&self, shape: usize) -> Color {
        color_of(match self.shapes[shape].kind() {
            // Steps of the golden ratio keep neighbours in the list far apart in hue.
            Kind::Hull => {
                let (red, green, blue) = HSLColor((shape as f64 * 0.618_034 + 0.58).fract(), 0.7, 0.52).rgb();
                RGBColor(red, green, blue)
            }
            kind => color_for(kind),
        })
    }

    /// The nearest shape at each sample. Round shapes get their true normals, not their facets'.
    fn layer(&self, camera: &Camera) -> Layer {
        let mut layer = Layer::new();
        for (index, shape) in self.shapes.iter().enumerate() {
            let mesh = shape.tessellate();
            let front = mesh.faces().filter(|face| crate::geom::triangle::normal(face).dot(&camera.forward()) < 0.0);
            front.for_each(|face| layer.triangle(camera, &face, index as u32));
        }
        layer.0.par_iter_mut().enumerate().filter_map(|(sample, hit)| Some((sample, hit.as_mut()?))).for_each(
            |(sample, hit)| {
                let shape = &self.shapes[hit.owner as usize];
                if !matches!(shape, Shape::Box(_) | Shape::Hull(_)) {
                    let smooth = shape.distance(&camera.unproject(sample, hit.depth.into())).1.cast();
                    hit.normal = if smooth.dot(&hit.normal) > 0.95 { smooth } else { hit.normal };
                }
            },
        );
        layer
    }
}

struct Preview<'a> {
    source: &'a str,
    camera: Camera,
    model: Layer,
    panels: Vec<Panel>,
}

impl Figure for Preview<'_> {
    fn title(&self) -> String {
        file_name(self.source)
    }

    fn grid(&self) -> (usize, usize) {
        grid_for(self.panels.len())
    }

    fn panel_size(&self) -> (u32, u32) {
        (SIDE as u32, SIDE as u32 + CAPTION_HEIGHT)
    }

    fn draw_panel<B: DrawingBackend>(&self, index: usize, area: &Area<B>) -> Drawn<B> {
        let Some(panel) = self.panels.get(index) else { return Ok(()) };
        let (camera, shapes) = (&self.camera, panel.layer(&self.camera));
        let is_edge = |sample: usize, hit: &Hit| {
            let neighbours =
                [sample + 2, sample.wrapping_sub(2), sample + 2 * SAMPLES, sample.wrapping_sub(2 * SAMPLES)];
            let differs = |other: &Option<Hit>| {
                other.is_none_or(|other| other.owner != hit.owner || other.normal.dot(&hit.normal) < 0.8)
            };
            neighbours.iter().filter_map(|&neighbour| shapes.0.get(neighbour)).any(differs)
        };
        paint(area, |sample| {
            let model = self.model.0[sample];
            let behind = model.map_or(PAPER, |hit| camera.shade(CLAY, &hit.normal.cast()));
            let Some(hit) = shapes.0[sample].filter(|hit| model.is_none_or(|model| hit.depth < model.depth + 1.0))
            else {
                return behind;
            };
            let (color, normal) = (panel.color(hit.owner as usize), hit.normal.cast());
            // Like glass, a shape is clearest where it faces the viewer.
            let grazing = (1.0 - normal.dot(&camera.forward()).abs()).powi(2);
            let opacity = if panel.kind == Kind::Hull { 0.55 } else { 0.22 } + 0.4 * grazing;
            if is_edge(sample, &hit) {
                behind.lerp(&(color * 0.7), 0.8)
            } else {
                behind.lerp(&camera.shade(color * 1.25, &normal), opacity)
            }
        })?;
        let count = if panel.shapes.len() == 1 { String::new() } else { format!("{} × ", panel.shapes.len()) };
        let method =
            if matches!(panel.method, "adam" | "decompose") { String::new() } else { format!(" ({})", panel.method) };
        area.draw_text(
            &format!("{count}{}{method}, volume {}", panel.kind, short_number(panel.volume)),
            &text(18),
            (16, 6),
        )
    }
}
