//! Distance grids, and queries of grids and of reports.

use std::collections::BTreeMap;
use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;

use super::arguments::{Input, Keywords, Source, points};
use super::interruptible;
use crate::plot::{self, ImageFormat};
use crate::query::Ray;
use crate::text::to_json;
use crate::write::{self, GridFormat, Guard};
use crate::{Answer, Error, Field, Mesh, Point, Pose, Probe, ReadOptions, Result, Shape, Target};

/// Shapes or grids to ask probes of. Grids from a file remember its up axis and inputs.
#[pyclass(frozen, name = "Target", module = "snugfit._native")]
pub struct PyTarget(pub Target, pub Option<(crate::Up, Vec<PathBuf>)>);

type Floats<'py, T> = Bound<'py, PyArray1<T>>;
type GridArrays<'py> = (String, Floats<'py, f32>, Floats<'py, f32>);

#[pyfunction]
pub fn bake(py: Python<'_>, input: Input, options: &str) -> PyResult<(PyTarget, Vec<String>)> {
    let (mut keywords, source) = (Keywords::parse(options)?, Source::new(&input)?);
    let (read, options): (ReadOptions, crate::SdfOptions) = (keywords.take()?, keywords.take()?);
    keywords.finish()?;
    interruptible(py, |control| {
        let scene = source.load("mesh", &read)?;
        let field = crate::sdf::bake(&scene, &options, control)?;
        let notes = scene.notes.iter().map(|note| format!("{}: {note}", scene.source)).collect();
        Ok((PyTarget(Target::Grids(field), Some((scene.up, scene.files))), notes))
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
