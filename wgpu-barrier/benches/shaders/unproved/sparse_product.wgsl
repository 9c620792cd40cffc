@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage> starts: array<u32>;
@group(0) @binding(2) var<storage> columns: array<u32>;
@group(0) @binding(3) var<storage> entries: array<f32>;
@group(0) @binding(4) var<storage> x: array<f32>;
@group(0) @binding(5) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= rows {
        return;
    }
    var sum = 0.0;
    for (var entry = starts[id.x]; entry < starts[id.x + 1u]; entry++) {
        sum += entries[entry] * x[columns[entry]];
    }
    out[id.x] = sum;
}
