// Counts the keys that have each digit.

// For each digit, the count in each stretch. In that order, their scan is where each starts.
@group(0) @binding(5) var<storage, read_write> counts: array<u32>;
// For each tile, the count of each digit in the earlier tiles of its stretch.
@group(0) @binding(6) var<storage, read_write> before_tile: array<u32>;

var<workgroup> bins: array<atomic<u32>, LANES>;

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    // The first stretches go last, so that the scatter still finds them in the cache.
    let stretch = groups.x - 1u - group.x;
    let len = input_len();
    var so_far = 0u;
    for (var tile = 0u; tile < tiles_each; tile++) {
        let number = tile_number(stretch, tile);
        let start = number * TILE;
        if start >= len { break; }
        var items = load_items(start + lane, LANES, 0u);
        before_tile[number * LANES + lane] = so_far;
        for (var item = 0u; item < ITEMS; item++) {
            if start + item * LANES + lane < len { atomicAdd(&bins[digit_of(to_key(items[item]))], 1u); }
        }
        workgroupBarrier();
        so_far = atomicLoad(&bins[lane]);
        workgroupBarrier();
    }
    counts[lane * groups.x + stretch] = so_far;
}
