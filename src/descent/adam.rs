//! The driver: Adam on many starts of many problems at once.

use std::time::Instant;

use burn::optim::{AdamConfig, Optimizer};
use burn::tensor::{Device, Tensor, TensorData};
use serde::{Deserialize, Serialize};

use super::Backend;
use crate::error::{require, require_count};
use crate::{Control, Error, Result, limits};

/// The rate falls geometrically to this share of its start. Costs are maxima over points, so Adam
/// circles a kink at a distance set by the rate.
const FINAL_RATE: f64 = 0.04;
/// Short memories suit a short run.
const MOMENTUM: f32 = 0.6;
const SQUARE_MOMENTUM: f32 = 0.9;
/// Thin parts have tiny volumes and gradients, which Adam's usual epsilon would drown.
const EPSILON: f32 = 1e-15;
/// Steps stay on the device until this many have piled up.
const STEPS_PER_READ: usize = 128;

/// How Adam runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Descent", about = None))]
#[serde(default)]
pub struct DescentOptions {
    /// Starting poses, descended as one batch: PCA seeds first, then spread directions
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().starts))]
    pub starts: usize,
    /// Adam steps
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().steps))]
    pub steps: usize,
    /// The first step's size, as a share of the part's radius; it decays to a 25th of that
    #[cfg_attr(feature = "cli", arg(long, value_name = "RATE", default_value_t = Self::default().learning_rate))]
    pub learning_rate: f64,
    /// Seeds the starts; on the CPU, the same seed gives the same shapes at any thread count
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = Self::default().seed))]
    pub seed: u64,
    /// Where burn runs
    #[cfg_attr(feature = "cli", arg(long, ignore_case = true, default_value_t = Self::default().backend))]
    pub backend: Backend,
}

impl Default for DescentOptions {
    fn default() -> Self {
        Self { starts: 12, steps: 24, learning_rate: 0.1, seed: 0, backend: Backend::Flex }
    }
}

/// One start at one step, before that step's update.
#[derive(Clone, Debug)]
pub struct Step {
    pub parameters: Vec<f64>,
    pub cost: f64,
    pub gradient_norm: f64,
}

/// What became of one start.
#[derive(Clone, Debug)]
pub struct Run {
    /// The step of least cost, which need not be the last.
    pub best: Step,
    /// Every step, the start included, if a trace was asked for.
    pub history: Vec<Step>,
}

/// What a descent found.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Indexed by problem, then by start.
    pub runs: Vec<Vec<Run>>,
    /// The learning rate of each step.
    pub learning_rates: Vec<f64>,
    /// Time from the beginning to each step. On a GPU this is when the step was queued.
    pub seconds: Vec<f64>,
}

/// Adam on a burn device. The caller supplies the starts, so the options `starts` and `seed` have no effect here.
#[derive(Clone, Debug)]
pub struct Descent {
    device: Device,
    options: DescentOptions,
    /// As a share of the first.
    final_rate: f64,
    /// Keep every step in [`Run::history`].
    pub trace: bool,
    /// Stops the descent from another thread.
    pub control: Control,
}

impl Descent {
    /// Checks the options and opens the backend.
    pub fn new(options: &DescentOptions) -> Result<Self> {
        require_count("starts", options.starts, limits::STARTS)?;
        require_count("steps", options.steps, limits::STEPS)?;
        let rate = options.learning_rate;
        require(rate > 0.0 && rate <= 10.0, "learning-rate", rate, "a number above 0 and at most 10")?;
        let device = options.backend.device()?;
        Ok(Self { device, options: options.clone(), final_rate: FINAL_RATE, trace: false, control: Control::default() })
    }

    /// The same descent for `steps` steps, with its learning rate multiplied by `factors` at the first and at the last.
    pub(crate) fn rescheduled(&self, steps: usize, [first, last]: [f64; 2]) -> Self {
        Self {
            options: DescentOptions { steps, learning_rate: self.options.learning_rate * first, ..self.options },
            final_rate: last / first,
            ..self.clone()
        }
    }

    pub(crate) fn options(&self) -> &DescentOptions {
        &self.options
    }

    /// A constant for a cost graph, from values in row-major order.
    ///
    /// # Panics
    /// If the number of values is not the product of `shape`.
    pub fn tensor(&self, shape: [usize; 3], values: impl IntoIterator<Item = f64>) -> Tensor<3> {
        let values: Vec<f32> = values.into_iter().map(|value| value as f32).collect();
        Tensor::from_data(TensorData::new(values, shape), &self.device)
    }

