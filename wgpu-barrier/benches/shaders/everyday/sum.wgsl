// The sum of two square matrices. It has no loop.

@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= side || id.y >= side {
        return;
    }
    let index = id.y * side + id.x;
    out[index] = a[index] + b[index];
}
