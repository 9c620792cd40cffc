//! The column slice and its inverse.

mod copy;

use wgpu_barrier::{Encoder, Read, Write};

use crate::error::{Limit, Result, check_length};
use crate::float::{Float, Floats, FloatsMut};
use copy::{Placement, RowCopy};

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

impl Columns {
    /// Copies these columns of `matrix` to `part`, bit for bit.
    ///
    /// # Errors
    ///
    /// If the columns reach past the stride, or a buffer's length is not that of its shape.
    pub fn slice<T: Float>(
        self,
        encoder: &mut Encoder,
        matrix: Read<'_, [T]>,
        part: Write<'_, [T]>,
    ) -> Result<()> {
        self.check(matrix, part.read())?;
        let copy = RowCopy {
            rows: self.rows,
            width: self.width,
            from: self.in_matrix(),
            to: self.in_part(),
        };
        copy.record(encoder, Floats::new(matrix), FloatsMut::new(part))
    }

    /// Copies `part` to these columns of `matrix`, and leaves the others as they are. Joining
    /// each part's gradient gives the matrix's. Fails as [`slice`](Self::slice).
    pub fn join<T: Float>(
        self,
        encoder: &mut Encoder,
        part: Read<'_, [T]>,
        matrix: Write<'_, [T]>,
    ) -> Result<()> {
        self.check(matrix.read(), part)?;
        let copy = RowCopy {
            rows: self.rows,
            width: self.width,
            from: self.in_part(),
            to: self.in_matrix(),
        };
        copy.record(encoder, Floats::new(part), FloatsMut::new(matrix))
    }

    fn in_matrix(self) -> Placement {
        Placement { offset: self.offset, stride: self.stride }
    }

    fn in_part(self) -> Placement {
        Placement { offset: 0, stride: self.width }
    }

    fn check<T: Float>(self, matrix: Read<'_, [T]>, part: Read<'_, [T]>) -> Result<()> {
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
}
