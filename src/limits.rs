//! The sizes past which input is refused. `docs/limits.md` lists them for users.

/// Bytes in one input file.
pub const FILE_BYTES: u64 = 8 << 30;
/// Vertices, and separately triangles, in one scene once instances are expanded.
pub const ELEMENTS: usize = 200_000_000;
/// Corners of one polygon.
pub const POLYGON_CORNERS: usize = 100_000;
/// Size of a coordinate: volumes and their squares must stay finite.
pub const COORDINATE: f64 = 1e30;
/// Parts in one scene.
pub const PARTS: usize = 1_000_000;
/// Depth of a hierarchy of nodes, links or XML elements.
pub const DEPTH: usize = 512;
/// Starts of one descent.
pub const STARTS: usize = 4096;
/// Steps of one descent.
pub const STEPS: usize = 100_000;
/// Starts times steps when a trace is kept.
pub const TRACED_STEPS: usize = 2_000_000;
/// Cells of one proof.
pub const CELLS: usize = 50_000_000;
/// Vertices in all the sampled frames of a character.
pub const POSED_VERTICES: usize = 100_000_000;
/// Shapes in the cover of one part.
pub const SHAPES: usize = 1024;
/// Shapes shared among the parts of one input.
pub const BUDGET: usize = 100_000;
/// Pieces in the decomposition of one part.
pub const HULLS: usize = 10_000;
/// Vertices of one hull.
pub const HULL_VERTICES: usize = 4096;
/// A decomposition's tolerance is raised to about this share of the part's size.
pub const FINEST_TOLERANCE: f64 = 1e-4;
/// Nodes along one side of a grid.
pub const RESOLUTION: usize = 4096;
/// Bytes in all the grids of one input.
pub const GRID_BYTES: usize = 2 << 30;
/// Seeds in one comparison.
pub const SEEDS: usize = 1000;
/// What compressed or sparse glTF data may expand by, so that a small file cannot ask for gigabytes.
pub const EXPANSION: usize = 1024;
/// The least gap that a proof may be asked for.
pub const FINEST_GAP: f64 = 1e-9;
