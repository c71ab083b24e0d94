use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::descent::{Descent, DescentOptions};
use crate::error::{require, require_count};
use crate::report::Method;
use crate::shape::{Kind, Primitive};
use crate::{Control, Error, Length, Result, limits};

/// What to fit, and how hard to try.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Fit", about = None))]
#[serde(default)]
pub struct FitOptions {
    /// The kinds of shape, with one fit for each
    #[cfg_attr(feature = "cli", arg(skip))]
    pub shape: Vec<Kind>,
    /// The kinds that a `mixed` cover chooses among
    #[cfg_attr(feature = "cli", arg(skip))]
    pub mix: Vec<Kind>,
    /// The methods, as a comma list; each fits the kinds that it can
    #[cfg_attr(feature = "cli", arg(long, value_delimiter = ',', ignore_case = true, default_values_t = Self::default().method))]
    pub method: Vec<Method>,
    /// Cover each part with at most this many shapes
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub count: Option<usize>,
    /// Cover each part with few shapes, no point of which is farther than this from it; a count wins
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    pub tolerance: Option<Length>,
    /// Share this many shapes among the parts of each input, where they help most
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub budget: Option<usize>,
    /// How long a cover is worked on, from 0.1 to 100: time grows about in proportion
    #[cfg_attr(feature = "cli", arg(long, value_name = "X", default_value_t = Self::default().effort))]
    pub effort: f64,
    /// Also measure covers with fewer shapes, for a chart of excess against count
    #[cfg_attr(feature = "cli", arg(skip))]
    pub curve: bool,
    /// Give Adam's own answer, sized to enclose: no polish, no proof
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_refine: bool,
    /// Stop when volume ≤ (1 + gap) × the proven lower bound; as 1% or 0.01
    #[cfg_attr(feature = "cli", arg(long, value_parser = parse_share, default_value_t = Self::default().gap))]
    #[serde(deserialize_with = "deserialize_share")]
    pub gap: f64,
    /// End a proof after this many cells, with the gap it has reached
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().max_cells))]
    pub max_cells: usize,
    /// Grow every shape by this length, as 0.005 or 2%; if negative, let the model stick out by up to that much
    #[cfg_attr(feature = "cli", arg(long, value_name = "T", allow_hyphen_values = true))]
    #[cfg_attr(feature = "cli", arg(default_value_t = Self::default().margin))]
    pub margin: Length,
    /// Stand the model on its lowest point: no box or cylinder reaches below that, and a single shape is upright
    #[cfg_attr(feature = "cli", arg(long))]
    pub upright: bool,
    /// Thin crowded vertices to this spacing before taking their covariance
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    pub min_spacing: Option<Length>,
    /// Report the volume, centre of mass and inertia of each part, as covers and hulls always do
    #[cfg_attr(feature = "cli", arg(long))]
    pub weigh: bool,
    /// Keep every step of every start in the report
    #[cfg_attr(feature = "cli", arg(long))]
    pub trace: bool,
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub descent: DescentOptions,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            shape: Kind::PRIMITIVES.into(),
            mix: Kind::PRIMITIVES.into(),
            method: vec![Method::Adam],
            count: None,
            tolerance: None,
            budget: None,
            effort: 1.0,
            curve: false,
            no_refine: false,
            gap: 0.01,
            max_cells: 1_000_000,
            margin: Length::Units(0.0),
            upright: false,
            min_spacing: None,
            weigh: false,
            trace: false,
            descent: DescentOptions::default(),
        }
    }
}

impl FitOptions {
    /// The defaults, for one kind of shape.
    pub fn of(kind: Kind) -> Self {
        Self { shape: vec![kind], ..Self::default() }
    }

