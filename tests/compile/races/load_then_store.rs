use wgpu_barrier::*;

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> total: atomic<u32>;
    @compute @workgroup_size(64)
    fn main() {
        atomicStore(&total, atomicLoad(&total) + 1u);
    }
")]
struct Example<'p> {
    total: Write<'p, u32>,
}

fn main() {}
