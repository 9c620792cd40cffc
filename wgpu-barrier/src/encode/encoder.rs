//! The list that commands are recorded in.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Pass, derived_grid};
use crate::bind::{Call, PassState, Token};
use crate::device::{Label, Use};
use crate::error::Result;
use crate::grid::Grid;
use crate::kernel::Kernel;
use crate::profile::Profile;
use crate::readback::{Completion, Download};
use crate::record::{ReadbackSlice, ReadbackView, Recording};
use crate::resource::Access;
use crate::runtime::Runtime;
use crate::submit::{self, Batch, Lowering, SubmissionStatus};

/// A list of passes and transfers, which run in the order written. Encoders run in the order in
/// which they are submitted.
///
/// A call that returns an error has recorded nothing, and the encoder can go on.
///
/// ```
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut a = gpu.zeros::<u32>(2)?;
/// let mut b = gpu.zeros::<u32>(2)?;
/// let mut encoder = gpu.encoder();
/// encoder.upload(a.write(), &[1, 2])?;
/// encoder.copy(a.read(), b.write())?;
/// encoder.clear(a.write())?;
/// let a = encoder.download(a.read())?;
/// let b = encoder.download(b.read())?;
/// encoder.submit()?;
/// assert_eq!([a.wait()?, b.wait()?], [[0, 0], [1, 2]]);
/// # Ok::<(), wgpu_barrier::Error>(())
/// ```
#[must_use = "nothing runs until the encoder is submitted"]
pub struct Encoder {
    pub(super) recording: Recording,
    pub(super) pass: PassState,
    pub(super) has_download: bool,
    /// Whether its `submit` may fail with an earlier fault. The program must be sure to see that error.
    pub(crate) reports_faults: bool,
    status: Arc<SubmissionStatus>,
    lowering: Lowering,
    /// The label of the pass that all these commands are a part of, in [`Pass::record`].
    enclosing_pass: Option<Label>,
    pub(super) runtime: Arc<Runtime>,
}

impl Encoder {
    pub(crate) fn new(runtime: &Arc<Runtime>, lowering: Lowering) -> Self {
        Self {
            runtime: runtime.clone(),
            recording: runtime.recording(),
            pass: PassState::default(),
            has_download: false,
            reports_faults: true,
            status: Arc::default(),
            lowering,
            enclosing_pass: None,
        }
    }

    /// Lowers the passes recorded from now on this way, in place of the context's.
    pub fn with_lowering(mut self, lowering: Lowering) -> Self {
        self.set_lowering(lowering);
        self
    }

    /// The same for an encoder that is borrowed. Inside [`all_or_nothing`](Self::all_or_nothing),
    /// it holds for that operation alone.
    pub fn set_lowering(&mut self, lowering: Lowering) {
        self.lowering = lowering;
    }

    /// The device's features, for code that picks a kernel by them.
    pub fn features(&self) -> wgpu::Features {
        self.runtime.device.features
    }

    /// The device's limits, for code that splits its work by them.
    pub fn limits(&self) -> &wgpu::Limits {
        &self.runtime.device.limits
    }

    /// The least and the most invocations that a subgroup may have.
    pub fn subgroup_sizes(&self) -> std::ops::RangeInclusive<u32> {
        self.runtime.device.subgroup_sizes.clone()
    }

    /// The shapes and types of cooperative matrix that a kernel can use. There are none unless the
    /// context was opened with [`cooperative_matrices`](crate::ContextBuilder::cooperative_matrices).
    pub fn cooperative_matrices(&self) -> &[wgpu::CooperativeMatrixProperties] {
        &self.runtime.device.cooperative_matrices
    }

    /// Whether the driver runs shaders on the CPU, where other kernels are fastest.
    pub fn is_on_cpu(&self) -> bool {
        self.runtime.device.is_software
    }

    /// Whether even a proved kernel is compiled with checks, as it is under the context's `sanitize`
    /// or `keep_runtime_checks`.
    pub fn has_extra_checks(&self) -> bool {
        self.runtime.device.is_sanitized || self.runtime.device.keeps_checks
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
        self.pass.end();
        match &self.enclosing_pass {
            Some(enclosing) => self.recording.begin_pass(enclosing.clone(), true),
            None => self.recording.begin_pass(label, self.lowering == Lowering::Merged),
        }
    }

    /// Records an operation within the open pass.
    ///
    /// Its steps depend on each other, so they stay passes of their own, which are merged into this
    /// one's real pass. The open pass then goes on with the claims that it has.
    pub(super) fn record_within_pass<E>(
        &mut self,
        operation: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let label = self.recording.pass_label();
        self.all_or_nothing(|inner| {
            inner.enclosing_pass = Some(label.clone());
            operation(inner)
        })?;
        self.recording.begin_pass(label, true);
        Ok(())
    }

