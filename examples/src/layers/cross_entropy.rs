//! Softmax cross-entropy, forward and backward at once.

use wgpu_barrier::{Buffer, Grid, Kernel, Read, Write};

use super::{Recorder, Rows};
use crate::error::Result;

#[derive(Kernel)]
#[kernel(wgsl = ["src/layers/row_reduce.wgsl", "src/layers/cross_entropy.wgsl"])]
struct CrossEntropy<'p> {
    vocabulary: u32,
    targets: Read<'p, [u32]>,
    logits: Write<'p, [f32]>,
    losses: Write<'p, [f32]>,
}

/// Each row's loss, and the gradient of their mean.
pub(crate) fn losses_and_gradient(
    rec: &mut Recorder,
    mut logits: Rows,
    targets: Read<'_, [u32]>,
) -> Result<(Buffer<[f32]>, Rows)> {
    let mut losses = rec.gpu.labelled("losses").zeros(logits.rows)?;
    let (vocabulary, grid) = (logits.width as u32, Grid::workgroups(logits.rows));
    rec.encoder.run(
        CrossEntropy { vocabulary, targets, logits: logits.write(), losses: losses.write() },
        grid,
    )?;
    Ok((losses, logits))
}
