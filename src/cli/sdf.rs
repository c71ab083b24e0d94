//! `snugfit sdf`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::SdfArgs;
use super::batch::{Batch, Output};
use super::reports::failure_line;
use super::terminal::Terminal;
use crate::plot::{self, ImageFormat};
use crate::text::{digits, printable};
use crate::write::{Export, GridFormat, render_field};
use crate::{Control, Error, Field, Result};

pub fn run(arguments: &SdfArgs, terminal: &Terminal) -> Result<()> {
    let SdfArgs { input, options, output, format, preview, json } = arguments;
    options.check().and(input.read.check())?;
    let format_of = |path: &PathBuf| format.map_or_else(|| GridFormat::of(path), Ok);
    let formats = output.iter().map(format_of).collect::<Result<Vec<_>>>()?;
    preview.as_deref().map(ImageFormat::require_png).transpose()?;
    if options.gradient && preview.is_none() && formats.iter().all(|&format| format == GridFormat::Vf) {
        terminal.note("`--gradient` is ignored: only .npz and .vti files hold it");
    }
    let mut outputs: Vec<_> = output.iter().map(|path| Output::for_each_input("output", path)).collect();
    outputs.extend(preview.iter().map(|path| Output::for_each_input("preview", path)));
    let mut batch = terminal.batch(input, &outputs, None)?;

    let inputs = std::mem::take(&mut batch.inputs);
    terminal.with_progress(inputs.len(), |control| {
        for source in &inputs {
            let baked = bake(source, arguments, &formats, &mut batch, control, terminal);
            terminal.tick();
            match baked {
                Ok(field) if *json => terminal.print(&as_json(source, &field))?,
                Ok(field) => terminal.print(&for_people(source, &field))?,
                Err(error) => {
                    terminal.fail(&error);
                    if *json {
                        terminal.print(&failure_line(source, &error))?;
                    }
                }
            }
        }
        Ok(())
    })
}

/// Bakes one input, and saves its files.
fn bake(
    source: &Path,
    arguments: &SdfArgs,
    formats: &[GridFormat],
    batch: &mut Batch,
    control: &Control,
    terminal: &Terminal,
) -> Result<Field> {
    let scene = crate::load(source, &arguments.input.read)?;
    terminal.notes_on(source, &scene.notes);
    batch.guard.protect(&scene.files);
    let field = crate::sdf::bake(&scene, &arguments.options, control).map_err(|error| Error::read(source, error))?;
    let mut export = Export::default();
    for (path, &format) in arguments.output.iter().zip(formats) {
        export.extend(render_field(&field, &batch.path_for(path, source), format)?);
    }
    if let Some(path) = &arguments.preview {
        let title = source.file_name().unwrap_or_default().to_string_lossy();
        export.files.push((batch.path_for(path, source), plot::field_preview(&field, &title, scene.up)?));
    }
    terminal.notes(&export.notes);
    batch.save(&export).map(|()| field)
}

fn as_json(source: &Path, field: &Field) -> String {
    let mut parts = Vec::new();
    for (name, pose, grid) in field.parts() {
        let (nodes, origin, spacing) = (grid.dimensions(), grid.origin(), grid.spacing());
        parts
            .push(json!({ "name": name, "part_to_world": pose, "nodes": nodes, "origin": origin, "spacing": spacing }));
    }
    json!({ "source": source.to_string_lossy(), "parts": parts }).to_string() + "\n"
}

fn for_people(source: &Path, field: &Field) -> String {
    let mut lines = String::new();
    for (name, _, grid) in field.parts() {
        let ([nx, ny, nz], spacing) = (grid.dimensions(), digits(grid.spacing()));
        lines += &printable(&format!("{}: {name}: {nx} × {ny} × {nz} nodes, {spacing} apart", source.display()));
        lines.push('\n');
    }
    lines
}
