//! Sends batches to the GPU in order, from any number of threads.
//!
//! Batches wait in the *outbox*, those of one encoder side by side. A thread that has added some
//! sends the oldest, whoever's it is, again and again until its own are gone. It has the timeline's
//! turn for one batch at a time, and waits for the GPU only between turns. So one encoder's batches
//! are never parted, and yet nobody waits for a thread that is itself waiting.

use std::sync::Arc;

use parking_lot::Mutex;

use super::batch::{Batch, Staging};
use super::lower::lower;
use super::outbox::{Item, Outbox};
use super::receipt::Receipt;
use super::timeline::{Submission, Timeline, Turn};
use super::{Goal, Ticket};
use crate::bind::Binder;
use crate::device::{Device, Pool, Raw};
use crate::error::Result;
use crate::record::Run;

/// A thread that would have more submissions unfinished than this is held back.
const MOST_UNFINISHED: usize = 16;

pub(crate) struct Queue {
    binder: Arc<Binder>,
    timeline: Timeline,
    outbox: Mutex<Outbox>,
    pool: Arc<Pool>,
    pub(crate) device: Arc<Device>,
}

impl Queue {
    pub(crate) fn new(raw: wgpu::Queue, pool: Arc<Pool>, binder: Arc<Binder>) -> Self {
        let device = pool.device.clone();
        let timeline = Timeline::new(device.clone(), raw);
        let outbox = Mutex::new(Outbox::new(device.uniform_alignment()));
        Self { device, pool, binder, timeline, outbox }
    }

    pub(crate) fn raw(&self) -> &wgpu::Queue {
        &self.timeline.queue
    }

    /// Adds to the prelude the commands that fill a new buffer of `bytes` bytes.
    pub(crate) fn initialise(&self, runs: Vec<Run>, bytes: u64) -> Result<()> {
        let is_full = self.outbox.lock().extend_prelude(runs, bytes);
        if is_full {
            self.flush()?;
            // Each full prelude holds much staging memory, so only one may be unfinished.
            self.timeline.hold_back(1);
            self.tidy();
        }
        Ok(())
    }

    /// Sends the prelude, and all that is ahead of it.
    pub(crate) fn flush(&self) -> Result<()> {
        let serial = self.outbox.lock().add_prelude();
        self.send_up_to(serial)?;
        self.device.faults.check_alive()
    }

    /// Sends one encoder's batches. If this fails, none of them has run or the device is lost.
    pub(super) fn submit(&self, batches: Vec<Batch>, ticket: &Arc<Ticket>) -> Result<()> {
        let precondition = self.precondition(&batches)?;
        let serials = self.outbox.lock().add_batches(batches, ticket, precondition);
        while let Err(stalled) = self.send_up_to(*serials.end()) {
            // The batches can be taken back until the first is sent. After that they must all go.
            let outbox = self.outbox.lock();
            if outbox.has_any_up_to(*serials.start()) {
                ticket.fail(stalled);
                break;
            }
        }
        self.tidy();
        ticket.goal().map(drop)
    }

    /// Commands that name each resource of the later batches that the program can reach through
    /// wgpu. It may have destroyed or mapped one, which is all that can make a batch invalid. These
    /// commands go with the first batch, so that it fails then and nothing runs.
    fn precondition(&self, batches: &[Batch]) -> Result<Option<wgpu::CommandBuffer>> {
        let later = batches.iter().skip(1).flat_map(Batch::resources);
        let exposed: Vec<_> = later.filter(|memory| memory.is_exposed()).collect();
        if exposed.is_empty() {
            return Ok(None);
        }
        let name_each = || {
            let mut buffers = Vec::new();
            for memory in exposed {
                match memory.raw() {
                    Raw::Buffer(buffer) => {
                        buffers.push(wgpu::BufferTransition {
                            buffer,
                            state: wgpu::BufferUses::COPY_SRC,
                        });
                    }
                    Raw::Texture(texture) => drop(texture.create_view(&Default::default())),
                }
            }
            let mut encoder = self.device.raw.create_command_encoder(&Default::default());
            encoder.transition_resources(buffers.into_iter(), std::iter::empty());
            encoder.finish()
        };
        self.device.capture(|| batches[0].describe(), name_each).map(Some)
    }

    /// Returns when every batch up to this one has been sent or has failed.
    fn send_up_to(&self, serial: u64) -> Result<()> {
        loop {
            if self.outbox.lock().has_any_up_to(serial) {
                self.timeline.hold_back(MOST_UNFINISHED - 1);
            }
            // Another thread may be sending the last of them, so even with none left this waits.
            let turn = self.timeline.turn()?;
            let oldest = self.outbox.lock().take_oldest_up_to(serial);
            let Some(oldest) = oldest else { return Ok(()) };
            match oldest.item {
                Item::Batch { submission, precondition } => {
                    self.send(turn, submission, precondition)
                }
                Item::Prelude(batch) => self.send_prelude(turn, batch),
                Item::Mark(fence) => turn.mark(&fence),
            }
            if oldest.serial == serial {
                return Ok(());
            }
        }
    }

