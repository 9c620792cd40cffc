//! The gradients of a product, which are products themselves.

use wgpu_barrier::{Encoder, Read, WgslFloat, Write};

use super::forward::multiply;
use super::operand::Operand;
use super::product::Matmul;
use crate::error::Result;
use crate::layers::Activation;
use crate::layers::column_sums::column_sums;
use crate::layers::shape::{Layer, Rows};

/// Where [`matmul_backward`] puts the gradients that are wanted. Each is overwritten, and is stored
/// as its operand is.
#[derive(Debug)]
#[must_use]
pub struct MatmulGradients<'p, T> {
    a: Option<Write<'p, [T]>>,
    b: Option<Write<'p, [T]>>,
    bias: Option<Write<'p, [T]>>,
}

impl<'p, T> MatmulGradients<'p, T> {
    /// None is wanted yet.
    pub fn new() -> Self {
        Self { a: None, b: None, bias: None }
    }

    /// Puts the gradient of `a` here.
    pub fn a(self, a: impl Into<Option<Write<'p, [T]>>>) -> Self {
        Self { a: a.into(), ..self }
    }

    /// Puts the gradient of `b` here.
    pub fn b(self, b: impl Into<Option<Write<'p, [T]>>>) -> Self {
        Self { b: b.into(), ..self }
    }

    /// Puts the gradient of the bias here.
    pub fn bias(self, bias: impl Into<Option<Write<'p, [T]>>>) -> Self {
        Self { bias: bias.into(), ..self }
    }
}

impl<T> Default for MatmulGradients<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}

/// The gradients of [`matmul`](super::matmul), from its output's gradient `dc`. That of a residual is `dc` itself.
///
/// # Errors
///
/// As that. Also if the product has an activation, whose gradient needs the value before it:
/// to train, use [`activate`](crate::layers::activate) after a product that has none.
pub fn matmul_backward<'p, T: WgslFloat>(
    encoder: &mut Encoder,
    product: Matmul<'_, T>,
    a: Read<'p, [T]>,
    b: Read<'p, [T]>,
    dc: Read<'p, [T]>,
    gradients: MatmulGradients<'_, T>,
) -> Result<()> {
    let layer = Layer("matmul_backward");
    product.check(layer, [a.len(), b.len(), dc.len()])?;
    if product.activation != Activation::Identity {
        let activation = product.activation;
        return Err(layer.refuse(format!(
            "{activation:?} is fused into the product; use `activate` and `activate_backward`"
        )));
    }
    let Matmul { batch, rows, inner, columns, .. } = product;
    let len = |gradient: &Option<Write<'_, [T]>>, otherwise| {
        gradient.as_ref().map_or(otherwise, Write::len)
    };
    layer.check("gradients.a", len(&gradients.a, a.len()), &[batch, rows, inner])?;
    layer.check("gradients.b", len(&gradients.b, b.len()), &[batch, inner, columns])?;
    layer.check("gradients.bias", len(&gradients.bias, columns), &[columns])?;

    let gradient = |encoder: &mut Encoder,
                    operands: [&mut Operand<'p, T>; 2],
                    [a_is_transposed, b_is_transposed]: [bool; 2],
                    [rows, inner, columns]: [usize; 3],
                    to| {
        if inner == 0 {
            return Ok(encoder.clear(to)?);
        }
        let plain = Matmul::new(rows, inner, columns).batch(batch).scale(product.scale);
        let gradient = Matmul { a_is_transposed, b_is_transposed, tiling: product.tiling, ..plain };
        multiply(encoder, layer, gradient, operands, to)
    };
    let Matmul { a_is_transposed, b_is_transposed, .. } = product;
    encoder.all_or_nothing(|encoder| {
        let [a, b, d] = &mut [a, b, dc].map(Operand::new);
        match gradients.a {
            Some(da) if a_is_transposed => {
                gradient(encoder, [b, d], [b_is_transposed, true], [inner, columns, rows], da)?
            }
            Some(da) => {
                gradient(encoder, [d, b], [false, !b_is_transposed], [rows, columns, inner], da)?
            }
            None => {}
        }
        match gradients.b {
            Some(db) if b_is_transposed => {
                gradient(encoder, [d, a], [true, a_is_transposed], [columns, rows, inner], db)?
            }
            Some(db) => {
                gradient(encoder, [a, d], [!a_is_transposed, false], [inner, rows, columns], db)?
            }
            None => {}
        }
        match gradients.bias {
            Some(d_bias) if columns > 0 => column_sums(
                encoder,
                &Rows { layer, range: 0..batch * rows, width: columns },
                dc,
                None,
                d_bias,
            ),
            _ => Ok(()),
        }
    })
}
