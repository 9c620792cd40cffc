//! Natively, nothing finishes until someone polls the device. This is who.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::timeline::InFlight;
use super::{Stage, Ticket, Timeline};

/// A thread that sleeps on the device for the sake of futures. The first of them starts it.
#[derive(Default)]
pub(super) struct Poller(OnceLock<Option<Worker>>);

struct Worker {
    awaited: mpsc::Sender<Arc<Ticket>>,
    thread: JoinHandle<()>,
}

impl Timeline {
    /// Notices what has finished, without blocking.
    pub(crate) fn poll(&self) {
        self.in_flight.poll(wgpu::PollType::Poll);
        self.retire();
    }

    /// Blocks until a queued ticket has an outcome, or `timeout` has passed.
    pub(crate) fn wait(&self, ticket: &Ticket, timeout: Option<Duration>) {
        self.in_flight.wait(ticket, timeout);
    }

    /// Sees to it that a queued ticket gets its outcome, without blocking.
    pub(crate) fn drive(&self, ticket: &Arc<Ticket>) {
        let worker = self.poller.0.get_or_init(|| Worker::spawn(self.in_flight.clone()));
        if worker.as_ref().is_none_or(|worker| worker.awaited.send(ticket.clone()).is_err()) {
            // With no thread to be had, blocking is better than never resolving.
            self.wait(ticket, None);
        }
    }

    /// Blocks until at most `count` submissions are unfinished.
    pub(crate) fn hold_back(&self, count: usize) {
        let ticket = {
            let submissions = self.in_flight.submissions.lock();
            submissions.iter().rev().nth(count).map(|submission| submission.ticket.clone())
        };
        if let Some(ticket) = ticket {
            self.wait(&ticket, None);
        }
        self.retire();
    }
}

impl InFlight {
    /// Whether the wait ended for a reason other than its timeout.
    fn poll(&self, how: wgpu::PollType) -> bool {
        // wgpu panics here when the driver is lost.
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(how))) {
            Ok(Ok(_)) => {}
            Ok(Err(wgpu::PollError::Timeout)) => return false,
            Ok(Err(error)) => drop(self.faults.lose(error.to_string())),
            Err(_) => drop(self.faults.lose("the driver failed while being polled")),
        }
        true
    }

    fn wait(&self, ticket: &Ticket, timeout: Option<Duration>) {
        let Stage::Queued(submission_index) = ticket.stage() else { return };
        let started = Instant::now();
        // With no index wgpu waits for later submissions too, which is seldom needed.
        if submission_index.is_none()
            && let Some(previous) = self.before(ticket)
        {
            self.wait(&previous, timeout);
        }
        let timeout = timeout.map(|timeout| timeout.saturating_sub(started.elapsed()));
        if !ticket.outcome.is_set()
            && !self.poll(wgpu::PollType::Wait { submission_index, timeout })
        {
            return;
        }
        // Their callbacks may be in another thread's hands, or wait on a later submission.
        let finished: Vec<_> = {
            let submissions = self.submissions.lock();
            let last = submissions.iter().position(|s| std::ptr::eq(&*s.ticket, ticket));
            submissions
                .iter()
                .take(last.map_or(0, |last| last + 1))
                .map(|s| s.ticket.clone())
                .collect()
        };
        for ticket in finished.iter().map(Arc::as_ref).chain([ticket]) {
            ticket.outcome.set(self.faults.check_alive());
        }
    }

    /// The last submission before `ticket` that has an index.
    fn before(&self, ticket: &Ticket) -> Option<Arc<Ticket>> {
        let submissions = self.submissions.lock();
        let mut from_ours = submissions
            .iter()
            .rev()
            .map(|s| &s.ticket)
            .skip_while(|it| !std::ptr::eq(&***it, ticket));
        from_ours.find(|it| matches!(it.stage(), Stage::Queued(Some(_)))).cloned()
    }

    pub(super) fn oldest_unfinished(&self) -> Option<Arc<Ticket>> {
        let submissions = self.submissions.lock();
        submissions.iter().map(|s| &s.ticket).find(|ticket| !ticket.outcome.is_set()).cloned()
    }
}

impl Worker {
    fn spawn(in_flight: Arc<InFlight>) -> Option<Self> {
        let (awaited, tickets) = mpsc::channel::<Arc<Ticket>>();
        let run = move || {
            for ticket in tickets {
                // Oldest first, so that a task that awaits an earlier one is not kept waiting.
                while !ticket.outcome.is_set() {
                    in_flight.wait(in_flight.oldest_unfinished().as_ref().unwrap_or(&ticket), None);
                }
            }
        };
        let thread = thread::Builder::new().name("wgpu-barrier poller".into()).spawn(run).ok()?;
        Some(Self { awaited, thread })
    }
}

impl Drop for Poller {
    /// A thread that is still inside the driver when the process exits can crash it.
    fn drop(&mut self) {
        if let Some(Some(Worker { awaited, thread })) = self.0.take() {
            drop(awaited);
            if thread.thread().id() != thread::current().id() {
                let _ = thread.join();
            }
        }
    }
}
