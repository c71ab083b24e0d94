//! One primitive: enclosure, tightness, proof and the baselines.

use std::f64::consts::PI;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use snugfit::{Control, Fit, FitOptions, Job, Kind, Length, Method, Point, Pose, Report, Shape, Stop, Vector};

use crate::models::{self, blob, cloud, random_point, random_pose};
use crate::oracle::{self, assert_close, assert_encloses};

fn fits(points: &[Point], options: &FitOptions) -> Vec<Fit> {
    snugfit::fit(&cloud(points), options).unwrap().parts.remove(0).fits
}

fn by(method: Method, kind: Kind) -> FitOptions {
    FitOptions { method: vec![method], ..FitOptions::of(kind) }
}

/// All four kinds, with a proof that is quick in an unoptimised build.
fn loose() -> FitOptions {
    FitOptions { gap: 0.2, ..FitOptions::default() }
}

#[test]
fn every_method_encloses_awkward_clouds_at_any_scale() {
    let method = vec![Method::Adam, Method::Pca, Method::PcaHull, Method::Welzl];
    let options = FitOptions { method, max_cells: 300, ..loose() };
    for (seed, exponent) in [(1, -20), (2, 0), (3, 20)] {
        for (name, points) in models::awkward_clouds(&mut Rng::with_seed(seed)) {
            println!("{name} at 2^{exponent}");
            let points = points.iter().map(|point| point * 2f64.powi(exponent)).collect_vec();
            let report = snugfit::fit(&cloud(&points), &options).unwrap();
            for fit in &report.parts[0].fits {
                assert_encloses(fit, &points);
                assert_close(fit.volume, oracle::volume(&fit.shapes[0]), 1e-12);
                assert!(fit.lower_bound.is_none_or(|bound| (0.0..=fit.volume).contains(&bound)), "{fit:?}");
            }
            // JSON has no NaN or infinity, so this also shows that every number is finite.
            assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
        }
    }
}

#[test]
fn known_optima_are_found_in_any_pose() {
    let pose = random_pose(&mut Rng::with_seed(4));
    let capsule = iproduct!([-2.0, 2.0], models::polygon(8, 0.5)).map(|(z, [x, y])| Point::new(x, y, z));
    let cases = [
        (Kind::Box, models::cuboid([1.0, 2.0, 0.5]).vertices().to_vec(), 8.0),
        (Kind::Sphere, models::cuboid([1.0, 2.0, 2.0]).vertices().into(), 36.0 * PI),
        (Kind::Cylinder, models::prism(&models::polygon(12, 1.0), 3.0).vertices().into(), 6.0 * PI),
        (Kind::Cylinder, models::torus(1.5, 0.5, 12, 4).vertices().into(), 4.0 * PI),
        (Kind::Capsule, capsule.chain([Point::z() * 2.5, Point::z() * -2.5]).collect(), PI * 7.0 / 6.0),
    ];
    for (kind, points, best) in cases {
        let fit = &fits(&points.iter().map(|point| pose.apply(point)).collect_vec(), &FitOptions::of(kind))[0];
        assert_close(fit.volume, best, 1e-4);
        assert!((best / 1.0101..=best).contains(&fit.lower_bound.unwrap()), "{fit:?}");
    }
}

#[test]
fn a_flat_part_gets_the_box_of_least_area() {
    let pose = random_pose(&mut Rng::with_seed(5));
    // The fifth point turns the principal axes away from the sides.
    let points = [[-2.0, -1.0], [2.0, -1.0], [2.0, 1.0], [-2.0, 1.0], [1.9, 0.9]];
    let fit = &fits(&points.map(|[x, y]| pose.apply(&Point::new(x, y, 0.0))), &FitOptions::of(Kind::Box))[0];
    let Shape::Box(cuboid) = &fit.shapes[0] else { panic!("{fit:?}") };
    let sides = cuboid.half_extents.iter().copied().sorted_by(f64::total_cmp).collect_vec();
    assert!((Vector::from_vec(sides) - Vector::new(0.0, 1.0, 2.0)).norm() < 1e-6, "{fit:?}");
    assert_eq!(fit.proof.unwrap().stop, Stop::Flat);
}

#[test]
fn units_position_and_rotation_do_not_matter() {
    let mut rng = Rng::with_seed(6);
    let points = blob(&mut rng, 20);
    let original = fits(&points, &loose());
    for (scale, pose) in [(1e-3, random_pose(&mut rng)), (25.4, Pose::at(Vector::repeat(1e5)))] {
        let moved = points.iter().map(|point| pose.apply(point) * scale).collect_vec();
        for (fit, original) in fits(&moved, &loose()).iter().zip(&original) {
            assert_close(fit.volume / scale.powi(3), original.volume, 1e-4);
        }
    }
}

