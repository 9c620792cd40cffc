//! Dispatches a kernel in which a workgroup takes a row. `by_row.wgsl` has the other half.

use wgpu_barrier::{Encoder, Grid, Kernel, Vec4, WgslType, Write};

use super::shape::{Rows, Window};
use crate::error::Result;
use crate::tiling::most_workgroups;

#[derive(Clone, Copy, WgslType)]
pub(super) struct Piece {
    start: u32,
    first_row: u32,
    run: u32,
}

#[derive(Kernel)]
#[kernel(proved, entry = "merge", constants(SEGMENT, MOST_REDUCTIONS, LAST_RUN))]
#[kernel(wgsl = ["src/layers/row_reduce.wgsl", "src/layers/by_row.wgsl"])]
struct MergeSegments<'p> {
    segments: u32,
    piece: Piece,
    reductions: Write<'p, [Vec4]>,
}

/// All that one dispatch needs to find its rows.
pub(super) struct Run<'a> {
    pub(super) width: u32,
    pub(super) segments: u32,
    pub(super) piece: Piece,
    pub(super) reductions: Option<Write<'a, [Vec4]>>,
    pub(super) matrix: Window,
    pub(super) column: Window,
    pub(super) grid: Grid<'static>,
}

/// Has `record` make each dispatch of a kernel that has so many reductions, over matrices of `T`.
pub(super) fn by_row<T>(
    encoder: &mut Encoder,
    rows: &Rows,
    reductions: u32,
    mut record: impl FnMut(&mut Encoder, Run<'_>) -> Result<()>,
) -> Result<()> {
    let segments = rows.width.div_ceil(MergeSegments::SEGMENT as usize);
    encoder.all_or_nothing(|encoder| {
        let by_grid = (most_workgroups(encoder) / segments).max(1);
        for rows in rows.cut(rows.most_a_binding::<T>(encoder)?.min(by_grid)) {
            let piece =
                |run| Piece { start: rows.matrix().start, first_row: rows.column().start, run };
            let mut record_run = |encoder: &mut Encoder, run, reductions: Option<Write<'_, _>>| {
                let run = Run {
                    width: rows.width as u32,
                    segments: segments as u32,
                    piece: piece(run),
                    reductions,
                    matrix: rows.matrix(),
                    column: rows.column(),
                    grid: Grid::workgroups(rows.count() * segments),
                };
                record(encoder, run)
            };
            if segments == 1 {
                record_run(encoder, MergeSegments::LAST_RUN, None)?;
                continue;
            }
            let len = rows.count() * (MergeSegments::MOST_REDUCTIONS as usize + segments);
            let mut shares = encoder.scratch(len)?;
            for run in 0..reductions {
                record_run(encoder, run, Some(shares.write()))?;
                let merge = MergeSegments {
                    segments: segments as u32,
                    piece: piece(run),
                    reductions: shares.write(),
                };
                encoder.run(merge, Grid::workgroups(rows.count()))?;
            }
            record_run(encoder, MergeSegments::LAST_RUN, Some(shares.write()))?;
        }
        Ok(())
    })
}
