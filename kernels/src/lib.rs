#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

// Each module uses only those above it.
mod error;

mod tiling;

mod columns;

mod accumulate;

#[cfg(feature = "layers")]
pub mod layers;

mod arena;

mod norm;

mod adamw;

#[cfg(feature = "checkpoint")]
mod checkpoint;

pub use accumulate::accumulate;
pub use adamw::{AdamW, AdamWBuilder, Flat, LossScaling, Separate, Settings, StepReport};
pub use arena::{Arena, Tensor};
#[cfg(feature = "checkpoint")]
pub use checkpoint::{Notes, Precision, Skipped, WeightFile, read_notes};
pub use columns::Columns;
pub use error::{Error, Result};
pub use norm::{GradNorm, Norm, NormReport};
