// LayerNorm, or RMSNorm if it is not `centred`.

override centred: bool;
override has_bias: bool;
override has_residual: bool;

@group(0) @binding(0) var<uniform> epsilon: f32;
@group(0) @binding(1) var<storage> x: array<T>;
@group(0) @binding(2) var<storage> weight: array<T>;
@group(0) @binding(3) var<storage> bias: array<T>;
@group(0) @binding(4) var<storage, read_write> y: array<T>;
@group(0) @binding(5) var<storage> dy: array<T>;
@group(0) @binding(6) var<storage> residual: array<T>;
@group(0) @binding(7) var<storage, read_write> dx: array<T>;
@group(0) @binding(8) var<storage, read_write> spreads: array<vec2f>;

// The row's mean, and what its deviations from that are multiplied by.
fn spread(worker: Worker) -> vec2f {
    var mean = 0.0;
    if centred {
        for (var offset = 0u; offset < SPAN; offset += LANES) {
            let column = worker.column + offset;
            if column < width { mean += f32(x[worker.start + column]); }
        }
        mean = sum_of_row(worker, 0u, mean) / f32(width);
    }
    if !is_known(0u) { return vec2f(); }
    var squares = 0.0;
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        if column < width {
            let deviation = f32(x[worker.start + column]) - mean;
            squares += deviation * deviation;
        }
    }
    let variance = sum_of_row(worker, 1u, squares) / f32(width);
    if !is_known(1u) { return vec2f(); }
    return vec2(mean, inverseSqrt(variance + epsilon));
}

fn normalised(i: u32, spread: vec2f) -> f32 {
    return (f32(x[i]) - spread.x) * spread.y;
}

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let worker = worker_of(group, lane);
    let of_row = spread(worker);
    if !is_last_run() { return; }
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        if column < width {
            var value = normalised(worker.start + column, of_row) * f32(weight[column]);
            if has_bias { value += f32(bias[column]); }
            y[worker.start + column] = to_element(value);
        }
    }
}

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let worker = worker_of(group, lane);
    let of_row = spread(worker);
    if speaks_for_row(worker) { spreads[piece.first_row + worker.row] = of_row; }

    // The gradient loses its part along the row itself and, if it is centred, its mean.
    var sums = vec2f();
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        if column < width {
            let i = worker.start + column;
            let gradient = f32(dy[i]) * f32(weight[column]);
            sums += vec2(select(0.0, gradient, centred), gradient * normalised(i, of_row));
        }
    }
    let means = across_row(worker, 2u, sums, false) / f32(width);
    if !is_last_run() { return; }
    for (var offset = 0u; offset < SPAN; offset += LANES) {
        let column = worker.column + offset;
        if column < width {
            let i = worker.start + column;
            var value = of_row.y * (f32(dy[i]) * f32(weight[column]) - means.x - means.y * normalised(i, of_row));
            if has_residual { value += f32(residual[i]); }
            dx[i] = to_element(value);
        }
    }
}
