//! The gradient of anything that is added to every row.

use wgpu_barrier::{Grid, Kernel, Pass, Read, Write};

use super::Rows;
use crate::error::Result;

#[derive(Kernel)]
#[kernel(wgsl = "src/layers/column_sums.wgsl")]
struct ColumnSums<'p> {
    matrix: Read<'p, [f32]>,
    sums: Write<'p, [f32]>,
}

pub(crate) fn dispatch<'p>(
    pass: &mut Pass<'_, 'p>,
    matrix: &'p Rows,
    sums: Write<'p, [f32]>,
) -> Result<()> {
    Ok(pass.dispatch(ColumnSums { matrix: matrix.read(), sums }, Grid::threads(matrix.width))?)
}
