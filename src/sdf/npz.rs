//! Grids as NumPy's NPZ, both ways.

use std::io::{BufReader, Cursor, Read, Write};
use std::path::Path;

use npyz::WriterBuilder;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{Field, Grid};
use crate::geom::{Point, Pose};
use crate::named::UniqueNames;
use crate::{Error, Result, limits};

/// Bytes of a part's name that are kept: a zip entry's name has a 16-bit length.
const LONGEST_NAME: usize = 4096;

type Failure = Box<dyn std::error::Error>;
/// A shape, and the values.
type Array<T> = (Vec<usize>, Vec<T>);

fn add<T: npyz::AutoSerialize + bytemuck::Pod>(
    archive: &mut ZipWriter<Cursor<Vec<u8>>>,
    name: &str,
    shape: &[usize],
    values: &[T],
) -> Result<(), Failure> {
    let options = zip::write::SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    archive.start_file(format!("{name}.npy"), options)?;
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    // npyz writes the header as it begins. The values follow in one piece, in the byte order that it declares.
    let mut header = Vec::new();
    drop(npyz::WriteOptions::<T>::new().default_dtype().shape(&shape).writer(&mut header).begin_nd()?);
    archive.write_all(&header)?;
    Ok(archive.write_all(bytemuck::cast_slice(values))?)
}

/// The bytes of an array's header. npyz would overflow its stack on deep brackets, and its count on a huge shape.
fn plain_header(reader: &mut impl Read) -> Result<Vec<u8>, Failure> {
    let mut header = vec![0; 10];
    reader.read_exact(&mut header)?;
    reader.take(u16::from_le_bytes([header[8], header[9]]).into()).read_to_end(&mut header)?;
    let text = String::from_utf8_lossy(&header[10..]);
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<f64>().ok());
    let is_small = numbers.map(|number| number.max(1.0)).product::<f64>() < 1e18;
    let is_plain = header[6] == 1 && is_small && text.matches(['(', '[', '{']).count() == 2;
    if is_plain { Ok(header) } else { Err("its header is not that of a plain array of a likely size".into()) }
}

/// The array called `name`, if the archive has it.
fn array<T: npyz::Deserialize>(
    archive: &mut ZipArchive<Cursor<&[u8]>>,
    name: &str,
) -> Result<Option<Array<T>>, Failure> {
    let Some(index) = archive.index_for_name(&format!("{name}.npy")) else { return Ok(None) };
    let read = |archive: &mut ZipArchive<_>| -> Result<_, Failure> {
        let mut reader = BufReader::new(archive.by_index(index)?.take(limits::GRID_BYTES as u64 + (1 << 16)));
        let file = npyz::NpyFile::new(Cursor::new(plain_header(&mut reader)?).chain(&mut reader))?;
        if file.order() != npyz::Order::C {
            return Err("it is in Fortran order".into());
        }
        let shape = file.shape().iter().map(|&length| length as usize).collect();
        let mut values = Vec::new();
        // Not `collect`, which would trust the header with an allocation.
        file.data()?.try_for_each(|value| value.map(|value| values.push(value)))?;
        // The checksum is only compared at the end of the entry.
        std::io::copy(&mut reader, &mut std::io::sink())?;
        Ok(Some((shape, values)))
    };
    read(archive).map_err(|error| format!("`{name}`: {error}").into())
}

fn read_part(archive: &mut ZipArchive<Cursor<&[u8]>>, prefix: &str) -> Result<(Pose, Grid), Failure> {
    let mut numbers =
        |name: &str| Ok::<_, Failure>(array::<f64>(archive, &format!("{prefix}{name}"))?.map(|(_, values)| values));
    let (origin, spacing, pose) =
        (numbers("origin")?.unwrap_or_default(), numbers("spacing")?.unwrap_or_default(), numbers("part_to_world")?);
    let pose = match pose.as_deref().map(|values| <[[f64; 4]; 4]>::try_from(values.as_chunks().0)) {
        Some(rows) => Pose::try_from(rows.map_err(|_| format!("`{prefix}part_to_world` is not 4 × 4"))?)?,
        None => Pose::default(),
    };
    pose.check()?;
    let (shape, distances) = array::<f32>(archive, &format!("{prefix}distance"))?.unwrap_or_default();
    let gradients = array::<f32>(archive, &format!("{prefix}gradient"))?
        .map(|(_, values)| values.as_chunks().0.to_vec())
        .unwrap_or_default();
    let is_whole = shape.iter().try_fold(1usize, |nodes, &length| nodes.checked_mul(length).filter(|_| length >= 2))
        == Some(distances.len());
    let is_finite = distances.iter().chain(gradients.as_flattened()).all(|value| value.is_finite());
    match (&shape[..], &origin[..], &spacing[..]) {
        (&[nx, ny, nz], &[x, y, z], &[spacing])
            if is_whole && is_finite && [0, distances.len()].contains(&gradients.len()) =>
        {
            let grid = Grid { origin: Point::new(x, y, z), spacing, dimensions: [nx, ny, nz], distances, gradients };
            let is_placed = [x, y, z, spacing].iter().all(|value| value.abs() <= limits::COORDINATE)
                && spacing > 1e-15 * grid.origin.amax();
            if is_placed {
                Ok((pose, grid))
            } else {
                Err(format!("`{prefix}origin` or `{prefix}spacing` is out of range").into())
            }
        }
        _ => Err(format!(
            "`{prefix}distance` must be finite and 3-D, with an `origin`, a `spacing` and any `gradient` to match"
        )
        .into()),
    }
}

