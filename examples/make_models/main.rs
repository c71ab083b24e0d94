//! Generates the models that the examples and the README use.
//!
//! `cargo run --example make_models [FOLDER]`; the default folder is `examples/models`.

mod arm;
mod chair;
mod figure;
mod glb;
mod mug;
mod surface;

use std::f64::consts::TAU;
use std::fs;
use std::path::PathBuf;

use nalgebra::Rotation3;
use snugfit::Point;

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("examples/models".into()));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("mug.obj"), mug::mug().obj())?;
    fs::write(folder.join("chair.obj"), chair::chair().obj())?;
    fs::write(folder.join("points.csv"), uneven_scan())?;
    fs::write(folder.join("figure.glb"), figure::glb(12))?;
    let urdf = arm::save(&folder, 20)?;
    println!("wrote mug.obj, chair.obj, points.csv, figure.glb and {}", urdf.display());
    Ok(())
}

/// A tilted can, scanned thinly all over and densely in two spots that pull PCA off its axis.
fn uneven_scan() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let tilt = Rotation3::from_euler_angles(0.5, 0.7, 0.2);
    let mut csv = String::from("x,y,z\n");
    for index in 0..2400 {
        let mut bell = || (rng.f64() + rng.f64() + rng.f64()) / 1.5 - 1.0;
        let (turn, height) = match index % 4 {
            0 => (0.12 * bell(), 0.75 + 0.25 * bell()),
            1 => (0.5 + 0.12 * bell(), -0.75 + 0.25 * bell()),
            _ => (rng.f64(), 2.0 * rng.f64() - 1.0),
        };
        let (sin, cos) = (TAU * turn).sin_cos();
        let radius = 0.04 + 0.001 * rng.f64();
        let p = tilt * Point::new(radius * cos, radius * sin, 0.09 * height);
        csv += &format!("{:.5},{:.5},{:.5}\n", p.x, p.y, p.z);
    }
    csv
}
