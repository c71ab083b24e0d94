//! Baking distance grids, and looking things up in them.

use criterion::{BenchmarkId, Criterion};
use snugfit::sdf::Baker;
use snugfit::{Grid, Point, SdfOptions};

use crate::data::{VERTICES, mesh, part};

pub fn sdf(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sdf");
    for size in VERTICES {
        let scene = mesh(size);
        for (name, resolution, gradient) in [("64", 64, false), ("64-gradient", 64, true), ("128", 128, false)] {
            let options = SdfOptions { resolution, gradient };
            group.bench_function(BenchmarkId::new(name, size), |b| b.iter(|| snugfit::sdf(&scene, &options).unwrap()));
        }
    }

    for triangles in [5_000, 50_000] {
        let limb = part(triangles / 2, 0).mesh;
        let frames = [1.0, 0.95].map(|scale| limb.vertices().iter().map(|vertex| vertex * scale).collect::<Vec<_>>());
        let mut grid = Grid::around(&limb.bounds(), &SdfOptions { resolution: 32, gradient: false }).unwrap();
        let (mut baker, mut frames) = (Baker::new(&limb).unwrap(), frames.iter().cycle());
        group.bench_function(BenchmarkId::new("rebake", triangles), |b| {
            b.iter(|| baker.set_vertices(frames.next().unwrap()).and_then(|()| baker.bake(&mut grid)).unwrap())
        });
    }

    let field = snugfit::sdf(&mesh(VERTICES[0]), &SdfOptions::default()).unwrap();
    let (grid, mut rng) = (field.parts().next().unwrap().2, fastrand::Rng::with_seed(0));
    for count in [10_000, 100_000] {
        let mut point = || grid.origin() + grid.bounds().extents().map(|extent| extent * rng.f64());
        let points: Vec<Point> = (0..count).map(|_| point()).collect();
        group.bench_function(BenchmarkId::new("sample", count), |b| b.iter(|| grid.sample_all(&points)));
        group.bench_function(BenchmarkId::new("push-out", count), |b| {
            b.iter(|| points.iter().filter(|&&point| field.push_out(&mut [point], 0.01)).count())
        });
    }
}
