//! Splits a mug into convex hulls that keep its bowl and handle open: `cargo run --release --example decompose`.

use snugfit::write::{ExportOptions, save};
use snugfit::{DecomposeOptions, Length, ReadOptions};

fn main() -> snugfit::Result<()> {
    let scene = snugfit::load("examples/models/mug.obj", &ReadOptions::default())?;
    let options =
        DecomposeOptions { tolerance: Some(Length::Units(0.003)), max_vertices: 32, ..DecomposeOptions::default() };
    let report = snugfit::decompose(&scene, &options)?;
    let fit = &report.parts[0].fits[0];
    let (protrusion, excess) = (fit.protrusion.unwrap_or(0.0), fit.excess.unwrap_or(0.0));
    println!("{} hulls, at most {:.1} mm out, {:.0}% excess", fit.shapes.len(), 1e3 * protrusion, 100.0 * excess);

    let path = std::env::temp_dir().join("snugfit_mug_hulls.obj");
    save(&report, Some(&scene), &path, &ExportOptions::default())?;
    println!("wrote {}", path.display());
    Ok(())
}
