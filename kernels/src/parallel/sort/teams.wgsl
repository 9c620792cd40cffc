// A *team* is 32 consecutive lanes. It takes consecutive keys of the tile, 32 at a time, and counts
// them by digit. A key's *rank* is how many earlier keys of its team have its digit.
//
// `portable.wgsl` and `subgroups.wgsl` each have `next_rank`, which all lanes call together.

const TEAM = 32u;
const TEAMS = LANES / TEAM;
// Two teams share a word of counts, 16 bits each.
const COUNT_WORDS = TEAMS / 2u * LANES;

// It holds the counts at first, and later the tile in sorted order.
var<workgroup> cells: array<atomic<u32>, TILE>;

fn count_cell(digit: u32, lane: u32) -> u32 {
    return lane / (2u * TEAM) * LANES + digit;
}

fn count_shift(lane: u32) -> u32 {
    return lane / TEAM % 2u * 16u;
}

fn team_count(word: u32, lane: u32) -> u32 {
    return (word >> count_shift(lane)) & 0xffffu;
}
