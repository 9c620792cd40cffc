//! The activation.

use wgpu_barrier::{Grid, Kernel, Read, Write};

use super::{Recorder, Rows};
use crate::error::Result;

#[derive(Kernel)]
#[kernel(wgsl = "src/layers/gelu.wgsl", entry = "forward")]
struct Gelu<'p> {
    width: u32,
    x: Read<'p, [f32]>,
    y: Write<'p, [f32]>,
}

#[derive(Kernel)]
#[kernel(wgsl = "src/layers/gelu.wgsl", entry = "backward")]
struct GeluBackward<'p> {
    width: u32,
    x: Read<'p, [f32]>,
    #[wgsl(name = "y")]
    gradient: Write<'p, [f32]>,
}

pub(crate) fn forward(rec: &mut Recorder, x: &Rows) -> Result<Rows> {
    let mut y = rec.output("gelu", x.rows, x.width)?;
    let kernel = Gelu { width: x.width as u32, x: x.read(), y: y.write() };
    rec.encoder.run(kernel, Grid::threads([x.width, x.rows]))?;
    Ok(y)
}

pub(crate) fn backward(rec: &mut Recorder, x: &Rows, mut gradient: Rows) -> Result<Rows> {
    let kernel = GeluBackward { width: x.width as u32, x: x.read(), gradient: gradient.write() };
    rec.encoder.run(kernel, Grid::threads([x.width, x.rows]))?;
    Ok(gradient)
}
