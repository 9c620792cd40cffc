//! The gradient norm, and clipping by it.

mod clip;
mod squares;
mod totals;

pub use clip::{GradNorm, NormReport};
pub(crate) use squares::{SQUARES_A_WORKGROUP, add_squares};
pub use totals::Norm;
pub(crate) use totals::{Clipping, Totals};
