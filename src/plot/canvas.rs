//! What all figures share: formats, the font, colours and logarithmic charts.

use std::ops::Range;
use std::path::Path;
use std::sync::Once;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::text::printable;
use crate::{Error, Kind, Result};

/// Colours that stay distinct under the common kinds of colour blindness (Okabe and Ito).
pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const GREEN: RGBColor = RGBColor(0, 158, 115);
pub const RED: RGBColor = RGBColor(213, 94, 0);
pub const PURPLE: RGBColor = RGBColor(204, 121, 167);
pub const INK: RGBColor = RGBColor(40, 44, 52);
pub const FAINT: RGBColor = RGBColor(178, 190, 204);

pub fn color_for(kind: Kind) -> RGBColor {
    match kind {
        Kind::Sphere => GREEN,
        Kind::Cylinder => PURPLE,
        Kind::Capsule => BLUE,
        Kind::Box => ORANGE,
        Kind::Mixed | Kind::Hull => INK,
    }
}

pub fn file_name(source: &str) -> String {
    Path::new(source).file_name().unwrap_or_default().to_string_lossy().into()
}

/// The file format of a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    Svg,
    Png,
}

impl ImageFormat {
    /// By the extension of `path`.
    pub fn of(path: &Path) -> Result<Self> {
        match crate::files::extension(path).as_str() {
            "svg" => Ok(Self::Svg),
            "png" => Ok(Self::Png),
            _ => Err(Error::option("chart", path.display(), "a name ending in .svg or .png")),
        }
    }

    /// Refuses any name but a PNG's: shaded pictures have no other form.
    pub fn require_png(path: &Path) -> Result<Self> {
        Self::of(path)
            .ok()
            .filter(|&format| format == Self::Png)
            .ok_or_else(|| Error::option("preview", path.display(), "a name ending in .png"))
    }
}

pub type Area<B> = DrawingArea<B, Shift>;
pub type Drawn<B, T = ()> = Result<T, DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;
pub type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A titled grid of panels.
pub trait Figure {
    fn title(&self) -> String;
    /// Rows and columns.
    fn grid(&self) -> (usize, usize);
    /// Width and height in pixels.
    fn panel_size(&self) -> (u32, u32) {
        (560, 380)
    }
    fn draw_panel<B: DrawingBackend>(&self, index: usize, area: &Area<B>) -> Drawn<B>;

    fn render(&self, format: ImageFormat) -> Result<Vec<u8>> {
        static FONT: Once = Once::new();
        FONT.call_once(|| _ = plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular()));
        let ((rows, columns), (width, height)) = (self.grid(), self.panel_size());
        let size = (width * columns as u32, height * rows as u32 + TITLE_HEIGHT);
        let failed = |error: &dyn std::fmt::Display| Error::Invalid(format!("cannot draw the figure: {error}"));
        if format == ImageFormat::Svg {
            let mut svg = String::new();
            draw(self, SVGBackend::with_string(&mut svg, size)).map_err(|error| failed(&error))?;
            return Ok(svg.into());
        }
        let (mut pixels, mut file) = (vec![0; 3 * (size.0 * size.1) as usize], Vec::new());
        draw(self, BitMapBackend::with_buffer(&mut pixels, size)).map_err(|error| failed(&error))?;
        let mut encoder = png::Encoder::new(&mut file, size.0, size.1);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels))
            .map_err(|error| failed(&error))?;
        Ok(file)
    }
}

const TITLE_HEIGHT: u32 = 44;

fn draw<B: DrawingBackend>(figure: &(impl Figure + ?Sized), backend: B) -> Drawn<B> {
    let root = backend.into_drawing_area();
    root.fill(&WHITE)?;
    let (head, body) = root.split_vertically(TITLE_HEIGHT);
    head.draw_text(&printable(&figure.title()), &text(22), (16, 12))?;
    body.split_evenly(figure.grid()).iter().enumerate().try_for_each(|(index, area)| figure.draw_panel(index, area))?;
    root.present()
}

