//! A chain of beads slides over a limb that inflates, frame by frame: `cargo run --release --example beads`.

use std::f64::consts::{PI, TAU};

use snugfit::sdf::Baker;
use snugfit::{Aabb, Field, Grid, Mesh, Point, Pose, SdfOptions, Vector};

const FRAMES: u32 = 60;
const RINGS: u32 = 32;
const SEGMENTS: u32 = 32;
const BEAD_RADIUS: f64 = 0.006;
const LINK: f64 = 0.014;

/// The limb's radius at `x`, which runs from 0 to 0.3 m.
fn radius(x: f64, swelling: f64) -> f64 {
    0.035 + 0.025 * swelling * (PI * x / 0.3).sin().powi(2)
}

/// An open tube along x. The winding number gives it an inside all the same.
fn skin(swelling: f64) -> Vec<Point> {
    let vertex = |k: u32| {
        let x = 0.3 * f64::from(k / SEGMENTS) / f64::from(RINGS - 1);
        let (sin, cos) = (TAU * f64::from(k % SEGMENTS) / f64::from(SEGMENTS)).sin_cos();
        Point::new(x, radius(x, swelling) * cos, radius(x, swelling) * sin)
    };
    (0..RINGS * SEGMENTS).map(vertex).collect()
}

fn main() -> snugfit::Result<()> {
    let quad = |k: u32| {
        let next = k - k % SEGMENTS + (k + 1) % SEGMENTS;
        [[k, next, next + SEGMENTS], [k, next + SEGMENTS, k + SEGMENTS]]
    };
    let mut baker = Baker::new(&Mesh::new(skin(0.0), (0..(RINGS - 1) * SEGMENTS).flat_map(quad).collect())?)?;
    // The grid stays where it is, so it must hold the limb at its largest.
    let grid = Grid::around(&Aabb::around(skin(1.0)), &SdfOptions { resolution: 32, gradient: true })?;
    let mut field = Field::new(vec![("limb".into(), Pose::default(), grid)]);

    let mut beads: Vec<_> = (-6..=6).map(|k| Point::new(0.06, LINK * f64::from(k), 0.045)).collect();
    for frame in 1..=FRAMES {
        let swelling = f64::from(frame) / f64::from(FRAMES);
        baker.set_vertices(&skin(swelling))?;
        field.update("limb", |grid| baker.bake(grid))??;

        // They are dragged along the limb as they fall, and held together by their string.
        beads.iter_mut().for_each(|bead| *bead += Vector::new(0.002, 0.0, -0.002));
        for _ in 0..8 {
            for k in 1..beads.len() {
                let link = beads[k] - beads[k - 1];
                let pull = link * (1.0 - LINK / link.norm()) / 2.0;
                (beads[k - 1], beads[k]) = (beads[k - 1] + pull, beads[k] - pull);
            }
            field.push_out(&mut beads, BEAD_RADIUS);
        }

        let gaps = beads.iter().map(|bead| bead.yz().norm() - radius(bead.x, swelling) - BEAD_RADIUS);
        let gap = gaps.fold(f64::INFINITY, f64::min);
        assert!(gap > -0.001, "a bead sank {:.1} mm into the limb in frame {frame}", -1e3 * gap);
        if frame % 10 == 0 {
            println!("frame {frame}: the middle bead is at {:.3?}; the least gap is {:.2} mm", beads[6], 1e3 * gap);
        }
    }
    Ok(())
}
