//! Convex decomposition: cut the solid until the hull of each piece is within the tolerance, then merge.

mod cut;
mod fence;
mod merge;
mod options;
mod regroup;
mod sketch;

use itertools::Itertools;
use rayon::prelude::*;

pub use options::DecomposeOptions;

use crate::control::Task;
use crate::geom::{Mesh, Point, middle_of, triangle};
use crate::job::{Subject, keep_primitives};
use crate::report::{Fit, Method, Stage};
use crate::shape::union::Region;
use crate::shape::{Hull, Kind, Shape};
use crate::solid::{Piece, Solid, protrusion_within, wrap};
use crate::{Control, Error, Result, limits};

/// Given to a sheet, in local coordinates, unless the tolerance allows less.
const THICKNESS: f64 = 2e-4;
/// A piece's hull is kept to this many vertices for merging, unless the user allows more.
const OUTLINE_VERTICES: usize = 256;

/// Past this many pieces, the tolerance is too fine for bits of a practical size.
const MOST_REGROUPED: usize = 600;

/// For the progress bar: about this share of the time goes into cutting.
const SPLITTING_SHARE: f64 = 0.6;

/// What every hull must meet.
struct Rules<'a> {
    solid: &'a Solid,
    /// In local coordinates.
    tolerance: f64,
    most_vertices: usize,
    control: &'a Control,
    task: Task<'a>,
}

/// The hull of one or more pieces.
struct Wrapped {
    /// Close to the exact hull, and outside it.
    outline: Mesh,
    /// Around that, within the cap on vertices.
    hull: Mesh,
    /// A bound on its protrusion within the tolerance, or a point of it that is too far out.
    verdict: Result<f64, Point>,
    /// The indices of its pieces.
    pieces: Vec<usize>,
}

impl Rules<'_> {
    fn thickness(&self) -> f64 {
        THICKNESS.min(self.tolerance / 4.0)
    }

    /// `avoid` holds points that are known to be too far out.
    fn wrap(&self, exact: &Mesh, avoid: &[Point]) -> Wrapped {
        let most = self.most_vertices.max(OUTLINE_VERTICES);
        let outline =
            if exact.vertices().len() > 4 * most { wrap::with_few_vertices(exact, most, avoid) } else { exact.clone() };
        let mut avoid = avoid.to_vec();
        let most_avoided = avoid.len() + 4;
        loop {
            let hull = wrap::with_few_vertices(&outline, self.most_vertices, &avoid);
            let verdict = protrusion_within(&Shape::Hull(Hull::from_mesh(&hull)), self.solid, self.tolerance);
            // A point that only the dropping of vertices let in can be kept out, unless the hull is plainly too large.
            let is_avoidable = |stray: &Point| {
                let depth = Region::new(&Shape::Hull(Hull::from_mesh(&outline))).supporting_plane(stray).0;
                depth > 0.0 && self.solid.distance(stray) - depth < self.tolerance
            };
            match verdict.err().filter(|stray| avoid.len() < most_avoided && is_avoidable(stray)) {
                Some(stray) => avoid.push(stray),
                None => return Wrapped { outline, hull, verdict, pieces: Vec::new() },
            }
        }
    }

    /// Whether the middle of one of the largest faces is out of tolerance, as it is for most hulls that are.
    fn plainly_strays(&self, hull: &Mesh) -> bool {
        let largest =
            hull.faces().map(|face| crate::geom::Keyed(triangle::normal(&face).norm_squared(), face)).k_largest(8);
        largest.into_iter().any(|face| self.solid.distance(&middle_of(&face.1)) > self.tolerance)
    }
}

/// A piece of one island, with its hull.
struct Chunk<'a> {
    island: &'a Solid,
    piece: Piece,
    wrapped: Wrapped,
    /// Where it would be cut, once that is worked out.
    cut: Option<cut::Cut>,
}

impl<'a> Chunk<'a> {
    /// `None` if no solid is in the piece.
    fn new(mut piece: Piece, island: &'a Solid, rules: &Rules) -> Option<Self> {
        let corners = piece.inner_corners(island).collect_vec();
        let exact = wrap::solid_hull(&[&piece.points[..], &corners].concat(), rules.thickness())?;
        Some(Self { island, piece, wrapped: rules.wrap(&exact, &[]), cut: None })
    }

    /// A piece far smaller than the tolerance is within it, whatever rounding may say.
    fn stray(&self, rules: &Rules) -> Option<Point> {
        self.wrapped.verdict.err().filter(|_| self.wrapped.outline.bounds().size() > rules.tolerance / 8.0)
    }
}

