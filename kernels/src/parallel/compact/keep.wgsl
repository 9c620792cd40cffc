// Writes each marked element, or its index, after all the marked ones before it.

const ITEMS = 32u;

@group(0) @binding(5) var<storage> marks: array<u32>;
@group(0) @binding(6) var<storage, read_write> kept_len: u32;
@group(0) @binding(7) var<storage, read_write> kept: array<u32>;
override keeps_indices: bool;

// The marks of 32 consecutive elements, and where the first marked one goes.
struct Word {
    marks: u32,
    place: u32,
}

var<workgroup> words: array<Word, LANES>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, ids: Ids) {
    let run = run_len(ids);
    let lane = ids.lane;
    let bit = 1u << (lane % 32u);
    let room = arrayLength(&kept);
    var carry = sum_before_stretch(group.x, lane, run);
    for (var tile = 0u; tile < tiles_each; tile++) {
        let number = tile_number(group.x, tile);
        let start = number * TILE;
        if start >= input_len() { break; }
        var items: Items;
        if !keeps_indices { items = load_items(start + lane, LANES, 0u); }
        let own = marks[number * LANES + lane];
        let lanes = sum_over_lanes(countOneBits(own), lane, run);
        words[lane] = Word(own, carry + lanes.before);
        carry += lanes.all;
        workgroupBarrier();

        for (var item = 0u; item < ITEMS; item++) {
            let in_tile = item * LANES + lane;
            let word = words[in_tile / 32u];
            let place = word.place + countOneBits(word.marks & (bit - 1u));
            if (word.marks & bit) != 0u && place < room {
                kept[place] = select(items[item], start + in_tile, keeps_indices);
            }
        }
    }
    if group.x == groups.x - 1u && lane == 0u { kept_len = min(carry, room); }
}
