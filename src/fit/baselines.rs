//! The analytic fits that Adam is compared with.

use super::FitOptions;
use super::along::best_along;
use super::analytic::{hull_axes, hull_of, pca_shape, vertex_axes, welzl};
use crate::geom::cloud::Cloud;
use crate::geom::pca::Principal;
use crate::geom::scan::{FromSegment, Scan};
use crate::geom::{Point, Vector};
use crate::job::enclose::{enclose, to_file};
use crate::job::timed;
use crate::report::{Fit, Method, Stage, Stop};
use crate::shape::{Capsule, Primitive, Shape};

/// One fit for each of `kinds`, all of which `method` can make.
pub fn fit(
    cloud: &Cloud,
    bone_axis: Option<Vector>,
    method: Method,
    kinds: &[Primitive],
    options: &FitOptions,
) -> Vec<Fit> {
    let finish = |(shape, seconds): (Shape, f64), before: f64| {
        let stages = vec![Stage::new(method.name(), shape.volume(), before + seconds)];
        Fit::single(method, shape, stages)
    };
    if method == Method::Welzl {
        let ((sphere, bound), seconds) = timed(|| welzl(cloud, Point::zeros()));
        let fit = finish(timed(|| enclose(&sphere, cloud)), seconds);
        return vec![fit.proven(cloud.units.volume_to_file(bound), 0, Stop::Gap, options.gap)];
    }
    let (principal, seconds) = timed(|| match vertex_axes(cloud, options) {
        vertices if method == Method::PcaHull => {
            hull_axes(hull_of(&cloud.iter().collect::<Vec<_>>(), &vertices).as_ref(), cloud, &vertices)
        }
        vertices => vertices,
    });
    if method == Method::PcaMean {
        let fit = finish(timed(|| to_file(&mean_capsule(&principal, cloud), cloud.units)), seconds);
        return vec![Fit { encloses: false, ..fit }];
    }
    let shape = |kind| {
        if method != Method::AlongBone {
            return pca_shape(kind, &principal, cloud);
        }
        best_along(kind, &bone_axis.unwrap_or(principal.axis(0)), cloud).expect("the method makes this kind")
    };
    kinds.iter().map(|&kind| finish(timed(|| enclose(&shape(kind), cloud)), seconds)).collect()
}

/// A capsule as long as the points, with their mean distance from the axis as its radius.
fn mean_capsule(principal: &Principal, cloud: &Cloud) -> Shape {
    let line = FromSegment::line(principal.center, principal.axis(0));
    let radius = cloud.sum(|point| line.offset(&point).norm()) / cloud.len() as f64;
    let [low, high] = cloud.extent(&line.axis).map(|extreme| line.nearest(&extreme.point));
    let inset = radius.min((high - low) / 2.0);
    Shape::Capsule(Capsule {
        a: line.center + line.axis * (low + inset),
        b: line.center + line.axis * (high - inset),
        radius,
    })
}
