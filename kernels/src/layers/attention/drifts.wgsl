// For each query and head, the dot product of its output with that output's gradient.

override head_width: u32;

@group(0) @binding(0) var<storage> y: array<T>;
@group(0) @binding(1) var<storage> dy: array<T>;
@group(0) @binding(2) var<storage, read_write> drifts: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&drifts) { return; }
    var sum = 0.0;
    for (var channel = 0u; channel < head_width; channel++) {
        sum += f32(y[id.x * head_width + channel]) * f32(dy[id.x * head_width + channel]);
    }
    drifts[id.x] = sum;
}
