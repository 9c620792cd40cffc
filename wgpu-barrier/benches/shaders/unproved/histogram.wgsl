@group(0) @binding(0) var<uniform> len: u32;
@group(0) @binding(1) var<storage> places: array<u32>;
@group(0) @binding(2) var<storage, read_write> out: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < len {
        atomicAdd(&out[places[id.x]], 1u);
    }
}
