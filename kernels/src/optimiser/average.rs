//! The moving average of the weights.

use wgpu_barrier::{Encoder, Read};

use super::Outcome;
use crate::arena::Arena;
use crate::elementwise::{self, elementwise_kernel};
use crate::error::Result;
use crate::float::Floats;
use crate::tiling::{TILE, floats_a_dispatch};

elementwise_kernel!(Average, "src/optimiser/outcome.wgsl", "src/optimiser/average.wgsl", { outcome: Read<'p, Outcome> });

/// Moves each buffer of the average towards that of the weights, unless the step was skipped.
pub(super) fn update(
    encoder: &mut Encoder,
    outcome: Read<'_, Outcome>,
    weights: Vec<Floats<'_>>,
    average: &mut Arena,
) -> Result<()> {
    let piece_len = floats_a_dispatch(encoder, TILE);
    let mut pass = encoder.pass("average");
    for (weights, average) in weights.into_iter().zip(average.untyped.buffers_mut()) {
        let kernel = |words| Average::new(words, outcome);
        elementwise::dispatch(&mut pass, piece_len, Some(weights), average, kernel)?;
    }
    Ok(())
}
