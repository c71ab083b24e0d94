//! The extension module behind the Python package. Options and results cross as JSON, so that the
//! library's own names, defaults and checks are the only ones.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::plot::{self, ImageFormat};
use crate::query::{Ray, World};
use crate::text::{to_json, to_settings};
use crate::write::{self, ExportOptions, GridFormat, Guard};
use crate::{
    Answer, Control, Error, Field, Job, Kind, Mesh, Point, Pose, Probe, ReadOptions, Report, Result, Scene, Shape,
    Target,
};

pyo3::create_exception!(
    snugfit,
    ReadError,
    PyValueError,
    "A file cannot be read, or does not hold what its format promises."
);
pyo3::create_exception!(
    snugfit,
    BackendError,
    pyo3::exceptions::PyRuntimeError,
    "The backend is not built in, or has no device."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Read { path, .. } if !path.exists() => pyo3::exceptions::PyFileNotFoundError::new_err(message),
            Error::Read { .. } => ReadError::new_err(message),
            Error::Write { .. } => PyOSError::new_err(message),
            Error::Backend(_) => BackendError::new_err(message),
            Error::Cancelled => PyKeyboardInterrupt::new_err(message),
            Error::Invalid(_) | Error::BadOption { .. } => PyValueError::new_err(message),
        }
    }
}

/// Runs `work` without the GIL, and cancels it if Python gets a signal such as Ctrl-C.
fn interruptible<T: Send>(py: Python<'_>, work: impl FnOnce(&Control) -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| {
        let (control, (sender, receiver)) = (Control::default(), mpsc::channel());
        rayon::in_place_scope(|scope| {
            let control = &control;
            scope.spawn(move |_| _ = sender.send(work(control)));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| control.cancel())?
                    }
                    finished => return Ok(finished.unwrap_or(Err(Error::Cancelled))?),
                }
            }
        })
    })
}

/// Keyword arguments that have yet to be claimed.
struct Keywords(Map<String, Value>);

impl Keywords {
    fn parse(json: &str) -> PyResult<Self> {
        serde_json::from_str(json).map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// Claims those that `T` has. A list may be given as comma-separated text, as on the command line.
    fn take<T: Default + Serialize + DeserializeOwned>(&mut self) -> PyResult<T> {
        let mut options = to_settings(&T::default());
        for (name, default) in options.clone() {
            let value = match self.0.remove(&name) {
                None | Some(Value::Null) => continue,
                Some(Value::String(text)) if name == "shape" => serde_json::json!(Kind::parse_list(&text)?),
                Some(Value::String(text)) if default.is_array() => text.split(',').map(str::trim).collect(),
                Some(value) => value,
            };
            options.insert(name.clone(), value);
            serde_json::from_value::<T>(options.clone().into())
                .map_err(|error| PyValueError::new_err(format!("`{name}`: {error}")))?;
        }
        serde_json::from_value(options.into()).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn finish(self) -> PyResult<()> {
        self.0
            .keys()
            .next()
            .map_or(Ok(()), |name| Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))))
    }
}

#[derive(FromPyObject)]
enum Input<'py> {
    /// Coordinates and corner indices, flattened.
    Arrays(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, u32>),
    Path(PathBuf),
}

enum Source {
    Arrays(Vec<Point>, Vec<[u32; 3]>),
    Path(PathBuf),
}

fn points(coordinates: &PyReadonlyArray1<f64>) -> PyResult<Vec<Point>> {
    Ok(coordinates.as_slice()?.as_chunks().0.iter().map(|&xyz| xyz.into()).collect())
}

impl Source {
    fn new(input: &Input) -> PyResult<Self> {
        Ok(match input {
            Input::Arrays(vertices, corners) => {
                Self::Arrays(points(vertices)?, corners.as_slice()?.as_chunks().0.into())
            }
            Input::Path(path) => Self::Path(path.clone()),
        })
    }

    /// Arrays are called `name`.
    fn load(self, name: &str, options: &ReadOptions) -> Result<Scene> {
        match self {
            Self::Path(path) => crate::load(path, options),
            Self::Arrays(vertices, triangles) => {
                let mesh =
                    Mesh::new(vertices, triangles).map_err(|error| Error::Invalid(format!("{name}: {error}")))?;
                crate::read::load_mesh(name, mesh, options)
            }
        }
    }
}

