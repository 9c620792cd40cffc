// What attention's forward and backward passes share. A workgroup owns TILE positions of one head,
// and takes the other side's positions TILE at a time, so only one tile of scores ever exists.
//
// An invocation holds a *block* of 4 x 4 of a tile, as a matrix: `block[c][r]` is in the tile's row
// `high + SIDE r` and column `low + SIDE c`. Rust declares SIDE, and the file that uses this `load`.

// Where the rows of the queries, keys or values lie. Each has all the heads side by side.
struct Place {
    start: u32,
    stride: u32,
}

struct Sizes {
    queries: u32,
    keys: u32,
    heads: u32,
    scale: f32,
    @align(16) q: Place,
    @align(16) k: Place,
    @align(16) v: Place,
    @align(16) out: Place,
}

const Q = 0u;
const K = 1u;
const V = 2u;
const DY = 3u;

const TILE = 4u * SIDE;
// The score of a key that may not be seen. It is finite, so that no NaN comes of it.
const HIDDEN = -1e38;

override head_width: u32;
override causal: bool;
override has_mask: bool;

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage> q: array<T>;
@group(0) @binding(2) var<storage> k: array<T>;
@group(0) @binding(3) var<storage> v: array<T>;
@group(0) @binding(4) var<storage> mask: array<u32>;
@group(0) @binding(5) var<storage, read_write> out: array<T>;

// Each step has a spare element, which spreads the steps over the banks.
var<workgroup> of_rows: array<array<vec4f, SIDE + 1u>, SIDE>;
var<workgroup> of_columns: array<array<vec4f, SIDE + 1u>, SIDE>;

struct Worker {
    sequence: u32,
    head: u32,
    low: u32,
    high: u32,
}

fn load_qkv(tensor: u32, row: u32, column: u32) -> f32 {
    if tensor == Q { return f32(q[sizes.q.start + row * sizes.q.stride + column]); }
    if tensor == K { return f32(k[sizes.k.start + row * sizes.k.stride + column]); }
    return f32(v[sizes.v.start + row * sizes.v.stride + column]);
}

// An element of this worker's head, or 0 past an edge.
fn element(worker: Worker, tensor: u32, position: u32, channel: u32) -> f32 {
    let column = worker.head * head_width + channel;
    if channel >= head_width { return 0.0; }
    if tensor == K || tensor == V {
        if position >= sizes.keys { return 0.0; }
        return load(tensor, worker.sequence * sizes.keys + position, column);
    }
    if position >= sizes.queries { return 0.0; }
    return load(tensor, worker.sequence * sizes.queries + position, column);
}

// The queries are the last positions, if there are fewer of them than keys.
fn is_seen(worker: Worker, query: u32, key: u32) -> bool {
    if query >= sizes.queries || key >= sizes.keys { return false; }
    if has_mask {
        if mask[worker.sequence * sizes.keys + key] == 0u { return false; }
    }
    return !causal || key + sizes.queries <= query + sizes.keys;
}

// Shares what each invocation brings, and adds the product of the staged steps to its block.
fn multiply_staged(worker: Worker, block: mat4x4f) -> mat4x4f {
    var sums = block;
    workgroupBarrier();
    for (var step = 0u; step < SIDE; step++) {
        let rows = of_rows[step][worker.high];
        let columns = of_columns[step][worker.low];
        for (var c = 0u; c < 4u; c++) { sums[c] += rows * columns[c]; }
    }
    workgroupBarrier();
    return sums;
}

// The dot product of each of TILE positions of one tensor with each of TILE of another.
fn dot_products(worker: Worker, own: u32, first_own: u32, other: u32, first_other: u32) -> mat4x4f {
    var sums = mat4x4f();
    for (var first = 0u; first < head_width; first += SIDE) {
        var rows: vec4f;
        var columns: vec4f;
        for (var r = 0u; r < 4u; r++) {
            rows[r] = element(worker, own, first_own + SIDE * r + worker.high, first + worker.low);
            columns[r] = element(worker, other, first_other + SIDE * r + worker.high, first + worker.low);
        }
        of_rows[worker.low][worker.high] = rows;
        of_columns[worker.low][worker.high] = columns;
        sums = multiply_staged(worker, sums);
    }
    return sums;
}

// Adds the sum of TILE positions of a tensor, each times its weight, for TILE channels.
fn add_weighted(worker: Worker, block: mat4x4f, weights: mat4x4f, other: u32, first_other: u32, first_channel: u32) -> mat4x4f {
    var sums = block;
    for (var part = 0u; part < 4u; part++) {
        var columns: vec4f;
        for (var c = 0u; c < 4u; c++) {
            columns[c] = element(worker, other, first_other + SIDE * part + worker.high, first_channel + SIDE * c + worker.low);
        }
        of_rows[worker.low][worker.high] = weights[part];
        of_columns[worker.high][worker.low] = columns;
        sums = multiply_staged(worker, sums);
    }
    return sums;
}

fn store_block(worker: Worker, block: mat4x4f, first_own: u32, positions: u32, first_channel: u32) {
    for (var r = 0u; r < 4u; r++) {
        for (var c = 0u; c < 4u; c++) {
            let position = first_own + SIDE * r + worker.high;
            let channel = first_channel + SIDE * c + worker.low;
            if position < positions && channel < head_width {
                let row = worker.sequence * positions + position;
                out[sizes.out.start + row * sizes.out.stride + worker.head * head_width + channel] = T(block[c][r]);
            }
        }
    }
}
