//! Records a product, in as many dispatches as it needs.

use wgpu_barrier::{Buffer, Encoder, Read, WgslFloat, Write, f16};

use super::kernels::Multiply;
use super::piece::{Axis, Piece};
use super::product::{Matmul, Tiling};
use super::{split, tensor_cores};
use crate::columns::Columns;
use crate::error::Result;
use crate::layers::column_sums::add_bands;
use crate::layers::cores::QUAD;
use crate::layers::shape::{Layer, Window, is_f16};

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
        let stretches = Matmul { batch: parts, inner: product.inner / parts, ..product };
        return encoder.all_or_nothing(|encoder| {
            let mut sums = encoder.scratch(parts * c.len())?;
            matmul(encoder, stretches, a, b, sums.write())?;
            let whole = Window::around(0..c.len());
            add_bands(encoder, sums.read().cast()?, c, &whole, false)
        });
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
    let pieces = whole.clone().cut::<T>(encoder, |piece| tiling.workgroups(encoder, piece));
    let cuts_sums = pieces.iter().any(|piece| piece.range(Axis::Inner).start > 0);
    if !cuts_sums || !is_f16::<T>() {
        return pieces.iter().try_for_each(|piece| {
            tiling.run(encoder, piece, Multiply::new(product, piece, operands, c.reborrow(), None)?)
        });
    }
    // A narrow `c` would round a sum after each piece, and could overflow on the way.
    for block in whole.cut_for_floats(encoder) {
        let all = block.window(block.c).elements;
        let mut sums = encoder.scratch(all.len())?;
        for piece in block.cut::<T>(encoder, |piece| tiling.workgroups(encoder, piece)) {
            let own = piece.window(piece.c).elements;
            let carried = sums.write().slice(own.start - all.start..own.end - all.start)?;
            let call = Multiply::new(product, &piece, operands, c.reborrow(), Some(carried))?;
            tiling.run(encoder, &piece, call)?;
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
