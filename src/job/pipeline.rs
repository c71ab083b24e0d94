//! Scenes in, reports out: the one path that every job and every interface takes.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::Subject;
use super::copies::originals;
use crate::cover::cover_parts;
use crate::decompose::{DecomposeOptions, decompose_part, decompose_scene, tolerance_of};
use crate::descent::{Backend, costs};
use crate::fit::{FitOptions, fit_parts};
use crate::geom::cloud::{Cloud, Normalization};
use crate::mechanism::false_collisions;
use crate::read::{ReadOptions, load};
use crate::report::{Fit, Method, PartReport, Report, SolidReport};
use crate::scene::{Part, Scene};
use crate::shape::Floor;
use crate::{Control, Error, Result};

/// Files are read ahead only while those in hand are smaller than this together.
const BYTES_IN_FLIGHT: u64 = 256 << 20;
/// Files larger than this gain nothing from sharing a descent.
const BYTES_PER_BATCH: u64 = 1 << 20;

/// Something to do to every part. The options of [`fit`], [`compare`](crate::compare) and the rest are jobs.
pub trait Job: Serialize + Sync {
    /// Refuses options that are out of range.
    fn check(&self) -> Result<()>;

    /// How many small inputs to run together.
    fn batch_size(&self) -> usize {
        1
    }

    /// Does whatever needs no input, while the first is read.
    #[doc(hidden)]
    fn warm_up(&self) {}

    /// How many fits of each part it works on.
    #[doc(hidden)]
    fn tasks_per_part(&self) -> usize {
        1
    }

    #[doc(hidden)]
    fn results(&self, parts: &Parts, control: &Control) -> Result<Vec<Found>>;

    /// Adds what concerns a whole scene to its report.
    #[doc(hidden)]
    fn annotate(&self, _scene: &Scene, _report: &mut Report) {}

    /// One report for each scene. Their parts share threads and tensors.
    fn run(&self, scenes: &[&Scene], control: &Control) -> Result<Vec<Report>>
    where
        Self: Sized,
    {
        self.check()?;
        let parts: Vec<&Part> = scenes.iter().flat_map(|scene| &scene.parts).collect();
        scenes.iter().try_for_each(|scene| scene.check())?;
        control.plan(parts.len(), self.tasks_per_part());
        let cloud = |part: &&Part| match part.other_poses.vertices() {
            [] => Cloud::new(part.mesh.vertices()),
            others => Cloud::new(&[part.mesh.vertices(), others].concat()),
        };
        let clouds = parts.par_iter().map(cloud).collect();
        let parts = Parts { scenes, parts, clouds };
        let results = self.results(&parts, control)?;
        let mut reports = itertools::izip!(parts.parts, &parts.clouds, results)
            .map(|(part, cloud, found)| PartReport::new(part, cloud, found.solid, found.fits));
        let report = |scene: &&Scene| {
            let mut report = Report::new(scene, self, reports.by_ref().take(scene.parts.len()).collect());
            self.annotate(scene, &mut report);
            report
        };
        Ok(scenes.iter().map(report).collect())
    }
}

/// The parts of a batch of scenes, prepared.
pub struct Parts<'a> {
    pub(crate) parts: Vec<&'a Part>,
    pub(crate) clouds: Vec<Cloud>,
    scenes: &'a [&'a Scene],
}

/// What a job finds for one part.
pub struct Found {
    pub(crate) fits: Vec<Fit>,
    pub(crate) solid: Option<SolidReport>,
}

impl<'a> Parts<'a> {
    /// What each part stands on, in its frame, if the model is to be `upright`.
    fn floors(&self, upright: bool) -> Vec<Option<Floor>> {
        if !upright {
            return vec![None; self.parts.len()];
        }
        self.scenes.iter().flat_map(|scene| scene.floors()).map(Some).collect()
    }

