//! Covers a robot with 24 spheres, for a motion planner: `cargo run --release --example cover`.

use snugfit::write::{ExportOptions, save};
use snugfit::{FitOptions, Kind, ReadOptions};

fn main() -> snugfit::Result<()> {
    let scene = snugfit::load("examples/models/arm.urdf", &ReadOptions::default())?;
    let report = snugfit::fit(&scene, &FitOptions { budget: Some(24), ..FitOptions::of(Kind::Sphere) })?;
    for link in &report.parts {
        let (count, protrusion) = (link.fits[0].shapes.len(), link.fits[0].protrusion.unwrap_or(0.0));
        println!("{:<16} {count:>2} shapes, at most {:.1} mm out", link.name, 1e3 * protrusion);
    }
    println!("they reject {:.1}% of the free poses", 100.0 * report.false_collisions[0].rejected);

    let path = std::env::temp_dir().join("snugfit_arm_spheres.urdf");
    save(&report, Some(&scene), &path, &ExportOptions::default())?;
    println!("wrote {}", path.display());
    Ok(())
}
