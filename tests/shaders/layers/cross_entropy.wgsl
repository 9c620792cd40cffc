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
    // Small terms have a sum of their own, because beside a large one they would be rounded away.
    var sums = vec2f();
    for (var t = lane; t < vocabulary; t += LANES) {
        let term = exp(logits[start + t] - largest);
        sums += select(vec2(term, 0.0), vec2(0.0, term), term < 1e-4);
    }
    let sum = row_sum(lane, sums.x + sums.y);

    let wanted = targets[id.x];
    for (var t = lane; t < vocabulary; t += LANES) {
        let logit = logits[start + t] - largest;
        if t == wanted { losses[id.x] = log(sum) - logit; }
        logits[start + t] = (exp(logit) / sum - f32(t == wanted)) / f32(arrayLength(&losses));
    }
}
