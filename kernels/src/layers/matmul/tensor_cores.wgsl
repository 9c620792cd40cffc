// The `f16` product on cooperative matrices, with sums in `f32`. A workgroup stages some steps of
// its tile's operands as they are stored, and each subgroup multiplies its part of each block.
//
// The operands are read four elements at a time, so Rust sees that their rows are whole quads.

// A tile is DOWN x 2 blocks, and a block has a cooperative matrix from each of PARTS_A_SIDE^2
// subgroups. Both numbers are 2 or 4.
const PARTS_A_SIDE = 2u;
const DOWN = 2u;
const DEPTH = 32u;
const PARTS = PARTS_A_SIDE * PARTS_A_SIDE;
const LANES = PARTS * SUBGROUP;
const BLOCK = SIDE * PARTS_A_SIDE;
const TILE = BLOCK * vec2(DOWN, 2u);
// Each staged line has two spare quads, which spread the lines over the banks.
const SPARE = 2u;
const DEPTH_PITCH = DEPTH / 4u + SPARE;
const PITCH = TILE / 4u + SPARE;
// The quads of each operand that an invocation stages in an iteration.
const RUN = TILE * DEPTH / 4u / LANES;

@group(0) @binding(1) var<storage> a: array<vec4h>;
@group(0) @binding(2) var<storage> b: array<vec4h>;

var<workgroup> a_tile: array<Staged, STAGED_A_QUAD * max(TILE.x * DEPTH_PITCH, DEPTH * PITCH.x)>;
var<workgroup> b_tile: array<Staged, STAGED_A_QUAD * max(TILE.y * DEPTH_PITCH, DEPTH * PITCH.y)>;
var<workgroup> finished: array<array<f32, SIDE * SIDE>, PARTS>;

// A quad of a tile: its first step, and its first row of a or column of b.
struct Quad {
    step: u32,
    along: u32,
}

fn quad_at(number: u32, side: u32, steps_are_lines: bool) -> Quad {
    if steps_are_lines { return Quad(number / (side / 4u), number % (side / 4u) * 4u); }
    return Quad(number % (DEPTH / 4u) * 4u, number / (DEPTH / 4u));
}

fn index_of(place: Place, matrix: u32, step: u32, along: u32, steps_are_lines: bool) -> u32 {
    let offset = select(along * place.stride + step, step * place.stride + along, steps_are_lines);
    return (place.start + matrix * place.batch_stride + offset) / 4u;
}

var<private> a_next: array<vec4h, RUN.x>;
var<private> b_next: array<vec4h, RUN.y>;

// A place past an edge gives some other quad, whose steps are zeroed or whose sums are not stored.
fn fetch(tile: vec3u, lane: u32, k: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        let quad = quad_at(i * LANES + lane, TILE.x, a_is_transposed);
        let index = index_of(product.a, tile.z, k + quad.step, tile.y * TILE.x + quad.along, a_is_transposed);
        a_next[i] = a[min(index, arrayLength(&a) - 1u)];
    }
    for (var i = 0u; i < RUN.y; i++) {
        let quad = quad_at(i * LANES + lane, TILE.y, !b_is_transposed);
        let index = index_of(product.b, tile.z, k + quad.step, tile.x * TILE.y + quad.along, !b_is_transposed);
        b_next[i] = b[min(index, arrayLength(&b) - 1u)];
    }
}

fn stage_a(quad: u32, values: vec4h) {
    for (var piece = 0u; piece < STAGED_A_QUAD; piece++) { a_tile[STAGED_A_QUAD * quad + piece] = piece_of(values, piece); }
}

fn stage_b(quad: u32, values: vec4h) {
    for (var piece = 0u; piece < STAGED_A_QUAD; piece++) { b_tile[STAGED_A_QUAD * quad + piece] = piece_of(values, piece); }
}

fn stage(lane: u32, k: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        let number = i * LANES + lane;
        let values = select(vec4h(), a_next[i], k + quad_at(number, TILE.x, a_is_transposed).step < product.inner);
        if a_is_transposed {
            stage_a(number + number / (TILE.x / 4u) * SPARE, values);
        } else {
            stage_a(number + number / (DEPTH / 4u) * SPARE, values);
        }
    }
    for (var i = 0u; i < RUN.y; i++) {
        let number = i * LANES + lane;
        let values = select(vec4h(), b_next[i], k + quad_at(number, TILE.y, !b_is_transposed).step < product.inner);
        if b_is_transposed {
            stage_b(number + number / (DEPTH / 4u) * SPARE, values);
        } else {
            stage_b(number + number / (TILE.y / 4u) * SPARE, values);
        }
    }
}

