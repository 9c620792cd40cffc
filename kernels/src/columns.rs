//! The column slice and its inverse.
//!
//! Both copy rows of one width between two arrays that differ in offset and stride. The rows are
//! cut into blocks that each fit one binding and one grid, and a very long row is cut too. A view
//! cannot start just anywhere, so each block is bound from the aligned float before it. Where every
//! row starts and ends at a multiple of four floats, they are copied as vectors.

use std::ops::Range;

use wgpu_barrier::{Encoder, Grid, Kernel, Read, Vec4, WgslType, Write};

use crate::error::{Limit, Result, check_length};
use crate::tiling::{TILE, VIEW_STEP, floats_a_dispatch};

/// As in `columns.wgsl`.
const WORDS_AN_INVOCATION: u32 = 4;

/// Adjacent columns of a row-major matrix: `part[r * width + c]` is
/// `matrix[r * stride + offset + c]`.
///
/// ```
/// # use wgpu_barrier_kernels::Columns;
/// # let gpu = wgpu_barrier::Context::blocking()?;
/// let qkv = gpu.buffer_from(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let mut k = gpu.zeros(2)?;
/// let mut joined = gpu.zeros(6)?;
/// let columns = Columns { rows: 2, stride: 3, offset: 1, width: 1 };
///
/// let mut encoder = gpu.encoder();
/// columns.slice(&mut encoder, qkv.read(), k.write())?;
/// columns.join(&mut encoder, k.read(), joined.write())?;
/// let k = encoder.download(k.read())?;
/// let joined = encoder.download(joined.read())?;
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
#[kernel(proved, source = "alias Word = u32;", wgsl = "src/columns.wgsl")]
struct CopyColumns<'p> {
    block: Block,
    src: Read<'p, [u32]>,
    dst: Write<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(proved, source = "alias Word = vec4u;", wgsl = "src/columns.wgsl")]
struct CopyColumnsVec4<'p> {
    block: Block,
    src: Read<'p, [Vec4<u32>]>,
    dst: Write<'p, [Vec4<u32>]>,
}

/// Where the columns lie in one of the two arrays.
#[derive(Clone, Copy)]
struct Placement {
    offset: usize,
    stride: usize,
}

/// The aligned part of an array that covers a block.
struct Window {
    floats: Range<usize>,
    /// The block's first float, counted from the start of the window.
    block_start: usize,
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
        self.check(matrix, part.read())?;
        encoder.all_or_nothing(|encoder| {
            self.copy(encoder, matrix, self.in_matrix(), part, self.in_part())
        })
    }

    /// Copies `part` to these columns of `matrix`, and leaves the others as they are. Joining
    /// each part's gradient gives the matrix's. Fails as [`slice`](Self::slice).
    pub fn join(
        self,
        encoder: &mut Encoder,
        part: Read<'_, [f32]>,
        matrix: Write<'_, [f32]>,
    ) -> Result<()> {
        self.check(matrix.read(), part)?;
        encoder.all_or_nothing(|encoder| {
            self.copy(encoder, part, self.in_part(), matrix, self.in_matrix())
        })
    }

    fn in_matrix(self) -> Placement {
        Placement { offset: self.offset, stride: self.stride }
    }

    fn in_part(self) -> Placement {
        Placement { offset: 0, stride: self.width }
    }

    fn check(self, matrix: Read<'_, [f32]>, part: Read<'_, [f32]>) -> Result<()> {
        let Self { rows, stride, offset, width } = self;
        let end = offset.saturating_add(width) as u64;
        let what = || format!("the end of {width} columns at offset {offset}");
        Limit { name: "the stride", most: stride as u64 }.check(end, what)?;
        for (buffer, columns) in [(matrix, stride), (part, width)] {
            let what = || format!("`{}`, as {rows} rows of {columns},", buffer.label());
            check_length(what, rows.saturating_mul(columns), buffer.len())?;
        }
        Ok(())
    }

    fn copy(
        self,
        encoder: &mut Encoder,
        src: Read<'_, [f32]>,
        from: Placement,
        mut dst: Write<'_, [f32]>,
        to: Placement,
    ) -> Result<()> {
        if self.width == 0 {
            return Ok(());
        }
        let as_vectors =
            [self.stride, self.offset, self.width].iter().all(|floats| floats % 4 == 0);
        let floats_a_word = if as_vectors { 4 } else { 1 };
        let words = |floats: usize| (floats / floats_a_word) as u32;
        let room = floats_a_dispatch(encoder, floats_a_word * TILE) - VIEW_STEP;
        for rows in pieces(self.rows, (room / self.stride).max(1)) {
            for columns in pieces(self.width, room) {
                let src_window = from.window(&rows, &columns);
                let dst_window = to.window(&rows, &columns);
                let block = Block {
                    len: words(rows.len() * columns.len()),
                    width: words(columns.len()),
                    src_start: words(src_window.block_start),
                    src_stride: words(from.stride),
                    dst_start: words(dst_window.block_start),
                    dst_stride: words(to.stride),
                };
                let grid = Grid::threads(block.len.div_ceil(WORDS_AN_INVOCATION) as usize);
                let src = src.slice(src_window.floats)?;
                let dst = dst.reborrow().slice(dst_window.floats)?;
                if as_vectors {
                    let kernel = CopyColumnsVec4 { block, src: src.cast()?, dst: dst.cast()? };
                    encoder.run(kernel, grid)?;
                } else {
                    let kernel = CopyColumns { block, src: src.cast()?, dst: dst.cast()? };
                    encoder.run(kernel, grid)?;
                }
            }
        }
        Ok(())
    }
}

impl Placement {
    fn window(self, rows: &Range<usize>, columns: &Range<usize>) -> Window {
        let start = rows.start * self.stride + self.offset + columns.start;
        let end = (rows.end - 1) * self.stride + self.offset + columns.end;
        let block_start = start % VIEW_STEP;
        Window { floats: start - block_start..end, block_start }
    }
}

fn pieces(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(most).map(move |start| start..len.min(start + most))
}
