//! The public API on generated data, each case at a base size and at ten times that.
//!
//! `cargo bench --bench library [FILTER]`

#[path = "../../examples/make_models/arm.rs"]
mod arm;
#[path = "../../examples/make_models/figure.rs"]
mod figure;
#[path = "../../examples/make_models/glb.rs"]
mod glb;
#[path = "../../examples/make_models/surface.rs"]
mod surface;

mod covers;
mod data;
mod fields;
mod fits;
mod outputs;
mod queries;
mod readers;
mod scenes;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};

criterion_group! {
    name = library;
    // There are many cases, and the differences that matter are far above the noise.
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = readers::read, fits::fit, fits::compare, scenes::batch, scenes::articulated, outputs::write, outputs::plot,
        covers::cover, covers::decompose, fields::sdf, queries::query
}
criterion_main!(library);
