//! The timeline that commands are recorded on.

use std::borrow::Cow;
use std::sync::Arc;

use super::Pass;
use super::overlap::Overlaps;
use crate::device::{Stage, Ticket};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::kernel::Kernel;
use crate::layout::read_array;
use crate::readback::{Completion, Download, Landing, Profile};
use crate::submit::{Call, Lowering, Part, Recording, Runtime, Timestamps};

/// A list of passes and transfers, which run in the order written. Encoders run in the order in
/// which they are submitted.
///
/// A call that returns an error has recorded nothing, and the encoder can go on.
///
/// ```
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let (mut a, mut b) = (gpu.zeros::<u32>(2)?, gpu.zeros::<u32>(2)?);
/// let mut encoder = gpu.encoder();
/// encoder.upload(a.write(), &[1, 2])?;
/// encoder.copy(a.read(), b.write())?;
/// encoder.clear(a.write())?;
/// let (a, b) = (encoder.download(a.read())?, encoder.download(b.read())?);
/// encoder.submit()?;
/// assert_eq!([a.wait()?, b.wait()?], [[0, 0], [1, 2]]);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[must_use = "nothing runs until the encoder is submitted"]
pub struct Encoder {
    pub(super) runtime: Arc<Runtime>,
    pub(super) recording: Recording,
    pub(super) overlaps: Overlaps,
    /// Scratch space for the bind cache.
    pub(super) key: Vec<u64>,
    pub(super) has_download: bool,
    ticket: Arc<Ticket>,
    lowering: Lowering,
}

impl Encoder {
    pub(crate) fn new(runtime: &Arc<Runtime>, lowering: Lowering) -> Self {
        Self {
            runtime: runtime.clone(),
            recording: Recording::default(),
            overlaps: Overlaps::default(),
            key: Vec::new(),
            has_download: false,
            ticket: Arc::default(),
            lowering,
        }
    }

    /// Lowers the passes recorded from now on this way, in place of the context's.
    pub fn with_lowering(mut self, lowering: Lowering) -> Self {
        self.lowering = lowering;
        self
    }

    /// The device's limits, for code that splits its work by them.
    pub fn limits(&self) -> &wgpu::Limits {
        &self.runtime.pool.limits
    }

    /// Starts a pass: a wave of dispatches, none of which depends on another.
    pub fn pass<'p>(&mut self, label: impl Into<Cow<'static, str>>) -> Pass<'_, 'p> {
        // The boundary is recorded here, because the last pass may have been forgotten.
        self.begin_pass(label.into());
        Pass::new(self)
    }

    /// A pass of one dispatch, labelled with the kernel's name. Fails as [`Pass::dispatch`].
    pub fn run<'p>(&mut self, kernel: impl Kernel<'p>, grid: Grid<'p>) -> Result<()> {
        kernel.with_arguments(|kernel, arguments, overrides| {
            self.begin_pass(kernel.name.into());
            self.dispatch(Call { kernel, arguments, overrides }, grid)
        })
    }

    fn begin_pass(&mut self, label: Cow<'static, str>) {
        self.overlaps.clear();
        self.recording.begin_pass(label, self.lowering == Lowering::Merged);
    }

    /// Keeps what `record` records only if it succeeds, so that an operation of several commands
    /// can be refused as a whole.
    pub fn all_or_nothing<T, E>(
        &mut self,
        record: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        // An encoder of its own has a ticket of its own, so its downloads fail if it is dropped.
        let mut inner = Self::new(&self.runtime, self.lowering);
        let value = record(&mut inner)?;
        // `record` could have swapped in another context's encoder, which is then abandoned.
        if Arc::ptr_eq(&inner.runtime, &self.runtime) {
            self.has_download |= inner.has_download;
            let recorded = std::mem::take(&mut inner.recording);
            self.recording.absorb(recorded, self.runtime.uniform_alignment());
            std::mem::take(&mut inner.ticket).follow(&self.ticket);
        }
        Ok(value)
    }

    /// Sends the commands to the GPU, without waiting for them. A thread that is many submissions
    /// ahead of the GPU is held back here.
    ///
    /// # Errors
    ///
    /// If the device is lost, is out of memory or refuses the commands. The encoder's downloads
    /// then fail with the same error.
    pub fn submit(mut self) -> Result<()> {
        let parts = self.take_parts();
        self.settle(self.runtime.submit(parts, &self.ticket, None))
    }

    /// As [`submit`](Self::submit), and measures each dispatch with timestamp queries. To that
    /// end each runs in a real pass of its own.
    ///
    /// # Errors
    ///
    /// Also if the device lacks [`wgpu::Features::TIMESTAMP_QUERY`].
    pub fn submit_profiled(mut self) -> Result<Download<Profile>> {
        self.settle(Timestamps::check_supported(&self.runtime))?;
        let mut parts = self.take_parts();
        let mut timestamps = self.settle(Timestamps::new(&self.runtime, &parts))?;
        parts.extend(timestamps.staging.as_ref().map(Part::holding));
        self.settle(self.runtime.submit(parts, &self.ticket, Some(&mut timestamps)))?;

        let period = self.runtime.timeline.queue.get_timestamp_period();
        let landing = Landing { bytes: 0..timestamps.size() as usize, staging: timestamps.staging };
        let names = timestamps.names;
        Ok(Download::new(self.completion(), landing, move |landed| {
            Profile::new(names, &read_array(landed.bytes()), period)
        }))
    }

    /// The commands as one wgpu command buffer, for a program that owns the submission.
    ///
    /// Submit it to this context's queue before waiting for its downloads. Its buffers stay alive
    /// until it has run or is dropped. Fails as [`submit`](Self::submit).
    pub fn finish(mut self) -> Result<wgpu::CommandBuffer> {
        let parts = self.take_parts();
        self.settle(self.runtime.hand_over(parts, &self.ticket))
    }

    pub(super) fn take_parts(&mut self) -> Vec<Part> {
        std::mem::take(&mut self.recording).into_parts()
    }

    pub(super) fn completion(&self) -> Completion {
        Completion::new(&self.runtime, Ok(self.ticket.clone()))
    }

    /// Shows a failure to the downloads too.
    fn settle<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| self.ticket.outcome.set(Err(error.clone())))
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        if matches!(self.ticket.stage(), Stage::Recording) {
            self.ticket.outcome.set(Err(Error::Abandoned));
        }
    }
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Encoder").field("lowering", &self.lowering).finish_non_exhaustive()
    }
}
