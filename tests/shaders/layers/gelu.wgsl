// GELU by GPT-2's tanh approximation.

@group(0) @binding(0) var<uniform> width: u32;
@group(0) @binding(1) var<storage, read> x: array<f32>;
// The output going forward, and the gradient, in place, going back.
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

const ROOT_2_OVER_PI = 0.7978845608;
const CUBIC = 0.044715;

// Some drivers make tanh of two exponentials, which overflow long after it has reached 1.
fn gate(v: f32) -> f32 {
    return tanh(clamp(ROOT_2_OVER_PI * (v + CUBIC * v * v * v), -10.0, 10.0));
}

@compute @workgroup_size(256)
fn forward(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= width { return; }
    let i = id.y * width + id.x;
    y[i] = 0.5 * x[i] * (1.0 + gate(x[i]));
}

@compute @workgroup_size(256)
fn backward(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= width { return; }
    let i = id.y * width + id.x;
    let t = gate(x[i]);
    let slope = ROOT_2_OVER_PI * (1.0 + 3.0 * CUBIC * x[i] * x[i]);
    y[i] *= 0.5 * (1.0 + t) + 0.5 * x[i] * (1.0 - t * t) * slope;
}
