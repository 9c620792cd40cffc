//! One matrix product, which serves the linear layers, attention and the output head.

use wgpu_barrier::{Grid, Kernel, Pass, Read, WgslType, Write};

use crate::error::Result;

/// Wide tiles do more for each load, and pay once there are enough of them to fill a large GPU.
const ENOUGH_WIDE_TILES: usize = 100;

/// Where a matrix lies in its buffer. In a batch, there is one for each head of each sequence.
#[derive(Clone, Copy, WgslType)]
pub(crate) struct View {
    start: u32,
    row_stride: u32,
    column_stride: u32,
    sequence_stride: u32,
    head_stride: u32,
}

#[derive(Clone, Copy, WgslType)]
struct Product {
    rows: u32,
    columns: u32,
    inner: u32,
    heads: u32,
    scale: f32,
    adds_bias: u32,
    accumulates: u32,
}

#[derive(Kernel)]
#[kernel(wgsl = "src/layers/matmul.wgsl")]
struct MatrixProduct<'p> {
    wide: bool,
    product: Product,
    a_view: View,
    b_view: View,
    c_view: View,
    a: Read<'p, [f32]>,
    b: Read<'p, [f32]>,
    bias: Read<'p, [f32]>,
    c: Write<'p, [f32]>,
}

/// A product that is yet to be given its operands.
#[derive(Clone, Copy)]
pub(crate) struct Matmul<'p> {
    product: Product,
    sequences: usize,
    bias: Option<Read<'p, [f32]>>,
}

impl View {
    pub(crate) fn row_major(width: usize) -> Self {
        Self {
            start: 0,
            row_stride: width as u32,
            column_stride: 1,
            sequence_stride: 0,
            head_stride: 0,
        }
    }

    pub(crate) fn starting_at(self, start: usize) -> Self {
        Self { start: start as u32, ..self }
    }

    pub(crate) fn batched(self, sequence_stride: usize, head_stride: usize) -> Self {
        Self { sequence_stride: sequence_stride as u32, head_stride: head_stride as u32, ..self }
    }

    /// Only an operand can be transposed; the result is always row-major.
    pub(crate) fn transposed(self) -> Self {
        Self { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }
}

impl<'p> Matmul<'p> {
    pub(crate) fn new(rows: usize, inner: usize, columns: usize) -> Self {
        let [rows, inner, columns] = [rows, inner, columns].map(|side| side as u32);
        let product =
            Product { rows, columns, inner, heads: 1, scale: 1.0, adds_bias: 0, accumulates: 0 };
        Self { product, sequences: 1, bias: None }
    }

    pub(crate) fn batched(self, sequences: usize, heads: usize) -> Self {
        Self { product: Product { heads: heads as u32, ..self.product }, sequences, ..self }
    }

    pub(crate) fn scaled(self, scale: f32) -> Self {
        Self { product: Product { scale, ..self.product }, ..self }
    }

    pub(crate) fn plus_bias(self, bias: Read<'p, [f32]>) -> Self {
        Self { bias: Some(bias), ..self }
    }

    pub(crate) fn accumulating(self, accumulates: bool) -> Self {
        Self { product: Product { accumulates: accumulates.into(), ..self.product }, ..self }
    }

    pub(crate) fn dispatch(
        self,
        pass: &mut Pass<'_, 'p>,
        (a, a_view): (Read<'p, [f32]>, View),
        (b, b_view): (Read<'p, [f32]>, View),
        (c, c_view): (Write<'p, [f32]>, View),
    ) -> Result<()> {
        let Self { product, sequences, bias } = self;
        let (rows, columns) = (product.rows as usize, product.columns as usize);
        let matrices = sequences * product.heads as usize;
        let tiles = |side| [columns.div_ceil(side), rows.div_ceil(side), matrices];
        let wide =
            rows.min(columns) > 64 && tiles(128).iter().product::<usize>() >= ENOUGH_WIDE_TILES;
        let product = Product { adds_bias: bias.is_some().into(), ..product };
        // Every binding needs a buffer, so without a bias `a` stands in and is not read.
        let bias = bias.unwrap_or(a);
        let kernel = MatrixProduct { wide, product, a_view, b_view, c_view, a, b, bias, c };
        Ok(pass.dispatch(kernel, Grid::workgroups(tiles(if wide { 128 } else { 64 })))?)
    }
}
