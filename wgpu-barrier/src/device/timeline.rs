//! The queue, and the submissions on it that have not been seen to finish.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Faults, Promise, Stage, Ticket};
use crate::error::Result;

/// Whatever must outlive a submission.
pub(crate) type Held = Box<dyn wgpu::WasmNotSendSync>;

pub(super) struct Submission {
    pub(super) ticket: Arc<Ticket>,
    _held: Held,
}

/// The part of the timeline that the polling thread shares.
pub(super) struct InFlight {
    pub(super) device: wgpu::Device,
    pub(super) faults: Arc<Faults>,
    pub(super) submissions: Mutex<VecDeque<Submission>>,
}

impl InFlight {
    /// Lets go of what finished submissions held.
    pub(super) fn retire(&self) {
        let finished: Vec<_> = {
            let mut submissions = self.submissions.lock();
            let count = submissions.iter().take_while(|s| s.ticket.outcome.is_set()).count();
            submissions.drain(..count).collect()
        };
        drop(finished);
    }
}

pub(crate) struct Timeline {
    pub(crate) queue: wgpu::Queue,
    pub(super) in_flight: Arc<InFlight>,
    #[cfg(not(target_family = "wasm"))]
    pub(super) poller: super::poller::Poller,
}

impl Timeline {
    pub(crate) fn new(device: wgpu::Device, queue: wgpu::Queue, faults: Arc<Faults>) -> Self {
        Self {
            queue,
            in_flight: Arc::new(InFlight { device, faults, submissions: Mutex::default() }),
            #[cfg(not(target_family = "wasm"))]
            poller: Default::default(),
        }
    }

    pub(crate) fn retire(&self) {
        self.in_flight.retire();
    }

    /// Submits what `encode` makes, and keeps `held` until it has run.
    ///
    /// Callers take turns, so that submissions are listed in the queue's order.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn submit(
        &self,
        ticket: &Arc<Ticket>,
        held: Held,
        what: impl FnOnce() -> String,
        encode: impl FnOnce() -> Option<wgpu::CommandBuffer>,
    ) -> Result<()> {
        let InFlight { device, faults, .. } = &*self.in_flight;
        // Without an error to go with it, a refusal means a lost device.
        let index = faults
            .capture(device, what, || self.queue.submit(encode()))?
            .ok_or_else(|| faults.lose("the queue refused a submission"))?;
        self.watch(ticket, Some(index), held);
        Ok(())
    }

    #[cfg(not(target_family = "wasm"))]
    fn watch(&self, ticket: &Arc<Ticket>, index: Option<wgpu::SubmissionIndex>, held: Held) {
        let (promise, faults) =
            (Promise::new(&ticket.outcome, Ok(())), self.in_flight.faults.clone());
        self.enqueue(ticket, index, held);
        self.queue.on_submitted_work_done(move || promise.keep(faults.check_alive()));
    }

    /// Gives `ticket` its outcome when all that is on the queue has run, whoever submitted it.
    pub(crate) fn mark(&self, ticket: &Arc<Ticket>) -> Result<()> {
        // Behind running work a submission can block, and with it a wait that has a timeout.
        #[cfg(not(target_family = "wasm"))]
        if self.in_flight.oldest_unfinished().is_some() {
            self.watch(ticket, None, Box::new(()));
            return Ok(());
        }
        // Even an empty submission shows whether the device is still there.
        self.submit(ticket, Box::new(()), || "a wait".into(), || None)
    }

    /// Submits what `encode` makes, and keeps `held` until it has run.
    #[cfg(target_family = "wasm")]
    pub(crate) fn submit(
        &self,
        ticket: &Arc<Ticket>,
        held: Held,
        what: impl FnOnce() -> String,
        encode: impl FnOnce() -> Option<wgpu::CommandBuffer>,
    ) -> Result<()> {
        let in_flight = self.in_flight.clone();
        in_flight.faults.check_alive()?;
        let scopes = super::faults::Scopes::push(&in_flight.device);
        self.queue.submit(encode());
        let verdict = scopes.pop();
        let finished = Arc::new(super::Signal::default());
        let promise = Promise::new(&finished, ());
        self.queue.on_submitted_work_done(move || promise.keep(()));
        self.enqueue(ticket, None, held);

        let (outcome, what) = (ticket.outcome.clone(), what());
        wasm_bindgen_futures::spawn_local(async move {
            let fault = verdict.await.map(|error| Faults::translate(error, what));
            std::future::poll_fn(|context| finished.poll(context)).await;
            let result = fault.map_or(Ok(()), |fault| {
                // An earlier fault, such as a shader that did not compile, is the cause.
                let cause = in_flight.faults.take_late().err().unwrap_or(fault);
                in_flight.faults.report_late(cause.clone());
                Err(cause)
            });
            outcome.set(in_flight.faults.check_alive().and(result));
            in_flight.retire();
        });
        Ok(())
    }

    fn enqueue(&self, ticket: &Arc<Ticket>, index: Option<wgpu::SubmissionIndex>, held: Held) {
        *ticket.stage.lock() = Stage::Queued(index);
        let submission = Submission { ticket: ticket.clone(), _held: held };
        self.in_flight.submissions.lock().push_back(submission);
    }
}

/// A browser polls by itself, and cannot be waited for.
#[cfg(target_family = "wasm")]
impl Timeline {
    pub(crate) fn poll(&self) {}
    pub(crate) fn drive(&self, _: &Arc<Ticket>) {}
    pub(crate) fn hold_back(&self, _: usize) {}
}
