//! Point lists as text: XYZ, CSV and their relatives.
//!
//! A row that could be a point is read, refused or named in a note; none is passed over in silence.

mod cells;
mod layout;

use super::{Parsed, text};
use crate::geom::{Mesh, Point};
use cells::{cells, could_be_point, is_blank, is_marked, is_unfinished, quoted_lines, rows};
use layout::Layout;

pub fn read(source: &str, notes: &mut Vec<String>) -> Parsed<Mesh> {
    let layout = Layout::find(source)?;
    let body = &source[layout.start..];
    let is_total = |cell: &str| {
        ["total", "totals", "grand total", "subtotal", "sum"].iter().any(|word| cell.eq_ignore_ascii_case(word))
    };
    let last = body.rsplit(['\n', '\r']).find(|line| !is_blank(line) && !is_marked(line));
    if let Some(line) = last.filter(|line| cells(line, layout.separator).any(is_total)) {
        return Err(text::at(source, line, "this row is a total, not a point; remove it"));
    }
    // Only the rows before a line tell whether it ends within quotes, so such a file is read as one chunk.
    let has_quoted_breaks = body.contains('"') && text::lines(body).any(is_unfinished);
    let chunks = text::parse_chunks(body, |_| !has_quoted_breaks, |chunk| Rows::read(source, chunk, &layout))?;
    if chunks.iter().any(|chunk| chunk.has_decimal_point)
        && let Some(word) = chunks.iter().find_map(|chunk| chunk.with_comma)
    {
        let cause = "has a comma, but other numbers have a decimal point; remove thousands separators";
        return Err(text::at(source, word, format_args!("{} {cause}", text::quoted(word))));
    }
    let passed_over = layout.doubtful.iter().chain(chunks.iter().flat_map(|chunk| &chunk.passed_over));
    notes.extend(note(
        source,
        passed_over,
        "could be a point, but was passed over as a title, a comment or quoted text",
    ));
    let named = chunks.iter().flat_map(|chunk| &chunk.named);
    notes.extend(note(source, named, "starts as a comment does, but was read as a point"));
    super::cloud::cloud(chunks.iter().map(|chunk| &chunk.points[..]).collect::<Vec<_>>().concat(), notes)
}

/// One line about all of `rows`, if there are any.
fn note<'a>(source: &str, mut rows: impl Iterator<Item = &'a &'a str>, what: &str) -> Option<String> {
    let first = rows.next()?;
    let others = match rows.count() {
        0 => String::new(),
        count => format!(" (and {count} more like it)"),
    };
    Some(text::at(source, first, format_args!("{} {what}{others}", text::quoted(first))))
}

/// What one chunk holds.
#[derive(Default)]
struct Rows<'a> {
    points: Vec<Point>,
    has_decimal_point: bool,
    /// The first coordinate with a comma.
    with_comma: Option<&'a str>,
    /// Rows that start as comments do: those that were read, and those that were not but could be points.
    named: Vec<&'a str>,
    passed_over: Vec<&'a str>,
}

impl<'a> Rows<'a> {
    fn read(source: &str, chunk: &'a str, layout: &Layout) -> Parsed<Self> {
        let mut found = Self::default();
        for row in rows(source, chunk) {
            let row = row?;
            if is_blank(row) {
                continue;
            }
            if is_marked(row) {
                if !layout.is_named_point(row) {
                    found.passed_over.extend(could_be_point(row).then_some(row));
                    continue;
                }
                found.named.push(row);
            }
            let point = found.point(row, layout).map_err(|cause| text::at(source, row, cause))?;
            found.points.push(point);
            if memchr::memchr2(b'\n', b'\r', row.as_bytes()).is_some() {
                found.passed_over.extend(quoted_lines(row, layout.separator).filter(|line| could_be_point(line)));
            }
        }
        Ok(found)
    }

    #[inline]
    fn point(&mut self, row: &'a str, layout: &Layout) -> Parsed<Point> {
        let Layout { separator, columns, width, .. } = *layout;
        let needed = columns[0].max(columns[1]).max(columns[2]) + 1;
        if is_shifted(row, separator, needed, width) {
            return Err(format!("the row does not have the first row's {width} values, so its columns are unclear"));
        }
        let mut point = Point::zeros();
        let mut count = 0;
        for (column, cell) in cells(row, separator).take(needed).enumerate() {
            count += 1;
            let Some(axis) = columns.iter().position(|&wanted| wanted == column) else { continue };
            let start = text::offset_of(row, cell);
            if row[..start].ends_with('(') && row[start + cell.len()..].starts_with(')') {
                return Err(format!("`({cell})` may be negative; write it with a minus sign, or no brackets"));
            }
            point[axis] = match cell.parse::<f64>() {
                Ok(value) if Mesh::coordinate_fault(value).is_none() => value,
                _ if cell.is_empty() => return Err(format!("column {} is empty", column + 1)),
                _ => {
                    if cell.trim_end_matches(',').contains(',') {
                        self.with_comma.get_or_insert(cell);
                    }
                    text::cloud_coordinate(cell)?
                }
            };
            self.has_decimal_point = self.has_decimal_point || cell.contains('.');
        }
        if count < needed {
            return Err(format!("the row has {count} values, and needs {needed}; is the file truncated?"));
        }
        Ok(point)
    }
}

/// Whether a row's cells may have left their columns, through a comma in a number or a gap between tabs.
fn is_shifted(row: &str, separator: char, needed: usize, width: usize) -> bool {
    let is_wider = separator != ' ' && memchr::memchr_iter(separator as u8, row.as_bytes()).count() >= width;
    // Runs of tabs may also just line the columns up.
    let has_gap = separator == '\t' && row.split('\t').take(needed).any(str::is_empty);
    (is_wider && cells(row, separator).nth(width).and_then(text::number).is_some())
        || (has_gap && cells(row, separator).count() < width)
}
