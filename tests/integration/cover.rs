//! Several primitives that hold the whole solid.

use fastrand::Rng;
use itertools::Itertools;
use snugfit::{Fit, Kind, Mesh, Pose, Vector, limits};

use crate::cli::Folder;
use crate::models::{self, cuboid, moved, obj};
use crate::oracle::{self, assert_close};
use crate::solids::{self, assert_covers, ell, only_fit};

const KINDS: [Kind; 5] = [Kind::Sphere, Kind::Capsule, Kind::Box, Kind::Cylinder, Kind::Mixed];

/// A checked cover of `mesh`, in the kinds that `--shape` is given.
#[track_caller]
pub fn cover_of(mesh: &Mesh, kinds: &str, flags: &str) -> Fit {
    let fit = only_fit(Folder::with("model.obj", obj(mesh)).report(&format!("fit model.obj --shape {kinds} {flags}")));
    assert!(fit.encloses, "{kinds} {flags}");
    assert_covers(&format!("{kinds} {flags}"), &fit.shapes, mesh);
    fit
}

#[track_caller]
fn cover(name: &str, mesh: &Mesh, kind: Kind, flags: &str) -> Fit {
    let folder = Folder::with("model.obj", obj(mesh));
    let report = folder.report(&format!("fit model.obj --effort 0.1 --shape {kind} {flags}"));
    let most = report.settings["count"].as_u64().unwrap_or(u64::MAX);
    let (fit, name) = (only_fit(report), format!("{name} in {kind}"));
    assert!(fit.encloses && fit.shapes.len() as u64 <= most, "{name}: {fit:?}");
    assert!(kind == Kind::Mixed || fit.shapes.iter().all(|shape| shape.kind() == kind), "{name}");
    assert_covers(&name, &fit.shapes, mesh);
    fit
}

fn cover_with_every_kind(name: &str, mesh: &Mesh) {
    let tilted = moved(mesh, &models::random_pose(&mut Rng::with_seed(2)));
    for kind in KINDS {
        cover(name, &tilted, kind, "--count 4");
    }
}

#[test]
fn closed_solids_are_covered() {
    cover_with_every_kind("ring", &solids::ring());
}

#[test]
fn open_meshes_are_covered() {
    cover_with_every_kind("open", &solids::open_ell());
}

#[test]
fn overlapping_inside_out_meshes_are_covered() {
    cover_with_every_kind("cross", &solids::inside_out(&solids::cross()));
}

#[test]
fn thin_walls_are_covered() {
    cover_with_every_kind("cup", &solids::cup(0.01));
}

#[test]
fn the_middle_of_a_thick_solid_is_covered() {
    cover("cube", &cuboid([1.0; 3]), Kind::Sphere, "--count 24");
}

#[test]
fn point_clouds_are_covered() {
    let mut rng = Rng::with_seed(3);
    cover_with_every_kind("blob", &Mesh::from_points(models::blob(&mut rng, 60)).unwrap());
    for ((name, points), kind) in models::awkward_clouds(&mut rng).into_iter().zip(KINDS.into_iter().cycle()) {
        cover(name, &Mesh::from_points(points).unwrap(), kind, "--count 3");
    }
}

#[test]
fn a_tolerance_is_kept() {
    for (kind, tolerance) in [(Kind::Sphere, 0.3), (Kind::Capsule, 0.25), (Kind::Box, 0.1)] {
        let fit = cover("ell", &ell(), kind, &format!("--tolerance {tolerance}"));
        let (measured, reported) = (solids::protrusion(&fit.shapes, &ell()), fit.protrusion.unwrap());
        assert!(measured <= reported && reported <= tolerance, "{kind}: {measured}, reported as {reported}");
        assert!(fit.shapes.len() <= 32, "{kind}: {}", fit.shapes.len());
    }
}

#[test]
fn boxes_meet_a_fine_tolerance_on_a_round_part() {
    let fit = cover_of(&solids::ring(), "box", "--tolerance 4%");
    assert!(
        fit.shapes.len() <= 64 && solids::protrusion(&fit.shapes, &solids::ring()) <= 0.04 * 2.7,
        "{}",
        fit.shapes.len()
    );
}

#[test]
fn the_count_wins_over_the_tolerance_and_fewer_are_used_when_fewer_do() {
    let with = |percent: u32| cover("ell", &ell(), Kind::Sphere, &format!("--count 3 --tolerance {percent}%"));
    assert!(with(1).protrusion.unwrap() > 0.02);
    assert_eq!(with(90).shapes.len(), 1);
    assert_eq!(cover("box", &cuboid([1.0, 0.5, 0.25]), Kind::Box, "--count 4").shapes.len(), 1);
}

