use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> data: array<f32>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        let value = data[id.x];
    }
")]
struct Example<'p> {
    data: Out<'p, [f32]>,
}

fn main() {}
