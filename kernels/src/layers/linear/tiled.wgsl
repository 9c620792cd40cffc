// For many rows of `x`. A workgroup stages two patches of each strip at a time, as floats, and each
// invocation keeps the sums of eight inputs with two strips in registers.

const TILE = vec2(64u, 128u);
const LANES = 128u;
const DEPTH = 16u;
const STRIPS = TILE.y / 4u;
// Half of the invocations stage a patch each, and the others four inputs' quads.
const HALF = LANES / 2u;

var<workgroup> x_tile: array<array<vec4f, TILE.x / 4u + 1u>, DEPTH>;
// The first strips of the pairs come before the second, so that neighbours read neighbouring quads.
var<workgroup> weights_tile: array<array<vec4f, STRIPS + 1u>, DEPTH>;

var<private> next_x: mat4x4f;
var<private> next_weights: Packed;

fn fetch(tile: vec3u, lane: u32, first_patch: u32) {
    next_weights = load_tile_patch(tile, lane / 2u % PAIRS * 2u + lane / 2u / PAIRS % 2u, first_patch + lane % 2u);
    for (var i = 0u; i < 4u; i++) { next_x[i] = load_tile_x(tile, lane % HALF / 4u * 4u + i, 2u * first_patch + lane % 4u); }
}

fn stage(lane: u32, first_patch: u32) {
    if lane < HALF {
        let unpacked = unpack(next_weights, first_patch + lane % 2u);
        for (var half = 0u; half < 2u; half++) {
            let steps = dequantised(unpacked, half);
            for (var step = 0u; step < 4u; step++) { weights_tile[lane % 2u * 8u + 4u * half + step][lane / 2u] = steps[step]; }
        }
    } else {
        let steps = transpose(next_x);
        for (var step = 0u; step < 4u; step++) { x_tile[lane % 4u * 4u + step][(lane - HALF) / 4u] = or_zeros(steps[step], 2u * first_patch + lane % 4u); }
    }
}

// The sums of four inputs with two strips. A column is an input.
struct Block {
    first: mat4x4f,
    second: mat4x4f,
}

fn outer(strip: vec4f, inputs: vec4f, sums: mat4x4f) -> mat4x4f {
    return mat4x4f(sums[0] + strip * inputs.x, sums[1] + strip * inputs.y, sums[2] + strip * inputs.z, sums[3] + strip * inputs.w);
}

fn add_step(sums: Block, strips: mat2x4f, inputs: vec4f) -> Block {
    return Block(outer(strips[0], inputs, sums.first), outer(strips[1], inputs, sums.second));
}

fn store_block(sums: Block, first_input: u32, pair: u32) {
    var rest = sums;
    for (var input = first_input; input < min(first_input + 4u, part.inputs); input++) {
        store_pair(input, pair, mat2x4f(rest.first[0], rest.second[0]));
        rest = Block(without_first(rest.first), without_first(rest.second));
    }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
    let pair = lane % PAIRS;
    let quad = lane / PAIRS * 2u;
    var upper: Block;
    var lower: Block;
    fetch(tile, lane, 0u);
    for (var first_patch = 0u; first_patch < part.patches; first_patch += 2u) {
        stage(lane, first_patch);
        workgroupBarrier();
        // The next iteration's loads are in flight while this one multiplies.
        fetch(tile, lane, first_patch + 2u);
        for (var step = 0u; step < DEPTH; step++) {
            let strips = mat2x4f(weights_tile[step][pair], weights_tile[step][PAIRS + pair]);
            upper = add_step(upper, strips, x_tile[step][quad]);
            lower = add_step(lower, strips, x_tile[step][quad + 1u]);
        }
        workgroupBarrier();
    }
    store_block(upper, tile.x * TILE.x + 4u * quad, tile.y * PAIRS + pair);
    store_block(lower, tile.x * TILE.x + 4u * quad + 4u, tile.y * PAIRS + pair);
}
