// A workgroup makes one tile of c. It stages some steps of the inner dimension in workgroup memory
// at a time, and each invocation keeps 2 x ACROSS blocks of 4 x 4 sums in registers.
//
// The invocations stand in HEIGHT rows of WIDTH.

const HEIGHT = 8u;
const ACROSS = 1u;
const WIDTH = 16u;
const DOWN = 2u;
const DEPTH = 8u;
const LANES = HEIGHT * WIDTH;

// A *quad* is four rows of a, or columns of b, at one step. They lie a quarter of a tile apart, so
// that neighbouring invocations load and store neighbouring elements.
const QUADS = vec2(HEIGHT * DOWN, WIDTH * ACROSS);
const TILE = 4u * QUADS;
// The quads of each operand that an invocation stages in an iteration.
const RUN = QUADS * DEPTH / LANES;

// Each step has a spare quad, which spreads the steps over the banks.
var<workgroup> a_tile: array<array<vec4f, QUADS.x + 1u>, DEPTH>;
var<workgroup> b_tile: array<array<vec4f, QUADS.y + 1u>, DEPTH>;

var<private> a_next: array<vec4f, RUN.x>;
var<private> b_next: array<vec4f, RUN.y>;

// Neighbouring invocations read along whichever dimension is contiguous.
fn fetch(tile: vec3u, lane: u32, k: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        let number = i * LANES + lane;
        let step = k + select(number % DEPTH, number / QUADS.x, a_is_transposed);
        let row = tile.y * TILE.x + select(number / DEPTH, number % QUADS.x, a_is_transposed);
        for (var part = 0u; part < 4u; part++) { a_next[i][part] = load_a(tile.z, row + part * QUADS.x, step); }
    }
    for (var i = 0u; i < RUN.y; i++) {
        let number = i * LANES + lane;
        let step = k + select(number / QUADS.y, number % DEPTH, b_is_transposed);
        let column = tile.x * TILE.y + select(number % QUADS.y, number / DEPTH, b_is_transposed);
        for (var part = 0u; part < 4u; part++) { b_next[i][part] = load_b(tile.z, step, column + part * QUADS.y); }
    }
}

fn or_zeros(quad: vec4f, step: u32) -> vec4f {
    return select(vec4f(), quad, step < product.inner);
}

fn stage(lane: u32, k: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        let number = i * LANES + lane;
        if a_is_transposed {
            a_tile[number / QUADS.x][number % QUADS.x] = or_zeros(a_next[i], k + number / QUADS.x);
        } else {
            a_tile[number % DEPTH][number / DEPTH] = or_zeros(a_next[i], k + number % DEPTH);
        }
    }
    for (var i = 0u; i < RUN.y; i++) {
        let number = i * LANES + lane;
        if b_is_transposed {
            b_tile[number % DEPTH][number / DEPTH] = or_zeros(b_next[i], k + number % DEPTH);
        } else {
            b_tile[number / QUADS.y][number % QUADS.y] = or_zeros(b_next[i], k + number / QUADS.y);
        }
    }
}

// Each four neighbours form a square, so that they share their loads of both operands.
@compute @workgroup_size(2, 2, LANES / 4u)
fn main(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let x = local.x + 2u * (local.z % (WIDTH / 2u));
    let y = local.y + 2u * (local.z / (WIDTH / 2u));
    var sums: array<array<vec4f, ACROSS>, 4u * DOWN>;
    fetch(tile, lane, 0u);
    for (var k = 0u; k < product.inner; k += DEPTH) {
        stage(lane, k);
        workgroupBarrier();
        // The next iteration's loads are in flight while this one multiplies.
        fetch(tile, lane, k + DEPTH);
        for (var step = 0u; step < DEPTH; step++) {
            for (var i = 0u; i < DOWN; i++) {
                let of_a = a_tile[step][y + HEIGHT * i];
                for (var j = 0u; j < ACROSS; j++) {
                    let of_b = b_tile[step][x + WIDTH * j];
                    for (var part = 0u; part < 4u; part++) { sums[part * DOWN + i][j] += of_a[part] * of_b; }
                }
            }
        }
        workgroupBarrier();
    }

    for (var row = 0u; row < 4u * DOWN; row++) {
        for (var column = 0u; column < 4u * ACROSS; column++) {
            let sum = sums[row][column % ACROSS][column / ACROSS];
            store(tile.z, tile.y * TILE.x + HEIGHT * row + y, tile.x * TILE.y + WIDTH * column + x, sum);
        }
    }
}
