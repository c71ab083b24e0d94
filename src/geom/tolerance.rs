//! Every allowance for rounding. All are dimensionless: multiply by the size of the data.
//!
//! These are distinct from the user's `--tolerance`, which is a distance in the model.

/// Bounds the error of a short chain of `f64` operations. Sizes are rounded outward by it, and
/// lower bounds inward.
pub const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// A part thinner than this share of its size is flat: its volume is rounding noise, so fits
/// minimise area or length instead.
pub const FLAT: f64 = 1e-11;

/// Bounds the error of storing a pose or a coordinate as `f32`, as engines and some formats do.
pub const SINGLE_PRECISION: f64 = 4.0 * f32::EPSILON as f64;

/// Covers and hulls stay this far within their tolerance, in local coordinates, and count it in their protrusion.
/// It is what an export with 32-bit numbers may add to a part near its origin.
pub const EXPORT_ROOM: f64 = 16.0 * SINGLE_PRECISION;
