//! BFGS with a weak Wolfe line search, which also converges on functions with kinks
//! (Lewis and Overton, "Nonsmooth optimization via quasi-Newton methods", 2013).
//!
//! General-purpose solvers ask for the strong Wolfe condition, which cannot be met across a kink.

use nalgebra::{SMatrix, SVector};

const MOST_ITERATIONS: usize = 200;
const MOST_TRIALS: usize = 24;

/// A point near the origin where `function`, which gives a value and a gradient, is locally least.
///
/// Variables should be scaled so that a change of one is large. The search ends once 2N
/// iterations together have gained less than `tolerance`.
pub fn minimize<const N: usize>(
    tolerance: f64,
    function: impl Fn(&SVector<f64, N>) -> (f64, SVector<f64, N>),
) -> SVector<f64, N> {
    // Seeds often sit exactly on a kink, where the one gradient that is known need not lead downhill.
    let mut x = SVector::<f64, N>::from_fn(|k, _| 1e-3 * (1.0 + 2.4 * k as f64).sin());
    let (mut value, mut gradient) = function(&x);
    let mut inverse_hessian = SMatrix::<f64, N, N>::identity() * 0.01;
    let mut checkpoint = value;
    for iteration in 1..=MOST_ITERATIONS {
        let direction = -(inverse_hessian * gradient);
        let slope = gradient.dot(&direction);
        let (mut low, mut high, mut t) = (0.0, f64::INFINITY, 1.0);
        let mut accepted = None;
        for _ in 0..if slope < 0.0 { MOST_TRIALS } else { 0 } {
            let (new_value, new_gradient) = function(&(x + direction * t));
            if new_value < value + 1e-4 * t * slope {
                accepted = Some((direction * t, new_value, new_gradient));
                if new_gradient.dot(&direction) >= 0.5 * slope {
                    break;
                }
                low = t;
            } else {
                high = t;
            }
            t = if high.is_finite() { (low + high) / 2.0 } else { 2.0 * t };
        }
        let Some((step, new_value, new_gradient)) = accepted else { break };
        let change = new_gradient - gradient;
        let curvature = step.dot(&change);
        if curvature > 0.0 {
            let image = inverse_hessian * change;
            let weight = (1.0 + change.dot(&image) / curvature) / curvature;
            inverse_hessian +=
                step * step.transpose() * weight - (image * step.transpose() + step * image.transpose()) / curvature;
        }
        (x, value, gradient) = (x + step, new_value, new_gradient);
        if iteration % (2 * N) == 0 && std::mem::replace(&mut checkpoint, value) - value < tolerance {
            break;
        }
    }
    x
}
