use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> data: array<f32>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        data[id.x] = 1.0;
    }
")]
struct Example<'p> {
    data: Write<'p, [f32]>,
    factor: f32,
}

fn main() {}
