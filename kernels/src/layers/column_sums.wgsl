// The sum of each column, in two steps and a fixed order. First an invocation sums one column over
// a band of rows, and then one sums that column's bands.

const LANES = 64u;
const BAND = 32u;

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

@compute @workgroup_size(LANES)
fn sum_bands(@builtin(global_invocation_id) id: vec3u) {
    let column = size.first_column + id.x;
    if column >= size.width { return; }
    var sum = 0.0;
    for (var iteration = 0u; iteration < BAND; iteration++) {
        let row = id.y * BAND + iteration;
        if row < size.rows {
            let i = size.start + row * size.width + column;
            var value = f32(values[i]);
            if has_x {
                if has_spreads {
                    let spread = spreads[size.first_row + row];
                    value *= (f32(x[i]) - spread.x) * spread.y;
                }
            }
            sum += value;
        }
    }
    bands[id.y * size.width + column] = sum;
}

// Here the rows are the bands.
@compute @workgroup_size(LANES)
fn finish(@builtin(global_invocation_id) id: vec3u) {
    let column = size.first_column + id.x;
    if column >= size.width { return; }
    var sum = 0.0;
    for (var row = 0u; row < size.rows; row++) {
        sum += band_sums[row * size.width + column];
    }
    if accumulates { sum += f32(sums[size.start + column]); }
    sums[size.start + column] = to_element(sum);
}
