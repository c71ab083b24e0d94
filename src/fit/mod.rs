//! One enclosing primitive for a set of points: seeds, Adam, polish, proof and final sizing.

mod adam;
mod align;
pub(crate) mod along;
mod analytic;
mod baselines;
mod bfgs;
mod flat;
#[cfg(feature = "plot")]
mod landscape;
pub(crate) mod margin;
mod options;
pub(crate) mod polish;
mod proof;
mod seeds;

use rayon::prelude::*;

pub(crate) use adam::fit_clouds;
pub(crate) use analytic::{capsule_on_line, welzl};
#[cfg(feature = "plot")]
pub(crate) use landscape::Landscape;
pub use options::FitOptions;
pub(crate) use options::deserialize_share;
#[cfg(feature = "cli")]
pub(crate) use options::parse_share;

use crate::geom::cloud::Cloud;
use crate::job::keep_primitives;
use crate::report::{Fit, Method};
use crate::scene::Part;
use crate::shape::{Floor, Primitive};
use crate::{Control, Result};

/// Every fit that `options` asks for, for each part and its cloud: by kind, then by method.
pub(crate) fn fit_parts(
    parts: &[&Part],
    clouds: &[Cloud],
    floors: &[Option<Floor>],
    options: &FitOptions,
    control: &Control,
) -> Result<Vec<Vec<Fit>>> {
    let (descent, kinds) = (options.descent(control)?, options.kinds());
    let mut fits: Vec<Vec<Fit>> = vec![Vec::new(); clouds.len()];
    for method in options.methods() {
        let kinds = Primitive::among(kinds.iter().copied().filter(|&kind| method.makes(kind)));
        let baseline = |(cloud, part): (&Cloud, &&Part)| {
            control.check()?;
            let _tasks: Vec<_> = kinds.iter().map(|_| control.task()).collect();
            Ok(baselines::fit(cloud, part.bone_axis, method, &kinds, options))
        };
        let found = match method {
            Method::Adam => {
                fit_clouds(&clouds.iter().zip(floors.iter().copied()).collect::<Vec<_>>(), &kinds, options, &descent)?
            }
            _ => clouds.par_iter().zip(parts).map(baseline).collect::<Result<_>>()?,
        };
        fits.iter_mut().zip(found).for_each(|(fits, found)| fits.extend(found));
    }
    for (fits, cloud, part, floor) in itertools::izip!(&mut fits, clouds, parts, floors) {
        if let Some(kept) = keep_primitives(part, &kinds).filter(|_| options.method.contains(&Method::Adam)) {
            fits.retain(|fit| fit.method != Method::Adam || fit.kind != kept.kind);
            fits.push(kept);
        }
        fits.sort_by_key(|fit| kinds.iter().position(|&kind| kind == fit.kind).unwrap_or(kinds.len()));
        for fit in fits {
            fit.upright = floor.is_some();
            margin::apply(fit, options.margin.on(cloud.bounds.size()), cloud, floor.as_ref());
        }
    }
    Ok(fits)
}
