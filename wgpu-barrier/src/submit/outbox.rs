//! The batches that wait to be sent.
//!
//! The *prelude* is the commands that give new buffers their first contents. It is gathered here,
//! and joins the line ahead of the next encoder. It holds all the memory that it needs, so it can be
//! sent even when there is none left.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::batch::Batch;
use super::fence::Fence;
use super::timeline::Submission;
use super::{Goal, Ticket};
use crate::record::Run;

/// The prelude is full when it holds this many buffers, or bytes.
const PRELUDE_BUFFERS: usize = 256;
const PRELUDE_BYTES: u64 = 32 << 20;

pub(super) struct Outbox {
    line: VecDeque<Waiting>,
    /// Items are numbered from 1 as they join the line.
    latest_serial: u64,
    prelude: Vec<Run>,
    prelude_bytes: u64,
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
    Prelude(Batch),
    Mark(Arc<Fence>),
}

impl Outbox {
    pub(super) fn new(uniform_alignment: usize) -> Self {
        Self {
            line: VecDeque::new(),
            latest_serial: 0,
            prelude: Vec::new(),
            prelude_bytes: 0,
            uniform_alignment,
        }
    }

    /// Adds the commands that fill a buffer of `bytes` bytes, and says whether the prelude is full.
    pub(super) fn extend_prelude(&mut self, runs: Vec<Run>, bytes: u64) -> bool {
        self.prelude.extend(runs);
        self.prelude_bytes += bytes;
        self.prelude.len() >= PRELUDE_BUFFERS || self.prelude_bytes >= PRELUDE_BYTES
    }

    pub(super) fn is_empty(&self) -> bool {
        self.line.is_empty() && self.prelude.is_empty()
    }

    /// Puts the prelude in the line, and gives the serial of the line's end.
    pub(super) fn add_prelude(&mut self) -> u64 {
        if !self.prelude.is_empty() {
            self.prelude_bytes = 0;
            for batch in Batch::split(std::mem::take(&mut self.prelude), self.uniform_alignment) {
                self.push(Item::Prelude(batch));
            }
        }
        self.latest_serial
    }

    /// Puts an encoder's batches in the line, behind the prelude, and gives their serials.
    pub(super) fn add_batches(
        &mut self,
        batches: Vec<Batch>,
        ticket: &Arc<Ticket>,
        mut precondition: Option<wgpu::CommandBuffer>,
    ) -> RangeInclusive<u64> {
        let first = self.add_prelude() + 1;
        let mut batches = batches.into_iter().peekable();
        while let Some(batch) = batches.next() {
            let submission =
                Submission { batch, ticket: ticket.clone(), is_last: batches.peek().is_none() };
            self.push(Item::Batch { submission, precondition: precondition.take() });
        }
        first..=self.latest_serial
    }

    /// Puts a fence in the line, behind the prelude.
    pub(super) fn add_mark(&mut self) -> Goal {
        self.add_prelude();
        let fence = Arc::<Fence>::default();
        self.push(Item::Mark(fence.clone()));
        Goal::Mark { fence, serial: self.latest_serial }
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
