//! Reports as flat records, for data frames.

use serde::Serialize;

use crate::{Fit, Kind, PartReport, Report};

/// One fit, or one input that failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    pub source: String,
    pub part: Option<String>,
    pub shape: Option<Kind>,
    /// See [`Fit::method_label`].
    pub method: Option<&'static str>,
    pub seed: Option<u64>,
    /// How many shapes the fit has.
    pub count: Option<usize>,
    pub volume: Option<f64>,
    /// The best lower bound that any fit of the part proved for this kind of shape.
    pub bound: Option<f64>,
    /// Volume ÷ bound − 1.
    pub gap: Option<f64>,
    pub encloses: Option<bool>,
    pub seconds: Option<f64>,
    /// `ok`, `budget` if a proof ran out of cells, or `error`.
    pub status: &'static str,
    pub error: Option<String>,
    /// The options in force, as JSON text.
    pub settings: String,
}

impl Row {
    /// The row of an input that failed under `settings`.
    #[cfg(feature = "cli")]
    pub(crate) fn failure(source: &str, error: &crate::Error, settings: &impl Serialize) -> Self {
        let settings = crate::text::to_json(settings);
        Self { source: source.into(), status: "error", error: Some(error.to_string()), settings, ..Self::default() }
    }
}

/// One step of one start of a traced fit. [`StartTrace`](crate::StartTrace) explains the fields.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TraceRow {
    pub source: String,
    pub part: String,
    pub shape: Kind,
    pub seed: Option<u64>,
    pub start: usize,
    pub origin: String,
    pub winner: bool,
    pub step: usize,
    pub seconds: f64,
    pub learning_rate: f64,
    pub cost: f64,
    pub volume: f64,
    pub gap: Option<f64>,
    pub gradient_norm: f64,
}

impl PartReport {
    /// The best lower bound that any fit proved for one shape of this kind.
    pub fn bound(&self, kind: Kind) -> Option<f64> {
        self.fits.iter().filter(|fit| fit.kind == kind).filter_map(|fit| fit.lower_bound).reduce(f64::max)
    }

    /// How far `volume` is above [`bound`](Self::bound), as a share.
    pub fn gap(&self, kind: Kind, volume: f64) -> Option<f64> {
        Some(volume / self.bound(kind)? - 1.0).filter(|gap| gap.is_finite())
    }
}

impl Report {
    fn all_fits(&self) -> impl Iterator<Item = (&PartReport, &Fit)> {
        self.parts.iter().flat_map(|part| part.fits.iter().map(move |fit| (part, fit)))
    }

    /// One row for each fit.
    pub fn rows(&self) -> Vec<Row> {
        let settings = crate::text::to_json(&self.settings);
        let row = |(part, fit): (&PartReport, &Fit)| Row {
            source: self.source.clone(),
            part: Some(part.name.clone()),
            shape: Some(fit.kind),
            method: Some(fit.method_label()),
            seed: fit.seed,
            count: Some(fit.shapes.len()),
            volume: Some(fit.volume),
            bound: part.bound(fit.kind),
            gap: part.gap(fit.kind, fit.volume_before_margin()),
            encloses: Some(fit.encloses),
            seconds: Some(fit.seconds),
            status: if fit.proof.is_some_and(|proof| proof.stop == crate::Stop::Budget) { "budget" } else { "ok" },
            error: None,
            settings: settings.clone(),
        };
        self.all_fits().map(row).collect()
    }

    /// One row for each step of each start of each traced fit.
    pub fn trace_rows(&self) -> Vec<TraceRow> {
        let mut rows = Vec::new();
        for (part, fit, trace) in self.all_fits().filter_map(|(part, fit)| Some((part, fit, fit.trace.as_ref()?))) {
            for ((start, history), step) in
                itertools::iproduct!(trace.starts.iter().enumerate(), 0..trace.seconds.len())
            {
                rows.push(TraceRow {
                    source: self.source.clone(),
                    part: part.name.clone(),
                    shape: fit.kind,
                    seed: fit.seed,
                    start,
                    origin: history.origin.clone(),
                    winner: start == trace.winner,
                    step,
                    seconds: trace.seconds[step],
                    learning_rate: trace.learning_rate[step],
                    cost: history.cost[step],
                    volume: history.volume[step],
                    gap: part.gap(fit.kind, history.volume[step]),
                    gradient_norm: history.gradient_norm[step],
                });
            }
        }
        rows
    }
}
