// The `f16` product on cooperative matrices, with sums in `f32`. A workgroup stages DEPTH steps of
// its tile's operands at a time. The tile is DOWN x 4 blocks, of which each subgroup has one matrix.
//
// The operands are read a quad at a time, so Rust sees that their rows are whole ones.
//
// On an H200, a tile that takes more than 24 KiB of workgroup memory has its multiprocessor to itself,
// and loses two fifths of its speed to waiting for its own loads.

// The subgroups stand in HEIGHT rows of WIDTH.
const HEIGHT = 2u;
const WIDTH = 2u;
// Up to 4.
const DOWN = 4u;
// As deep as two matrices, or four.
const DEPTH = 32u;
const SUBGROUPS = HEIGHT * WIDTH;
const LANES = SUBGROUPS * SUBGROUP;
const BLOCK = SIDE * vec2(HEIGHT, WIDTH);
const TILE = BLOCK * vec2(DOWN, 4u);
const QUADS = TILE / 4u;
// The quads of each operand that an invocation stages in an iteration.
const RUN = QUADS * DEPTH / LANES;
// The spare quads of each line spread the lines over the banks.
const PITCH = QUADS + 2u;
const FINISHED_PITCH = SIDE + 4u;

@group(0) @binding(1) var<storage> a: array<vec4h>;
@group(0) @binding(2) var<storage> b: array<vec4h>;

// An operand is staged in DEPTH lines. If it is stored step by step, a line is a step. If not, each
// square of DEPTH x DEPTH is transposed, so that a quad stays whole.
var<workgroup> a_tile: array<Staged, STAGED_A_QUAD * DEPTH * PITCH.x>;
var<workgroup> b_tile: array<Staged, STAGED_A_QUAD * DEPTH * PITCH.y>;
var<workgroup> finished: array<array<f32, SIDE * FINISHED_PITCH>, SUBGROUPS>;

var<private> a_next: array<vec4h, RUN.x>;
var<private> b_next: array<vec4h, RUN.y>;

// A place in a tile's operand: its step, and its row of a or column of b.
struct Element {
    step: u32,
    along: u32,
}

// Where the staged quad with this number starts, in lines of so many.
fn element_at(number: u32, quads: u32, is_by_step: bool) -> Element {
    let line = number / quads;
    let offset = number % quads * 4u;
    if is_by_step { return Element(line, offset); }
    return Element(offset % DEPTH, offset / DEPTH * DEPTH + line);
}

fn stored_at(place: Place, matrix: u32, first: Element, element: Element, is_by_step: bool) -> u32 {
    let start = (place.start + matrix * place.batch_stride) / 4u;
    let stride = place.stride / 4u;
    if is_by_step { return start + (first.along + element.along) / 4u + element.step * stride + first.step * stride; }
    return start + (first.along + element.along) * stride + element.step / 4u + first.step / 4u;
}

// A place past an edge gives some other quad, whose steps are zeroed or whose sums are not stored.
fn fetch(tile: vec3u, lane: u32, k: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        let element = element_at(i * LANES + lane, QUADS.x, a_is_transposed);
        let index = stored_at(product.a, tile.z, Element(k, tile.y * TILE.x), element, a_is_transposed);
        a_next[i] = a[min(index, arrayLength(&a) - 1u)];
    }
    for (var i = 0u; i < RUN.y; i++) {
        let element = element_at(i * LANES + lane, QUADS.y, !b_is_transposed);
        let index = stored_at(product.b, tile.z, Element(k, tile.x * TILE.y), element, !b_is_transposed);
        b_next[i] = b[min(index, arrayLength(&b) - 1u)];
    }
}

fn zero_from(lane: u32, steps: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        if element_at(i * LANES + lane, QUADS.x, a_is_transposed).step >= steps { a_next[i] = vec4h(); }
    }
    for (var i = 0u; i < RUN.y; i++) {
        if element_at(i * LANES + lane, QUADS.y, !b_is_transposed).step >= steps { b_next[i] = vec4h(); }
    }
}

fn stage(lane: u32) {
    for (var i = 0u; i < RUN.x; i++) {
        let number = i * LANES + lane;
        let quad = number / QUADS.x * PITCH.x + number % QUADS.x;
        for (var piece = 0u; piece < STAGED_A_QUAD; piece++) { a_tile[STAGED_A_QUAD * quad + piece] = piece_of(a_next[i], piece); }
    }
    for (var i = 0u; i < RUN.y; i++) {
        let number = i * LANES + lane;
        let quad = number / QUADS.y * PITCH.y + number % QUADS.y;
        for (var piece = 0u; piece < STAGED_A_QUAD; piece++) { b_tile[STAGED_A_QUAD * quad + piece] = piece_of(b_next[i], piece); }
    }
    workgroupBarrier();
}

// Where a matrix starts among the staged elements, in each of the two layouts.
fn staged_by_step(step: u32, along: u32, pitch: u32) -> u32 {
    return STAGED_A_QUAD * (step * pitch + along / 4u);
}

fn staged_in_squares(step: u32, along: u32, pitch: u32) -> u32 {
    return STAGED_A_QUAD * (along % DEPTH * pitch + along / DEPTH * (DEPTH / 4u) + step / 4u);
}

fn staged_a(row: u32, step: u32) -> OfA {
    const STRIDE = STAGED_A_QUAD * PITCH.x;
    if a_is_transposed { return coopLoad<OfA>(&a_tile[staged_by_step(step, row, PITCH.x)], STRIDE); }
    return coopLoadT<OfA>(&a_tile[staged_in_squares(step, row, PITCH.x)], STRIDE);
}

