//! `y = x w + b`, with `w` stored input-major as in GPT-2.

use wgpu_barrier::{Read, Write};

use super::matmul::{Matmul, View};
use super::{Recorder, Rows, column_sums};
use crate::error::Result;

pub(crate) fn forward(
    rec: &mut Recorder,
    x: &Rows,
    [weight, bias]: [Read<'_, [f32]>; 2],
) -> Result<Rows> {
    let mut y = rec.output("linear", x.rows, bias.len())?;
    let (inputs, outputs) = (View::row_major(x.width), View::row_major(y.width));
    let product = Matmul::new(x.rows, x.width, y.width).plus_bias(bias);
    product.dispatch(
        &mut rec.encoder.pass("linear"),
        (x.read(), inputs),
        (weight, outputs),
        (y.write(), outputs),
    )?;
    Ok(y)
}

/// The three gradients do not depend on each other, so they share a pass.
pub(crate) fn backward(
    rec: &mut Recorder,
    (x, dy): (&Rows, &Rows),
    [weight, _]: [Read<'_, [f32]>; 2],
    [d_weight, d_bias]: [Write<'_, [f32]>; 2],
) -> Result<Rows> {
    let mut dx = rec.output("linear gradient", x.rows, x.width)?;
    let (inputs, outputs) = (View::row_major(x.width), View::row_major(dy.width));
    let mut pass = rec.encoder.pass("linear backward");
    Matmul::new(x.rows, dy.width, x.width).dispatch(
        &mut pass,
        (dy.read(), outputs),
        (weight, outputs.transposed()),
        (dx.write(), inputs),
    )?;
    Matmul::new(x.width, x.rows, dy.width).dispatch(
        &mut pass,
        (x.read(), inputs.transposed()),
        (dy.read(), outputs),
        (d_weight, outputs),
    )?;
    column_sums::dispatch(&mut pass, dy, d_bias)?;
    pass.end();
    Ok(dx)
}
