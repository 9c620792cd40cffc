//! The batches that wait to be sent.
//!
//! The *prelude* is the commands that give new buffers their first contents. It is gathered here,
//! and joins the line ahead of the next encoder. It holds all the memory that it needs, so it can be
//! sent even when there is none left.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Ticket;
use super::batch::Batch;
use super::timeline::Submission;
use crate::record::Run;

/// The prelude is full when it holds this many buffers, or bytes.
const PRELUDE_BUFFERS: usize = 256;
const PRELUDE_BYTES: u64 = 32 << 20;

pub(super) struct Outbox {
    line: VecDeque<Waiting>,
    /// Batches are numbered from 1 as they join the line.
    latest_serial: u64,
    prelude: Vec<Run>,
    prelude_bytes: u64,
    uniform_alignment: usize,
}

pub(super) struct Waiting {
    pub(super) serial: u64,
    pub(super) submission: Submission,
    /// Commands that must be valid for the batch to run.
    pub(super) precondition: Option<wgpu::CommandBuffer>,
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

    pub(super) fn has_prelude(&self) -> bool {
        !self.prelude.is_empty()
    }

    /// Puts the prelude in the line, and gives the serial of the line's end.
    pub(super) fn add_prelude(&mut self) -> u64 {
        if self.has_prelude() {
            let batches = Batch::split(std::mem::take(&mut self.prelude), self.uniform_alignment);
            self.prelude_bytes = 0;
            self.push(batches, &Arc::default(), None);
        }
        self.latest_serial
    }

    /// Puts an encoder's batches in the line, behind the prelude, and gives their serials.
    pub(super) fn add(
        &mut self,
        batches: Vec<Batch>,
        ticket: &Arc<Ticket>,
        precondition: Option<wgpu::CommandBuffer>,
    ) -> RangeInclusive<u64> {
        let first = self.add_prelude() + 1;
        self.push(batches, ticket, precondition);
        first..=self.latest_serial
    }

    fn push(
        &mut self,
        batches: Vec<Batch>,
        ticket: &Arc<Ticket>,
        mut precondition: Option<wgpu::CommandBuffer>,
    ) {
        let last = self.latest_serial + batches.len() as u64;
        for (batch, serial) in batches.into_iter().zip(self.latest_serial + 1..) {
            let submission = Submission { batch, ticket: ticket.clone(), is_last: serial == last };
            self.line.push_back(Waiting { serial, submission, precondition: precondition.take() });
        }
        self.latest_serial = last;
    }

    pub(super) fn has_any_up_to(&self, serial: u64) -> bool {
        self.line.front().is_some_and(|oldest| oldest.serial <= serial)
    }

    pub(super) fn take_oldest_up_to(&mut self, serial: u64) -> Option<Waiting> {
        self.line.pop_front_if(|oldest| oldest.serial <= serial)
    }
}
