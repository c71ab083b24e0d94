//! Wavefront OBJ, through tobj.
//!
//! tobj is given only the statements that place geometry, in their plainest form. That spares it the
//! normals and texture coordinates, and avoids what it gets wrong or refuses: continued lines, a fourth
//! coordinate, polylines, and files with no faces.

use std::io::{BufReader, Read};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Parsed, cause, text};
use crate::geom::polygon::triangulate;
use crate::geom::{Mesh, Point};
use crate::scene::Object;

pub fn read(source: &str, notes: &mut Vec<String>) -> Parsed<Vec<Object>> {
    let chunks = text::parse_chunks(source, |line| !line.ends_with('\\'), |chunk| Ok(Plain::from(chunk)))?;
    if !source.ends_with(['\n', '\r']) {
        let tail = &source[source.rfind(['\n', '\r']).map_or(0, |end| end + 1)..];
        if statements(tail).any(|(keyword, rest)| keyword == b'f' && words(rest).count() < 3) {
            return Err(text::at(source, tail, "the file is truncated inside a face"));
        }
    }
    parse(chunks, notes).map_err(|cause| locate_fault(source).err().unwrap_or(cause))
}

/// What divides a chunk's faces.
enum Mark<'a> {
    Object(&'a str),
    Group(&'a str),
    /// A run of faces, of which tobj makes one model.
    Faces,
}

/// A chunk of the file as tobj gets it.
struct Plain<'a> {
    text: String,
    vertices: usize,
    marks: Vec<Mark<'a>>,
}

impl<'a> From<&'a str> for Plain<'a> {
    fn from(chunk: &'a str) -> Self {
        let (mut text, mut vertices, mut marks) = (String::with_capacity(chunk.len() + 4), 0, Vec::new());
        for (keyword, rest) in statements(chunk) {
            match keyword {
                b'v' => {
                    text.push('v');
                    for word in words(rest).take(3) {
                        text.push(' ');
                        let is_plain = word.bytes().all(|byte| byte.is_ascii() && byte != b',');
                        if is_plain { text.push_str(word) } else { text.push_str(&text::plain_number(word)) }
                    }
                    vertices += 1;
                }
                b'f' => {
                    let start = text.len();
                    // A model for each chunk also keeps tobj's tables small enough for the cache.
                    let begins_run = !matches!(marks.last(), Some(Mark::Faces));
                    text.push_str(if begins_run { "g\nf" } else { "f" });
                    let mut corners = 0;
                    for word in words(rest) {
                        text.push(' ');
                        text.push_str(position_index(word));
                        corners += 1;
                    }
                    if corners < 3 {
                        text.truncate(start);
                    } else if begins_run {
                        marks.push(Mark::Faces);
                    }
                }
                b'o' => marks.push(Mark::Object(rest.trim())),
                _ => marks.push(Mark::Group(rest.trim())),
            }
            text.push('\n');
        }
        Self { text, vertices, marks }
    }
}

/// Reads texts one after another, and frees each once it is read.
struct Texts<I>(I, std::io::Cursor<String>);

impl<I: Iterator<Item = String>> Read for Texts<I> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            match self.1.read(buffer)? {
                0 if let Some(text) = self.0.next() => self.1 = std::io::Cursor::new(text),
                count => return Ok(count),
            }
        }
    }
}

