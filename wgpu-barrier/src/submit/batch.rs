//! The runs that make one submission.

use std::sync::Arc;
use std::thread::ThreadId;

use parking_lot::Mutex;

use super::receipt::Receipt;
use super::sanitize::{Checks, Position};
use crate::device::Memory;
use crate::record::{Command, Load, ReadbackBuffer, Run};
use crate::sanitizer::Check;

/// An idle GPU gets so many passes of a longer list first, and runs them while the rest is lowered.
const PASSES_TO_START: usize = 32;

/// When the GPU gets the first part of a long list.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    Early,
    WhenFull,
}

/// Runs whose values fit in the ring together, or one run that is larger and does not use it.
///
/// The values of each run have one offset, which holds both in the staging buffer and in the ring.
#[derive(Default)]
pub(crate) struct Batch {
    pub(super) runs: Vec<PlacedRun>,
    load: Load,
    /// The buffer from which the values are copied, unless there are none.
    pub(super) staging: Option<Staging>,
    pub(super) timestamps: Option<Timestamps>,
    pub(super) checks: Checks,
    /// There is one from when it is lowered, on a device that needs them.
    pub(super) receipt: Mutex<Option<Receipt>>,
    /// When it was submitted, and by whom if it has checks.
    pub(super) stamp: u64,
    pub(super) thread: Option<ThreadId>,
}

pub(super) struct PlacedRun {
    pub(super) run: Run,
    pub(super) offset: usize,
}

pub(super) enum Staging {
    /// It holds the values already.
    Filled(Arc<Memory>),
    /// Several batches share it, and each writes its values there just before it is submitted.
    Shared(Arc<Memory>),
}

/// The queries that time each dispatch. Every set but the last is as large as a set can be.
#[derive(Clone)]
pub(crate) struct Timestamps {
    sets: Arc<[wgpu::QuerySet]>,
    /// How many dispatches have had their pair of queries.
    timed: usize,
}

impl Batch {
    /// Cuts a list of runs into at least one batch.
    pub(super) fn split(runs: Vec<Run>, alignment: usize, start: Start) -> Vec<Self> {
        let mut batches = Vec::new();
        let mut batch = Self::default();
        let passes: usize = runs.iter().map(|run| run.load().passes).sum();
        let starts_early = start == Start::Early && passes > 3 * PASSES_TO_START;
        for run in runs {
            let load = batch.load_with(&run, alignment);
            let has_its_start = starts_early && batches.is_empty() && load.passes > PASSES_TO_START;
            if !batch.runs.is_empty() && (has_its_start || !load.fits()) {
                batches.push(std::mem::take(&mut batch));
            }
            batch.load = batch.load_with(&run, alignment);
            let offset = batch.load.bytes - run.values().bytes.len();
            batch.runs.push(PlacedRun { run, offset });
        }
        batches.push(batch);
        batches
    }

    fn load_with(&self, run: &Run, alignment: usize) -> Load {
        let added = run.load();
        let padding = match added.bytes {
            0 => 0,
            _ => self.load.bytes.next_multiple_of(alignment) - self.load.bytes,
        };
        self.load.plus(Load { bytes: padding + added.bytes, ..added })
    }

    pub(super) fn value_bytes(&self) -> usize {
        self.load.bytes
    }

    /// The values are staged, and behind them the headers of the checks.
    pub(super) fn staged_bytes(&self) -> usize {
        self.value_bytes() + size_of_val(&self.checks.headers[..])
    }

