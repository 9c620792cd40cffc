//! The step over an arena.

use wgpu_barrier::{Download, Encoder};

use super::AdamW;
use crate::arena::Arena;
use crate::error::Result;
use crate::float::Float;
use crate::optimiser::{Flat, Operands, Scope};

impl<W: Float> AdamW<Flat, W> {
    /// Records one step. The gradients may be of any type of float.
    ///
    /// # Errors
    ///
    /// If an arena has other tensors than the optimiser, or is another context's.
    pub fn step<G: Float>(
        &mut self,
        encoder: &mut Encoder,
        weights: &mut Arena<W>,
        gradients: &Arena<G>,
    ) -> Result<()> {
        encoder.all_or_nothing(|encoder| {
            let operands = self.operands(weights, gradients)?;
            self.upload_settings(encoder)?;
            self.storage.upload_groups(encoder, &mut self.common)?;
            self.storage.add_squares(encoder, &mut self.common, &gradients.untyped)?;
            self.finish_step(encoder, operands, Scope::ThisDevice)
        })
    }

    /// Says which tensors have no gradient, from the next step on and until this is called again.
    /// They are left out of the norm, do not decay and keep their counts, like PyTorch's
    /// parameters whose `grad` is `None`.
    ///
    /// # Errors
    ///
    /// If a name is unknown.
    pub fn set_without_gradient<'n>(
        &mut self,
        tensors: impl IntoIterator<Item = &'n str>,
    ) -> Result<()> {
        self.storage.set_without_gradient(&self.common, tensors)
    }

    /// The sum of the gradients' squares, for a model that is sharded over devices. Add up the
    /// devices' sums, and give each the total in [`step_sharded`](Self::step_sharded).
    ///
    /// The gradients are taken as they are, loss scale and all. The sum is NaN or infinite if one
    /// of them is, so that every device skips the step.
    ///
    /// # Errors
    ///
    /// As [`step`](Self::step), or if the optimiser clips by another norm.
    pub fn sum_of_squares<G: Float>(
        &mut self,
        encoder: &mut Encoder,
        gradients: &Arena<G>,
    ) -> Result<Download<f64>> {
        self.common.check_two_norm()?;
        self.common.layout.check_same("the gradients", gradients.layout())?;
        encoder.all_or_nothing(|encoder| {
            self.storage.upload_groups(encoder, &mut self.common)?;
            self.storage.add_squares(encoder, &mut self.common, &gradients.untyped)?;
            self.common.gate.totals.take(encoder)
        })
    }

    /// As [`step`](Self::step), with the norm taken from the total over all devices of
    /// [`sum_of_squares`](Self::sum_of_squares). Fails as that, or if the total is negative.
    pub fn step_sharded<G: Float>(
        &mut self,
        encoder: &mut Encoder,
        weights: &mut Arena<W>,
        gradients: &Arena<G>,
        sum_of_squares: f64,
    ) -> Result<()> {
        self.common.check_two_norm()?;
        encoder.all_or_nothing(|encoder| {
            let operands = self.operands(weights, gradients)?;
            self.upload_settings(encoder)?;
            self.storage.upload_groups(encoder, &mut self.common)?;
            self.common.gate.totals.put(encoder, sum_of_squares)?;
            self.finish_step(encoder, operands, Scope::AllDevices)
        })
    }

    /// The `f32` weights of an optimiser from
    /// [`build_with_master`](crate::AdamWBuilder::build_with_master). What has been written to
    /// their copy shows here after the next step.
    pub fn master(&self) -> Option<&Arena> {
        self.common.master.as_ref().map(|master| &master.arena)
    }

    /// The average of the weights, if the optimiser was built with
    /// [`average`](crate::AdamWBuilder::average). It is zero until a step has been taken.
    pub fn average(&self) -> Option<&Arena> {
        self.common.average.as_ref()
    }

    fn operands<'p, G: Float>(
        &self,
        weights: &'p mut Arena<W>,
        gradients: &'p Arena<G>,
    ) -> Result<Vec<Operands<'p>>> {
        self.common.check_master()?;
        self.common.layout.check_same("the weights", weights.layout())?;
        self.common.layout.check_same("the gradients", gradients.layout())?;
        let pairs = weights.untyped.buffers_mut().zip(gradients.untyped.buffers());
        Ok(pairs
            .map(|(weights, gradients)| Operands { weights, gradients: Some(gradients) })
            .collect())
    }
}
