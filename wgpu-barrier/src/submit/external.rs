//! Learns the fate of a command buffer that another part of the program submits.
//!
//! Its last command writes a nonce to a readback buffer, the *marker*. wgpu maps that when the
//! commands are submitted, even if the submission fails. So a marker that is not mapped has not
//! been submitted, and one that is mapped shows by its contents whether the commands ran.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::batch::Batch;
use crate::device::{Memory, Signal, unique_id};
use crate::error::{Error, Result};
use crate::record::{ReadbackBuffer, Recording};
use crate::resource::Region;

pub(crate) struct ExternalSubmission {
    /// The batches own it, so that a download that is never read does not keep it.
    marker: Weak<Memory>,
    nonce: [u8; Self::MARKER_BYTES],
    /// They stay until they are retired, or are known not to run.
    batches: Mutex<Vec<Batch>>,
    /// When wgpu said that the commands had been submitted, which it does in their order.
    turn: OnceLock<u64>,
    outcome: OnceLock<Result<()>>,
    /// This is set after `outcome`.
    pub(super) settled: Signal<()>,
}

/// Settles the outcome when wgpu has no callback of the commands left. It drops those with the command
/// buffer if that is never submitted.
struct Outstanding {
    submission: Arc<ExternalSubmission>,
}

impl ExternalSubmission {
    pub(super) const MARKER_BYTES: usize = size_of::<u64>();

    /// Records the writing of a new nonce to `marker`.
    pub(super) fn record(recording: &mut Recording, marker: &Arc<Memory>) -> Arc<Self> {
        let nonce = unique_id().to_le_bytes();
        recording.upload(Region::whole(marker), &nonce);
        let marker = Arc::downgrade(marker);
        Arc::new(Self {
            marker,
            nonce,
            batches: Mutex::default(),
            turn: OnceLock::new(),
            outcome: OnceLock::new(),
            settled: Signal::default(),
        })
    }

    /// Has `encoder`, which holds `batches`, map their downloads and the marker on submission.
    pub(super) fn attach(self: &Arc<Self>, encoder: &wgpu::CommandEncoder, batches: Vec<Batch>) {
        // The marker comes last, so that once it is mapped the downloads are too.
        let downloads = batches.iter().flat_map(Batch::buffers_to_map);
        let buffers: Vec<_> = downloads.chain(self.marker.upgrade()).collect();
        for receipt in batches.iter().filter_map(Batch::receipt_buffer) {
            encoder.map_buffer_on_submit(&receipt, wgpu::MapMode::Read, .., drop);
        }
        *self.batches.lock() = batches;
        let outstanding = Arc::new(Outstanding { submission: self.clone() });
        for staging in buffers {
            let outstanding = outstanding.clone();
            let on_mapped = move |_| {
                outstanding.submission.turn.get_or_init(unique_id);
            };
            let range = ReadbackBuffer::mapped_range(&staging);
            encoder.map_buffer_on_submit(staging.buffer(), wgpu::MapMode::Read, range, on_mapped);
        }
    }

    pub(super) fn has_receipts(&self) -> bool {
        self.batches.lock().iter().any(|batch| batch.receipt.lock().is_some())
    }

    pub(super) fn turn(&self) -> u64 {
        self.turn.get().copied().unwrap_or(u64::MAX)
    }

    pub(super) fn failure(&self) -> Option<Error> {
        self.outcome.get()?.clone().err()
    }

    /// Settles the outcome if the commands were submitted. All that is on the queue must have run.
    ///
    /// This looks for itself, because another thread may be slow to run the callbacks.
    pub(super) fn collect(&self) -> Result<()> {
        self.look();
        self.outcome.get().cloned().ok_or(Error::NotSubmitted).inspect(|_| self.settled.set(()))?
    }

    /// Learns the outcome from the marker, if that is mapped.
    pub(super) fn look(&self) {
        if self.outcome.get().is_none()
            && let Some(outcome) = self.read()
        {
            self.outcome.get_or_init(|| outcome);
        }
    }

    /// The batches that have run, once the outcome is known.
    pub(super) fn take_finished(&self) -> Option<Vec<Batch>> {
        let has_run = self.outcome.get()?.is_ok();
        let batches = std::mem::take(&mut *self.batches.lock());
        Some(if has_run { batches } else { Vec::new() })
    }

    /// Whether the commands ran, if the marker is mapped.
    fn read(&self) -> Option<Result<()>> {
        let marker = self.marker.upgrade()?;
        let range = ReadbackBuffer::mapped_range(&marker);
        let written = marker.buffer().get_mapped_range(range).ok()?;
        Some(if *written == self.nonce { Ok(()) } else { Err(Error::SubmissionFailed) })
    }
}

impl Drop for Outstanding {
    fn drop(&mut self) {
        let submission = &self.submission;
        let unmapped = submission.turn.get().map_or(Error::Abandoned, |_| Error::SubmissionFailed);
        submission.look();
        submission.outcome.get_or_init(|| Err(unmapped));
        if submission.failure().is_some() {
            submission.take_finished();
        }
        self.submission.settled.set(());
    }
}
