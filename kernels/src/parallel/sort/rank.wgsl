// A *team* is 32 consecutive lanes. It takes consecutive keys of the tile, 32 at a time, and counts
// them by digit. A key's *rank* is how many earlier keys of its team have its digit.
//
// Lanes find their peers, which have the same digit, through workgroup memory. A ballot for each
// bit of the digit would need subgroups, and gained little or nothing on an H200.

const TEAM = 32u;
const TEAMS = LANES / TEAM;
// Two teams share a word for each digit's count, with 16 bits each.
const COUNT_WORDS = TEAMS / 2u * LANES;

// At first it has the counts, and after them each team's word of peers for each digit. Later it has
// the sorted tile.
var<workgroup> cells: array<atomic<u32>, TILE>;

fn count_cell(digit: u32, lane: u32) -> u32 {
    return lane / (2u * TEAM) * LANES + digit;
}

fn count_shift(lane: u32) -> u32 {
    return lane / TEAM % 2u * 16u;
}

fn team_count(digit: u32, lane: u32) -> u32 {
    return (atomicLoad(&cells[count_cell(digit, lane)]) >> count_shift(lane)) & 0xffffu;
}

// Ranks and counts one key of each lane.
fn next_rank(digit: u32, lane: u32) -> u32 {
    let bit = 1u << (lane % TEAM);
    let peers_cell = COUNT_WORDS + lane / TEAM * LANES + digit;
    atomicXor(&cells[peers_cell], bit);
    workgroupBarrier();
    let peers = atomicLoad(&cells[peers_cell]);
    let counted = team_count(digit, lane);
    workgroupBarrier();
    let earlier_peers = countOneBits(peers & (bit - 1u));
    if earlier_peers == 0u {
        // The next call may already be setting its bits, and exclusive or commutes with that.
        atomicXor(&cells[peers_cell], peers);
        atomicAdd(&cells[count_cell(digit, lane)], countOneBits(peers) << count_shift(lane));
    }
    return counted + earlier_peers;
}
