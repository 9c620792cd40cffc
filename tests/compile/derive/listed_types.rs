use wgpu_barrier::{Encoder, Grid, Kernel, Write};

#[derive(Kernel)]
#[kernel(one_workgroup, types(T = [f32, f16]), source = "
    alias T = f32;
    @group(0) @binding(0) var<storage, read_write> x: T;
    @compute @workgroup_size(1) fn main() { x = 1.0f; }
")]
struct InvalidForHalves<'p, T> {
    x: Write<'p, T>,
}

#[derive(Kernel)]
#[kernel(one_workgroup, types(T = [f32, f16]), source = "
    alias T = f32;
    @group(0) @binding(0) var<storage, read_write> x: f32;
    @compute @workgroup_size(1) fn main() { x = 1.0; }
")]
struct AlwaysFloat<'p, T> {
    x: Write<'p, T>,
}

#[derive(Kernel)]
#[kernel(one_workgroup, types(T = [f32, f16]), source = "
    @group(0) @binding(0) var<storage, read_write> x: f32;
    @compute @workgroup_size(1) fn main() { x = 1.0; }
")]
struct NoAlias<'p, T> {
    x: Write<'p, T>,
}

fn not_listed(encoder: &mut Encoder, x: Write<'_, u32>) {
    let _ = encoder.run(AlwaysFloat { x }, Grid::threads(1));
}

fn main() {}
