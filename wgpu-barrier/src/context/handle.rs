//! The context itself.

use std::sync::Arc;

use super::{PendingVerdict, ProbeHandle};
use crate::adapter::AdapterId;
use crate::device::Stats;
use crate::encode::Encoder;
use crate::layout::Contents;
use crate::readback::{Completion, Download};
use crate::resource::{Buffer, Read};
use crate::runtime::Runtime;
use crate::submit::Lowering;

/// A device, its queue, and the memory and pipelines made on it. Clones share all of that.
///
/// ```
/// let gpu = wgpu_barrier::Context::blocking()?; // or `Context::new().await`
/// println!("running on {}", gpu.adapter_info().name);
/// let before = gpu.stats().live_bytes;
/// drop(gpu.buffer_from(&[1.0f32; 1000])?);
/// gpu.sync().wait()?;
/// assert_eq!(gpu.stats().live_bytes, before);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[derive(Clone)]
pub struct Context {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) lowering: Lowering,
    pub(crate) probe: Option<Arc<ProbeHandle>>,
}

impl Context {
    /// An empty list of commands.
    pub fn encoder(&self) -> Encoder {
        Encoder::new(&self.runtime, self.lowering)
    }

    /// Fetches one buffer or view, as it is after all the work submitted so far.
    ///
    /// This is a submission of its own. To fetch several, or along with other work, use
    /// [`Encoder::download`].
    ///
    /// ```
    /// # let gpu = wgpu_barrier::Context::blocking()?;
    /// let x = gpu.buffer_from(&[1u32, 2, 3])?;
    /// assert_eq!(gpu.read(x.read()).wait()?, [1, 2, 3]); // or `.await?`
    /// # Ok::<(), wgpu_barrier::Error>(())
    /// ```
    pub fn read<T: Contents + ?Sized>(&self, from: Read<'_, T>) -> Download<T::Owned> {
        let mut encoder = self.encoder();
        encoder.reports_faults = false;
        let download =
            encoder.download(from).and_then(|download| encoder.submit().map(|()| download));
        download.unwrap_or_else(Download::failed)
    }

    /// The end of all the work submitted so far. When it has come, the memory of every dropped
    /// buffer that no encoder or plan names has been pooled or freed.
    ///
    /// It fails with each [fault](crate::sanitizer) in that work that the program has not been given.
    pub fn sync(&self) -> Completion {
        Completion::sync(&self.runtime.poller)
    }

    /// Gives up a buffer, whose memory goes once the work that uses it is done. This is what
    /// dropping it does, by a name that says so.
    pub fn defer_destroy<T: ?Sized>(&self, buffer: Buffer<T>) {
        drop(buffer);
    }

    /// Gives the pool's idle memory back to the device.
    pub fn trim(&self) {
        self.runtime.queue.trim();
    }

    /// Counts of memory and work.
    pub fn stats(&self) -> Stats {
        let shadow_bytes = self.runtime.queue.sanitizer.shadow_bytes();
        Stats { shadow_bytes, ..self.runtime.pool.stats() }
    }

    /// Whether the context was opened with [`sanitize`](crate::ContextBuilder) on.
    pub fn is_sanitized(&self) -> bool {
        self.runtime.device.is_sanitized
    }

    /// What the compatibility probe finds, or `None` if it is off.
    pub fn verdict(&self) -> Option<PendingVerdict> {
        self.probe.clone().map(PendingVerdict::new)
    }

    /// A view must start at a multiple of this many bytes. It is at most 256.
    pub fn view_alignment(&self) -> usize {
        self.runtime.device.view_alignment() as usize
    }

    /// The device's limits.
    pub fn limits(&self) -> &wgpu::Limits {
        &self.runtime.device.limits
    }

    /// The device's features.
    pub fn features(&self) -> wgpu::Features {
        self.runtime.device.features
    }

    /// The adapter's name, driver and back end.
    pub fn adapter_info(&self) -> wgpu::AdapterInfo {
        self.device().adapter_info()
    }

    /// The wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.runtime.device.raw
    }

    /// The wgpu queue.
    pub fn queue(&self) -> &wgpu::Queue {
        self.runtime.queue.raw()
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let adapter = AdapterId::from(&self.adapter_info());
        f.debug_struct("Context").field("adapter", &adapter).finish_non_exhaustive()
    }
}
