//! A context's hold on its probe.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;

use crate::adapter::Verdict;
use crate::device::Signal;

/// A probe that may still be running.
#[derive(Debug, Default)]
pub(crate) struct ProbeHandle {
    pub(crate) verdict: Arc<Signal<Verdict>>,
    pub(crate) cancelled: Arc<AtomicBool>,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) thread: Option<std::thread::JoinHandle<()>>,
}

impl Drop for ProbeHandle {
    /// A thread that is still inside the driver when the process exits can crash it.
    fn drop(&mut self) {
        self.cancelled.store(true, Relaxed);
        #[cfg(not(target_family = "wasm"))]
        if let Some(handle) = self.thread.take()
            && handle.thread().id() != std::thread::current().id()
        {
            let _ = handle.join();
        }
    }
}

/// The probe's [`Verdict`], from [`Context::verdict`](crate::Context::verdict). Await it to be told
/// when the adapter turns out to be faulty.
#[derive(Clone, Debug)]
#[must_use = "nothing is waited for until this is awaited or `wait` is called"]
pub struct PendingVerdict {
    probe: Arc<ProbeHandle>,
}

impl PendingVerdict {
    pub(super) fn new(probe: Arc<ProbeHandle>) -> Self {
        Self { probe }
    }

    /// The verdict, if the probe has ended. Does not block.
    pub fn get(&self) -> Option<Verdict> {
        self.probe.verdict.get()
    }

    /// Blocks until the probe has ended.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Verdict {
        pollster::block_on(self)
    }
}

impl Future for PendingVerdict {
    type Output = Verdict;

    fn poll(self: Pin<&mut Self>, context: &mut std::task::Context<'_>) -> Poll<Verdict> {
        self.probe.verdict.poll(context)
    }
}
