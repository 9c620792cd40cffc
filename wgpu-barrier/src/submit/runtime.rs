//! Everything that a context and its encoders share.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::bind_cache::BindCache;
use super::timestamps::Queries;
use super::{
    COMMANDS_A_SUBMISSION, Command, PASSES_A_SUBMISSION, Part, RING_BYTES, Recording, Timestamps,
};
use crate::bind::Pipelines;
use crate::device::{Counters, Faults, Memory, Pool, PoolOptions, Ticket, Timeline};
use crate::error::Result;

/// A thread that submits more than this without waiting is held back.
const MAX_IN_FLIGHT: usize = 16;
/// How much may wait in the prelude, in parts and in bytes, before it is submitted by itself.
const PRELUDE_PARTS: usize = 1024;
const PRELUDE_BYTES: u64 = 32 << 20;

pub(crate) struct Runtime {
    pub(crate) pool: Arc<Pool>,
    pub(crate) timeline: Timeline,
    pub(crate) counters: Counters,
    pub(super) pipelines: Pipelines,
    pub(super) bindings: Mutex<BindCache>,
    /// Uniforms are read from here. Each segment refills it first, in the queue's order.
    pub(super) ring: Arc<Memory>,
    pub(super) queries: Mutex<Option<Queries>>,
    /// What gives new buffers their first contents, and runs before any other command.
    prelude: Mutex<(Vec<Part>, u64)>,
    /// Keeps one encoder's submissions together.
    pub(super) turn: Mutex<()>,
}

/// Proof that it is the caller's turn to submit.
pub(super) type Turn<'a> = MutexGuard<'a, ()>;

impl Runtime {
    pub(crate) fn new(
        device: wgpu::Device,
        queue: wgpu::Queue,
        faults: Arc<Faults>,
        options: PoolOptions,
    ) -> Result<Arc<Self>> {
        let pool = Arc::new(Pool::new(device.clone(), faults.clone(), options));
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        Ok(Arc::new(Self {
            ring: pool.create_exact(RING_BYTES as u64, usage, false, &"uniform ring".into())?,
            pool,
            timeline: Timeline::new(device, queue, faults),
            counters: Counters::default(),
            pipelines: Pipelines::default(),
            bindings: Mutex::default(),
            queries: Mutex::default(),
            prelude: Mutex::default(),
            turn: Mutex::new(()),
        }))
    }

    #[inline]
    pub(crate) fn uniform_alignment(&self) -> usize {
        self.pool.limits.min_uniform_buffer_offset_alignment as usize
    }

    /// Queues the commands that give a new buffer of `bytes` bytes its contents.
    pub(crate) fn initialise(&self, recording: Recording, bytes: u64, at_once: bool) -> Result<()> {
        let full = {
            let (parts, total) = &mut *self.prelude.lock();
            parts.extend(recording.into_parts());
            *total += bytes;
            parts.len() >= PRELUDE_PARTS || *total >= PRELUDE_BYTES
        };
        if full || at_once {
            self.flush_prelude(&self.turn.lock())?;
            // Few at a time, as each may hold much staging memory.
            self.tidy(if full { 1 } else { MAX_IN_FLIGHT });
        }
        Ok(())
    }

    pub(super) fn flush_prelude(&self, turn: &Turn<'_>) -> Result<()> {
        let (parts, _) = std::mem::take(&mut *self.prelude.lock());
        if parts.is_empty() {
            return Ok(());
        }
        self.submit_group(turn, parts.clone(), &Arc::default(), None)
            .inspect_err(|_| drop(self.prelude.lock().0.splice(..0, parts)))
    }

    /// Submits `parts`. The last of the submissions that this takes has `ticket`.
    pub(crate) fn submit(
        &self,
        parts: Vec<Part>,
        ticket: &Arc<Ticket>,
        mut timestamps: Option<&mut Timestamps>,
    ) -> Result<()> {
        let turn = self.turn.lock();
        self.flush_prelude(&turn)?;
        let most = [PASSES_A_SUBMISSION, COMMANDS_A_SUBMISSION, 2 * RING_BYTES];
        let (mut group, mut load) = (Vec::new(), [0; 3]);
        for part in parts {
            let size =
                [part.segment.passes, part.segment.commands.len(), part.values().bytes.len()];
            load = std::array::from_fn(|it| load[it] + size[it]);
            if !group.is_empty() && load.iter().zip(&most).any(|(load, most)| load > most) {
                let earlier = ticket.add_earlier();
                self.submit_group(
                    &turn,
                    std::mem::take(&mut group),
                    &earlier,
                    timestamps.as_deref_mut(),
                )?;
                self.timeline.hold_back(MAX_IN_FLIGHT);
                load = size;
            }
            group.push(part);
        }
        self.submit_group(&turn, group, ticket, timestamps)?;
        drop(turn);
        self.tidy(MAX_IN_FLIGHT);
        Ok(())
    }

    fn submit_group(
        &self,
        _: &Turn<'_>,
        parts: Vec<Part>,
        ticket: &Arc<Ticket>,
        timestamps: Option<&mut Timestamps>,
    ) -> Result<()> {
        let staging = self.stage_values(&parts)?;
        let held = Arc::new((parts, staging));
        let (parts, staging) = &*held;
        let encode = || Some(self.lower(parts, staging.as_deref(), timestamps).finish());
        self.timeline.submit(ticket, Box::new(held.clone()), || describe(parts), encode)
    }

    /// A ticket that has its outcome when all that was submitted so far has run.
    pub(crate) fn mark(&self) -> Result<Arc<Ticket>> {
        let turn = self.turn.lock();
        self.flush_prelude(&turn)?;
        let ticket = Arc::default();
        self.timeline.mark(&ticket)?;
        Ok(ticket)
    }

    /// Waits until at most `in_flight` submissions are running, and lets go of the finished.
    pub(crate) fn tidy(&self, in_flight: usize) {
        self.timeline.hold_back(in_flight);
        self.timeline.retire();
        self.forget_freed();
    }

    /// Gives the device back all the memory that nothing needs.
    pub(crate) fn reclaim(&self) -> Result<()> {
        // A submission that is short of memory has the turn itself.
        if let Some(turn) = self.turn.try_lock() {
            self.flush_prelude(&turn)?;
        }
        self.tidy(0);
        self.pool.trim();
        self.forget_freed();
        self.timeline.poll();
        Ok(())
    }
}

/// Names a submission by its first passes.
pub(super) fn describe(parts: &[Part]) -> String {
    let commands = parts.iter().flat_map(|part| &part.segment.commands);
    let labels = commands.filter_map(|command| match command {
        Command::Pass { label, .. } => Some(&**label),
        _ => None,
    });
    match labels.take(4).collect::<Vec<_>>()[..] {
        [] => "a submission of transfers".into(),
        ref labels => format!("the submission that starts with `{}`", labels.join("`, `")),
    }
}
