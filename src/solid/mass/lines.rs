//! The moments of an open mesh's inside, summed along lines.
//!
//! A line is cut where it meets a face, so thin walls are measured exactly along it. Each stretch between cuts is
//! inside or not as one point of it is, which errs only where the solid ends across a hole, and there without bias.

use itertools::Itertools;
use rayon::prelude::*;

use super::moments::Moments;
use crate::geom::pca::Principal;
use crate::geom::{Aabb, Matrix, Point, Vector, frame_around};
use crate::solid::Winding;
use crate::solid::line::{hits, stretch_in};

/// Parallel lines in one sweep.
const LINES: usize = 600;
/// Sweeps are added this many at a time, up to the most.
const SWEEPS: usize = 12;
const MOST_SWEEPS: usize = 1200;
/// The error at which to stop, and how many standard errors it is.
const AIM: f64 = 0.01;
const CONFIDENCE: f64 = 4.0;
/// The longest stretch, where the part's box is two long each way.
const LONGEST: f64 = 0.25;

/// The part's box, as the image of the cube from −1 to 1. Lines are even in the cube, so none is wasted on a rod or a plate.
struct Frame {
    center: Point,
    axes: Matrix,
}

/// With their error, as a share of them.
pub fn moments(winding: &Winding) -> (Moments, f64) {
    let vertices = winding.mesh().vertices();
    let axes = Principal::of_few(vertices).axes;
    let bounds = Aabb::around(vertices.iter().map(|vertex| axes.tr_mul(vertex)));
    let frame = Frame { center: axes * bounds.center(), axes: axes * Matrix::from_diagonal(&(bounds.extents() / 2.0)) };
    let mut sweeps: Vec<Moments> = Vec::new();
    loop {
        let next = sweeps.len()..sweeps.len() + SWEEPS;
        sweeps.par_extend(next.into_par_iter().map(|seed| sweep(winding, &frame, seed)));
        let mean = sweeps.iter().copied().sum::<Moments>().scaled((sweeps.len() as f64).recip());
        let error = CONFIDENCE * standard_error(&sweeps, &mean);
        if mean.volume <= 0.0 || sweeps.len() >= MOST_SWEEPS || error < AIM {
            return (mean, error);
        }
    }
}

/// The largest of the volume's and the moments' about each axis through the centre, as a share of it.
fn standard_error(sweeps: &[Moments], mean: &Moments) -> f64 {
    let center = mean.center();
    let measures = |sweep: &Moments| {
        let spread = sweep.second.diagonal() - 2.0 * center.component_mul(&sweep.first)
            + center.component_mul(&center) * sweep.volume;
        (Vector::repeat(spread.sum()) - spread).push(sweep.volume)
    };
    let expected = measures(mean);
    let squares: nalgebra::Vector4<f64> = sweeps
        .iter()
        .map(|sweep| (measures(sweep).component_div(&expected)).add_scalar(-1.0).map(|error| error * error))
        .sum();
    (squares.max() / (sweeps.len() * (sweeps.len() - 1)) as f64).sqrt()
}

/// An estimate from a lattice of lines in one random direction.
fn sweep(winding: &Winding, frame: &Frame, seed: usize) -> Moments {
    const GOLDEN: f64 = 0.618_033_988_749_894_9;
    let mut rng = fastrand::Rng::with_seed(seed as u64);
    // Near a diagonal, so that no wall along the box is seen edge on.
    let direction = Vector::from_fn(|_, _| (0.5 + rng.f64()) * if rng.bool() { 1.0 } else { -1.0 }).normalize();
    let across = frame_around(&direction);
    let half = Vector::from_fn(|k, _| across.column(k).abs().sum());
    let share = 4.0 * half.x * half.y / LINES as f64 * frame.axes.determinant().abs();
    let (shift, turn) = (rng.f64(), rng.f64());
    let cube = Aabb { min: Vector::repeat(-1.0), max: Vector::repeat(1.0) };
    let mut moments = Moments::default();
    for line in 0..LINES {
        let (u, v) = ((line as f64 + shift) / LINES as f64, (turn + GOLDEN * line as f64).fract());
        let start = across * Vector::new((2.0 * u - 1.0) * half.x, (2.0 * v - 1.0) * half.y, 0.0);
        let Some([enters, leaves]) = stretch_in(&cube, &start, &direction.map(f64::recip)) else { continue };
        let (origin, step) = (frame.center + frame.axes * start, frame.axes * direction);
        let cuts = [enters]
            .into_iter()
            .chain(hits(winding.tree(), |face| winding.mesh().corners(face), &origin, &step, [f64::MIN, f64::MAX]))
            .chain([leaves]);
        for (from, to) in cuts.tuple_windows().filter(|(from, to)| from < to) {
            let count = ((to - from) / LONGEST).ceil();
            let (length, phase) = ((to - from) / count, rng.f64());
            for index in 0..count as usize {
                let at = |share: f64| origin + step * (from + length * (index as f64 + share));
                if winding.contains(&at(phase)) {
                    moments += Moments::of_simplex(&[at(0.0), at(1.0)], share * length);
                }
            }
        }
    }
    moments
}
