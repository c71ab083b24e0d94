//! Point lists as text: XYZ, CSV and their relatives.
//!
//! The first row with three numbers sets the separator. Above it may stand titles and a header, which
//! picks the x, y and z columns by name; without one they are the first three.

use super::{Parsed, cause, text};
use crate::geom::{Mesh, Point};

/// In the order tried: a semicolon or a tab leaves the comma free to be a decimal mark.
const SEPARATORS: [char; 5] = [';', '\t', '|', ',', ' '];
const MOST_TITLE_LINES: usize = 1000;
/// These start as a comment does, but stand where a number should.
const SPREADSHEET_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

pub fn read(source: &str) -> Parsed<Mesh> {
    let lines = || text::lines(source).take(MOST_TITLE_LINES);
    let (first, separator) =
        (lines().filter(|line| !is_filler(line)).find_map(|line| Some((line, separator_of(line)?))))
            .ok_or("the table is empty: no row has three numbers")?;
    let above: Vec<&str> = lines().take_while(|&line| !std::ptr::eq(line, first)).collect();
    let (columns, start) = find_columns(source, &above, first, separator)?;
    let body = &source[start..];
    let is_total = |cell: &str| ["total", "totals", "sum"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    let last = body.rsplit(['\n', '\r']).find(|line| !is_filler(line));
    if let Some(line) = last.filter(|line| cells(line, separator).any(is_total)) {
        return Err(text::at(source, line, "this row is a total, not a point; remove it"));
    }
    let width = cells(first, separator).count();
    let chunks = text::parse_chunks(body, |_| true, |chunk| read_rows(source, chunk, separator, columns, width))?;
    let first_with = |mark: usize| chunks.iter().find_map(|chunk| chunk.marks[mark]);
    if let (Some(_), Some(word)) = (first_with(0), first_with(1)) {
        let cause = format_args!(
            "{} has a comma, but other numbers have a decimal point; remove thousands separators",
            text::quoted(word)
        );
        return Err(text::at(source, word, cause));
    }
    Mesh::from_points(chunks.iter().map(|chunk| &chunk.points[..]).collect::<Vec<_>>().concat()).map_err(cause)
}

/// A comment, or a row of empty cells.
fn is_filler(line: &str) -> bool {
    (line.starts_with(['#', '%']) && !SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error)))
        || line.starts_with("//")
        || line.chars().all(|c| c.is_whitespace() || ",;|\"\x1a".contains(c))
}

/// The cells of a row, without their quotes and brackets. Runs of spaces are one separator.
fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut in_quotes = false;
    let splits = move |c: char| {
        in_quotes ^= c == '"';
        !in_quotes && (c == separator || (separator == ' ' && c.is_whitespace()))
    };
    let cells = line
        .split(splits)
        .map(|cell| cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '(' | ')' | '[' | ']')));
    cells.filter(move |cell| !matches!(separator, ' ' | '\t') || !cell.is_empty())
}

fn separator_of(line: &str) -> Option<char> {
    let has_numbers = |&separator: &char| {
        let numbers = cells(line, separator).filter(|cell| text::number(cell).is_some()).count();
        // Spaces also separate the words of a title, which may mention a few numbers.
        let is_title = separator == ' ' && cells(line, separator).count() - numbers > 2;
        // In `0,5 0,25 1,5` commas leave cells with spaces inside.
        let cuts_numbers = separator == ','
            && cells(line, ',').any(|cell| cell.split_whitespace().filter_map(text::number).count() > 1);
        numbers >= 3 && !is_title && !cuts_numbers
    };
    SEPARATORS.into_iter().find(has_numbers)
}

/// The columns of x, y and z, and where the points begin.
fn find_columns(source: &str, above: &[&str], first: &str, separator: char) -> Parsed<([usize; 3], usize)> {
    let start = text::offset_of(source, first);
    if let Some((index, columns)) =
        above.iter().enumerate().rev().find_map(|(index, line)| Some((index, named_columns(line, separator)?)))
    {
        // R writes row numbers first, and gives them no name.
        let unnamed = cells(first, separator).skip(cells(above[index], separator).count()).map(text::number);
        if !is_filler(above[index]) && matches!(unnamed.collect::<Vec<_>>()[..], [Some(_)]) {
            return Err(text::at(
                source,
                above[index],
                "the rows have one more value than the header; name every column",
            ));
        }
        // A row under the header that holds numbers is data, even if it is too broken to have set the separator.
        let is_data =
            |line: &&&str| !is_filler(line) && cells(line, separator).any(|cell| text::number(cell).is_some());
        let start = above[index + 1..].iter().find(is_data).map_or(start, |line| text::offset_of(source, line));
        return Ok((columns.map_err(|cause| text::at(source, above[index], cause))?, start));
    }
    let row: Vec<&str> = cells(first, separator).collect();
    let after_first = start + first.len();
    // pandas numbers the columns of an array, after an empty cell if it also writes the index.
    if row.starts_with(&["", "0", "1", "2"]) {
        return Ok(([1, 2, 3], after_first));
    }
    if row == ["0", "1", "2"]
        && separator == ','
        && text::lines(&source[after_first..]).take(3).all(|line| line.contains('.'))
    {
        return Err(text::at(
            source,
            first,
            "`0,1,2` may be a header or a point; name the columns x,y,z, or write 0.0,1.0,2.0",
        ));
    }
    let is_broken_point = |line: &&&str| {
        let mut cells = cells(line, separator);
        !is_filler(line) && cells.by_ref().take(3).filter(|cell| text::number(cell).is_some()).count() == 2
    };
    if let Some(line) = above.last().filter(is_broken_point) {
        return Err(text::at(source, line, "the row has two numbers, and a point needs three"));
    }
    let skipped = row.iter().take_while(|cell| text::number(cell).is_none()).count();
    let header = above.iter().rev().find(|line| !is_filler(line) && cells(line, separator).count() == row.len());
    let counts_rows = |name: &str| ["", "id", "index", "i", "n", "no", "point"].contains(&name.to_lowercase().as_str());
    match header.filter(|_| row.len() - skipped > 3) {
        Some(line) if row.len() == 4 && cells(line, separator).next().is_some_and(counts_rows) => {
            Ok(([1, 2, 3], start))
        }
        Some(line) => {
            Err(text::at(source, line, "the header does not say which columns are coordinates; name them x, y and z"))
        }
        None => Ok(([0, 1, 2].map(|k| skipped + k), start)),
    }
}

