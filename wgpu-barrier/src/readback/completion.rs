//! Waiting for the GPU, by blocking or by awaiting.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use crate::device::{Signal, Stage, Ticket, Timer};
use crate::error::{Error, Result};
use crate::submit::Runtime;

/// How long a callback that another thread has picked up may take to be run.
const CALLBACK_GRACE: Duration = Duration::from_millis(200);

/// The end of some work on the GPU, from [`Context::sync`](crate::Context::sync). Await it under
/// any executor, or, outside a browser, `wait` for it.
#[must_use = "nothing is waited for until this is awaited or `wait` is called"]
pub struct Completion {
    runtime: Arc<Runtime>,
    ticket: Result<Arc<Ticket>>,
    timeout: Option<Duration>,
    timer: Option<Timer>,
    /// The ticket that the polling thread was asked to finish.
    driven: Option<Arc<Ticket>>,
    grace: Option<Timer>,
}

impl Completion {
    pub(crate) fn new(runtime: &Arc<Runtime>, ticket: Result<Arc<Ticket>>) -> Self {
        Self {
            runtime: runtime.clone(),
            ticket,
            timeout: None,
            timer: None,
            driven: None,
            grace: None,
        }
    }

    /// Gives up with [`Error::Timeout`] when a wait has lasted this long. The work goes on.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Whether the work has ended, well or badly. Does not block.
    pub fn is_ready(&self) -> bool {
        let ended = || self.ticket().map_or(true, |ticket| ticket.outcome.is_set());
        if !ended() {
            self.runtime.timeline.poll();
        }
        ended() || self.runtime.pool.faults.check_alive().is_err()
    }

    /// Blocks until the work has ended.
    ///
    /// # Errors
    ///
    /// If the work failed, the device was lost or the timeout passed.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(self) -> Result<()> {
        self.block()
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn block(&self) -> Result<()> {
        let ticket = self.ticket()?;
        if !ticket.outcome.is_set() {
            let queued = self.queued(ticket)?;
            self.runtime.timeline.wait(&queued, self.timeout);
            queued.outcome.get().ok_or_else(|| self.timed_out())??;
        }
        self.conclude(ticket, ticket.outcome.wait(CALLBACK_GRACE))
    }

    fn ticket(&self) -> Result<&Arc<Ticket>> {
        self.ticket.as_ref().map(Ticket::current).map_err(Error::clone)
    }

    pub(super) fn has_failed(&self) -> bool {
        let outcome = self.ticket().and_then(|ticket| ticket.outcome.get().transpose());
        outcome.and(self.runtime.pool.faults.check_alive()).is_err()
    }

    /// A ticket on the queue that ends no sooner than `ticket`, if that has been submitted.
    fn queued(&self, ticket: &Arc<Ticket>) -> Result<Arc<Ticket>> {
        match ticket.stage() {
            Stage::Recording => Err(Error::NotSubmitted),
            Stage::HandedOver => self.runtime.mark(),
            Stage::Queued(_) => Ok(ticket.clone()),
        }
    }

    fn timed_out(&self) -> Error {
        Error::Timeout { after: self.timeout.unwrap_or_default() }
    }

    fn conclude(&self, ticket: &Ticket, outcome: Option<Result<()>>) -> Result<()> {
        self.runtime.tidy(usize::MAX);
        self.runtime.pool.faults.check_alive()?;
        let late = self.runtime.pool.faults.take_late();
        ticket.check_earlier().and(outcome.unwrap_or(Err(Error::NotSubmitted))).and(late)
    }

    /// Waits for `signal`, but not past the timeout.
    pub(super) fn poll_signal<T: Clone>(
        &mut self,
        signal: &Signal<T>,
        context: &Context<'_>,
    ) -> Poll<Result<T>> {
        if let Poll::Ready(value) = signal.poll(context) {
            return Poll::Ready(Ok(value));
        }
        let Some(timeout) = self.timeout else { return Poll::Pending };
        ready!(self.timer.get_or_insert_with(|| Timer::after(timeout)).poll(context));
        Poll::Ready(Err(self.timed_out()))
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let ticket = self.ticket()?.clone();
        if ticket.outcome.poll(context).is_pending() {
            let queued = match self.driven.clone() {
                Some(queued) => queued,
                None => {
                    let queued = self.queued(&ticket)?;
                    self.runtime.timeline.drive(&queued);
                    self.driven.insert(queued).clone()
                }
            };
            let ended = ready!(self.poll_signal(&queued.outcome, context))?;
            if !ticket.outcome.is_set() {
                ended?;
                ready!(
                    self.grace.get_or_insert_with(|| Timer::after(CALLBACK_GRACE)).poll(context)
                );
            }
        }
        Poll::Ready(self.conclude(&ticket, ticket.outcome.get()))
    }
}

impl std::fmt::Debug for Completion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Completion").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
