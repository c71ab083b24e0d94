//! Makes ragdoll capsules that hold a character's skin as it walks: `cargo run --example character`.

use snugfit::write::{ExportOptions, save};
use snugfit::{FitOptions, Kind, ReadOptions, Shape};

fn main() -> snugfit::Result<()> {
    let read = ReadOptions { ragdoll: true, animations: true, ..ReadOptions::default() };
    let scene = snugfit::load("examples/models/figure.glb", &read)?;
    let report = snugfit::fit(&scene, &FitOptions::of(Kind::Capsule))?;
    for bone in &report.parts {
        if let [Shape::Capsule(capsule)] = &bone.fits[0].shapes[..] {
            let (length, parent) = ((capsule.b - capsule.a).norm(), bone.parent.as_deref().unwrap_or("-"));
            println!("{:<16} on {parent:<16} radius {:.3} m, length {length:.3} m", bone.name, capsule.radius);
        }
    }

    let path = std::env::temp_dir().join("snugfit_figure.glb");
    save(&report, Some(&scene), &path, &ExportOptions::default())?;
    println!("wrote {}", path.display());
    Ok(())
}
