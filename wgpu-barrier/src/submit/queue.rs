//! Sends batches to the GPU in order, from any number of threads.
//!
//! Batches wait in line, those of one encoder side by side. A thread that has added some sends the
//! oldest, whoever's it is, again and again until its own are gone. It holds the submit lock for one
//! batch at a time, and never while it waits for the GPU. So one encoder's batches are never parted,
//! and yet nobody waits for a thread that is itself waiting.

use std::sync::Arc;

use parking_lot::Mutex;

use super::batch::{Batch, Staging};
use super::external::ExternalSubmission;
use super::lower::lower;
use super::pending::{Item, PendingBatches};
use super::receipt::Receipts;
use super::sanitize::Sanitizer;
use super::timeline::{Submission, SubmitGuard, Timeline};
use super::{SubmissionStatus, WaitTarget};
use crate::bind::Binder;
use crate::device::{Device, Pool, Raw};
use crate::error::Result;
use crate::record::Run;
use crate::sanitizer::Listener;

/// A thread that would have more submissions unfinished than this is held back.
const MOST_UNFINISHED: usize = 16;

pub(crate) struct Queue {
    binder: Arc<Binder>,
    timeline: Timeline,
    pending: Mutex<PendingBatches>,
    pub(crate) sanitizer: Sanitizer,
    receipts: Option<Arc<Receipts>>,
    pool: Arc<Pool>,
    pub(crate) device: Arc<Device>,
}

impl Queue {
    pub(crate) fn new(
        raw: wgpu::Queue,
        pool: Arc<Pool>,
        binder: Arc<Binder>,
        listener: Listener,
    ) -> Result<Self> {
        let device = pool.device.clone();
        let sanitizer = Sanitizer::new(&device, listener);
        let timeline = Timeline::new(device.clone(), raw, sanitizer.ledger.clone());
        let pending = Mutex::new(PendingBatches::new(device.uniform_alignment()));
        let receipts = Receipts::new(&device)?;
        Ok(Self { device, pool, binder, timeline, pending, sanitizer, receipts })
    }

    pub(crate) fn raw(&self) -> &wgpu::Queue {
        &self.timeline.queue
    }

    /// Whether all that was submitted is known to have finished.
    pub(super) fn is_idle(&self) -> bool {
        self.timeline.running.before_the_last(0).is_none_or(|fence| fence.reached.is_set())
    }

    /// Has `runs`, which fill a new buffer of `bytes` bytes, sent ahead of the next encoder.
    pub(crate) fn initialise(&self, runs: Vec<Run>, bytes: u64) -> Result<()> {
        let is_full = self.pending.lock().add_initial_write(runs, bytes);
        if is_full {
            self.flush()?;
            // So many writes hold much staging memory, so only one submission may be unfinished.
            self.timeline.hold_back(1);
            self.tidy();
        }
        Ok(())
    }

    /// Sends the initial writes, and all that is ahead of them.
    pub(crate) fn flush(&self) -> Result<()> {
        let serial = self.pending.lock().enqueue_initial_writes();
        self.send_up_to(serial)?;
        self.device.faults.check_alive()
    }

    /// Fails with an earlier fault, if `runs` are to be refused for the program to learn of it.
    #[inline]
    pub(crate) fn report_faults(&self, runs: &[Run]) -> Result<()> {
        let ledger = &self.sanitizer.ledger;
        if !ledger.is_active() {
            return Ok(());
        }
        self.timeline.retire();
        if !ledger.is_due(runs) {
            return Ok(());
        }
        // The work that is still running most likely has the same fault, and one error is to cover it.
        self.timeline.hold_back(0);
        ledger.notify();
        ledger.tell_submitter(runs)
    }

    /// Sends one encoder's batches. If this fails, none of them has run or the device is lost.
    pub(crate) fn submit(&self, batches: Vec<Batch>, status: &Arc<SubmissionStatus>) -> Result<()> {
        let precondition = self.precondition(&batches)?;
        let serials = self.pending.lock().enqueue_batches(batches, status, precondition);
        while let Err(stalled) = self.send_up_to(*serials.end()) {
            // The batches can be taken back until the first is sent. After that they must all go.
            let pending = self.pending.lock();
            if pending.has_any_up_to(*serials.start()) {
                status.fail(stalled);
                break;
            }
        }
        self.tidy();
        self.sanitizer.ledger.notify();
        status.check_not_failed()
    }