    fn send_prelude(&self, turn: Turn<'_>, batch: Batch) {
        let ticket = Arc::<Ticket>::default();
        self.send(turn, Submission { batch, ticket: ticket.clone(), is_last: true }, None);
        // Buffers would show their earlier owners' bytes, so the context cannot go on.
        if let Err(error) = ticket.goal() {
            self.device.faults.lose(format!("new buffers could not be filled: {error}"));
        }
    }

    fn send(
        &self,
        turn: Turn<'_>,
        submission: Submission,
        precondition: Option<wgpu::CommandBuffer>,
    ) {
        // The batches after a failed one are dropped.
        if submission.ticket.goal().is_err() {
            return;
        }
        let batch = &submission.batch;
        let written = match &batch.staging {
            Some(Staging::Shared(staging)) => {
                self.write(staging.buffer(), batch.value_bytes(), batch.values())
            }
            Some(Staging::Filled(_)) | None => Ok(()),
        };
        match written {
            Err(error) => submission.ticket.fail(error),
            Ok(()) => turn.submit(submission, |batch| {
                let commands = self.lower(std::slice::from_ref(batch)).finish();
                precondition.into_iter().chain([commands]).collect()
            }),
        }
    }

    fn lower(&self, batches: &[Batch]) -> wgpu::CommandEncoder {
        lower(&self.device, self.binder.ring.buffer(), batches)
    }

    /// Has the first `size` bytes of `buffer` written ahead of the next submission, with each of
    /// `pieces` at its offset.
    pub(crate) fn write<'a>(
        &self,
        buffer: &wgpu::Buffer,
        size: usize,
        pieces: impl IntoIterator<Item = (usize, &'a [u8])>,
    ) -> Result<()> {
        let mut whole = vec![0; size];
        for (offset, bytes) in pieces {
            whole[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        self.device.capture(|| "an upload".into(), || self.raw().write_buffer(buffer, 0, &whole))
    }

    pub(super) fn hand_over(
        &self,
        batches: Vec<Batch>,
        receipt: Arc<Receipt>,
        ticket: &Ticket,
    ) -> Result<wgpu::CommandBuffer> {
        self.flush()?;
        self.tidy();
        let what = batches[0].describe();
        let finish = || {
            let encoder = self.lower(&batches);
            receipt.attach(&encoder, batches);
            encoder.finish()
        };
        let commands = self.device.capture(|| what, finish)?;
        ticket.send(Goal::HandedOver(receipt));
        Ok(commands)
    }

    /// Lets go of what finished submissions held. Does not block.
    pub(crate) fn tidy(&self) {
        self.timeline.retire();
        self.binder.forget_freed();
    }

    /// Notices what has finished, unless that might block. Says whether it has looked.
    pub(crate) fn glance(&self) -> bool {
        self.timeline.glance()
    }

    /// The end of all that has been submitted so far. Does not block.
    pub(crate) fn mark(&self) -> Goal {
        // Sending the prelude can block, so then the fence must wait in the line behind it.
        if let Some(turn) = self.timeline.try_turn()
            && self.outbox.lock().is_empty()
        {
            let fence = Arc::default();
            turn.mark(&fence);
            return Goal::Fence(fence);
        }
        self.outbox.lock().add_mark()
    }

    /// If the caller is a callback inside this thread's own submission, lets other threads go on.
    pub(crate) fn end_interrupted_turn(&self) {
        self.timeline.end_interrupted_turn();
    }

    /// Frees the memory that is idle, and that of the work that has been seen to finish.
    pub(crate) fn trim(&self) {
        self.timeline.retire();
        self.pool.trim();
        self.binder.forget_freed();
    }

    /// Gives the device back all the memory that nothing needs, waiting for the GPU if it can.
    pub(super) fn reclaim(&self) -> Result<()> {
        self.flush()?;
        self.timeline.hold_back(0);
        self.trim();
        self.glance();
        Ok(())
    }
}

#[cfg(not(target_family = "wasm"))]
impl Queue {
    /// Has wgpu notice what has finished. This can block behind another thread's submission.
    pub(super) fn poll(&self) {
        self.timeline.poll();
    }

    /// Blocks until `goal` has been reached.
    pub(crate) fn wait_for(&self, goal: &Goal) -> Result<()> {
        match goal {
            Goal::Fence(fence) => self.timeline.wait(fence),
            Goal::Mark { fence, serial } => {
                self.send_up_to(*serial)?;
                self.timeline.wait(fence);
            }
            Goal::HandedOver(receipt) => {
                self.wait_for(&self.mark())?;
                receipt.collect()?;
            }
        }
        Ok(())
    }
}

#[cfg(target_family = "wasm")]
impl Queue {
    /// Ends when `goal` has been reached.
    pub(crate) async fn wait_for(&self, goal: &Goal) -> Result<()> {
        let on_the_queue = match goal {
            Goal::Fence(_) | Goal::Mark { .. } => goal.clone(),
            Goal::HandedOver(_) => self.mark(),
        };
        self.flush()?;
        std::future::poll_fn(|context| on_the_queue.signal().poll(context)).await;
        match goal {
            Goal::Fence(_) | Goal::Mark { .. } => Ok(()),
            Goal::HandedOver(receipt) => receipt.collect(),
        }
    }
}
