//! Every method side by side.

use serde::{Deserialize, Serialize};

use super::pipeline::{Found, Job, Parts, run_one};
use crate::error::require_count;
use crate::fit::{FitOptions, deserialize_share};
use crate::report::{Fit, Method};
use crate::{Control, DescentOptions, Kind, Length, Report, Result, Scene};

/// What to compare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Compare", about = None))]
#[serde(default)]
pub struct CompareOptions {
    /// The kinds of shape: sphere, cylinder, capsule, box, a comma list or all
    #[cfg_attr(feature = "cli", arg(long, value_name = "KINDS", default_value = "all", value_parser = Kind::parse_list))]
    pub shape: std::vec::Vec<Kind>,
    /// Run Adam with this many seeds, counting up from the first
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().seeds))]
    pub seeds: usize,
    /// Prove the refined fit to this gap; the bound that all methods are measured against is as close
    #[cfg_attr(feature = "cli", arg(long, value_parser = crate::fit::parse_share, default_value_t = Self::default().gap))]
    #[serde(deserialize_with = "deserialize_share")]
    pub gap: f64,
    /// Thin crowded vertices to this spacing before taking their covariance
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    pub min_spacing: Option<Length>,
    /// Keep every step of Adam alone in the report
    #[cfg_attr(feature = "cli", arg(long))]
    pub trace: bool,
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub descent: DescentOptions,
}

impl Default for CompareOptions {
    fn default() -> Self {
        let FitOptions { shape, gap, min_spacing, trace, descent, .. } = FitOptions::default();
        Self { shape, seeds: 1, gap, min_spacing, trace, descent }
    }
}

impl CompareOptions {
    /// One run for each method and seed, so that each is timed on its own.
    fn runs(&self) -> Vec<FitOptions> {
        let Self { shape, gap, min_spacing, descent, .. } = self.clone();
        let base = FitOptions { shape, gap, min_spacing, descent, ..FitOptions::default() };
        let baseline = |method| FitOptions { method: vec![method], ..base.clone() };
        let adam = |(no_refine, offset): (bool, usize)| {
            let descent =
                DescentOptions { seed: self.descent.seed.wrapping_add(offset as u64), ..self.descent.clone() };
            FitOptions { no_refine, trace: self.trace && no_refine, descent, ..base.clone() }
        };
        let adam_runs = itertools::iproduct!([true, false], 0..self.seeds).map(adam);
        let welzl = self.shape.contains(&Kind::Sphere).then(|| baseline(Method::Welzl));
        [Method::Pca, Method::PcaHull].map(baseline).into_iter().chain(adam_runs).chain(welzl).collect()
    }
}

impl Job for CompareOptions {
    fn check(&self) -> Result<()> {
        require_count("seeds", self.seeds, crate::limits::SEEDS)?;
        self.runs().iter().try_for_each(FitOptions::check)
    }

    fn tasks_per_part(&self) -> usize {
        self.runs().iter().map(Job::tasks_per_part).sum()
    }

    fn results(&self, parts: &Parts, control: &Control) -> Result<Vec<Found>> {
        let mut fits = vec![Vec::new(); parts.parts.len()];
        // The first descent pays for warming up, which would count against whichever method came first.
        FitOptions {
            shape: self.shape.clone(),
            no_refine: true,
            descent: DescentOptions { steps: 1, ..self.descent.clone() },
            ..FitOptions::default()
        }
        .results(parts, &control.unplanned())?;
        for run in self.runs() {
            fits.iter_mut().zip(run.results(parts, control)?).for_each(|(fits, found)| fits.extend(found.fits));
        }
        for fits in &mut fits {
            fits.retain(|fit| fit.kind != Kind::Mixed);
            fits.sort_by_key(|fit: &Fit| self.shape.iter().position(|&kind| kind == fit.kind));
        }
        Ok(fits.into_iter().map(|fits| Found { fits, solid: None }).collect())
    }
}

/// Runs PCA from both covariances, Adam alone, the refined fit and Welzl on every part of a scene.
pub fn compare(scene: &Scene, options: &CompareOptions) -> Result<Report> {
    run_one(options, scene)
}
