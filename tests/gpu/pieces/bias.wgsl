override has_bias: bool;
override has_before: bool;
override has_count: bool;

@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@group(0) @binding(1) var<storage> bias: array<f32>;
@group(0) @binding(2) var<storage, read_write> before: array<f32>;
@group(0) @binding(3) var<storage, read_write> count: atomic<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&x) {
        return;
    }
    if has_before {
        before[id.x] = x[id.x];
    }
    x[id.x] *= 2.0;
    if has_bias {
        x[id.x] += bias[id.x];
    }
    if has_count {
        atomicAdd(&count, 1u);
    }
}