    /// Refuses options that are out of range or contradict each other, and a backend that cannot run.
    pub fn check(&self) -> Result<()> {
        require(
            (limits::FINEST_GAP..=100.0).contains(&self.gap),
            "gap",
            self.gap,
            "a share of at least 1e-9, such as 1%",
        )?;
        require_count("max-cells", self.max_cells, limits::CELLS)?;
        self.margin.check_signed("margin")?;
        let is_mix = !self.mix.is_empty() && self.mix.iter().all(|kind| Kind::PRIMITIVES.contains(kind));
        require(is_mix, "mix", self.mix.iter().join("+"), "some of sphere, cylinder, capsule and box")?;
        self.min_spacing.map_or(Ok(()), |spacing| spacing.check("min-spacing", false))?;
        let kinds = self.shape.iter().join(",");
        require(!self.shape.contains(&Kind::Hull), "shape", &kinds, "primitives; `decompose` makes hulls")?;
        require(
            self.is_cover() || !self.shape.contains(&Kind::Mixed),
            "shape",
            &kinds,
            "a count or a tolerance with `mixed`",
        )?;
        self.count.map_or(Ok(()), |count| require_count("count", count, limits::SHAPES))?;
        self.budget.map_or(Ok(()), |budget| require_count("budget", budget, limits::BUDGET))?;
        self.tolerance.map_or(Ok(()), |tolerance| tolerance.check("tolerance", false))?;
        require((0.1..=100.0).contains(&self.effort), "effort", self.effort, "0.1 to 100")?;
        require(self.is_cover() || !self.curve, "curve", "set", "a count, a tolerance or a budget with it")?;
        let methods = self.method.iter().join(",");
        require(
            !self.is_cover() || self.methods() == [Method::Adam],
            "method",
            &methods,
            "adam, since only it makes covers",
        )?;
        require(!self.upright || self.methods() == [Method::Adam], "method", &methods, "adam, with `--upright`")?;
        require(
            !self.is_cover() || !self.no_refine,
            "no-refine",
            "set",
            "a single fit; a cover is always finished exactly",
        )?;
        require(!self.method.is_empty(), "method", "empty", "at least one")?;
        for method in &self.method {
            let applies = self.shape.iter().any(|&kind| method.makes(kind));
            require(applies, "method", method, format_args!("one that can fit a {kinds}"))?;
        }
        let traced = self.descent.starts.saturating_mul(self.descent.steps);
        let expected = format_args!("at most {} in a trace or a chart", limits::TRACED_STEPS);
        require(!self.trace || traced <= limits::TRACED_STEPS, "starts × steps", traced, expected)?;
        Descent::new(&self.descent).map(drop)
    }

    /// Whether a part may get several shapes.
    pub fn is_cover(&self) -> bool {
        self.count.is_some() || self.tolerance.is_some() || self.budget.is_some()
    }

    /// Sets `shape` and `mix` from a list as on the command line, such as `box,sphere+capsule`.
    pub fn set_shapes(&mut self, list: &str) -> Result<()> {
        let mut mixes = Vec::new();
        self.shape.clear();
        for item in list.split(',') {
            let kinds = Kind::parse_list(&item.replace('+', ","))?;
            if item.contains('+') {
                mixes.push(kinds.into_iter().sorted().dedup().collect_vec());
                self.shape.push(Kind::Mixed);
            } else {
                mixes.extend((kinds == [Kind::Mixed]).then(|| Kind::PRIMITIVES.to_vec()));
                self.shape.extend(kinds);
            }
        }
        require(mixes.iter().all_equal(), "shape", list, "one mixture at most")?;
        self.mix = mixes.pop().unwrap_or(Kind::PRIMITIVES.into());
        Ok(())
    }

    /// The primitives that a fit of `kind` may be made of.
    pub(crate) fn primitives_of(&self, kind: Kind) -> Vec<Primitive> {
        match Primitive::of(kind) {
            Some(primitive) => vec![primitive],
            None => Primitive::among(self.mix.iter().copied().sorted().dedup()),
        }
    }

    pub(crate) fn kinds(&self) -> Vec<Kind> {
        self.shape.iter().copied().unique().collect()
    }

    pub(crate) fn methods(&self) -> Vec<Method> {
        self.method.iter().copied().unique().collect()
    }

    pub(crate) fn descent(&self, control: &Control) -> Result<Descent> {
        let mut descent = Descent::new(&self.descent)?;
        (descent.trace, descent.control) = (self.trace, control.clone());
        Ok(descent)
    }
}

impl Kind {
    /// Reads a comma list of names in any letter case. `all` stands for the four primitives.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let parse = |name: &str| match name.trim().to_lowercase().as_str() {
            "all" => Ok(Self::PRIMITIVES.to_vec()),
            name => (serde_json::from_value(name.into()).map(|kind| vec![kind])).map_err(|_| {
                Error::option("shape", name, "sphere, cylinder, capsule, box, mixed, all, or some joined by +")
            }),
        };
        text.split(',').map(parse).flatten_ok().collect()
    }
}

#[cfg(feature = "cli")]
pub fn parse_share(text: &str) -> Result<f64> {
    Ok(text.parse::<Length>()?.on(1.0))
}

pub fn deserialize_share<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Length::deserialize(deserializer)?.on(1.0))
}
