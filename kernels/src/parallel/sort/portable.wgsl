// Ranks keys through workgroup memory. After the counts, each team has a word for each digit, in
// which the lanes that have the digit set their bits.

fn next_rank(digit: u32, ids: Ids, run: u32) -> u32 {
    let lane = ids.lane;
    let bit = 1u << (lane % TEAM);
    let peers_cell = COUNT_WORDS + lane / TEAM * LANES + digit;
    atomicXor(&cells[peers_cell], bit);
    workgroupBarrier();
    let peers = atomicLoad(&cells[peers_cell]);
    let counted = team_count(atomicLoad(&cells[count_cell(digit, lane)]), lane);
    workgroupBarrier();
    let earlier_peers = countOneBits(peers & (bit - 1u));
    if earlier_peers == 0u {
        // The next call may already be setting its bits, and exclusive or commutes with that.
        atomicXor(&cells[peers_cell], peers);
        atomicAdd(&cells[count_cell(digit, lane)], countOneBits(peers) << count_shift(lane));
    }
    return counted + earlier_peers;
}
