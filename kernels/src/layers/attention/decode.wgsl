// Attention for one new position of each sequence, against the cache.
//
// A workgroup takes up to four query heads that share their keys, so each `vec4` of scores has a
// component for each head. It takes the keys a tile at a time. A long context's tiles are dealt out
// along z, and `merge.wgsl` then joins the parts (Dao and others, "Flash-Decoding", 2023).

// Of each tile, an invocation has four quads of one key, and one quad of four values.
const PARTS = COLUMNS / 4u;
const TILE = 4u * SHARES;
// Whether the new key and value have yet to be put into the cache, after the `filled` of the one
// sequence. Otherwise `key_counts` says how many each sequence has with them.
const APPENDS = true;

override head_width: u32;
override heads_at_once: u32;
// The workgroups that share a head of the keys.
override teams: u32;
override has_mask: bool;
override has_key_counts: bool;
override has_new_parts: bool;

@group(0) @binding(1) var<storage> qkv: array<T>;
@group(0) @binding(2) var<storage, read_write> keys: array<vec4<T>>;
@group(0) @binding(3) var<storage, read_write> values: array<vec4<T>>;
@group(0) @binding(4) var<storage> mask: array<u32>;
@group(0) @binding(6) var<storage, read_write> new_parts: array<Partial>;
@group(0) @binding(7) var<uniform> filled: u32;
@group(0) @binding(8) var<storage> key_counts: array<u32>;

struct Worker {
    sequence: u32,
    key_head: u32,
    lane: u32,
    // That of the new key.
    position: u32,
}

var<workgroup> queries: array<array<vec4f, COLUMNS>, 4>;
var<workgroup> new_key: array<f32, 4u * COLUMNS>;
var<workgroup> new_value: array<f32, 4u * COLUMNS>;
var<workgroup> scores: array<f32, 4u * TILE>;

var<private> next_keys: mat4x4f;
var<private> next_values: mat4x4f;

fn row_in_cache(worker: Worker, key: u32) -> u32 {
    return sizes.cache_start + (worker.sequence * sizes.capacity + key) * sizes.key_value_heads * quads;
}

fn in_cache(worker: Worker, key: u32, quad: u32) -> u32 {
    return row_in_cache(worker, key) + worker.key_head * quads + quad;
}

// The end of what the sequence has in the cache as the dispatch starts. What is not loaded, and
// what is loaded from past the head's last quad, then counts for nothing.
fn end_of_stored(worker: Worker) -> u32 {
    return min(row_in_cache(worker, worker.position + u32(!APPENDS)), min(arrayLength(&keys), arrayLength(&values)));
}

fn fetch_keys(worker: Worker, first_key: u32) {
    for (var i = 0u; i < 4u; i++) {
        let index = in_cache(worker, first_key + worker.lane / PARTS, i * PARTS + worker.lane % PARTS);
        if index < end_of_stored(worker) { next_keys[i] = vec4f(keys[index]); }
    }
}

fn fetch_values(worker: Worker, first_key: u32) {
    for (var i = 0u; i < 4u; i++) {
        let index = in_cache(worker, first_key + i * SHARES + worker.lane / COLUMNS, worker.lane % COLUMNS);
        if index < end_of_stored(worker) { next_values[i] = vec4f(values[index]); }
    }
}

// It is rounded as the cache would.
fn rotated_at(start: u32, channel: u32, turn: vec2f) -> f32 {
    return f32(to_element(rotated(turn, f32(qkv[start + channel]), f32(qkv[start + partner_of(channel)]))));
}

fn stage_inputs(worker: Worker, first_head: u32) {
    let channel = worker.lane;
    if channel >= min(head_width, 4u * COLUMNS) { return; }
    let row = worker.sequence * sizes.stride;
    let turn = turn_of(worker.position, channel);
    let start = sizes.q_start + row + first_head * head_width;
    var of_heads = vec4(rotated_at(start, channel, turn));
    if heads_at_once > 1u { of_heads.y = rotated_at(start + head_width, channel, turn); }
    if heads_at_once > 2u { of_heads.z = rotated_at(start + 2u * head_width, channel, turn); }
    if heads_at_once > 3u { of_heads.w = rotated_at(start + 3u * head_width, channel, turn); }
    queries[channel % 4u][channel / 4u] = of_heads;
    if APPENDS {
        new_key[channel] = rotated_at(sizes.k_start + row + worker.key_head * head_width, channel, turn);
        new_value[channel] = f32(qkv[sizes.v_start + row + worker.key_head * head_width + channel]);
    }
}

fn new_key_at(quad: u32) -> vec4f {
    return vec4(new_key[4u * quad], new_key[4u * quad + 1u], new_key[4u * quad + 2u], new_key[4u * quad + 3u]);
}

fn new_value_at(quad: u32) -> vec4f {
    return vec4(new_value[4u * quad], new_value[4u * quad + 1u], new_value[4u * quad + 2u], new_value[4u * quad + 3u]);
}

fn dots_with(channels: vec4f, quad: u32) -> vec4f {
    let of_heads = mat4x4f(queries[0][quad], queries[1][quad], queries[2][quad], queries[3][quad]);
    // A product with zeros can make FXC drop barriers, and a browser that uses it gets no rewrite.
    return select(vec4f(), of_heads * channels, quads == COLUMNS || quad < quads);
}

