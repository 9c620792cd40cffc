// Each row's loss, and then the gradient in the place of its logits. A workgroup takes a row.

const LANES = 64u;

override width: u32;
override has_loss_scale: bool;

@group(0) @binding(0) var<uniform> factor: f32;
@group(0) @binding(1) var<storage> targets: array<u32>;
@group(0) @binding(2) var<storage, read_write> logits: array<T>;
@group(0) @binding(3) var<storage, read_write> losses: array<f32>;
@group(0) @binding(4) var<uniform> loss_scale: f32;

// A logit's probability is `exp(logit - largest) / sum`.
struct Softmax {
    largest: f32,
    sum: f32,
}

fn store_loss(row: u32, lane: u32) -> Softmax {
    let start = row * width;
    var largest = -1e38;
    for (var first = 0u; first < width; first += LANES) {
        if first + lane < width { largest = max(largest, f32(logits[start + first + lane])); }
    }
    largest = row_max(lane, largest);

    // Small terms have a sum of their own, because beside a large one they would be rounded away.
    let wanted = targets[row];
    var large = 0.0;
    var small = 0.0;
    var wanted_logit = 0.0;
    for (var first = 0u; first < width; first += LANES) {
        if first + lane < width {
            let logit = f32(logits[start + first + lane]) - largest;
            let term = exp(logit);
            large += select(term, 0.0, term < 1e-4);
            small += select(0.0, term, term < 1e-4);
            wanted_logit = select(wanted_logit, logit, first + lane == wanted);
        }
    }
    let sums = row_sums(lane, vec2(large + small, wanted_logit));
    if lane == 0u { losses[row] = select(0.0, log(sums.x) - sums.y, wanted < width); }
    return Softmax(largest, sums.x);
}

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    store_loss(group.x, lane);
}

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let softmax = store_loss(group.x, lane);
    let wanted = targets[group.x];
    let scale = select(factor, factor * loss_scale, has_loss_scale);
    for (var first = 0u; first < width; first += LANES) {
        let i = group.x * width + first + lane;
        if first + lane < width {
            let probability = exp(f32(logits[i]) - softmax.largest) / softmax.sum;
            let excess = probability - f32(first + lane == wanted);
            logits[i] = T(select(0.0, scale * excess, wanted < width));
        }
    }
}
