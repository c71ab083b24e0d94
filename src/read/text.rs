//! What the text formats share: lines, chunks for threads, numbers, and places for errors.

use std::borrow::Cow;

use rayon::prelude::*;

use super::Parsed;
use crate::geom::{Mesh, Point};

const CHUNK_BYTES: usize = 1 << 16;

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The lines that are not blank, trimmed. CR, LF and CRLF all end a line.
pub fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim_ascii()).filter(|line| !line.is_empty())
}

/// Where `piece`, a slice of `text`, begins.
pub fn offset_of(text: &str, piece: &str) -> usize {
    piece.as_ptr().addr() - text.as_ptr().addr()
}

/// An error about the line of `text` that holds `piece`. Lines are only counted when one is needed.
pub fn at(text: &str, piece: &str, cause: impl std::fmt::Display) -> String {
    let before = &text[..offset_of(text, piece)];
    format!("line {}: {cause}", 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count())
}

/// Parses chunks of `text` in threads, and returns the results in order, or the first error.
/// A chunk ends only after a line for which `ends_record` holds.
pub fn parse_chunks<'a, T: Send>(
    text: &'a str,
    ends_record: impl Fn(&str) -> bool,
    parse: impl Fn(&'a str) -> Parsed<T> + Sync,
) -> Parsed<Vec<T>> {
    let (mut chunks, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        // The first of these lines is only the end of one.
        let last = lines(&rest[rest.ceil_char_boundary(CHUNK_BYTES)..]).skip(1).find(|line| ends_record(line));
        let (chunk, after) = rest.split_at(last.map_or(rest.len(), |line| offset_of(rest, line) + line.len()));
        chunks.push(chunk);
        rest = after;
    }
    chunks.into_par_iter().map(&parse).collect::<Vec<_>>().into_iter().collect()
}

/// A number, which may have a decimal comma or a typographic minus.
#[inline]
pub fn number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| plain_number(word).parse().ok())
}

/// The spelling of a number that Rust parses.
pub fn plain_number(word: &str) -> String {
    word.trim_end_matches(',').replace(',', ".").replace('−', "-")
}

#[inline]
pub fn coordinate(word: &str) -> Parsed<f64> {
    let value = number(word).ok_or_else(|| format!("{} is not a number", quoted(word)))?;
    Mesh::coordinate_fault(value).map_or(Ok(value), Err)
}

/// A coordinate of a cloud, which may be not finite. C runtimes on Windows print those as `-nan(ind)` or `1.#QNAN`.
pub fn cloud_coordinate(word: &str) -> Parsed<f64> {
    match number(word) {
        Some(value) if !value.is_finite() => Ok(value),
        None if ["nan(", "1.#"].iter().any(|start| word.trim_start_matches('-').starts_with(start)) => Ok(f64::NAN),
        _ => coordinate(word),
    }
}

/// A point from the next three words.
#[inline]
pub fn point<'a>(words: &mut impl Iterator<Item = &'a str>) -> Parsed<Point> {
    let mut next =
        || coordinate(words.next().ok_or("a vertex has fewer than three coordinates; is the file truncated?")?);
    Ok(Point::new(next()?, next()?, next()?))
}

/// A piece of a file, short enough for a message.
pub fn quoted(word: &str) -> String {
    let end = word.floor_char_boundary(40);
    format!("`{}{}`", &word[..end], if end < word.len() { "…" } else { "" })
}
