//! Tests a capsule and a ray against a fitted robot, and hands a link to parry: `cargo run --example query`.

use snugfit::query::{Ray, World, to_parry_compound};
use snugfit::{Capsule, FitOptions, Kind, Point, ReadOptions, Shape, Vector};

fn main() -> snugfit::Result<()> {
    let scene = snugfit::load("examples/models/arm.urdf", &ReadOptions::default())?;
    let report = snugfit::fit(&scene, &FitOptions::of(Kind::Capsule))?;
    let world = World::new(&report);

    let bar = Capsule { a: Point::new(0.2, -0.5, 0.3), b: Point::new(0.2, 0.5, 0.3), radius: 0.02 };
    if let Some((link, contact)) = world.contact(&Shape::Capsule(bar)) {
        println!("the bar is {:.3} m from {link}, and moves away along {:.2?}", contact.distance, contact.normal);
    }
    if let Some((link, hit)) = world.cast(&Ray { origin: Point::new(2.0, 0.0, 0.1), direction: -Vector::x() }) {
        println!("the ray meets {link} after {:.3} m", hit.t);
    }

    // Rapier's `ColliderBuilder::new` takes this as it is.
    if let Some(collider) = to_parry_compound(&report.parts[0].fits[0].shapes) {
        println!("at 1000 kg/m³, {} weighs {:.2} kg", report.parts[0].name, collider.mass_properties(1000.0).mass());
    }
    Ok(())
}
