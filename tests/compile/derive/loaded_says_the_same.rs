// `tests/gpu/loaded.rs` loads these two texts at run time, and expects the same words.
use wgpu_barrier::{Kernel, Read, Write};

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> x: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] = 0u; }
")]
struct Clear<'p> {
    x: Read<'p, [u32]>,
}

#[derive(Kernel)]
#[kernel(source = "
    @group(0) @binding(0) var<storage, read_write> x: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { x[0] = id.x; }
")]
struct Last<'p> {
    x: Write<'p, [u32]>,
}

fn main() {}
