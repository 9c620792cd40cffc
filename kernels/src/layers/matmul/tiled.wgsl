// A workgroup makes one tile of c. It stages DEPTH steps in workgroup memory at a time, and each
// invocation keeps DOWN x ACROSS blocks of 4 x 4 sums in registers.

// The invocations stand in HEIGHT rows of WIDTH.
const HEIGHT = 8u;
const WIDTH = 16u;
const DOWN = 2u;
const ACROSS = 2u;
// NVIDIA's driver would not unroll a loop of more steps than this, at a cost of a sixth of the speed.
const UNROLLED = 8u;
// Once or twice that.
const DEPTH = 16u;
const LANES = HEIGHT * WIDTH;
const QUADS = vec2(HEIGHT * DOWN, WIDTH * ACROSS);
const TILE = 4u * QUADS;
// The quads of each operand that an invocation stages in an iteration.
const RUN = QUADS * DEPTH / LANES;

// Each step has a spare quad, which spreads the steps over the banks.
var<workgroup> a_tile: array<array<vec4f, QUADS.x + 1u>, DEPTH>;
var<workgroup> b_tile: array<array<vec4f, QUADS.y + 1u>, DEPTH>;

var<private> a_next: array<vec4f, RUN.x>;
var<private> b_next: array<vec4f, RUN.y>;

// A staged quad is four rows of a, or columns of b, at one step.
struct Slot {
    step: u32,
    quad: u32,
}

// Neighbouring invocations read along whichever dimension is contiguous.
fn slot_of(lane: u32, i: u32, quads: u32, is_by_step: bool) -> Slot {
    if is_by_step { return Slot(lane / quads + i * (LANES / quads), lane % quads); }
    return Slot(lane % DEPTH, lane / DEPTH + i * (LANES / DEPTH));
}

fn fetch(tile: vec3u, lane: u32, k: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        let slot = slot_of(lane, i, QUADS.x, a_is_transposed);
        a_next[i] = load_a_quad(tile.z, tile.y * QUADS.x + slot.quad, k + slot.step);
    }
    for (var i = 0u; i < RUN.y; i++) {
        let slot = slot_of(lane, i, QUADS.y, !b_is_transposed);
        b_next[i] = load_b_quad(tile.z, k + slot.step, tile.x * QUADS.y + slot.quad);
    }
}

fn zero_from(lane: u32, steps: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        if slot_of(lane, i, QUADS.x, a_is_transposed).step >= steps { a_next[i] = vec4f(); }
    }
    for (var i = 0u; i < RUN.y; i++) {
        if slot_of(lane, i, QUADS.y, !b_is_transposed).step >= steps { b_next[i] = vec4f(); }
    }
}

// The prover needs each layout to have a store of its own.
fn stage(lane: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        let by_step = slot_of(lane, i, QUADS.x, true);
        let by_row = slot_of(lane, i, QUADS.x, false);
        if a_is_transposed { a_tile[by_step.step][by_step.quad] = a_next[i]; } else { a_tile[by_row.step][by_row.quad] = a_next[i]; }
    }
    for (var i = 0u; i < RUN.y; i++) {
        let by_step = slot_of(lane, i, QUADS.y, true);
        let by_column = slot_of(lane, i, QUADS.y, false);
        if b_is_transposed { b_tile[by_column.step][by_column.quad] = b_next[i]; } else { b_tile[by_step.step][by_step.quad] = b_next[i]; }
    }
    workgroupBarrier();
}

alias Sums = array<array<array<vec4f, ACROSS>, 4>, DOWN>;

fn add_steps(sums: ptr<function, Sums>, first: u32, x: u32, y: u32) {
    for (var offset = 0u; offset < UNROLLED; offset++) {
        let step = first + offset;
        var of_b: array<vec4f, ACROSS>;
        for (var j = 0u; j < ACROSS; j++) { of_b[j] = b_tile[step][x + WIDTH * j]; }
        for (var i = 0u; i < DOWN; i++) {
            let of_a = a_tile[step][y + HEIGHT * i];
            for (var row = 0u; row < 4u; row++) {
                for (var j = 0u; j < ACROSS; j++) { sums[i][row][j] += of_a[row] * of_b[j]; }
            }
        }
    }
}

// Each four neighbours form a square, so that they share their loads of both operands.
@compute @workgroup_size(2, WIDTH, HEIGHT / 2u)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let tile = tile_of(group);
    let x = local.y;
    let y = local.x + 2u * local.z;
    var sums: Sums;

    // The last steps go first, so that the loop need not look for their end.
    let steps = steps_of(tile.z);
    let last = (steps - 1u) / DEPTH * DEPTH;
    fetch(tile, lane, last);
    zero_from(lane, steps - last);
    stage(lane);
    for (var k = 0u; k < steps; k += DEPTH) {
        // These loads are in flight while the staged steps are multiplied.
        fetch(tile, lane, k);
        add_steps(&sums, 0u, x, y);
        if DEPTH > UNROLLED { add_steps(&sums, UNROLLED, x, y); }
        workgroupBarrier();
        stage(lane);
    }

    for (var i = 0u; i < DOWN; i++) {
        for (var row = 0u; row < 4u; row++) {
            for (var j = 0u; j < ACROSS; j++) {
                store(tile.z, tile.y * TILE.x + 4u * (y + HEIGHT * i) + row, tile.x * QUADS.y + x + WIDTH * j, sums[i][row][j]);
            }
        }
    }
}