fn staged_a(row: u32, step: u32) -> OfA {
    if a_is_transposed { return coopLoad<OfA>(&a_tile[STAGED_A_QUAD * (step * PITCH.x + row / 4u)], STAGED_A_QUAD * PITCH.x); }
    return coopLoadT<OfA>(&a_tile[STAGED_A_QUAD * (row * DEPTH_PITCH + step / 4u)], STAGED_A_QUAD * DEPTH_PITCH);
}

fn staged_b(step: u32, column: u32) -> OfB {
    if b_is_transposed { return coopLoad<OfB>(&b_tile[STAGED_A_QUAD * (column * DEPTH_PITCH + step / 4u)], STAGED_A_QUAD * DEPTH_PITCH); }
    return coopLoadT<OfB>(&b_tile[STAGED_A_QUAD * (step * PITCH.y + column / 4u)], STAGED_A_QUAD * PITCH.y);
}

// NVIDIA's driver does not unroll a loop over cooperative matrices, and keeps those that a variable
// indexes in memory, at a fifth of the speed. So the blocks are written out. Rows past DOWN are unused.
alias RowOfB = array<OfB, 2>;
alias RowOfSums = array<Sums, 2>;
alias TileOfSums = array<RowOfSums, 4>;

fn multiply_add(of_a: OfA, of_b: RowOfB, sums: RowOfSums) -> RowOfSums {
    return RowOfSums(coopMultiplyAdd(of_a, of_b[0], sums[0]), coopMultiplyAdd(of_a, of_b[1], sums[1]));
}

fn add_steps(sums: TileOfSums, step: u32, row: u32, column: u32) -> TileOfSums {
    let of_b = RowOfB(staged_b(step, column), staged_b(step, column + BLOCK));
    let first = multiply_add(staged_a(row, step), of_b, sums[0]);
    let second = multiply_add(staged_a(row + BLOCK, step), of_b, sums[1]);
    if DOWN == 2u { return TileOfSums(first, second, sums[2], sums[3]); }
    let third = multiply_add(staged_a(row + 2u * BLOCK, step), of_b, sums[2]);
    let fourth = multiply_add(staged_a(row + 3u * BLOCK, step), of_b, sums[3]);
    return TileOfSums(first, second, third, fourth);
}

fn row_at(sums: TileOfSums, down: u32) -> RowOfSums {
    if down == 0u { return sums[0]; }
    if down == 1u || DOWN == 2u { return sums[1]; }
    if down == 2u { return sums[2]; }
    return sums[3];
}

fn block_at(sums: TileOfSums, down: u32, across: u32) -> Sums {
    let row = row_at(sums, down);
    if across == 0u { return row[0]; }
    return row[1];
}

// The sums pass through workgroup memory, where each invocation can reach a column of its own.
fn store_block(sums: Sums, matrix: u32, first: vec2u, part: u32, lane: u32) {
    coopStoreT(sums, &finished[part][0], SIDE);
    workgroupBarrier();
    let column = lane % BLOCK;
    for (var row = lane / BLOCK; row < BLOCK; row += LANES / BLOCK) {
        let sum = finished[row / SIDE * PARTS_A_SIDE + column / SIDE][row % SIDE * SIDE + column % SIDE];
        store(matrix, first.x + row, first.y + column, sum);
    }
    workgroupBarrier();
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) part: u32,
    @builtin(num_subgroups) parts: u32,
) {
    let first_row = part / PARTS_A_SIDE % PARTS_A_SIDE * SIDE;
    let first_column = part % PARTS_A_SIDE * SIDE;

    var sums: TileOfSums;
    fetch(tile, lane, 0u);
    for (var k = 0u; k < product.inner; k += DEPTH) {
        stage(lane, k);
        workgroupBarrier();
        // The next iteration's loads are in flight while this one multiplies.
        fetch(tile, lane, k + DEPTH);
        sums = add_steps(sums, 0u, first_row, first_column);
        sums = add_steps(sums, SIDE, first_row, first_column);
        if DEPTH == 4u * SIDE {
            sums = add_steps(sums, 2u * SIDE, first_row, first_column);
            sums = add_steps(sums, 3u * SIDE, first_row, first_column);
        }
        workgroupBarrier();
    }

    // Subgroups of a known size fill a workgroup, so this is here only for the proof.
    if parts > PARTS { return; }
    for (var down = 0u; down < DOWN; down++) {
        for (var across = 0u; across < 2u; across++) {
            let first = tile.yx * TILE + vec2(down, across) * BLOCK;
            store_block(block_at(sums, down, across), tile.z, first, part, lane);
        }
    }
}
