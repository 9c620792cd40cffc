//! Copies rows of one width between two arrays that differ in offset and stride.
//!
//! The rows are cut into blocks that each fit one binding and one grid, and a very long row is cut
//! too. A view cannot start just anywhere, so each block is bound from the aligned element before it.
//! They are copied in the largest *unit* that every row starts and ends at a multiple of.

use std::ops::Range;

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec4, WgslType, Write};

use crate::error::Result;
use crate::float::{Floats, FloatsMut, Padded, PaddedMut};
use crate::tiling::{TILE, VIEW_STEP, floats_a_dispatch};

const HALVES_A_WORD: usize = 2;
/// As in the shaders.
const WORDS_AN_INVOCATION: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct RowCopy {
    pub(super) rows: usize,
    pub(super) width: usize,
    pub(super) from: Placement,
    pub(super) to: Placement,
}

/// Where the columns lie in one of the two arrays.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub(super) offset: usize,
    pub(super) stride: usize,
}

/// The aligned part of an array that covers a block.
struct Window {
    halves: Range<usize>,
    /// The block's first half, counted from the start of the window.
    block_start: usize,
}

/// Each has its size in halves as its value.
#[derive(Clone, Copy)]
enum Unit {
    Half = 1,
    Word = 2,
    Vector = 8,
}

/// In units.
#[derive(WgslType)]
struct Block {
    len: u32,
    width: u32,
    src_start: u32,
    src_stride: u32,
    dst_start: u32,
    dst_stride: u32,
}

#[derive(Kernel)]
#[kernel(proved, wgsl = ["src/columns/block.wgsl", "src/columns/halves.wgsl"])]
struct CopyColumnsByHalves<'p> {
    block: Block,
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(proved, source = "alias Word = u32;", wgsl = ["src/columns/block.wgsl", "src/columns/words.wgsl"])]
struct CopyColumns<'p> {
    block: Block,
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(proved, source = "alias Word = vec4u;", wgsl = ["src/columns/block.wgsl", "src/columns/words.wgsl"])]
struct CopyColumnsVec4<'p> {
    block: Block,
    src: Read<'p, [Vec4<u32>]>,
    dst: Write<'p, [Vec4<u32>]>,
}

impl RowCopy {
    pub(super) fn record(
        self,
        encoder: &mut Encoder,
        src: Floats<'_>,
        dst: FloatsMut<'_>,
    ) -> Result<()> {
        if self.width == 0 || self.rows == 0 {
            return Ok(());
        }
        let halves = |floats| src.precision.halves(floats);
        let place = |Placement { offset, stride }| Placement {
            offset: halves(offset),
            stride: halves(stride),
        };
        let in_halves =
            Self { width: halves(self.width), from: place(self.from), to: place(self.to), ..self };
        encoder.all_or_nothing(|encoder| {
            let src = Padded::to::<u32>(encoder, src)?;
            let mut dst = PaddedMut::new(encoder, dst)?;
            in_halves.copy_halves(encoder, src.read().halves, dst.write().halves)?;
            dst.finish(encoder)
        })
    }

    fn unit(self) -> Unit {
        let Self { width, from, to, .. } = self;
        let sizes = [width, from.offset, from.stride, to.offset, to.stride];
        let fits = |&unit: &Unit| sizes.iter().all(|size| size.is_multiple_of(unit as usize));
        [Unit::Vector, Unit::Word].into_iter().find(fits).unwrap_or(Unit::Half)
    }

    fn copy_halves(
        self,
        encoder: &mut Encoder,
        src: Read<'_, [u16]>,
        mut dst: Write<'_, [u16]>,
    ) -> Result<()> {
        let Self { from, to, .. } = self;
        let unit = self.unit();
        let units = |halves: usize| (halves / unit as usize) as u32;
        let words_a_unit = (unit as usize).div_ceil(HALVES_A_WORD);
        let room = HALVES_A_WORD * (floats_a_dispatch(encoder, words_a_unit * TILE) - VIEW_STEP);
        for rows in pieces(self.rows, (room / from.stride.max(to.stride)).max(1)) {
            for columns in pieces(self.width, room) {
                let src_window = from.window(&rows, &columns);
                let dst_window = to.window(&rows, &columns);
                // A stride that is more than `room` belongs to a block of one row.
                let block = Block {
                    len: units(rows.len() * columns.len()),
                    width: units(columns.len()),
                    src_start: units(src_window.block_start),
                    src_stride: units(from.stride.min(room)),
                    dst_start: units(dst_window.block_start),
                    dst_stride: units(to.stride.min(room)),
                };
                let src = src.slice(src_window.halves)?;
                let dst = dst.reborrow().slice(dst_window.halves)?;
                unit.run(encoder, block, src, dst)?;
            }
        }
        Ok(())
    }
}

impl Unit {
    fn run(
        self,
        encoder: &mut Encoder,
        block: Block,
        src: Read<'_, [u16]>,
        dst: Write<'_, [u16]>,
    ) -> Result<()> {
        let words = match self {
            Self::Half => dst.len() / HALVES_A_WORD,
            Self::Word | Self::Vector => block.len as usize,
        };
        let grid = Grid::threads(words.div_ceil(WORDS_AN_INVOCATION));
        match self {
            Self::Half => encoder
                .run(CopyColumnsByHalves { block, src: src.cast()?, dst: dst.cast()? }, grid)?,
            Self::Word => {
                encoder.run(CopyColumns { block, src: src.cast()?, dst: dst.cast()? }, grid)?
            }
            Self::Vector => {
                encoder.run(CopyColumnsVec4 { block, src: src.cast()?, dst: dst.cast()? }, grid)?
            }
        }
        Ok(())
    }
}

impl Placement {
    fn window(self, rows: &Range<usize>, columns: &Range<usize>) -> Window {
        let start = rows.start * self.stride + self.offset + columns.start;
        let end = (rows.end - 1) * self.stride + self.offset + columns.end;
        let block_start = start % (HALVES_A_WORD * VIEW_STEP);
        Window { halves: start - block_start..end.next_multiple_of(HALVES_A_WORD), block_start }
    }
}

fn pieces(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(most).map(move |start| start..len.min(start + most))
}
