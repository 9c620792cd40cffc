// Each row's loss. The gradient of their mean replaces the logits.

@group(0) @binding(0) var<uniform> vocabulary: u32;
@group(0) @binding(1) var<storage, read> targets: array<u32>;
@group(0) @binding(2) var<storage, read_write> logits: array<f32>;
@group(0) @binding(3) var<storage, read_write> losses: array<f32>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let start = id.x * vocabulary;
    var largest = -3e38;
    for (var t = lane; t < vocabulary; t += LANES) { largest = max(largest, logits[start + t]); }
    largest = row_max(lane, largest);
    var sum = 0.0;
    for (var t = lane; t < vocabulary; t += LANES) { sum += exp(logits[start + t] - largest); }
    sum = row_sum(lane, sum);

    let wanted = targets[id.x];
    for (var t = lane; t < vocabulary; t += LANES) {
        let logit = logits[start + t] - largest;
        if t == wanted { losses[id.x] = log(sum) - logit; }
        logits[start + t] = (exp(logit) / sum - f32(t == wanted)) / f32(arrayLength(&losses));
    }
}
