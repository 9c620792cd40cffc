// The sum of each column, in two steps and a fixed order. First a few invocations share the sum of
// one column over a band of rows, and then one sums that column's bands.

const LANES = 32u;
const SHARES = 8u;
// The loads that an invocation has in flight. None has a branch, which would make it wait for the last.
const RUN = 32u;
const BAND = SHARES * RUN;

struct Size {
    rows: u32,
    width: u32,
    // The column of the grid's first invocation.
    first_column: u32,
    // Where the first row starts in each matrix, and in `spreads`.
    start: u32,
    first_row: u32,
}

override has_x: bool;
override has_spreads: bool;
override accumulates: bool;

@group(0) @binding(0) var<uniform> size: Size;
@group(0) @binding(1) var<storage> values: array<T>;
// With these two, each value is first multiplied by a norm's normalised input.
@group(0) @binding(2) var<storage> x: array<T>;
@group(0) @binding(3) var<storage> spreads: array<vec2f>;
@group(0) @binding(4) var<storage, read_write> bands: array<f32>;
@group(0) @binding(5) var<storage> band_sums: array<f32>;
@group(0) @binding(6) var<storage, read_write> sums: array<T>;

var<workgroup> shares: array<array<f32, LANES>, SHARES>;

fn term(row: u32, column: u32) -> f32 {
    let i = size.start + row * size.width + column;
    var value = f32(values[i]);
    if has_x {
        if has_spreads {
            let spread = spreads[size.first_row + row];
            value *= (f32(x[i]) - spread.x) * spread.y;
        }
    }
    return value;
}

@compute @workgroup_size(LANES, SHARES)
fn sum_bands(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let column = size.first_column + group.x * LANES + local.x;
    var sum = 0.0;
    if column < size.width {
        for (var iteration = 0u; iteration < RUN; iteration++) {
            let row = group.y * BAND + iteration * SHARES + local.y;
            sum += select(0.0, term(min(row, size.rows - 1u), column), row < size.rows);
        }
    }
    shares[local.y][local.x] = sum;
    workgroupBarrier();
    if local.y > 0u || column >= size.width { return; }
    for (var share = 1u; share < SHARES; share++) { sum += shares[share][local.x]; }
    bands[group.y * size.width + column] = sum;
}

// Here the rows are the bands.
@compute @workgroup_size(LANES)
fn finish(@builtin(global_invocation_id) id: vec3u) {
    let column = size.first_column + id.x;
    if column >= size.width { return; }
    var sum = 0.0;
    for (var first = 0u; first < size.rows; first += RUN) {
        for (var iteration = 0u; iteration < RUN; iteration++) {
            let row = first + iteration;
            sum += select(0.0, band_sums[min(row, size.rows - 1u) * size.width + column], row < size.rows);
        }
    }
    if accumulates { sum += f32(sums[size.start + column]); }
    sums[size.start + column] = to_element(sum);
}
