//! Distance grids for other programs: NumPy, ParaView and Unity's Visual Effect Graph.

use std::path::{Path, PathBuf};

use base64::Engine;

use super::Export;
use super::names::{identifier, numbers};
use crate::geom::{Pose, Vector};
use crate::named::{UniqueNames, named_enum};
use crate::sdf::{Field, Grid};
use crate::{Error, Result};

named_enum! {
    /// A format that grids can be written in.
    pub enum GridFormat {
        /// NumPy arrays, all parts in one file (.npz)
        Npz = "npz",
        /// VTK image data for ParaView, one file for each part (.vti)
        Vti = "vti",
        /// A volume file for Unity's Visual Effect Graph, one for each part (.vf)
        Vf = "vf",
    }
}

impl GridFormat {
    /// The format that the extension of `path` stands for.
    pub fn of(path: &Path) -> Result<Self> {
        let found = Self::ALL.iter().find(|format| format.name() == crate::files::extension(path));
        found
            .copied()
            .ok_or_else(|| Error::option("output", path.display(), "a format, or a name ending in .npz, .vti or .vf"))
    }
}

/// Makes the files for `path` in memory. Where a file holds one grid, several parts get `-PART` after its stem.
pub fn render_field(field: &Field, path: &Path, format: GridFormat) -> Result<Export> {
    if format == GridFormat::Npz {
        return Ok(Export { files: vec![(path.into(), field.to_npz()?)], ..Export::default() });
    }
    let (mut export, mut names) = (Export::default(), UniqueNames::default());
    for (name, pose, grid) in field.parts() {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let own_name = format!("{stem}-{}.{format}", names.claim(&identifier(name).to_lowercase()));
        let path: PathBuf = if field.parts().len() == 1 { path.into() } else { path.with_file_name(own_name) };
        if format == GridFormat::Vf {
            let (bounds, listed) = (grid.bounds().grown(grid.spacing() / 2.0), |vector: Vector| {
                <[f64; 3]>::from(vector).map(crate::text::digits).join(", ")
            });
            let center = bounds.center().component_mul(&Vector::new(-1.0, 1.0, 1.0));
            export.notes.push(format!(
                "{}: in Unity, set the field's centre to ({}) and its size to ({})",
                path.display(),
                listed(center),
                listed(bounds.extents())
            ));
        }
        export.files.push((path, if format == GridFormat::Vf { vf(grid) } else { vti(grid, pose).into() }));
    }
    Ok(export)
}

/// The indices of the nodes with x running fastest, as both formats store them.
fn x_fastest(grid: &Grid, mirrored: bool) -> impl Iterator<Item = usize> {
    let [nx, ny, nz] = grid.dimensions();
    itertools::iproduct!(0..nz, 0..ny, 0..nx)
        .map(move |(z, y, x)| (if mirrored { nx - 1 - x } else { x } * ny + y) * nz + z)
}

/// Unity negates x on import, and measures a field's distances in the longest side of its box.
fn vf(grid: &Grid) -> Vec<u8> {
    let side = (grid.bounds().size() + grid.spacing()) as f32;
    let sizes = grid.dimensions().into_iter().flat_map(|nodes| (nodes as u16).to_le_bytes());
    b"VF_F"
        .iter()
        .copied()
        .chain(sizes)
        .chain(x_fastest(grid, true).flat_map(|node| (grid.distances()[node] / side).to_le_bytes()))
        .collect()
}

/// Placed in the world, with gradients turned to match.
fn vti(grid: &Grid, pose: &Pose) -> String {
    let array = |name: &str, components: usize, values: Vec<f32>| {
        let bytes: Vec<u8> = (4 * values.len() as u64)
            .to_le_bytes()
            .into_iter()
            .chain(values.iter().flat_map(|value| value.to_le_bytes()))
            .collect();
        let data = base64::prelude::BASE64_STANDARD.encode(bytes);
        format!(
            "<DataArray type=\"Float32\" Name=\"{name}\" NumberOfComponents=\"{components}\" format=\"binary\">{data}</DataArray>\n"
        )
    };
    let mut arrays = array("distance", 1, x_fastest(grid, false).map(|node| grid.distances()[node]).collect());
    if let Some(gradients) = grid.gradients() {
        let turned =
            |node: usize| <[f32; 3]>::from(pose.rotation.cast::<f32>() * nalgebra::Vector3::from(gradients[node]));
        arrays += &array("gradient", 3, x_fastest(grid, false).flat_map(turned).collect());
    }
    let extent = grid.dimensions().map(|nodes| format!("0 {}", nodes - 1)).join(" ");
    format!(
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n\
         <ImageData WholeExtent=\"{extent}\" Origin=\"{}\" Spacing=\"{}\" Direction=\"{}\">\n<Piece Extent=\"{extent}\">\n\
         <PointData Scalars=\"distance\">\n{arrays}</PointData>\n</Piece>\n</ImageData>\n</VTKFile>\n",
        numbers(&pose.apply(&grid.origin()), " "),
        numbers(&[grid.spacing(); 3], " "),
        numbers(&pose.rotation.transpose(), " "),
    )
}
