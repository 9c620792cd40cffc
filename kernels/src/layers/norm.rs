//! LayerNorm and RMSNorm.

use wgpu_barrier::{Encoder, Kernel, Read, Vec2, Vec4, WgslFloat, Write};

use super::by_row::{Piece, Run, by_row};
use super::column_sums::{Normalised, column_sums};
use super::shape::{Layer, Rows};
use crate::error::{Result, Rule};

/// A norm over each row, with its parameters. The rows are as wide as `weight`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RowNorm<'p, T> {
    centred: bool,
    epsilon: f32,
    weight: Read<'p, [T]>,
    bias: Option<Read<'p, [T]>>,
}

/// Where [`normalise_backward`] puts its results. Each is overwritten.
#[derive(Debug)]
#[must_use]
pub struct NormGradients<'p, T> {
    x: Write<'p, [T]>,
    weight: Option<Write<'p, [T]>>,
    bias: Option<Write<'p, [T]>>,
    residual: Option<Read<'p, [T]>>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "forward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl"])]
#[kernel(wgsl = ["src/layers/by_row.wgsl", "src/layers/norm.wgsl"])]
struct Normalise<'p, T> {
    width: u32,
    segments: u32,
    piece: Piece,
    reductions: Option<Write<'p, [Vec4]>>,
    centred: bool,
    epsilon: f32,
    x: Read<'p, [T]>,
    weight: Read<'p, [T]>,
    bias: Option<Read<'p, [T]>>,
    y: Write<'p, [T]>,
}

#[derive(Kernel)]
#[kernel(proved, types(T = [f32, f16]), entry = "backward")]
#[kernel(wgsl = ["src/layers/element.wgsl", "src/layers/row_reduce.wgsl"])]
#[kernel(wgsl = ["src/layers/by_row.wgsl", "src/layers/norm.wgsl"])]
struct NormaliseBackward<'p, T> {
    width: u32,
    segments: u32,
    piece: Piece,
    reductions: Option<Write<'p, [Vec4]>>,
    centred: bool,
    epsilon: f32,
    x: Read<'p, [T]>,
    weight: Read<'p, [T]>,
    dy: Read<'p, [T]>,
    residual: Option<Read<'p, [T]>>,
    dx: Write<'p, [T]>,
    spreads: Write<'p, [Vec2]>,
}

impl<'p, T: WgslFloat> RowNorm<'p, T> {
    /// LayerNorm: `(x - mean) / sqrt(variance + epsilon) * weight`.
    pub fn layer(weight: Read<'p, [T]>) -> Self {
        Self { centred: true, epsilon: 1e-5, weight, bias: None }
    }

    /// RMSNorm: `x / sqrt(mean(x²) + epsilon) * weight`.
    pub fn rms(weight: Read<'p, [T]>) -> Self {
        Self { centred: false, ..Self::layer(weight) }
    }

    /// Adds this to each row afterwards.
    pub fn bias(self, bias: Read<'p, [T]>) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// Takes the place of 1e-5.
    pub fn epsilon(self, epsilon: f32) -> Self {
        Self { epsilon, ..self }
    }

    fn rows(&self, layer: Layer, x: Read<'_, [T]>) -> Result<Rows> {
        let rows = layer.rows("x", x.len(), self.weight.len())?;
        self.check(layer, rows.width)?;
        Ok(rows)
    }

    pub(super) fn check(&self, layer: Layer, width: usize) -> Result<()> {
        Rule::NOT_NEGATIVE.check("`epsilon`", self.epsilon.into())?;
        layer.check("weight", self.weight.len(), &[width])?;
        layer.check("bias", self.bias.map_or(width, |bias| bias.len()), &[width])
    }

    /// Its weight and its epsilon, if it is an RMSNorm with no bias.
    pub(super) fn as_plain_rms(&self) -> Option<(Read<'p, [T]>, f32)> {
        (!self.centred && self.bias.is_none()).then_some((self.weight, self.epsilon))
    }
}

impl<'p, T> NormGradients<'p, T> {
    /// Puts the gradient of the input here.
    pub fn new(x: Write<'p, [T]>) -> Self {
        Self { x, weight: None, bias: None, residual: None }
    }

