//! Masses that MuJoCo accepts.

use super::{LEAST_MEASURE, placement};
use crate::geom::Vector;
use crate::mechanism::robot::Motion;
use crate::mechanism::{Inertial, Mechanism};
use crate::write::masses::MASSLESS;
use crate::write::names::numbers;

/// MuJoCo refuses a moving body with no mass or a singular inertia. These are a gram, and that gram 3 cm out.
const LEAST_MASS: f64 = 1e-3;
const LEAST_GYRATION_SQUARED: f64 = 1e-3;

/// An `<inertial>`.
pub struct Element {
    pub text: String,
    /// MuJoCo would refuse the true one.
    pub is_repaired: bool,
}

/// `None` for a link that has no mass and needs none. `is_free` if it gets a free joint.
pub fn element(mechanism: &Mechanism, index: usize, is_free: bool) -> Option<Element> {
    let robot = &mechanism.robot;
    let has_mass = |link: usize| {
        let is_weighed = mechanism.bodies[link].is_some_and(|body| body.inertial.is_some());
        is_weighed || robot.links[link].inertial.is_some_and(|stated| stated.mass > MASSLESS)
    };
    if has_mass(index) {
        return mechanism.inertial(index).map(|inertial| accepted(&inertial));
    }
    let moves = is_free || robot.links[index].joint.motion != Motion::Fixed;
    let carries = |link: usize| {
        let is_fixed = |link: usize| robot.links[link].joint.motion == Motion::Fixed;
        let mut fixed_chain = robot.ancestors(link).take_while(|&above| above != index);
        robot.ancestors(link).any(|above| above == index) && is_fixed(link) && fixed_chain.all(is_fixed)
    };
    if !moves || (0..robot.links.len()).any(|link| has_mass(link) && carries(link)) {
        return None;
    }
    let moment = LEAST_MASS * LEAST_GYRATION_SQUARED;
    let text = format!(r#"<inertial pos="0 0 0" mass="{LEAST_MASS}" diaginertia="{moment} {moment} {moment}"/>"#);
    Some(Element { text, is_repaired: true })
}

fn accepted(inertial: &Inertial) -> Element {
    let Inertial { origin, mass, inertia } = inertial.principal();
    let (mass, stated) = (mass.max(LEAST_MEASURE), inertia.diagonal());
    let stand_in = (mass * LEAST_GYRATION_SQUARED * 1e-3).max(LEAST_MEASURE);
    let mut moments: Vector = stated.map(|moment| if moment > LEAST_MEASURE { moment } else { stand_in });
    // No moment may exceed the sum of the other two.
    let (largest, shortfall) = (moments.imax(), 2.0 * moments.max() * (1.0 + 1e-12) - moments.sum());
    for k in (0..3).filter(|&k| k != largest && shortfall > 0.0) {
        moments[k] += shortfall / 2.0;
    }
    Element {
        text: format!(r#"<inertial {} mass="{mass}" diaginertia="{}"/>"#, placement(&origin), numbers(&moments, " ")),
        is_repaired: (moments - stated).amax() > 1e-6 * moments.max(),
    }
}
