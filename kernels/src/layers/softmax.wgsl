// Softmax and cross-entropy. A workgroup takes a row.

const LANES = 64u;

// A loop of a known length is unrolled, which puts all of a row's loads in flight at once.
override width: u32;

@group(0) @binding(0) var<storage> x: array<T>;
@group(0) @binding(1) var<storage, read_write> y: array<T>;

// A finite floor under every logit, so that a row of minus infinities makes no NaN.
const LEAST = -1e38;

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = group.x * width;
    var largest = LEAST;
    for (var first = 0u; first < width; first += LANES) {
        if first + lane < width { largest = max(largest, f32(x[start + first + lane])); }
    }
    largest = row_max(lane, largest);
    var sum = 0.0;
    for (var first = 0u; first < width; first += LANES) {
        if first + lane < width { sum += exp(f32(x[start + first + lane]) - largest); }
    }
    let factor = 1.0 / max(row_sum(lane, sum), 1.0);
    for (var first = 0u; first < width; first += LANES) {
        let i = start + first + lane;
        if first + lane < width { y[i] = T(exp(f32(x[i]) - largest) * factor); }
    }
}

@group(0) @binding(2) var<storage> probabilities: array<T>;
@group(0) @binding(3) var<storage, read_write> gradient: array<T>;

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = group.x * width;
    var expected = 0.0;
    for (var first = 0u; first < width; first += LANES) {
        let i = start + first + lane;
        if first + lane < width { expected += f32(probabilities[i]) * f32(gradient[i]); }
    }
    expected = row_sum(lane, expected);
    for (var first = 0u; first < width; first += LANES) {
        let i = start + first + lane;
        if first + lane < width { gradient[i] = T(f32(probabilities[i]) * (f32(gradient[i]) - expected)); }
    }
}