// Leaves a tile's scores in `scores`. A key that is hidden has the score LEAST.
fn score_keys(worker: Worker, first_key: u32, next_key: u32) {
    let quad = worker.lane % PARTS;
    var own = next_keys;
    if APPENDS && first_key + worker.lane / PARTS == worker.position {
        own = mat4x4f(new_key_at(quad), new_key_at(quad + PARTS), new_key_at(quad + 2u * PARTS), new_key_at(quad + 3u * PARTS));
    }
    let near = dots_with(own[0], quad) + dots_with(own[1], quad + PARTS);
    of_lanes[0][worker.lane] = near + dots_with(own[2], quad + 2u * PARTS) + dots_with(own[3], quad + 3u * PARTS);
    fetch_keys(worker, next_key);
    workgroupBarrier();

    if worker.lane < 4u * TILE {
        let key = first_key + worker.lane / 4u;
        var sum = 0.0;
        for (var part = 0u; part < PARTS; part++) { sum += of_lanes[0][worker.lane / 4u * PARTS + part][worker.lane % 4u]; }
        var is_seen = key <= worker.position;
        if has_mask { is_seen &= mask[sizes.mask_start + worker.sequence * sizes.capacity + min(key, worker.position)] != 0u; }
        scores[worker.lane] = select(LEAST, sizes.scale * sum, is_seen);
    }
    workgroupBarrier();
}

fn scores_of(key: u32) -> vec4f {
    return vec4(scores[4u * key], scores[4u * key + 1u], scores[4u * key + 2u], scores[4u * key + 3u]);
}

// `key` counts from the tile's first.
fn add_value(worker: Worker, before: Progress, first_key: u32, key: u32, fetched: vec4f) -> Progress {
    let own = scores_of(key);
    var value = fetched;
    if APPENDS && first_key + key == worker.position { value = new_value_at(worker.lane % COLUMNS); }
    // With only a weight of 0, a value that is not finite would make a NaN.
    value = select(value, vec4f(), own.x == LEAST);
    let weights = select(exp(own - before.largest), vec4f(), own.x == LEAST);
    let terms = mat4x4f(value * weights.x, value * weights.y, value * weights.z, value * weights.w);
    return Progress(before.sums + terms, before.largest, before.total + weights);
}

fn add_values(worker: Worker, before: Progress, first_key: u32) -> Progress {
    let share = worker.lane / COLUMNS;
    var largest = before.largest;
    for (var i = 0u; i < 4u; i++) { largest = max(largest, scores_of(i * SHARES + share)); }
    // NVIDIA's driver would unroll a loop too late to keep the values in registers.
    var progress = scaled(before, largest);
    progress = add_value(worker, progress, first_key, share, next_values[0]);
    progress = add_value(worker, progress, first_key, share + SHARES, next_values[1]);
    progress = add_value(worker, progress, first_key, share + 2u * SHARES, next_values[2]);
    return add_value(worker, progress, first_key, share + 3u * SHARES, next_values[3]);
}

fn hand_over(group: vec3u, groups: vec3u, lane: u32, first: u32, part: Partial) {
    let among_own = first + lane / COLUMNS;
    let quad = lane % COLUMNS;
    if lane >= 2u * COLUMNS || among_own >= heads_at_once || quad >= quads { return; }
    let head = group.x * heads_at_once + among_own;
    if head >= sizes.heads { return; }
    if groups.z == 1u {
        finish(group.y, head, quad, part);
    } else if has_new_parts {
        new_parts[((group.z * groups.y + group.y) * sizes.heads + head) * quads + quad] = part;
    }
}

// In the grid, x is the heads, y the sequence and z the part of the context.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    var position = filled;
    if !APPENDS && has_key_counts { position = key_counts[group.y] - sizes.remaining; }
    let key_head = group.x / teams;
    if position >= sizes.capacity || key_head >= sizes.key_value_heads { return; }
    let worker = Worker(select(group.y, 0u, APPENDS), key_head, lane, position);

    fetch_keys(worker, group.z * TILE);
    fetch_values(worker, group.z * TILE);
    stage_inputs(worker, group.x * heads_at_once);
    workgroupBarrier();
    if APPENDS && group.x % teams == 0u && group.y == 0u && group.z == 0u && lane < min(quads, COLUMNS) {
        keys[in_cache(worker, position, lane)] = vec4<T>(new_key_at(lane));
        values[in_cache(worker, position, lane)] = vec4<T>(new_value_at(lane));
    }

    var progress = Progress(mat4x4f(), vec4(LEAST), vec4f());
    for (var first_key = group.z * TILE; first_key <= position; first_key += groups.z * TILE) {
        let next_key = first_key + groups.z * TILE;
        score_keys(worker, first_key, next_key);
        progress = add_values(worker, progress, first_key);
        fetch_values(worker, next_key);
    }

    let level = levelled(lane, progress);
    hand_over(group, groups, lane, 0u, joined(lane, 0u, mat2x4f(level.sums[0], level.sums[1]), level.largest.xy));
    if heads_at_once > 2u {
        workgroupBarrier();
        hand_over(group, groups, lane, 2u, joined(lane, 2u, mat2x4f(level.sums[2], level.sums[3]), level.largest.zw));
    }
}
