// What attention's forward and backward passes share. A workgroup owns TILE positions of one head,
// and takes the other side's positions TILE at a time, so only one tile of scores ever exists.
//
// An invocation holds a *block* of 4 x 4 of a tile, as a matrix: `block[c][r]` is in the tile's row
// `high + SIDE r` and column `low + SIDE c`. The pass's file has `load`, `keys_of` and `attend`.
// Another has the products `dot_products` and `add_weighted`, and says what it reads at a time: a `Stored`.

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
    // Where the first sequence starts in the mask, among the log sums, and in the output's gradient.
    mask_start: u32,
    first_row: u32,
    dy_start: u32,
    // The query heads that share a head of the keys.
    group_size: u32,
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

override causal: bool;
override has_mask: bool;

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage> q: array<Stored>;
@group(0) @binding(2) var<storage> k: array<Stored>;
@group(0) @binding(3) var<storage> v: array<Stored>;
@group(0) @binding(4) var<storage> mask: array<u32>;
@group(0) @binding(5) var<storage, read_write> out: array<T>;
@group(0) @binding(9) var<storage, read_write> carried: array<Progress>;

// An invocation's sums so far. Only the forward pass has the last two.
struct Progress {
    sums: mat4x4f,
    largest: vec4f,
    total: vec4f,
}

struct Worker {
    sequence: u32,
    head: u32,
    low: u32,
    high: u32,
    // Its place in `carried`.
    slot: u32,
    key_head: u32,
    // How many of the sequence's rows of keys count. A cache has more.
    keys: u32,
}

fn worker_of(group: vec3u, groups: vec3u, low: u32, high: u32) -> Worker {
    let slot = (number_of(group, groups) * SIDE + high) * SIDE + low;
    let head = stretch.first_head + group.x;
    return Worker(group.y, head, low, high, slot, head / sizes.group_size, keys_of(group.y));
}

fn progress_so_far(worker: Worker) -> Progress {
    if has_carried {
        if stretch.first_other > 0u { return carried[worker.slot]; }
    }
    return Progress(mat4x4f(), vec4(LEAST), vec4f());
}

// Whether a later dispatch is to finish the sums, which are then left for it.
fn hands_over(worker: Worker, progress: Progress) -> bool {
    if has_carried {
        carried[worker.slot] = progress;
        return stretch.goes_on != 0u;
    }
    return false;
}

// The place of a query's head among the log sums.
fn row_of(worker: Worker, query: u32) -> u32 {
    return sizes.first_row + (worker.sequence * sizes.queries + query) * sizes.heads + worker.head;
}

fn load_qkv(tensor: u32, row: u32, column: u32) -> Stored {
    if tensor == Q { return q[stored_at(sizes.q.start + row * sizes.q.stride + column)]; }
    if tensor == K { return k[stored_at(sizes.k.start + row * sizes.k.stride + column)]; }
    return v[stored_at(sizes.v.start + row * sizes.v.stride + column)];
}

// An element of this worker's head, or 0 past an edge.
fn element(worker: Worker, tensor: u32, position: u32, channel: u32) -> Stored {
    if channel >= head_width { return Stored(); }
    if tensor == K || tensor == V {
        if position >= worker.keys { return Stored(); }
        return load(tensor, worker.sequence * sizes.keys + position, worker.key_head * head_width + channel);
    }
    if position >= sizes.queries { return Stored(); }
    return load(tensor, worker.sequence * sizes.queries + position, worker.head * head_width + channel);
}

// The queries are the last positions, if there are fewer of them than keys.
fn is_seen(worker: Worker, query: u32, key: u32) -> bool {
    if query >= sizes.queries || key >= worker.keys { return false; }
    if has_mask {
        if mask[sizes.mask_start + worker.sequence * sizes.keys + key] == 0u { return false; }
    }
    return !causal || key + sizes.queries <= query + worker.keys;
}

fn store_block(worker: Worker, block: mat4x4f, first_own: u32, positions: u32, first_channel: u32) {
    for (var r = 0u; r < 4u; r++) {
        for (var c = 0u; c < 4u; c++) {
            let position = first_own + SIDE * r + worker.high;
            let channel = first_channel + SIDE * c + worker.low;
            if position < positions && channel < head_width {
                let row = worker.sequence * positions + position;
                out[sizes.out.start + row * sizes.out.stride + worker.head * head_width + channel] = to_element(block[c][r]);
            }
        }
    }
}
