//! GPT-2's architecture, forward and backward, on `wgpu-barrier`.
//!
//! Every layer is a kernel such as a user would write: a derive, tokens and WGSL. No kernel adds
//! floats in an order that can vary, so a seed gives the same run every time.

#![forbid(unsafe_code)]

// Each module uses only those above it.
mod error;

mod data;

mod layers;

mod model;

mod sample;

mod trainer;

pub use data::{Batch, Corpus, DEFAULT_TEXT, printable};
pub use error::{Error, Result};
pub use model::{Config, Gpt};
pub use sample::Sampler;
pub use trainer::{Progress, Trainer, Training};
