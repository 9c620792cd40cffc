//! The timeline outside a browser, where nothing finishes until someone polls the device.
//!
//! wgpu runs the program's callbacks inside any poll or submission. One may panic, take long or call
//! this library, and ours may be waiting behind it. So a wait never depends on a callback: when a
//! poll says that a submission has finished, its downloads are mapped and its fence is reached.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::Submission;
use super::running::Running;
use super::turn::{Guard, Turns};
use crate::device::{Device, Promise, Scopes};
use crate::error::{Error, Result};
use crate::submit::batch::Batch;
use crate::submit::fence::Fence;

/// A turn is stalled when it lasts through this many waits of [`STALL_STEP`] outside the driver.
const STALL_STEPS: u32 = 10;
const STALL_STEP: Duration = Duration::from_secs(1);
/// OpenGL keeps every other thread out of the device during a wait, so its waits are short.
const OPENGL_WAIT: Duration = Duration::from_millis(5);

pub(crate) struct Timeline {
    pub(crate) queue: wgpu::Queue,
    device: Arc<Device>,
    running: Running,
    turns: Turns,
}

/// The right to add the next thing to the queue.
pub(crate) struct Turn<'a> {
    timeline: &'a Timeline,
    guard: Guard<'a>,
}

impl Timeline {
    pub(crate) fn new(device: Arc<Device>, queue: wgpu::Queue) -> Self {
        Self { queue, device, running: Running::default(), turns: Turns::default() }
    }

    /// Waits for the turn. This fails only if a callback keeps another thread's from ending.
    pub(crate) fn turn(&self) -> Result<Turn<'_>> {
        self.end_interrupted_turn();
        let mut in_the_way = None;
        let mut steps = 0;
        while steps < STALL_STEPS {
            match self.turns.take(STALL_STEP) {
                Ok(guard) => return Ok(Turn { timeline: self, guard }),
                Err(number) if in_the_way.replace(number) == Some(number) => steps += 1,
                Err(_) => steps = 1,
            }
            // This blocks for as long as the holder is inside the driver, which is no stall.
            self.poll();
        }
        Err(Error::Stalled { after: STALL_STEPS * STALL_STEP })
    }

    pub(crate) fn try_turn(&self) -> Option<Turn<'_>> {
        self.end_interrupted_turn();
        let guard = self.turns.take(Duration::ZERO).ok()?;
        Some(Turn { timeline: self, guard })
    }

    /// If this thread is in a callback inside its own submission, completes that and ends its turn.
    pub(crate) fn end_interrupted_turn(&self) {
        if let Some((_guard, submission)) = self.turns.take_over() {
            self.list(None, Some(submission));
        }
    }

    fn list(
        &self,
        index: Option<wgpu::SubmissionIndex>,
        submission: Option<Submission>,
    ) -> Arc<Fence> {
        let fence = Arc::new(Fence { index, ..Fence::default() });
        let promise = Arc::new(Promise::new(&fence.reached, ()));
        // Only a lost device refuses to map, and every wait checks for that.
        let _ignored = Scopes::push(&self.device.raw);
        self.running.add(&self.queue, &fence, promise, submission);
        fence
    }

    pub(crate) fn retire(&self) {
        self.running.retire();
    }

    /// Blocks until at most `count` submissions are unfinished. It always polls, so that the
    /// callbacks that are due run now, and not in the turn that follows.
    pub(crate) fn hold_back(&self, count: usize) {
        self.end_interrupted_turn();
        match self.running.before_the_last(count) {
            Some(fence) if !fence.reached.is_set() => self.wait(&fence),
            _ => self.poll(),
        }
        self.retire();
    }

    /// Polls, unless a submission is underway. A driver may block that, and wgpu then blocks polls.
    pub(crate) fn glance(&self) {
        self.end_interrupted_turn();
        if self.turns.is_free() {
            self.poll();
        }
    }

    pub(crate) fn poll(&self) {
        self.poll_as(wgpu::PollType::Poll);
    }

    /// Blocks until `fence` is reached. The fences before it are reached in their order, since
    /// tasks may be waiting for them.
    pub(crate) fn wait(&self, fence: &Arc<Fence>) {
        while !fence.reached.is_set() {
            let oldest = self.running.oldest_unreached().unwrap_or_else(|| fence.clone());
            // With no index wgpu waits for later submissions too, which is seldom needed.
            if oldest.index.is_none() {
                self.poll();
            }
            let timeout = (self.device.backend == wgpu::Backend::Gl).then_some(OPENGL_WAIT);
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

impl Turn<'_> {
    /// Submits the commands that `lower` makes of a batch, and tells its ticket how that went.
    pub(crate) fn submit(
        self,
        submission: Submission,
        lower: impl FnOnce(&Batch) -> Vec<wgpu::CommandBuffer>,
    ) {
        let Timeline { device, queue, .. } = self.timeline;
        let batch = &submission.batch;
        let commands = match device.capture(|| batch.describe(), || lower(batch)) {
            Ok(commands) => commands,
            Err(error) => return submission.ticket.fail(error),
        };
        let scopes = Scopes::push(&device.raw);
        let submit = || catch_unwind(AssertUnwindSafe(|| queue.submit(commands)));
        let Some((submission, result)) = self.guard.lend(submission, submit) else { return };
        let verdict = pollster::block_on(scopes.pop(|| submission.batch.describe()));
        match result {
            // The commands are queued, so whatever the scopes caught came from a callback.
            Ok(Some(index)) => drop(self.timeline.list(Some(index), Some(submission))),
            // wgpu reports its own failures through the scopes, so a callback has panicked.
            Err(_) => drop(self.timeline.list(None, Some(submission))),
            Ok(None) => {
                let cause = device.confirm_alive().and(verdict).err();
                let lose = || device.faults.lose("the queue refused a submission");
                submission.ticket.fail(cause.unwrap_or_else(lose));
            }
        }
    }

    /// A fence behind all that is on the queue, whoever submitted it.
    pub(crate) fn mark(self) -> Arc<Fence> {
        self.timeline.list(None, None)
    }
}
