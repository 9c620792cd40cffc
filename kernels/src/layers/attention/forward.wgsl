// The softmax is made as the keys go by: each row keeps its largest score so far, and scales what
// it has summed whenever that grows (Dao and others, "FlashAttention", 2022).

override has_log_sums: bool;
override has_key_counts: bool;

@group(0) @binding(6) var<storage, read_write> log_sums: array<f32>;
// How many keys each sequence has, if `k` and `v` are a cache.
@group(0) @binding(7) var<storage> key_counts: array<u32>;

var<workgroup> shares: array<array<vec4f, SIDE + 1u>, SIDE>;

fn load(tensor: u32, row: u32, column: u32) -> Stored {
    return load_qkv(tensor, row, column);
}

fn keys_of(sequence: u32) -> u32 {
    var keys = sizes.keys;
    if has_key_counts { keys = key_counts[sequence]; }
    return min(keys, sizes.keys);
}

// Combines a value for each of four rows among the invocations that share them.
fn across_row(worker: Worker, own: vec4f, takes_max: bool) -> vec4f {
    shares[worker.low][worker.high] = own;
    workgroupBarrier();
    var all = shares[0][worker.high];
    for (var low = 1u; low < SIDE; low++) {
        let other = shares[low][worker.high];
        all = select(all + other, max(all, other), takes_max);
    }
    workgroupBarrier();
    return all;
}

fn attend(worker: Worker, group: vec3u, tiles: u32) {
    // A browser cannot tell that the worker's own count is the same for the whole workgroup.
    let keys = keys_of(group.y);
    // The last queries see the most keys, so they start first.
    let first_query = (stretch.first_own + tiles - 1u - group.z) * TILE;
    for (var first_channel = first_of_channels(); first_channel < end_of_channels(); first_channel += TILE) {
        var progress = progress_so_far(worker);
        for (var first_key = first_of_others(); first_key < end_of_others(keys); first_key += TILE) {
            if causal && first_key + sizes.queries >= first_query + TILE + keys { break; }
            progress = with_keys(worker, progress, first_query, first_key, first_channel);
        }
        progress.sums = add_left_out(worker, progress.sums, first_query, V, first_channel);
        let totals = across_row(worker, progress.total, false);
        if !hands_over(worker, progress) { finish(worker, progress, totals, first_query, first_channel); }
        if has_carried { break; }
    }
}

// A key that is hidden has the score LEAST.
fn with_keys(worker: Worker, progress: Progress, first_query: u32, first_key: u32, first_channel: u32) -> Progress {
    var scores = dot_products(worker, Q, first_query, K, first_key);
    var largest = progress.largest;
    for (var c = 0u; c < 4u; c++) {
        for (var r = 0u; r < 4u; r++) {
            let seen = is_seen(worker, first_query + SIDE * r + worker.high, first_key + SIDE * c + worker.low);
            scores[c][r] = select(LEAST, sizes.scale * scores[c][r], seen);
        }
        largest = max(largest, scores[c]);
    }
    largest = across_row(worker, largest, true);

    let shrink = exp(progress.largest - largest);
    var total = progress.total * shrink;
    var sums = progress.sums;
    for (var c = 0u; c < 4u; c++) {
        scores[c] = select(exp(scores[c] - largest), vec4f(), scores[c] == vec4(LEAST));
        total += scores[c];
        sums[c] *= shrink;
    }
    return Progress(add_weighted(worker, sums, scores, V, first_key, first_channel), largest, total);
}

fn finish(worker: Worker, progress: Progress, totals: vec4f, first_query: u32, first_channel: u32) {
    let divisors = vec4(divisor(totals.x), divisor(totals.y), divisor(totals.z), divisor(totals.w));
    var sums = progress.sums;
    for (var c = 0u; c < 4u; c++) { sums[c] /= divisors; }
    store_block(worker, sums, first_query, sizes.queries, first_channel);
    for (var r = 0u; r < 4u; r++) {
        let query = first_query + SIDE * r + worker.high;
        if has_log_sums && worker.low == 0u && query < sizes.queries {
            log_sums[row_of(worker, query)] = progress.largest[r] + log(divisors[r]);
        }
    }
}
