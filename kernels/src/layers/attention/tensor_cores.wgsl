// The two products of `tiles.wgsl` on cooperative matrices of SIDE x SIDE. Both operands are staged
// in workgroup memory, each of eight subgroups makes two matrices of the result, and each invocation
// then fetches its block.

alias Stored = vec4h;

fn stored_at(element: u32) -> u32 {
    return element / 4u;
}

fn channel_of(stored: Stored, channel: u32) -> f32 {
    return f32(stored[channel % 4u]);
}

const PARTS = 8u;
// The quads in a line of a staged tile. Two are spare, which spreads the lines over the banks.
const PITCH = TILE / 4u + 2u;

var<workgroup> left: array<vec4h, TILE * PITCH>;
var<workgroup> right: array<vec4h, TILE * PITCH>;
// The weights of `add_weighted`, which invocations stage one by one.
var<workgroup> staged_weights: array<f16, TILE * PITCH * 4u>;
var<workgroup> finished: array<array<array<f32, SIDE * SIDE>, PARTS>, 2>;

var<private> part: u32;

// A subgroup's matrices are side by side. These are the first row and column of the two.
fn own_row() -> u32 {
    return part / 2u % 4u * SIDE;
}

fn own_column() -> u32 {
    return part % 2u * 2u * SIDE;
}

alias Pair = array<Sums, 2>;

fn add_channels(sums: Pair, quad: u32) -> Pair {
    let of_a = coopLoadT<OfA>(&left[own_row() * PITCH + quad], PITCH);
    let first = coopLoad<OfB>(&right[own_column() * PITCH + quad], PITCH);
    let second = coopLoad<OfB>(&right[(own_column() + SIDE) * PITCH + quad], PITCH);
    return Pair(coopMultiplyAdd(of_a, first, sums[0]), coopMultiplyAdd(of_a, second, sums[1]));
}

fn add_positions(sums: Pair, position: u32) -> Pair {
    let of_a = coopLoadT<OfA>(&staged_weights[own_row() * PITCH * 4u + position], PITCH * 4u);
    let first = coopLoadT<OfB>(&right[position * PITCH + own_column() / 4u], PITCH);
    let second = coopLoadT<OfB>(&right[position * PITCH + (own_column() + SIDE) / 4u], PITCH);
    return Pair(coopMultiplyAdd(of_a, first, sums[0]), coopMultiplyAdd(of_a, second, sums[1]));
}

fn block_of(worker: Worker, sums: Pair) -> mat4x4f {
    coopStoreT(sums[0], &finished[0][part][0], SIDE);
    coopStoreT(sums[1], &finished[1][part][0], SIDE);
    workgroupBarrier();
    var block: mat4x4f;
    for (var c = 0u; c < 4u; c++) {
        for (var r = 0u; r < 4u; r++) {
            block[c][r] = finished[c % 2u][2u * r + c / 2u][worker.high * SIDE + worker.low];
        }
    }
    return block;
}

// NVIDIA's driver does not unroll a loop over cooperative matrices, so the four steps are written out.

fn dot_products(worker: Worker, own: u32, first_own: u32, other: u32, first_other: u32) -> mat4x4f {
    var block = mat4x4f();
    for (var first = 0u; first < head_width; first += TILE) {
        for (var r = 0u; r < 4u; r++) {
            let line = SIDE * r + worker.high;
            left[line * PITCH + worker.low] = element(worker, own, first_own + line, first + 4u * worker.low);
            right[line * PITCH + worker.low] = element(worker, other, first_other + line, first + 4u * worker.low);
        }
        workgroupBarrier();
        var zeros: Pair;
        let half = add_channels(add_channels(zeros, 0u), SIDE / 4u);
        block += block_of(worker, add_channels(add_channels(half, SIDE / 2u), 3u * SIDE / 4u));
    }
    return block;
}

// As `only_finite`, without the cost of widening them.
fn only_finite_halves(values: vec4h) -> vec4h {
    if !HIDES { return values; }
    let is_finite = abs(values) <= vec4(65504.0h);
    has_left_out |= !all(is_finite);
    return select(vec4h(), values, is_finite);
}

fn add_weighted(worker: Worker, block: mat4x4f, weights: mat4x4f, other: u32, first_other: u32, first_channel: u32) -> mat4x4f {
    for (var c = 0u; c < 4u; c++) {
        for (var r = 0u; r < 4u; r++) {
            staged_weights[(SIDE * r + worker.high) * PITCH * 4u + SIDE * c + worker.low] = to_element(weights[c][r]);
        }
    }
    for (var r = 0u; r < 4u; r++) {
        let line = SIDE * r + worker.high;
        let values = element(worker, other, first_other + line, first_channel + 4u * worker.low);
        right[line * PITCH + worker.low] = only_finite_halves(values);
    }
    workgroupBarrier();
    var zeros: Pair;
    let half = add_positions(add_positions(zeros, 0u), SIDE);
    return block + block_of(worker, add_positions(add_positions(half, 2u * SIDE), 3u * SIDE));
}

@compute @workgroup_size(SIDE * SIDE)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) parts: u32,
) {
    // Subgroups of a known size fill a workgroup, so this is here only for the proof.
    if parts > PARTS { return; }
    part = subgroup;
    attend(worker_of(group, groups, lane % SIDE, lane / SIDE), group, groups.z);
}
