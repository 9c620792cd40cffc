@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
@group(0) @binding(2) var<storage, read_write> total: atomic<u32>;
@group(0) @binding(3) var<uniform> value: u32;

@compute @workgroup_size(64)
fn double(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&dst) { dst[id.x] = 2.0 * src[id.x]; }
}

@compute @workgroup_size(64)
fn fill(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&dst) { dst[id.x] = f32(value); }
}

@compute @workgroup_size(64)
fn count() {
    atomicAdd(&total, 1u);
}

@compute @workgroup_size(64)
fn peak(@builtin(global_invocation_id) id: vec3u) {
    atomicMax(&total, id.x);
}