    /// Each piece of that, with its offset.
    pub(super) fn staged(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let values = self.runs.iter().map(|placed| (placed.offset, &placed.run.values().bytes[..]));
        values.chain([(self.value_bytes(), bytemuck::cast_slice(&self.checks.headers))])
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = (Position, &Command)> {
        self.runs.iter().enumerate().flat_map(|(run, placed)| {
            placed
                .run
                .segment
                .commands
                .iter()
                .enumerate()
                .map(move |(at, command)| ((run, at), command))
        })
    }

    /// The label of the pass that a dispatch is in.
    pub(super) fn pass_at(&self, (run, at): Position) -> &str {
        self.runs[run].run.segment.commands[..at].iter().rev().find_map(label).unwrap_or_default()
    }

    /// What a dispatch checks as it runs.
    pub(crate) fn checks_at(&self, position: Position) -> &[Check] {
        let dispatches = &self.checks.dispatches;
        let found = dispatches.binary_search_by_key(&position, |dispatch| dispatch.position);
        found
            .ok()
            .and_then(|found| dispatches[found].program.info.as_ref())
            .map_or(&[], |info| &info.checks)
    }

    /// Takes the next of the queries for its dispatches.
    pub(crate) fn time(&mut self, timestamps: &mut Timestamps) {
        self.timestamps = Some(timestamps.clone());
        timestamps.timed +=
            self.runs.iter().map(|placed| placed.run.segment.dispatches).sum::<usize>();
    }

    pub(super) fn uses_ring(&self) -> bool {
        self.runs.iter().any(|placed| placed.run.segment.uses_ring)
    }

    pub(super) fn resources(&self) -> impl Iterator<Item = &Arc<Memory>> {
        self.runs.iter().flat_map(|placed| &placed.run.segment.held)
    }

    pub(super) fn readback_buffers(&self) -> impl Iterator<Item = &Arc<ReadbackBuffer>> {
        self.runs.iter().flat_map(|placed| &placed.run.segment.readback_buffers)
    }

    /// The buffers to map once the batch has been submitted.
    pub(super) fn buffers_to_map(&self) -> impl Iterator<Item = Arc<Memory>> {
        self.readback_buffers()
            .filter_map(|buffer| buffer.staging())
            .chain(self.checks.readback().cloned())
    }

    /// That of its receipt, which is to be mapped too.
    pub(super) fn receipt_buffer(&self) -> Option<wgpu::Buffer> {
        self.receipt.lock().as_ref().map(|receipt| receipt.readback.clone())
    }

    /// Checks that all of it has run, once wgpu says so.
    pub(super) fn redeem_receipt(&self) {
        let receipt = self.receipt.lock().take();
        receipt.into_iter().for_each(|receipt| receipt.redeem(|| self.describe()));
    }

    /// The label of each pass.
    pub(super) fn labels(&self) -> impl Iterator<Item = &str> {
        self.commands().filter_map(|(_, command)| label(command))
    }

    /// Names the submission by its first passes.
    pub(super) fn describe(&self) -> String {
        match self.labels().take(4).collect::<Vec<_>>()[..] {
            [] => "a submission of transfers".into(),
            ref labels => format!("the submission that starts with `{}`", labels.join("`, `")),
        }
    }
}

fn label(command: &Command) -> Option<&str> {
    match command {
        Command::Pass { label, .. } => Some(label),
        _ => None,
    }
}

impl Drop for Batch {
    /// A batch is kept until it has run, so this is when its downloads have arrived.
    fn drop(&mut self) {
        let is_awaited = |buffer: &&Arc<ReadbackBuffer>| Arc::strong_count(buffer) > 1;
        self.readback_buffers().filter(is_awaited).for_each(|buffer| buffer.move_to_heap());
    }
}

impl Staging {
    pub(super) fn buffer(&self) -> &wgpu::Buffer {
        let (Self::Filled(memory) | Self::Shared(memory)) = self;
        memory.buffer()
    }
}

impl Timestamps {
    pub(crate) const QUERIES_IN_A_SET: usize = wgpu::QUERY_SET_MAX_QUERIES as usize;

    pub(crate) fn new(sets: Arc<[wgpu::QuerySet]>) -> Self {
        Self { sets, timed: 0 }
    }

    /// The queries for the dispatch at `position` among those that this was taken for.
    pub(super) fn writes(&self, position: usize) -> wgpu::ComputePassTimestampWrites<'_> {
        let query = 2 * (self.timed + position);
        let index = (query % Self::QUERIES_IN_A_SET) as u32;
        wgpu::ComputePassTimestampWrites {
            query_set: &self.sets[query / Self::QUERIES_IN_A_SET],
            beginning_of_pass_write_index: Some(index),
            end_of_pass_write_index: Some(index + 1),
        }
    }
}