    /// Commands that name each resource of the later batches that the program can reach through
    /// wgpu. It may have destroyed or mapped one, which is all that can make a batch invalid. These
    /// commands go with the first batch, so that it fails then and nothing runs.
    fn precondition(&self, batches: &[Batch]) -> Result<Option<wgpu::CommandBuffer>> {
        let later = batches.iter().skip(1).flat_map(Batch::resources);
        let exposed: Vec<_> = later.filter(|memory| memory.is_exposed()).collect();
        if exposed.is_empty() {
            return Ok(None);
        }
        let name_each = || {
            let mut buffers = Vec::new();
            for memory in exposed {
                match memory.raw() {
                    Raw::Buffer(buffer) => {
                        buffers.push(wgpu::BufferTransition {
                            buffer,
                            state: wgpu::BufferUses::COPY_SRC,
                        });
                    }
                    Raw::Texture(texture) => drop(texture.create_view(&Default::default())),
                }
            }
            let mut encoder = self.device.raw.create_command_encoder(&Default::default());
            encoder.transition_resources(buffers.into_iter(), std::iter::empty());
            encoder.finish()
        };
        self.device.capture(|| batches[0].describe(), name_each).map(Some)
    }

    /// Returns when every batch up to this one has been sent or has failed.
    fn send_up_to(&self, serial: u64) -> Result<()> {
        loop {
            if self.pending.lock().has_any_up_to(serial) {
                self.timeline.hold_back(MOST_UNFINISHED - 1);
            }
            // Another thread may be sending the last of them, so even with none left this waits.
            let guard = self.timeline.lock()?;
            let oldest = self.pending.lock().take_oldest_up_to(serial);
            let Some(oldest) = oldest else { return Ok(()) };
            match oldest.item {
                Item::Batch { submission, precondition } => {
                    self.send(guard, submission, precondition)
                }
                Item::InitialWrites(batch) => self.send_initial_writes(guard, batch),
                Item::Fence(fence) => guard.insert_fence(&fence),
            }
            if oldest.serial == serial {
                return Ok(());
            }
        }
    }

    fn send_initial_writes(&self, guard: SubmitGuard<'_>, batch: Batch) {
        let status = Arc::<SubmissionStatus>::default();
        self.send(guard, Submission { batch, status: status.clone(), is_last: true }, None);
        // Buffers would show their earlier owners' bytes, so the context cannot go on.
        if let Err(error) = status.check_not_failed() {
            self.device.faults.lose(format!("new buffers could not be filled: {error}"));
        }
    }

    fn send(
        &self,
        guard: SubmitGuard<'_>,
        submission: Submission,
        precondition: Option<wgpu::CommandBuffer>,
    ) {
        // The batches after a failed one are dropped.
        if submission.status.check_not_failed().is_err() {
            return;
        }
        let batch = &submission.batch;
        let written = match &batch.staging {
            Some(Staging::Shared(staging)) => {
                self.write(staging.buffer(), batch.staged_bytes(), batch.staged())
            }
            Some(Staging::Filled(_)) | None => Ok(()),
        };
        match written {
            Err(error) => submission.status.fail(error),
            Ok(()) => guard.submit(submission, |batch| {
                let commands = self.lower(std::slice::from_ref(batch)).finish();
                precondition.into_iter().chain([commands]).collect()
            }),
        }
    }

    fn lower(&self, batches: &[Batch]) -> wgpu::CommandEncoder {
        lower(&self.device, self.binder.ring.buffer(), self.receipts.as_ref(), batches)
    }

