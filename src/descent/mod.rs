//! Gradient descent on burn: devices, the Adam driver, and one cost graph for each shape.
//!
//! [`Descent`] also minimises a cost of your own; `examples/ellipsoid.rs` shows how.

mod adam;
mod backend;
pub(crate) mod costs;
pub(crate) mod cover;
mod distances;

pub use adam::{Descent, DescentOptions, Outcome, Run, Step};
pub use backend::Backend;
/// The tensor type of cost graphs, so that a caller needs no burn dependency of its own.
pub use burn::tensor::Tensor;