    /// `work` on each part, in threads. It gets the part's units, and its sheets if the scene decides those.
    fn map<T: Send>(&self, work: impl Fn(&'a Part, Normalization, Option<&[bool]>) -> T + Sync) -> Vec<T> {
        self.map_indexed(|_, part, units, sheets| work(part, units, sheets))
    }

    /// As [`map`](Self::map), with each part's index.
    fn map_indexed<T: Send>(
        &self,
        work: impl Fn(usize, &'a Part, Normalization, Option<&[bool]>) -> T + Sync,
    ) -> Vec<T> {
        let sheets: Vec<_> = self.scenes.iter().flat_map(|scene| scene.sheets_of_skin()).collect();
        let parts = (&self.parts, &self.clouds, &sheets).into_par_iter().enumerate().with_max_len(1);
        parts.map(|(index, (part, cloud, sheets))| work(index, part, cloud.units, sheets.as_deref())).collect()
    }
}

fn found(fits: Vec<Vec<Fit>>, solids: Vec<Option<SolidReport>>) -> Vec<Found> {
    fits.into_iter().zip(solids).map(|(fits, solid)| Found { fits, solid }).collect()
}

impl Job for FitOptions {
    fn check(&self) -> Result<()> {
        FitOptions::check(self)
    }

    fn batch_size(&self) -> usize {
        if self.is_cover() { 1 } else { self.descent.backend.batch_size() }
    }

    fn tasks_per_part(&self) -> usize {
        itertools::iproduct!(self.methods(), self.kinds()).filter(|&(method, kind)| method.makes(kind)).count()
    }

    fn warm_up(&self) {
        if self.method.contains(&Method::Adam) && self.descent.backend == Backend::Flex {
            _ = self.descent(&Control::default()).inspect(costs::warm_up);
        }
    }

    fn results(&self, parts: &Parts, control: &Control) -> Result<Vec<Found>> {
        let floors = parts.floors(self.upright);
        if !self.is_cover() {
            let fits = fit_parts(&parts.parts, &parts.clouds, &floors, self, control)?;
            let weigh =
                |part: &Part, units, sheets: Option<&[bool]>| SolidReport::new(&part.body(units, sheets), units, None);
            let solids = if self.weigh { parts.map(weigh) } else { vec![None; fits.len()] };
            return Ok(found(fits, solids));
        }
        let subjects = parts.map_indexed(|index, part, units, sheets| {
            Subject::new(part, units, sheets, self.tolerance).standing_on(floors[index])
        });
        let cover = || {
            // A budget is shared within one scene.
            let mut fits = Vec::new();
            for scene in parts.scenes {
                let own = fits.len()..fits.len() + scene.parts.len();
                fits.extend(cover_parts(
                    &subjects[own.clone()],
                    &parts.clouds[own.clone()],
                    &floors[own],
                    self,
                    control,
                )?);
            }
            Result::<_>::Ok(fits)
        };
        let (fits, solids) = rayon::join(cover, || subjects.par_iter().map(Subject::report).collect::<Vec<_>>());
        let mut fits = fits?;
        for (fits, subject, solid) in itertools::izip!(&mut fits, &subjects, &solids) {
            // A sampled volume of the solid would differ from one cover to the next.
            if let Some(volume) = subject.weighed_volume(solid.as_ref()).filter(|&volume| volume > 0.0) {
                fits.iter_mut().for_each(|fit| fit.excess = fit.excess_volume.map(|excess| excess / volume));
            }
        }
        Ok(found(fits, solids))
    }

    fn annotate(&self, scene: &Scene, report: &mut Report) {
        let Some(robot) = &scene.robot else { return };
        if !self.is_cover() {
            return;
        }
        let parts =
            robot.links.iter().map(|link| scene.parts.iter().position(|part| part.name == link.name)).collect_vec();
        let meshes = parts.iter().map(|part| part.map(|part| &scene.parts[part].mesh)).collect_vec();
        for (index, kind) in self.kinds().into_iter().enumerate() {
            let shapes_of = |part: usize| report.parts[part].fits[index].shapes.clone();
            let shapes = parts.iter().map(|part| part.map(shapes_of).unwrap_or_default()).collect_vec();
            report.false_collisions.push(false_collisions(robot, kind, &meshes, &shapes));
        }
    }
}

impl Job for DecomposeOptions {
    fn check(&self) -> Result<()> {
        DecomposeOptions::check(self)
    }

    fn results<'a>(&self, parts: &Parts<'a>, control: &Control) -> Result<Vec<Found>> {
        let floors = parts.floors(self.upright);
        let subject = |index: usize, part: &'a Part, units, sheets: Option<&[bool]>| {
            Subject::new(part, units, sheets, Some(tolerance_of(&part.mesh, self))).standing_on(floors[index])
        };
        let found = |(fit, solid)| Found { fits: vec![fit], solid };
        let Some(budget) = self.budget else {
            let mut originals = originals(&parts.parts);
            for (index, original) in originals.iter_mut().enumerate() {
                if floors[index] != floors[*original] {
                    *original = index;
                }
            }
            let solve = |index: usize, part, units, sheets: Option<&[bool]>| {
                (originals[index] == index).then(|| decompose_part(&subject(index, part, units, sheets), self, control))
            };
            let solved = parts.map_indexed(solve).into_iter().map(Option::transpose).collect::<Result<Vec<_>>>()?;
            for _ in solved.iter().filter(|result| result.is_none()) {
                drop(control.task());
            }
            return Ok(originals.into_iter().filter_map(|original| solved[original].clone()).map(found).collect());
        };
        let subjects = parts.map_indexed(subject);
        let mut results = Vec::new();
        for scene in parts.scenes {
            let own = &subjects[results.len()..][..scene.parts.len()];
            results.extend(decompose_scene(own, budget, self, control)?.into_iter().map(found));
        }
        Ok(results)
    }

