//! A table's rows and their cells.

use crate::read::{Parsed, text};

/// In the order tried: a semicolon or a tab leaves the comma free to be a decimal mark.
pub const SEPARATORS: [char; 5] = [';', '\t', '|', ',', ' '];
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
    let mut quotes = Quotes::default();
    let splits = move |c: char| !quotes.hold(c) && (c == separator || (separator == ' ' && c.is_whitespace()));
    let cells = row
        .split(splits)
        .map(|cell| cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '(' | ')' | '[' | ']')));
    cells.filter(move |cell| !matches!(separator, ' ' | '\t') || !cell.is_empty())
}

/// Follows a row's quotes. Only one that starts a word opens, so the inches in `6" pipe` do not.
#[derive(Default)]
struct Quotes {
    are_open: bool,
    is_in_word: bool,
}

impl Quotes {
    /// Takes the next character, and tells whether it is within quotes.
    #[inline]
    fn hold(&mut self, c: char) -> bool {
        if c == '"' {
            self.are_open = !self.are_open && !self.is_in_word;
        } else {
            self.is_in_word = !self.are_open && c.is_alphanumeric();
        }
        self.are_open
    }

    fn are_open_after(&mut self, line: &str) -> bool {
        line.chars().fold(self.are_open, |_, c| self.hold(c))
    }
}

/// Whether a line leaves a quoted cell open.
#[inline]
pub fn is_unfinished(line: &str) -> bool {
    memchr::memchr(b'"', line.as_bytes()).is_some() && !is_marked(line) && Quotes::default().are_open_after(line)
}

/// The rows of `chunk`, a piece of `source`. A row goes on over the line breaks in its quoted cells.
pub fn rows<'a>(source: &str, chunk: &'a str) -> impl Iterator<Item = Parsed<&'a str>> {
    let mut lines = text::lines(chunk);
    std::iter::from_fn(move || {
        let first = lines.next()?;
        if !is_unfinished(first) {
            return Some(Ok(first));
        }
        let mut quotes = Quotes { are_open: true, is_in_word: false };
        let last = lines.find(|line| !quotes.are_open_after(line));
        // If text follows the closing quote, that is the opening one of a later row.
        let closes_cell = |line: &&str| {
            line.split_once('"')
                .is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with('"') || rest.starts_with(SEPARATORS))
        };
        Some(match last.filter(closes_cell) {
            Some(last) => Ok(&chunk[text::offset_of(chunk, first)..text::offset_of(chunk, last) + last.len()]),
            None => Err(text::at(source, first, "a quote opens here and does not close")),
        })
    })
}

/// Whether a cell is a number, or one that is spelled badly: `9,500.5`, `9.5-`, `$9` or `9.5mm`, but no date or time.
pub fn resembles_number(cell: &str) -> bool {
    if text::number(cell).is_some() || SPREADSHEET_ERRORS.contains(&cell) {
        return true;
    }
    let Some(first_digit) = cell.find(|c: char| c.is_ascii_digit()) else { return false };
    let is_date = cell[first_digit..].trim_end_matches('-').contains([':', '/', '-']);
    !is_date && !cell[..first_digit].contains(char::is_alphabetic) && cell.matches(char::is_alphabetic).count() <= 3
}

/// Whether a row holds as many things like numbers as a point has, whatever separates them.
pub fn could_be_point(row: &str) -> bool {
    let count = |separator| cells(without_mark(row), separator).filter(|cell| resembles_number(cell)).count();
    SEPARATORS.into_iter().any(|separator| count(separator) >= 3)
}
