//! Softmax, and the cross-entropy of one.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslFloat, Write};

use super::shape::Layer;
use crate::error::{Result, Rule};

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "forward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl", "src/layers/softmax.wgsl"])]
struct Softmax<'p, T> {
    width: u32,
    x: Read<'p, [T]>,
    y: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "backward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl", "src/layers/softmax.wgsl"])]
struct SoftmaxBackward<'p, T> {
    width: u32,
    probabilities: Read<'p, [T]>,
    gradient: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl", "src/layers/cross_entropy.wgsl"])]
struct CrossEntropy<'p, T> {
    width: u32,
    differentiates: bool,
    factor: f32,
    loss_scale: Option<Read<'p, f32>>,
    targets: Read<'p, [u32]>,
    logits: Write<'p, [T]>,
    losses: Write<'p, [f32]>,
}

/// The softmax of each row of `width` elements. A row of minus infinities gives zeros.
///
/// # Errors
///
/// If `x` is not whole rows, or `y` has another length.
pub fn softmax<T: WgslFloat>(
    encoder: &mut Encoder,
    width: usize,
    x: Read<'_, [T]>,
    mut y: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("softmax");
    let rows = layer.rows("x", x.len(), width)?;
    layer.check("y", y.len(), &rows.shape())?;
    encoder.all_or_nothing(|encoder| {
        for piece in rows.pieces::<T>(encoder) {
            let kernel = Softmax { width: width as u32, x: piece.of(x)?, y: piece.of_mut(&mut y)? };
            encoder.run(kernel, Grid::workgroups(piece.count()))?;
        }
        Ok(())
    })
}

/// Turns the gradient of [`softmax`]'s output `y` into that of its input, in place. Fails as that does.
pub fn softmax_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    width: usize,
    y: Read<'_, [T]>,
    mut gradient: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("softmax_backward");
    let rows = layer.rows("y", y.len(), width)?;
    layer.check("gradient", gradient.len(), &rows.shape())?;
    encoder.all_or_nothing(|encoder| {
        for piece in rows.pieces::<T>(encoder) {
            let gradient = piece.of_mut(&mut gradient)?;
            let kernel =
                SoftmaxBackward { width: width as u32, probabilities: piece.of(y)?, gradient };
            encoder.run(kernel, Grid::workgroups(piece.count()))?;
        }
        Ok(())
    })
}

/// The loss of each row of `classes` logits: minus the logarithm of its target's probability.
///
/// A row whose target is no class, such as `u32::MAX` for padding, has a loss of 0. The logits are
/// left as they are; they are a `Write` because [`cross_entropy_backward`] is the same kernel.
///
/// # Errors
///
/// Unless there is a target and a loss for each row.
pub fn cross_entropy<T: WgslFloat>(
    encoder: &mut Encoder,
    classes: usize,
    logits: Write<'_, [T]>,
    targets: Read<'_, [u32]>,
    losses: Write<'_, [f32]>,
) -> Result<()> {
    losses_and_gradient(encoder, classes, logits, targets, losses, None, None)
}

/// As [`cross_entropy`], and then overwrites the logits with the gradient of `factor` times the sum
/// of the losses. For their mean, the factor is one over the number of rows that count.
///
/// With [`AdamW::loss_scale`](crate::AdamW::loss_scale), the gradient is multiplied by that too.
pub fn cross_entropy_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    classes: usize,
    logits: Write<'_, [T]>,
    targets: Read<'_, [u32]>,
    losses: Write<'_, [f32]>,
    factor: f32,
    loss_scale: Option<Read<'_, f32>>,
) -> Result<()> {
    Rule::FINITE.check("`factor`", factor.into())?;
    losses_and_gradient(encoder, classes, logits, targets, losses, Some(factor), loss_scale)
}

fn losses_and_gradient<T: WgslFloat>(
    encoder: &mut Encoder,
    classes: usize,
    mut logits: Write<'_, [T]>,
    targets: Read<'_, [u32]>,
    mut losses: Write<'_, [f32]>,
    factor: Option<f32>,
    loss_scale: Option<Read<'_, f32>>,
) -> Result<()> {
    let layer = Layer("cross_entropy");
    let rows = layer.rows("logits", logits.len(), classes)?;
    layer.check("targets", targets.len(), &[rows.count()])?;
    layer.check("losses", losses.len(), &[rows.count()])?;
    encoder.all_or_nothing(|encoder| {
        for piece in rows.pieces::<T>(encoder) {
            let kernel = CrossEntropy {
                width: classes as u32,
                differentiates: factor.is_some(),
                factor: factor.unwrap_or_default(),
                loss_scale,
                targets: piece.column().of(targets)?,
                logits: piece.of_mut(&mut logits)?,
                losses: piece.column().of_mut(&mut losses)?,
            };
            encoder.run(kernel, Grid::workgroups(piece.count()))?;
        }
        Ok(())
    })
}
