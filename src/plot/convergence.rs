//! How each fit of a part was reached.

use plotters::prelude::{Color, DrawingBackend, SeriesLabelPosition};

use super::canvas::*;
use crate::{Error, Fit, PartReport, Report, Result, Trace};

const MOST_PANELS: usize = 16;

/// One panel for each fit of the part called `part`, or of the largest part: every start of a traced
/// fit against the PCA and Welzl levels, or else the volume after each stage.
pub fn convergence(report: &Report, part: Option<&str>, format: ImageFormat) -> Result<Vec<u8>> {
    let part = choose_part(report, part)?;
    // Baselines show as levels in the traced fits.
    let has_trace = part.fits.iter().any(|fit| fit.trace.is_some());
    let fits = part.fits.iter().filter(|fit| fit.trace.is_some() == has_trace).take(MOST_PANELS).collect();
    Convergence { part, fits }.render(format)
}

pub fn choose_part<'a>(report: &'a Report, name: Option<&str>) -> Result<&'a PartReport> {
    let named = report.parts.iter().filter(|part| name.is_none_or(|name| part.name == name));
    named.max_by(|a, b| a.bounds().size().total_cmp(&b.bounds().size())).ok_or_else(|| {
        let names: Vec<&str> = report.parts.iter().take(20).map(|part| part.name.as_str()).collect();
        Error::option("part", name.unwrap_or("unset"), format_args!("one of the report's parts: {}", names.join(", ")))
    })
}

struct Convergence<'a> {
    part: &'a PartReport,
    fits: Vec<&'a Fit>,
}

impl Figure for Convergence<'_> {
    fn title(&self) -> String {
        format!("{}: enclosing volume", self.part.name)
    }

    fn grid(&self) -> (usize, usize) {
        grid_for(self.fits.len())
    }

    fn draw_panel<B: DrawingBackend>(&self, index: usize, area: &Area<B>) -> Drawn<B> {
        match self.fits.get(index) {
            Some(fit @ Fit { trace: Some(trace), .. }) => draw_starts(area, fit, trace),
            Some(fit) => draw_stages(area, fit),
            None => Ok(()),
        }
    }
}

fn labelled(name: &str, volume: f64) -> String {
    format!("{name}: {}", short_number(volume))
}

fn draw_starts<B: DrawingBackend>(area: &Area<B>, fit: &Fit, trace: &Trace) -> Drawn<B> {
    let pca = fit.volume_after("pca");
    let levels = [
        ("PCA", ORANGE, pca),
        ("PCA of the hull", PURPLE, fit.volume_after("pca-hull").filter(|&volume| Some(volume) < pca)),
        ("result", INK, Some(fit.volume)),
        ("Welzl's ball", GREEN, trace.welzl_volume),
    ];
    let volumes = trace.starts.iter().flat_map(|start| start.volume.iter().copied());
    let y = Axis::logarithmic("volume", volumes.chain(levels.iter().filter_map(|level| level.2)));
    let x = Axis::linear("Adam step", 0.0, trace.seconds.len() as f64 - 1.0);
    let mut plot = Plot::new(area, fit.kind.name(), x, y)?;
    let curve =
        |start: usize| trace.starts[start].volume.iter().enumerate().map(|(step, &volume)| (step as f64, volume));
    for (drawn, start) in (0..trace.starts.len()).filter(|&start| start != trace.winner).enumerate() {
        plot.line(if drawn == 0 { "other starts" } else { "" }, FAINT.into(), curve(start))?;
    }
    for (name, color, volume) in levels {
        volume.map_or(Ok(()), |volume| plot.level(&labelled(name, volume), color, volume))?;
    }
    // These are far smaller than a volume, so each is drawn on top of it.
    let winner = &trace.starts[trace.winner];
    for (name, color, costs) in [("+ floor", RED, &winner.floor_cost), ("+ leaning", PURPLE, &winner.alignment_cost)] {
        if !costs.is_empty() {
            plot.line(
                name,
                color.into(),
                curve(trace.winner).zip(costs).map(|((step, volume), cost)| (step, volume + cost)),
            )?;
        }
    }
    let best = curve(trace.winner).min_by(|a, b| a.1.total_cmp(&b.1));
    let label =
        labelled(&format!("winner ({} start)", trace.starts[trace.winner].origin), best.map_or(0.0, |best| best.1));
    plot.line(&label, BLUE.stroke_width(3), curve(trace.winner))?;
    plot.dots(BLUE, best)?;
    plot.legend(SeriesLabelPosition::UpperRight)
}

fn draw_stages<B: DrawingBackend>(area: &Area<B>, fit: &Fit) -> Drawn<B> {
    let ends = fit.stages.iter().scan(0.0, |elapsed, stage| {
        *elapsed += stage.seconds * 1e3;
        Some((*elapsed, stage.volume))
    });
    let y = Axis::logarithmic("volume", fit.stages.iter().map(|stage| stage.volume).chain(fit.lower_bound));
    let x = Axis::linear("milliseconds", 0.0, 1.05 * ends.clone().last().map_or(1.0, |end| end.0));
    let mut plot = Plot::new(area, &format!("{}, {}", fit.kind, fit.method_label()), x, y)?;
    plot.line("", FAINT.stroke_width(2), ends.clone())?;
    for ((stage, end), color) in fit.stages.iter().zip(ends).zip([ORANGE, PURPLE, BLUE, GREEN, RED].into_iter().cycle())
    {
        plot.line(&labelled(&stage.name, stage.volume), color.stroke_width(4), [])?;
        plot.dots(color, [end])?;
    }
    fit.lower_bound.map_or(Ok(()), |bound| plot.level(&labelled("lower bound", bound), INK, bound))?;
    plot.legend(SeriesLabelPosition::UpperRight)
}
