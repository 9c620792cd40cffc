// LayerNorm, or RMSNorm if it is not `centred`. A workgroup takes a row.

const LANES = 64u;

// A loop of a known length is unrolled, which puts all of a row's loads in flight at once.
override width: u32;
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
fn spread(row: u32, lane: u32) -> vec2f {
    var mean = 0.0;
    if centred {
        for (var first = 0u; first < width; first += LANES) {
            if first + lane < width { mean += f32(x[row * width + first + lane]); }
        }
        mean = row_sum(lane, mean) / f32(width);
    }
    var squares = 0.0;
    for (var first = 0u; first < width; first += LANES) {
        if first + lane < width {
            let deviation = f32(x[row * width + first + lane]) - mean;
            squares += deviation * deviation;
        }
    }
    return vec2(mean, inverseSqrt(row_sum(lane, squares) / f32(width) + epsilon));
}

fn normalised(i: u32, spread: vec2f) -> f32 {
    return (f32(x[i]) - spread.x) * spread.y;
}

@compute @workgroup_size(LANES)
fn forward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let of_row = spread(group.x, lane);
    for (var first = 0u; first < width; first += LANES) {
        let column = first + lane;
        if column < width {
            var value = normalised(group.x * width + column, of_row) * f32(weight[column]);
            if has_bias { value += f32(bias[column]); }
            y[group.x * width + column] = T(value);
        }
    }
}

@compute @workgroup_size(LANES)
fn backward(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let of_row = spread(group.x, lane);
    if lane == 0u { spreads[group.x] = of_row; }

    // The gradient loses its part along the row itself and, if it is centred, its mean.
    var sums = vec2f();
    for (var first = 0u; first < width; first += LANES) {
        let column = first + lane;
        if column < width {
            let i = group.x * width + column;
            sums += f32(dy[i]) * f32(weight[column]) * vec2(f32(centred), normalised(i, of_row));
        }
    }
    let means = row_sums(lane, sums) / f32(width);
    for (var first = 0u; first < width; first += LANES) {
        let column = first + lane;
        if column < width {
            let i = group.x * width + column;
            var value = of_row.y * (f32(dy[i]) * f32(weight[column]) - means.x - means.y * normalised(i, of_row));
            if has_residual { value += f32(residual[i]); }
            dx[i] = T(value);
        }
    }
}
