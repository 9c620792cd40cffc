//! Softmax.

use wgpu_barrier::{Encoder, Kernel, Read, Vec4, WgslFloat, Write};

use super::by_row::{Piece, Run, by_row};
use super::shape::Layer;
use crate::error::Result;

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "forward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl"])]
#[kernel(wgsl = ["src/layers/by_row.wgsl", "src/layers/exponentials.wgsl", "src/layers/softmax.wgsl"])]
struct Softmax<'p, T> {
    width: u32,
    segments: u32,
    piece: Piece,
    reductions: Option<Write<'p, [Vec4]>>,
    x: Read<'p, [T]>,
    y: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "backward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl"])]
#[kernel(wgsl = ["src/layers/by_row.wgsl", "src/layers/exponentials.wgsl", "src/layers/softmax.wgsl"])]
struct SoftmaxBackward<'p, T> {
    width: u32,
    segments: u32,
    piece: Piece,
    reductions: Option<Write<'p, [Vec4]>>,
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
    by_row::<T>(encoder, &rows, 2, |encoder, run| {
        let Run { width, segments, piece, reductions, matrix, grid, .. } = run;
        let x = matrix.of(x)?;
        let y = matrix.of_mut(&mut y)?;
        Ok(encoder.run(Softmax { width, segments, piece, reductions, x, y }, grid)?)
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
    by_row::<T>(encoder, &rows, 1, |encoder, run| {
        let Run { width, segments, piece, reductions, matrix, grid, .. } = run;
        let probabilities = matrix.of(y)?;
        let gradient = matrix.of_mut(&mut gradient)?;
        Ok(encoder.run(
            SoftmaxBackward { width, segments, piece, reductions, probabilities, gradient },
            grid,
        )?)
    })
}
