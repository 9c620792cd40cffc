//! Softmax.

use wgpu_barrier::{Encoder, Grid, Kernel, Read, WgslFloat, Write};

use super::shape::Layer;
use crate::error::Result;

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "forward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl", "src/layers/softmax.wgsl"])]
struct Softmax<'p, T> {
    width: u32,
    x: Read<'p, [T]>,
    y: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "backward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl", "src/layers/softmax.wgsl"])]
struct SoftmaxBackward<'p, T> {
    width: u32,
    probabilities: Read<'p, [T]>,
    gradient: Write<'p, [T]>,
}

/// The softmax of each row of `width` elements. A row of minus infinities gives zeros.
///
/// # Errors
///
/// If `x` is not whole rows, or `y` has another length.
pub fn softmax<T: WgslFloat>(
    encoder: &mut Encoder,
    width: usize,
    x: Read<'_, [T]>,
    mut y: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("softmax");
    let rows = layer.rows("x", x.len(), width)?;
    layer.check("y", y.len(), &rows.shape())?;
    encoder.all_or_nothing(|encoder| {
        for piece in rows.pieces::<T>(encoder) {
            let kernel = Softmax { width: width as u32, x: piece.of(x)?, y: piece.of_mut(&mut y)? };
            encoder.run(kernel, Grid::workgroups(piece.count()))?;
        }
        Ok(())
    })
}

/// Turns the gradient of [`softmax`]'s output `y` into that of its input, in place. Fails as that does.
pub fn softmax_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    width: usize,
    y: Read<'_, [T]>,
    mut gradient: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("softmax_backward");
    let rows = layer.rows("y", y.len(), width)?;
    layer.check("gradient", gradient.len(), &rows.shape())?;
    encoder.all_or_nothing(|encoder| {
        for piece in rows.pieces::<T>(encoder) {
            let gradient = piece.of_mut(&mut gradient)?;
            let kernel =
                SoftmaxBackward { width: width as u32, probabilities: piece.of(y)?, gradient };
            encoder.run(kernel, Grid::workgroups(piece.count()))?;
        }
        Ok(())
    })
}