    /// Binds a dispatch, which is where it can be refused, and then records it.
    pub(super) fn dispatch(&mut self, call: Call<'_>, grid: Grid<'_>) -> Result<()> {
        if grid.is_always_empty() {
            let output =
                call.tokens().find(|token| token.access == Access::Out && token.region.size() > 0);
            return output.map_or(Ok(()), |output| Err(call.kernel.empty_grid(output.binding)));
        }
        let Self { runtime, recording, pass, .. } = self;
        let dispatch = runtime.binder.bind(call, &grid, pass)?;
        for Token { access, region, .. } in call.tokens() {
            recording.admit(region, if access == Access::Read { Use::Read } else { Use::Write })?;
        }
        derived_grid::record(runtime, recording, dispatch)?;
        self.pass.add(call, &grid);
        Ok(())
    }

    /// Keeps what `record` records only if it succeeds, so that an operation of several commands
    /// can be refused as a whole.
    pub fn all_or_nothing<T, E>(
        &mut self,
        record: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        // An encoder of its own has a status of its own, so its downloads fail if it is dropped.
        let mut inner = Self::new(&self.runtime, self.lowering);
        inner.enclosing_pass.clone_from(&self.enclosing_pass);
        self.recording.swap_scratch(&mut inner.recording);
        let lender = inner.recording.scratch().lender.id;
        let value = record(&mut inner);
        // Scratch memory that `record` has carried off in another encoder stays there.
        if inner.recording.scratch().lender.id == lender {
            self.recording.swap_scratch(&mut inner.recording);
        }
        let value = value?;
        // `record` could have swapped in another context's encoder, which is then abandoned.
        if Arc::ptr_eq(&inner.runtime, &self.runtime) {
            self.has_download |= inner.has_download;
            self.recording.append(inner.recording.take());
            self.recording.early_writes.append(&mut inner.recording.early_writes);
            inner.status.move_to(&self.status);
        }
        Ok(value)
    }

    /// Sends the commands to the GPU, without waiting for them. A thread that is many submissions
    /// ahead of the GPU is held back here.
    ///
    /// # Errors
    ///
    /// If the device is lost, is out of memory or refuses the commands; or with a
    /// [fault](crate::sanitizer) in earlier work that nothing has reported yet. Unless the device is
    /// lost, none of the commands has run. The encoder's downloads fail with the same error.
    pub fn submit(mut self) -> Result<()> {
        let result =
            self.prepare().and_then(|batches| self.runtime.queue.submit(batches, &self.status));
        self.share_failure(result)
    }

    /// As [`submit`](Self::submit), and measures each dispatch with timestamp queries. To that
    /// end each runs in a real pass of its own.
    ///
    /// # Errors
    ///
    /// Also if the device lacks [`wgpu::Features::TIMESTAMP_QUERY`].
    pub fn submit_profiled(mut self) -> Result<Download<Profile>> {
        let result = self.try_submit_profiled();
        self.share_failure(result)
    }

    fn try_submit_profiled(&mut self) -> Result<Download<Profile>> {
        let runtime = self.runtime.clone();
        let measurement = runtime.profiler.measure(&runtime.pool, &mut self.recording)?;
        let results = self.download_with(measurement.results(), |view| view.bytes().to_vec())?;
        let mut batches = self.prepare()?;
        let decode = measurement.attach(&mut batches, runtime.queue.raw().get_timestamp_period());
        runtime.queue.submit(batches, &self.status)?;
        Ok(results.map(|results| decode(&results)))
    }

    /// The commands as one wgpu command buffer, for a program that owns the submission.
    ///
    /// Submit it to this context's queue before waiting for its downloads. Its buffers stay alive
    /// until it has run or is dropped. Fails as [`submit`](Self::submit).
    pub fn finish(mut self) -> Result<wgpu::CommandBuffer> {
        let result = self.try_finish();
        self.share_failure(result)
    }

    fn prepare(&mut self) -> Result<Vec<Batch>> {
        self.recording.early_writes.check()?;
        let runs = self.recording.take();
        if self.reports_faults {
            self.runtime.queue.report_faults(&runs)?;
        }
        submit::prepare(&self.runtime.allocator, runs)
    }

    fn try_finish(&mut self) -> Result<wgpu::CommandBuffer> {
        self.recording.early_writes.check()?;
        submit::finish(&self.runtime.allocator, &mut self.recording, &self.status)
    }

    /// A download of what this encoder's commands bring to `slice`.
    pub(super) fn new_download<R: 'static>(
        &mut self,
        slice: Option<ReadbackSlice>,
        decode: impl FnOnce(ReadbackView) -> R + Send + Sync + 'static,
    ) -> Download<R> {
        self.has_download = true;
        Download::new(Completion::new(&self.runtime.poller, self.status.clone()), slice, decode)
    }

    /// Makes the downloads fail too, if `result` is a failure.
    fn share_failure<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| self.status.fail(error.clone()))
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        self.status.abandon();
    }
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Encoder").field("lowering", &self.lowering).finish_non_exhaustive()
    }
}
