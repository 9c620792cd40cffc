//! The timeline in a browser, which has one thread, runs callbacks only between tasks, and reports
//! a fault after the call that caused it has returned.

use std::future::poll_fn;
use std::sync::Arc;

use super::Submission;
use super::running::Running;
use crate::device::{Device, Promise, Scopes};
use crate::error::Result;
use crate::submit::batch::Batch;
use crate::submit::fence::Fence;
use crate::submit::sanitize::Ledger;

pub(crate) struct Timeline {
    pub(crate) queue: wgpu::Queue,
    device: Arc<Device>,
    pub(in crate::submit) running: Arc<Running>,
}

/// The right to add the next thing to the queue, which nobody else can be waiting for.
pub(crate) struct SubmitGuard<'a> {
    timeline: &'a Timeline,
}

impl Timeline {
    pub(crate) fn new(device: Arc<Device>, queue: wgpu::Queue, ledger: Arc<Ledger>) -> Self {
        Self { queue, device, running: Arc::new(Running::new(ledger)) }
    }

    pub(crate) fn lock(&self) -> Result<SubmitGuard<'_>> {
        Ok(SubmitGuard { timeline: self })
    }

    pub(crate) fn try_lock(&self) -> Option<SubmitGuard<'_>> {
        self.lock().ok()
    }

    pub(crate) fn retire(&self) {
        self.running.retire();
    }

    pub(crate) fn hold_back(&self, _count: usize) {}

    pub(crate) fn try_poll(&self) -> bool {
        true
    }

    pub(crate) fn finish_interrupted_submit(&self) {}

    /// Lists a fence that is reached only after `report` has ended and the fence before it is
    /// reached. So whoever waits for it sees every fault of the work before it.
    fn list(
        &self,
        fence: &Arc<Fence>,
        submission: Option<Submission>,
        report: impl Future<Output = ()> + 'static,
    ) {
        let previous = self.running.before_the_last(0);
        let promise = Arc::new(Promise::new(&fence.reached, ()));
        self.running.add(&self.queue, fence, promise.clone(), submission);
        let running = self.running.clone();
        let reached = fence.reached.clone();
        wasm_bindgen_futures::spawn_local(async move {
            report.await;
            if let Some(previous) = previous {
                poll_fn(|context| previous.reached.poll(context)).await;
            }
            drop(promise);
            poll_fn(|context| reached.poll(context)).await;
            running.retire();
            running.ledger.notify();
        });
    }
}

impl SubmitGuard<'_> {
    /// Puts `fence` behind all that is on the queue, whoever submitted it.
    pub(crate) fn insert_fence(self, fence: &Arc<Fence>) {
        self.timeline.list(fence, None, async {});
    }

    /// Submits the commands that `lower` makes of a batch, and sets its status.
    pub(crate) fn submit(
        self,
        submission: Submission,
        lower: impl FnOnce(&Batch) -> Vec<wgpu::CommandBuffer>,
    ) {
        let Timeline { device, queue, .. } = self.timeline;
        let status = submission.status.clone();
        if let Err(lost) = device.faults.check_alive() {
            return status.fail(lost);
        }
        let what = submission.batch.describe();
        let scopes = Scopes::push(&device.raw);
        queue.submit(lower(&submission.batch));
        let caught = scopes.pop(|| what);
        let faults = device.faults.clone();
        let report = async move {
            if let Err(error) = caught.await {
                status.fail(faults.report_late(error));
            }
        };
        // Mapping fails if the submission did, and that is the cause to report.
        let _ignored = Scopes::push(&device.raw);
        self.timeline.list(&Arc::default(), Some(submission), report);
    }
}
