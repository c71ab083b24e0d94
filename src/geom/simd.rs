//! Vector instructions, chosen once at run time.
//!
//! Kernels use fixed lane counts and no fused multiply-add, so every instruction set gives the same bits.

use std::sync::LazyLock;

use fearless_simd::Level;

pub static LEVEL: LazyLock<Level> = LazyLock::new(Level::new);

/// Evaluates an expression with `$simd` bound to the best instruction set of this processor.
/// Whatever it calls must be `#[inline(always)]` to be compiled for that set.
macro_rules! vectorized {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(*$crate::geom::simd::LEVEL, $simd => $body)
    };
}
pub(crate) use vectorized;
