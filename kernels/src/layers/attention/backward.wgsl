// One of the three gradients. Each works the weights out again from the scores and each row's log
// sum, and gathers its own rows' sums, so that it needs no atomics.

// Q, K or V.
override wanted: u32;

@group(0) @binding(6) var<storage> dy: array<Stored>;
@group(0) @binding(7) var<storage> log_sums: array<f32>;
// For each query and head, the dot product of its output with that output's gradient.
@group(0) @binding(8) var<storage> drifts: array<f32>;

fn load(tensor: u32, row: u32, column: u32) -> Stored {
    if tensor == DY { return dy[stored_at(row * sizes.heads * head_width + column)]; }
    return load_qkv(tensor, row, column);
}

// The gradient of a score or, for the values, its weight.
fn weigh(worker: Worker, query: u32, key: u32, score: f32, d_weight: f32) -> f32 {
    if query >= sizes.queries || !is_seen(worker, query, key) { return 0.0; }
    let row = (worker.sequence * sizes.queries + query) * sizes.heads + worker.head;
    let weight = exp(sizes.scale * score - log_sums[row]);
    if wanted == V { return weight; }
    return weight * (d_weight - drifts[row]) * sizes.scale;
}

fn for_queries(worker: Worker, first_query: u32) {
    for (var first_channel = 0u; first_channel < head_width; first_channel += TILE) {
        var sums = mat4x4f();
        for (var first_key = 0u; first_key < sizes.keys; first_key += TILE) {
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
        store_block(worker, sums, first_query, sizes.queries, first_channel);
    }
}

fn for_keys(worker: Worker, first_key: u32) {
    for (var first_channel = 0u; first_channel < head_width; first_channel += TILE) {
        var sums = mat4x4f();
        for (var first_query = 0u; first_query < sizes.queries; first_query += TILE) {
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
        store_block(worker, sums, first_key, sizes.keys, first_channel);
    }
}

fn attend(worker: Worker, tile: u32, tiles: u32) {
    // The tiles with the most work start first.
    if wanted == Q {
        for_queries(worker, (tiles - 1u - tile) * TILE);
    } else {
        for_keys(worker, tile * TILE);
    }
}
