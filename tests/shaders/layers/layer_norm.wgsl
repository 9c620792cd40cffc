// LayerNorm, a workgroup a row.

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read> weight: array<f32>;
@group(0) @binding(2) var<storage, read> bias: array<f32>;
@group(0) @binding(3) var<storage, read_write> y: array<f32>;
@group(0) @binding(4) var<storage, read> dy: array<f32>;
@group(0) @binding(5) var<storage, read_write> dx: array<f32>;
// Each row's share of the weight's gradient.
@group(0) @binding(6) var<storage, read_write> d_weight_rows: array<f32>;

struct Statistics {
    mean: f32,
    inverse_deviation: f32,
}

fn statistics(start: u32, width: u32, lane: u32) -> Statistics {
    var sum = 0.0;
    for (var c = lane; c < width; c += LANES) { sum += x[start + c]; }
    let mean = row_sum(lane, sum) / f32(width);
    var squares = 0.0;
    for (var c = lane; c < width; c += LANES) { squares += (x[start + c] - mean) * (x[start + c] - mean); }
    return Statistics(mean, inverseSqrt(row_sum(lane, squares) / f32(width) + 1e-5));
}

fn normalised(i: u32, row: Statistics) -> f32 {
    return (x[i] - row.mean) * row.inverse_deviation;
}

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let width = arrayLength(&weight);
    let start = id.x * width;
    let row = statistics(start, width, lane);
    for (var c = lane; c < width; c += LANES) {
        y[start + c] = normalised(start + c, row) * weight[c] + bias[c];
    }
}

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let width = arrayLength(&weight);
    let start = id.x * width;
    let row = statistics(start, width, lane);
    var sums = vec2f();
    for (var c = lane; c < width; c += LANES) {
        sums += dy[start + c] * weight[c] * vec2(1.0, normalised(start + c, row));
    }
    let means = vec2(row_sum(lane, sums.x), row_sum(lane, sums.y)) / f32(width);
    for (var c = lane; c < width; c += LANES) {
        let n = normalised(start + c, row);
        dx[start + c] = (dy[start + c] * weight[c] - means.x - n * means.y) * row.inverse_deviation;
        d_weight_rows[start + c] = dy[start + c] * n;
    }
}
