// For a driver that runs on the CPU. There a barrier is dear and so is each load, so an invocation
// keeps a large block of sums to itself and reads its operands where they lie.

const LANES = 8u;
const ROWS = 8u;
const COLUMNS = 8u;
const TILE = vec2(ROWS, LANES * COLUMNS);

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first_row = group.y * ROWS;
    let first_column = (group.x * LANES + lane) * COLUMNS;
    var sums: array<array<f32, COLUMNS>, ROWS>;
    for (var step = 0u; step < product.inner; step++) {
        var of_b: array<f32, COLUMNS>;
        for (var column = 0u; column < COLUMNS; column++) {
            of_b[column] = load_b(group.z, step, first_column + column);
        }
        for (var row = 0u; row < ROWS; row++) {
            let of_a = load_a(group.z, first_row + row, step);
            for (var column = 0u; column < COLUMNS; column++) {
                sums[row][column] += of_a * of_b[column];
            }
        }
    }
    for (var row = 0u; row < ROWS; row++) {
        for (var column = 0u; column < COLUMNS; column++) {
            store(group.z, first_row + row, first_column + column, sums[row][column]);
        }
    }
}
