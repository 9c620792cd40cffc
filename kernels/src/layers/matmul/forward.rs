//! Records a product, in as many dispatches as it needs.

use wgpu_barrier::{Buffer, Encoder, Read, WgslFloat, Write};

use super::kernels::{Portable, Variant, Work};
use super::method::Method;
use super::operand::Operand;
use super::piece::Piece;
use super::product::Matmul;
use crate::error::Result;
use crate::layers::shape::Layer;

/// `c = a b`, with whatever `product` fuses into it. A matrix may be larger than one binding.
///
/// # Errors
///
/// If a length does not suit the shape, `inner` is 0, or a [`Tiling`](super::Tiling) was asked for that cannot be had.
pub fn matmul<T: WgslFloat>(
    encoder: &mut Encoder,
    product: Matmul<'_, T>,
    a: Read<'_, [T]>,
    b: Read<'_, [T]>,
    c: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("matmul");
    product.check(layer, [a.len(), b.len(), c.len()])?;
    let operands = [&mut Operand::new(a), &mut Operand::new(b)];
    encoder.all_or_nothing(|encoder| multiply(encoder, layer, product, operands, c))
}

/// The lengths have been checked.
pub(super) fn multiply<'p, T: WgslFloat>(
    encoder: &mut Encoder,
    layer: Layer,
    product: Matmul<'_, T>,
    [a, b]: [&mut Operand<'p, T>; 2],
    mut c: Write<'_, [T]>,
) -> Result<()> {
    if c.is_empty() {
        return Ok(());
    }
    let Method { variant, part_steps } = Method::best(encoder, layer, &product)?;
    let stored = Piece::whole(&product, 1);
    let whole = Piece::whole(&product, variant.row_multiple());
    let operands = [
        a.with_stride(encoder, stored.a.stride, whole.a.stride)?,
        b.with_stride(encoder, stored.b.stride, whole.b.stride)?,
    ];
    let work = |piece| Work::new(product, piece, operands);

    if let Some(steps) = part_steps {
        let parts = product.inner.div_ceil(steps);
        let mut sums = encoder.uncleared_scratch(parts * whole.quads())?;
        let in_parts = Work { carried: Some(sums.write()), part_steps, ..work(whole.clone()) };
        variant.run(encoder, in_parts)?;
        let last =
            Work { c: Some(c), carried: Some(sums.write()), earlier_sums: parts, ..work(whole) };
        return Variant::Portable(Portable::AddParts).run(encoder, last);
    }
    for block in whole.blocks::<T>(encoder, variant.tile()) {
        let quads = block.quads();
        let stretches = block.stretches::<T>(encoder);
        let last = stretches.len() - 1;
        let mut sums = (last > 0).then(|| encoder.uncleared_scratch(quads)).transpose()?;
        for (number, stretch) in stretches.into_iter().enumerate() {
            let work = Work {
                c: (number == last).then(|| c.reborrow()),
                carried: sums.as_mut().map(Buffer::write),
                earlier_sums: number.min(1),
                ..work(stretch)
            };
            variant.run(encoder, work)?;
        }
    }
    Ok(())
}
