//! PLY in all three encodings.
//!
//! ply-rs-bw parses the header. The body is read here, straight into `f64` and in threads: the crate
//! would round text to the declared `float`, which moves surveyed points by metres.

use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Header, PropertyType, ScalarType};
use rayon::prelude::*;

use super::{Parsed, text};
use crate::geom::polygon::triangulate;
use crate::geom::{Mesh, Point};

const ROWS_PER_TASK: usize = 4096;

pub fn read(bytes: &[u8], notes: &mut Vec<String>) -> Parsed<Mesh> {
    // Decoding a binary body as text would be slow.
    let header_bound = memchr::memmem::find(bytes, b"\nend_header").map_or(1 << 20, |at| at + 64).min(bytes.len());
    let start = text::decode(&bytes[..header_bound]);
    let end =
        text::lines(&start).find(|line| line.get(..10).is_some_and(|word| word.eq_ignore_ascii_case("end_header")));
    if !text::lines(&start).next().is_some_and(|line| line.eq_ignore_ascii_case("ply")) {
        return Err("line 1: this is not a PLY file: it does not start with `ply`".into());
    }
    let header_length = text::offset_of(&start, end.ok_or("the file is truncated: the header has no `end_header`")?);
    let header = parse_header(&start[..header_length], notes)?;
    let body = match header.encoding {
        Encoding::Ascii => read_text(&header, &text::decode(bytes), header_length)?,
        encoding => read_binary(&header, binary_body(bytes), encoding == Encoding::BinaryBigEndian)?,
    };
    let (mut triangles, mut corners) = (Vec::with_capacity(body.arities.len()), &body.corners[..]);
    for (face, &arity) in body.arities.iter().enumerate() {
        let polygon = corners.split_off(..arity as usize).unwrap_or_default();
        triangulate(&body.vertices, polygon, &mut triangles).map_err(|cause| format!("face {face}: {cause}"))?;
    }
    super::cloud::mesh_or_cloud(body.vertices, triangles, notes)
}

fn parse_header(source: &str, notes: &mut Vec<String>) -> Parsed<Header> {
    let parser = Parser::<DefaultElement>::new();
    let mut plain = String::new();
    for line in text::lines(source) {
        let lower = line.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        if ["comment", "obj_info", "#"].iter().any(|remark| lower.starts_with(remark)) {
            continue;
        }
        if parser.read_header_line(&lower).is_ok() {
            plain.extend([&lower, "\n"]);
            continue;
        }
        // Passing over a damaged declaration would shift every value after it.
        let (first, rest) = lower.split_once(' ').unwrap_or((&lower, ""));
        let is_declaration = ["format", "element", "property"].contains(&first)
            || ["property", "element"]
                .iter()
                .any(|keyword| parser.read_header_line(&format!("{keyword} {rest}")).is_ok());
        if is_declaration {
            return Err(text::at(source, line, format_args!("{} is not a PLY header line", text::quoted(line))));
        }
        notes.push(text::at(source, line, format_args!("{} is taken for a comment", text::quoted(line))));
    }
    let header =
        parser.read_ply_header(&mut (plain + "end_header\n").as_bytes()).map_err(|error| format!("header: {error}"))?;
    let vertex = header.elements.get("vertex").ok_or("the header has no `vertex` element")?;
    let has = |axis: &str| {
        vertex.properties.get(axis).is_some_and(|found| matches!(found.data_type, PropertyType::Scalar(_)))
    };
    match ["x", "y", "z"].into_iter().find(|&axis| !has(axis)) {
        Some(axis) => Err(format!("the header gives vertices no `{axis}` property")),
        None => Ok(header),
    }
}

/// What follows the header. Its last line ends as its first does: a body may start with the byte of a line feed.
fn binary_body(bytes: &[u8]) -> &[u8] {
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
    let is_crlf = ends.clone().next().is_some_and(|end| bytes[end..].starts_with(b"\r\n"));
    let is_last = |&end: &usize| {
        bytes[..end].trim_ascii_end().last_chunk::<10>().is_some_and(|word| word.eq_ignore_ascii_case(b"end_header"))
    };
    let end = ends.into_iter().find(is_last).unwrap_or(bytes.len() - 1);
    &bytes[end + if is_crlf && bytes[end..].starts_with(b"\r\n") { 2 } else { 1 }..]
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Coordinate(usize),
    Corners,
    Other,
}

/// How to read the rows of one element.
struct Layout<'a> {
    properties: Vec<(Role, &'a PropertyType)>,
    is_vertex: bool,
}

impl<'a> Layout<'a> {
    fn of(element: &'a ElementDef) -> Self {
        let role = |name: &str| match (element.name.as_str(), name) {
            ("vertex", "x") => Role::Coordinate(0),
            ("vertex", "y") => Role::Coordinate(1),
            ("vertex", "z") => Role::Coordinate(2),
            ("face", "vertex_indices" | "vertex_index") => Role::Corners,
            _ => Role::Other,
        };
        let properties =
            element.properties.values().map(|property| (role(&property.name), &property.data_type)).collect();
        Self { properties, is_vertex: element.name == "vertex" }
    }

