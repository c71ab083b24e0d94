//! STL, binary and text. Text is read as `f64`, which the STL crates do not offer.

use rayon::prelude::*;

use super::{Parsed, text};
use crate::geom::{Mesh, Point};
use crate::scene::Object;

pub const TITLE_BYTES: usize = 80;
const HEADER_BYTES: usize = TITLE_BYTES + 4;
const RECORD_BYTES: usize = 50;
/// Corners are joined within chunks of this many triangles, whose table stays in the cache.
const CHUNK: usize = 8192;

pub fn read(bytes: &[u8]) -> Parsed<Vec<Object>> {
    // Many binary files start with "solid" too, but no text has a NUL, and their triangle count does.
    let count =
        bytes.get(TITLE_BYTES..).and_then(|rest| rest.first_chunk()).map(|&count| u32::from_le_bytes(count) as usize);
    let is_exact_binary = count.is_some_and(|count| bytes.len() == HEADER_BYTES + RECORD_BYTES * count);
    if !is_exact_binary && !text::decode(&bytes[..bytes.len().min(512)]).contains('\0') {
        return read_text(&text::decode(bytes));
    }
    let count = count.ok_or("the file is truncated inside its 84-byte header")?;
    Ok(vec![Object { name: String::new(), mesh: read_binary(&bytes[HEADER_BYTES..], count)? }])
}

fn read_binary(body: &[u8], count: usize) -> Parsed<Mesh> {
    let records = body.as_chunks::<RECORD_BYTES>().0;
    if records.len() < count {
        return Err(format!(
            "the file is truncated: the header promises {count} triangles, and it holds {}",
            records.len()
        ));
    }
    if records[count..].as_flattened().iter().any(|&byte| byte != 0) {
        return Err(format!("the header counts {count} triangles, but the file holds {}", records.len()));
    }
    let corners = |record: &[u8; RECORD_BYTES]| {
        let values = record.as_chunks::<4>().0;
        [3, 6, 9].map(|first| Point::from_fn(|k, _| f32::from_le_bytes(values[first + k]).into()))
    };
    let read_chunk = |(chunk, records): (usize, &[[u8; RECORD_BYTES]])| {
        let mesh = Mesh::from_faces(records.iter().map(corners));
        let fault = |point: &Point| point.iter().find_map(|&value| Mesh::coordinate_fault(value));
        let Some(cause) = mesh.vertices().iter().find_map(fault) else { return Ok(mesh) };
        let index = mesh.faces().take_while(|face| face.iter().all(|corner| fault(corner).is_none())).count();
        Err(format!("triangle {}: {cause}", chunk * CHUNK + index + 1))
    };
    let meshes: Vec<Parsed<Mesh>> = records[..count].par_chunks(CHUNK).enumerate().map(read_chunk).collect();
    Ok(Mesh::merged(meshes.into_iter().collect::<Parsed<_>>()?))
}

fn starts_with(line: &str, keyword: &str) -> bool {
    line.as_bytes().get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword.as_bytes()))
}

fn read_text(source: &str) -> Parsed<Vec<Object>> {
    let chunks = text::parse_chunks(source, |line| starts_with(line, "endfacet"), |chunk| read_facets(source, chunk))?;
    let mut solids: Vec<(&str, Vec<Mesh>)> = vec![("", Vec::new())];
    for (name, mesh) in chunks.into_iter().flatten() {
        solids.extend(name.map(|name| (name, Vec::new())));
        solids.last_mut().into_iter().zip([mesh]).for_each(|(solid, mesh)| solid.1.push(mesh));
    }
    let lines = source.rsplit(['\n', '\r']).map(str::trim);
    match lines
        .into_iter()
        .find(|line| ["end", "vertex", "facet", "outer", "solid"].iter().any(|word| starts_with(line, word)))
    {
        None => Err("this is not an STL file: it has neither a binary header nor a `solid` line".into()),
        Some(line) if !line.to_lowercase().replace(' ', "").contains("endsolid") => {
            Err(text::at(source, line, "the file is truncated: it does not end with `endsolid`"))
        }
        Some(_) => Ok(solids
            .into_iter()
            .map(|(name, meshes)| Object { name: name.into(), mesh: Mesh::merged(meshes) })
            .collect()),
    }
}

/// The runs of facets in a chunk, each with the name of the solid that it begins, if it begins one.
fn read_facets<'a>(source: &str, chunk: &'a str) -> Parsed<Vec<(Option<&'a str>, Mesh)>> {
    let (mut runs, mut name, mut faces, mut corners) = (Vec::new(), None, Vec::new(), Vec::new());
    for line in text::lines(chunk) {
        if starts_with(line, "solid") && !line.to_lowercase().contains("outer loop") {
            runs.push((name.replace(line["solid".len()..].trim()), Mesh::from_faces(faces.drain(..))));
            continue;
        }
        let mut words = line.split_ascii_whitespace();
        while let Some(word) =
            words.next().filter(|word| !word.starts_with('#') && !word.eq_ignore_ascii_case("endsolid"))
        {
            if word.eq_ignore_ascii_case("vertex") {
                corners.push(text::point(&mut words).map_err(|cause| text::at(source, line, cause))?);
            } else if word.eq_ignore_ascii_case("endfacet") {
                let fault = |_| text::at(source, line, format_args!("a facet has {} vertices, not 3", corners.len()));
                faces.push(<[Point; 3]>::try_from(&corners[..]).map_err(fault)?);
                corners.clear();
            }
        }
    }
    if !corners.is_empty() {
        return Err(text::at(source, &chunk[chunk.trim_end().len()..], "the file is truncated inside a facet"));
    }
    runs.push((name, Mesh::from_faces(faces.into_iter())));
    Ok(runs)
}
