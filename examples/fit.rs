//! Fits the four primitives to a mesh and saves the tightest: `cargo run --example fit`.

use snugfit::write::{ExportOptions, save};
use snugfit::{FitOptions, ReadOptions};

fn main() -> snugfit::Result<()> {
    let scene = snugfit::load("examples/models/mug.obj", &ReadOptions::default())?;
    let report = snugfit::fit(&scene, &FitOptions::default())?;
    for fit in &report.parts[0].fits {
        let bound = fit.lower_bound.unwrap_or(0.0);
        println!("{:<8} {:>6.1} ml; none is smaller than {:>6.1} ml", fit.kind, 1e6 * fit.volume, 1e6 * bound);
    }

    let path = std::env::temp_dir().join("snugfit_mug.obj");
    save(&report, Some(&scene), &path, &ExportOptions::default())?;
    println!("wrote the tightest to {}", path.display());
    Ok(())
}
