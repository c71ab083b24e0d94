//! Flat records as CSV or JSON Lines.

use serde::Serialize;

use super::Format;
use super::names::defuse_formula;
use crate::{Error, Result, Row, TraceRow};

/// A flat record.
pub trait Record: Serialize + Clone {
    /// The fields that hold text from users' files.
    fn texts(&mut self) -> Vec<&mut String>;
}

impl Record for Row {
    fn texts(&mut self) -> Vec<&mut String> {
        [Some(&mut self.source), self.part.as_mut(), self.error.as_mut()].into_iter().flatten().collect()
    }
}

impl Record for TraceRow {
    fn texts(&mut self) -> Vec<&mut String> {
        vec![&mut self.source, &mut self.part, &mut self.origin]
    }
}

/// Whole lines of CSV, under a header if asked, or else of JSON.
pub fn records(rows: &[impl Record], format: Format, header: bool) -> Result<Vec<u8>> {
    if format != Format::Csv {
        return Ok(rows.iter().map(|row| crate::text::to_json(row) + "\n").collect::<String>().into());
    }
    let mut writer = csv::WriterBuilder::new().has_headers(header).from_writer(Vec::new());
    for mut row in rows.iter().cloned() {
        row.texts().into_iter().for_each(defuse_formula);
        writer.serialize(row).map_err(|error| Error::Invalid(error.to_string()))?;
    }
    writer.into_inner().map_err(|error| Error::Invalid(error.to_string()))
}