    /// Has the first `size` bytes of `buffer` written ahead of the next submission, with each of
    /// `pieces` at its offset.
    pub(crate) fn write<'a>(
        &self,
        buffer: &wgpu::Buffer,
        size: usize,
        pieces: impl IntoIterator<Item = (usize, &'a [u8])>,
    ) -> Result<()> {
        let mut whole = vec![0; size];
        for (offset, bytes) in pieces {
            whole[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        self.device.capture(|| "an upload".into(), || self.raw().write_buffer(buffer, 0, &whole))
    }

    pub(super) fn finish(
        &self,
        batches: Vec<Batch>,
        external: Arc<ExternalSubmission>,
        status: &SubmissionStatus,
    ) -> Result<wgpu::CommandBuffer> {
        self.flush()?;
        self.tidy();
        self.sanitizer.ledger.notify();
        let what = batches[0].describe();
        let finish = || {
            let encoder = self.lower(&batches);
            external.attach(&encoder, batches);
            encoder.finish()
        };
        let commands = self.device.capture(|| what, finish)?;
        self.timeline.running.expect(external.clone());
        status.send(WaitTarget::External(external));
        Ok(commands)
    }

    /// Lets go of what finished submissions held. Does not block.
    pub(crate) fn tidy(&self) {
        self.timeline.retire();
        self.binder.forget_freed();
    }

    /// Notices what has finished, unless that might block. Says whether it has polled.
    pub(crate) fn try_poll(&self) -> bool {
        self.timeline.try_poll()
    }

    /// The end of all that has been submitted so far. Does not block.
    pub(crate) fn insert_fence(&self) -> WaitTarget {
        // Sending what is pending can block, so then the fence must wait in line behind it.
        if let Some(guard) = self.timeline.try_lock()
            && self.pending.lock().is_empty()
        {
            let fence = Arc::default();
            guard.insert_fence(&fence);
            return WaitTarget::Fence(fence);
        }
        self.pending.lock().enqueue_fence()
    }

    /// If the caller is a callback inside this thread's own submission, lets other threads go on.
    pub(crate) fn finish_interrupted_submit(&self) {
        self.timeline.finish_interrupted_submit();
    }

    /// Frees the memory that is idle, and that of the work that has been seen to finish.
    pub(crate) fn trim(&self) {
        self.timeline.retire();
        self.pool.trim();
        self.sanitizer.trim();
        self.binder.forget_freed();
    }

    /// Gives the device back all the memory that nothing needs, waiting for the GPU if it can.
    pub(super) fn reclaim(&self) -> Result<()> {
        self.flush()?;
        self.timeline.hold_back(0);
        self.trim();
        self.try_poll();
        Ok(())
    }
}

impl Drop for Queue {
    /// A program that never waits still hears of its last faults.
    fn drop(&mut self) {
        if self.sanitizer.ledger.is_active() && !std::thread::panicking() {
            self.timeline.hold_back(0);
            self.sanitizer.ledger.notify();
        }
    }
}

#[cfg(not(target_family = "wasm"))]
impl Queue {
    /// Has wgpu notice what has finished. This can block behind another thread's submission.
    pub(super) fn poll(&self) {
        self.timeline.poll();
    }

    /// Has all that ran before `target` noticed, so that its faults reach that target's downloads.
    pub(crate) fn catch_up_with(&self, target: &WaitTarget) {
        if matches!(target, WaitTarget::External(_)) && self.sanitizer.ledger.is_active() {
            self.timeline.catch_up();
        }
    }

    /// Blocks until `target` has been reached.
    pub(crate) fn wait_for(&self, target: &WaitTarget) -> Result<()> {
        match target {
            WaitTarget::Fence(fence) => self.timeline.wait(fence),
            WaitTarget::PendingFence { fence, serial } => {
                self.send_up_to(*serial)?;
                self.timeline.wait(fence);
            }
            WaitTarget::External(external) => {
                self.wait_for(&self.insert_fence())?;
                external.collect()?;
            }
        }
        Ok(())
    }
}

#[cfg(target_family = "wasm")]
impl Queue {
    /// Ends when `target` has been reached.
    pub(crate) async fn wait_for(&self, target: &WaitTarget) -> Result<()> {
        let on_the_queue = match target {
            WaitTarget::Fence(_) | WaitTarget::PendingFence { .. } => target.clone(),
            WaitTarget::External(_) => self.insert_fence(),
        };
        self.flush()?;
        std::future::poll_fn(|context| on_the_queue.signal().poll(context)).await;
        match target {
            WaitTarget::Fence(_) | WaitTarget::PendingFence { .. } => Ok(()),
            WaitTarget::External(external) => external.collect(),
        }
    }
}
