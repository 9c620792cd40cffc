//! Finds memory, waiting for the GPU to give some back if it must, and puts host bytes in it.

use std::sync::Arc;

use super::batch::{Batch, Staging};
use super::receipt::Receipt;
use super::{Queue, Ticket, Timestamps};
use crate::device::{Label, Memory, Pool, Purpose, WORD};
use crate::error::{Error, Result};
use crate::record::{Recording, Run};
use crate::resource::Region;

/// A larger upload goes in pieces, so that their staging memory can be reused.
const UPLOAD_PIECE_BYTES: usize = 16 << 20;

pub(crate) struct Allocator {
    pool: Arc<Pool>,
    queue: Arc<Queue>,
}

impl Allocator {
    pub(crate) fn new(pool: Arc<Pool>, queue: Arc<Queue>) -> Self {
        Self { pool, queue }
    }

    /// Runs `create`. If memory has run out, gives back all that can be and runs it once more.
    pub(crate) fn allocate(
        &self,
        create: impl Fn(&Arc<Pool>) -> Result<Arc<Memory>>,
    ) -> Result<Arc<Memory>> {
        // Bind groups may be keeping freed memory from the device.
        self.queue.tidy();
        match create(&self.pool) {
            Err(Error::OutOfMemory { .. }) => {
                self.queue.reclaim()?;
                create(&self.pool)
            }
            result => result,
        }
    }

    /// A pooled buffer of at least `len` bytes, which may hold an earlier owner's.
    pub(crate) fn acquire(&self, purpose: Purpose, len: u64, label: &Label) -> Result<Arc<Memory>> {
        let device = &self.pool.device;
        device.faults.check_alive()?;
        let reused = self.pool.reuse(purpose, len, label).or_else(|| {
            self.queue.glance();
            self.queue.tidy();
            self.pool.reuse(purpose, len, label)
        });
        let Some(memory) = reused else {
            return self.allocate(|pool| pool.create(purpose, len, label));
        };
        if purpose == Purpose::Download {
            device.capture(|| "a download".into(), || memory.buffer().unmap())?;
        }
        Ok(memory)
    }

    /// Stages `data`, which is as long as `to`, and records the copies that take it there.
    pub(crate) fn upload(
        &self,
        recording: &mut Recording,
        to: Region<'_>,
        data: &[u8],
    ) -> Result<()> {
        let stage = |piece: &[u8]| {
            let size = piece.len().next_multiple_of(WORD as usize);
            let padding = &[0; WORD as usize][..size - piece.len()];
            self.stage(size, [(0, piece), (piece.len(), padding)])
        };
        let pieces = data.chunks(UPLOAD_PIECE_BYTES).map(stage).collect::<Result<Vec<_>>>()?;
        for (staging, offset) in pieces.iter().zip((0..).step_by(UPLOAD_PIECE_BYTES)) {
            recording.copy(Region::whole(staging), to.bytes(offset, staging.len));
        }
        Ok(())
    }

    /// Submits `runs`, with all the memory that they need in hand before the first is sent.
    pub(crate) fn submit(
        &self,
        runs: Vec<Run>,
        mut timestamps: Option<Timestamps>,
        ticket: &Arc<Ticket>,
    ) -> Result<()> {
        let mut batches = Batch::split(runs, self.pool.device.uniform_alignment());
        match &mut batches[..] {
            [only] => self.stage_values(only)?,
            several => self.share_staging(several)?,
        }
        if let Some(timestamps) = &mut timestamps {
            for batch in &mut batches {
                batch.timestamps = Some(timestamps.take(batch.dispatches()));
            }
        }
        self.queue.submit(batches, ticket)
    }

    /// One command buffer of all that was recorded, for the program to submit.
    pub(crate) fn hand_over(
        &self,
        recording: &mut Recording,
        ticket: &Ticket,
    ) -> Result<wgpu::CommandBuffer> {
        let landing = self.acquire(Purpose::Download, Receipt::BYTES as u64, &"receipt".into())?;
        let receipt = Receipt::record(recording, landing);
        let mut batches = Batch::split(recording.take(), self.pool.device.uniform_alignment());
        batches.iter_mut().try_for_each(|batch| self.stage_values(batch))?;
        self.queue.hand_over(batches, receipt, ticket)
    }

    fn stage_values(&self, batch: &mut Batch) -> Result<()> {
        if batch.value_bytes() > 0 {
            batch.staging = Some(Staging::Filled(self.stage(batch.value_bytes(), batch.values())?));
        }
        Ok(())
    }

    /// Gives the batches one staging buffer, so that a long list needs no more than a short one.
    fn share_staging(&self, batches: &mut [Batch]) -> Result<()> {
        let largest = batches.iter().map(Batch::value_bytes).max().unwrap_or(0);
        if largest > 0 {
            let staging = self.acquire(Purpose::Storage, largest as u64, &"upload".into())?;
            for batch in batches.iter_mut().filter(|batch| batch.value_bytes() > 0) {
                batch.staging = Some(Staging::Shared(staging.clone()));
            }
        }
        Ok(())
    }

    /// A buffer of `size` bytes to copy from, with each of `pieces` at its offset.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn stage<'a>(
        &self,
        size: usize,
        pieces: impl IntoIterator<Item = (usize, &'a [u8])>,
    ) -> Result<Arc<Memory>> {
        let device = &self.pool.device;
        let what = || "an upload".into();
        let staging = self.acquire(Purpose::Upload, size as u64, &"upload".into())?;
        let buffer = staging.buffer();
        if staging.is_recycled() {
            // The GPU is done with it, so any poll maps it.
            device.capture(what, || buffer.map_async(wgpu::MapMode::Write, .., drop))?;
            self.queue.poll();
        }
        let write = || {
            let mut view = buffer.get_mapped_range_mut(..size as u64)?;
            for (offset, bytes) in pieces {
                view.slice(offset..offset + bytes.len()).copy_from_slice(bytes);
            }
            drop(view);
            buffer.unmap();
            Ok(())
        };
        let lose = |error: wgpu::MapRangeError| device.faults.lose(error.to_string());
        device.capture(what, write)?.map_err(lose)?;
        Ok(staging)
    }

    /// A buffer of `size` bytes to copy from, with each of `pieces` at its offset.
    ///
    /// wgpu's writes to mapped memory throw if the wasm heap happens to grow during one, so the
    /// queue writes. That jumps ahead of recorded commands, but none of those names this buffer.
    #[cfg(target_family = "wasm")]
    pub(crate) fn stage<'a>(
        &self,
        size: usize,
        pieces: impl IntoIterator<Item = (usize, &'a [u8])>,
    ) -> Result<Arc<Memory>> {
        let staging = self.acquire(Purpose::Storage, size as u64, &"upload".into())?;
        self.queue.write(staging.buffer(), size, pieces)?;
        Ok(staging)
    }
}
