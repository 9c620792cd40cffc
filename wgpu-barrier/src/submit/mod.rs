//! Commands, and their way from a list to the queue.

mod bind;
mod bind_cache;
mod command;
mod hand_over;
mod lower;
mod recording;
mod runtime;
mod staging;
mod timestamps;

pub(crate) use bind::{Bound, Call};
pub(crate) use command::{Command, Launch, Part, Place, Segment, TextureCopy, VariableGrid};
pub use lower::Lowering;
pub(crate) use recording::Recording;
pub(crate) use runtime::Runtime;
pub(crate) use timestamps::Timestamps;

/// The size of the buffer from which uniforms are read, and so the most bytes that a segment has.
pub(crate) const RING_BYTES: usize = 512 << 10;
/// Each pass costs native command buffers, and some drivers freeze on many hundreds at once.
const PASSES_A_SUBMISSION: usize = 256;
/// Bounds the work that one submission takes to lower, so that the GPU starts early.
const COMMANDS_A_SUBMISSION: usize = 1024;
