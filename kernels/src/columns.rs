//! The column slice and its inverse.

use std::ops::Range;

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec4, WgslType, Write};

use crate::error::{Result, check_length, check_limit};
use crate::tiling::{TILE, VIEW_STEP, span};

/// Adjacent columns of a row-major matrix: `part[r * width + c]` is
/// `matrix[r * stride + offset + c]`.
///
/// ```
/// # use wgpu_barrier_kernels::Columns;
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let qkv = gpu.buffer_from(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let (mut k, mut joined) = (gpu.zeros(2)?, gpu.zeros(6)?);
/// let columns = Columns { rows: 2, stride: 3, offset: 1, width: 1 };
///
/// let mut encoder = gpu.encoder();
/// columns.slice(&mut encoder, qkv.read(), k.write())?;
/// columns.join(&mut encoder, k.read(), joined.write())?;
/// let (k, joined) = (encoder.download(k.read())?, encoder.download(joined.read())?);
/// encoder.submit()?;
/// assert_eq!(k.wait()?, [2.0, 5.0]);
/// assert_eq!(joined.wait()?, [0.0, 2.0, 0.0, 0.0, 5.0, 0.0]);
/// # Ok::<(), wgpu_barrier_kernels::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Columns {
    /// The rows of the matrix and of the part.
    pub rows: usize,
    /// The columns of the matrix.
    pub stride: usize,
    /// The first column of the part.
    pub offset: usize,
    /// The columns of the part.
    pub width: usize,
}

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
#[kernel(source = "alias Word = u32;", wgsl = "src/columns.wgsl")]
struct CopyColumns<'p> {
    block: Block,
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(source = "alias Word = vec4u;", wgsl = "src/columns.wgsl")]
struct CopyColumnsVec4<'p> {
    block: Block,
    src: Read<'p, [Vec4<u32>]>,
    dst: Write<'p, [Vec4<u32>]>,
}

/// Where the columns lie in one of the two arrays.
#[derive(Clone, Copy)]
struct Side {
    offset: usize,
    stride: usize,
}

impl Columns {
    /// Copies these columns of `matrix` to `part`, bit for bit.
    ///
    /// # Errors
    ///
    /// If the columns reach past the stride, or a buffer's length is not that of its shape.
    pub fn slice(
        self,
        encoder: &mut Encoder,
        matrix: Read<'_, [f32]>,
        part: Write<'_, [f32]>,
    ) -> Result<()> {
        let (in_matrix, in_part) = self.sides(matrix, part.read())?;
        encoder.all_or_nothing(|encoder| self.copy(encoder, (matrix, in_matrix), (part, in_part)))
    }

    /// Copies `part` to these columns of `matrix`, and leaves the others as they are. Joining
    /// each part's gradient gives the matrix's. Fails as [`slice`](Self::slice).
    pub fn join(
        self,
        encoder: &mut Encoder,
        part: Read<'_, [f32]>,
        matrix: Write<'_, [f32]>,
    ) -> Result<()> {
        let (in_matrix, in_part) = self.sides(matrix.read(), part)?;
        encoder.all_or_nothing(|encoder| self.copy(encoder, (part, in_part), (matrix, in_matrix)))
    }

    fn sides(self, matrix: Read<'_, [f32]>, part: Read<'_, [f32]>) -> Result<(Side, Side)> {
        let Self { rows, stride, offset, width } = self;
        let end = offset.saturating_add(width) as u64;
        let what = || format!("the end of {width} columns at offset {offset}");
        check_limit(what, end, ("the stride", stride as u64))?;
        for (buffer, columns) in [(matrix, stride), (part, width)] {
            let what = || format!("`{}`, as {rows} rows of {columns},", buffer.label());
            check_length(what, rows.saturating_mul(columns), buffer.len())?;
        }
        Ok((Side { offset, stride }, Side { offset: 0, stride: width }))
    }

    /// Copies in blocks that each fit one binding and one grid.
    fn copy(
        self,
        encoder: &mut Encoder,
        (src, from): (Read<'_, [f32]>, Side),
        (mut dst, to): (Write<'_, [f32]>, Side),
    ) -> Result<()> {
        if self.width == 0 {
            return Ok(());
        }
        let aligned = [self.stride, self.offset, self.width].iter().all(|n| n % 4 == 0);
        let word = if aligned { 4 } else { 1 };
        let room = span(encoder, word * TILE) - VIEW_STEP;
        for rows in pieces(self.rows, (room / self.stride).max(1)) {
            for columns in pieces(self.width, room) {
                let (src_view, src_start) = from.view(&rows, &columns);
                let (dst_view, dst_start) = to.view(&rows, &columns);
                let words = |floats: usize| (floats / word) as u32;
                let block = Block {
                    len: words(rows.len() * columns.len()),
                    width: words(columns.len()),
                    src_start: words(src_start),
                    src_stride: words(from.stride),
                    dst_start: words(dst_start),
                    dst_stride: words(to.stride),
                };
                let grid = Grid::threads(block.len.div_ceil(4) as usize);
                let (src, dst) = (src.slice(src_view)?, dst.reborrow().slice(dst_view)?);
                if aligned {
                    encoder
                        .run(CopyColumnsVec4 { block, src: src.cast()?, dst: dst.cast()? }, grid)?;
                } else {
                    encoder.run(CopyColumns { block, src: src.cast()?, dst: dst.cast()? }, grid)?;
                }
            }
        }
        Ok(())
    }
}

impl Side {
    /// The aligned view that covers a block, and where in it the block starts.
    fn view(self, rows: &Range<usize>, columns: &Range<usize>) -> (Range<usize>, usize) {
        let start = rows.start * self.stride + self.offset + columns.start;
        let end = (rows.end - 1) * self.stride + self.offset + columns.end;
        (start - start % VIEW_STEP..end, start % VIEW_STEP)
    }
}

fn pieces(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(most).map(move |start| start..len.min(start + most))
}
