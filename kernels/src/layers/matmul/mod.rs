//! The matrix product.

mod backward;
mod kernels;
mod piece;
mod split;
mod tensor_cores;

use wgpu_barrier::{Buffer, Encoder, Read, WgslFloat, Write, f16};

pub use backward::{MatmulGradients, matmul_backward};
pub use kernels::Tiling;
use piece::{Axis, Piece};

use super::Activation;
use super::cores::QUAD;
use super::shape::Layer;
use crate::columns::Columns;
use crate::error::{Result, Rule};

/// The shape of a product, and what is fused into it. In full, it is
/// `c = activation(scale * a b + bias + c) + residual`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Matmul<'p, T> {
    batch: usize,
    rows: usize,
    inner: usize,
    columns: usize,
    a_is_transposed: bool,
    b_is_transposed: bool,
    scale: f32,
    bias: Option<Read<'p, [T]>>,
    accumulates: bool,
    activation: Activation,
    residual: Option<Read<'p, [T]>>,
    tiling: Option<Tiling>,
    /// The stored rows of `a` and `b` are padded with zeros to a multiple of this.
    row_multiple: usize,
}

impl<'p, T: WgslFloat> Matmul<'p, T> {
    /// `a` is `rows` × `inner`, `b` is `inner` × `columns`, and `c` is `rows` × `columns`.
    pub fn new(rows: usize, inner: usize, columns: usize) -> Self {
        Self {
            batch: 1,
            rows,
            inner,
            columns,
            a_is_transposed: false,
            b_is_transposed: false,
            scale: 1.0,
            bias: None,
            accumulates: false,
            activation: Activation::Identity,
            residual: None,
            tiling: None,
            row_multiple: 1,
        }
    }

    /// Each buffer has this many matrices, one after the other. If all share one `b`, multiply
    /// `rows` instead.
    pub fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// `a` is stored as `inner` × `rows`.
    pub fn transpose_a(self) -> Self {
        Self { a_is_transposed: true, ..self }
    }

    /// `b` is stored as `columns` × `inner`, as the weight of PyTorch's `Linear` is.
    pub fn transpose_b(self) -> Self {
        Self { b_is_transposed: true, ..self }
    }

    /// Multiplies the product by this.
    pub fn scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Adds this to each row.
    pub fn bias(self, bias: Read<'p, [T]>) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// Adds what `c` held before.
    pub fn accumulate(self) -> Self {
        Self { accumulates: true, ..self }
    }

    /// Applies this to the sum.
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Adds this last. It has the shape of `c`.
    pub fn residual(self, residual: Read<'p, [T]>) -> Self {
        Self { residual: Some(residual), ..self }
    }

    /// Takes this kernel, in place of the one that suits the shape and the adapter.
    pub fn tiling(self, tiling: Tiling) -> Self {
        Self { tiling: Some(tiling), ..self }
    }

    fn check(&self, layer: Layer, [a, b, c]: [usize; 3]) -> Result<()> {
        let &Self { batch, rows, inner, columns, .. } = self;
        layer.count("batch", batch)?;
        layer.count("rows", rows)?;
        layer.side("inner", inner)?;
        layer.count("columns", columns)?;
        Rule::FINITE.check("`scale`", self.scale.into())?;
        layer.check("a", a, &[batch, rows, inner])?;
        layer.check("b", b, &[batch, inner, columns])?;
        layer.check("c", c, &[batch, rows, columns])?;
        layer.check("bias", self.bias.map_or(columns, |bias| bias.len()), &[columns])?;
        layer.check(
            "residual",
            self.residual.map_or(c, |residual| residual.len()),
            &[batch, rows, columns],
        )
    }
}

/// `c = a b`, with whatever `product` fuses into it. A matrix may be larger than one binding.
///
/// # Errors
///
/// If a length does not suit the shape, `inner` is 0, or a [`Tiling`] was asked for that cannot be had.
pub fn matmul<T: WgslFloat>(
    encoder: &mut Encoder,
    product: Matmul<'_, T>,
    a: Read<'_, [T]>,
    b: Read<'_, [T]>,
    c: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("matmul");
    product.check(layer, [a.len(), b.len(), c.len()])?;
    if c.is_empty() {
        return Ok(());
    }
    if product.tiling == Some(Tiling::TensorCores)
        && let Some(reason) = tensor_cores::obstacle::<T>(encoder)
    {
        return Err(layer.refuse(reason));
    }
    if let Some(parts) = split::parts(encoder, &product) {
        return split::matmul_in_parts(encoder, product, parts, a, b, c);
    }
    let tiling = product.tiling.unwrap_or_else(|| Tiling::best(encoder, &product));
    encoder.all_or_nothing(|encoder| {
        let row_multiple = if tiling == Tiling::TensorCores { QUAD } else { 1 };
        let stored = Piece::whole(&product);
        let padded_a = pad_rows(encoder, a, stored.a.stride, row_multiple)?;
        let padded_b = pad_rows(encoder, b, stored.b.stride, row_multiple)?;
        let a = padded_a.as_ref().map_or(a, Buffer::read);
        let b = padded_b.as_ref().map_or(b, Buffer::read);
        let product = Matmul { row_multiple, ..product };
        run_pieces(encoder, &product, tiling, [a, b], c)
    })
}

fn run_pieces<T: WgslFloat>(
    encoder: &mut Encoder,
    product: &Matmul<'_, T>,
    tiling: Tiling,
    operands: [Read<'_, [T]>; 2],
    mut c: Write<'_, [T]>,
) -> Result<()> {
    let whole = Piece::whole(product);
    let pieces = whole.clone().cut::<T>(encoder, tiling);
    let cuts_sums = pieces.iter().any(|piece| piece.range(Axis::Inner).start > 0);
    if !cuts_sums || size_of::<T>() == size_of::<f32>() {
        let run = |piece| tiling.run(encoder, product, piece, operands, c.reborrow(), None);
        return pieces.iter().try_for_each(run);
    }
    // A narrow `c` would round a sum after each piece, and could overflow on the way.
    for block in whole.cut_for_floats(encoder) {
        let all = block.window(block.c).elements;
        let mut sums = encoder.scratch(all.len())?;
        for piece in block.cut::<T>(encoder, tiling) {
            let own = piece.window(piece.c).elements;
            let carried = sums.write().slice(own.start - all.start..own.end - all.start)?;
            tiling.run(encoder, product, &piece, operands, c.reborrow(), Some(carried))?;
        }
    }
    Ok(())
}

/// A copy of an `f16` matrix whose rows are a `multiple` long, unless they are so already.
fn pad_rows<T: WgslFloat>(
    encoder: &mut Encoder,
    matrix: Read<'_, [T]>,
    width: usize,
    multiple: usize,
) -> Result<Option<Buffer<[T]>>> {
    let stride = width.next_multiple_of(multiple);
    if stride == width {
        return Ok(None);
    }
    let rows = matrix.len() / width;
    let mut padded = encoder.scratch::<T>(rows * stride)?;
    Columns { rows, stride, offset: 0, width }.join::<f16>(
        encoder,
        matrix.cast()?,
        padded.write().cast()?,
    )?;
    Ok(Some(padded))
}
