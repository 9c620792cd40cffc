use wgpu_barrier::{Kernel, Read};

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage> bias: f32;
    @compute @workgroup_size(1) fn main() { _ = bias; }
")]
struct Add<'p> {
    bias: Option<Read<'p, f32>>,
}

fn main() {}
