//! One enclosing primitive for a set of points: seeds, Adam, polish, proof and final sizing.

mod adam;
mod baselines;
pub(crate) mod bfgs;
mod enclose;
mod flat;
mod landscape;
mod options;
pub(crate) mod polish;
mod proof;
mod result;
mod seeds;

use std::time::Instant;

use rayon::prelude::*;

pub(crate) use baselines::pca_shape;
pub(crate) use enclose::to_file;
pub use landscape::Landscape;
pub(crate) use options::deserialize_share;
#[cfg(feature = "cli")]
pub(crate) use options::parse_share;
pub use options::{FitOptions, Method};
pub use result::{Fit, Proof, Stage, StartTrace, Stop, Trace};

use crate::descent::Descent;
use crate::geom::cloud::Cloud;
use crate::{Control, Result};

/// Every fit that `options` asks for, for each cloud: by kind, then by method.
pub(crate) fn fit_clouds(clouds: &[&Cloud], options: &FitOptions, control: &Control) -> Result<Vec<Vec<Fit>>> {
    let descent = options.descent(control)?;
    let mut fits: Vec<Vec<Fit>> = vec![Vec::new(); clouds.len()];
    for method in options.methods() {
        let found = by_method(clouds, method, options, &descent)?;
        fits.iter_mut().zip(found).for_each(|(fits, found)| fits.extend(found));
    }
    let kinds = options.kinds();
    for (fits, cloud) in fits.iter_mut().zip(clouds) {
        fits.sort_by_key(|fit| kinds.iter().position(|&kind| kind == fit.kind));
        fits.iter_mut().for_each(|fit| fit.add_margin(options.margin.on(cloud.bounds.size())));
    }
    Ok(fits)
}

fn by_method(clouds: &[&Cloud], method: Method, options: &FitOptions, descent: &Descent) -> Result<Vec<Vec<Fit>>> {
    let kinds: Vec<_> = options.kinds().into_iter().filter(|&kind| method.makes(kind)).collect();
    descent.control.plan(clouds.len() * kinds.len());
    if kinds.is_empty() {
        return Ok(Vec::new());
    }
    if method == Method::Adam {
        return adam::fit(clouds, &kinds, options, descent);
    }
    let fit_one = |cloud: &&Cloud| {
        descent.control.check()?;
        let fits = baselines::fit(cloud, method, &kinds, options);
        descent.control.advance(kinds.len());
        Ok(fits)
    };
    clouds.par_iter().map(fit_one).collect()
}

/// The value of `work`, and the seconds it took.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let began = Instant::now();
    (work(), began.elapsed().as_secs_f64())
}
