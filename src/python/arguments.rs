//! Keyword arguments and geometry, as Python passes them.

use std::path::PathBuf;

use itertools::Itertools;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::text::to_settings;
use crate::{FitOptions, Point, ReadOptions, Result, Scene};

/// Keyword arguments that have yet to be claimed.
pub struct Keywords(Map<String, Value>);

impl Keywords {
    pub fn parse(json: &str) -> PyResult<Self> {
        let mut keywords: Map<String, Value> =
            serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
        let list = match keywords.get("shape") {
            Some(Value::String(list)) => list.clone(),
            Some(Value::Array(names)) if names.iter().all(Value::is_string) => {
                names.iter().filter_map(Value::as_str).join(",")
            }
            _ => return Ok(Self(keywords)),
        };
        let mut options = FitOptions::default();
        options.set_shapes(&list)?;
        keywords.insert("shape".into(), serde_json::json!(options.shape));
        if list.contains('+') {
            keywords.insert("mix".into(), serde_json::json!(options.mix));
        }
        Ok(Self(keywords))
    }

    /// Claims those that `T` has. A list may be given as comma-separated text, as on the command line.
    pub fn take<T: Default + Serialize + DeserializeOwned>(&mut self) -> PyResult<T> {
        let mut options = to_settings(&T::default());
        for (name, default) in options.clone() {
            let value = match self.0.remove(&name) {
                None | Some(Value::Null) => continue,
                Some(Value::String(text)) if default.is_array() => text.split(',').map(str::trim).collect(),
                Some(value) => value,
            };
            options.insert(name.clone(), value);
            serde_json::from_value::<T>(options.clone().into())
                .map_err(|error| PyValueError::new_err(format!("`{name}`: {error}")))?;
        }
        serde_json::from_value(options.into()).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    pub fn finish(self) -> PyResult<()> {
        self.0
            .keys()
            .next()
            .map_or(Ok(()), |name| Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))))
    }
}

#[derive(FromPyObject)]
pub enum Input<'py> {
    /// Coordinates and corner indices, flattened.
    Arrays(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, u32>),
    Path(PathBuf),
}

pub enum Source {
    Arrays(Vec<Point>, Vec<[u32; 3]>),
    Path(PathBuf),
}

pub fn points(coordinates: &PyReadonlyArray1<f64>) -> PyResult<Vec<Point>> {
    Ok(coordinates.as_slice()?.as_chunks().0.iter().map(|&xyz| xyz.into()).collect())
}

impl Source {
    pub fn new(input: &Input) -> PyResult<Self> {
        Ok(match input {
            Input::Arrays(vertices, corners) => {
                Self::Arrays(points(vertices)?, corners.as_slice()?.as_chunks().0.into())
            }
            Input::Path(path) => Self::Path(path.clone()),
        })
    }

    /// Arrays are called `name`.
    pub fn load(self, name: &str, options: &ReadOptions) -> Result<Scene> {
        match self {
            Self::Path(path) => crate::load(path, options),
            Self::Arrays(vertices, triangles) => crate::read::load_arrays(name, vertices, triangles, options),
        }
    }
}
