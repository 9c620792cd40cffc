#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![cfg_attr(
    target_family = "wasm",
    allow(clippy::arc_with_non_send_sync, reason = "the same code crosses threads natively")
)]

// Each module uses only those above it.
mod precision;

mod error;

#[cfg(any(feature = "layers", feature = "checkpoint"))]
mod rounding;

mod tiling;

mod float;

mod columns;

mod elementwise;

#[cfg(any(feature = "layers", feature = "checkpoint"))]
mod weights;

#[cfg(feature = "parallel")]
pub mod parallel;

#[cfg(feature = "layers")]
pub mod layers;

mod arena;

mod norm;

mod optimiser;

mod adamw;

#[cfg(feature = "checkpoint")]
mod checkpoint;

pub use adamw::{AdamW, AdamWBuilder, Separate, Settings};
pub use arena::{Arena, Tensor};
#[cfg(feature = "checkpoint")]
pub use checkpoint::{ByteSource, Notes, Skipped, WeightFile, read_notes};
pub use columns::Columns;
pub use elementwise::{accumulate, convert};
pub use error::{Error, Result};
pub use float::{Float, Precision};
pub use norm::{GradNorm, Norm, NormReport};
pub use optimiser::{Flat, LossScaling, StepReport};
#[cfg(any(feature = "layers", feature = "checkpoint"))]
pub use weights::{WeightFormat, Weights};
