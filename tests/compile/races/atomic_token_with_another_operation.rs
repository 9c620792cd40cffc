use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
        atomicMax(&total, id.x);
    }
")]
struct Example<'p> {
    total: Atomic<'p, u32>,
}

fn main() {}