    /// Minimises `cost` from every start at once.
    ///
    /// `starts` has the shape `[problems, starts, parameters]`, and `cost` maps such a tensor to
    /// `[problems, starts, 1]`. Parameters should be of order one. A step whose cost is not finite
    /// never becomes the best.
    pub fn minimize(&self, starts: Tensor<3>, mut cost: impl FnMut(Tensor<3>) -> Tensor<3>) -> Result<Outcome> {
        let DescentOptions { steps, learning_rate, .. } = self.options;
        let adam = AdamConfig::new().with_beta_1(MOMENTUM).with_beta_2(SQUARE_MOMENTUM).with_epsilon(EPSILON).build();
        let began = Instant::now();
        let mut log = Log::new(starts.dims(), self.trace);
        let (mut parameters, mut state) = (starts.without_autodiff(), None);
        for step in 0..=steps {
            self.control.check()?;
            let variable = Tensor::from_inner(parameters.clone()).require_grad();
            let costs = cost(variable.clone());
            let gradient = (variable.grad_remove(&mut costs.backward()))
                .ok_or_else(|| Error::Invalid("the cost does not depend on the parameters".into()))?;
            let rate = learning_rate * self.final_rate.powf(step as f64 / steps as f64);
            log.record([parameters.clone(), costs.without_autodiff(), gradient.clone()], rate, began)?;
            (parameters, state) = adam.step(rate, parameters, gradient, state);
        }
        log.read_back()?;
        Ok(log.outcome)
    }
}

/// Collects steps on the device, and reads them back in bulk.
struct Log {
    dims: [usize; 3],
    trace: bool,
    /// Parameters, costs and gradients of the steps not yet read.
    pending: [Vec<Tensor<3>>; 3],
    outcome: Outcome,
}

impl Log {
    fn new(dims: [usize; 3], trace: bool) -> Self {
        Self { dims, trace, pending: Default::default(), outcome: Outcome::default() }
    }

    fn record(&mut self, tensors: [Tensor<3>; 3], rate: f64, began: Instant) -> Result<()> {
        if self.pending[0].len() == STEPS_PER_READ {
            self.read_back()?;
        }
        self.pending.iter_mut().zip(tensors).for_each(|(pending, tensor)| pending.push(tensor));
        self.outcome.learning_rates.push(rate);
        self.outcome.seconds.push(began.elapsed().as_secs_f64());
        Ok(())
    }

    fn read_back(&mut self) -> Result<()> {
        let [problems, starts, width] = self.dims;
        let [parameters, costs, gradients] =
            std::mem::take(&mut self.pending).map(|steps| values(Tensor::cat(steps, 0)));
        let (parameters, costs, gradients) = (parameters?, costs?, gradients?);
        if costs.len() * width != parameters.len() {
            return Err(Error::Invalid("the cost must have the shape [problems, starts, 1]".into()));
        }
        self.outcome.runs.resize(problems, Vec::new());
        for (row, &cost) in costs.iter().enumerate() {
            let (runs, start) = (&mut self.outcome.runs[row / starts % problems], row % starts);
            let widened = |values: &[f32]| {
                values[row * width..][..width].iter().map(|&value| f64::from(value)).collect::<Vec<_>>()
            };
            let step = || Step {
                parameters: widened(&parameters),
                cost: cost.into(),
                gradient_norm: gradients[row * width..][..width]
                    .iter()
                    .map(|&value| f64::from(value).powi(2))
                    .sum::<f64>()
                    .sqrt(),
            };
            match runs.get_mut(start) {
                None => runs.push(Run { best: step(), history: Vec::new() }),
                Some(run) if cost.is_finite() && (f64::from(cost) < run.best.cost || run.best.cost.is_nan()) => {
                    run.best = step()
                }
                Some(_) => {}
            }
            if self.trace {
                runs[start].history.push(step());
            }
        }
        Ok(())
    }
}

/// Reads a tensor back from its device.
pub(super) fn values(tensor: Tensor<3>) -> Result<Vec<f32>> {
    tensor.try_into_vec_as::<f32>().map_err(|error| Error::Backend(format!("the backend failed: {error}")))
}
