//! Which bones get a body of their own. The skin of every other bone goes to one that does.

use std::sync::LazyLock;

use regex::Regex;

use super::rig::Rig;
use super::selection::Selection;
use crate::geom::triangle::closest_on_segment;
use crate::mechanism::tree;
use crate::{Error, Result};

/// A bone with less than this share of the skin's area is not worth a body.
const LITTLE_SKIN: f64 = 2e-4;
/// A ragdoll has at most this many bodies, and at least that many if the rig allows.
const MOST_BODIES: usize = 20;
const FEWEST_BODIES: usize = 11;
/// Between those counts, a body needs this share of the skin.
const RAGDOLL_SKIN: f64 = 0.012;

/// Bones that a ragdoll folds in whatever their size. Short words must stand alone, since `forearm` holds `ear`.
static DETAIL: LazyLock<Regex> = LazyLock::new(|| {
    let anywhere = "finger|thumb|index|pinky|twist|tongue|teeth|cheek|breast|metacarpal";
    let alone = "roll|toes?|ball|eye|eyelid|lid|brow|lip|jaw|ear|nose|face|hair|leaf|end|nub";
    Regex::new(&format!("(?i){anywhere}|(^|[^a-z]|left|right)({alone})([^a-z]|base|$)")).expect("the pattern is fixed")
});

struct Folding<'a> {
    rig: &'a Rig,
    /// The share of the skin that each body has; zero for other bones.
    shares: Vec<f64>,
    body_of: Vec<usize>,
}

/// For each bone, the bone whose body takes its skin. `areas` is the skin that each bone moves most.
pub fn choose_bodies(rig: &Rig, areas: Vec<f64>, selection: &Selection, ragdoll: bool) -> Result<Vec<usize>> {
    let total = areas.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let mut folding =
        Folding { rig, shares: areas.iter().map(|area| area / total).collect(), body_of: (0..areas.len()).collect() };
    let parents: Vec<_> = rig.bones.iter().map(|bone| bone.parent).collect();
    let children = tree::children(&parents);
    let name = |bone: usize| rig.bones[bone].name.as_str();
    let is_joint = |bone: usize| rig.bones[bone].joint.is_some();
    let can_be_body =
        |bone: usize| !selection.rejects(name(bone)) && (selection.insists_on(name(bone)) || areas[bone] > 0.0);
    if !(0..areas.len()).any(|bone| is_joint(bone) && !selection.rejects(name(bone))) {
        return Err(Error::Invalid("the patterns leave no bone".into()));
    }
    // Children first, so that a chain of small bones can add up to one that is worth keeping.
    for bone in tree::top_down(&parents).unwrap_or_default().into_iter().rev() {
        let is_detail = || DETAIL.is_match(name(bone)) || is_twist(rig, bone, &children);
        let is_minor = is_joint(bone) && (folding.shares[bone] < LITTLE_SKIN || (ragdoll && is_detail()));
        if selection.rejects(name(bone)) || (is_minor && !selection.insists_on(name(bone))) {
            // A head whose skin is all weighted to the bones in it has none of its own, yet should take theirs.
            let is_carrier = |other| {
                parents[bone] == Some(other) && parents[other].is_some_and(is_joint) && !selection.rejects(name(other))
            };
            folding.fold(bone, |other| is_joint(other) && (can_be_body(other) || is_carrier(other)));
        }
    }
    let mut last_folded = 0.0;
    while let Some((bone, count)) = folding.smallest_body(|bone| ragdoll && !selection.insists_on(name(bone))) {
        let share = folding.shares[bone];
        // Left and right are folded together.
        let is_twin = share < 1.03 * last_folded;
        if count <= FEWEST_BODIES || (count <= MOST_BODIES && share >= RAGDOLL_SKIN && !is_twin) {
            break;
        }
        let shares = folding.shares.clone();
        folding.fold(bone, |other| shares[other] > 0.0);
        last_folded = if is_twin { 0.0 } else { share };
    }
    Ok((0..areas.len()).map(|bone| folding.body(bone)).collect())
}

/// A childless bone that lies along its parent, between that joint and the next.
fn is_twist(rig: &Rig, bone: usize, children: &[Vec<usize>]) -> bool {
    let Some(parent) = rig.bones[bone].parent.filter(|_| children[bone].is_empty()) else { return false };
    children[parent].iter().filter(|&&sibling| !children[sibling].is_empty()).any(|&sibling| {
        let [from, to, at] = [parent, sibling, bone].map(|bone| rig.position(bone));
        (closest_on_segment(&from, &to, &at) - at).norm() < 0.02 * (to - from).norm()
    })
}

impl Folding<'_> {
    fn body(&self, bone: usize) -> usize {
        tree::ancestors(bone, |bone| Some(self.body_of[bone]).filter(|&body| body != bone)).last().unwrap_or(bone)
    }

    /// Gives a bone's skin to the nearest ancestor that can take it or, with none, to the closest bone that can.
    fn fold(&mut self, bone: usize, can_take: impl Fn(usize) -> bool) {
        let can_take = |&other: &usize| other != bone && self.body_of[other] == other && can_take(other);
        let distance = |other: &usize| (self.rig.position(*other) - self.rig.position(bone)).norm();
        let closest = || (0..self.shares.len()).filter(can_take).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        if let Some(taker) = tree::ancestors(bone, |bone| self.rig.bones[bone].parent).find(can_take).or_else(closest) {
            self.shares[taker] += std::mem::take(&mut self.shares[bone]);
            self.body_of[bone] = taker;
        }
    }

    /// The body with the least skin among those that may fold, and how many bodies there are.
    fn smallest_body(&self, may_fold: impl Fn(usize) -> bool) -> Option<(usize, usize)> {
        let bodies = (0..self.shares.len()).filter(|&bone| self.shares[bone] > 0.0);
        let smallest =
            bodies.clone().filter(|&bone| may_fold(bone)).min_by(|&a, &b| self.shares[a].total_cmp(&self.shares[b]))?;
        Some((smallest, bodies.count()))
    }
}
