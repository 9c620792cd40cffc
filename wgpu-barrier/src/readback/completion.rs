//! Waiting for the GPU, by blocking or by awaiting.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_timer::Delay;
use parking_lot::Mutex;

use super::poller::{BackgroundWait, Poller};
use crate::error::{Error, Result};
use crate::submit::{SubmissionStatus, WaitTarget};

/// A browser's timers overflow beyond this, which is almost 25 days. A longer timeout never passes.
const LONGEST_TIMER: Duration = Duration::from_millis(i32::MAX as u64);

/// The end of some work on the GPU, from [`Context::sync`](crate::Context::sync). Await it under
/// any executor, or, outside a browser, `wait` for it.
#[must_use = "nothing is waited for until this is awaited or `wait` is called"]
pub struct Completion {
    poller: Arc<Poller>,
    status: Arc<SubmissionStatus>,
    /// Whether this is a `sync`, which fails for a fault in any submission.
    is_sync: bool,
    timeout: Option<Duration>,
    timer: Option<Delay>,
    /// The poller's wait on behalf of this, once there is one.
    background: Mutex<Option<BackgroundWait>>,
}

/// How far the work is, as far as can be told with no call to wgpu.
enum Progress {
    NotSubmitted,
    Running(WaitTarget),
    Ended,
}

impl Completion {
    pub(crate) fn new(poller: &Arc<Poller>, status: Arc<SubmissionStatus>) -> Self {
        Self {
            poller: poller.clone(),
            status,
            is_sync: false,
            timeout: None,
            timer: None,
            background: Mutex::default(),
        }
    }

    /// The end of all that has been submitted so far.
    pub(crate) fn sync(poller: &Arc<Poller>) -> Self {
        let status = SubmissionStatus::sent(poller.queue.insert_fence());
        Self { is_sync: true, ..Self::new(poller, status) }
    }

    /// Gives up with [`Error::Timeout`] when a wait has lasted this long. The work goes on.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Whether the work has ended, well or badly. Does not block.
    pub fn is_ready(&self) -> bool {
        let queue = &self.poller.queue;
        if let Progress::Running(target) = self.progress() {
            let has_polled = queue.try_poll();
            let needs_poller = match target {
                WaitTarget::Fence(_) => !has_polled,
                WaitTarget::PendingFence { .. } => true,
                // Only its owner knows whether there is anything to wait for.
                WaitTarget::External(_) => false,
            };
            if needs_poller && !target.is_reached() {
                self.wait_in_background(target);
            }
        }
        let has_ended = matches!(self.progress(), Progress::Ended);
        queue.tidy();
        has_ended || queue.device.faults.check_alive().is_err()
    }

    /// Blocks until the work has ended.
    ///
    /// # Errors
    ///
    /// If the work failed, the device was lost or the timeout passed.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<()> {
        self.block(Duration::ZERO)
    }

    /// `elapsed` is how much of the timeout other waits have used.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn block(&self, elapsed: Duration) -> Result<()> {
        let waited = match (self.progress(), self.timeout) {
            (Progress::NotSubmitted, _) => return Err(Error::NotSubmitted),
            (Progress::Ended, _) => Ok(()),
            (Progress::Running(target), None) => self.poller.queue.wait_for(&target),
            (Progress::Running(target), Some(timeout)) => {
                let ended = self.block_for(target, timeout.saturating_sub(elapsed));
                ended.ok_or(Error::Timeout { after: timeout })?
            }
        };
        self.conclude(waited)
    }

    /// The result of the wait, unless `patience` runs out first.
    #[cfg(not(target_family = "wasm"))]
    fn block_for(&self, target: WaitTarget, patience: Duration) -> Option<Result<()>> {
        let background = self.wait_in_background(target.clone());
        let ended = match &target {
            // The poller may be busy with later work, and reaches this fence on its way there.
            WaitTarget::Fence(_) | WaitTarget::PendingFence { .. } => {
                target.signal().wait(patience).map(Ok)
            }
            WaitTarget::External(_) => background.wait(patience),
        };
        // With little patience, the poller may not even have looked yet.
        ended.or_else(|| {
            self.poller.queue.try_poll();
            target.is_reached().then_some(Ok(()))
        })
    }

    fn progress(&self) -> Progress {
        self.poller.queue.finish_interrupted_submit();
        match self.status.wait_target() {
            Ok(None) => Progress::NotSubmitted,
            Ok(Some(target)) if !target.is_reached() => Progress::Running(target),
            Ok(Some(_)) | Err(_) => Progress::Ended,
        }
    }

    /// Has the poller wait for `target`, unless it is waiting already.
    fn wait_in_background(&self, target: WaitTarget) -> BackgroundWait {
        let running = self.background.lock().clone().filter(|wait| !wait.is_set());
        let wait = running.unwrap_or_else(|| self.poller.start(target));
        self.background.lock().insert(wait).clone()
    }

    /// The outcome of work that has ended. `waited` is the result of the wait itself.
    fn conclude(&self, waited: Result<()>) -> Result<()> {
        let queue = &self.poller.queue;
        #[cfg(not(target_family = "wasm"))]
        if let Ok(Some(target)) = self.status.wait_target() {
            queue.catch_up_with(&target);
        }
        queue.tidy();
        queue.device.confirm_alive()?;
        let late = queue.device.faults.take_late();
        queue.sanitizer.ledger.notify();
        self.status.check_not_failed().and(waited).and(late)?;
        if self.is_sync { queue.sanitizer.ledger.tell_all() } else { Ok(()) }
    }

    /// The error for bytes that are not mapped although their commands have run.
    pub(super) fn lose_device(&self) -> Error {
        self.poller.queue.device.faults.lose("a download could not be mapped")
    }

    /// Makes the timeout count from now, unless it is counting already.
    pub(super) fn start_timer(&mut self) {
        if let Some(timeout) = self.timeout.filter(|&timeout| timeout <= LONGEST_TIMER) {
            self.timer.get_or_insert_with(|| Delay::new(timeout));
        }
    }

    fn poll_timeout(&mut self, context: &mut Context<'_>) -> Poll<Error> {
        self.start_timer();
        let Some(timer) = &mut self.timer else { return Poll::Pending };
        ready!(Pin::new(timer).poll(context));
        Poll::Ready(Error::Timeout { after: self.timeout.unwrap_or_default() })
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let waited = match self.progress() {
            Progress::NotSubmitted => return Poll::Ready(Err(Error::NotSubmitted)),
            Progress::Ended => Poll::Ready(Ok(())),
            Progress::Running(target) if target.signal().poll(context).is_ready() => {
                Poll::Ready(Ok(()))
            }
            Progress::Running(target) => {
                let started = self.background.get_mut().clone();
                started.unwrap_or_else(|| self.wait_in_background(target)).poll(context)
            }
        };
        match waited {
            Poll::Ready(waited) => Poll::Ready(self.conclude(waited)),
            Poll::Pending => self.poll_timeout(context).map(Err),
        }
    }
}

impl std::fmt::Debug for Completion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Completion").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
