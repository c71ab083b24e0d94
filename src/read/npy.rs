//! NumPy arrays of points. They are streamed, so that the file is never in memory beside the points.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use npyz::{DType, NpyFile, Order, TypeChar};

use super::{Parsed, cause};
use crate::geom::{Mesh, Point};
use crate::limits;

/// Rows may carry normals, colours and the like after x, y and z.
const MOST_COLUMNS: u64 = 16;

pub fn read(file: File, size: u64, notes: &mut Vec<String>) -> Parsed<Mesh> {
    let mut reader = BufReader::with_capacity(1 << 18, file);
    // npyz parses the header by recursion, and all of it must be in the buffer to be checked.
    let start = reader.fill_buf().map_err(cause)?;
    let width = if start.get(6) == Some(&1) { 2 } else { 4 };
    let length = start.iter().skip(8).take(width).rfold(0, |length, &byte| length << 8 | usize::from(byte));
    let brackets = start.iter().skip(8 + width).take(length).filter(|byte| b"([{".contains(byte)).count();
    if start.starts_with(b"\x93NUMPY") && (length > 1 << 16 || brackets > 64) {
        return Err("the header is too long or too deeply nested for an array of points".into());
    }
    let array = NpyFile::new(reader).map_err(|error| format!("the header is truncated or not NPY: {error}"))?;
    let (rows, columns) = match *array.shape() {
        [3, columns] if columns > 3 => {
            return Err("the array has 3 rows; save its transpose, with one point in each row".into());
        }
        [rows, columns @ 3..=MOST_COLUMNS] => (rows, columns),
        ref shape => return Err(format!("the array has the shape {shape:?}; points need (n, 3)")),
    };
    let DType::Plain(scalar) = array.dtype() else {
        return Err("the array holds records; points need plain numbers".into());
    };
    let held = size / columns / scalar.size_field().max(1);
    if rows > held {
        return Err(format!(
            "the file is truncated: the header promises {rows} rows, and it holds fewer than {}",
            held + 1
        ));
    }
    if rows > limits::ELEMENTS as u64 {
        return Err(format!("more than {} points", limits::ELEMENTS));
    }
    let points = match (scalar.type_char(), scalar.size_field()) {
        (TypeChar::Float, 8) => points(array, |value: f64| value),
        (TypeChar::Float, 4) => points(array, |value: f32| value.into()),
        (TypeChar::Int, 8) => points(array, |value: i64| value as f64),
        (TypeChar::Int, 4) => points(array, |value: i32| value.into()),
        (TypeChar::Int, 2) => points(array, |value: i16| value.into()),
        (TypeChar::Int, 1) => points(array, |value: i8| value.into()),
        (TypeChar::Uint, 8) => points(array, |value: u64| value as f64),
        (TypeChar::Uint, 4) => points(array, |value: u32| value.into()),
        (TypeChar::Uint, 2) => points(array, |value: u16| value.into()),
        (TypeChar::Uint, 1) => points(array, |value: u8| value.into()),
        _ => Err(format!("the array holds `{scalar}`; save it as float32, float64 or integers")),
    };
    super::cloud::cloud(points?, notes)
}

fn points<T: npyz::Deserialize>(array: NpyFile<impl Read>, widen: impl Fn(T) -> f64) -> Parsed<Vec<Point>> {
    let (rows, columns, order) = (array.shape()[0] as usize, array.shape()[1] as usize, array.order());
    let mut values = array.data::<T>().map_err(cause)?;
    let mut next = |row: usize| match values.next() {
        Some(Ok(value)) => Ok(widen(value)),
        _ => Err(format!("row {row}: the file is truncated; the header promises {rows} rows")),
    };
    let mut points = Vec::with_capacity(rows);
    if order == Order::C {
        for row in 0..rows {
            points.push(Point::new(next(row)?, next(row)?, next(row)?));
            (3..columns).try_for_each(|_| next(row).map(drop))?;
        }
    } else {
        points.resize(rows, Point::zeros());
        for (axis, row) in itertools::iproduct!(0..3, 0..rows) {
            points[row][axis] = next(row)?;
        }
    }
    Ok(points)
}