impl Field {
    /// The bytes of an NPZ file. With several parts, each array's name starts with `PART/`.
    pub fn to_npz(&self) -> Result<Vec<u8>> {
        let size: usize =
            self.parts().map(|(_, _, grid)| 4 * (grid.distances.len() + 3 * grid.gradients.len()) + 4096).sum();
        let (mut archive, mut names) = (ZipWriter::new(Cursor::new(Vec::with_capacity(size))), UniqueNames::default());
        let write = move || -> Result<_, Failure> {
            for (name, pose, grid) in self.parts() {
                // A name must not become a path when the archive is unpacked.
                let folder = &name[..name.floor_char_boundary(LONGEST_NAME)];
                let folder = folder.replace(char::is_control, "_").replace(['/', '\\', ':'], "_");
                let folder = if folder.chars().all(|c| c == '.') { format!("_{folder}") } else { folder };
                let prefix = if self.parts().len() == 1 { String::new() } else { names.claim(&folder) + "/" };
                add(&mut archive, &format!("{prefix}distance"), &grid.dimensions, &grid.distances)?;
                if prefix.strip_suffix('/') != Some(name) {
                    add(&mut archive, &format!("{prefix}name"), &[name.len()], name.as_bytes())?;
                }
                add(&mut archive, &format!("{prefix}origin"), &[3], grid.origin.as_slice())?;
                add(&mut archive, &format!("{prefix}spacing"), &[], &[grid.spacing])?;
                if let Some(gradients) = grid.gradients() {
                    add(
                        &mut archive,
                        &format!("{prefix}gradient"),
                        &[&grid.dimensions[..], &[3]].concat(),
                        gradients.as_flattened(),
                    )?;
                }
                if !prefix.is_empty() || *pose != Pose::default() {
                    add(
                        &mut archive,
                        &format!("{prefix}part_to_world"),
                        &[4, 4],
                        <[[f64; 4]; 4]>::from(*pose).as_flattened(),
                    )?;
                }
            }
            Ok(archive.finish()?.into_inner())
        };
        write().map_err(|error| Error::Invalid(error.to_string()))
    }

    /// Reads what [`to_npz`](Self::to_npz) wrote. A single part with no stored name is called `name`.
    pub fn from_npz(bytes: &[u8], name: &str) -> Result<Self> {
        let read = || -> Result<_, Failure> {
            let mut archive = ZipArchive::new(Cursor::new(bytes))?;
            let unpacked = archive.decompressed_size().unwrap_or(0);
            if unpacked > (limits::GRID_BYTES + (64 << 20)) as u128 {
                return Err(format!("it holds more than {} GiB", limits::GRID_BYTES >> 30).into());
            }
            let names = (0..archive.len()).filter_map(|index| Some(archive.name_for_index(index)?.ok()?.to_string()));
            let prefixes: Vec<String> = names
                .filter_map(|file| Some(file.strip_suffix("distance.npy")?.to_owned()))
                .filter(|prefix| prefix.is_empty() || prefix.ends_with('/'))
                .collect();
            let part = |prefix: &String| {
                let stored = array::<u8>(&mut archive, &format!("{prefix}name"))?;
                let folder = prefix.strip_suffix('/').unwrap_or(name);
                let name = stored.map_or(folder.into(), |(_, bytes)| String::from_utf8_lossy(&bytes).into_owned());
                read_part(&mut archive, prefix).map(|(pose, grid)| (name, pose, grid))
            };
            if prefixes.is_empty() {
                Err("it has no `distance` array".into())
            } else {
                prefixes.iter().map(part).collect()
            }
        };
        read().map(Self::new).map_err(|error| Error::Invalid(format!("not a snugfit grid: {error}")))
    }

    /// Reads a saved NPZ file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = crate::files::read_bytes(path).map_err(|cause| Error::read(path, cause))?;
        Self::from_npz(&bytes, &path.file_stem().unwrap_or_default().to_string_lossy())
            .map_err(|error| Error::read(path, error))
    }
}
