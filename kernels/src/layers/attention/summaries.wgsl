// What the backward pass needs of each query and head: its log sum, and its *drift*, which is the
// dot product of its output with that output's gradient.

const LANES = 64u;

// Where the first is among the log sums, and where its output starts.
struct Starts {
    row: u32,
    output: u32,
}

override head_width: u32;

@group(0) @binding(0) var<uniform> starts: Starts;
@group(0) @binding(1) var<storage> y: array<T>;
@group(0) @binding(2) var<storage> dy: array<T>;
@group(0) @binding(3) var<storage> log_sums: array<f32>;
@group(0) @binding(4) var<storage, read_write> summaries: array<vec2f>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let row = starts.row + id.x;
    if row >= arrayLength(&summaries) { return; }
    let start = starts.output + id.x * head_width;
    var drift = 0.0;
    for (var channel = 0u; channel < head_width; channel++) {
        drift += f32(y[start + channel]) * f32(dy[start + channel]);
    }
    summaries[row] = vec2(log_sums[row], drift);
}
