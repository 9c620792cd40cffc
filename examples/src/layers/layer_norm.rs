//! LayerNorm.

use wgpu_barrier::{Grid, Kernel, Read, Write};

use super::{Recorder, Rows, column_sums};
use crate::error::Result;

#[derive(Kernel)]
#[kernel(wgsl = ["src/layers/row_reduce.wgsl", "src/layers/layer_norm.wgsl"], entry = "forward")]
struct LayerNorm<'p> {
    x: Read<'p, [f32]>,
    weight: Read<'p, [f32]>,
    bias: Read<'p, [f32]>,
    y: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = ["src/layers/row_reduce.wgsl", "src/layers/layer_norm.wgsl"], entry = "backward")]
struct LayerNormBackward<'p> {
    x: Read<'p, [f32]>,
    weight: Read<'p, [f32]>,
    dy: Read<'p, [f32]>,
    dx: Write<'p, [f32]>,
    d_weight_rows: Write<'p, [f32]>,
}

pub(crate) fn forward(
    rec: &mut Recorder,
    x: &Rows,
    [weight, bias]: [Read<'_, [f32]>; 2],
) -> Result<Rows> {
    let mut y = rec.output("layer norm", x.rows, x.width)?;
    let kernel = LayerNorm { x: x.read(), weight, bias, y: y.write() };
    rec.encoder.run(kernel, Grid::workgroups(x.rows))?;
    Ok(y)
}

pub(crate) fn backward(
    rec: &mut Recorder,
    (x, dy): (&Rows, &Rows),
    [weight, _]: [Read<'_, [f32]>; 2],
    [d_weight, d_bias]: [Write<'_, [f32]>; 2],
) -> Result<Rows> {
    let mut dx = rec.output("layer norm gradient", x.rows, x.width)?;
    let mut shares = rec.output("layer norm weight gradient", x.rows, x.width)?;
    let kernel = LayerNormBackward {
        x: x.read(),
        weight,
        dy: dy.read(),
        dx: dx.write(),
        d_weight_rows: shares.write(),
    };
    rec.encoder.run(kernel, Grid::workgroups(x.rows))?;

    let mut pass = rec.encoder.pass("layer norm parameters");
    column_sums::dispatch(&mut pass, &shares, d_weight)?;
    column_sums::dispatch(&mut pass, dy, d_bias)?;
    Ok(dx)
}