    fn annotate(&self, _scene: &Scene, report: &mut Report) {
        let is_past = |fit: &Fit| fit.protrusion > fit.tolerance.map(|tolerance| tolerance + fit.margin);
        let is_short = |part: &&PartReport| {
            part.fits.iter().any(|fit| fit.margin > 0.0 && fit.tolerance.is_some() && is_past(fit))
        };
        let names = report.parts.iter().filter(is_short).map(|part| &part.name).collect_vec();
        if !names.is_empty() && self.max_hulls.or(self.budget).is_none() {
            report.notes.push(format!(
                "with so few vertices, the margin adds more than itself at the corners of {}; raise `--max-vertices`",
                crate::text::some_of(&names)
            ));
        }
    }
}

/// Covers every part of a scene with convex hulls.
pub fn decompose(scene: &Scene, options: &DecomposeOptions) -> Result<Report> {
    run_one(options, scene)
}

pub(crate) fn run_one(job: &impl Job, scene: &Scene) -> Result<Report> {
    Ok(job.run(&[scene], &Control::default())?.remove(0))
}

/// Fits enclosing primitives to every part of a scene.
pub fn fit(scene: &Scene, options: &FitOptions) -> Result<Report> {
    run_one(options, scene)
}

/// Runs `job` on files, on all cores and in bounded memory, and gives `deliver` each result in the
/// order of `paths`. A file that fails does not stop the others; an error from `deliver` does.
pub fn run_files(
    paths: &[PathBuf],
    read: &ReadOptions,
    job: &impl Job,
    control: &Control,
    mut deliver: impl FnMut(&Path, Result<(Scene, Report)>) -> Result<()>,
) -> Result<()> {
    job.check().and(read.check())?;
    let threads = rayon::current_num_threads();
    let mut batches = batches(paths, job.batch_size()).peekable();
    // Waiting for results on one of the pool's own threads could leave none to produce them.
    let in_place = rayon::current_thread_index().is_some();
    rayon::in_place_scope_fifo(|scope| {
        scope.spawn_fifo(|_| job.warm_up());
        let (mut running, mut bytes) = (VecDeque::new(), 0);
        loop {
            let has_room = |&(_, size): &(_, u64)| {
                running.is_empty() || (running.len() < 3 * threads && bytes + size <= BYTES_IN_FLIGHT)
            };
            if let Some((batch, size)) = batches.next_if(has_room) {
                let (sender, receiver) = mpsc::channel();
                let work = move || _ = sender.send(run_batch(batch, read, job, control));
                if in_place {
                    work()
                } else {
                    scope.spawn_fifo(move |_| work())
                }
                running.push_back((batch, size, receiver));
                bytes += size;
                continue;
            }
            let Some((batch, size, receiver)) = running.pop_front() else { return Ok(()) };
            let results = receiver.recv().map_err(|_| Error::Cancelled)?;
            control.check()?;
            batch
                .iter()
                .zip(results)
                .try_for_each(|(path, result)| deliver(path, result))
                .inspect_err(|_| control.cancel())?;
            bytes -= size;
        }
    })
}

/// Runs of up to `most` small files, each with its size in bytes.
fn batches(mut paths: &[PathBuf], most: usize) -> impl Iterator<Item = (&[PathBuf], u64)> {
    std::iter::from_fn(move || {
        let (mut count, mut bytes) = (0, 0);
        while count < most.min(paths.len()) && bytes < BYTES_PER_BATCH * (most as u64).div_ceil(8) {
            bytes += paths[count].metadata().map_or(0, |metadata| metadata.len());
            count += 1;
        }
        Some((paths.split_off(..count).filter(|batch| !batch.is_empty())?, bytes))
    })
}

fn run_batch(paths: &[PathBuf], read: &ReadOptions, job: &impl Job, control: &Control) -> Vec<Result<(Scene, Report)>> {
    let scenes: Vec<Result<Scene>> = paths.par_iter().map(|path| load(path, read)).collect();
    let mut reports = job.run(&scenes.iter().flatten().collect::<Vec<_>>(), control).map(Vec::into_iter);
    let pair = |(scene, path): (Result<Scene>, &PathBuf)| {
        let scene = scene?;
        let report = reports.as_mut().map_err(|error| Error::read(path, error))?.next().ok_or(Error::Cancelled)?;
        Ok((scene, report))
    };
    scenes.into_iter().zip(paths).map(pair).collect()
}
