use wgpu_barrier::{Encoder, Grid, Kernel, Write};

#[derive(Kernel)]
struct Step<'p> {
    x: Write<'p, [f32]>,
}

fn step(encoder: &mut Encoder, x: Write<'_, [f32]>) {
    let _ = encoder.run(Step { x }, Grid::threads(1));
}

fn main() {}
