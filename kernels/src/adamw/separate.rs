//! The step over buffers of the user's own.

use wgpu_barrier::{Download, Encoder, Read, Write};

use super::AdamW;
use crate::error::Result;
use crate::float::{Floats, FloatsMut};
use crate::norm::add_squares;
use crate::optimiser::{INACTIVE, Operands, Scope};

/// Marks an [`AdamW`] whose weights and gradients lie in `f32` buffers of your own. A step takes a
/// dispatch for each tensor, so an [`Arena`](crate::Arena) is faster.
///
/// ```
/// # use wgpu_barrier_kernels::{AdamW, Settings};
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let mut weight = gpu.zeros(3)?;
/// let gradient = gpu.buffer_from(&[1.0, 0.0, -1.0])?;
/// let mut optimiser = AdamW::builder(Settings::new().lr(0.5)).build_separate(&gpu, [("w", [3])])?;
///
/// let mut encoder = gpu.encoder();
/// optimiser.step(&mut encoder, [weight.write()], [gradient.read()])?;
/// let weight = encoder.download(weight.read())?;
/// encoder.submit()?;
/// assert!((weight.wait()?[2] - 0.5).abs() < 1e-6);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Separate;

impl AdamW<Separate> {
    /// Records one step. There is a weight and a gradient for each tensor, in order. A tensor
    /// whose gradient is `None` is left out of the norm, does not decay and keeps its count.
    ///
    /// # Errors
    ///
    /// If there are too few or too many, one has the wrong length, or one is another context's.
    pub fn step<'t>(
        &mut self,
        encoder: &mut Encoder,
        weights: impl IntoIterator<Item = Write<'t, [f32]>>,
        gradients: impl IntoIterator<Item = impl Into<Option<Read<'t, [f32]>>>>,
    ) -> Result<()> {
        let gradients = self.gradients(gradients)?;
        encoder.all_or_nothing(|encoder| {
            let operands = self.begin_step(encoder, weights, &gradients)?;
            add_squares(encoder, gradients, &mut self.common.gate.totals)?;
            self.finish_step(encoder, operands, Scope::ThisDevice)
        })
    }

    /// As [the arena's](AdamW#method.sum_of_squares).
    pub fn sum_of_squares<'t>(
        &mut self,
        encoder: &mut Encoder,
        gradients: impl IntoIterator<Item = impl Into<Option<Read<'t, [f32]>>>>,
    ) -> Result<Download<f64>> {
        self.common.check_two_norm()?;
        let gradients = self.gradients(gradients)?;
        encoder.all_or_nothing(|encoder| {
            add_squares(encoder, gradients, &mut self.common.gate.totals)?;
            self.common.gate.totals.take(encoder)
        })
    }

    /// As [the arena's](AdamW#method.step_sharded).
    pub fn step_sharded<'t>(
        &mut self,
        encoder: &mut Encoder,
        weights: impl IntoIterator<Item = Write<'t, [f32]>>,
        gradients: impl IntoIterator<Item = impl Into<Option<Read<'t, [f32]>>>>,
        sum_of_squares: f64,
    ) -> Result<()> {
        self.common.check_two_norm()?;
        let gradients = self.gradients(gradients)?;
        encoder.all_or_nothing(|encoder| {
            let operands = self.begin_step(encoder, weights, &gradients)?;
            self.common.gate.totals.put(encoder, sum_of_squares)?;
            self.finish_step(encoder, operands, Scope::AllDevices)
        })
    }

    /// Checks the gradients, and drops those of frozen tensors.
    fn gradients<'t>(
        &self,
        gradients: impl IntoIterator<Item = impl Into<Option<Read<'t, [f32]>>>>,
    ) -> Result<Vec<Option<Floats<'t>>>> {
        let mut gradients: Vec<_> =
            gradients.into_iter().map(|gradient| gradient.into().map(Floats::new)).collect();
        self.common.check_lengths(
            "gradient",
            gradients.iter().map(|gradient| gradient.as_ref().map(Floats::len)),
        )?;
        for (gradient, &group) in gradients.iter_mut().zip(&self.common.group_of) {
            if group == INACTIVE {
                *gradient = None;
            }
        }
        Ok(gradients)
    }

    fn begin_step<'t>(
        &mut self,
        encoder: &mut Encoder,
        weights: impl IntoIterator<Item = Write<'t, [f32]>>,
        gradients: &[Option<Floats<'t>>],
    ) -> Result<Vec<Operands<'t>>> {
        let weights = Vec::from_iter(weights);
        self.common.check_lengths("weight", weights.iter().map(|weight| Some(weight.len())))?;
        let mut group_of = self.common.group_of.clone();
        for (group, gradient) in group_of.iter_mut().zip(gradients) {
            if gradient.is_none() {
                *group = INACTIVE;
            }
        }
        self.upload_settings(encoder)?;
        encoder.upload(self.common.gate.group_of.write(), &group_of)?;
        let pairs = weights.into_iter().zip(gradients);
        Ok(pairs
            .map(|(weights, &gradients)| Operands { weights: FloatsMut::new(weights), gradients })
            .collect())
    }
}
