use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> data: array<f32>;
    @group(0) @binding(1) var<storage, read_write> total: f32;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
        if lane == 0u { total = total + data[id.x]; }
    }
")]
struct Example<'p> {
    data: Read<'p, [f32]>,
    total: Write<'p, f32>,
}

fn main() {}
