// The causal softmax, in place, a workgroup a row: x is the position, y the head and sequence.

@group(0) @binding(0) var<uniform> length: u32;
// Scores going in, and their softmax coming out; or the gradients of those, the other way round.
@group(0) @binding(1) var<storage, read_write> scores: array<f32>;
@group(0) @binding(2) var<storage, read> weights: array<f32>;

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = (id.y * length + id.x) * length;
    var largest = -3e38;
    for (var t = lane; t <= id.x; t += LANES) { largest = max(largest, scores[start + t]); }
    largest = row_max(lane, largest);
    var sum = 0.0;
    for (var t = lane; t <= id.x; t += LANES) { sum += exp(scores[start + t] - largest); }
    sum = row_sum(lane, sum);
    for (var t = lane; t < length; t += LANES) {
        var weight = 0.0;
        if t <= id.x { weight = exp(scores[start + t] - largest) / sum; }
        scores[start + t] = weight;
    }
}

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = (id.y * length + id.x) * length;
    var expected = 0.0;
    for (var t = lane; t <= id.x; t += LANES) { expected += weights[start + t] * scores[start + t]; }
    expected = row_sum(lane, expected);
    for (var t = lane; t < length; t += LANES) {
        scores[start + t] = weights[start + t] * (scores[start + t] - expected);
    }
}
