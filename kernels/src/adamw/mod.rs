//! The fused step. It is three passes, and the host reads nothing back between them:
//!
//! 1. The squares of the gradients are added to the totals (`flat`, `separate`).
//! 2. One workgroup turns the totals into the norm and the clip factor, decides whether to skip the
//!    step, and writes each tensor's coefficients (`prepare`).
//! 3. Each element looks up its tensor's coefficients, and applies AdamW (`update`).
//!
//! What is not AdamW's own in these is in [`crate::optimiser`].

mod builder;
mod flat;
mod optimiser;
mod prepare;
mod separate;
mod settings;
mod update;

pub use builder::AdamWBuilder;
pub use optimiser::AdamW;
pub use separate::Separate;
pub use settings::Settings;
