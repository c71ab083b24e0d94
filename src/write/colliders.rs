use crate::{PartReport, Report, Shape};
pub struct Body<'a> {
    pub part: &'a PartReport,
    pub shapes: Vec<Shape>,
}
pub fn choose<'a>(report: &'a Report, _notes: &mut Vec<String>) -> Vec<Body<'a>> {
    report
        .parts
        .iter()
        .map(|part| Body { part, shapes: part.tightest().map(|fit| fit.shapes.clone()).unwrap_or_default() })
        .collect()
}
