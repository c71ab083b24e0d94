//! The jobs that make reports, and what can be done with a report.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::arguments::{Input, Keywords, Source};
use super::interruptible;
use super::target::PyTarget;
use crate::plot::{self, ImageFormat};
use crate::query::World;
use crate::text::to_json;
use crate::write::{self, ExportOptions, Guard};
use crate::{Job, ReadOptions, Report, Result, Scene, Target};

/// A report. A scene from arrays is kept for pictures; a file is read again when one is wanted.
#[pyclass(frozen, name = "Report", module = "snugfit._native")]
pub struct PyReport(Report, Option<Scene>);

fn run_job<J: Job + Default + DeserializeOwned>(
    py: Python<'_>,
    inputs: &[Input],
    mut keywords: Keywords,
) -> PyResult<Vec<PyReport>> {
    let (read, job): (ReadOptions, J) = (keywords.take()?, keywords.take()?);
    keywords.finish()?;
    let sources = inputs.iter().map(Source::new).collect::<PyResult<Vec<_>>>()?;
    let paths: Option<Vec<PathBuf>> =
        inputs.iter().map(|input| if let Input::Path(path) = input { Some(path.clone()) } else { None }).collect();
    interruptible(py, |control| {
        let mut reports = Vec::new();
        if let Some(paths) = paths {
            crate::run_files(&paths, &read, &job, control, |_, result| {
                result.map(|(_, report)| reports.push(PyReport(report, None)))
            })?;
            return Ok(reports);
        }
        let is_many = sources.len() > 1;
        let name = |index: usize| if is_many { format!("mesh_{index}") } else { "mesh".into() };
        let load = |(index, source): (usize, Source)| source.load(&name(index), &read);
        let scenes = sources.into_par_iter().enumerate().map(load).collect::<Result<Vec<_>>>()?;
        let found = job.run(&scenes.iter().collect::<Vec<_>>(), control)?;
        Ok(found.into_iter().zip(scenes).map(|(report, scene)| PyReport(report, Some(scene))).collect())
    })
}

#[pyfunction]
pub fn run(py: Python<'_>, job: &str, inputs: Vec<Input>, options: &str) -> PyResult<Vec<PyReport>> {
    let keywords = Keywords::parse(options)?;
    match job {
        "compare" => run_job::<crate::CompareOptions>(py, &inputs, keywords),
        "decompose" => run_job::<crate::DecomposeOptions>(py, &inputs, keywords),
        _ => run_job::<crate::FitOptions>(py, &inputs, keywords),
    }
}

impl PyReport {
    /// Runs `work` with the model, if that is wanted. Notes why it is missing, if it is.
    fn with_scene<T>(
        &self,
        is_wanted: bool,
        source: Option<&Path>,
        work: impl FnOnce(Option<&Scene>) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        let mut notes = Vec::new();
        let must_read = is_wanted && (self.1.is_none() || source.is_some());
        let reread = if must_read { self.0.find_source(source, |note| notes.push(note))? } else { None };
        Ok((work(reread.as_ref().or(self.1.as_ref()))?, notes))
    }
}

#[pymethods]
impl PyReport {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        Ok(Self(Report::from_json(json)?, None))
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Ok(Self(Report::load(path)?, None))
    }

    fn json(&self) -> String {
        self.0.to_json()
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes.iter().map(|note| format!("{}: {note}", self.0.source)).collect()
    }

    fn table(&self) -> String {
        self.0.to_string()
    }

    fn rows(&self, traces: bool) -> String {
        if traces { to_json(&self.0.trace_rows()) } else { to_json(&self.0.rows()) }
    }

    fn save(&self, py: Python<'_>, path: PathBuf, source: Option<PathBuf>, options: &str) -> PyResult<Vec<String>> {
        let mut keywords = Keywords::parse(options)?;
        let options: ExportOptions = keywords.take()?;
        keywords.finish()?;
        let uses_scene = options.uses_scene(options.format_of(&path)?, &self.0);
        let save = |scene: Option<&Scene>| write::save(&self.0, scene, &path, &options);
        let (notes, about_model) = py.detach(|| self.with_scene(uses_scene, source.as_deref(), save))?;
        Ok([about_model, notes].concat())
    }

    /// Draws the picture called `kind` in the format of `path`, and saves it there; with no path, as a PNG.
    fn draw<'py>(
        &self,
        py: Python<'py>,
        kind: &str,
        path: Option<PathBuf>,
        part: Option<&str>,
        source: Option<PathBuf>,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<String>)> {
        let format = path
            .as_deref()
            .map_or(Ok(ImageFormat::Png), if kind == "preview" { ImageFormat::require_png } else { ImageFormat::of })?;
        let draw = |scene: Option<&Scene>| {
            let picture = match kind {
                "preview" => plot::preview(&self.0, scene)?,
                "curve" => plot::curve(&self.0, format)?,
                _ => plot::convergence(&self.0, part, format)?,
            };
            path.iter().try_for_each(|path| Guard::of(&self.0, scene).save(path, &picture)).map(|()| picture)
        };
        let (picture, notes) = py.detach(|| self.with_scene(kind == "preview", source.as_deref(), draw))?;
        Ok((PyBytes::new(py, &picture), notes))
    }

    fn target(&self) -> PyTarget {
        PyTarget(Target::Shapes(World::new(&self.0)), None)
    }
}
