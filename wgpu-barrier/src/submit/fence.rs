//! A point on the queue.

use std::sync::Arc;

use crate::device::Signal;

/// A point on the queue, which is reached when all the work before it has ended, well or badly.
#[derive(Debug, Default)]
pub(crate) struct Fence {
    pub(crate) reached: Arc<Signal<()>>,
    /// The submission that ends there, if wgpu has told us.
    #[cfg(not(target_family = "wasm"))]
    pub(super) index: Option<wgpu::SubmissionIndex>,
}
