use wgpu_barrier::{Buffer, Encased, Encoder, Grid, Kernel, Read, Result, Shader, Write};

#[derive(Kernel)]
#[kernel(types(T = [f32, f16]))]
struct Step<'a, 'b, T> {
    src: Read<'a, [Encased<f32>]>,
    dst: Option<Write<'b, [T]>>,
}

fn steps(encoder: &mut Encoder, shader: &Shader, [a, b]: &mut [Buffer<[f32]>; 2]) -> Result<()> {
    let mut pass = encoder.pass("steps");
    let first = Step { src: a.read().cast()?, dst: Some(b.write()) };
    pass.dispatch(shader.with(first)?, Grid::threads(1))?;
    let second = Step::<f32> { src: b.read().cast()?, dst: None };
    pass.dispatch(shader.with(second)?, Grid::threads(1))
}

fn main() {}
