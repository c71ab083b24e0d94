//! Descends a cost graph of your own, here the smallest enclosing ellipsoid: `cargo run --example ellipsoid`.
//!
//! The ellipsoid is ‖A(p − c)‖ ≤ r, with A upper triangular and det A = 1, so its volume is 4πr³/3.
//! The radius r is no parameter but the maximum over the points, so every step encloses them.

use std::f64::consts::PI;

use snugfit::descent::{Descent, Tensor};
use snugfit::{DescentOptions, Matrix, Point, Vector};

/// The centre, the logarithms of two of A's diagonal entries, and the three entries above them.
const PARAMETERS: usize = 8;

/// Maps parameters `[1, starts, PARAMETERS]` and coordinates `[1, 1, points]` to volumes `[1, starts, 1]`.
fn volume(parameters: Tensor<3>, coordinates: &[Tensor<3>; 3]) -> Tensor<3> {
    let at = |index: usize| parameters.clone().narrow(2, index, 1);
    let [x, y, z] = [0, 1, 2].map(|axis| coordinates[axis].clone() - at(axis));
    let u = x * at(3).exp() + y.clone() * at(5) + z.clone() * at(6);
    let v = y * at(4).exp() + z.clone() * at(7);
    let w = z / (at(3) + at(4)).exp();
    let squared_radius = (u.square() + v.square() + w.square()).max_dim(2);
    (squared_radius.clone() * squared_radius.sqrt()).mul_scalar(4.0 / 3.0 * PI)
}

fn main() -> snugfit::Result<()> {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut random = move || 2.0 * rng.f64() - 1.0;

    // A cube's smallest ellipsoid is the ball through its corners, and an affine map keeps it smallest.
    let map = Matrix::new(0.6, 0.2, 0.0, -0.1, 0.3, 0.1, 0.1, 0.0, 0.2);
    let exact = 4.0 / 3.0 * PI * 3f64.powf(1.5) * map.determinant();
    let corners = (0..8).map(|bits| Point::from_fn(|axis, _| f64::from(bits >> axis & 1) * 2.0 - 1.0));
    let inside = (0..56).map(|_| Point::from_fn(|_, _| random()));
    let points: Vec<Point> = corners.chain(inside).map(|p| map * p + Vector::new(0.1, -0.2, 0.05)).collect();

    let options = DescentOptions { starts: 8, steps: 400, learning_rate: 0.03, ..DescentOptions::default() };
    let descent = Descent::new(&options)?;
    let coordinates = [0, 1, 2].map(|axis| descent.tensor([1, 1, points.len()], points.iter().map(|p| p[axis])));
    let guesses = (0..options.starts * PARAMETERS).map(|_| 0.2 * random());
    let starts = descent.tensor([1, options.starts, PARAMETERS], guesses);
    let outcome = descent.minimize(starts, |parameters| volume(parameters, &coordinates))?;

    let found = outcome.runs[0].iter().map(|run| run.best.cost).fold(f64::INFINITY, f64::min);
    println!("volume {found:.4}, exactly {exact:.4}: {:.2}% above", 100.0 * (found / exact - 1.0));
    assert!((0.9999..1.01).contains(&(found / exact)), "the descent should end within 1% of the optimum");
    Ok(())
}
