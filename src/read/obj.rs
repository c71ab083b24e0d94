//! Wavefront OBJ, through tobj.
//!
//! tobj is given only the statements that place geometry, in their plainest form. That spares it the
//! normals and texture coordinates, and avoids what it gets wrong or refuses: continued lines, a fourth
//! coordinate, polylines, and files with no faces.

use itertools::Itertools;

use super::{Parsed, cause, text};
use crate::geom::polygon::triangulate;
use crate::geom::{Mesh, Point};
use crate::scene::Object;

pub fn read(source: &str) -> Parsed<Vec<Object>> {
    let chunks = text::parse_chunks(source, |line| !line.ends_with('\\'), |chunk| Ok(Plain::from(chunk)))?;
    if !source.ends_with(['\n', '\r']) {
        let tail = &source[source.rfind(['\n', '\r']).map_or(0, |end| end + 1)..];
        if statements(tail).any(|(keyword, rest)| keyword == b'f' && words(rest).count() < 3) {
            return Err(text::at(source, tail, "the file is truncated inside a face"));
        }
    }
    parse(&chunks).map_err(|cause| locate_fault(source).err().unwrap_or(cause))
}

/// A chunk of the file as tobj gets it.
#[derive(Default)]
struct Plain {
    text: String,
    vertices: usize,
    has_faces: bool,
    has_objects: bool,
}

impl From<&str> for Plain {
    fn from(chunk: &str) -> Self {
        let mut plain = Self { text: String::with_capacity(chunk.len() + 1), ..Self::default() };
        for (keyword, rest) in statements(chunk) {
            let (start, text) = (plain.text.len(), &mut plain.text);
            text.push(keyword.into());
            match keyword {
                b'v' => {
                    let is_plain = rest.is_ascii() && !rest.contains(',');
                    for word in words(rest).take(3) {
                        text.push(' ');
                        if is_plain { text.push_str(word) } else { text.push_str(&text::plain_number(word)) }
                    }
                    plain.vertices += 1;
                }
                b'f' => {
                    if words(rest).inspect(|word| text.extend([" ", position_index(word)])).count() < 3 {
                        text.truncate(start);
                        continue;
                    }
                    plain.has_faces = true;
                }
                // The keyword stays in the name, to tell objects from groups afterwards.
                _ => {
                    text.extend([" ", if keyword == b'o' { "o" } else { "g" }, rest.trim()]);
                    plain.has_objects |= keyword == b'o';
                }
            }
            text.push('\n');
        }
        plain
    }
}

fn parse(chunks: &[Plain]) -> Parsed<Vec<Object>> {
    let has_faces = chunks.iter().any(|chunk| chunk.has_faces);
    let vertices: usize = chunks.iter().map(|chunk| chunk.vertices).sum();
    // tobj returns only the vertices that are in use, so a point cloud gets a polyline through all of them.
    let polyline = if has_faces || vertices == 0 { String::new() } else { format!("l {}\n", (1..=vertices).join(" ")) };
    let pieces = chunks.iter().map(|chunk| chunk.text.as_str()).chain([polyline.as_str()]);
    let options = tobj::LoadOptions::default();
    let (models, _) =
        tobj::load_obj_buf(&mut pieces.collect::<String>().as_bytes(), &options, |_| Ok(Default::default()))
            .map_err(cause)?;

    // Groups divide a file only when it has no objects. Pieces of one name are one object.
    let dividing = if chunks.iter().any(|chunk| chunk.has_objects) { 'o' } else { 'g' };
    let names = name_pieces(chunks, dividing);
    let mut objects: Vec<(&str, Vec<Mesh>)> = Vec::new();
    let mut index_of = foldhash::HashMap::default();
    for (model, name) in models.into_iter().zip(names.into_iter().chain([""])) {
        let index = *index_of.entry(name).or_insert_with(|| {
            objects.push((name, Vec::new()));
            objects.len() - 1
        });
        objects[index].1.push(to_mesh(model.mesh, has_faces)?);
    }
    Ok(objects.into_iter().map(|(name, meshes)| Object { name: name.into(), mesh: Mesh::merged(meshes) }).collect())
}

/// The name in force for each run of faces between `o` and `g` statements: tobj makes a model of each run.
fn name_pieces(chunks: &[Plain], dividing: char) -> Vec<&str> {
    let (mut names, mut name, mut in_run) = (Vec::new(), "", false);
    for line in chunks.iter().flat_map(|chunk| text::lines(&chunk.text)) {
        match line.as_bytes()[0] {
            b'v' => {}
            b'f' if in_run => {}
            b'f' => {
                names.push(name);
                in_run = true;
            }
            _ => (name, in_run) = (line[2..].strip_prefix(dividing).unwrap_or(name), false),
        }
    }
    names
}

fn to_mesh(mesh: tobj::Mesh, has_faces: bool) -> Parsed<Mesh> {
    let vertices: Vec<Point> = mesh.positions.as_chunks().0.iter().map(|&xyz| xyz.into()).collect();
    let mut triangles = Vec::new();
    if has_faces && mesh.face_arities.is_empty() {
        triangles = mesh.indices.as_chunks().0.to_vec();
    } else if has_faces {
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
    let rest = &rest[..memchr::memchr(b'#', rest.as_bytes()).unwrap_or(rest.len())];
    rest.split_ascii_whitespace().map(|word| word.strip_suffix('\\').unwrap_or(word)).filter(|word| !word.is_empty())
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
