//! A wgpu encoder that goes back and forth between real passes and transfers.

use super::receipt::Receipt;
#[cfg(feature = "simulation")]
use crate::device::Aborted;

pub(super) struct Parts<'a> {
    encoder: &'a mut wgpu::CommandEncoder,
    pub(super) pass: Option<RealPass<'a>>,
    /// How many real passes have begun.
    pub(super) passes: usize,
    /// Whether the commands since the last pass have any transfers.
    has_transfers: bool,
    receipt: Option<Receipt>,
    #[cfg(feature = "simulation")]
    pub(super) aborted: Option<Aborted>,
}

pub(super) struct RealPass<'a> {
    pub(super) raw: wgpu::ComputePass<'static>,
    /// The label of the typed pass that joined it last.
    pub(super) label: &'a str,
    pub(super) pipeline: Option<&'a wgpu::ComputePipeline>,
}

impl<'a> Parts<'a> {
    pub(super) fn new(encoder: &'a mut wgpu::CommandEncoder, receipt: Option<Receipt>) -> Self {
        Self {
            encoder,
            pass: None,
            passes: 0,
            has_transfers: false,
            receipt,
            #[cfg(feature = "simulation")]
            aborted: None,
        }
    }

    pub(super) fn begin_pass(
        &mut self,
        label: &'a str,
        timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>,
    ) {
        self.end_pass();
        if std::mem::take(&mut self.has_transfers)
            && let Some(mut receipt) = self.receipt.take()
        {
            receipt.end_transfers(self.encoder_of(2 * self.passes));
            self.receipt = Some(receipt);
        }
        let descriptor = wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes };
        let encoder = self.encoder_of(2 * self.passes + 1);
        let raw = encoder.begin_compute_pass(&descriptor).forget_lifetime();
        self.pass = Some(RealPass { raw, label, pipeline: None });
        self.passes += 1;
    }

    pub(super) fn end_pass(&mut self) {
        if let (Some(mut pass), Some(receipt)) = (self.pass.take(), &mut self.receipt) {
            receipt.end_pass(&mut pass.raw);
        }
    }

    pub(super) fn for_a_transfer(&mut self) -> &mut wgpu::CommandEncoder {
        self.end_pass();
        self.has_transfers = true;
        self.encoder_of(2 * self.passes)
    }

    /// Gives back the receipt.
    pub(super) fn finish(mut self) -> Option<Receipt> {
        // Only a pass moves the tally on.
        if self.receipt.is_some() && self.passes == 0 {
            self.begin_pass("receipt", None);
        }
        self.end_pass();
        let receipt = self.receipt.take()?;
        receipt.end(self.for_a_transfer());
        Some(receipt)
    }

    /// The passes are the parts with odd numbers.
    #[cfg_attr(not(feature = "simulation"), expect(unused_variables))]
    fn encoder_of(&mut self, part: usize) -> &mut wgpu::CommandEncoder {
        #[cfg(feature = "simulation")]
        if let Some(aborted) = self.aborted.as_mut().filter(|aborted| aborted.parts.contains(&part))
        {
            return &mut aborted.encoder;
        }
        self.encoder
    }
}
