// Causal attention for a few new positions, against the keys and values of all those before them.

const LANES = 256u;
// The invocations that share the sum of one channel.
const SHARES = 4u;
const CHANNELS = LANES / SHARES;
// The weight of a key that is hidden. With 0, a value that is not finite would make a NaN.
const NO_WEIGHT = -1.0;

struct Sizes {
    queries: u32,
    capacity: u32,
    width: u32,
    scale: f32,
    // Where the first sequence starts in `q`, `k` and `v`, and then in the cache, the mask and `out`.
    @align(16) starts: vec3u,
    stride: u32,
    cache_start: u32,
    mask_start: u32,
    out_start: u32,
}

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
@group(0) @binding(9) var<storage, read_write> carried: array<Progress>;

// A workgroup takes a head of a new position.
@compute @workgroup_size(CHANNELS)
fn append(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let query = stretch.first_own + group.z;
    let head = (stretch.first_head + group.x) * head_width;
    let source = (group.y * sizes.queries + query) * sizes.stride + head;
    let place = sizes.cache_start + (group.y * sizes.capacity + filled + query) * sizes.width + head;
    for (var channel = lane; channel < head_width; channel += CHANNELS) {
        keys[place + channel] = k[sizes.starts.y + source + channel];
        values[place + channel] = v[sizes.starts.z + source + channel];
    }
}

// An invocation's sums so far.
struct Progress {
    largest: f32,
    total: f32,
    sum: f32,
}

var<workgroup> weights: array<f32, LANES>;

// Here `k` and `v` are the cache.
@compute @workgroup_size(LANES)
fn attend(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let query = stretch.first_own + group.z;
    let row = group.y * sizes.queries + query;
    let head = (stretch.first_head + group.x) * head_width;
    let own_key = filled + query;
    let slot = number_of(group, groups) * LANES + lane;
    let share = lane / CHANNELS;
    for (var first_channel = first_of_channels(); first_channel < end_of_channels(); first_channel += CHANNELS) {
        let channel = first_channel + lane % CHANNELS;
        var progress = Progress(LEAST, 0.0, 0.0);
        if has_carried {
            if stretch.first_other > 0u { progress = carried[slot]; }
        }
        for (var first_key = stretch.first_other; first_key < stretch.end_other; first_key += LANES) {
            if first_key > own_key { break; }
            var score = LEAST;
            if first_key + lane <= own_key {
                let key = group.y * sizes.capacity + first_key + lane;
                score = 0.0;
                for (var i = 0u; i < head_width; i++) {
                    score += f32(q[sizes.starts.x + row * sizes.stride + head + i]) * f32(k[sizes.cache_start + key * sizes.width + head + i]);
                }
                score *= sizes.scale;
                if has_mask { score = select(score, LEAST, mask[sizes.mask_start + key] == 0u); }
            }
            let largest = max(progress.largest, reduce(lane, vec2(score), true).x);
            let shrink = exp(progress.largest - largest);
            let weight = select(exp(score - largest), 0.0, score == LEAST);
            weights[lane] = select(weight, NO_WEIGHT, score == LEAST);
            progress = Progress(largest, progress.total * shrink + weight, progress.sum * shrink);
            workgroupBarrier();

            for (var iteration = 0u; iteration < LANES / SHARES; iteration++) {
                let near = iteration * SHARES + share;
                // Loading another key in the place of a later one needs no branch.
                let key = group.y * sizes.capacity + min(first_key + near, own_key);
                if channel < head_width {
                    let term = weights[near] * f32(v[sizes.cache_start + key * sizes.width + head + channel]);
                    progress.sum += select(term, 0.0, weights[near] == NO_WEIGHT);
                }
            }
            workgroupBarrier();
        }

        // What is written while the sum goes on is overwritten at its end.
        weights[lane] = progress.sum;
        let total = divisor(reduce(lane, vec2(progress.total), false).x);
        if lane < CHANNELS && first_channel + lane < head_width {
            var all = 0.0;
            for (var i = 0u; i < SHARES; i++) { all += weights[i * CHANNELS + lane]; }
            out[sizes.out_start + row * sizes.width + head + first_channel + lane] = to_element(all / total);
        }
        workgroupBarrier();
        if has_carried {
            carried[slot] = progress;
            break;
        }
    }
}
