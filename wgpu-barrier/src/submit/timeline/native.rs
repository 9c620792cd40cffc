//! The timeline outside a browser, where nothing finishes until someone polls the device.
//!
//! wgpu runs the program's callbacks inside any poll or submission. One may panic, take long or call
//! this library, and ours may be waiting behind it. So a wait never depends on a callback: when a
//! poll says that a submission has finished, its downloads are mapped and its fence is reached.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Submission;
use super::lock::{Held, SubmitLock, Submitting, Taken};
use super::running::Running;
use crate::device::{Device, Promise, Scopes};
use crate::error::{Error, Result};
use crate::submit::batch::Batch;
use crate::submit::fence::Fence;
use crate::submit::sanitize::Ledger;

/// The lock is stalled when it is held through so many waits of [`STALL_STEP`] outside the driver.
const STALL_STEPS: u32 = 10;
const STALL_STEP: Duration = Duration::from_secs(1);
/// OpenGL keeps every other thread out of the device during a wait, so its waits are short.
const OPENGL_WAIT: Duration = Duration::from_millis(5);
/// A thread that has slept takes up to 0.15 ms to wake and be fast again. So where a discrete GPU would be
/// idle meanwhile, a wait polls for this long before it sleeps.
const SPIN: Duration = Duration::from_millis(2);

pub(crate) struct Timeline {
    pub(crate) queue: wgpu::Queue,
    device: Arc<Device>,
    pub(in crate::submit) running: Running,
    lock: SubmitLock,
}

/// The right to add the next thing to the queue.
pub(crate) struct SubmitGuard<'a> {
    timeline: &'a Timeline,
    held: Held<'a>,
}

impl Timeline {
    pub(crate) fn new(device: Arc<Device>, queue: wgpu::Queue, ledger: Arc<Ledger>) -> Self {
        Self { queue, device, running: Running::new(ledger), lock: SubmitLock::default() }
    }

    /// Waits for the submit lock. This fails only if a callback keeps its holder from releasing it.
    pub(crate) fn lock(&self) -> Result<SubmitGuard<'_>> {
        self.finish_interrupted_submit();
        let mut suspect = None;
        let mut steps = 0;
        while steps < STALL_STEPS {
            let in_wgpu = match self.lock.take(STALL_STEP) {
                Ok(held) => return Ok(SubmitGuard { timeline: self, held }),
                Err(Taken { in_wgpu }) => in_wgpu,
            };
            steps = if in_wgpu.is_some() && in_wgpu == suspect { steps + 1 } else { 0 };
            suspect = in_wgpu;
            // This blocks for as long as the holder is inside the driver, which is no stall.
            self.poll();
        }
        Err(Error::Stalled { after: STALL_STEPS * STALL_STEP })
    }

    /// The lock, if it is free and using it will not block behind another context's submission.
    pub(crate) fn try_lock(&self) -> Option<SubmitGuard<'_>> {
        self.finish_interrupted_submit();
        let held = self.lock.take(Duration::ZERO).ok()?;
        (!Submitting::on(&self.device.raw)).then_some(SubmitGuard { timeline: self, held })
    }

    /// If this thread is in a callback inside its own submission, completes that and unlocks.
    pub(crate) fn finish_interrupted_submit(&self) {
        if let Some((_held, submission)) = self.lock.take_over() {
            self.list(&Arc::default(), Some(submission));
        }
    }

    fn list(&self, fence: &Arc<Fence>, submission: Option<Submission>) {
        let promise = Arc::new(Promise::new(&fence.reached, ()));
        // Only a lost device refuses to map, and every wait checks for that.
        let _ignored = Scopes::push(&self.device.raw);
        self.running.add(&self.queue, fence, promise, submission);
    }

    pub(crate) fn retire(&self) {
        self.running.retire();
    }

    /// Blocks until at most `count` submissions are unfinished. It always polls, so that the
    /// callbacks that are due run now, and not under the submit lock.
    pub(crate) fn hold_back(&self, count: usize) {
        self.finish_interrupted_submit();
        match self.running.before_the_last(count) {
            Some(fence) if !fence.reached.is_set() => self.wait(&fence),
            _ => self.poll(),
        }
        self.retire();
    }

    /// Polls, unless a submission is underway. A driver may block that, and wgpu then blocks polls.
    /// Says whether it has polled.
    pub(crate) fn try_poll(&self) -> bool {
        self.finish_interrupted_submit();
        let is_quiet = self.lock.is_free() && !Submitting::on(&self.device.raw);
        if is_quiet {
            self.poll();
        }
        is_quiet
    }

    pub(crate) fn poll(&self) {
        self.poll_as(wgpu::PollType::Poll);
    }

    /// Asks wgpu which fences have been reached, since another thread may be slow to run their callbacks.
    pub(crate) fn catch_up(&self) {
        for fence in self.running.fences().iter().filter(|fence| fence.index.is_some()) {
            let submission_index = fence.index.clone();
            if self
                .poll_as(wgpu::PollType::Wait { submission_index, timeout: Some(Duration::ZERO) })
            {
                fence.reached.set(());
            }
        }
    }

    /// Blocks until `fence` is reached. The fences before it are reached in their order, since
    /// tasks may be waiting for them.
    pub(crate) fn wait(&self, fence: &Arc<Fence>) {
        let mut spinning_since = None;
        while !fence.reached.is_set() {
            let oldest = self.running.oldest_unreached().unwrap_or_else(|| fence.clone());
            // Without an index, wgpu can only wait for everything, later work included. The fence's
            // callback is usually due by now, which spares that.
            if oldest.index.is_none() {
                self.poll();
            }
            let mut timeout = (self.device.backend == wgpu::Backend::Gl).then_some(OPENGL_WAIT);
            if self.device.is_discrete
                && !self.running.has_work_after(&oldest)
                && spinning_since.get_or_insert_with(Instant::now).elapsed() < SPIN
            {
                timeout = Some(Duration::ZERO);
                std::thread::yield_now();
            }
            let wait = wgpu::PollType::Wait { submission_index: oldest.index.clone(), timeout };
            if !oldest.reached.is_set() && !fence.reached.is_set() && self.poll_as(wait) {
                oldest.reached.set(());
            }
        }
    }

    /// Whether the work has finished or never will. If not, it is worth polling again.
    fn poll_as(&self, how: wgpu::PollType) -> bool {
        match catch_unwind(AssertUnwindSafe(|| self.device.raw.poll(how))) {
            Ok(Ok(_)) => true,
            Ok(Err(wgpu::PollError::Timeout)) => false,
            Ok(Err(error)) => {
                self.device.faults.lose(error.to_string());
                true
            }
            // Either wgpu has found the driver gone, or a callback has panicked. The panic hook has
            // reported that, and it has nothing to do with the caller.
            Err(_) => self.device.confirm_alive().is_err(),
        }
    }
}

