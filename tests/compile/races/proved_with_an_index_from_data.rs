use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(proved)]
#[kernel(source = "
    @group(0) @binding(0) var<storage> ids: array<u32>;
    @group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        if id.x < arrayLength(&ids) { atomicAdd(&counts[ids[id.x]], 1u); }
    }
")]
struct Count<'p> {
    ids: Read<'p, [u32]>,
    counts: Atomic<'p, [u32]>,
}

fn main() {}
