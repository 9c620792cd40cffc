//! The gradient norm, and clipping by it.
//!
//! # The method
//!
//! Adding floats rounds, so a sum depends on its order, and on a GPU the order varies. Squares also
//! leave the range of `f32` long before the gradients do. Both problems go away if the sum is kept
//! as one long fixed-point number, since integer addition is exact and commutes.
//!
//! That number is the *totals*: 80 *bins* of 32 bits, where bin `i` counts units of
//! 2^(8 i − 328). A bin stands for 8 bits of the number, a *limb*. Its other 24 bits hold carries, so
//! additions never have to pass one on. Beside the bins lies the *peak*, the bits of the largest
//! magnitude. It is the infinity norm, and also shows whether any value is infinite or NaN.
//!
//! 1. Each invocation of `squares.wgsl` sums up to 64 squares in `f32`, in a fixed order. If its
//!    largest value is outside 2^−46 to 2^58, it first scales all of them by a power of two.
//! 2. It shifts that sum's 24-bit mantissa to a limb's edge, and adds the four limbs to the
//!    workgroup's bins with `atomicAdd`.
//! 3. The workgroup carries once, so that it adds less than 2^9 to any bin of the totals.
//! 4. One invocation of `measure.wgsl` adds the top eight bins as floats, and takes the root. It
//!    keeps the exponent apart, so the norm need not be an `f32` until it is reported.
//!
//! # Limits
//!
//! Only steps 1 and 4 round, each in a fixed order. So the same tensors give the same bits on one
//! adapter, in whatever order they are listed or run. The bins hold the sums of 8 million
//! workgroups, and more are refused.

mod clip;
mod squares;
mod totals;

pub use clip::{GradNorm, NormReport};
pub(crate) use squares::{SQUARES_A_WORKGROUP, add_squares};
pub use totals::Norm;
pub(crate) use totals::{Accumulator, Clipping, Totals, TotalsWords};