pub(crate) fn decompose_part(subject: &Subject, options: &DecomposeOptions, control: &Control) -> Result<Fit> {
    let part = subject.part;
    let tolerance = subject.local_tolerance(options.tolerance).max(limits::FINEST_TOLERANCE);
    let rules =
        Rules { solid: &subject.solid, tolerance, most_vertices: options.max_vertices, control, task: control.task() };
    let most = options.max_hulls.unwrap_or(usize::MAX);
    if let Some(mut kept) = keep_primitives(part, &[Kind::Mixed]).filter(|kept| kept.shapes.len() <= most) {
        kept.add_margin(subject.local_length(options.margin) * subject.units.scale);
        return Ok(kept);
    }
    let in_part = |error| {
        if let Error::Invalid(cause) = error { Error::Invalid(format!("part `{}`: {cause}", part.name)) } else { error }
    };
    let (hulls, stages) = find_hulls(subject, &rules, options.max_hulls).map_err(in_part)?;
    let margin = subject.local_length(options.margin);
    let finish = |wrapped: &Wrapped| {
        let padded = (margin > 0.0).then(|| wrap::padded(&wrapped.outline, margin)).flatten();
        let hull = padded.map_or_else(
            || wrap::tidied(&wrapped.hull),
            |padded| wrap::with_few_vertices(&padded, options.max_vertices, &[]),
        );
        Shape::Hull(Hull::from_mesh(&hull))
    };
    let mut shapes: Vec<Shape> = hulls.par_iter().map(finish).collect();
    shapes.sort_by(|a, b| b.volume().total_cmp(&a.volume()));
    let is_proven = hulls.iter().all(|wrapped| wrapped.verdict.is_ok());
    Ok(subject.fit_of(Kind::Hull, Method::Decompose, &shapes, stages, margin, is_proven.then_some(tolerance)))
}

fn find_hulls(subject: &Subject, rules: &Rules, cap: Option<usize>) -> Result<(Vec<Wrapped>, Vec<Stage>)> {
    let (mut stages, mut began) = (Vec::new(), std::time::Instant::now());
    let mut reach = |name: &str, hulls: &[Wrapped]| {
        let seconds = std::mem::replace(&mut began, std::time::Instant::now()).elapsed().as_secs_f64();
        stages.push(Stage::new(name, hulls.iter().map(|wrapped| wrapped.hull.volume()).sum(), seconds));
    };
    // The solid lies within the hull of the mesh, so that needs no points from across holes.
    let (part, to_local) = (subject.part, |point: &Point| subject.units.to_local(point));
    let own_points = [&part.mesh, &part.other_poses].into_iter().flat_map(Mesh::vertices).map(to_local).collect_vec();
    let whole =
        wrap::solid_hull(&own_points, rules.thickness()).ok_or_else(|| Error::Invalid("it has no points".into()))?;
    let mut hulls = vec![rules.wrap(&whole, &[])];
    reach("hull", &hulls);
    if hulls[0].verdict.is_ok() || cap == Some(1) {
        return Ok((hulls, stages));
    }
    let whole = hulls.remove(0).hull;

    let separate =
        if part.other_poses.vertices().is_empty() { subject.solid.separate(&subject.body) } else { Vec::new() };
    let chunks = split(if separate.is_empty() { vec![rules.solid] } else { separate.iter().collect() }, rules, cap)?;
    let mut pieces = Vec::new();
    for Chunk { island, piece, wrapped, .. } in chunks {
        hulls.push(Wrapped { pieces: vec![pieces.len()], ..wrapped });
        pieces.push(Some((piece, island)));
    }
    reach("split", &hulls);
    let can_regroup =
        hulls.iter().all(|hull| hull.verdict.is_ok()) && !rules.solid.is_cloud() && hulls.len() <= MOST_REGROUPED;
    hulls = merge::merge(hulls, rules, if can_regroup { usize::MAX } else { cap.unwrap_or(usize::MAX) })?;
    reach("merge", &hulls);
    if can_regroup && hulls.len() > 2 {
        let groups =
            hulls.iter().map(|hull| hull.pieces.iter().filter_map(|&piece| pieces[piece].take()).collect()).collect();
        // Regrouped hulls are looser, which is only worth it if they meet the cap.
        if let Some(fewer) =
            regroup::regroup(groups, &whole, rules)?.filter(|fewer| cap.is_none_or(|cap| fewer.len() <= cap))
        {
            hulls = fewer;
            reach("regroup", &hulls);
        }
    }
    if let Some(cap) = cap.filter(|&cap| hulls.len() > cap) {
        hulls = merge::merge(hulls, rules, cap)?;
        reach("cap", &hulls);
    }
    Ok((hulls, stages))
}

