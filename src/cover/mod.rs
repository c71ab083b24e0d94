//! Several primitives that together cover a solid.

mod around;
mod attempt;
mod budget;
mod certify;
mod draft;
mod exposure;
mod gauge;
mod grower;
mod history;
mod ladder;
mod layout;
mod loads;
mod mirror;
mod moves;
mod overhang;
mod part;
mod proven;
mod rules;
mod samples;
mod schedule;
mod stance;
mod structure;

use itertools::Itertools;
use rayon::prelude::*;

use crate::descent::Descent;
use crate::fit::{FitOptions, fit_clouds, margin};
use crate::geom::cloud::Cloud;
use crate::job::copies::{Copy, copies};
use crate::job::enclose::to_local;
use crate::job::{Subject, keep_primitives, spare_of};
use crate::report::Fit;
use crate::shape::{Floor, Kind, Primitive};
use crate::{Control, Result};
use part::{Coverer, Single, climb};
use rules::Rules;

/// Parts that climb together, unless a budget ties them all. It bounds the memory for their samples.
const PARTS_AT_ONCE: usize = 128;

/// One cover of each kind for each part of a scene. `floors` are in the parts' frames.
pub(crate) fn cover_parts(
    subjects: &[Subject],
    clouds: &[Cloud],
    floors: &[Option<Floor>],
    options: &FitOptions,
    control: &Control,
) -> Result<Vec<Vec<Fit>>> {
    let lengths = [options.tolerance, Some(options.margin)].into_iter().flatten().collect_vec();
    let copies = copies(&subjects.iter().map(|subject| subject.part).collect_vec(), floors, &lengths);
    let scene = Parts { subjects, clouds, floors, copies, options, descent: options.descent(control)? };
    let mut fits = vec![Vec::new(); subjects.len()];
    for kind in options.kinds() {
        fits.iter_mut().zip(scene.cover(kind)?).for_each(|(fits, fit)| fits.push(fit));
    }
    Ok(fits)
}

struct Parts<'a> {
    subjects: &'a [Subject<'a>],
    clouds: &'a [Cloud],
    floors: &'a [Option<Floor>],
    copies: Vec<Option<Copy>>,
    options: &'a FitOptions,
    descent: Descent,
}

impl Parts<'_> {
    fn cover(&self, kind: Kind) -> Result<Vec<Fit>> {
        let kinds = self.options.primitives_of(kind);
        let mut spare = self.options.budget.map_or(Ok(usize::MAX), |budget| spare_of(budget, self.subjects.len()))?;
        let mut fits = (0..self.subjects.len()).map(|part| self.kept(part, kind, &kinds, &mut spare)).collect_vec();
        let open = (0..fits.len()).filter(|&part| fits[part].is_none() && self.copies[part].is_none()).collect_vec();
        for _ in open.len()..fits.len() {
            drop(self.descent.control.task());
        }
        for parts in open.chunks(if self.options.budget.is_some() { usize::MAX } else { PARTS_AT_ONCE }) {
            for (&part, fit) in parts.iter().zip(self.solve(parts, kind, &kinds, spare)?) {
                fits[part] = Some(fit);
            }
        }
        for (part, copy) in self.copies.iter().enumerate() {
            if let Some(copy) = copy {
                fits[part] = fits[copy.original].as_ref().map(|fit| copy.fit(fit));
            }
        }
        Ok(fits.into_iter().flatten().collect())
    }

    /// A link keeps its own primitives if they suit, and while the count and the budget allow.
    fn kept(&self, part: usize, kind: Kind, kinds: &[Primitive], spare: &mut usize) -> Option<Fit> {
        let subject = &self.subjects[part];
        let most = self.options.count.unwrap_or(usize::MAX).min(spare.saturating_add(1));
        let allowed =
            Kind::PRIMITIVES.into_iter().filter(|&kind| Primitive::of(kind).is_some_and(|kind| kinds.contains(&kind)));
        let mut fit = keep_primitives(subject.part, &allowed.collect_vec()).filter(|fit| fit.shapes.len() <= most)?;
        *spare -= fit.shapes.len() - 1;
        let (before, margin) = (fit.volume, subject.local_length(self.options.margin) * subject.units.scale);
        fit.add_margin(margin, self.floors[part].as_ref());
        let excess = (fit.volume - before).max(0.0);
        // A box's corner moves by √3 margins.
        let protrusion = 3f64.sqrt() * margin.max(0.0);
        (fit.excess_volume, fit.excess) = (Some(excess), (before > 0.0).then(|| excess / before));
        Some(Fit { kind, upright: self.options.upright, protrusion: Some(protrusion), ..fit })
    }

    /// The proven single fits that the covers of `parts` start from.
    fn singles(&self, parts: &[usize], kinds: &[Primitive]) -> Result<Vec<Vec<Single>>> {
        let options = FitOptions { descent: self.options.descent.clone(), ..FitOptions::default() };
        let clouds = parts.iter().map(|&part| (&self.clouds[part], self.floors[part])).collect_vec();
        let fits = fit_clouds(&clouds, kinds, &options, &options.descent(&self.descent.control.unplanned())?)?;
        let of_part = |(&part, fits): (&usize, Vec<Fit>)| {
            let subject = &self.subjects[part];
            let room = -subject.local_length(self.options.margin);
            let single = |fit: Fit| {
                let mut shape = to_local(&fit.shapes[0], subject.units);
                if room > 0.0 {
                    shape = margin::within(&shape, &self.clouds[part], room);
                    subject.floor.inspect(|floor| floor.seat(&mut shape, 1.001 * room));
                }
                Single { shape, seconds: fit.seconds }
            };
            fits.into_iter().map(single).collect()
        };
        Ok(parts.iter().zip(fits).map(of_part).collect())
    }

    /// With a budget, `parts` share `spare` shapes beyond their first.
    fn solve(&self, parts: &[usize], kind: Kind, kinds: &[Primitive], spare: usize) -> Result<Vec<Fit>> {
        let rules = || parts.par_iter().map(|&part| Rules::new(&self.subjects[part], self.options)).collect::<Vec<_>>();
        let (singles, rules) = rayon::join(|| self.singles(parts, kinds), rules);
        let begin = |(rules, singles): (_, Vec<Single>)| Coverer::new(rules, kind, kinds, &singles, &self.descent);
        let mut coverers: Vec<Coverer> =
            rules.par_iter().zip(singles?).with_max_len(1).map(begin).collect::<Result<_>>()?;
        if self.options.budget.is_some() {
            let originals = self.copies.iter().flatten().counts_by(|copy| copy.original);
            let copies = parts.iter().map(|part| 1 + originals.get(part).unwrap_or(&0)).collect_vec();
            budget::share(&mut coverers, &copies, spare, part::most(self.options), &self.descent)?;
        }
        climb(&mut coverers, &self.descent)?;
        coverers.into_par_iter().with_max_len(1).map(Coverer::into_fit).collect()
    }
}
