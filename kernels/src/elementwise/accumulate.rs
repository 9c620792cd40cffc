//! Gradient accumulation.

use wgpu_barrier::{Encoder, Read, Write};

use super::{dispatch, elementwise_kernel, in_whole_words};
use crate::error::{Result, Rule, check_length};
use crate::float::{Float, Floats, FloatsMut};

elementwise_kernel!(Accumulate, "src/elementwise/accumulate.wgsl", { factor: f32 });

/// Adds `factor` times `part` to `total`. [`Arena::accumulate`](crate::Arena::accumulate) does
/// this for all of a model's tensors at once.
///
/// The sum is made in `f32`, and rounded to the nearest. So keep a total of many parts in `f32`.
///
/// ```
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let part = gpu.buffer_from(&[2.0, 4.0])?;
/// let mut total = gpu.buffer_from(&[1.0, 1.0])?;
/// let mut encoder = gpu.encoder();
/// wgpu_barrier_kernels::accumulate(&mut encoder, 0.5, part.read(), total.write())?;
/// let total = encoder.download(total.read())?;
/// encoder.submit()?;
/// assert_eq!(total.wait()?, [2.0, 3.0]);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
///
/// # Errors
///
/// If the lengths differ or the factor is not finite.
pub fn accumulate<Part: Float, Total: Float>(
    encoder: &mut Encoder,
    factor: f32,
    part: Read<'_, [Part]>,
    total: Write<'_, [Total]>,
) -> Result<()> {
    accumulate_floats(encoder, factor, Floats::new(part), FloatsMut::new(total))
}

pub(crate) fn accumulate_floats(
    encoder: &mut Encoder,
    factor: f32,
    part: Floats<'_>,
    total: FloatsMut<'_>,
) -> Result<()> {
    Rule::FINITE.check("`factor`", factor.into())?;
    check_length(|| format!("the part `{}`", part.halves.label()), total.len(), part.len())?;
    in_whole_words(encoder, "accumulate", part, total, |pass, piece_len, part, total| {
        dispatch(pass, piece_len, Some(part), total, |words| Accumulate::new(words, factor))
    })
}
