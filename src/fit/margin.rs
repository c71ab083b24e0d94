//! Margins of single fits.

use crate::geom::Keyed;
use crate::geom::cloud::Cloud;
use crate::job::enclose::{to_file, to_local};
use crate::report::{Fit, Method};
use crate::shape::{Floor, Shape};

/// `margin` and `floor` are in the file's units.
pub fn apply(fit: &mut Fit, margin: f64, cloud: &Cloud, floor: Option<&Floor>) {
    if margin >= 0.0 || fit.method == Method::Kept || !fit.encloses {
        return fit.add_margin(margin, floor);
    }
    let local = within(&to_local(&fit.shapes[0], cloud.units), cloud, -margin / cloud.units.scale);
    fit.set_shapes_for_margin(vec![to_file(&local, cloud.units)], margin, floor);
}

/// `shape`, which encloses `cloud`, with its faces as far in as leaves every point within `room` of it.
pub fn within(shape: &Shape, cloud: &Cloud, room: f64) -> Shape {
    let mut shrunk = shape.shrunk(room);
    let mut strays: Vec<_> = cloud.iter().map(|point| Keyed(-shrunk.distance(&point).0, point)).collect();
    strays.retain(|stray| -stray.0 > room);
    strays.sort();
    for Keyed(_, point) in strays {
        if shrunk.distance(&point).0 > room {
            shrunk.reach(&point, room, 0.0);
        }
    }
    super::polish::smaller(shape.inset(room), shrunk)
}
