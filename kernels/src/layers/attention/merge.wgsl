// Joins the parts of a context that was split.

@group(0) @binding(7) var<uniform> splits: u32;
@group(0) @binding(8) var<storage> parts: array<Partial>;

// In the grid, x is the head and y the sequence. The head takes the first of a `Progress`'s four places.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    var own = Progress(mat4x4f(), vec4(LEAST), vec4f());
    let quad = min(lane % COLUMNS, quads - 1u);
    for (var split = lane / COLUMNS; split < splits; split += SHARES) {
        let part = parts[((split * groups.y + group.y) * sizes.heads + group.x) * quads + quad];
        own = scaled(own, vec4(max(own.largest.x, part.largest)));
        let shrink = exp(part.largest - own.largest.x);
        own.sums[0] += shrink * part.sums;
        own.total.x += shrink * part.total;
    }
    let level = levelled(lane, own);
    let whole = joined(lane, 0u, mat2x4f(level.sums[0], vec4f()), level.largest.xx);
    if lane < min(quads, COLUMNS) { finish(group.y, group.x, lane, whole); }
}
