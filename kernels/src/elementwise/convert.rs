//! From one type of float to another.

use wgpu_barrier::{Encoder, Read, Write};

use super::{dispatch, elementwise_kernel, in_whole_words};
use crate::error::{Result, check_length};
use crate::float::{Float, Floats, FloatsMut};

elementwise_kernel!(Convert, "src/elementwise/convert.wgsl", {});

/// Overwrites `to` with the numbers of `from`, each rounded to the nearest as on the host.
///
/// ```
/// use wgpu_barrier::bf16;
///
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let wide = gpu.buffer_from(&[1.0f32, 257.0, 259.0])?;
/// let mut narrow = gpu.zeros::<bf16>(3)?;
/// let mut encoder = gpu.encoder();
/// wgpu_barrier_kernels::convert(&mut encoder, wide.read(), narrow.write())?;
/// encoder.submit()?;
/// assert_eq!(gpu.read(narrow.read()).wait()?, [1.0, 256.0, 260.0].map(bf16::from_f32));
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
///
/// # Errors
///
/// If the lengths differ.
pub fn convert<From: Float, To: Float>(
    encoder: &mut Encoder,
    from: Read<'_, [From]>,
    to: Write<'_, [To]>,
) -> Result<()> {
    convert_floats(encoder, Floats::new(from), FloatsMut::new(to))
}

pub(crate) fn convert_floats(
    encoder: &mut Encoder,
    from: Floats<'_>,
    to: FloatsMut<'_>,
) -> Result<()> {
    check_length(|| format!("the source `{}`", from.halves.label()), to.len(), from.len())?;
    in_whole_words(encoder, "convert", from, to, |pass, piece_len, from, to| {
        dispatch(pass, piece_len, Some(from), to, Convert::new)
    })
}