    /// Puts the gradient of the weight here.
    pub fn weight(self, weight: impl Into<Option<Write<'p, [T]>>>) -> Self {
        Self { weight: weight.into(), ..self }
    }

    /// Puts the gradient of the bias here.
    pub fn bias(self, bias: impl Into<Option<Write<'p, [T]>>>) -> Self {
        Self { bias: bias.into(), ..self }
    }

    /// Adds this to the gradient of the input. It is what reaches that by a residual connection.
    pub fn residual(self, residual: impl Into<Option<Read<'p, [T]>>>) -> Self {
        Self { residual: residual.into(), ..self }
    }
}

/// `y = norm(x)`, row by row.
///
/// # Errors
///
/// If `x` is not whole rows, another length does not suit it, or `epsilon` is negative.
pub fn normalise<T: WgslFloat>(
    encoder: &mut Encoder,
    norm: RowNorm<'_, T>,
    x: Read<'_, [T]>,
    mut y: Write<'_, [T]>,
) -> Result<()> {
    let layer = Layer("normalise");
    let rows = norm.rows(layer, x)?;
    layer.check("y", y.len(), &rows.shape())?;
    let RowNorm { centred, epsilon, weight, bias } = norm;
    by_row::<T>(encoder, &rows, 2, |encoder, run| {
        let Run { width, segments, piece, reductions, matrix, grid, .. } = run;
        let x = matrix.of(x)?;
        let y = matrix.of_mut(&mut y)?;
        let kernel =
            Normalise { width, segments, piece, reductions, centred, epsilon, x, weight, bias, y };
        Ok(encoder.run(kernel, grid)?)
    })
}

/// The gradients of [`normalise`], from its input `x` and its output's gradient `dy`. Fails as that does.
pub fn normalise_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    norm: RowNorm<'_, T>,
    x: Read<'_, [T]>,
    dy: Read<'_, [T]>,
    gradients: NormGradients<'_, T>,
) -> Result<()> {
    let layer = Layer("normalise_backward");
    let rows = norm.rows(layer, x)?;
    let NormGradients { x: mut dx, weight: d_weight, bias: d_bias, residual } = gradients;
    layer.check("dy", dy.len(), &rows.shape())?;
    layer.check("gradients.x", dx.len(), &rows.shape())?;
    layer.check("gradients.residual", residual.unwrap_or(x).len(), &rows.shape())?;
    for (name, gradient) in [("gradients.weight", &d_weight), ("gradients.bias", &d_bias)] {
        layer.check(name, gradient.as_ref().map_or(rows.width, Write::len), &[rows.width])?;
    }
    encoder.all_or_nothing(|encoder| {
        let mut spreads = encoder.uncleared_scratch(rows.count())?;
        by_row::<T>(encoder, &rows, 3, |encoder, run| {
            let Run { width, segments, piece, reductions, matrix, column, grid } = run;
            let kernel = NormaliseBackward {
                width,
                segments,
                piece,
                reductions,
                centred: norm.centred,
                epsilon: norm.epsilon,
                x: matrix.of(x)?,
                weight: norm.weight,
                dy: matrix.of(dy)?,
                residual: residual.map(|residual| matrix.of(residual)).transpose()?,
                dx: matrix.of_mut(&mut dx)?,
                spreads: spreads.write().slice(column.elements)?,
            };
            Ok(encoder.run(kernel, grid)?)
        })?;
        if let Some(d_weight) = d_weight {
            column_sums(
                encoder,
                &rows,
                dy,
                Some(Normalised { x, spreads: spreads.read() }),
                d_weight,
            )?;
        }
        d_bias.map_or(Ok(()), |d_bias| column_sums(encoder, &rows, dy, None, d_bias))
    })
}
