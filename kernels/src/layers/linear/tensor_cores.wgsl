// For many rows of `x`, on cooperative matrices. Both operands are staged as `f16`, a line for each row.
// Four subgroups stand in a square, and each keeps DOWN x 4 matrices of sums.

const DOWN = 4u;
const PARTS = 4u;
const LANES = PARTS * SUBGROUP;
const TILE = 2u * SIDE * vec2(DOWN, 4u);
// The patches of a strip in an iteration.
const DEPTH = 4u;
// The quads of a staged line. Two are spare, which spreads the lines over the banks.
const PITCH = 2u * DEPTH + 2u;
const X_RUN = TILE.x * 2u * DEPTH / LANES;
const WEIGHTS_RUN = (TILE.y / 4u * DEPTH + LANES - 1u) / LANES;

var<workgroup> x_tile: array<Staged, STAGED_A_QUAD * TILE.x * PITCH>;
var<workgroup> weights_tile: array<Staged, STAGED_A_QUAD * TILE.y * PITCH>;
var<workgroup> finished: array<array<array<f32, SIDE * SIDE>, PARTS>, 4>;

var<private> next_x: array<vec4f, X_RUN>;
var<private> next_weights: array<Packed, WEIGHTS_RUN>;

fn fetch(tile: vec3u, lane: u32, first_patch: u32) {
    for (var i = 0u; i < X_RUN; i++) {
        let number = i * LANES + lane;
        next_x[i] = load_tile_x(tile, number / (2u * DEPTH), 2u * first_patch + number % (2u * DEPTH));
    }
    for (var i = 0u; i < WEIGHTS_RUN; i++) {
        let number = i * LANES + lane;
        next_weights[i] = load_tile_patch(tile, number / DEPTH, first_patch + number % DEPTH);
    }
}

fn stage(lane: u32, first_patch: u32) {
    for (var i = 0u; i < X_RUN; i++) {
        let number = i * LANES + lane;
        let quad = number + number / (2u * DEPTH) * 2u;
        for (var piece = 0u; piece < STAGED_A_QUAD; piece++) { x_tile[STAGED_A_QUAD * quad + piece] = piece_of(vec4h(next_x[i]), piece); }
    }
    for (var i = 0u; i < WEIGHTS_RUN; i++) {
        let number = i * LANES + lane;
        if number >= TILE.y / 4u * DEPTH { break; }
        let unpacked = unpack(next_weights[i], first_patch + number % DEPTH);
        for (var half = 0u; half < 2u; half++) {
            let rows = transpose(dequantised(unpacked, half));
            for (var row = 0u; row < 4u; row++) {
                let quad = (number / DEPTH * 4u + row) * PITCH + number % DEPTH * 2u + half;
                for (var piece = 0u; piece < STAGED_A_QUAD; piece++) { weights_tile[STAGED_A_QUAD * quad + piece] = piece_of(vec4h(rows[row]), piece); }
            }
        }
    }
}

fn staged_x(input: u32, quad: u32) -> OfA {
    return coopLoadT<OfA>(&x_tile[STAGED_A_QUAD * (input * PITCH + quad)], STAGED_A_QUAD * PITCH);
}

fn staged_weights(row: u32, quad: u32) -> OfB {
    return coopLoad<OfB>(&weights_tile[STAGED_A_QUAD * (row * PITCH + quad)], STAGED_A_QUAD * PITCH);
}

// NVIDIA's driver does not unroll a loop over cooperative matrices, so they are written out. Rows past DOWN are unused.
alias RowOfSums = array<Sums, 4>;
alias AllSums = array<RowOfSums, 4>;

fn multiply_add(of_x: OfA, of_weights: array<OfB, 4>, sums: RowOfSums) -> RowOfSums {
    return RowOfSums(
        coopMultiplyAdd(of_x, of_weights[0], sums[0]),
        coopMultiplyAdd(of_x, of_weights[1], sums[1]),
        coopMultiplyAdd(of_x, of_weights[2], sums[2]),
        coopMultiplyAdd(of_x, of_weights[3], sums[3]),
    );
}

