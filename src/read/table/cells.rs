//! A table's rows and their cells.

use crate::read::{Parsed, text};

/// In the order tried: a semicolon or a tab leaves the comma free to be a decimal mark.
pub const SEPARATORS: [char; 5] = [';', '\t', '|', ',', ' '];
/// The separators that words do not have between them.
pub const MARKS: [char; 4] = [';', '\t', '|', ','];
/// These start as a comment does, but stand where a number should.
const SPREADSHEET_ERRORS: [&str; 7] = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// A row of empty cells.
pub fn is_blank(row: &str) -> bool {
    row.chars().all(|c| c.is_whitespace() || ",;|\"\x1a".contains(c))
}

/// Whether a row starts as a comment does. It may be data all the same, with a name such as `#2`.
pub fn is_marked(row: &str) -> bool {
    (row.starts_with(['#', '%']) && !SPREADSHEET_ERRORS.iter().any(|error| row.starts_with(error)))
        || row.starts_with("//")
}

pub fn without_mark(row: &str) -> &str {
    row.trim_start_matches(['#', '%', '/', ' '])
}

/// The cells of a row, without their quotes and brackets. Runs of spaces are one separator.
pub fn cells(row: &str, separator: char) -> impl Iterator<Item = &str> {
    let splits = move |c: char| c == separator || (separator == ' ' && c.is_whitespace());
    let mut rest = Some(row);
    let cells = std::iter::from_fn(move || {
        let cell = rest?;
        rest = None;
        let unquoted = after_opening(cell).and_then(after_closing).unwrap_or(cell);
        let Some((end, next)) = unquoted.split_once(splits) else { return Some(cell) };
        rest = Some(next);
        Some(&cell[..text::offset_of(cell, end) + end.len()])
    });
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '(' | ')' | '[' | ']');
    let cells = cells.filter(move |cell| separator != '\t' || !cell.trim().is_empty());
    cells.map(move |cell| cell.trim_matches(is_padding)).filter(move |cell| separator != ' ' || !cell.is_empty())
}

/// Only a quote that starts a cell opens, so the inches in `6" pipe` and `pipe 6 "` do not.
#[inline]
fn after_opening(cell: &str) -> Option<&str> {
    cell.trim_start_matches([' ', '(', '[']).strip_prefix('"')
}

/// A doubled quote does not close.
fn after_closing(mut quoted: &str) -> Option<&str> {
    loop {
        let (_, after) = quoted.split_once('"')?;
        let Some(more) = after.strip_prefix('"') else { return Some(after) };
        quoted = more;
    }
}

/// Whether a line leaves a quoted cell open.
#[inline]
pub fn is_unfinished(line: &str) -> bool {
    memchr::memchr(b'"', line.as_bytes()).is_some()
        && (!is_marked(line) || could_be_point(line))
        && ends_in_quotes(line)
}

fn ends_in_quotes(mut cell: &str) -> bool {
    loop {
        if let Some(quoted) = after_opening(cell) {
            // A quote that is alone in its cell is a ditto mark.
            let is_alone = quoted.trim().is_empty() || quoted.trim_start_matches(' ').starts_with(MARKS);
            let Some(after) = after_closing(quoted) else { return !is_alone };
            cell = after;
        }
        let Some((_, next)) = cell.split_once(MARKS) else { return false };
        cell = next;
    }
}

/// The lines within a row's quoted cells.
pub fn quoted_lines(row: &str, separator: char) -> impl Iterator<Item = &str> {
    cells(row, separator).filter(|cell| cell.contains(['\n', '\r'])).flat_map(text::lines)
}

/// The rows of `chunk`, a piece of `source`. A row goes on over the line breaks in its quoted cells.
pub fn rows<'a>(source: &str, chunk: &'a str) -> impl Iterator<Item = Parsed<&'a str>> {
    let mut lines = text::lines(chunk);
    std::iter::from_fn(move || {
        let first = lines.next()?;
        if !is_unfinished(first) {
            return Some(Ok(first));
        }
        // If text follows the closing quote, that is the opening one of a later row.
        let ends_cell = |after: &&str| after.is_empty() || after.starts_with(SEPARATORS);
        while let Some(after) = lines.find_map(after_closing).filter(ends_cell) {
            if !ends_in_quotes(after) {
                return Some(Ok(&chunk[text::offset_of(chunk, first)..text::offset_of(chunk, after) + after.len()]));
            }
        }
        Some(Err(text::at(source, first, "a quote opens here and does not close")))
    })
}

/// Whether a cell is a number, or one that is spelled badly: `9,500.5`, `9.5-`, `$9` or `9.5mm`, but no date or time.
pub fn resembles_number(cell: &str) -> bool {
    if text::number(cell).is_some() || SPREADSHEET_ERRORS.contains(&cell) {
        return true;
    }
    let Some(first_digit) = cell.find(|c: char| c.is_ascii_digit()) else { return false };
    let digits = cell[first_digit..].trim_end_matches('-');
    let is_in_exponent = |at: usize| digits[..at].ends_with(['e', 'E', 'd', 'D']);
    let is_date = digits.contains([':', '/']) || digits.match_indices('-').any(|(at, _)| !is_in_exponent(at));
    !is_date && !cell[..first_digit].contains(char::is_alphabetic) && cell.matches(char::is_alphabetic).count() <= 3
}

/// Whether a row holds as many things like numbers as a point has, whatever separates them.
pub fn could_be_point(row: &str) -> bool {
    let count = |separator| cells(without_mark(row), separator).filter(|cell| resembles_number(cell)).count();
    SEPARATORS.into_iter().any(|separator| count(separator) >= 3)
}
