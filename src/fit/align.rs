//! Lining a single fit up with the part's flat faces or the file's axes, where that costs next to nothing.

use super::along::best_along;
use super::polish::{FINE, polish};
use super::seeds::Seeds;
use crate::geom::directions::turn_between;
use crate::geom::{Keyed, Vector};
use crate::shape::{Convex, Cuboid, Shape};

/// The cosine of the most that an axis is turned by.
const NEAR: f64 = 0.97;
/// Some direction is often near an axis by chance, so lining up with just one may cost only this share of the allowance.
const SHARE_FOR_ONE_AXIS: f64 = 0.3;

/// A lined-up shape that encloses the part in at most `most` volume.
pub fn aligned(best: &Shape, seeds: &Seeds, most: f64) -> Option<Shape> {
    let axes = match best {
        Shape::Sphere(_) | Shape::Hull(_) => return None,
        Shape::Cylinder(_) | Shape::Capsule(_) => vec![best.frame().rotation.column(2).into()],
        Shape::Box(cuboid) => {
            for frame in seeds.directions.frames() {
                let axes = Cuboid::axes_of(&frame);
                let is_upright = seeds.up.is_none_or(|up| axes.iter().any(|axis| axis.cross(&up).norm() < 1e-12));
                if is_upright && Cuboid::around(axes, &seeds.core, |_| {}).volume() <= most {
                    let cuboid = Cuboid::around(axes, seeds.cloud, |_| {});
                    if cuboid.volume() <= most {
                        return Some(Shape::Box(cuboid));
                    }
                }
            }
            cuboid.axes.to_vec()
        }
    };
    if seeds.up.is_some() {
        return None;
    }
    let pairs = itertools::iproduct!(axes, seeds.directions.iter());
    let Keyed(cosine, (axis, direction)) = pairs.map(|pair| Keyed(pair.0.dot(pair.1).abs(), pair)).max()?;
    if cosine < NEAR {
        return None;
    }
    let most = most.min(best.volume() + SHARE_FOR_ONE_AXIS * (most - best.volume()));
    along(best, &axis, &(direction * axis.dot(direction).signum()), seeds, most).filter(|shape| shape.volume() <= most)
}

/// The best shape near `best` that has `direction` where that has `axis`.
fn along(best: &Shape, axis: &Vector, direction: &Vector, seeds: &Seeds, most: f64) -> Option<Shape> {
    let turned = match best_along(best.primitive(), direction, &seeds.core) {
        Some(on_core) if on_core.volume() > most => return None,
        Some(on_core) => on_core,
        None => best.turned(&turn_between(axis, direction)),
    };
    Some(polish(&turned, &mut seeds.core.clone(), seeds.cloud, most, FINE, Some(direction)))
}
