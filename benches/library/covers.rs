//! Several primitives, and convex hulls, on one mesh.

use criterion::{BenchmarkId, Criterion, SamplingMode};
use snugfit::{DecomposeOptions, FitOptions, Kind, Length};

use crate::data::{VERTICES, mesh};

pub fn cover(criterion: &mut Criterion) {
    let counted = |kind| FitOptions { count: Some(16), ..FitOptions::of(kind) };
    let kinds = Kind::PRIMITIVES.into_iter().chain([Kind::Mixed]);
    let mut cases: Vec<_> = kinds.map(|kind| (format!("16-{kind}"), counted(kind))).collect();
    cases.push((
        "tolerance".into(),
        FitOptions { tolerance: Some(Length::Percent(8.0)), ..FitOptions::of(Kind::Sphere) },
    ));
    let mut group = criterion.benchmark_group("cover");
    group.sampling_mode(SamplingMode::Flat);
    for size in VERTICES {
        let scene = mesh(size);
        for (name, options) in &cases {
            group.bench_function(BenchmarkId::new(name, size), |b| b.iter(|| snugfit::fit(&scene, options).unwrap()));
        }
    }
}

pub fn decompose(criterion: &mut Criterion) {
    let fine = DecomposeOptions { tolerance: Some(Length::Percent(0.5)), ..DecomposeOptions::default() };
    let capped = DecomposeOptions { max_hulls: Some(8), max_vertices: 16, ..fine.clone() };
    let mut group = criterion.benchmark_group("decompose");
    group.sampling_mode(SamplingMode::Flat);
    for size in VERTICES {
        let scene = mesh(size);
        for (name, options) in [("default", &DecomposeOptions::default()), ("fine", &fine), ("capped", &capped)] {
            group.bench_function(BenchmarkId::new(name, size), |b| {
                b.iter(|| snugfit::decompose(&scene, options).unwrap())
            });
        }
    }
}
