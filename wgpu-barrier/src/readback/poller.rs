//! Waits on behalf of those who must not block: futures, and waits that have a timeout.
//!
//! Any call to wgpu can block behind another thread, for as long as the driver likes. So they leave
//! the waiting to wgpu to another thread, and wait for a signal that it sets.

use std::sync::Arc;

#[cfg(not(target_family = "wasm"))]
use super::worker::Worker;
use crate::device::{Promise, Signal};
use crate::error::{Error, Result};
use crate::submit::{Queue, WaitTarget};

/// The result of one wait, once it has ended.
pub(super) type BackgroundWait = Arc<Signal<Result<()>>>;

pub(crate) struct Poller {
    pub(super) queue: Arc<Queue>,
    /// The first wait starts it.
    #[cfg(not(target_family = "wasm"))]
    worker: std::sync::OnceLock<Worker>,
}

impl Poller {
    pub(crate) fn new(queue: Arc<Queue>) -> Self {
        Self {
            queue,
            #[cfg(not(target_family = "wasm"))]
            worker: std::sync::OnceLock::new(),
        }
    }

    /// Starts to wait for `target`, and returns at once.
    pub(super) fn start(&self, target: WaitTarget) -> BackgroundWait {
        let wait = BackgroundWait::default();
        let panicked = Error::DeviceLost { reason: "wgpu panicked during a wait".into() };
        let promise = Promise::new(&wait, Err(panicked));
        let queue = self.queue.clone();

        #[cfg(not(target_family = "wasm"))]
        self.worker.get_or_init(Worker::spawn).run(move || promise.keep(queue.wait_for(&target)));
        #[cfg(target_family = "wasm")]
        wasm_bindgen_futures::spawn_local(
            async move { promise.keep(queue.wait_for(&target).await) },
        );

        wait
    }
}