#[test]
fn excess_and_protrusion_match_independent_estimates() {
    for kind in [Kind::Sphere, Kind::Capsule] {
        let fit = cover("ell", &ell(), kind, "--count 4");
        assert_close(fit.volume, solids::union_volume(&fit.shapes), 0.05);
        assert_close(fit.excess_volume.unwrap(), fit.volume - 3.0, 0.05);
        assert_close(fit.excess.unwrap(), fit.excess_volume.unwrap() / 3.0, 0.05);
        let (measured, reported) = (solids::protrusion(&fit.shapes, &ell()), fit.protrusion.unwrap());
        assert!(measured <= reported && reported <= 1.25 * measured, "{measured}, reported as {reported}");
    }
}

#[test]
fn more_shapes_never_fit_worse() {
    // At so little effort, a search of its own for each count would often do worse than the one before.
    for (mesh, kind) in [(ell(), Kind::Sphere), (solids::ring(), Kind::Capsule), (solids::cross(), Kind::Box)] {
        let folder = Folder::with("model.obj", obj(&mesh));
        let with =
            |count| only_fit(folder.report(&format!("fit model.obj --effort 0.1 --shape {kind} --count {count}")));
        let excess = (1..=20).map(|count| with(count).excess_volume.unwrap()).collect_vec();
        assert!(excess.is_sorted_by(|fewer, more| more <= fewer), "{kind}: {excess:?}");
        assert!(excess[19] < 0.7 * excess[0], "{kind}: {excess:?}");
    }
}

#[test]
fn more_shapes_never_fit_worse_with_a_margin_on_a_floor() {
    let mesh = moved(&solids::ring(), &models::random_pose(&mut Rng::with_seed(7)));
    let with = |count| cover_of(&mesh, "box", &format!("--count {count} --upright --margin 3% --effort 0.1")).excess;
    let excess = (1..=9).map(with).collect_vec();
    assert!(excess.is_sorted_by(|fewer, more| more <= fewer) && excess[8] < excess[0], "{excess:?}");
}

#[test]
fn every_count_is_available() {
    let ring = models::torus(1.0, 0.3, 23, 7);
    let bent =
        solids::mapped(&ring, |point| point + Vector::new(0.2 * point.y * point.y, 0.0, 0.3 * point.x * point.y.exp()));
    let fits = [16, 17, 19, 21, 24].map(|count| (count, cover_of(&bent, "sphere", &format!("--count {count}"))));
    assert!(fits.iter().all(|(count, fit)| fit.shapes.len() == *count), "{:?}", fits.map(|fit| fit.1.shapes.len()));
    assert!(fits.is_sorted_by(|fewer, more| more.1.excess_volume <= fewer.1.excess_volume));
}

#[test]
fn the_default_effort_comes_near_a_known_optimum() {
    // A row of equal balls, each around its own slice, is the best known cover of a long bar.
    let fit = cover_of(&cuboid([4.0, 0.5, 0.5]), "sphere", "--count 8");
    let (radius, lens) = (0.75f64.sqrt(), 0.75f64.sqrt() - 0.5);
    let row = std::f64::consts::PI * (8.0 * 4.0 / 3.0 * radius.powi(3) - 14.0 * lens * lens * (radius - lens / 3.0));
    assert!(fit.volume <= 1.04 * row, "{} against {row}", fit.volume);
}

#[test]
fn a_mixture_is_no_worse_than_any_of_its_kinds() {
    for mesh in [solids::ring(), solids::cup(0.2)] {
        let with = |kinds: &str| cover_of(&mesh, kinds, "--count 5 --effort 0.1");
        let alone = ["sphere", "capsule", "box", "cylinder"].map(|kind| with(kind).excess_volume);
        assert!(alone.iter().all(|&excess| with("mixed").excess_volume <= excess));
        let some = with("Sphere+capsule+box");
        assert!(some.kind == Kind::Mixed && some.shapes.iter().all(|shape| shape.kind() != Kind::Cylinder));
        assert!(alone[..3].iter().all(|&excess| some.excess_volume <= excess));
    }
}

#[test]
fn a_cup_is_emptied_though_no_one_cut_does_it() {
    let excess = cover_of(&solids::cup(0.1), "cylinder", "--count 64 --effort 0.3").excess.unwrap();
    assert!(excess < 1.2, "{excess}");
}

#[test]
fn a_sealed_cavity_is_opened_by_every_kind() {
    for kinds in ["capsule", "mixed"] {
        let fit = cover_of(&solids::hollow(), kinds, "--tolerance 20% --effort 0.3");
        assert!(oracle::nearest(&fit.shapes, &Vector::zeros()) >= 0.3, "{kinds}");
    }
}

