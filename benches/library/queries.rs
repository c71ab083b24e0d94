//! Each closed form beside parry's own routine for that pair, on the same random pairs. About half overlap.

use std::hint::black_box;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, Throughput};
use nalgebra::Rotation3;
use snugfit::query::parry3d_f64::query::{self as parry, RayCast};
use snugfit::query::parry3d_f64::{math, shape};
use snugfit::query::{Ray, capsule_aabb, capsule_capsule, capsule_cuboid, cast, sphere_contact, to_parry};
use snugfit::{Capsule, Convex, Cuboid, Point, Pose, Shape, Sphere, Vector};

const PAIRS: usize = 1000;

fn time<A, B, T>(group: &mut BenchmarkGroup<WallTime>, id: BenchmarkId, a: &[A], b: &[B], ask: impl Fn(&A, &B) -> T) {
    group.bench_function(id, |bencher| {
        bencher.iter(|| a.iter().zip(black_box(b)).for_each(|(a, b)| drop(black_box(ask(a, b)))))
    });
}

fn many<T>(seed: u64, make: impl Fn([Vector; 3]) -> T) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..PAIRS).map(|_| make([(); 3].map(|()| Vector::from_fn(|_, _| 2.0 * rng.f64() - 1.0)))).collect()
}

fn converted<T: Copy>(shapes: &[T], wrap: fn(T) -> Shape) -> Vec<(math::Pose, shape::SharedShape)> {
    shapes.iter().map(|&shape| to_parry(&wrap(shape)).unwrap()).collect()
}

fn theirs(point: Point) -> math::Vector {
    math::Vector::from_array(point.into())
}

pub fn query(criterion: &mut Criterion) {
    let capsule = |[a, span, size]: [Vector; 3]| Capsule { a, b: a + span, radius: 0.4 + 0.3 * size.x };
    let cuboid = |[center, turn, size]: [Vector; 3]| {
        let pose = Pose { rotation: Rotation3::new(turn * 3.0).into(), translation: center };
        Cuboid::new(&pose, size.map(|size| 0.5 + 0.3 * size))
    };
    let (probes, capsules, boxes) = (many(0, capsule), many(1, capsule), many(2, cuboid));
    let upright = many(3, |[center, _, size]| cuboid([center, Vector::zeros(), size]));
    let spheres = many(4, |[center, size, _]| Sphere { center, radius: 0.5 + 0.3 * size.x });
    let rays = many(5, |[from, to, _]| Ray { origin: from * 3.0, direction: to - from * 3.0 });

    let mut group = criterion.benchmark_group("query");
    group.throughput(Throughput::Elements(PAIRS as u64));
    let ours = |name| BenchmarkId::new(name, "snugfit");
    time(&mut group, ours("capsule-sphere"), &probes, &spheres, sphere_contact);
    time(&mut group, ours("capsule-capsule"), &capsules, &probes, capsule_capsule);
    time(
        &mut group,
        ours("capsule-aabb"),
        &upright.iter().map(Convex::bounds).collect::<Vec<_>>(),
        &probes,
        capsule_aabb,
    );
    time(&mut group, ours("capsule-box"), &boxes, &probes, capsule_cuboid);
    time(&mut group, ours("capsule-ray"), &probes.iter().copied().map(Shape::Capsule).collect::<Vec<_>>(), &rays, cast);

    let their_probes = converted(&probes, Shape::Capsule);
    for (name, shapes) in [
        ("capsule-sphere", converted(&spheres, Shape::Sphere)),
        ("capsule-capsule", converted(&capsules, Shape::Capsule)),
        ("capsule-aabb", converted(&upright, Shape::Box)),
        ("capsule-box", converted(&boxes, Shape::Box)),
    ] {
        time(&mut group, BenchmarkId::new(name, "parry"), &shapes, &their_probes, |a, b| {
            parry::contact(&a.0, &*a.1, &b.0, &*b.1, f64::MAX)
        });
    }
    let in_world: Vec<_> =
        probes.iter().map(|probe| shape::Capsule::new(theirs(probe.a), theirs(probe.b), probe.radius)).collect();
    time(&mut group, BenchmarkId::new("capsule-ray", "parry"), &in_world, &rays, |capsule, ray| {
        capsule.cast_local_ray_and_get_normal(
            &parry::Ray::new(theirs(ray.origin), theirs(ray.direction)),
            f64::MAX,
            true,
        )
    });
}
