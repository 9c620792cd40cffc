// For a driver that runs on the CPU. There a barrier is dear and so is each load, so an invocation
// keeps a large block of sums to itself and reads its operands where they lie.

const LANES = 8u;
const ROWS = 8u;
const QUADS = 2u;
const TILE = vec2(ROWS, LANES * QUADS * 4u);

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first_row = group.y * ROWS;
    let first_quad = (group.x * LANES + lane) * QUADS;
    var sums: array<array<vec4f, QUADS>, ROWS>;
    for (var step = 0u; step < product.inner; step++) {
        var of_b: array<vec4f, QUADS>;
        for (var quad = 0u; quad < QUADS; quad++) {
            of_b[quad] = load_b_quad(group.z, step, first_quad + quad);
        }
        for (var row = 0u; row < ROWS; row++) {
            let of_a = load_a(group.z, first_row + row, step);
            for (var quad = 0u; quad < QUADS; quad++) {
                sums[row][quad] += of_a * of_b[quad];
            }
        }
    }
    for (var row = 0u; row < ROWS; row++) {
        for (var quad = 0u; quad < QUADS; quad++) {
            store(group.z, first_row + row, first_quad + quad, sums[row][quad]);
        }
    }
}