/// The columns that a header calls x, y and z, alone or in names such as `X (m)` and `pos_x`.
fn named_columns(line: &str, separator: char) -> Option<Parsed<[usize; 3]>> {
    let line = line.trim_start_matches(['#', '%', '/', ' ']).to_lowercase();
    let line = line.strip_prefix("columns:").unwrap_or(&line);
    let separator = [separator, ',', ' '].into_iter().find(|&separator| cells(line, separator).count() >= 3)?;
    // Between spaces, a unit in brackets is no column.
    let is_unit = |cell: &&str| separator == ' ' && line[..text::offset_of(line, cell)].ends_with(['(', '[']);
    let names: Vec<&str> = cells(line, separator).filter(|cell| !is_unit(cell)).collect();
    let candidates = [["x", "easting"], ["y", "northing"], ["z", "elevation"]].map(|axis| {
        let with = |matches: &dyn Fn(&str) -> bool| {
            (0..names.len()).filter(|&column| matches(names[column])).collect::<Vec<_>>()
        };
        let words = |name: &str| name.split(|c: char| !c.is_alphanumeric()).map(String::from).collect::<Vec<_>>();
        let leading = with(&|name| axis.contains(&words(name)[0].as_str()));
        let anywhere =
            with(&|name| words(name).contains(&axis[0].into()) && !["normal", "n"].contains(&words(name)[0].as_str()));
        [with(&|name| name == axis[0]), leading, anywhere].into_iter().find(|columns| !columns.is_empty())
    });
    match candidates {
        [Some(x), Some(y), Some(z)] if x.len() + y.len() + z.len() > 3 => {
            Some(Err("several columns could be x, y or z; rename the others".into()))
        }
        [Some(x), Some(y), Some(z)] if x != y && y != z => Some(Ok([x[0], y[0], z[0]])),
        _ => None,
    }
}

#[derive(Default)]
struct Rows<'a> {
    points: Vec<Point>,
    /// The first coordinate with a decimal point, and the first with a comma.
    marks: [Option<&'a str>; 2],
}

/// Whether a row's cells may have left their columns, through a comma in a number or a gap between tabs.
fn is_shifted(line: &str, separator: char, needed: usize, width: usize) -> bool {
    let is_wider = separator != ' ' && memchr::memchr_iter(separator as u8, line.as_bytes()).count() >= width;
    // Runs of tabs may also just line the columns up.
    let has_gap = separator == '\t' && line.split('\t').take(needed).any(str::is_empty);
    (is_wider && cells(line, separator).nth(width).and_then(text::number).is_some())
        || (has_gap && cells(line, separator).count() < width)
}

/// `width` is the number of cells in the first row.
fn read_rows<'a>(source: &str, chunk: &'a str, separator: char, columns: [usize; 3], width: usize) -> Parsed<Rows<'a>> {
    let mut rows = Rows::default();
    let needed = columns.into_iter().max().unwrap_or_default() + 1;
    for line in text::lines(chunk).filter(|line| !is_filler(line)) {
        if is_shifted(line, separator, needed, width) {
            let cause =
                format_args!("the row does not have the first row's {width} values, so its columns are unclear");
            return Err(text::at(source, line, cause));
        }
        let (mut point, mut count) = (Point::zeros(), 0);
        for (column, cell) in cells(line, separator).take(needed).enumerate() {
            count += 1;
            let Some(axis) = columns.iter().position(|&wanted| wanted == column) else { continue };
            let start = text::offset_of(line, cell);
            if line[..start].ends_with('(') && line[start + cell.len()..].starts_with(')') {
                let cause = format_args!("`({cell})` may be negative; write it with a minus sign, or no brackets");
                return Err(text::at(source, line, cause));
            }
            point[axis] = match cell.parse::<f64>() {
                Ok(value) if Mesh::coordinate_fault(value).is_none() => value,
                _ if cell.is_empty() => {
                    return Err(text::at(source, line, format_args!("column {} is empty", column + 1)));
                }
                _ => {
                    rows.marks[1] =
                        rows.marks[1].or(Some(cell).filter(|cell| cell.trim_end_matches(',').contains(',')));
                    text::coordinate(cell).map_err(|cause| text::at(source, line, cause))?
                }
            };
            rows.marks[0] = rows.marks[0].or_else(|| Some(cell).filter(|cell| cell.contains('.')));
        }
        if count < needed {
            return Err(text::at(
                source,
                line,
                format_args!("the row has {count} values, and needs {needed}; is the file truncated?"),
            ));
        }
        rows.points.push(point);
    }
    Ok(rows)
}
