//! The last step of a dispatch: from a list of runs to wgpu's queue, and until it has finished.
//!
//! [`prepare()`] cuts the runs into batches and finds all the memory that they need, so that
//! a list is refused whole or not at all. The [`Queue`] then sends the batches in order, lowering
//! each to one command buffer. The timeline keeps a batch until the GPU is done with it, and the
//! encoder's [`SubmissionStatus`] tells its downloads what to wait for.

mod allocator;
mod batch;
mod external;
mod fence;
mod lower;
mod parts;
mod pending;
mod prepare;
mod queue;
mod receipt;
mod sanitize;
mod status;
mod timeline;

pub(crate) use allocator::Allocator;
pub(crate) use batch::{Batch, Timestamps};
pub use lower::Lowering;
pub(crate) use prepare::{finish, prepare};
pub(crate) use queue::Queue;
pub(crate) use status::{SubmissionStatus, WaitTarget};
