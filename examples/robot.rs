//! Gives each link of a robot a collider, for ROS and for MuJoCo: `cargo run --example robot`.

use snugfit::write::{ExportOptions, save};
use snugfit::{FitOptions, ReadOptions};

fn main() -> snugfit::Result<()> {
    let scene = snugfit::load("examples/models/arm.urdf", &ReadOptions::default())?;
    let report = snugfit::fit(&scene, &FitOptions::default())?;
    for link in &report.parts {
        if let Some(fit) = link.tightest() {
            println!("{:<10} {:<8} {:>5.2} l  {}", link.name, fit.kind, 1e3 * fit.volume, fit.method);
        }
    }

    for name in ["snugfit_arm.urdf", "snugfit_arm.xml"] {
        let path = std::env::temp_dir().join(name);
        // Joints and inertia are not in the report: they come from the scene.
        for note in save(&report, Some(&scene), &path, &ExportOptions::default())? {
            eprintln!("note: {note}");
        }
        println!("wrote {}", path.display());
    }
    Ok(())
}
