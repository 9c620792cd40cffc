use wgpu_barrier::{Buffer, Encoder, Grid, Kernel, Read, Result, Shader, Write};

#[derive(Kernel)]
struct Step<'p> {
    src: Read<'p, [f32]>,
    dst: Write<'p, [f32]>,
}

fn steps(encoder: &mut Encoder, shader: &Shader, [a, b, c]: &mut [Buffer<[f32]>; 3]) -> Result<()> {
    let mut pass = encoder.pass("steps");
    pass.dispatch(shader.with(Step { src: a.read(), dst: b.write() })?, Grid::threads(1))?;
    pass.dispatch(shader.with(Step { src: b.read(), dst: c.write() })?, Grid::threads(1))?;
    Ok(())
}

fn main() {}
