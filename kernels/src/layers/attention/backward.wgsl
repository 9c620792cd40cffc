// One of the three gradients. Each works the weights out again from the scores and each row's log
// sum, and gathers its own rows' sums, so that it needs no atomics. Each query head makes its own share of
// the keys' and the values' gradients.

// Q, K or V.
override wanted: u32;

@group(0) @binding(6) var<storage> dy: array<Stored>;
// For each query and head, its log sum and its drift.
@group(0) @binding(7) var<storage> summaries: array<vec2f>;

fn load(tensor: u32, row: u32, column: u32) -> Stored {
    if tensor == DY { return dy[stored_at(sizes.dy_start + row * sizes.heads * head_width + column)]; }
    return load_qkv(tensor, row, column);
}

fn keys_of(sequence: u32) -> u32 {
    return sizes.keys;
}

// The gradient of a score or, for the values, its weight.
fn weigh(worker: Worker, query: u32, key: u32, score: f32, d_weight: f32) -> f32 {
    // With no branch around them, the loads of a whole block are in flight at once.
    let summary = summaries[row_of(worker, min(query, sizes.queries - 1u))];
    // A hidden score can be far above the log sum, and its `exp` would overflow.
    let seen = is_seen(worker, query, key);
    let weight = exp(select(0.0, sizes.scale * score - summary.x, seen));
    let d_score = weight * (d_weight - summary.y) * sizes.scale;
    return select(0.0, select(d_score, weight, wanted == V), seen);
}

fn for_queries(worker: Worker, block: mat4x4f, first_query: u32, first_channel: u32) -> mat4x4f {
    var sums = block;
    for (var first_key = first_of_others(); first_key < end_of_others(sizes.keys); first_key += TILE) {
        if causal && first_key + sizes.queries >= first_query + TILE + sizes.keys { break; }
        var scores = dot_products(worker, Q, first_query, K, first_key);
        let d_weights = dot_products(worker, DY, first_query, V, first_key);
        for (var c = 0u; c < 4u; c++) {
            for (var r = 0u; r < 4u; r++) {
                scores[c][r] = weigh(worker, first_query + SIDE * r + worker.high, first_key + SIDE * c + worker.low, scores[c][r], d_weights[c][r]);
            }
        }
        sums = add_weighted(worker, sums, scores, K, first_key, first_channel);
    }
    return add_left_out(worker, sums, first_query, K, first_channel);
}

fn for_keys(worker: Worker, block: mat4x4f, first_key: u32, first_channel: u32) -> mat4x4f {
    var sums = block;
    for (var first_query = first_of_others(); first_query < end_of_others(sizes.queries); first_query += TILE) {
        if !causal || first_key + sizes.queries < first_query + TILE + sizes.keys {
            var scores = dot_products(worker, K, first_key, Q, first_query);
            var d_weights = mat4x4f();
            if wanted == K { d_weights = dot_products(worker, V, first_key, DY, first_query); }
            for (var c = 0u; c < 4u; c++) {
                for (var r = 0u; r < 4u; r++) {
                    scores[c][r] = weigh(worker, first_query + SIDE * c + worker.low, first_key + SIDE * r + worker.high, scores[c][r], d_weights[c][r]);
                }
            }
            if wanted == K {
                sums = add_weighted(worker, sums, scores, Q, first_query, first_channel);
            } else {
                sums = add_weighted(worker, sums, scores, DY, first_query, first_channel);
            }
        }
    }
    if wanted == K { return add_left_out(worker, sums, first_key, Q, first_channel); }
    return add_left_out(worker, sums, first_key, DY, first_channel);
}

fn attend(worker: Worker, group: vec3u, tiles: u32) {
    let tile = group.z;
    for (var first_channel = first_of_channels(); first_channel < end_of_channels(); first_channel += TILE) {
        var progress = progress_so_far(worker);
        // The tiles with the most work start first.
        if wanted == Q {
            let first_query = (stretch.first_own + tiles - 1u - tile) * TILE;
            progress.sums = for_queries(worker, progress.sums, first_query, first_channel);
            if !hands_over(worker, progress) { store_block(worker, progress.sums, first_query, sizes.queries, first_channel); }
        } else {
            let first_key = (stretch.first_own + tile) * TILE;
            progress.sums = for_keys(worker, progress.sums, first_key, first_channel);
            if !hands_over(worker, progress) { store_block(worker, progress.sums, first_key, sizes.keys, first_channel); }
        }
        if has_carried { break; }
    }
}
