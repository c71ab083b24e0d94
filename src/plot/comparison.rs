//! Methods against each other, over seeds and meshes.

use std::collections::BTreeMap;

use itertools::Itertools;
use plotters::prelude::{Color, DrawingBackend, RGBColor, SeriesLabelPosition};

use super::canvas::*;
use crate::{Kind, Report, Result};

const METHODS: [(&str, RGBColor); 5] =
    [("pca", ORANGE), ("pca-hull", PURPLE), ("adam-alone", BLUE), ("adam", INK), ("welzl", GREEN)];
/// In percent. Exact fits are drawn here, since the axis is logarithmic.
const LEAST_GAP: f64 = 1e-3;
const GAP: &str = "gap to the proven bound, %";

/// A gap in percent, and the milliseconds it took.
type Sample = (f64, f64);

#[derive(Default)]
struct Results {
    /// By method: one sample for each part and seed.
    finals: BTreeMap<&'static str, Vec<Sample>>,
    /// By seed, then part: the best sample so far at each step of Adam.
    curves: BTreeMap<Option<u64>, Vec<Vec<Sample>>>,
}

/// Collects the reports of [`compare`](crate::compare), keeping only what its charts need.
#[derive(Default)]
pub struct Comparison {
    kinds: BTreeMap<Kind, Results>,
    parts: usize,
}

impl Comparison {
    /// Parts with no volume have no gap, and are left out.
    pub fn add(&mut self, report: &Report) {
        self.parts += report.parts.len();
        for (part, fit) in report.parts.iter().flat_map(|part| part.fits.iter().map(move |fit| (part, fit))) {
            let sample =
                |volume, seconds: f64| Some(((100.0 * part.gap(fit.kind, volume)?).max(LEAST_GAP), 1e3 * seconds));
            let Some(last) = sample(fit.volume, fit.seconds) else { continue };
            let results = self.kinds.entry(fit.kind).or_default();
            results.finals.entry(fit.method_label()).or_default().push(last);
            if let Some(trace) = &fit.trace {
                let (mut best, before) = (f64::INFINITY, fit.seconds - trace.seconds.last().unwrap_or(&0.0));
                let curve = trace.seconds.iter().enumerate().filter_map(|(step, seconds)| {
                    best = trace.starts.iter().map(|start| start.volume[step]).fold(best, f64::min);
                    sample(best, before.max(0.0) + seconds)
                });
                results.curves.entry(fit.seed).or_default().push(curve.collect());
            }
        }
    }

    /// For each kind of shape: the gap against steps and against time, as the median over parts with
    /// a band from the best seed to the worst, and its distribution over parts.
    pub fn chart(&self, format: ImageFormat) -> Result<Vec<u8>> {
        self.render(format)
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let sorted: Vec<f64> = values.sorted_by(f64::total_cmp).collect();
    sorted.get(sorted.len() / 2).copied().unwrap_or(f64::NAN)
}

fn median_sample<'a>(samples: impl Iterator<Item = &'a Sample> + Clone) -> Sample {
    (median(samples.clone().map(|sample| sample.0)), median(samples.map(|sample| sample.1)))
}

impl Figure for Comparison {
    fn title(&self) -> String {
        format!("Methods on {} part{}", self.parts, if self.parts == 1 { "" } else { "s" })
    }

    fn grid(&self) -> (usize, usize) {
        (self.kinds.len().max(1), 3)
    }

    fn panel_size(&self) -> (u32, u32) {
        (500, 320)
    }

    fn draw_panel<B: DrawingBackend>(&self, index: usize, area: &Area<B>) -> Drawn<B> {
        let Some((kind, results)) = self.kinds.iter().nth(index / 3) else { return Ok(()) };
        let methods = METHODS.iter().filter_map(|&(name, color)| Some((name, color, results.finals.get(name)?)));
        if index % 3 == 2 {
            let x = Axis::logarithmic(GAP, results.finals.values().flatten().map(|sample| sample.0));
            let mut plot = Plot::new(
                area,
                &format!("{kind}: distribution"),
                x,
                Axis::linear("runs within that gap, %", 0.0, 102.0),
            )?;
            for (name, color, samples) in methods {
                let share = |count: usize| 100.0 * count as f64 / samples.len() as f64;
                let gaps = samples.iter().map(|sample| sample.0).sorted_by(f64::total_cmp).enumerate();
                plot.line(
                    name,
                    color.stroke_width(2),
                    gaps.flat_map(|(rank, gap)| [(gap, share(rank)), (gap, share(rank + 1))]),
                )?;
            }
            return plot.legend(SeriesLabelPosition::LowerRight);
        }

        let steps = results.curves.values().flatten().map(Vec::len).min().unwrap_or(0);
        let by_seed = |step: usize| {
            results.curves.values().map(move |curves| median_sample(curves.iter().map(|curve| &curve[step])))
        };
        let by_steps = index.is_multiple_of(3);
        let at = |step: usize| if by_steps { step as f64 } else { median(by_seed(step).map(|sample| sample.1)) };
        let gaps = |step: usize| by_seed(step).map(|sample| sample.0);
        let finals: Vec<_> =
            methods.map(|(name, color, samples)| (name, color, median_sample(samples.iter()))).collect();
        let y = Axis::logarithmic(GAP, (0..steps).flat_map(gaps).chain(finals.iter().map(|(_, _, sample)| sample.0)));
        let (x, caption) = if by_steps {
            (Axis::linear("Adam step", 0.0, steps as f64 - 1.0), "by step")
        } else {
            (
                Axis::logarithmic(
                    "milliseconds",
                    (0..steps).map(at).chain(finals.iter().map(|(_, _, sample)| sample.1)),
                ),
                "by time",
            )
        };
        let mut plot = Plot::new(area, &format!("{kind}: {caption}"), x, y)?;
        let best = (0..steps).map(|step| (at(step), gaps(step).fold(f64::INFINITY, f64::min)));
        plot.band(BLUE, best.chain((0..steps).rev().map(|step| (at(step), gaps(step).fold(0.0, f64::max)))))?;
        plot.line("", BLUE.stroke_width(2), (0..steps).map(|step| (at(step), median(gaps(step)))))?;
        for (name, color, (gap, milliseconds)) in finals {
            match (by_steps, name) {
                (true, "adam-alone") => {}
                (true, _) => plot.level("", color, gap)?,
                (false, _) => plot.dots(color, [(milliseconds, gap)])?,
            }
        }
        Ok(())
    }
}