fn parse(mut chunks: Vec<Plain>, notes: &mut Vec<String>) -> Parsed<Vec<Object>> {
    let marks: Vec<Mark> = chunks.iter_mut().flat_map(|chunk| chunk.marks.drain(..)).collect();
    let has_faces = marks.iter().any(|mark| matches!(mark, Mark::Faces));
    let vertices: usize = chunks.iter().map(|chunk| chunk.vertices).sum();
    // tobj returns only the vertices that are in use, so a point cloud gets a polyline through all of them.
    let polyline = (!has_faces && vertices > 0).then(|| format!("l {}\n", (1..=vertices).join(" ")));
    let mut reader =
        BufReader::new(Texts(chunks.into_iter().map(|chunk| chunk.text).chain(polyline), Default::default()));
    let (models, _) =
        tobj::load_obj_buf(&mut reader, &Default::default(), |_| Ok(Default::default())).map_err(cause)?;
    if !has_faces {
        let points = models.iter().flat_map(|model| positions(&model.mesh)).collect();
        return Ok(vec![Object { name: String::new(), mesh: super::cloud::cloud(points, notes)? }]);
    }
    let meshes = models.into_par_iter().map(|model| to_mesh(model.mesh)).collect::<Parsed<Vec<_>>>()?;

    // Groups divide a file only when it has no objects. Pieces of one name are one object.
    let has_objects = marks.iter().any(|mark| matches!(mark, Mark::Object(_)));
    let mut current = "";
    let names = marks.iter().filter_map(|mark| {
        match *mark {
            Mark::Faces => return Some(current),
            Mark::Group(_) if has_objects => {}
            Mark::Object(name) | Mark::Group(name) => current = name,
        }
        None
    });
    let names: Vec<&str> = names.collect();
    let mut pieces = names.iter().copied().zip(meshes).into_group_map();
    let object =
        |name: &&str| Object { name: (*name).into(), mesh: Mesh::merged(pieces.remove(*name).unwrap_or_default()) };
    Ok(names.iter().unique().map(object).collect())
}

fn positions(mesh: &tobj::Mesh) -> Vec<Point> {
    mesh.positions.as_chunks().0.iter().map(|&xyz| xyz.into()).collect()
}

fn to_mesh(mesh: tobj::Mesh) -> Parsed<Mesh> {
    let vertices = positions(&mesh);
    let mut triangles = Vec::new();
    if mesh.face_arities.is_empty() {
        triangles = mesh.indices.as_chunks().0.to_vec();
    } else {
        let mut rest = &mesh.indices[..];
        for arity in mesh.face_arities {
            triangulate(&vertices, rest.split_off(..arity as usize).unwrap_or_default(), &mut triangles)?;
        }
    }
    Mesh::new(vertices, triangles).map_err(cause)
}

/// The `v`, `f`, `o` and `g` statements: the keyword in lower case, and the rest with its continuation lines.
fn statements(source: &str) -> impl Iterator<Item = (u8, &str)> {
    let mut lines = text::lines(source);
    std::iter::from_fn(move || {
        loop {
            let mut line = lines.next()?;
            let keyword = line.as_bytes()[0].to_ascii_lowercase();
            if !matches!(keyword, b'v' | b'f' | b'o' | b'g')
                || !line.as_bytes().get(1).is_none_or(u8::is_ascii_whitespace)
            {
                continue;
            }
            let start = text::offset_of(source, line) + 1;
            while matches!(keyword, b'v' | b'f') && line.ends_with('\\') {
                let Some(next) = lines.next() else { break };
                line = next;
            }
            return Some((keyword, &source[start..text::offset_of(source, line) + line.len()]));
        }
    })
}

/// The words of a statement, up to any comment.
fn words(rest: &str) -> impl Iterator<Item = &str> {
    let separates = |byte: u8| byte <= b' ' || byte == b'\\';
    let (bytes, mut end) = (rest.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|&byte| !separates(byte))?;
        end = bytes[start..]
            .iter()
            .position(|&byte| separates(byte) || byte == b'#')
            .map_or(bytes.len(), |length| start + length);
        (end > start).then(|| &rest[start..end])
    })
}

/// `7` from `7/2/5`.
fn position_index(corner: &str) -> &str {
    &corner[..corner.bytes().position(|byte| byte == b'/').unwrap_or(corner.len())]
}

/// Finds the line behind an error, since tobj does not give it.
fn locate_fault(source: &str) -> Parsed<()> {
    let mut vertices = 0;
    for (keyword, rest) in statements(source) {
        let check_corner = |corner: &str| match position_index(corner).parse::<i64>() {
            Ok(index) if index != 0 && index.unsigned_abs() <= vertices => Ok(()),
            Ok(index) => Err(format!("the vertex index {index} is not among the {vertices} vertices before it")),
            Err(_) => Err(format!("{} is not a vertex index", text::quoted(corner))),
        };
        let checked = match keyword {
            b'v' => text::point(&mut words(rest)).map(|_| vertices += 1),
            b'f' => words(rest).try_for_each(check_corner),
            _ => Ok(()),
        };
        checked.map_err(|cause| text::at(source, rest, cause))?;
    }
    Ok(())
}
