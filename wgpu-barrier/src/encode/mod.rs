//! The typed API for recording: encoders, passes and plans.

mod derived_grid;
mod encoder;
mod halves;
mod pass;
mod plan;
mod scratch;
mod texture_transfer;
mod transfer;

pub use encoder::Encoder;
pub use pass::Pass;
pub use plan::Plan;
