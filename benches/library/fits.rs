//! Every shape and method on one mesh.

use criterion::{BenchmarkId, Criterion};
use snugfit::{CompareOptions, FitOptions, Kind, Method};

use crate::data::{VERTICES, mesh};

pub fn fit(criterion: &mut Criterion) {
    let by = |method, kind| FitOptions { method: vec![method], ..FitOptions::of(kind) };
    let mut cases = Kind::PRIMITIVES.map(|kind| (kind.name(), FitOptions::of(kind))).to_vec();
    cases.extend([
        ("welzl", by(Method::Welzl, Kind::Sphere)),
        ("pca-box", by(Method::Pca, Kind::Box)),
        ("pca-hull-box", by(Method::PcaHull, Kind::Box)),
        ("unrefined-capsule", FitOptions { no_refine: true, ..FitOptions::of(Kind::Capsule) }),
    ]);
    let mut group = criterion.benchmark_group("fit");
    for size in VERTICES {
        let scene = mesh(size);
        for (name, options) in &cases {
            group.bench_function(BenchmarkId::new(*name, size), |b| b.iter(|| snugfit::fit(&scene, options).unwrap()));
        }
    }
}

pub fn compare(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compare");
    for size in VERTICES {
        let scene = mesh(size);
        group.bench_function(BenchmarkId::from_parameter(size), |b| {
            b.iter(|| snugfit::compare(&scene, &CompareOptions::default()).unwrap())
        });
    }
}
