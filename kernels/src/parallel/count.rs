//! Holds a count on the GPU to the length of its buffer.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslType, Write};

use crate::error::Result;

/// The assertion has a kernel to itself, so that the others need no log for it.
#[derive(Kernel)]
#[kernel(proved, one_workgroup, wgsl = "src/parallel/count.wgsl")]
struct CheckCount<'p> {
    buffer_len: u32,
    count: Read<'p, u32>,
    checked: Write<'p, u32>,
}

/// Copies `count` to `checked`, or the length of `of` if that is less, which is a fault. The fault
/// follows the data, so it reaches the outputs of whatever reads `checked`.
pub(super) fn check_count<T: WgslType>(
    encoder: &mut Encoder,
    what: &str,
    of: Read<'_, [T]>,
    count: Read<'_, u32>,
    checked: Write<'_, u32>,
) -> Result<()> {
    let buffer_len = u32::try_from(of.len()).unwrap_or(u32::MAX);
    let mut pass = encoder.pass(format!("{what} must fit in {}", of.label()));
    Ok(pass.dispatch(CheckCount { buffer_len, count, checked }, Grid::workgroups(1))?)
}
