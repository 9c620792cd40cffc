// Scans each stretch, starting from the sum of those before it.

// This is odd, so that lanes which each take consecutive elements use different banks of `staged`.
const ITEMS = 7u;

@group(0) @binding(5) var<storage, read_write> sums: array<u32>;
@group(0) @binding(6) var<storage, read_write> total: u32;
override has_total: bool;
override is_inclusive: bool;

// Memory is fastest if neighbouring lanes take neighbouring elements, and a scan if a lane does.
var<workgroup> staged: array<u32, TILE>;

// Scans `staged` in place from `carry`, and gives the sum that follows it.
fn scan_staged(carry: u32, lane: u32, run: u32) -> u32 {
    var own = 0u;
    for (var item = 0u; item < ITEMS; item++) {
        own = add(own, staged[lane * ITEMS + item]);
    }
    let lanes = sum_over_lanes(own, lane, run);
    var before = lanes.before;
    for (var item = 0u; item < ITEMS; item++) {
        let through = add(before, staged[lane * ITEMS + item]);
        staged[lane * ITEMS + item] = add(carry, select(before, through, is_inclusive));
        before = through;
    }
    return add(carry, lanes.all);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, ids: Ids) {
    let lane = ids.lane;
    let len = input_len();
    // Each tile is asked for early, and arrives while the workgroup is busy with barriers.
    var items = load_items(tile_number(group.x, 0u) * TILE + lane, LANES, 0u);
    let run = run_len(ids);
    var carry = sum_before_stretch(group.x, lane, run);
    for (var tile = 0u; tile < tiles_each; tile++) {
        let start = tile_number(group.x, tile) * TILE;
        if start >= len { break; }
        for (var item = 0u; item < ITEMS; item++) {
            staged[item * LANES + lane] = items[item];
        }
        workgroupBarrier();
        if tile + 1u < tiles_each { items = load_items(start + TILE + lane, LANES, 0u); }
        carry = scan_staged(carry, lane, run);
        workgroupBarrier();
        for (var item = 0u; item < ITEMS; item++) {
            let index = start + item * LANES + lane;
            if index < len { sums[index] = staged[item * LANES + lane]; }
        }
    }
    if has_total && group.x == groups.x - 1u && lane == 0u { total = carry; }
}
