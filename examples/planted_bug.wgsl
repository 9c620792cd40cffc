// Counts how often each byte value occurs. One line here is wrong.

@group(0) @binding(0) var<storage> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> bins: array<u32, 256>;
@group(0) @binding(2) var<storage, read_write> atomic_bins: array<atomic<u32>, 256>;

@compute @workgroup_size(64)
fn planted(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&values) {
        bins[values[id.x] % 256u] += 1u;
    }
}

@compute @workgroup_size(64)
fn repaired(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&values) {
        atomicAdd(&atomic_bins[values[id.x] % 256u], 1u);
    }
}
