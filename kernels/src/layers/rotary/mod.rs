//! Rotary embedding (Su and others, "RoFormer", 2021).

// Each module uses only those above it.
mod table;

mod rotate;

pub use rotate::{Rotation, rotate, rotate_backward};
pub(super) use rotate::{Turning, rotate_rows};
pub use table::{Llama3Scaling, Rotary, RotaryTable};
