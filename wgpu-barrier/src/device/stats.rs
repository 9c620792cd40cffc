//! Counts of what a context holds and has done.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a context holds and has done, from [`Context::stats`](crate::Context::stats).
///
/// Bytes include staging memory and leave out imported resources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Bytes that a resource, an encoder, a plan or unfinished work holds.
    pub live_bytes: u64,
    /// Bytes waiting in the pool to be reused.
    pub pooled_bytes: u64,
    /// The most that live and pooled bytes have come to together.
    pub peak_bytes: u64,
    /// Bytes of the [sanitizer](crate::sanitizer)'s log and shadow memory. No other count has them.
    pub shadow_bytes: u64,
    /// Buffers and textures created on the device.
    pub allocations: u64,
    /// Pipelines built.
    pub pipelines: u64,
    /// Those of them that have not been freed.
    pub live_pipelines: u64,
    /// Bind groups created.
    pub bind_groups: u64,
    /// Command buffers submitted or handed over.
    pub submissions: u64,
    /// Real compute passes in them.
    pub passes: u64,
    /// Dispatches in them.
    pub dispatches: u64,
}

/// The counts of work. The pool keeps those of memory, under its own lock.
#[derive(Debug, Default)]
pub(crate) struct Counters {
    pub(crate) pipelines: AtomicU64,
    /// Each pipeline holds a clone of this.
    pub(crate) live_pipelines: Arc<()>,
    pub(crate) bind_groups: AtomicU64,
    pub(crate) submissions: AtomicU64,
    pub(crate) passes: AtomicU64,
    pub(crate) dispatches: AtomicU64,
}

impl Counters {
    pub(super) fn stats(&self) -> Stats {
        Stats {
            pipelines: self.pipelines.load(Relaxed),
            live_pipelines: Arc::strong_count(&self.live_pipelines) as u64 - 1,
            bind_groups: self.bind_groups.load(Relaxed),
            submissions: self.submissions.load(Relaxed),
            passes: self.passes.load(Relaxed),
            dispatches: self.dispatches.load(Relaxed),
            ..Stats::default()
        }
    }
}
