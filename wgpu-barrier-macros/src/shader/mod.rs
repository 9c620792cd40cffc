//! Reads WGSL with naga, and says what an entry point needs and does.

mod parse;
mod reach;
mod source;
mod usage;

pub(crate) use parse::Shader;
pub(crate) use reach::{operands, pointer_root, used_overrides, visit_statements};
pub(crate) use source::Source;
pub(crate) use usage::{Usage, usages};
