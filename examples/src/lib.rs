//! GPT-2's architecture, forward and backward, on `wgpu-barrier`; and [`language`], which runs
//! pretrained models.
//!
//! The layers are those of `wgpu-barrier-kernels`. None adds floats in an order that can vary, so a
//! seed gives the same run every time.

#![forbid(unsafe_code)]

// Each module uses only those above it.
mod error;

mod data;

mod model;

#[cfg(all(feature = "model-folder", not(target_family = "wasm")))]
mod hub;

pub mod language;

#[cfg(all(feature = "model-folder", not(target_family = "wasm")))]
mod pretrained;

mod sample;

mod trainer;

pub use data::{Batch, Corpus, DEFAULT_TEXT, printable};
pub use error::{Error, Result};
pub use model::{Config, Gpt};
#[cfg(all(feature = "model-folder", not(target_family = "wasm")))]
pub use pretrained::Pretrained;
pub use sample::Sampler;
pub use trainer::{Progress, Trainer, Training};
