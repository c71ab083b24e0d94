//! Masses for the parts that state none, from their solids.

use itertools::Itertools;
use rayon::prelude::*;

use super::ExportOptions;
use crate::geom::Mesh;
use crate::mechanism::Inertial;
use crate::mechanism::robot::Robot;
use crate::scene::Part;
use crate::shape::Shape;
use crate::solid::SHELL;
use crate::text::{significant, some_of};
use crate::{Error, PartReport, Report, Result, Scene};

/// Of water, in kilograms a cubic metre.
const USUAL_DENSITY: f64 = 1000.0;
/// A link that is said to weigh no more than this has no mass to speak of.
pub const MASSLESS: f64 = 1e-12;

/// For each part, its mass in its own frame, unless the robot has one for it. A unit of length is `meters` long.
pub fn of_parts(
    report: &Report,
    scene: Option<&Scene>,
    options: &ExportOptions,
    meters: f64,
    notes: &mut Vec<String>,
) -> Result<Vec<Option<Inertial>>> {
    let robot = scene.and_then(|scene| scene.robot.as_ref());
    let lacking = robot.map(|robot| lacking_links(robot, options));
    let lacks_mass = |part: &PartReport| lacking.as_ref().is_none_or(|names| names.contains(part.name.as_str()));
    let mut inertials = weigh(report, scene, lacks_mass, notes);

    let volume: f64 = inertials.iter().flatten().map(|inertial| inertial.mass).sum();
    let links = robot.iter().flat_map(|robot| &robot.links);
    let stated: f64 = links.filter_map(|link| link.inertial).map(|inertial| inertial.mass).sum();
    let is_asked = options.mass.or(options.density).is_some();
    if robot.is_some() && volume > 0.0 {
        let weighed = report.parts.iter().zip(&inertials).filter(|(_, inertial)| inertial.is_some());
        let names = weighed.map(|(part, _)| part.name.clone()).collect_vec();
        notes.push(format!("links with no mass of their own were weighed by their solids: {}", some_of(&names)));
    } else if robot.is_some() && is_asked {
        notes.push("`--mass` and `--density` are ignored: the robot states its masses".into());
    }
    let density = match options.mass {
        Some(total) if volume > 0.0 && total <= stated => {
            let expected = format_args!("more than the {} that the robot's links state", significant(stated, 4));
            return Err(Error::option("mass", total, expected));
        }
        Some(total) => (total - stated) / volume,
        None => options.density.unwrap_or(USUAL_DENSITY) * meters.powi(3),
    };
    for inertial in inertials.iter_mut().flatten() {
        *inertial = inertial.denser(density);
    }
    Ok(inertials)
}

/// The links of rigid bodies that have no mass at all. One that is fixed to a link with mass, as a sensor's housing is,
/// is taken to be counted there. The base needs none unless it is to move, or masses are asked for.
fn lacking_links<'a>(robot: &'a Robot, options: &ExportOptions) -> foldhash::HashSet<&'a str> {
    let needs_base = options.asks_for_masses();
    let mut is_lacking = robot.links.iter().map(|link| needs_base || link.parent.is_some()).collect_vec();
    for (index, link) in robot.links.iter().enumerate() {
        if link.inertial.is_some_and(|inertial| inertial.mass > MASSLESS) {
            is_lacking[robot.rigid_root(index)] = false;
        }
    }
    let lacking = robot.links.iter().enumerate().filter(|&(index, _)| is_lacking[robot.rigid_root(index)]);
    lacking.map(|(_, link)| link.name.as_str()).collect()
}

/// At a density of one.
fn weigh(
    report: &Report,
    scene: Option<&Scene>,
    is_wanted: impl Fn(&PartReport) -> bool + Sync,
    notes: &mut Vec<String>,
) -> Vec<Option<Inertial>> {
    let models: foldhash::HashMap<&str, &Part> =
        scene.iter().flat_map(|scene| &scene.parts).map(|part| (part.name.as_str(), part)).collect();
    // The skin of one bone is a band, which holds little of the flesh around it.
    let by_solid = |part: &PartReport| match part.solid {
        _ if part.joint.is_some() => None,
        Some(solid) => Some(solid.mass),
        None => models.get(part.name.as_str())?.mass_properties(),
    };
    let weigh_part = |part: &PartReport| {
        if !is_wanted(part) {
            return (None, false);
        }
        match by_solid(part) {
            Some(solid) => (Some(Inertial::of_solid(&solid)), false),
            None => (by_shapes(part), true),
        }
    };
    let (mut inertials, by_shapes): (Vec<_>, Vec<_>) = report.parts.par_iter().map(weigh_part).unzip();

    let flesh = scene.and_then(Scene::whole_skin).and_then(|skin| Part::new("skin", skin).mass_properties());
    let guessed = report.parts.iter().zip(by_shapes).filter(|(_, is_guessed)| *is_guessed);
    let names = guessed.map(|(part, _)| part.name.clone()).collect_vec();
    if let Some(flesh) = flesh {
        let volume: f64 = inertials.iter().flatten().map(|inertial| inertial.mass).sum();
        for inertial in inertials.iter_mut().flatten() {
            *inertial = inertial.denser(flesh.volume / volume);
        }
    } else if !names.is_empty() {
        notes.push(format!("parts with no solid at hand were weighed by their shapes: {}", some_of(&names)));
    }
    inertials
}

/// Of the union of a part's tightest shapes.
fn by_shapes(part: &PartReport) -> Option<Inertial> {
    let fit = part.tightest()?;
    let size = Some(part.bounds().size()).filter(|&size| size > 0.0).unwrap_or(1.0);
    // A shape with no volume is weighed as a sheet is.
    let is_flat = fit.volume < (SHELL * size).powi(3);
    let mesh = |shape: &Shape| if is_flat { shape.grown(SHELL * size / 2.0).tessellate() } else { shape.tessellate() };
    let union = Part::new("shapes", Mesh::merged(fit.shapes.iter().map(mesh).collect()));
    let inertial = Inertial::of_solid(&union.mass_properties()?);
    // Facets lie outside a round shape.
    Some(if is_flat { inertial } else { inertial.denser(fit.volume / inertial.mass) })
}
