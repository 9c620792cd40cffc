// Convolves the square image `a` with the 9 × 9 weights in `b`, repeating its edges.

@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= side || id.y >= side {
        return;
    }
    let last = i32(side) - 1;
    var sum = 0.0;
    for (var dy = -4; dy <= 4; dy++) {
        for (var dx = -4; dx <= 4; dx++) {
            let x = u32(clamp(i32(id.x) + dx, 0, last));
            let y = u32(clamp(i32(id.y) + dy, 0, last));
            sum += a[y * side + x] * b[(dy + 4) * 9 + dx + 4];
        }
    }
    out[id.y * side + id.x] = sum;
}
