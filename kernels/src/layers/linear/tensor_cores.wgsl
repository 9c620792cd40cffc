// For many rows of `x`, on cooperative matrices. Both operands are staged as `f16`, a line for each row.
// The subgroups stand in HEIGHT rows of two, and each keeps 2 x 4 matrices of sums.

const HEIGHT = 4u;
const PARTS = 2u * HEIGHT;
const LANES = PARTS * SUBGROUP;
const TILE = 2u * SIDE * vec2(HEIGHT, 4u);
// The patches of a strip in an iteration, which are four matrices deep.
const DEPTH = SIDE / 2u;
// The quads of a staged line. Two are spare, which spreads the lines over the banks.
const PITCH = 2u * DEPTH + 2u;
const X_RUN = TILE.x * 2u * DEPTH / LANES;
const WEIGHTS_RUN = (TILE.y / 4u * DEPTH + LANES - 1u) / LANES;

var<workgroup> x_tile: array<Staged, STAGED_A_QUAD * TILE.x * PITCH>;
var<workgroup> weights_tile: array<Staged, STAGED_A_QUAD * TILE.y * PITCH>;
var<workgroup> finished: array<array<f32, SIDE * SIDE>, PARTS>;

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
        let values = vec4h(or_zeros(next_x[i], 2u * first_patch + number % (2u * DEPTH)));
        for (var piece = 0u; piece < STAGED_A_QUAD; piece++) { x_tile[STAGED_A_QUAD * quad + piece] = piece_of(values, piece); }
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

// NVIDIA's driver does not unroll a loop over cooperative matrices, so they are written out.
alias RowOfSums = array<Sums, 4>;
alias AllSums = array<RowOfSums, 2>;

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
        staged_weights(own.y + 2u * SIDE, quad),
        staged_weights(own.y + 4u * SIDE, quad),
        staged_weights(own.y + 6u * SIDE, quad),
    );
    let first = multiply_add(staged_x(own.x, quad), of_weights, sums[0]);
    return AllSums(first, multiply_add(staged_x(own.x + HEIGHT * SIDE, quad), of_weights, sums[1]));
}

fn matrix_at(sums: AllSums, down: u32, across: u32) -> Sums {
    var row = sums[0];
    if down == 1u { row = sums[1]; }
    if across == 0u { return row[0]; }
    if across == 1u { return row[1]; }
    if across == 2u { return row[2]; }
    return row[3];
}

fn finished_strip(subgroup: u32, first: u32) -> vec4f {
    return vec4(finished[subgroup][first], finished[subgroup][first + 1u], finished[subgroup][first + 2u], finished[subgroup][first + 3u]);
}

// A matrix of each subgroup passes through workgroup memory, where any invocation can reach it.
fn store_matrices(sums: Sums, first_input: u32, first_pair: u32, own_part: u32, lane: u32) {
    const A_ROW = SIDE / 8u;
    coopStoreT(sums, &finished[own_part][0], SIDE);
    workgroupBarrier();
    let input = lane / (2u * A_ROW);
    let side = lane / A_ROW % 2u;
    if input < HEIGHT * SIDE {
        let subgroup = input / SIDE * 2u + side;
        let first = input % SIDE * SIDE + lane % A_ROW * 8u;
        let strips = mat2x4f(finished_strip(subgroup, first), finished_strip(subgroup, first + 4u));
        store_pair(first_input + input, first_pair + lane % (2u * A_ROW), strips);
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
    let own = vec2(own_part / 2u % HEIGHT * SIDE, own_part % 2u * SIDE);
    var sums: AllSums;
    fetch(tile, lane, 0u);
    for (var first_patch = 0u; first_patch < part.patches; first_patch += DEPTH) {
        stage(lane, first_patch);
        workgroupBarrier();
        // The next iteration's loads are in flight while this one multiplies.
        fetch(tile, lane, first_patch + DEPTH);
        sums = add_steps(add_steps(sums, own, 0u), own, SIDE / 4u);
        sums = add_steps(add_steps(sums, own, SIDE / 2u), own, 3u * SIDE / 4u);
        workgroupBarrier();
    }

    // Subgroups of a known size fill a workgroup, so this is here only for the proof.
    if parts > PARTS { return; }
    for (var down = 0u; down < 2u; down++) {
        for (var across = 0u; across < 4u; across++) {
            let first_input = tile.x * TILE.x + down * HEIGHT * SIDE;
            store_matrices(matrix_at(sums, down, across), first_input, tile.y * PAIRS + across * (SIDE / 4u), own_part, lane);
        }
    }
}
