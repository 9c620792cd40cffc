//! The types of float that the kernels take.
//!
//! Outside the layers, a shader sees 16-bit floats as pairs in a `u32`, and converts them on their
//! bits (`halves.wgsl`). So it needs no feature, and rounds alike on every device.

mod padded;
mod untyped;

use wgpu_barrier::{WgslType, bf16, f16};

pub(crate) use padded::{Padded, PaddedMut};
pub(crate) use untyped::{Floats, FloatsMut};

pub use crate::precision::Precision;

/// `f32`, `f16` or `bf16`. None needs a feature of the device.
pub trait Float: WgslType + Copy + Into<f32> + Send + Sync + sealed::Sealed {
    /// Which of the three this is.
    const PRECISION: Precision;
}

/// `f16` or `bf16`.
pub trait HalfFloat: Float {}

/// `f32` or `bf16`, which have the range that an optimiser's arithmetic needs.
///
/// ```compile_fail,E0277
/// # use wgpu_barrier_kernels::{AdamW, Arena, Settings};
/// fn build(weights: &Arena<wgpu_barrier::f16>) {
///     AdamW::builder(Settings::new()).build(weights);
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "an optimiser cannot keep its weights or moments in `{Self}`",
    note = "use `f32` or `bf16`; `build_with_master` keeps `f32` weights, and makes a 16-bit copy of them"
)]
pub trait FullRangeFloat: Float {}

impl Float for f32 {
    const PRECISION: Precision = Precision::F32;
}

impl Float for f16 {
    const PRECISION: Precision = Precision::F16;
}

impl Float for bf16 {
    const PRECISION: Precision = Precision::Bf16;
}

impl HalfFloat for f16 {}
impl HalfFloat for bf16 {}

impl FullRangeFloat for f32 {}
impl FullRangeFloat for bf16 {}

mod sealed {
    pub trait Sealed {}

    impl Sealed for f32 {}
    impl Sealed for super::f16 {}
    impl Sealed for super::bf16 {}
}
