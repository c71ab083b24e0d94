//! Sets Adam beside PCA on an unevenly sampled cloud: `cargo run --example compare`.

use snugfit::{CompareOptions, ReadOptions};

fn main() -> snugfit::Result<()> {
    let scene = snugfit::load("examples/models/points.csv", &ReadOptions::default())?;
    // Every method is measured against the proven bound, so a tight proof makes a fine ruler.
    let report = snugfit::compare(&scene, &CompareOptions { gap: 0.001, ..CompareOptions::default() })?;

    let part = &report.parts[0];
    println!("{:<8}  {:<12} {:>11}", "shape", "method", "above bound");
    for fit in &part.fits {
        if let Some(gap) = part.gap(fit.kind, fit.volume) {
            println!("{:<8}  {:<12} {:>10.2}%", fit.kind, fit.method_label(), 100.0 * gap);
        }
    }
    Ok(())
}
