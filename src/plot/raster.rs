//! A small software renderer: an orthographic camera, depth buffers and shading.

use plotters::element::BitMapElement;
use plotters::prelude::{DrawingBackend, RGBColor};
use rayon::prelude::*;

use super::canvas::{Area, Drawn};
use crate::geom::{Aabb, Matrix, Point, Vector};
use crate::scene::Up;

/// Pixels across a picture.
pub const SIDE: usize = 520;
/// Samples across a picture: each pixel averages four.
pub const SAMPLES: usize = 2 * SIDE;

/// Room for a line of text above a picture.
pub const CAPTION_HEIGHT: u32 = 30;

pub type Color = Vector;
pub const PAPER: Color = Color::new(1.0, 1.0, 1.0);
pub const CLAY: Color = Color::new(0.86, 0.84, 0.80);

pub fn color_of(RGBColor(red, green, blue): RGBColor) -> Color {
    Color::new(red.into(), green.into(), blue.into()) / 255.0
}

/// A view from the front, to the right and a little above.
pub struct Camera {
    /// Its rows point right, down and away from the viewer.
    axes: Matrix,
    center: Point,
    samples_per_unit: f64,
}

impl Camera {
    /// Frames `points`.
    pub fn new(up: Up, points: impl IntoIterator<Item = Point>) -> Self {
        let toward_viewer = match up {
            Up::X => Vector::new(0.42, 0.62, -1.0),
            Up::Y => Vector::new(0.62, 0.36, 1.0),
            Up::Z => Vector::new(0.62, -1.0, 0.42),
        };
        let up = up.vector();
        let (away, right) = (-toward_viewer.normalize(), up.cross(&toward_viewer).normalize());
        let axes = Matrix::from_columns(&[right, away.cross(&right), away]).transpose();
        let seen = Aabb::around(points.into_iter().map(|point| axes * point));
        let samples_per_unit = 0.94 * SAMPLES as f64 / seen.extents().xy().max().max(1e-100);
        Self { axes, center: axes.tr_mul(&seen.center()), samples_per_unit }
    }

    /// Column, row and depth, in samples.
    pub fn project(&self, point: &Point) -> Point {
        self.axes * (point - self.center) * self.samples_per_unit + Vector::new(0.5, 0.5, 0.0) * SAMPLES as f64
    }

    /// The point at `depth` behind a sample.
    pub fn unproject(&self, sample: usize, depth: f64) -> Point {
        let [x, y] = [sample % SAMPLES, sample / SAMPLES].map(|at| at as f64 + 0.5 - SAMPLES as f64 / 2.0);
        self.center + self.axes.tr_mul(&Vector::new(x, y, depth)) / self.samples_per_unit
    }

    pub fn forward(&self) -> Vector {
        self.axes.row(2).transpose()
    }

    /// `color` under a light above the viewer's left shoulder. Both sides of a surface are lit.
    pub fn shade(&self, color: Color, normal: &Vector) -> Color {
        let seen = self.axes * normal;
        let facing = if seen.z > 0.0 { -seen } else { seen };
        color * (0.34 + 0.22 * -facing.z + 0.52 * facing.dot(&Vector::new(-0.42, -0.64, -0.64)).max(0.0))
    }
}

/// The nearest surface at one sample.
#[derive(Clone, Copy)]
pub struct Hit {
    pub depth: f32,
    pub owner: u32,
    pub normal: nalgebra::Vector3<f32>,
}

/// The nearest surface at every sample, row by row.
pub struct Layer(pub Vec<Option<Hit>>);

impl Layer {
    pub fn new() -> Self {
        Self(vec![None; SAMPLES * SAMPLES])
    }

    fn keep_nearer(&mut self, column: usize, row: usize, hit: Hit) {
        let slot = &mut self.0[row * SAMPLES + column];
        if slot.is_none_or(|old| hit.depth < old.depth) {
            *slot = Some(hit);
        }
    }

    fn span(low: f64, high: f64) -> std::ops::Range<usize> {
        (low + 0.5) as usize..((high + 0.5) as usize).min(SAMPLES)
    }

    pub fn triangle(&mut self, camera: &Camera, corners: &[Point; 3], owner: u32) {
        let Some(normal) = crate::geom::triangle::normal(corners).try_normalize(0.0) else { return };
        let [a, b, c] = corners.map(|corner| camera.project(&corner));
        let (area, bounds) = ((b - a).xy().perp(&(c - a).xy()), Aabb::around([a, b, c]));
        for (row, column) in
            itertools::iproduct!(Self::span(bounds.min.y, bounds.max.y), Self::span(bounds.min.x, bounds.max.x))
        {
            let at = nalgebra::Vector2::new(column as f64 + 0.5, row as f64 + 0.5);
            let weights = [(b, c), (c, a), (a, b)].map(|(from, to)| (from.xy() - at).perp(&(to.xy() - at)) / area);
            if weights.iter().all(|&weight| weight >= 0.0) {
                let depth = Vector::from(weights).dot(&Vector::new(a.z, b.z, c.z)) as f32;
                self.keep_nearer(column, row, Hit { depth, owner, normal: normal.cast() });
            }
        }
    }

    /// A small ball, `radius` samples wide.
    pub fn dot(&mut self, camera: &Camera, point: &Point, radius: f64) {
        let at = camera.project(point);
        for (row, column) in
            itertools::iproduct!(Self::span(at.y - radius, at.y + radius), Self::span(at.x - radius, at.x + radius))
        {
            let (x, y) = ((column as f64 + 0.5 - at.x) / radius, (row as f64 + 0.5 - at.y) / radius);
            if x * x + y * y <= 1.0 {
                let normal = camera.axes.tr_mul(&Vector::new(x, y, -(1.0 - x * x - y * y).sqrt()));
                self.keep_nearer(column, row, Hit { depth: at.z as f32, owner: 0, normal: normal.cast() });
            }
        }
    }
}

/// Draws the picture whose samples `color` gives, below the caption.
pub fn paint<B: DrawingBackend>(area: &Area<B>, color: impl Fn(usize) -> Color + Sync) -> Drawn<B> {
    let pixel = |index: usize| {
        let first = 2 * (index / SIDE * SAMPLES + index % SIDE);
        let sum: Color = [0, 1, SAMPLES, SAMPLES + 1].into_iter().map(|offset| color(first + offset)).sum();
        <[u8; 3]>::from(sum.map(|value| (value * 255.0 / 4.0).round() as u8))
    };
    let pixels: Vec<[u8; 3]> = (0..SIDE * SIDE).into_par_iter().map(pixel).collect();
    let picture = BitMapElement::<_>::with_owned_buffer(
        (0, CAPTION_HEIGHT as i32),
        (SIDE as u32, SIDE as u32),
        pixels.into_flattened(),
    );
    picture.map_or(Ok(()), |picture| area.draw(&picture))
}
