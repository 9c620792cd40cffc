//! The fences on the queue, each with the batch that it keeps alive.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Submission;
use crate::device::Promise;
use crate::record::ReadbackBuffer;
use crate::submit::WaitTarget;
use crate::submit::batch::Batch;
use crate::submit::external::ExternalSubmission;
use crate::submit::fence::Fence;
use crate::submit::sanitize::Ledger;

/// Entries are in the queue's order.
pub(crate) struct Running {
    entries: Mutex<VecDeque<Entry>>,
    /// The command buffers that the program is to submit, in the order in which it was given them.
    external: Mutex<Vec<Arc<ExternalSubmission>>>,
    pub(super) ledger: Arc<Ledger>,
    /// This is held while finished batches are dropped, so that when any thread's `retire` returns,
    /// their memory is back in the pool.
    retiring: Mutex<Vec<Unplaced>>,
}

/// A batch that the program has submitted, and that has run. Nothing says where among ours it did, so
/// faults are followed through it after each of those.
struct Unplaced {
    batch: Batch,
    /// The last fence that it may have come after.
    latest: Option<Arc<Fence>>,
}

struct Entry {
    fence: Arc<Fence>,
    submission: Option<Submission>,
}

impl Running {
    pub(super) fn new(ledger: Arc<Ledger>) -> Self {
        Self {
            entries: Mutex::default(),
            external: Mutex::default(),
            ledger,
            retiring: Mutex::default(),
        }
    }

    pub(in crate::submit) fn expect(&self, external: Arc<ExternalSubmission>) {
        self.external.lock().push(external);
    }

    /// Lists a fence at the end of `queue`. If a submission was just made, the fence ends that one,
    /// and this maps its downloads.
    ///
    /// The fence is reached when every holder of `promise` has let go: the caller, and a callback for
    /// the queue and for each download. That wgpu drops a callback unrun makes no difference.
    pub(super) fn add(
        &self,
        queue: &wgpu::Queue,
        fence: &Arc<Fence>,
        promise: Arc<Promise<()>>,
        submission: Option<Submission>,
    ) {
        for staging in submission.iter().flat_map(|submission| submission.batch.buffers_to_map()) {
            let promise = promise.clone();
            let range = ReadbackBuffer::mapped_range(&staging);
            let memory = Arc::downgrade(&staging);
            staging.buffer().map_async(wgpu::MapMode::Read, range, move |mapped| {
                if let (Err(_), Some(memory)) = (mapped, memory.upgrade()) {
                    memory.mark_broken();
                }
                drop(promise);
            });
        }
        if let Some(receipt) =
            submission.as_ref().and_then(|submission| submission.batch.receipt_buffer())
        {
            let promise = promise.clone();
            receipt.map_async(wgpu::MapMode::Read, .., move |_| drop(promise));
        }
        queue.on_submitted_work_done(move || drop(promise));

        let status = submission.as_ref().filter(|submission| submission.is_last);
        let status = status.map(|submission| submission.status.clone());
        self.entries.lock().push_back(Entry { fence: fence.clone(), submission });
        if let Some(status) = status {
            status.send(WaitTarget::Fence(fence.clone()));
        }
    }

    /// Settles the batches that have run, and lets go of them.
    pub(super) fn retire(&self) {
        let unplaced = &mut *self.retiring.lock();
        // Another thread may be slow to run the callbacks of an earlier fence.
        let last_reached =
            self.entries.lock().iter().rposition(|entry| entry.fence.reached.is_set());
        let count = last_reached.map_or(0, |last| last + 1);
        let ran = |submission: &Submission| submission.status.check_not_failed().is_ok();
        let mut finished = (0..count)
            .filter_map(|_| self.entries.lock().pop_front()?.submission)
            .filter(ran)
            .map(|submission| submission.batch)
            .inspect(Batch::redeem_receipt)
            .peekable();
        let external = self.take_external(count > 0);
        let handed_over = external.iter().chain(unplaced.iter().map(|earlier| &earlier.batch));
        let handed_over = handed_over.map(|batch| batch.stamp).min().unwrap_or(u64::MAX);
        while let Some(earlier) = finished.next_if(|batch| batch.stamp < handed_over) {
            self.ledger.settle(&earlier);
        }
        for batch in external {
            batch.redeem_receipt();
            self.ledger.settle(&batch);
            unplaced.push(Unplaced { batch, latest: self.before_the_last(0) });
        }
        for _ in finished.filter(|batch| self.ledger.settle(batch)) {
            unplaced.iter().for_each(|external| self.ledger.follow(&external.batch));
        }
        let is_listed = |fence: &Arc<Fence>| {
            self.entries.lock().iter().any(|entry| Arc::ptr_eq(&entry.fence, fence))
        };
        unplaced.retain(|external| {
            self.ledger.is_active() && external.latest.as_ref().is_some_and(is_listed)
        });
    }

    /// `is_followed` says whether a batch of ours has finished, which may have read what they wrote.
    fn take_external(&self, is_followed: bool) -> Vec<Batch> {
        let may_look = is_followed && !cfg!(target_family = "wasm");
        let mut finished = Vec::new();
        self.external.lock().retain(|external| {
            if may_look && (self.ledger.is_active() || external.has_receipts()) {
                external.look();
            }
            external
                .take_finished()
                .map(|batches| finished.push((external.turn(), batches)))
                .is_none()
        });
        finished.sort_by_key(|&(turn, _)| turn);
        finished.into_iter().flat_map(|(_, batches)| batches).collect()
    }

    /// The fence that has `later` others after it.
    pub(in crate::submit) fn before_the_last(&self, later: usize) -> Option<Arc<Fence>> {
        self.entries.lock().iter().nth_back(later).map(|entry| entry.fence.clone())
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn fences(&self) -> Vec<Arc<Fence>> {
        self.entries.lock().iter().map(|entry| entry.fence.clone()).collect()
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn has_work_after(&self, fence: &Arc<Fence>) -> bool {
        let entries = self.entries.lock();
        let mut later = entries.iter().rev().take_while(|entry| !Arc::ptr_eq(&entry.fence, fence));
        later.any(|entry| entry.submission.is_some())
    }

    #[cfg(not(target_family = "wasm"))]
    pub(super) fn oldest_unreached(&self) -> Option<Arc<Fence>> {
        let entries = self.entries.lock();
        entries.iter().map(|entry| &entry.fence).find(|fence| !fence.reached.is_set()).cloned()
    }
}
