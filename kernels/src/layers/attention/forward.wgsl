// The softmax is made as the keys go by: each row keeps its largest score so far, and scales what
// it has summed whenever that grows (Dao and others, "FlashAttention", 2022).

override has_log_sums: bool;

@group(0) @binding(6) var<storage, read_write> log_sums: array<f32>;

var<workgroup> shares: array<array<vec4f, SIDE + 1u>, SIDE>;

fn load(tensor: u32, row: u32, column: u32) -> Stored {
    return load_qkv(tensor, row, column);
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

fn attend(worker: Worker, tile: u32, tiles: u32) {
    // The last queries see the most keys, so they start first.
    let first_query = (tiles - 1u - tile) * TILE;
    for (var first_channel = 0u; first_channel < head_width; first_channel += TILE) {
        var sums = mat4x4f();
        var largest = vec4(HIDDEN);
        var total = vec4f();
        for (var first_key = 0u; first_key < sizes.keys; first_key += TILE) {
            if causal && first_key + sizes.queries >= first_query + TILE + sizes.keys { break; }
            var scores = dot_products(worker, Q, first_query, K, first_key);
            var new_largest = largest;
            for (var c = 0u; c < 4u; c++) {
                for (var r = 0u; r < 4u; r++) {
                    let seen = is_seen(worker, first_query + SIDE * r + worker.high, first_key + SIDE * c + worker.low);
                    scores[c][r] = select(HIDDEN, sizes.scale * scores[c][r], seen);
                }
                new_largest = max(new_largest, scores[c]);
            }
            new_largest = across_row(worker, new_largest, true);

            let shrink = exp(largest - new_largest);
            largest = new_largest;
            total *= shrink;
            for (var c = 0u; c < 4u; c++) {
                scores[c] = select(exp(scores[c] - largest), vec4f(), scores[c] == vec4(HIDDEN));
                total += scores[c];
                sums[c] *= shrink;
            }
            sums = add_weighted(worker, sums, scores, V, first_key, first_channel);
        }

        // The largest score adds 1, so only a row that sees no key has less.
        total = max(across_row(worker, total, false), vec4(1.0));
        for (var c = 0u; c < 4u; c++) { sums[c] /= total; }
        store_block(worker, sums, first_query, sizes.queries, first_channel);
        for (var r = 0u; r < 4u; r++) {
            let query = first_query + SIDE * r + worker.high;
            if has_log_sums && worker.low == 0u && query < sizes.queries {
                log_sums[(worker.sequence * sizes.queries + query) * sizes.heads + worker.head] = largest[r] + log(total[r]);
            }
        }
    }
}
