//! The batches that wait to be sent.
//!
//! The *initial writes*, which give new buffers their first contents, are gathered here and join the
//! line ahead of the next encoder. They hold all the memory that they need, so they can be sent even
//! when there is none left.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::batch::{Batch, Start};
use super::fence::Fence;
use super::timeline::Submission;
use super::{SubmissionStatus, WaitTarget};
use crate::record::Run;

/// The initial writes are sent once they fill this many buffers, or bytes.
const MOST_INITIAL_BUFFERS: usize = 256;
const MOST_INITIAL_BYTES: u64 = 32 << 20;

pub(super) struct PendingBatches {
    line: VecDeque<Waiting>,
    /// Items are numbered from 1 as they join the line.
    latest_serial: u64,
    initial_writes: Vec<Run>,
    initial_bytes: u64,
    uniform_alignment: usize,
}

pub(super) struct Waiting {
    pub(super) serial: u64,
    pub(super) item: Item,
}

pub(super) enum Item {
    /// A batch of an encoder's, and commands that must be valid for it to run.
    Batch {
        submission: Submission,
        precondition: Option<wgpu::CommandBuffer>,
    },
    InitialWrites(Batch),
    Fence(Arc<Fence>),
}

impl PendingBatches {
    pub(super) fn new(uniform_alignment: usize) -> Self {
        Self {
            line: VecDeque::new(),
            latest_serial: 0,
            initial_writes: Vec::new(),
            initial_bytes: 0,
            uniform_alignment,
        }
    }

    /// Adds the commands that fill a buffer of `bytes` bytes, and says whether to flush now.
    pub(super) fn add_initial_write(&mut self, runs: Vec<Run>, bytes: u64) -> bool {
        self.initial_writes.extend(runs);
        self.initial_bytes += bytes;
        self.initial_writes.len() >= MOST_INITIAL_BUFFERS
            || self.initial_bytes >= MOST_INITIAL_BYTES
    }

    pub(super) fn is_empty(&self) -> bool {
        self.line.is_empty() && self.initial_writes.is_empty()
    }

    /// Puts the initial writes in the line, and gives the serial of the line's end.
    pub(super) fn enqueue_initial_writes(&mut self) -> u64 {
        if !self.initial_writes.is_empty() {
            self.initial_bytes = 0;
            let runs = std::mem::take(&mut self.initial_writes);
            for batch in Batch::split(runs, self.uniform_alignment, Start::WhenFull) {
                self.push(Item::InitialWrites(batch));
            }
        }
        self.latest_serial
    }

    /// Puts an encoder's batches in the line, behind the initial writes, and gives their serials.
    pub(super) fn enqueue_batches(
        &mut self,
        batches: Vec<Batch>,
        status: &Arc<SubmissionStatus>,
        mut precondition: Option<wgpu::CommandBuffer>,
    ) -> RangeInclusive<u64> {
        let first = self.enqueue_initial_writes() + 1;
        let mut batches = batches.into_iter().peekable();
        while let Some(batch) = batches.next() {
            let submission =
                Submission { batch, status: status.clone(), is_last: batches.peek().is_none() };
            self.push(Item::Batch { submission, precondition: precondition.take() });
        }
        first..=self.latest_serial
    }

    /// Puts a fence in the line, behind the initial writes.
    pub(super) fn enqueue_fence(&mut self) -> WaitTarget {
        self.enqueue_initial_writes();
        let fence = Arc::<Fence>::default();
        self.push(Item::Fence(fence.clone()));
        WaitTarget::PendingFence { fence, serial: self.latest_serial }
    }

    fn push(&mut self, item: Item) {
        self.latest_serial += 1;
        self.line.push_back(Waiting { serial: self.latest_serial, item });
    }

    pub(super) fn has_any_up_to(&self, serial: u64) -> bool {
        self.line.front().is_some_and(|oldest| oldest.serial <= serial)
    }

    pub(super) fn take_oldest_up_to(&mut self, serial: u64) -> Option<Waiting> {
        self.line.pop_front_if(|oldest| oldest.serial <= serial)
    }
}
