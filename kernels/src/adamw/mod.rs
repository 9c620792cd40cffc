//! The fused step: sum the squares, prepare each tensor's coefficients, update.

mod builder;
mod flat;
mod optimiser;
mod prepare;
mod separate;
mod settings;
mod update;

pub use builder::AdamWBuilder;
pub use flat::Flat;
pub use optimiser::{AdamW, StepReport};
#[cfg(feature = "checkpoint")]
pub(crate) use prepare::Scaler;
pub use separate::Separate;
pub use settings::{LossScaling, Settings};