#[test]
fn a_curve_shows_what_each_count_gives() {
    let folder = Folder::with("ell.obj", obj(&ell()));
    let with = |flags: &str| only_fit(folder.report(&format!("fit ell.obj --shape sphere --effort 0.1 {flags}")));
    let fit = with("--count 8 --curve curve.svg");
    assert_eq!(fit.shapes, with("--count 8").shapes);
    let four = with("--count 4");
    assert!(fit.curve.iter().any(|point| Some(point.excess_volume) == four.excess_volume), "{:?}", fit.curve);
}

#[test]
fn a_tolerance_pulls_in_corners_that_hold_little_volume() {
    let fit = cover("ring", &solids::ring(), Kind::Mixed, "--tolerance 6%");
    assert!(fit.shapes.len() <= 16, "{}", fit.shapes.len());
}

#[test]
fn units_and_position_do_not_matter() {
    let volume = |scale: f64, offset: f64| {
        let mesh = solids::mapped(&ell(), |point| point.add_scalar(offset) * scale);
        cover("scaled", &mesh, Kind::Capsule, "--count 3").volume / scale.powi(3)
    };
    let expected = volume(1.0, 0.0);
    for (scale, offset) in [(1e-6, 0.0), (1000.0, 0.0), (1.0, 1e7)] {
        assert_close(volume(scale, offset), expected, 0.02);
    }
}

#[test]
fn a_margin_grows_every_shape() {
    let fit = cover("ell", &ell(), Kind::Capsule, "--count 3 --margin 0.1");
    oracle::assert_inside(&fit.shapes, ell().vertices(), -0.1 + 1e-12);
    assert!(solids::protrusion(&fit.shapes, &ell()) <= fit.protrusion.unwrap());
}

#[test]
fn threads_do_not_change_the_shapes() {
    let folder = Folder::with("ell.obj", obj(&ell()));
    let shapes = |threads: usize| {
        only_fit(folder.report(&format!("fit ell.obj --shape mixed --count 3 --effort 0.1 --threads {threads}"))).shapes
    };
    assert_eq!(shapes(1), shapes(3));
}

#[test]
fn a_budget_goes_where_it_helps() {
    let crumb = moved(&cuboid([0.05; 3]), &Pose::at(Vector::z() * 3.0));
    let meshes = [cuboid([2.0, 0.3, 0.3]), crumb];
    let folder = Folder::with("two.obj", format!("o bar\n{}o crumb\n{}", obj(&meshes[0]), obj(&meshes[1])));
    let fit = "fit two.obj --split objects --shape sphere --effort 0.1 --budget";
    let parts = folder.report(&format!("{fit} 6")).parts;
    assert_eq!(parts.iter().map(|part| part.fits[0].shapes.len()).collect_vec(), [5, 1]);
    for (part, mesh) in parts.iter().zip(&meshes) {
        assert_covers(&part.name, &part.fits[0].shapes, &moved(mesh, &part.part_to_world.inverse()));
    }
    let volumes = |budget| {
        folder.report(&format!("{fit} {budget}")).parts.iter().map(|part| part.fits[0].excess_volume).collect_vec()
    };
    for (less, more) in (2..10).map(volumes).tuple_windows() {
        assert!(more[0] <= less[0] && more[1] <= less[1], "{less:?}, then {more:?}");
    }
    let run = folder.run(&format!("{fit} 1"));
    assert!(run.code != Some(0) && run.stderr.contains("budget"), "{run:?}");
}

#[test]
fn options_out_of_range_are_refused() {
    let folder = Folder::with("ell.obj", obj(&ell()));
    let (shapes, budget) = (limits::SHAPES, limits::BUDGET);
    for (flags, words) in [
        ("--count 0".into(), "count".into()),
        (format!("--count {}", shapes + 1), shapes.to_string()),
        ("--budget 0".into(), "budget".into()),
        (format!("--budget {}", budget + 1), budget.to_string()),
        ("--tolerance 0".into(), "tolerance".into()),
        ("--count 2 --effort 0".into(), "effort".into()),
        ("--count 2 --method pca".into(), "method".into()),
        ("--shape mixed".into(), "mixed".into()),
        ("--shape sphere+box".into(), "mixed".into()),
        ("--count 2 --shape sphere+cone".into(), "cone".into()),
        ("--count 2 --shape sphere+mixed".into(), "mix".into()),
        ("--count 2 --shape sphere+box,mixed".into(), "one mixture".into()),
        ("--upright --method pca".into(), "upright".into()),
        ("--curve curve.svg".into(), "curve".into()),
    ] {
        folder.run(&format!("fit ell.obj {flags}")).fails(2, &[&words]);
    }
}

