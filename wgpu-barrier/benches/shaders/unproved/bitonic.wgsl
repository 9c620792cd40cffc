// The length of the runs that are being merged, and the distance between two keys that are compared.
@group(0) @binding(0) var<uniform> stage: vec2u;
@group(0) @binding(1) var<storage, read_write> keys: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let near = id.x;
    let far = near ^ stage.y;
    if far > near {
        let is_rising = (near & stage.x) == 0u;
        let first = keys[near];
        let second = keys[far];
        if (first > second) == is_rising {
            keys[near] = second;
            keys[far] = first;
        }
    }
}
