// A workgroup makes one tile of c. It stages some steps of the inner dimension in workgroup memory
// at a time, and each invocation keeps DOWN x ACROSS blocks of 4 x 4 sums in registers.
//
// Rust declares DOWN and ACROSS.

const TILE = 64u * vec2(DOWN, ACROSS);
const DEPTH = 16u;
// A *quad* is four rows of a, or columns of b, at one step. They lie 16 apart, so that neighbouring
// invocations load and store neighbouring elements.
const A_QUADS = 16u * DOWN;
const B_QUADS = 16u * ACROSS;

// Each step has a spare quad, which spreads the steps over the banks.
var<workgroup> a_tile: array<array<vec4f, A_QUADS + 1u>, DEPTH>;
var<workgroup> b_tile: array<array<vec4f, B_QUADS + 1u>, DEPTH>;

fn load_a_quad(matrix: u32, row: u32, step: u32) -> vec4f {
    var quad: vec4f;
    for (var i = 0u; i < 4u; i++) { quad[i] = load_a(matrix, row + 16u * i, step); }
    return quad;
}

fn load_b_quad(matrix: u32, step: u32, column: u32) -> vec4f {
    var quad: vec4f;
    for (var i = 0u; i < 4u; i++) { quad[i] = load_b(matrix, step, column + 16u * i); }
    return quad;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first_row = tile.y * TILE.x;
    let first_column = tile.x * TILE.y;
    // Neighbouring invocations read along whichever dimension is contiguous.
    let low = lane % 16u;
    let high = lane / 16u;
    let a_step = select(low, high, a_is_transposed);
    let a_quad = select(high, low, a_is_transposed);
    let b_step = select(high, low, b_is_transposed);
    let b_quad = select(low, high, b_is_transposed);

    var a_next: array<vec4f, DOWN>;
    var b_next: array<vec4f, ACROSS>;
    for (var i = 0u; i < DOWN; i++) {
        a_next[i] = load_a_quad(tile.z, first_row + 64u * i + a_quad, a_step);
    }
    for (var j = 0u; j < ACROSS; j++) {
        b_next[j] = load_b_quad(tile.z, b_step, first_column + 64u * j + b_quad);
    }

    var sums: array<array<vec4f, ACROSS>, 4u * DOWN>;
    for (var k = 0u; k < product.inner; k += DEPTH) {
        for (var i = 0u; i < DOWN; i++) {
            let quad = select(vec4f(), a_next[i], k + a_step < product.inner);
            if a_is_transposed { a_tile[high][low + 16u * i] = quad; } else { a_tile[low][high + 16u * i] = quad; }
        }
        for (var j = 0u; j < ACROSS; j++) {
            let quad = select(vec4f(), b_next[j], k + b_step < product.inner);
            if b_is_transposed { b_tile[low][high + 16u * j] = quad; } else { b_tile[high][low + 16u * j] = quad; }
        }
        workgroupBarrier();

        // The next turn's loads are in flight while this one multiplies.
        for (var i = 0u; i < DOWN; i++) {
            a_next[i] = load_a_quad(tile.z, first_row + 64u * i + a_quad, k + DEPTH + a_step);
        }
        for (var j = 0u; j < ACROSS; j++) {
            b_next[j] = load_b_quad(tile.z, k + DEPTH + b_step, first_column + 64u * j + b_quad);
        }
        for (var step = 0u; step < DEPTH; step++) {
            for (var i = 0u; i < DOWN; i++) {
                let of_a = a_tile[step][high + 16u * i];
                for (var j = 0u; j < ACROSS; j++) {
                    let of_b = b_tile[step][low + 16u * j];
                    for (var row = 0u; row < 4u; row++) {
                        sums[4u * i + row][j] += of_a[row] * of_b;
                    }
                }
            }
        }
        workgroupBarrier();
    }

    for (var row = 0u; row < 4u * DOWN; row++) {
        for (var column = 0u; column < 4u * ACROSS; column++) {
            let sum = sums[row][column / 4u][column % 4u];
            store(tile.z, first_row + 16u * row + high, first_column + 16u * column + low, sum);
        }
    }
}
