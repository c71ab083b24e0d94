//! Where a table's points are.
//!
//! The first row with three numbers sets the separator. Above it may stand titles and a header, which
//! picks the x, y and z columns by name; without one they are the first three.

use super::cells::{
    MARKS, SEPARATORS, cells, could_be_point, is_blank, is_marked, resembles_number, rows, without_mark,
};
use crate::read::{Parsed, text};

const MOST_TITLE_ROWS: usize = 1000;

pub struct Layout<'a> {
    pub separator: char,
    /// Of x, y and z.
    pub columns: [usize; 3],
    /// The cells in the first row of numbers.
    pub width: usize,
    /// The offset at which the points begin.
    pub start: usize,
    /// The rows before that, if they are no header and could be points.
    pub doubtful: Vec<&'a str>,
}

/// The columns of x, y and z, and the index of the row that gives them, if one does.
struct Heading {
    columns: [usize; 3],
    row: Option<usize>,
}

impl<'a> Layout<'a> {
    pub fn find(source: &'a str) -> Parsed<Self> {
        let mut top = Vec::new();
        for row in rows(source, source).take(MOST_TITLE_ROWS) {
            let row = row?;
            if !is_blank(row) {
                top.push(row);
            }
            if !is_marked(row) && separator_of(row).is_some() {
                break;
            }
        }
        let numeric = || top.iter().enumerate().filter_map(|(index, row)| Some((index, separator_of(row)?)));
        // Every row may have a name such as `#2`.
        let (first, separator) = numeric()
            .find(|&(index, _)| !is_marked(top[index]))
            .or_else(|| numeric().find(|&(index, separator)| has_marked_name(top[index], separator)))
            .ok_or("the table is empty: no row has three numbers")?;
        let heading = find_heading(source, &top[..=first], separator)?;
        let width = cells(top[first], separator).count();
        let mut layout = Self { separator, columns: heading.columns, width, start: 0, doubtful: Vec::new() };

        // A row that is too broken to have set the separator is data all the same, and is refused as such.
        let below_heading = heading.row.map_or(0, |row| row + 1);
        let is_data = |row: &str| match (is_marked(row), heading.row) {
            (true, _) => layout.is_named_point(row),
            (false, Some(_)) => cells(row, separator).any(resembles_number),
            (false, None) => layout.coordinates(row).filter(|cell| resembles_number(cell)).count() >= 2,
        };
        let begins = (below_heading..first).find(|&index| is_data(top[index])).unwrap_or(first.max(below_heading));
        let is_all_numbers = cells(top[first], separator).all(resembles_number);
        if begins < first && heading.row.is_none() && is_all_numbers && is_wordy(top[begins], separator) {
            return Err(text::at(source, top[begins], "this may be a title or a point; put # before a title"));
        }
        layout.start = match top.get(begins) {
            Some(row) => text::offset_of(source, row),
            None => text::offset_of(source, top[first]) + top[first].len(),
        };
        let titles = (0..begins).filter(|&index| Some(index) != heading.row).map(|index| top[index]);
        layout.doubtful = titles.filter(|row| could_be_point(row)).collect();
        Ok(layout)
    }

    fn coordinates<'r>(&self, row: &'r str) -> impl Iterator<Item = &'r str> {
        cells(row, self.separator).enumerate().filter(|(column, _)| self.columns.contains(column)).map(|(_, cell)| cell)
    }

    /// Whether a row that starts as a comment does is a point whose first cell names it.
    pub fn is_named_point(&self, row: &str) -> bool {
        !self.columns.contains(&0)
            && has_marked_name(row, self.separator)
            && self.coordinates(row).filter(|cell| resembles_number(cell)).count() == 3
    }
}

/// Between spaces, a mark that stands alone begins a comment and names nothing.
fn has_marked_name(row: &str, separator: char) -> bool {
    separator != ' ' || cells(row, ' ').next().is_some_and(|name| !without_mark(name).is_empty())
}

fn is_number(cell: &str) -> bool {
    text::cloud_coordinate(cell).is_ok() || text::number(cell).is_some()
}

/// Spaces also separate the words of a title, which may mention a few numbers.
fn is_wordy(row: &str, separator: char) -> bool {
    separator == ' ' && cells(row, separator).filter(|cell| !is_number(cell)).count() > 2
}

