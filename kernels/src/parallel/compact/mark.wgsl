// Packs the flags in `x` into bits, and counts those of each stretch.

// Each invocation makes one word of bits for a tile.
const ITEMS = 32u;

@group(0) @binding(4) var<storage, read_write> marks: array<u32>;
@group(0) @binding(5) var<storage, read_write> sums: array<u32>;

// Each lane gives a bit for each of its items, and gets those of 32 consecutive elements.
fn transpose_bits(own: u32, lane: u32) -> u32 {
    by_lane[lane] = own;
    workgroupBarrier();
    let item = lane * 32u / LANES;
    var word = 0u;
    for (var turn = 0u; turn < 32u; turn++) {
        // Lanes start at different bits, and so read different banks.
        let bit = (turn + lane) % 32u;
        word |= ((by_lane[lane * 32u % LANES + bit] >> item) & 1u) << bit;
    }
    workgroupBarrier();
    return word;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, ids: Ids) {
    let run = run_len(ids);
    let lane = ids.lane;
    var sum = 0u;
    for (var tile = 0u; tile < tiles_each; tile++) {
        let number = tile_number(group.x, tile);
        if number * TILE >= input_len() { break; }
        var flags = load_items(number * TILE + lane, LANES, 0u);
        var own = 0u;
        for (var item = 0u; item < ITEMS; item++) {
            own |= min(flags[item], 1u) << item;
        }
        sum += countOneBits(own);
        marks[number * LANES + lane] = transpose_bits(own, lane);
    }
    let all = sum_over_lanes(sum, lane, run).all;
    if lane == 0u { sums[group.x] = all; }
}