/// Cuts every piece that is out of tolerance. Under a cap it stops at a few times that many pieces,
/// and takes those first where a cut removes the most volume.
fn split<'a>(islands: Vec<&'a Solid>, rules: &Rules, cap: Option<usize>) -> Result<Vec<Chunk<'a>>> {
    let mut chunks: Vec<Chunk> =
        islands.into_par_iter().filter_map(|island| Chunk::new(Piece::whole(island), island, rules)).collect();
    let most_pieces = cap.map_or(limits::HULLS, |cap| (chunks.len() + 3 * cap + 4).min(limits::HULLS));
    let mut done = Vec::new();
    loop {
        let (mut straying, within): (Vec<_>, Vec<_>) =
            chunks.into_iter().partition(|chunk| chunk.stray(rules).is_some());
        done.extend(within);
        let room = most_pieces.saturating_sub(done.len() + straying.len());
        if straying.is_empty() || (room == 0 && cap.is_some()) {
            return Ok(done.into_iter().chain(straying).collect());
        }
        if straying.len() > room && cap.is_none() {
            return Err(Error::Invalid(format!(
                "the tolerance needs more than {} hulls; raise it, or give `--max-hulls`",
                limits::HULLS
            )));
        }
        rules.task.reach(SPLITTING_SHARE * done.len() as f64 / (done.len() + straying.len()) as f64);
        straying.par_iter_mut().filter(|chunk| chunk.cut.is_none()).try_for_each(|chunk| {
            let (solids, stray) = ([chunk.island, rules.solid], chunk.stray(rules).unwrap_or_default());
            chunk.cut = Some(cut::choose(
                &chunk.piece,
                &chunk.wrapped.outline,
                solids,
                cap.is_none().then_some(rules.tolerance),
                stray,
            ));
            rules.control.check()
        })?;
        // A ring's first cut removes nothing, yet opens the way to the rest of its excess.
        let promise = |chunk: &Chunk| chunk.cut.as_ref().map_or(0.0, |cut| cut.gain + 0.3 * cut.excess);
        straying.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        chunks = straying.split_off(if cap.is_some() { straying.len().div_ceil(5).min(room) } else { straying.len() });
        let halves = straying.into_par_iter().flat_map(|Chunk { island, piece, cut, .. }| {
            let halves = cut.map(|cut| Vec::from(piece.split(&cut.plane))).unwrap_or_default();
            halves.into_par_iter().filter_map(move |half| Chunk::new(half, island, rules))
        });
        chunks.par_extend(halves);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geom::Pose;
    use crate::geom::cloud::Cloud;
    use crate::scene::Part;

    #[test]
    fn a_thin_hoop_is_not_sliced_ever_thinner() {
        let circle =
            |step: u32, steps: u32| (std::f64::consts::TAU * f64::from(step % steps) / f64::from(steps)).sin_cos();
        let at = |around: u32, across: u32| {
            let ((y, x), (up, out)) = (circle(around, 128), circle(across, 8));
            Point::new(x * (1.0 + 0.03 * out), y * (1.0 + 0.03 * out), 0.06 * up)
        };
        let quad = |(i, j)| [[at(i, j), at(i + 1, j), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i, j + 1)]];
        let hoop = Mesh::from_faces(itertools::iproduct!(0..128, 0..8).flat_map(quad).collect_vec().into_iter());
        let tilt = Pose { rotation: nalgebra::Rotation3::from_euler_angles(0.4, -0.9, 2.1).into(), ..Pose::default() };
        for mesh in [hoop.mapped(|point| tilt.apply(point)), hoop] {
            let part = Part::new("hoop", mesh);
            let subject = Subject::new(&part, Cloud::new(part.mesh.vertices()).units, None, None);
            let tolerance = subject.local_tolerance(DecomposeOptions::default().tolerance);
            let control = Control::default();
            let rules =
                Rules { solid: &subject.solid, tolerance, most_vertices: 64, control: &control, task: control.task() };
            let pieces = split(vec![&subject.solid], &rules, None).unwrap().len();
            assert!(pieces <= 41, "{pieces} pieces");
        }
    }
}