fn separator_of(row: &str) -> Option<char> {
    let has_numbers = |&separator: &char| {
        let numbers = cells(row, separator).filter(|cell| is_number(cell)).count();
        // In `0,5 0,25 1,5` commas leave cells with spaces inside.
        let cuts_numbers = separator == ','
            && cells(row, ',').any(|cell| cell.split_whitespace().filter_map(text::number).count() > 1);
        numbers >= 3 && !is_wordy(row, separator) && !cuts_numbers
    };
    SEPARATORS.into_iter().find(has_numbers)
}

/// `top` ends with the first row of numbers.
fn find_heading(source: &str, top: &[&str], separator: char) -> Parsed<Heading> {
    let (above, first) = (&top[..top.len() - 1], top[top.len() - 1]);
    for (index, header) in above.iter().enumerate().rev() {
        let width = cells(first, separator).count();
        let unlabelled = header.split_once(": ").and_then(|(_, names)| named_columns(names, separator, None));
        let as_written = || named_columns(header, separator, is_marked(header).then_some(width));
        let Some(columns) = unlabelled.filter(|_| has_label(header)).or_else(as_written) else { continue };
        // R writes row numbers first, and gives them no name.
        let unnamed: Vec<_> =
            cells(first, separator).skip(cells(header, separator).count()).map(text::number).collect();
        if !is_marked(header) && matches!(unnamed[..], [Some(_)]) {
            return Err(text::at(source, header, "the rows have one more value than the header; name every column"));
        }
        return Ok(Heading { columns: columns.map_err(|cause| text::at(source, header, cause))?, row: Some(index) });
    }
    let row: Vec<&str> = cells(first, separator).collect();
    // pandas numbers the columns of an array, after an empty cell if it also writes the index.
    if row.starts_with(&["", "0", "1", "2"]) {
        return Ok(Heading { columns: [1, 2, 3], row: Some(above.len()) });
    }
    let mut below = text::lines(&source[text::offset_of(source, first) + first.len()..]).take(3);
    if row == ["0", "1", "2"] && separator == ',' && below.clone().all(|line| line.contains('.')) {
        let cause = "`0,1,2` may be a header or a point; name the columns x,y,z, or write 0.0,1.0,2.0";
        return Err(text::at(source, first, cause));
    }
    // Names may come first. One such as `1a` may be a number spelled badly, unless the next row has a name too.
    let unreadable =
        |line: &str| cells(line, separator).take_while(|cell| text::cloud_coordinate(cell).is_err()).count();
    let names =
        row.iter().take(unreadable(first)).take_while(|cell| is_marked(cell) || !resembles_number(cell)).count();
    let skipped = names.max(unreadable(first).min(below.next().map_or(0, unreadable)));
    let header = above.iter().rposition(|line| !is_marked(line) && cells(line, separator).count() == row.len());
    let counts_rows = |name: &str| ["", "id", "index", "i", "n", "no", "point"].contains(&name.to_lowercase().as_str());
    match header {
        Some(index) if row.len() - skipped > 3 && !could_be_point(above[index]) => {
            if row.len() == 4 && cells(above[index], separator).next().is_some_and(counts_rows) {
                return Ok(Heading { columns: [1, 2, 3], row: Some(index) });
            }
            let cause = "the header does not say which columns are coordinates; name them x, y and z";
            Err(text::at(source, above[index], cause))
        }
        _ => Ok(Heading { columns: [0, 1, 2].map(|k| skipped + k), row: None }),
    }
}

/// Whether a header starts as `# format: x y z` does.
fn has_label(header: &str) -> bool {
    header.split_once(": ").is_some_and(|(label, _)| !label.contains(MARKS))
}

/// The columns that a header calls x, y and z, alone or in names such as `X (m)` and `pos_x`. A comment may have
/// other words too, so it is held against the `width` of the rows.
fn named_columns(line: &str, separator: char, width: Option<usize>) -> Option<Parsed<[usize; 3]>> {
    let line = &without_mark(line).to_lowercase();
    let line = line.strip_prefix("columns:").unwrap_or(line);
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
        [Some(x), Some(y), Some(z)] if x != y && y != z => {
            let columns = [x[0], y[0], z[0]];
            let extra = width.map_or(0, |width| names.len().saturating_sub(width));
            Some(if extra == 0 || columns.iter().any(|&column| column < extra) {
                Ok(columns)
            } else if columns.iter().any(|&column| column + extra >= names.len()) {
                Ok(columns.map(|column| column - extra))
            } else {
                Err("the header has more words than the rows have values; name each column once".into())
            })
        }
        _ => None,
    }
}