impl SubmitGuard<'_> {
    /// Submits the commands that `lower` makes of a batch, and sets its status.
    pub(crate) fn submit(
        self,
        submission: Submission,
        lower: impl FnOnce(&Batch) -> Vec<wgpu::CommandBuffer>,
    ) {
        let Timeline { device, queue, .. } = self.timeline;
        let batch = &submission.batch;
        let commands = match device.capture(|| batch.describe(), || lower(batch)) {
            Ok(commands) => commands,
            Err(error) => return submission.status.fail(error),
        };
        let scopes = Scopes::push(&device.raw);
        let submit = || {
            let _submitting = Submitting::begin(&device.raw);
            catch_unwind(AssertUnwindSafe(|| queue.submit(commands)))
        };
        let Some((submission, result)) = self.held.lend(submission, submit) else { return };
        let caught = pollster::block_on(scopes.pop(|| submission.batch.describe()));
        #[cfg(wgpu_30)]
        let result = result.map(|index| (!is_refusal(&caught)).then_some(index));
        let index = match result {
            // The commands are queued, so whatever the scopes caught came from a callback.
            Ok(Some(index)) => Some(index),
            // wgpu reports its own failures through the scopes, so a callback has panicked.
            Err(_) => None,
            Ok(None) => {
                let cause = device.confirm_alive().and(caught).err();
                let lose = || device.faults.lose("the queue refused a submission");
                return submission.status.fail(cause.unwrap_or_else(lose));
            }
        };
        self.timeline.list(&Arc::new(Fence { index, ..Fence::default() }), Some(submission));
    }

    /// Puts `fence` behind all that is on the queue, whoever submitted it.
    pub(crate) fn insert_fence(self, fence: &Arc<Fence>) {
        self.timeline.list(fence, None);
    }
}

/// Whether an error is the queue's own, and not a callback's. wgpu 30 gives an index either way.
#[cfg(wgpu_30)]
fn is_refusal(caught: &crate::Result<()>) -> bool {
    match caught {
        Ok(()) => false,
        Err(crate::Error::Validation { message, .. }) => message.contains("In Queue::submit"),
        Err(_) => true,
    }
}
