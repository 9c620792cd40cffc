//! The first step of attention's backward pass.

use wgpu_barrier::{Buffer, Encoder, Grid, Kernel, Read, Vec2, WgslFloat, WgslType, Write};

use crate::error::Result;
use crate::layers::shape::Rows;
use crate::tiling::most_workgroups;

#[derive(WgslType)]
struct Starts {
    row: u32,
    output: u32,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), constants(ROWS))]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/attention/summaries.wgsl"])]
struct SummariseQueries<'p, T> {
    head_width: u32,
    starts: Starts,
    y: Read<'p, [T]>,
    dy: Read<'p, [T]>,
    log_sums: Read<'p, [f32]>,
    summaries: Write<'p, [Vec2]>,
}

/// The log sum and the drift of each of `heads`, which are those of every query.
pub(super) fn summarise<T: WgslFloat>(
    encoder: &mut Encoder,
    heads: &Rows,
    [y, dy]: [Read<'_, [T]>; 2],
    log_sums: Read<'_, [f32]>,
) -> Result<Buffer<[Vec2]>> {
    let mut summaries = encoder.uncleared_scratch(heads.count())?;
    let a_workgroup = SummariseQueries::<T>::ROWS as usize;
    let by_grid = most_workgroups(encoder) * a_workgroup;
    for piece in heads.cut(heads.most_a_binding::<T>(encoder)?.min(by_grid)) {
        let kernel = SummariseQueries {
            head_width: piece.width as u32,
            starts: Starts { row: piece.column().start, output: piece.matrix().start },
            y: piece.matrix().of(y)?,
            dy: piece.matrix().of(dy)?,
            log_sums: piece.column().of(log_sums)?,
            summaries: summaries.write().slice(piece.column().elements)?,
        };
        encoder.run(kernel, Grid::workgroups(piece.count().div_ceil(a_workgroup)))?;
    }
    Ok(summaries)
}
