//! Cuts a list of runs into batches, and finds all the memory that they need before any is sent.

use std::sync::Arc;

use super::batch::{Batch, Staging};
use super::receipt::Receipt;
use super::{Allocator, Ticket, Timestamps};
use crate::device::Purpose;
use crate::error::Result;
use crate::record::{Recording, Run};

/// Sends `runs` to the GPU. If this fails, none of them has run or the device is lost.
pub(crate) fn submit(
    allocator: &Allocator,
    runs: Vec<Run>,
    timestamps: Option<Timestamps>,
    ticket: &Arc<Ticket>,
) -> Result<()> {
    let queue = &allocator.queue;
    let mut batches = Batch::split(runs, queue.device.uniform_alignment());
    match &mut batches[..] {
        [only] => stage_values(allocator, only)?,
        several => share_staging(allocator, several)?,
    }
    if let Some(mut timestamps) = timestamps {
        for batch in &mut batches {
            batch.timestamps = Some(timestamps.take(batch.dispatches()));
        }
    }
    queue.submit(batches, ticket)
}

/// One command buffer of all that was recorded, for the program to submit.
pub(crate) fn hand_over(
    allocator: &Allocator,
    recording: &mut Recording,
    ticket: &Ticket,
) -> Result<wgpu::CommandBuffer> {
    let queue = &allocator.queue;
    let landing = allocator.acquire(Purpose::Download, Receipt::BYTES as u64, &"receipt".into())?;
    let receipt = Receipt::record(recording, &landing);
    let mut batches = Batch::split(recording.take(), queue.device.uniform_alignment());
    for batch in &mut batches {
        stage_values(allocator, batch)?;
    }
    queue.hand_over(batches, receipt, ticket)
}

fn stage_values(allocator: &Allocator, batch: &mut Batch) -> Result<()> {
    if batch.value_bytes() > 0 {
        batch.staging =
            Some(Staging::Filled(allocator.stage(batch.value_bytes(), batch.values())?));
    }
    Ok(())
}

/// Gives the batches one staging buffer, so that a long list needs no more than a short one.
fn share_staging(allocator: &Allocator, batches: &mut [Batch]) -> Result<()> {
    let largest = batches.iter().map(Batch::value_bytes).max().unwrap_or(0);
    if largest > 0 {
        let staging = allocator.acquire(Purpose::Storage, largest as u64, &"upload".into())?;
        for batch in batches.iter_mut().filter(|batch| batch.value_bytes() > 0) {
            batch.staging = Some(Staging::Shared(staging.clone()));
        }
    }
    Ok(())
}
