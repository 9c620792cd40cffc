// Causal attention for a few new positions, against the keys and values of all those before them.

const LANES = 256u;
// The invocations that share the sum of one channel.
const SHARES = 4u;
const CHANNELS = LANES / SHARES;
const HIDDEN = -1e38;

struct Sizes {
    queries: u32,
    capacity: u32,
    width: u32,
    scale: f32,
    @align(16) starts: vec3u,
    stride: u32,
}

override head_width: u32;
override has_mask: bool;

@group(0) @binding(0) var<uniform> sizes: Sizes;
// How many positions the cache holds before these.
@group(0) @binding(1) var<uniform> filled: u32;
@group(0) @binding(2) var<storage> q: array<T>;
@group(0) @binding(3) var<storage> k: array<T>;
@group(0) @binding(4) var<storage> v: array<T>;
@group(0) @binding(5) var<storage, read_write> keys: array<T>;
@group(0) @binding(6) var<storage, read_write> values: array<T>;
@group(0) @binding(7) var<storage> mask: array<u32>;
@group(0) @binding(8) var<storage, read_write> out: array<T>;

// In the grid, x is the column, y the new position and z the sequence.
@compute @workgroup_size(64)
fn append(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= sizes.width { return; }
    let source = (id.z * sizes.queries + id.y) * sizes.stride + id.x;
    let place = (id.z * sizes.capacity + filled + id.y) * sizes.width + id.x;
    keys[place] = k[sizes.starts.y + source];
    values[place] = v[sizes.starts.z + source];
}

var<workgroup> weights: array<f32, LANES>;

// Here `k` and `v` are the cache. In the grid, x is the head, y the new position and z the sequence.
@compute @workgroup_size(LANES)
fn attend(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let row = group.z * sizes.queries + group.y;
    let head = group.x * head_width;
    let seen = filled + group.y + 1u;
    let share = lane / CHANNELS;
    for (var first_channel = 0u; first_channel < head_width; first_channel += CHANNELS) {
        let channel = first_channel + lane % CHANNELS;
        var largest = HIDDEN;
        var total = 0.0;
        var sum = 0.0;
        for (var first_key = 0u; first_key < seen; first_key += LANES) {
            var score = HIDDEN;
            if first_key + lane < seen {
                let key = group.z * sizes.capacity + first_key + lane;
                score = 0.0;
                for (var i = 0u; i < head_width; i++) {
                    score += f32(q[sizes.starts.x + row * sizes.stride + head + i]) * f32(k[key * sizes.width + head + i]);
                }
                score *= sizes.scale;
                if has_mask { score = select(score, HIDDEN, mask[key] == 0u); }
            }
            let new_largest = max(largest, row_max(lane, score));
            let shrink = exp(largest - new_largest);
            largest = new_largest;
            let weight = select(exp(score - largest), 0.0, score == HIDDEN);
            weights[lane] = weight;
            total = total * shrink + weight;
            sum *= shrink;
            workgroupBarrier();

            for (var turn = 0u; turn < LANES / SHARES; turn++) {
                let near = turn * SHARES + share;
                // A key that is not seen has no weight. Loading another in its place needs no branch.
                let key = group.z * sizes.capacity + min(first_key + near, filled + group.y);
                if channel < head_width { sum += weights[near] * f32(v[key * sizes.width + head + channel]); }
            }
            workgroupBarrier();
        }

        weights[lane] = sum;
        // The largest score adds 1, so only a position that sees no key has less.
        total = max(row_sum(lane, total), 1.0);
        if lane < CHANNELS && first_channel + lane < head_width {
            var all = 0.0;
            for (var i = 0u; i < SHARES; i++) { all += weights[i * CHANNELS + lane]; }
            out[row * sizes.width + head + first_channel + lane] = T(all / total);
        }
        workgroupBarrier();
    }
}
