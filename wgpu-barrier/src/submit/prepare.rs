//! Cuts a list of runs into batches, and finds all the memory that they need before any is sent.

use super::batch::{Batch, Staging, Start};
use super::external::ExternalSubmission;
use super::sanitize::Checks;
use super::{Allocator, SubmissionStatus};
use crate::device::{Purpose, unique_id};
use crate::error::Result;
use crate::record::{Recording, Run};

/// Batches of `runs` that are ready for the queue.
pub(crate) fn prepare(allocator: &Allocator, runs: Vec<Run>) -> Result<Vec<Batch>> {
    let mut batches = split(allocator, runs, false)?;
    match &mut batches[..] {
        [only] => stage_values(allocator, only)?,
        several => share_staging(allocator, several)?,
    }
    Ok(batches)
}

/// One command buffer of all that was recorded, for the program to submit.
pub(crate) fn finish(
    allocator: &Allocator,
    recording: &mut Recording,
    status: &SubmissionStatus,
) -> Result<wgpu::CommandBuffer> {
    let queue = &allocator.queue;
    let runs = recording.take();
    queue.report_faults(&runs)?;
    recording.append(runs);
    let size = ExternalSubmission::MARKER_BYTES as u64;
    let marker = allocator.acquire(Purpose::Download, size, &"submission marker".into())?;
    let external = ExternalSubmission::record(recording, &marker);
    let mut batches = split(allocator, recording.take(), true)?;
    for batch in &mut batches {
        stage_values(allocator, batch)?;
    }
    queue.finish(batches, external, status)
}

fn split(allocator: &Allocator, runs: Vec<Run>, is_external: bool) -> Result<Vec<Batch>> {
    let queue = &allocator.queue;
    let start = if !is_external && queue.is_idle() { Start::Early } else { Start::WhenFull };
    let mut batches = Batch::split(runs, queue.device.uniform_alignment(), start);
    let stamp = unique_id();
    for batch in &mut batches {
        batch.stamp = stamp;
        let runs = batch.runs.iter().map(|placed| &placed.run);
        if runs.clone().any(|run| !run.segment.checked.is_empty()) {
            batch.checks = Checks::new(queue, runs, is_external)?;
            batch.thread = Some(std::thread::current().id());
        }
    }
    Ok(batches)
}

fn stage_values(allocator: &Allocator, batch: &mut Batch) -> Result<()> {
    if batch.staged_bytes() > 0 {
        batch.staging =
            Some(Staging::Filled(allocator.stage(batch.staged_bytes(), batch.staged())?));
    }
    Ok(())
}

/// Gives the batches one staging buffer, so that a long list needs no more than a short one.
fn share_staging(allocator: &Allocator, batches: &mut [Batch]) -> Result<()> {
    let largest = batches.iter().map(Batch::staged_bytes).max().unwrap_or(0);
    if largest > 0 {
        let staging = allocator.acquire(Purpose::Storage, largest as u64, &"upload".into())?;
        for batch in batches.iter_mut().filter(|batch| batch.staged_bytes() > 0) {
            batch.staging = Some(Staging::Shared(staging.clone()));
        }
    }
    Ok(())
}
