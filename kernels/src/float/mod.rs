//! Tokens for floats of any type.
//!
//! Outside the layers, a shader sees 16-bit floats as pairs in a `u32`, and converts them on their
//! bits (`halves.wgsl`). So it needs no feature, and rounds alike on every device.

mod padded;
mod untyped;

pub(crate) use padded::{Padded, PaddedMut};
pub(crate) use untyped::{Floats, FloatsMut};
pub use wgpu_barrier::Float;

pub use crate::precision::Precision;
