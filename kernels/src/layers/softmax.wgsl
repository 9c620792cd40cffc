// Softmax, and its backward pass.

@group(0) @binding(0) var<storage> x: array<T>;
@group(0) @binding(1) var<storage, read_write> y: array<T>;

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let worker = worker_of(group, lane);
    var largest = LEAST;
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        if column < width { largest = larger_logit(largest, f32(x[worker.start + column])); }
    }
    largest = across_row(worker, 0u, vec2(largest), true).x;
    if !is_known(0u) { return; }
    var sum = 0.0;
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        if column < width { sum += term_of(f32(x[worker.start + column]), largest); }
    }
    let factor = 1.0 / divisor(sum_of_row(worker, 1u, sum));
    if !is_last_run() { return; }
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        let i = worker.start + column;
        if column < width { y[i] = to_element(term_of(f32(x[i]), largest) * factor); }
    }
}

@group(0) @binding(2) var<storage> probabilities: array<T>;
@group(0) @binding(3) var<storage, read_write> gradient: array<T>;

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let worker = worker_of(group, lane);
    var expected = 0.0;
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        let i = worker.start + column;
        if column < width { expected += f32(probabilities[i]) * f32(gradient[i]); }
    }
    expected = sum_of_row(worker, 0u, expected);
    if !is_last_run() { return; }
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        let i = worker.start + column;
        if column < width { gradient[i] = to_element(f32(probabilities[i]) * (f32(gradient[i]) - expected)); }
    }
}
