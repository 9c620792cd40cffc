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

/// The gradient of one operand, which is a product of `dc` and the other.
struct Gradient<'o, 'p, T> {
    product: Matmul<'p, T>,
    operands: [&'o mut Operand<'p, T>; 2],
    is_stored_transposed: bool,
}

impl<T: WgslFloat> Gradient<'_, '_, T> {
    fn record(self, encoder: &mut Encoder, layer: Layer, to: Write<'_, [T]>) -> Result<()> {
        let Self { product, operands: [left, right], is_stored_transposed } = self;
        if product.inner == 0 {
            return Ok(encoder.clear(to)?);
        }
        if !is_stored_transposed {
            return multiply(encoder, layer, product, [left, right], to);
        }
        // The transpose of a product is that of the transposes, in the other order.
        let transposed = Matmul {
            rows: product.columns,
            columns: product.rows,
            a_is_transposed: !product.b_is_transposed,
            b_is_transposed: !product.a_is_transposed,
            ..product
        };
        multiply(encoder, layer, transposed, [right, left], to)
    }
}

/// The gradients of [`matmul`](super::matmul), from its output's gradient `dc`. That of a residual is `dc` itself.
///
/// # Errors
///
/// As [`matmul`](super::matmul). Also if the matmul has an activation, whose gradient needs the value before it:
/// to train, use [`activate`](crate::layers::activate) after a matmul that has none.
pub fn matmul_backward<T: WgslFloat>(
    encoder: &mut Encoder,
    product: Matmul<'_, T>,
    a: Read<'_, [T]>,
    b: Read<'_, [T]>,
    dc: Read<'_, [T]>,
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

    let Matmul { a_is_transposed, b_is_transposed, scale, tiling, .. } = product;
    let plain = |rows, inner, columns| Matmul {
        tiling,
        ..Matmul::new(rows, inner, columns).batch(batch).scale(scale)
    };
    encoder.all_or_nothing(|encoder| {
        let [a, b, d] = &mut [a, b, dc].map(Operand::new);
        if let Some(da) = gradients.a {
            let product =
                Matmul { b_is_transposed: !b_is_transposed, ..plain(rows, columns, inner) };
            let gradient =
                Gradient { product, operands: [d, b], is_stored_transposed: a_is_transposed };
            gradient.record(encoder, layer, da)?;
        }
        if let Some(db) = gradients.b {
            let product =
                Matmul { a_is_transposed: !a_is_transposed, ..plain(inner, rows, columns) };
            let gradient =
                Gradient { product, operands: [a, d], is_stored_transposed: b_is_transposed };
            gradient.record(encoder, layer, db)?;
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