    /// Reads a row from `next`, which gives the next value, or anything if that is not wanted.
    #[inline]
    fn read_row(&self, body: &mut Body, mut next: impl FnMut(&ScalarType, bool) -> Parsed<f64>) -> Parsed<()> {
        let whole = |value: f64, what| {
            if f64::from(value as u32) == value { Ok(value as u32) } else { Err(format!("{value} is not {what}")) }
        };
        let mut vertex = Point::zeros();
        for &(role, data_type) in &self.properties {
            match (role, data_type) {
                (Role::Coordinate(axis), PropertyType::Scalar(scalar)) => vertex[axis] = next(scalar, true)?,
                (_, PropertyType::Scalar(scalar)) => _ = next(scalar, false)?,
                (_, PropertyType::List(length, item)) => {
                    let length = whole(next(length, true)?, "the length of a list")?;
                    for _ in 0..length {
                        let value = next(item, role == Role::Corners)?;
                        if role == Role::Corners {
                            body.corners.push(whole(value, "a vertex index")?);
                        }
                    }
                    body.arities.extend((role == Role::Corners).then_some(length));
                }
            }
        }
        body.vertices.extend(self.is_vertex.then_some(vertex));
        Ok(())
    }
}

#[derive(Default)]
struct Body {
    vertices: Vec<Point>,
    corners: Vec<u32>,
    arities: Vec<u32>,
}

/// Elements without properties take no room, however many the header claims.
fn stored_elements(header: &Header) -> impl Iterator<Item = &ElementDef> {
    header.elements.values().filter(|element| !element.properties.is_empty())
}

fn truncated(element: &ElementDef, held: usize) -> String {
    format!("the file is truncated: the header promises {} `{}` rows, and it holds {held}", element.count, element.name)
}

fn read_text(header: &Header, source: &str, header_length: usize) -> Parsed<Body> {
    let is_remark = |line: &&str| line.starts_with(['#', 'c']);
    let lines: Vec<&str> = text::lines(&source[header_length..]).skip(1).filter(|line| !is_remark(line)).collect();
    let (mut rest, mut body) = (&lines[..], Body::default());
    let is_cloud = header.elements.get("face").is_none_or(|faces| faces.count == 0);
    let coordinate = if is_cloud { text::cloud_coordinate } else { text::coordinate };
    for element in stored_elements(header) {
        let (layout, held) = (Layout::of(element), rest.len());
        let read_rows = |rows: &[&str]| {
            let mut piece = Body::default();
            for row in rows {
                let mut words = row.split_ascii_whitespace();
                let next = |_: &ScalarType, wanted: bool| match words.next() {
                    None => Err("the row has too few values; is the file truncated?".into()),
                    Some(word) if wanted => word.parse::<u32>().map(f64::from).or_else(|_| coordinate(word)),
                    Some(_) => Ok(0.0),
                };
                layout.read_row(&mut piece, next).map_err(|cause| text::at(source, row, cause))?;
                if words.next().is_some_and(|word| text::number(word).is_some()) {
                    return Err(text::at(
                        source,
                        row,
                        format_args!("more values than the header gives a `{}`", element.name),
                    ));
                }
            }
            Ok(piece)
        };
        let rows = rest.split_off(..element.count).ok_or_else(|| truncated(element, held))?;
        for piece in rows.par_chunks(ROWS_PER_TASK).map(read_rows).collect::<Vec<Parsed<Body>>>() {
            let piece = piece?;
            body.vertices.extend(piece.vertices);
            body.corners.extend(piece.corners);
            body.arities.extend(piece.arities);
        }
    }
    match rest.first().filter(|row| row.split_ascii_whitespace().all(|word| text::number(word).is_some())) {
        Some(row) => Err(text::at(source, row, "the file holds more rows than its header counts")),
        None => Ok(body),
    }
}

fn read_binary(header: &Header, mut bytes: &[u8], big_endian: bool) -> Parsed<Body> {
    let mut body = Body::default();
    for element in stored_elements(header) {
        let layout = Layout::of(element);
        if layout.is_vertex {
            body.vertices.reserve(element.count.min(bytes.len() / layout.properties.len()));
        }
        for row in 0..element.count {
            let next = |scalar: &ScalarType, _| {
                take_scalar(&mut bytes, scalar, big_endian).ok_or_else(|| truncated(element, row))
            };
            layout.read_row(&mut body, next).map_err(|cause| format!("{} {row}: {cause}", element.name))?;
        }
    }
    Ok(body)
}

#[inline]
fn take_scalar(bytes: &mut &[u8], scalar: &ScalarType, big_endian: bool) -> Option<f64> {
    macro_rules! take {
        ($type:ty) => {{
            let (&value, rest) = bytes.split_first_chunk()?;
            *bytes = rest;
            f64::from(if big_endian { <$type>::from_be_bytes(value) } else { <$type>::from_le_bytes(value) })
        }};
    }
    Some(match scalar {
        ScalarType::Char => take!(i8),
        ScalarType::UChar => take!(u8),
        ScalarType::Short => take!(i16),
        ScalarType::UShort => take!(u16),
        ScalarType::Int => take!(i32),
        ScalarType::UInt => take!(u32),
        ScalarType::Float => take!(f32),
        ScalarType::Double => take!(f64),
    })
}
