// What the backward pass needs of each query and head: its log sum, and its *drift*, which is the
// dot product of its output with that output's gradient.

// A workgroup takes so many, and so many invocations share the dot product of each.
const ROWS = 16u;
const SHARES = 16u;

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

var<workgroup> shares: array<array<f32, SHARES + 1u>, ROWS>;

@compute @workgroup_size(SHARES, ROWS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let number = group.x * ROWS + local.y;
    let row = starts.row + number;
    let start = starts.output + number * head_width;
    var drift = 0.0;
    if row < arrayLength(&summaries) {
        for (var first = 0u; first < head_width; first += SHARES) {
            let channel = first + local.x;
            if channel < head_width { drift += f32(y[start + channel]) * f32(dy[start + channel]); }
        }
    }
    shares[local.y][local.x] = drift;
    workgroupBarrier();
    if local.x > 0u || row >= arrayLength(&summaries) { return; }
    for (var share = 1u; share < SHARES; share++) { drift += shares[local.y][share]; }
    summaries[row] = vec2(log_sums[row], drift);
}