/// A report. A scene from arrays is kept for pictures; a file is read again when one is wanted.
#[pyclass(frozen, name = "Report", module = "snugfit._native")]
struct PyReport(Report, Option<Scene>);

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
fn run(py: Python<'_>, job: &str, inputs: Vec<Input>, options: &str) -> PyResult<Vec<PyReport>> {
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
        let uses_scene = options.format_of(&path)?.uses_scene(&self.0);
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

/// Shapes or grids to ask probes of. Grids from a file remember its up axis and inputs.
#[pyclass(frozen, name = "Target", module = "snugfit._native")]
struct PyTarget(Target, Option<(crate::Up, Vec<PathBuf>)>);

type Floats<'py, T> = Bound<'py, PyArray1<T>>;
type GridArrays<'py> = (String, Floats<'py, f32>, Floats<'py, f32>);

#[pyfunction]
fn bake(py: Python<'_>, input: Input, options: &str) -> PyResult<PyTarget> {
    let (mut keywords, source) = (Keywords::parse(options)?, Source::new(&input)?);
    let (read, options): (ReadOptions, crate::SdfOptions) = (keywords.take()?, keywords.take()?);
    keywords.finish()?;
    interruptible(py, |control| {
        let scene = source.load("mesh", &read)?;
        Ok(PyTarget(Target::Grids(crate::sdf::bake(&scene, &options, control)?), Some((scene.up, scene.files))))
    })
}

impl PyTarget {
    fn field(&self) -> Result<&Field> {
        if let Target::Grids(field) = &self.0 {
            Ok(field)
        } else {
            Err(Error::Invalid("these are shapes, not grids".into()))
        }
    }

    fn guard(&self) -> Guard {
        let mut guard = Guard::default();
        guard.protect(self.1.iter().flat_map(|(_, files)| files));
        guard
    }
}

#[pymethods]
impl PyTarget {
    #[new]
    fn new(npz: &[u8]) -> PyResult<Self> {
        Ok(Self(Target::Grids(Field::from_npz(npz, "")?), None))
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Ok(Self(Target::Grids(Field::load(path)?), None))
    }

    fn posed(&self, poses: BTreeMap<String, [[f64; 4]; 4]>) -> PyResult<Self> {
        let mut target = self.0.clone();
        let poses = poses.iter().map(|(name, rows)| Ok((name.as_str(), Pose::try_from(*rows)?)));
        target.set_poses(poses.collect::<Result<Vec<_>>>()?)?;
        Ok(Self(target, self.1.clone()))
    }

    fn answer(&self, probe: &str) -> PyResult<String> {
        Ok(to_json(&self.0.answer(&Probe::from_json(probe)?)?))
    }

    /// Each row of `probes` is two triples and a radius: a ray's origin and direction, or a capsule's ends.
    /// Each row of the result is a distance or a t, a point and a normal; a miss is infinitely far.
    fn answer_all<'py>(
        &self,
        py: Python<'py>,
        probes: PyReadonlyArray1<f64>,
        are_rays: bool,
    ) -> PyResult<Floats<'py, f64>> {
        let probes = probes.as_slice()?.as_chunks::<7>().0;
        let answer = |row: &[f64; 7]| {
            let (a, b, radius) = (Point::new(row[0], row[1], row[2]), Point::new(row[3], row[4], row[5]), row[6]);
            let probe = match are_rays {
                true => Probe::Ray(Ray { origin: a, direction: b }),
                false if a == b => Probe::Shape(Shape::Sphere(crate::Sphere { center: a, radius })),
                false => Probe::Shape(Shape::Capsule(crate::Capsule { a, b, radius })),
            };
            let (value, point, normal) = match self.0.answer(&probe)? {
                Answer::Contact { distance, point, normal, .. } => (distance, point, normal),
                Answer::Ray { t: Some(t), normal: Some(normal), .. } => (t, a + b * t, normal),
                Answer::Ray { .. } => (f64::INFINITY, Point::repeat(f64::NAN), Point::repeat(f64::NAN)),
            };
            Ok([value, point.x, point.y, point.z, normal.x, normal.y, normal.z])
        };
        let rows = interruptible(py, |control| {
            probes
                .par_iter()
                .with_min_len(256)
                .map(|row| control.check().and_then(|()| answer(row)))
                .collect::<Result<Vec<_>>>()
        })?;
        Ok(rows.into_flattened().into_pyarray(py))
    }

    /// For each grid: its name, pose, origin, spacing and dimensions as JSON, then its distances and gradients.
    fn grids<'py>(&self, py: Python<'py>) -> PyResult<Vec<GridArrays<'py>>> {
        let arrays = |(name, pose, grid): (&str, &Pose, &crate::Grid)| {
            let about = to_json(&(name, pose, grid.origin(), grid.spacing(), grid.dimensions()));
            (
                about,
                PyArray1::from_slice(py, grid.distances()),
                PyArray1::from_slice(py, grid.gradients().unwrap_or_default().as_flattened()),
            )
        };
        Ok(self.field()?.parts().map(arrays).collect())
    }

    fn sizes(&self) -> PyResult<Vec<(String, [usize; 3])>> {
        Ok(self.field()?.parts().map(|(name, _, grid)| (name.into(), grid.dimensions())).collect())
    }

    fn npz<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.field()?.to_npz()?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<Vec<String>> {
        let export = py.detach(|| write::render_field(self.field()?, &path, GridFormat::of(&path)?))?;
        self.guard().save_all(&export.files)?;
        Ok(export.notes)
    }

    fn preview<'py>(&self, py: Python<'py>, path: Option<PathBuf>) -> PyResult<Bound<'py, PyBytes>> {
        path.as_deref().map(ImageFormat::require_png).transpose()?;
        let picture =
            py.detach(|| plot::field_preview(self.field()?, "", self.1.as_ref().map_or(crate::Up::Z, |(up, _)| *up)))?;
        path.iter().try_for_each(|path| self.guard().save(path, &picture))?;
        Ok(PyBytes::new(py, &picture))
    }

    fn push_out<'py>(
        &self,
        py: Python<'py>,
        joints: PyReadonlyArray1<f64>,
        radius: f64,
        is_chain: bool,
    ) -> PyResult<Floats<'py, f64>> {
        let (field, mut joints) = (self.field()?, Mesh::from_points(points(&joints)?)?.vertices().to_vec());
        Shape::Sphere(crate::Sphere { center: Point::zeros(), radius }).check()?;
        let length = if is_chain { joints.len().max(1) } else { 1 };
        py.detach(|| joints.par_chunks_mut(length).for_each(|chain| _ = field.push_out(chain, radius)));
        Ok(PyArray1::from_iter(py, joints.iter().flatten().copied()))
    }
}

#[pyfunction]
fn find_inputs(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    crate::find_inputs(&paths)
}

#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| crate::cli::run(arguments))
}

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{BackendError, PyReport, PyTarget, ReadError, bake, find_inputs, main, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