pub fn text(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// Rows and columns for `count` panels.
pub fn grid_for(count: usize) -> (usize, usize) {
    let columns = if count == 3 { 3 } else { (count.max(1) as f64).sqrt().ceil() as usize };
    (count.max(1).div_ceil(columns), columns)
}

/// One axis of a chart. A logarithmic one is drawn in log₁₀ of its values.
pub struct Axis {
    pub label: &'static str,
    range: Range<f64>,
    logarithmic: bool,
}

impl Axis {
    pub fn linear(label: &'static str, low: f64, high: f64) -> Self {
        Self { label, range: low..high.max(low + 1e-9), logarithmic: false }
    }

    /// Spans the positive `values`, but at most six decades.
    pub fn logarithmic(label: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        let logarithms = values.into_iter().map(f64::log10).filter(|value| value.is_finite());
        let (low, high) = itertools::Itertools::minmax(logarithms).into_option().unwrap_or((0.0, 1.0));
        let low = low.max(high - 6.0);
        let padding = 0.05 * (high - low).max(0.02);
        Self { label, range: low - padding..high + padding, logarithmic: true }
    }

    /// Where `value` is drawn; one out of range goes to the edge.
    pub fn place(&self, value: f64) -> f64 {
        (if self.logarithmic { value.log10() } else { value }).max(self.range.start).min(self.range.end)
    }

    fn tick(&self, place: f64) -> String {
        short_number(if self.logarithmic { 10f64.powf(place) } else { place })
    }
}

pub fn short_number(value: f64) -> String {
    crate::text::significant(value, 3)
}

/// A chart with its axes, and lines that take values, not places.
pub struct Plot<'a, B: DrawingBackend> {
    chart: Chart<'a, B>,
    x: Axis,
    y: Axis,
}

impl<'a, B: DrawingBackend + 'a> Plot<'a, B> {
    pub fn new(area: &'a Area<B>, caption: &str, x: Axis, y: Axis) -> Drawn<B, Self> {
        let mut chart = ChartBuilder::on(area)
            .caption(printable(caption), text(17))
            .margin(10)
            .margin_right(24)
            .x_label_area_size(42)
            .y_label_area_size(78)
            .build_cartesian_2d(x.range.clone(), y.range.clone())?;
        (chart.configure_mesh().x_desc(x.label).y_desc(y.label).x_labels(8).y_labels(8).label_style(text(13)))
            .x_label_formatter(&|&place| x.tick(place))
            .y_label_formatter(&|&place| y.tick(place))
            .max_light_lines(0)
            .bold_line_style(FAINT.mix(0.3))
            .draw()?;
        Ok(Self { chart, x, y })
    }

    fn places(&self, points: impl IntoIterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
        points.into_iter().map(|(x, y)| (self.x.place(x), self.y.place(y))).collect()
    }

    /// A line, in the legend unless `label` is empty.
    pub fn line(&mut self, label: &str, style: ShapeStyle, points: impl IntoIterator<Item = (f64, f64)>) -> Drawn<B> {
        let places = self.places(points);
        let series = self.chart.draw_series(LineSeries::new(places, style))?;
        if !label.is_empty() {
            series.label(printable(label)).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        Ok(())
    }

    /// A labelled line across the chart.
    pub fn level(&mut self, label: &str, color: RGBColor, value: f64) -> Drawn<B> {
        self.line(label, color.stroke_width(2), [(f64::MIN_POSITIVE, value), (f64::MAX, value)])
    }

    pub fn dots(&mut self, color: RGBColor, points: impl IntoIterator<Item = (f64, f64)>) -> Drawn<B> {
        let places = self.places(points);
        self.chart.draw_series(places.into_iter().map(|place| Circle::new(place, 5, color.filled()))).map(drop)
    }

    /// Shades the inside of an outline.
    pub fn band(&mut self, color: RGBColor, outline: impl IntoIterator<Item = (f64, f64)>) -> Drawn<B> {
        let places = self.places(outline);
        self.chart.draw_series([Polygon::new(places, color.mix(0.22).filled())]).map(drop)
    }

    pub fn legend(mut self, position: SeriesLabelPosition) -> Drawn<B> {
        let mut labels = self.chart.configure_series_labels();
        labels.position(position).label_font(text(13)).background_style(WHITE.mix(0.85)).border_style(FAINT).draw()
    }
}
