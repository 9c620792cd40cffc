const ITEMS = 7u;

@group(0) @binding(4) var<storage, read_write> sums: array<u32>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, ids: Ids) {
    let run = run_len(ids);
    // The first stretches go last, so that a scan still finds them in the cache.
    let stretch = groups.x - 1u - group.x;
    var sum = 0u;
    for (var tile = 0u; tile < tiles_each; tile++) {
        let start = tile_number(stretch, tile) * TILE;
        if start >= input_len() { break; }
        var items = load_items(start + ids.lane, LANES, 0u);
        for (var item = 0u; item < ITEMS; item++) {
            sum = add(sum, items[item]);
        }
    }
    let all = sum_over_lanes(sum, ids.lane, run).all;
    if ids.lane == 0u { sums[stretch] = all; }
}
