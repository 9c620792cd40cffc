use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(proved, allow(shared_write, reason = "this cannot stand in for a proof"))]
#[kernel(source = "
    @group(0) @binding(0) var<storage> ids: array<u32>;
    @group(0) @binding(1) var<storage, read_write> out: array<u32, 256>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        out[ids[id.x] % 256u] = id.x;
    }
")]
struct Scatter<'p> {
    ids: Read<'p, [u32]>,
    out: Write<'p, [u32; 256]>,
}

fn main() {}
