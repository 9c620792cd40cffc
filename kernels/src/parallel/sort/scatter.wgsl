// Moves the keys of one tile, and their values, to their places in the order of the digit. The tile
// is first sorted in workgroup memory, so that neighbouring lanes write to neighbouring places.

// The scan of the histogram's `counts`.
@group(0) @binding(5) var<storage> starts: array<u32>;
@group(0) @binding(6) var<storage> before_tile: array<u32>;
@group(0) @binding(7) var<storage> values: array<u32>;
@group(0) @binding(8) var<storage, read_write> sorted_keys: array<u32>;
@group(0) @binding(9) var<storage, read_write> sorted_values: array<u32>;
override has_values: bool;
override has_sorted_values: bool;

// It fills up the last tile. It comes last and has the last digit, so its place is past the end.
const PADDING = 0xffffffffu;

// Each lane turns the teams' counts of one digit into their first slots in the sorted tile, and
// gives the first of those.
fn counts_to_slots(lane: u32, run: u32) -> u32 {
    var counts: array<u32, TEAMS / 2u>;
    var both = 0u;
    for (var pair = 0u; pair < TEAMS / 2u; pair++) {
        counts[pair] = atomicLoad(&cells[pair * LANES + lane]);
        both += counts[pair];
    }
    let first = sum_over_lanes((both & 0xffffu) + (both >> 16u), lane, run).before;
    var slot = first;
    for (var pair = 0u; pair < TEAMS / 2u; pair++) {
        let second = slot + (counts[pair] & 0xffffu);
        atomicStore(&cells[pair * LANES + lane], slot | (second << 16u));
        slot = second + (counts[pair] >> 16u);
    }
    return first;
}

fn stage(items: ptr<function, Items>, slots: ptr<function, Items>) {
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) {
        let slot = (*slots)[item];
        if slot < TILE { atomicStore(&cells[slot], (*items)[item]); }
    }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, ids: Ids) {
    let lane = ids.lane;
    let len = input_len();
    let number = tile_number(group.y, group.x);
    if number * TILE >= len { return; }
    let first = number * TILE + lane / TEAM * TEAM * ITEMS + lane % TEAM;
    var items = load_items(first, TEAM, from_key(PADDING));
    let digit_place = starts[lane * groups.y + group.y] + before_tile[number * LANES + lane];
    let run = run_len(ids);

    var slots: Items;
    for (var item = 0u; item < ITEMS; item++) {
        items[item] = to_key(items[item]);
        slots[item] = next_rank(digit_of(items[item]), lane);
    }
    workgroupBarrier();
    // For each digit, this is how far its keys' places are from their slots.
    by_lane[lane] = digit_place - counts_to_slots(lane, run);
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) {
        slots[item] += team_count(digit_of(items[item]), lane);
    }

    stage(&items, &slots);
    if has_values {
        for (var item = 0u; item < ITEMS; item++) {
            // The padding's values are never written, and a clamp is faster here than a branch.
            items[item] = values[min(first + item * TEAM, len - 1u)];
        }
    }
    workgroupBarrier();
    var places: Items;
    for (var item = 0u; item < ITEMS; item++) {
        let slot = item * LANES + lane;
        let key = atomicLoad(&cells[slot]);
        let place = slot + by_lane[digit_of(key)];
        if place < len { sorted_keys[place] = from_key(key); }
        places[item] = place;
    }

    if !has_sorted_values { return; }
    stage(&items, &slots);
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) {
        let place = places[item];
        if place < len { sorted_values[place] = atomicLoad(&cells[item * LANES + lane]); }
    }
}