/// A bar that swings in a plane beside a wall, `gap` away from it. A short link keeps them from being neighbours.
fn swing(gap: f64) -> Folder {
    let link = |name: &str, at: &str| {
        format!(
            r#"<link name="{name}"><collision><origin xyz="{at}"/>
               <geometry><mesh filename="{name}.obj"/></geometry></collision></link>"#
        )
    };
    let joint = |parent: &str, child: &str| {
        format!(
            r#"<joint name="{child}_joint" type="continuous">
               <parent link="{parent}"/><child link="{child}"/><axis xyz="0 0 1"/></joint>"#
        )
    };
    let links = [link("wall", &format!("1.5 0 {}", -0.2 - gap)), link("hub", "0 0 0"), link("bar", "1.5 0 0")];
    let joints = [joint("wall", "hub"), joint("hub", "bar")];
    let folder =
        Folder::with("swing.urdf", format!("<robot name=\"swing\">{}{}</robot>", links.concat(), joints.concat()));
    for (name, half) in [("wall", 0.5), ("hub", 0.1), ("bar", 0.5)] {
        folder.write(&format!("{name}.obj"), obj(&cuboid([half, half, 0.1])));
    }
    folder
}

#[test]
fn a_robot_reports_the_free_poses_that_its_shapes_reject() {
    let report = swing(0.05).report("fit swing.urdf --shape sphere,box --count 1 --effort 0.1");
    let found = |kind| report.false_collisions.iter().find(|found| found.kind == kind).unwrap();
    assert_eq!((found(Kind::Box).rejected, found(Kind::Sphere).free), (0.0, found(Kind::Sphere).poses));
    // The balls' centres are on circles of radius 1.5, a quarter apart, and touch within this angle.
    let angle = 2.0 * ((4.0 * 0.51 - 0.0625f64).sqrt() / 3.0).asin();
    assert_close(found(Kind::Sphere).rejected, angle / std::f64::consts::PI, 0.15);

    let touching = &swing(-0.05).report("fit swing.urdf --shape box --count 1 --effort 0.1").false_collisions[0];
    assert!(touching.free < touching.poses * 9 / 10 && touching.rejected < 0.02, "{touching:?}");
}

#[test]
fn an_export_names_a_pair_that_can_meet_but_is_ignored() {
    let folder = swing(-0.05);
    // Balls around two long bars always overlap, though the bars cross only now and then.
    folder.write("wall.obj", obj(&cuboid([0.1, 3.0, 0.1])));
    folder.write("bar.obj", obj(&cuboid([1.0, 0.1, 0.1])));
    for output in ["swing.xml", "swing.yml"] {
        let run = folder.run(&format!("fit swing.urdf --shape sphere -o {output}")).ok();
        assert!(run.stderr.contains("`wall` with `bar` will be missed"), "{run:?}");
    }
    let run = folder.run("fit swing.urdf --shape box -o swing.xml").ok();
    assert!(!run.stderr.contains("missed"), "{run:?}");
}

#[test]
fn every_format_and_chart_takes_a_cover() {
    let folder = Folder::with("ell.obj", obj(&ell()));
    let charts = "--curve curve.svg --plot descent.svg --preview cover.png";
    let fit = only_fit(folder.report(&format!("fit ell.obj --shape sphere --count 4 --effort 0.1 -o r.json {charts}")));
    let count = fit.shapes.len();
    assert!(count > 1 && fit.curve.len() > 1 && fit.curve.is_sorted_by_key(|point| point.count), "{fit:?}");
    assert_eq!(fit.curve.last().unwrap().count, count);
    assert!(folder.text("curve.svg").contains("protrusion") && folder.text("descent.svg").contains("<polyline"));
    assert!(folder.bytes("cover.png").starts_with(b"\x89PNG"));

    for (format, word) in [
        ("obj", "\no "),
        ("mjcf", "type=\"sphere\""),
        ("urdf", "<sphere"),
        ("usd", "def Sphere"),
        ("godot", "type=\"CollisionShape3D\""),
        ("unity", "\"sphere\""),
        ("curobo", "radius"),
    ] {
        folder.run(&format!("export r.json --format {format} -o out.{format}")).ok();
        let text = format!("\n{}", folder.text(&format!("out.{format}")));
        assert_eq!(text.matches(word).count(), count, "{text}");
    }
    for name in ["out.stl", "out.glb"] {
        folder.run(&format!("export r.json -o {name}")).ok();
        let written = folder.load(name, &Default::default()).parts.remove(0).mesh;
        assert!(written.volume() >= fit.shapes.iter().map(oracle::volume).sum(), "{name}");
    }
}
