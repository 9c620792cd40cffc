// What the probabilities of all tokens add up to.
const WHOLE = 2147483648.0;

// Counts the tokens of the levels that are searched, or adds up their probabilities, by one digit.
// In the grid, x shares out the spans and y has the row.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let search = searches[group.y];
    for (var first = group.x * SPAN; first < settings.vocabulary; first += groups.x * SPAN) {
        for (var i = 0u; i < RUN; i++) {
            let distance = distance_of(logit_of(group.y, first + i * LANES + lane), search.largest);
            let level = level_of(distance);
            let share = select(1u, u32(exp(-distance) / search.total * WHOLE + 0.5), weighs);
            if (level >= search.first_level) & (level <= search.last_level) & (level < LAST_LEVEL) & (share > 0u) {
                atomicAdd(&histograms[group.y][select(level >> DIGIT_BITS, level, is_low_digit) % BINS], share);
            }
        }
    }
}
