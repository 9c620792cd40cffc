//! The cross-entropy of a softmax.

use wgpu_barrier::{Encoder, Kernel, Read, Vec4, WgslFloat, Write};

use super::by_row::{Piece, Run, by_row};
use super::shape::{Layer, Rows};
use crate::error::{Result, Rule};

/// The loss of each row of logits: minus the logarithm of its target's probability.
///
/// A row whose target is [`PADDING`](super::PADDING) has a loss and a gradient of 0. Any other target
/// that is no class is a [fault](wgpu_barrier::sanitizer).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct CrossEntropy<'p> {
    classes: usize,
    gradient_factor: f32,
    loss_scale: Option<Read<'p, f32>>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "forward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/ids.wgsl", "src/layers/row_reduce.wgsl"])]
#[kernel(wgsl = ["src/layers/by_row.wgsl", "src/layers/exponentials.wgsl", "src/layers/cross_entropy.wgsl"])]
struct Losses<'p, T> {
    width: u32,
    segments: u32,
    piece: Piece,
    reductions: Option<Write<'p, [Vec4]>>,
    targets: Read<'p, [u32]>,
    logits: Read<'p, [T]>,
    losses: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "backward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/ids.wgsl", "src/layers/row_reduce.wgsl"])]
#[kernel(wgsl = ["src/layers/by_row.wgsl", "src/layers/exponentials.wgsl", "src/layers/cross_entropy.wgsl"])]
struct LossesAndGradient<'p, T> {
    width: u32,
    segments: u32,
    piece: Piece,
    reductions: Option<Write<'p, [Vec4]>>,
    factor: f32,
    loss_scale: Option<Read<'p, f32>>,
    targets: Read<'p, [u32]>,
    logits: Write<'p, [T]>,
    losses: Write<'p, [f32]>,
}

impl<'p> CrossEntropy<'p> {
    /// Each row has a logit for each of `classes`.
    pub fn new(classes: usize) -> Self {
        Self { classes, gradient_factor: 1.0, loss_scale: None }
    }

    /// Multiplies the gradient by this, and leaves the losses as they are. For the gradient of their
    /// mean, it is one over the number of rows that count.
    pub fn gradient_factor(self, gradient_factor: f32) -> Self {
        Self { gradient_factor, ..self }
    }

    /// Multiplies the gradient by this too, which is usually [`AdamW::loss_scale`](crate::AdamW::loss_scale).
    pub fn loss_scale(self, loss_scale: Read<'p, f32>) -> Self {
        Self { loss_scale: Some(loss_scale), ..self }
    }

    fn rows(&self, layer: Layer, logits: usize, targets: usize, losses: usize) -> Result<Rows> {
        Rule::FINITE.check("`gradient_factor`", self.gradient_factor.into())?;
        let rows = layer.rows("logits", logits, self.classes)?;
        layer.check("targets", targets, &[rows.count()])?;
        layer.check("losses", losses, &[rows.count()])?;
        Ok(rows)
    }
}

/// Overwrites `losses` with that of each row.
///
/// # Errors
///
/// Unless there is a target and a loss for each row.
pub fn cross_entropy<T: WgslFloat>(
    encoder: &mut Encoder,
    loss: CrossEntropy<'_>,
    logits: Read<'_, [T]>,
    targets: Read<'_, [u32]>,
    mut losses: Write<'_, [f32]>,
) -> Result<()> {
    let rows = loss.rows(Layer("cross_entropy"), logits.len(), targets.len(), losses.len())?;
    by_row::<T>(encoder, &rows, 2, |encoder, run| {
        let Run { width, segments, piece, reductions, matrix, column, grid } = run;
        let kernel = Losses {
            width,
            segments,
            piece,
            reductions,
            targets: column.of(targets)?,
            logits: matrix.of(logits)?,
            losses: column.of_mut(&mut losses)?,
        };
        Ok(encoder.run(kernel, grid)?)
    })
}

/// As [`cross_entropy`], and then overwrites the logits with the gradient of the sum of the losses.
/// So a training step needs only this call.
pub fn cross_entropy_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    loss: CrossEntropy<'_>,
    mut logits: Write<'_, [T]>,
    targets: Read<'_, [u32]>,
    mut losses: Write<'_, [f32]>,
) -> Result<()> {
    let layer = Layer("cross_entropy_backward");
    let rows = loss.rows(layer, logits.len(), targets.len(), losses.len())?;
    by_row::<T>(encoder, &rows, 2, |encoder, run| {
        let Run { width, segments, piece, reductions, matrix, column, grid } = run;
        let kernel = LossesAndGradient {
            width,
            segments,
            piece,
            reductions,
            factor: loss.gradient_factor,
            loss_scale: loss.loss_scale,
            targets: column.of(targets)?,
            logits: matrix.of_mut(&mut logits)?,
            losses: column.of_mut(&mut losses)?,
        };
        Ok(encoder.run(kernel, grid)?)
    })
}
