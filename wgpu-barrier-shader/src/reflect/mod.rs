//! Reads WGSL with naga, and says what an entry point needs and does.

mod parse;
mod reach;
mod usage;

pub use parse::Shader;
pub use reach::{operands, pointer_root, used_overrides, visit_statements};
pub use usage::{Usage, usages};
