// In the grid, x shares out the spans and y has the row.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let stream = stream_of(group.y);
    var own = Summary(Candidate(LEAST, 0u), LEAST, 0.0, 0.0);
    for (var first = group.x * SPAN; first < settings.vocabulary; first += groups.x * SPAN) {
        for (var i = 0u; i < RUN; i++) {
            let token = first + i * LANES + lane;
            var logit = logit_of(group.y, token);
            // Infinity would make a NaN of the softmax.
            own.not_numbers += f32(extractBits(bitcast<u32>(logit), 23u, 8u) == 0xffu);
            if measures {
                let largest = max(own.largest, logit);
                own.total = own.total * exp(-distance_of(own.largest, largest)) + exp(-distance_of(logit, largest));
                own.largest = largest;
                continue;
            }
            if has_searches {
                let search = searches[group.y];
                logit = select(LEAST, logit, level_of(distance_of(logit, search.largest)) <= search.last_level);
            }
            own.best = better(own.best, candidate(stream, token, logit));
        }
    }
    let all = summary_of_all(lane, own);
    if lane == 0u { summaries[group.y * groups.x + group.x] = all; }
}
