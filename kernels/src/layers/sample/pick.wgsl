// A workgroup takes a row.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let all = summary_of_row(group.x, lane);
    if lane == 0u {
        assert(u32(all.not_numbers) == 0u); // "{} of the logits are NaN or infinite"
        assert(all.not_numbers > 0.0 || all.best.score > LEAST); // "every logit is minus infinity"
        tokens[settings.tokens_start + group.x] = all.best.token;
    }
}
