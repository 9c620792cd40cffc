//! The gradients of a product, which are products themselves.

use wgpu_barrier::{Encoder, Read, WgslFloat, Write};

use super::{Matmul, matmul};
use crate::error::Result;
use crate::layers::Activation;
use crate::layers::column_sums::column_sums;
use crate::layers::shape::{Layer, Rows};

/// Where [`matmul_backward`] puts the gradients that are wanted. Each is overwritten, and is stored
/// as its operand is.
#[derive(Debug)]
pub struct MatmulGradients<'p, T> {
    /// That of `a`.
    pub a: Option<Write<'p, [T]>>,
    /// That of `b`.
    pub b: Option<Write<'p, [T]>>,
    /// That of the bias.
    pub bias: Option<Write<'p, [T]>>,
}

/// A factor of a product, and whether it is stored transposed.
#[derive(Clone, Copy)]
struct Factor<'p, T> {
    values: Read<'p, [T]>,
    is_transposed: bool,
}

impl<T> Factor<'_, T> {
    fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }
}

/// The gradients of [`matmul`], from its output's gradient `dc`. That of a residual is `dc` itself.
///
/// # Errors
///
/// As [`matmul`]. Also if the product has an activation, whose gradient needs the value before it:
/// to train, use [`activate`](crate::layers::activate) after a product that has none.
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

    let a = Factor { values: a, is_transposed: product.a_is_transposed };
    let b = Factor { values: b, is_transposed: product.b_is_transposed };
    let dc = Factor { values: dc, is_transposed: false };
    let multiply = |encoder: &mut Encoder,
                    [left, right]: [Factor<'_, T>; 2],
                    [rows, inner, columns]: [usize; 3],
                    to| {
        if inner == 0 {
            return Ok(encoder.clear(to)?);
        }
        let gradient = Matmul {
            a_is_transposed: left.is_transposed,
            b_is_transposed: right.is_transposed,
            tiling: product.tiling,
            ..Matmul::new(rows, inner, columns).batch(batch).scale(product.scale)
        };
        matmul(encoder, gradient, left.values, right.values, to)
    };
    encoder.all_or_nothing(|encoder| {
        match gradients.a {
            Some(da) if a.is_transposed => {
                multiply(encoder, [b, dc.transposed()], [inner, columns, rows], da)?
            }
            Some(da) => multiply(encoder, [dc, b.transposed()], [rows, columns, inner], da)?,
            None => {}
        }
        match gradients.b {
            Some(db) if b.is_transposed => {
                multiply(encoder, [dc.transposed(), a], [columns, rows, inner], db)?
            }
            Some(db) => multiply(encoder, [a.transposed(), dc], [inner, rows, columns], db)?,
            None => {}
        }
        match gradients.bias {
            Some(d_bias) if columns > 0 => column_sums(
                encoder,
                &Rows { range: 0..batch * rows, width: columns },
                dc.values,
                None,
                d_bias,
            ),
            _ => Ok(()),
        }
    })
}
