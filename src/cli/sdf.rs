//! `snugfit sdf`.

use std::path::{Path, PathBuf};

use super::args::SdfArgs;
use super::batch::{Batch, failure_line};
use super::terminal::Terminal;
use crate::text::{digits, printable};
use crate::write::{GridFormat, render_field};
use crate::{Control, Error, Result};

pub fn run(arguments: &SdfArgs, terminal: &Terminal) -> Result<()> {
    let SdfArgs { input, options, output, format, preview, json } = arguments;
    options.check().and(input.read.check())?;
    let mut batch = Batch::new(input, output.iter().chain(preview).map(PathBuf::as_path))?;
    let format_of =
        |path: &PathBuf| batch.require_own_file("output", path).and(format.map_or_else(|| GridFormat::of(path), Ok));
    let formats = output.iter().map(format_of).collect::<Result<Vec<_>>>()?;
    preview.iter().try_for_each(|path| {
        batch.require_own_file("preview", path).and(crate::plot::ImageFormat::require_png(path).map(drop))
    })?;

    let inputs = std::mem::take(&mut batch.inputs);
    let mut bake = |source: &Path, control: &Control| {
        let scene = crate::load(source, &input.read)?;
        batch.guard.protect(&scene.files);
        let field = crate::sdf::bake(&scene, options, control).map_err(|error| Error::read(source, error))?;
        let mut files = Vec::new();
        for (path, &format) in output.iter().zip(&formats) {
            let export = render_field(&field, &batch.path_for(path, source), format)?;
            export.notes.iter().for_each(|note| terminal.note(note));
            files.extend(export.files);
        }
        if let Some(path) = preview {
            files.push((
                batch.path_for(path, source),
                crate::plot::field_preview(
                    &field,
                    &source.file_name().unwrap_or_default().to_string_lossy(),
                    scene.up,
                )?,
            ));
        }
        batch.guard.save_all(&files)?;
        let as_json = |(name, pose, grid): (&str, &crate::Pose, &crate::Grid)| serde_json::json!({ "name": name, "part_to_world": pose, "nodes": grid.dimensions(), "origin": grid.origin(), "spacing": grid.spacing() });
        let as_text = |(name, _, grid): (&str, _, &crate::Grid)| {
            let [nx, ny, nz] = grid.dimensions();
            printable(&format!(
                "{}: {name}: {nx} × {ny} × {nz} nodes, {} apart",
                source.display(),
                digits(grid.spacing())
            )) + "\n"
        };
        Ok(match json {
            true => {
                serde_json::json!({ "source": scene.source, "parts": field.parts().map(as_json).collect::<Vec<_>>() })
                    .to_string()
                    + "\n"
            }
            false => field.parts().map(as_text).collect(),
        })
    };
    terminal.with_progress(inputs.len(), |control| {
        inputs.iter().try_for_each(|source| {
            let lines = bake(source, control).inspect_err(|error| terminal.fail(error));
            terminal.tick();
            terminal
                .print(&lines.unwrap_or_else(|error| if *json { failure_line(source, &error) } else { String::new() }))
        })
    })
}
