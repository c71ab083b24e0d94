//! Tests of the public API and the program. They form one binary, so that burn is linked once.
#![cfg(feature = "cli")]

mod cli;
mod models;
mod oracle;
mod sheets;
mod solids;

mod assemblies;
mod assumptions;
mod backends;
mod batch;
mod collada;
mod cover;
mod decompose;
mod deliberate;
mod dirty;
mod export;
mod fit;
mod gltf;
mod hull_counts;
mod hull_shapes;
mod margins;
mod names;
mod objects;
mod query;
mod read;
mod resume;
mod rigs;
mod robots;
mod sdf;
mod tables;
mod upright;
mod urdf;
