//! Many parts at once: what a shared descent saves, and what a fit adds to reading a robot or a rig.

use criterion::{BenchmarkId, Criterion, Throughput};
use snugfit::{FitOptions, Kind, ReadOptions, Scene};

use crate::data::{PARTS, assembly};
use crate::{arm, figure};

/// Sides to each round piece of the robot and the rig.
const SEGMENTS: [usize; 2] = [32, 320];

pub fn batch(criterion: &mut Criterion) {
    let fit = |scene: &Scene| snugfit::fit(scene, &FitOptions::of(Kind::Capsule)).unwrap();
    let mut group = criterion.benchmark_group("batch");
    for parts in PARTS {
        let together = assembly(parts);
        let apart: Vec<_> = together.parts.iter().map(|part| Scene::new("part", vec![part.clone()]).unwrap()).collect();
        group.throughput(Throughput::Elements(parts as u64));
        group.bench_function(BenchmarkId::new("together", parts), |b| b.iter(|| fit(&together)));
        group.bench_function(BenchmarkId::new("one-by-one", parts), |b| {
            b.iter(|| apart.iter().map(fit).collect::<Vec<_>>())
        });
    }
}

pub fn articulated(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let mut group = criterion.benchmark_group("articulated");
    for segments in SEGMENTS {
        let (robot, rig) = (arm::save(folder.path(), segments).unwrap(), folder.path().join("figure.glb"));
        std::fs::write(&rig, figure::glb(segments)).unwrap();
        for (name, path, animations) in [("robot", &robot, false), ("rig", &rig, false), ("moving-rig", &rig, true)] {
            let read = || snugfit::load(path, &ReadOptions { animations, ..ReadOptions::default() }).unwrap();
            group.bench_function(BenchmarkId::new(format!("{name}-read"), segments), |b| b.iter(read));
            group.bench_function(BenchmarkId::new(format!("{name}-read-and-fit"), segments), |b| {
                b.iter(|| snugfit::fit(&read(), &FitOptions::of(Kind::Capsule)).unwrap())
            });
        }
    }
}
