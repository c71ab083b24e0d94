//! Charts and pictures. They need no system fonts, and come back as the bytes of a file.

mod canvas;
mod comparison;
mod convergence;
mod curve;
mod field;
mod landscape;
mod preview;
mod raster;

pub use canvas::ImageFormat;
pub use comparison::Comparison;
pub use convergence::convergence;
pub use curve::curve;
pub use field::field_preview;
pub use landscape::landscape;
pub use preview::preview;
