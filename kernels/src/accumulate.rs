//! Gradient accumulation.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Write};

use crate::error::{Result, Rule, check_length};
use crate::tiling::{TILE, floats_a_dispatch};

#[derive(Kernel)]
#[kernel(proved, wgsl = "src/accumulate.wgsl")]
struct Accumulate<'p> {
    factor: f32,
    part: Read<'p, [f32]>,
    total: Write<'p, [f32]>,
}

/// Adds `factor` times `part` to `total`. [`Arena::accumulate`](crate::Arena::accumulate) does
/// this for all of a model's tensors at once.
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
pub fn accumulate(
    encoder: &mut Encoder,
    factor: f32,
    part: Read<'_, [f32]>,
    total: Write<'_, [f32]>,
) -> Result<()> {
    Rule::FINITE.check("`factor`", factor.into())?;
    check_length(|| format!("the part `{}`", part.label()), total.len(), part.len())?;
    let piece_len = floats_a_dispatch(encoder, TILE);
    encoder.all_or_nothing(|encoder| {
        let mut pass = encoder.pass("accumulate");
        for (part, total) in part.chunks(piece_len)?.into_iter().zip(total.chunks(piece_len)?) {
            let grid = Grid::workgroups(part.len().div_ceil(TILE));
            pass.dispatch(Accumulate { factor, part, total }, grid)?;
        }
        Ok(())
    })
}
