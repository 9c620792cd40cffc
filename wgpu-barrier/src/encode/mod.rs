//! Recording through the typed API.

mod dispatch;
mod encoder;
mod overlap;
mod pass;
mod plan;
mod texture_transfer;
mod transfer;

pub use encoder::Encoder;
pub use pass::Pass;
pub use plan::Plan;
