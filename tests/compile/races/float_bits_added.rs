use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @group(0) @binding(1) var<storage, read_write> data: array<f32>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        atomicAdd(&total, bitcast<u32>(data[id.x]));
    }
")]
struct Example<'p> {
    total: Atomic<'p, u32>,
    data: Read<'p, [f32]>,
}

fn main() {}
