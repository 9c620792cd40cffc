//! Reads WGSL with naga, and says what an entry point needs and does.

mod features;
pub mod limits;
mod reach;
mod shader;
mod usage;

pub use features::{GRANTS, Grant};
pub use limits::Stack;
pub use reach::{operands, pointer_root, used_overrides, visit_statements};
pub use shader::{EntryPoint, Shader};
pub use usage::{Usage, usages};
