//! Commands that another part of the program submits.

use std::sync::Arc;

use super::runtime::describe;
use super::{Part, Recording, Runtime};
use crate::device::{Promise, Purpose, Stage, Ticket, unique_id};
use crate::error::{Error, Result};
use crate::resource::Region;

impl Runtime {
    /// One command buffer of all the parts.
    ///
    /// It ends by writing a receipt. wgpu maps that even after a failed submission, so only its
    /// contents tell whether the commands ran; and its callback keeps their memory until they have.
    pub(crate) fn hand_over(
        &self,
        mut parts: Vec<Part>,
        ticket: &Arc<Ticket>,
    ) -> Result<wgpu::CommandBuffer> {
        self.flush_prelude(&self.turn.lock())?;
        self.tidy(usize::MAX);
        let nonce = unique_id().to_le_bytes();
        let size = nonce.len() as u64;
        let receipt = self.acquire(Purpose::Download, size, &"receipt".into())?;
        let mut recording = Recording::default();
        recording.upload_inline(Region::whole(&receipt, size), &nonce);
        parts.extend(recording.into_parts());

        let (what, staging) = (describe(&parts), self.stage_values(&parts)?);
        let outcome = Promise::new(&ticket.outcome, Err(Error::Abandoned));
        *ticket.stage.lock() = Stage::HandedOver;
        self.pool.faults.capture(
            &self.pool.device,
            || what,
            || {
                let encoder = self.lower(&parts, staging.as_deref(), None);
                let buffer = receipt.buffer().clone();
                encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, ..size, move |mapped| {
                    let ran = mapped.is_ok()
                        && receipt
                            .buffer()
                            .get_mapped_range(..size)
                            .is_ok_and(|bytes| *bytes == nonce);
                    receipt.block.mapped.set(mapped.is_ok());
                    let result = receipt.pool.faults.check_alive();
                    drop((parts, staging, receipt));
                    outcome.keep(result.and(if ran {
                        Ok(())
                    } else {
                        Err(Error::SubmissionFailed)
                    }));
                });
                encoder.finish()
            },
        )
    }
}
