//! A matrix of weights in a format of its own, laid out for the kernels that multiply by it.

// Each module uses only those above it.
mod format;

mod blocks;

mod encode;

mod pack;

mod matrix;

#[cfg(feature = "checkpoint")]
pub(crate) use blocks::{decode, has_finite_scales};
#[cfg(feature = "checkpoint")]
pub(crate) use encode::encode;
pub use format::WeightFormat;
#[cfg(feature = "layers")]
pub(crate) use matrix::Band;
pub use matrix::Weights;
#[cfg(feature = "checkpoint")]
pub(crate) use matrix::{Filler, Stretch};
#[cfg(feature = "layers")]
pub(crate) use pack::{PATCH, RowLayout, STRIP};
