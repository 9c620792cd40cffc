// Starts each row's search. A workgroup takes a row.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let all = summary_of_row(group.x, lane);
    if lane == 0u { searches[group.x] = Search(all.largest, all.total, 0u, LAST_LEVEL, 0u); }
    for (var bin = lane; bin < BINS; bin += LANES) { atomicStore(&histograms[group.x][bin], 0u); }
}
