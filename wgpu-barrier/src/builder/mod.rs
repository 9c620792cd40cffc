//! Opening a context.

mod adapters;
mod options;

pub use options::ContextBuilder;