fn add_steps(sums: AllSums, own: vec2u, quad: u32) -> AllSums {
    let of_weights = array(
        staged_weights(own.y, quad),
        staged_weights(own.y + SIDE, quad),
        staged_weights(own.y + 2u * SIDE, quad),
        staged_weights(own.y + 3u * SIDE, quad),
    );
    let first = multiply_add(staged_x(own.x, quad), of_weights, sums[0]);
    if DOWN == 1u { return AllSums(first, sums[1], sums[2], sums[3]); }
    let second = multiply_add(staged_x(own.x + 2u * SIDE, quad), of_weights, sums[1]);
    if DOWN == 2u { return AllSums(first, second, sums[2], sums[3]); }
    let third = multiply_add(staged_x(own.x + 4u * SIDE, quad), of_weights, sums[2]);
    let fourth = multiply_add(staged_x(own.x + 6u * SIDE, quad), of_weights, sums[3]);
    return AllSums(first, second, third, fourth);
}

fn row_at(sums: AllSums, down: u32) -> RowOfSums {
    if down == 0u || DOWN == 1u { return sums[0]; }
    if down == 1u || DOWN == 2u { return sums[1]; }
    if down == 2u { return sums[2]; }
    return sums[3];
}

fn finished_strip(input: u32, strip: u32) -> vec4f {
    const A_MATRIX = SIDE / 4u;
    let sums = &finished[strip / A_MATRIX % 4u][input / SIDE % 2u * 2u + strip / (4u * A_MATRIX) % 2u];
    let first = input % SIDE * SIDE + strip % A_MATRIX * 4u;
    return vec4((*sums)[first], (*sums)[first + 1u], (*sums)[first + 2u], (*sums)[first + 3u]);
}

// The sums pass through workgroup memory, where any invocation can reach them.
fn store_inputs(sums: RowOfSums, first_input: u32, tile: vec3u, own_part: u32, lane: u32) {
    coopStoreT(sums[0], &finished[0][own_part][0], SIDE);
    coopStoreT(sums[1], &finished[1][own_part][0], SIDE);
    coopStoreT(sums[2], &finished[2][own_part][0], SIDE);
    coopStoreT(sums[3], &finished[3][own_part][0], SIDE);
    workgroupBarrier();
    for (var number = lane; number < 2u * SIDE * PAIRS; number += LANES) {
        let input = number / PAIRS;
        let pair = number % PAIRS;
        let strips = mat2x4f(finished_strip(input, 2u * pair), finished_strip(input, 2u * pair + 1u));
        store_pair(first_input + input, tile.y * PAIRS + pair, strips);
    }
    workgroupBarrier();
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) own_part: u32,
    @builtin(num_subgroups) parts: u32,
) {
    let own = vec2(own_part / 2u % 2u * SIDE, own_part % 2u * 4u * SIDE);
    var sums: AllSums;
    fetch(tile, lane, 0u);
    for (var first_patch = 0u; first_patch < part.patches; first_patch += DEPTH) {
        stage(lane, first_patch);
        workgroupBarrier();
        // The next iteration's loads are in flight while this one multiplies.
        fetch(tile, lane, first_patch + DEPTH);
        sums = add_steps(add_steps(sums, own, 0u), own, SIDE / 4u);
        if 8u * DEPTH == 4u * SIDE { sums = add_steps(add_steps(sums, own, SIDE / 2u), own, 3u * SIDE / 4u); }
        workgroupBarrier();
    }

    // Subgroups of a known size fill a workgroup, so this is here only for the proof.
    if parts > PARTS { return; }
    for (var down = 0u; down < DOWN; down++) {
        store_inputs(row_at(sums, down), tile.x * TILE.x + down * 2u * SIDE, tile, own_part, lane);
    }
}