#[test]
fn adam_beats_pca_and_alone_comes_within_two_percent() {
    let mut rng = Rng::with_seed(7);
    let mut excesses = Vec::new();
    for points in (0..7).map(|_| blob(&mut rng, 24)) {
        let alone = fits(&points, &FitOptions { no_refine: true, ..loose() });
        let pca = fits(&points, &FitOptions { method: vec![Method::Pca, Method::PcaHull], ..loose() });
        for (refined, alone) in fits(&points, &FitOptions::default()).iter().zip(&alone) {
            assert_encloses(alone, &points);
            assert!(alone.lower_bound.is_none() && refined.volume <= 1.01 * refined.lower_bound.unwrap());
            let mut pca = pca.iter().filter(|fit| fit.kind == refined.kind);
            assert!(pca.all(|fit| refined.volume <= fit.volume * (1.0 + 1e-9)), "{refined:?}");
            let searched = refined.volume_after("search").unwrap_or(refined.volume);
            assert!(searched <= alone.volume * (1.0 + 1e-9) && refined.volume <= 1.0025 * searched, "{refined:?}");
            assert!(
                refined.stages.is_sorted_by(|a, b| b.name == "align" || b.volume <= a.volume * (1.0 + 1e-9)),
                "{refined:?}"
            );
            excesses.push((refined.kind, alone.volume / refined.volume - 1.0));
        }
    }
    for (kind, mut excesses) in excesses.into_iter().into_group_map() {
        excesses.sort_by(f64::total_cmp);
        assert!(excesses[excesses.len() / 2] <= 0.02, "{kind}: {excesses:?}");
    }
}

/// The volume of a shape of `kind` that encloses `points` with its axes along the coordinate axes.
fn aligned_volume(kind: Kind, points: &[Point]) -> f64 {
    let (min, max) = points.iter().fold((points[0], points[0]), |(min, max), p| (min.inf(p), max.sup(p)));
    let mut center = (min + max) / 2.0;
    let across = |center: &Point, p: &Point| (p - center).xy().norm();
    // Ever shorter steps towards the farthest point approach the smallest circle.
    for step in 8..40 {
        let farthest = points.iter().max_by(|a, b| across(&center, a).total_cmp(&across(&center, b))).unwrap();
        center += (farthest - center) / f64::from(step);
    }
    let radius = points.iter().map(|p| across(&center, p)).fold(0.0, f64::max);
    let inset = |p: &Point| (radius.powi(2) - across(&center, p).powi(2)).sqrt();
    let end = |sign: f64| points.iter().map(|p| sign * p.z - inset(p)).fold(f64::NEG_INFINITY, f64::max);
    match kind {
        Kind::Box => (max - min).product(),
        Kind::Cylinder => PI * radius.powi(2) * (max.z - min.z),
        _ => PI * radius.powi(2) * ((end(1.0) + end(-1.0)).max(0.0) + 4.0 / 3.0 * radius),
    }
}

#[test]
fn no_sampled_orientation_beats_a_bound() {
    let mut rng = Rng::with_seed(8);
    for (kind, count) in iproduct!([Kind::Cylinder, Kind::Capsule, Kind::Box], [4, 9]) {
        let points = blob(&mut rng, count);
        // One poor start leaves the search to find the best basin.
        let mut options = FitOptions::of(kind);
        (options.descent.starts, options.descent.steps) = (1, 1);
        let bound = fits(&points, &options)[0].lower_bound.unwrap();
        let mut best = (f64::INFINITY, nalgebra::Rotation3::identity());
        for step in 0..200 {
            let turn =
                nalgebra::Rotation3::new(random_point(&mut rng) * 3.0 * 0.97f64.powi((step - 60).max(0))) * best.1;
            let volume = aligned_volume(kind, &points.iter().map(|point| turn * point).collect_vec());
            assert!(volume >= bound, "a {kind} of {volume} beats the bound of {bound}");
            best = if volume < best.0 { (volume, turn) } else { best };
        }
    }
}

#[test]
fn the_gap_and_the_budget_end_a_proof() {
    let points = blob(&mut Rng::with_seed(9), 10);
    for kind in [Kind::Cylinder, Kind::Capsule, Kind::Box] {
        let tight = &fits(&points, &FitOptions { gap: 1e-3, ..FitOptions::of(kind) })[0];
        assert!(tight.volume <= 1.001 * tight.lower_bound.unwrap() && tight.proof.unwrap().stop == Stop::Gap);
        let cut = &fits(&points, &FitOptions { gap: 1e-6, max_cells: 100, ..FitOptions::of(kind) })[0];
        let (proof, bound) = (cut.proof.unwrap(), cut.lower_bound.unwrap());
        assert_encloses(cut, &points);
        assert!(proof.stop == Stop::Budget && proof.cells < 200 && bound <= tight.volume, "{cut:?}");
        assert_eq!(proof.gap, (bound > 0.0).then(|| cut.volume / bound - 1.0));
    }
}

