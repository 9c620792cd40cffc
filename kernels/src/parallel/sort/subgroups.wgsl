// Ranks keys with a ballot for each bit of the digit, as in Ashkiani and others' multisplit (2016).
// If runs are shorter than a team, they take turns.

fn next_rank(digit: u32, ids: Ids, run: u32) -> u32 {
    let together = min(run, TEAM);
    // A ballot has a word for each 32 lanes of the subgroup.
    let word = ids.in_subgroup % ids.subgroup_size / TEAM % 4u;
    let position = ids.in_subgroup % TEAM;
    var peers = (0xffffffffu >> (TEAM - together)) << (position & ~(together - 1u));
    for (var bit = 0u; bit < DIGIT_BITS; bit++) {
        let is_set = (digit & (1u << bit)) != 0u;
        let those_set = subgroupBallot(is_set)[word];
        peers &= select(~those_set, those_set, is_set);
    }
    let earlier_peers = countOneBits(peers & ((1u << position) - 1u));

    var counts = 0u;
    for (var turn = 0u; turn < TEAM; turn += together) {
        if earlier_peers == 0u && ids.lane % TEAM - turn < together {
            counts = atomicAdd(&cells[count_cell(digit, ids.lane)], countOneBits(peers) << count_shift(ids.lane));
        }
        workgroupBarrier();
    }
    let first_peer = word * TEAM + firstTrailingBit(peers);
    return team_count(subgroupShuffle(counts, first_peer), ids.lane) + earlier_peers;
}
