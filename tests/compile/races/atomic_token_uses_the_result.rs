use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @group(0) @binding(1) var<storage, read_write> data: array<f32>;
    @compute @workgroup_size(64)
    fn main() {
        data[atomicAdd(&total, 1u)] = 1.0;
    }
")]
struct Example<'p> {
    total: Atomic<'p, u32>,
    data: Write<'p, [f32]>,
}

fn main() {}
