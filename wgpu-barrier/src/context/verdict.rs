//! What the compatibility probe found.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;

use crate::device::Signal;

/// An adapter with one version of its driver. An update makes it another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct AdapterId {
    /// wgpu's name for the back end, such as `vulkan`.
    pub backend: String,
    /// The vendor's id.
    pub vendor: u32,
    /// The device's id.
    pub device: u32,
    /// The driver and its version; where a browser hides them, the adapter's description.
    pub driver: String,
}

impl From<&wgpu::AdapterInfo> for AdapterId {
    fn from(info: &wgpu::AdapterInfo) -> Self {
        let driver = match format!("{} {}", info.driver, info.driver_info) {
            hidden if hidden.trim().is_empty() => format!("{} {:?}", info.name, info.device_type),
            driver => driver,
        };
        Self {
            backend: info.backend.to_str().into(),
            vendor: info.vendor,
            device: info.device,
            driver: driver.split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }
}

impl std::fmt::Display for AdapterId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:04x}:{:04x} {}", self.backend, self.vendor, self.device, self.driver)
    }
}

/// The probe's result for one adapter. With the feature `serde` it can be serialised.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Verdict {
    /// The adapter that was probed.
    pub adapter: AdapterId,
    /// How it did.
    pub outcome: Outcome,
    /// Why a failure could not be added to the blocklist's store, if it could not.
    pub store_error: Option<String>,
}

/// How an adapter did in the probe.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Outcome {
    /// Every answer was right.
    Passed,
    /// An answer was wrong. Open a new context to get the next adapter.
    Failed {
        /// The name of the check.
        check: String,
    },
    /// A check could not finish, which says nothing against the adapter.
    Inconclusive {
        /// The check and its error.
        reason: String,
    },
}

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
        if let Some(thread) =
            self.thread.take().filter(|it| it.thread().id() != std::thread::current().id())
        {
            let _ = thread.join();
        }
    }
}

/// The probe's [`Verdict`], from [`Context::verdict`](crate::Context::verdict). Await it to be told
/// when the adapter turns out to be faulty.
#[derive(Clone, Debug)]
#[must_use = "nothing is waited for until this is awaited or `wait` is called"]
pub struct PendingVerdict(pub(super) Arc<ProbeHandle>);

impl PendingVerdict {
    /// The verdict, if the probe has ended. Does not block.
    pub fn get(&self) -> Option<Verdict> {
        self.0.verdict.get()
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
        self.0.verdict.poll(context)
    }
}
