//! A report as a table for people.

use std::fmt;

use crate::text::{digits, printable, significant};
use crate::{Fit, Report, Shape, Stop};

pub fn percent(share: f64) -> String {
    format!("{:.*}%", if (1e-9..1e-4).contains(&share) { 4 } else { 2 }, 100.0 * share)
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 {
        format!("{:.*} ms", if seconds < 1e-3 { 3 } else { 1 }, 1e3 * seconds)
    } else {
        format!("{seconds:.2} s")
    }
}

/// Lines of cells in columns: the first `left` flush left, the rest flush right. The first line is
/// the heading, and a column with nothing under its heading is left out.
pub fn aligned(lines: &[Vec<String>], left: usize) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    let in_use = (0..lines[0].len()).filter(|&column| lines[1..].iter().any(|line| !line[column].is_empty()));
    let columns: Vec<_> = in_use.map(|column| (column, width(column))).collect();
    let format_line = |line: &Vec<String>| {
        let cell = |&(column, width): &(usize, usize)| {
            if column < left { format!("  {:<width$}", line[column]) } else { format!("  {:>width$}", line[column]) }
        };
        columns.iter().map(cell).collect::<String>().trim_end().to_owned() + "\n"
    };
    lines.iter().map(format_line).collect()
}

fn size(fit: &Fit) -> String {
    match &fit.shapes[..] {
        [Shape::Sphere(sphere)] => format!("radius {}", digits(sphere.radius)),
        [Shape::Cylinder(cylinder)] => {
            format!("radius {}, length {}", digits(cylinder.radius), digits(2.0 * cylinder.half_length))
        }
        [Shape::Capsule(capsule)] => format!("radius {}, segment {}", digits(capsule.radius), digits(capsule.length())),
        [Shape::Box(cuboid)] => <[f64; 3]>::from(cuboid.half_extents).map(|half| digits(2.0 * half)).join(" × "),
        [_] => "1 shape".into(),
        shapes => format!("{} shapes", shapes.len()),
    }
}

fn proof(fit: &Fit) -> String {
    let Some(proof) = fit.proof else { return String::new() };
    match (proof.stop, proof.gap) {
        (Stop::Gap, Some(gap)) if gap < 1e-9 => "exact".into(),
        (Stop::Gap, Some(gap)) => percent(gap),
        (stop, Some(gap)) => format!("{} ({stop})", percent(gap)),
        (stop, None) => stop.to_string(),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = [
            "part",
            "shape",
            "method",
            "size",
            "volume",
            "PCA volume",
            "saved",
            "proven within",
            "excess",
            "protrusion",
            "time",
            "",
        ];
        let mut lines = vec![heading.map(String::from).to_vec()];
        let only_adam =
            self.parts.iter().flat_map(|part| &part.fits).all(|fit| matches!(fit.method_label(), "adam" | "decompose"));
        for part in &self.parts {
            for (index, fit) in part.fits.iter().enumerate() {
                let pca = fit.volume_after("pca").filter(|_| fit.stages.len() > 1 && fit.margin == 0.0);
                let is_tightest = part.fits.len() > 1 && part.tightest().is_some_and(|best| std::ptr::eq(best, fit));
                lines.push(vec![
                    if index == 0 && self.parts.len() > 1 { printable(&part.name) } else { String::new() },
                    fit.kind.to_string(),
                    if only_adam { "" } else { fit.method_label() }.into(),
                    size(fit),
                    digits(fit.volume),
                    pca.map(digits).unwrap_or_default(),
                    pca.filter(|&pca| pca > 0.0)
                        .map(|pca| format!("{:.1}%", 100.0 * (1.0 - fit.volume / pca).max(0.0)))
                        .unwrap_or_default(),
                    proof(fit),
                    fit.excess.map(|excess| format!("{:.1}%", 100.0 * excess)).unwrap_or_default(),
                    fit.protrusion
                        .map(|reach| match reach / part.bounds().size() {
                            share if share.is_finite() => format!("{} ({})", significant(reach, 3), percent(share)),
                            _ => significant(reach, 3),
                        })
                        .unwrap_or_default(),
                    duration(fit.seconds),
                    remark(fit, is_tightest),
                ]);
            }
        }
        let parts = if self.parts.len() == 1 { String::new() } else { format!("{} parts, ", self.parts.len()) };
        let (points, triangles) =
            self.parts.iter().fold((0, 0), |sum, part| (sum.0 + part.points, sum.1 + part.triangles));
        write!(
            formatter,
            "{}: {parts}{points} points, {triangles} triangles\n{}",
            printable(&self.source),
            aligned(&lines, 4)
        )?;
        self.describe_solids(formatter)?;
        self.false_collisions.iter().try_for_each(|crate::FalseCollisions { kind, poses, free, rejected }| {
            writeln!(
                formatter,
                "  {kind}: rejects {:.1}% of the {free} collision-free poses among {poses} sampled",
                100.0 * rejected
            )
        })
    }
}

impl Report {
    /// Lines on what was weighed, and on what was taken for a sheet.
    fn describe_solids(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_asked_for = self.settings.get("weigh").is_some_and(|weigh| weigh == true);
        for part in &self.parts {
            let Some(solid) = part.solid else { continue };
            let mut facts = Vec::new();
            if is_asked_for {
                let center = <[f64; 3]>::from(solid.mass.center_of_mass).map(digits).join(" ");
                facts.push(format!("volume {}, centre of mass {center}", digits(solid.mass.volume)));
            }
            if solid.sheets > 0 && self.settings.get("solid").is_none_or(|inside| inside != "surface") {
                let noun = if solid.sheets == 1 { "sheet has" } else { "sheets have" };
                facts.push(format!("{} {noun} no inside (`--solid filled` gives one)", solid.sheets));
            }
            if !facts.is_empty() {
                writeln!(formatter, "  {}: {}", printable(&part.name), facts.join("; "))?;
            }
        }
        Ok(())
    }
}

fn remark(fit: &Fit, is_tightest: bool) -> String {
    let mark = match (is_tightest, fit.upright) {
        (false, _) => "",
        (true, false) => "← tightest",
        (true, true) => "← tightest that stands",
    };
    if fit.margin < 0.0 {
        format!("misses by up to {} {mark}", significant(-fit.margin, 3)).trim_end().into()
    } else if fit.encloses {
        mark.into()
    } else {
        "does not enclose".into()
    }
}