#[test]
fn a_wire_is_proven_within_the_budget() {
    let mut rng = Rng::with_seed(12);
    let (pose, sides) = (random_pose(&mut rng), Vector::new(1.0, 2e-4, 1e-4));
    let points = (0..12).map(|_| pose.apply(&random_point(&mut rng).component_mul(&sides))).collect_vec();
    for fit in fits(&points, &FitOptions { max_cells: 50_000, ..FitOptions::default() }) {
        assert_eq!(fit.proof.unwrap().stop, Stop::Gap, "{fit:?}");
    }
}

#[test]
fn welzl_is_exact_on_degenerate_sets() {
    let mut rng = Rng::with_seed(10);
    let sets: [Vec<Point>; 6] = [
        [Point::x(), -Point::x()].repeat(50),
        (-8..=8).map(|k| Point::x() * f64::from(k) / 8.0).collect(),
        models::polygon(60, 1.0).iter().map(|&[x, y]| Point::new(x, y, 0.0)).collect(),
        vec![Point::x(), -Point::x(), Point::y() * 0.1],
        models::cuboid([3f64.sqrt().recip(); 3]).vertices().into(),
        (0..5000).map(|_| random_point(&mut rng).normalize()).collect(),
    ];
    for (points, pose) in iproduct!(&sets, [Pose::default(), random_pose(&mut rng)]) {
        let points = points.iter().map(|point| pose.apply(point)).collect_vec();
        let fit = &fits(&points, &by(Method::Welzl, Kind::Sphere))[0];
        assert_encloses(fit, &points);
        assert_close(fit.volume, 4.0 / 3.0 * PI, 1e-10);
    }
}

#[test]
fn crowded_vertices_mislead_only_plain_pca() {
    let mut points = models::cuboid([3.0, 2.0, 1.0]).vertices().to_vec();
    points.extend(iproduct!([-0.9, 0.9], 0..200).map(|(t, k)| Point::repeat(t + f64::from(k) * 1e-6)));
    let volume = |options| fits(&points, &options)[0].volume;
    let plain = volume(by(Method::Pca, Kind::Box));
    let thinned = volume(FitOptions { min_spacing: Some(Length::Percent(5.0)), ..by(Method::Pca, Kind::Box) });
    assert!(plain > 2.0 * 48.0 && thinned < 0.75 * plain, "{plain} {thinned}");
    assert_close(volume(by(Method::PcaHull, Kind::Box)), 48.0, 1e-9);
}

#[test]
fn the_mean_capsule_follows_the_surface_and_says_so() {
    let rings = [0.5, 1.5].map(|radius| models::prism(&models::polygon(8, radius), 5.0).vertices().to_vec());
    let fit = &fits(&rings.concat(), &by(Method::PcaMean, Kind::Capsule))[0];
    let Shape::Capsule(capsule) = &fit.shapes[0] else { panic!("{fit:?}") };
    assert_close(capsule.radius, 1.0, 1e-9);
    assert!(!fit.encloses && fit.lower_bound.is_none());
}

#[test]
fn a_margin_is_a_length_or_a_share() {
    let mesh = models::cuboid([2.0, 1.0, 0.5]);
    for (margin, expected) in [("0.25", 0.25), ("10%", 0.4)] {
        for fit in fits(mesh.vertices(), &FitOptions { margin: margin.parse().unwrap(), ..loose() }) {
            let outermost = mesh.vertices().iter().map(|p| oracle::nearest(&fit.shapes, p)).fold(f64::MIN, f64::max);
            assert_close(outermost, -expected, 1e-9);
            assert_close(fit.volume, oracle::volume(&fit.shapes[0]), 1e-12);
        }
    }
}

#[test]
fn a_trace_has_every_step_of_every_start() {
    let mut options = FitOptions { trace: true, ..loose() };
    (options.descent.starts, options.descent.steps) = (5, 7);
    let report = snugfit::fit(&cloud(&blob(&mut Rng::with_seed(11), 12)), &options).unwrap();
    for fit in &report.parts[0].fits {
        let trace = fit.trace.as_ref().unwrap();
        assert!(trace.seconds.len() == 8 && trace.starts.len() == 5 && trace.learning_rate[7] < trace.learning_rate[0]);
        assert!(trace.starts.iter().flat_map(|start| &start.volume).all(|&volume| volume >= fit.lower_bound.unwrap()));
    }
    assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
}

#[test]
fn a_cancelled_job_stops() {
    let control = Control::default();
    control.cancel();
    let result = loose().run(&[&models::scene(models::bar())], &control);
    assert!(matches!(result, Err(snugfit::Error::Cancelled)));
}
