//! Times each dispatch of a submission on the GPU.

mod profiler;
mod report;

pub(crate) use profiler::Profiler;
pub use report::{Profile, Span};