fn staged_b(step: u32, column: u32) -> OfB {
    const STRIDE = STAGED_A_QUAD * PITCH.y;
    if b_is_transposed { return coopLoad<OfB>(&b_tile[staged_in_squares(step, column, PITCH.y)], STRIDE); }
    return coopLoadT<OfB>(&b_tile[staged_by_step(step, column, PITCH.y)], STRIDE);
}

// NVIDIA's driver does not unroll a loop over cooperative matrices, and keeps those that a variable
// indexes in memory, at a fifth of the speed. So the blocks are written out. Rows past DOWN are unused.
alias RowOfB = array<OfB, 4>;
alias RowOfSums = array<Sums, 4>;
alias TileOfSums = array<RowOfSums, 4>;

fn add_to_row(sums: RowOfSums, of_a: OfA, of_b: RowOfB) -> RowOfSums {
    return RowOfSums(
        coopMultiplyAdd(of_a, of_b[0], sums[0]),
        coopMultiplyAdd(of_a, of_b[1], sums[1]),
        coopMultiplyAdd(of_a, of_b[2], sums[2]),
        coopMultiplyAdd(of_a, of_b[3], sums[3]),
    );
}

// `own` is where the subgroup's matrix lies in a block.
fn add_steps(before: TileOfSums, step: u32, own: vec2u) -> TileOfSums {
    let of_b = RowOfB(
        staged_b(step, own.y),
        staged_b(step, own.y + BLOCK.y),
        staged_b(step, own.y + 2u * BLOCK.y),
        staged_b(step, own.y + 3u * BLOCK.y),
    );
    var sums = before;
    sums[0] = add_to_row(sums[0], staged_a(own.x, step), of_b);
    if DOWN > 1u { sums[1] = add_to_row(sums[1], staged_a(own.x + BLOCK.x, step), of_b); }
    if DOWN > 2u { sums[2] = add_to_row(sums[2], staged_a(own.x + 2u * BLOCK.x, step), of_b); }
    if DOWN > 3u { sums[3] = add_to_row(sums[3], staged_a(own.x + 3u * BLOCK.x, step), of_b); }
    return sums;
}

// A block has so many quads in a row, and an invocation stores up to STORES of them all.
const A_ROW = BLOCK.y / 4u;
const STORES = (BLOCK.x * A_ROW + LANES - 1u) / LANES;
alias OwnQuads = array<vec4f, STORES>;

fn own_row(lane: u32, number: u32) -> u32 {
    return number * (LANES / A_ROW) + lane / A_ROW;
}

// The sums pass through workgroup memory, where any invocation can reach a quad.
fn quads_of_block(sums: Sums, subgroup: u32, lane: u32) -> OwnQuads {
    coopStoreT(sums, &finished[subgroup][0], FINISHED_PITCH);
    workgroupBarrier();
    var quads: OwnQuads;
    for (var number = 0u; number < STORES; number++) {
        let row = own_row(lane, number) % BLOCK.x;
        let owner = row / SIDE * WIDTH + lane % A_ROW / (SIDE / 4u);
        let i = row % SIDE * FINISHED_PITCH + lane % (SIDE / 4u) * 4u;
        quads[number] = vec4(finished[owner][i], finished[owner][i + 1u], finished[owner][i + 2u], finished[owner][i + 3u]);
    }
    workgroupBarrier();
    return quads;
}

fn quads_of_row(sums: RowOfSums, subgroup: u32, lane: u32) -> array<OwnQuads, 4> {
    return array(
        quads_of_block(sums[0], subgroup, lane),
        quads_of_block(sums[1], subgroup, lane),
        quads_of_block(sums[2], subgroup, lane),
        quads_of_block(sums[3], subgroup, lane),
    );
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
) {
    let tile = tile_of(group);
    let own = SIDE * vec2(subgroup / WIDTH % HEIGHT, subgroup % WIDTH);
    var sums: TileOfSums;

    // The last steps go first, so that the loop need not look for their end.
    let steps = steps_of(tile.z);
    let last = (steps - 1u) / DEPTH * DEPTH;
    fetch(tile, lane, last);
    zero_from(lane, steps - last);
    stage(lane);
    for (var k = 0u; k < steps; k += DEPTH) {
        // These loads are in flight while the staged steps are multiplied. NVIDIA's driver would put
        // them off, if they were for the next iteration to stage.
        fetch(tile, lane, k);
        sums = add_steps(add_steps(sums, 0u, own), SIDE, own);
        if DEPTH == 4u * SIDE { sums = add_steps(add_steps(sums, 2u * SIDE, own), 3u * SIDE, own); }
        workgroupBarrier();
        stage(lane);
    }

    // Subgroups of a known size fill a workgroup, so this is here only for the proof.
    if subgroups > SUBGROUPS { return; }
    // The prover needs few calls of `store`. But to pick one matrix at a time costs the loop above its registers.
    for (var down = 0u; down < DOWN; down++) {
        var quads: array<OwnQuads, 4>;
        if down == 0u || DOWN == 1u {
            quads = quads_of_row(sums[0], subgroup, lane);
        } else if down == 1u {
            quads = quads_of_row(sums[1], subgroup, lane);
        } else if down == 2u {
            quads = quads_of_row(sums[2], subgroup, lane);
        } else {
            quads = quads_of_row(sums[3], subgroup, lane);
        }
        for (var number = 0u; number < STORES; number++) {
            let row = own_row(lane, number);
            if row >= BLOCK.x { continue; }
            for (var across = 0u; across < 4u; across++) {
                let quad = tile.x * QUADS.y + across * A_ROW + lane % A_ROW;
                store(tile.z, tile.y * TILE.x + down * BLOCK.x + row, quad, quads[across][number]);
            }
        }
    }
}
