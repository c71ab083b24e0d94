//! Writers and pictures, rendered in memory so that the disk adds no noise.

use std::path::Path;

use criterion::{BenchmarkId, Criterion};
use snugfit::plot::{Comparison, ImageFormat, convergence, landscape, preview};
use snugfit::write::{ExportOptions, render};
use snugfit::{CompareOptions, DescentOptions, FitOptions, Report};

use crate::data::{PARTS, VERTICES, assembly, mesh};

const EXTENSIONS: [&str; 11] = ["json", "csv", "obj", "stl", "xml", "urdf", "glb", "usda", "tscn", "unity.json", "yml"];
/// Adam steps in a chart.
const STEPS: [usize; 2] = [24, 240];

pub fn write(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("write");
    for parts in PARTS {
        let scene = assembly(parts);
        let report = snugfit::fit(&scene, &FitOptions::default()).unwrap();
        for extension in EXTENSIONS {
            let path = Path::new("shapes").with_extension(extension);
            group.bench_function(BenchmarkId::new(extension, parts), |b| {
                b.iter(|| render(&report, Some(&scene), &path, &ExportOptions::default()).unwrap())
            });
        }
        let json = report.to_json();
        group.bench_function(BenchmarkId::new("json-read-back", parts), |b| {
            b.iter(|| Report::from_json(&json).unwrap())
        });
    }
}

pub fn plot(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("plot");
    for (vertices, steps) in VERTICES.into_iter().zip(STEPS) {
        let (scene, descent) = (mesh(vertices), DescentOptions { steps, ..DescentOptions::default() });
        let options = CompareOptions { trace: true, descent: descent.clone(), ..CompareOptions::default() };
        let mut comparison = Comparison::default();
        comparison.add(&snugfit::compare(&scene, &options).unwrap());
        let report = snugfit::fit(&scene, &FitOptions { trace: true, descent, ..FitOptions::default() }).unwrap();

        let mut case = |name: &str, size: usize, draw: &dyn Fn() -> snugfit::Result<Vec<u8>>| {
            group.bench_function(BenchmarkId::new(name, size), |b| b.iter(|| draw().unwrap()));
        };
        case("convergence-svg", steps, &|| convergence(&report, None, ImageFormat::Svg));
        case("convergence-png", steps, &|| convergence(&report, None, ImageFormat::Png));
        case("comparison", steps, &|| comparison.chart(ImageFormat::Svg));
        case("landscape", vertices, &|| landscape(&report, &scene, None, ImageFormat::Png));
        case("preview", vertices, &|| preview(&report, Some(&scene)));
    }
}
