// For a few rows of `x`, where the time goes into reading the weights. A workgroup takes one or two
// strips, whose patches its invocations share out. With a gate, the second strip is the gate's.

// The invocations that first add up the others' sums.
const TEAMS = 8u;
// The most rows of `x` and of the weights that a workgroup takes.
const TILE = vec2(4u, 8u);

override takes_two = has_gate | (strips > 1u);

// Those of one input.
struct Sums {
    strips: mat2x4f,
    squares: f32,
}

var<workgroup> strips_of_lanes: array<vec4f, 2u * lanes>;
var<workgroup> squares_of_lanes: array<f32, lanes>;
var<workgroup> of_teams: array<Sums, TEAMS>;

fn add_patches(sums: Sums, input: u32, number: u32, first: Patch, second: Patch) -> Sums {
    var own = mat2x4f(load_x(input, 2u * number), load_x(input, 2u * number + 1u));
    var squares = sums.squares;
    if has_norm {
        squares += dot(own[0], own[0]) + dot(own[1], own[1]);
        own = mat2x4f(own[0] * norm[2u * number], own[1] * norm[2u * number + 1u]);
    }
    return Sums(sums.strips + mat2x4f(patch_times(first, own), patch_times(second, own)), squares);
}

fn of_lane(lane: u32) -> Sums {
    return Sums(mat2x4f(strips_of_lanes[lane], select(vec4f(), strips_of_lanes[lanes + lane], takes_two)), squares_of_lanes[lane]);
}

fn add(a: Sums, b: Sums) -> Sums {
    return Sums(a.strips + b.strips, a.squares + b.squares);
}

// The first invocation or two store the sums of the whole workgroup.
fn finish(own: Sums, input: u32, group: u32, lane: u32, addends: Addends) {
    strips_of_lanes[lane] = own.strips[0];
    if takes_two { strips_of_lanes[lanes + lane] = own.strips[1]; }
    if has_norm { squares_of_lanes[lane] = own.squares; }
    workgroupBarrier();
    if lane < TEAMS {
        var team = own;
        for (var i = 1u; i < lanes / TEAMS; i++) { team = add(team, of_lane(i * TEAMS + lane)); }
        of_teams[lane] = team;
    }
    workgroupBarrier();

    if lane >= strips { return; }
    var all = of_teams[0];
    for (var i = 1u; i < TEAMS; i++) { all = add(all, of_teams[i]); }
    if has_norm { all.strips *= inverseSqrt(all.squares / f32(8u * patches) + part.epsilon); }
    store(input, group * strips + lane, select(all.strips[1], all.strips[0], lane == 0u), all.strips[1], addends);
}

// In the grid, x is the strips and y the inputs.
@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let input = group.y * inputs;
    let first_strip = group.x * strips;
    let last_strip = first_strip + strips - 1u;
    // Loaded after the sums, these would keep the whole dispatch waiting.
    let own_strip = min(first_strip + lane, last_strip);
    let addends = load_addends(input, own_strip);

    var sums: array<Sums, TILE.x>;
    // FXC follows each turn of a loop whose length is a constant, which for a long row takes minutes.
    let end = select(part.patches, patches, patches <= 32u * lanes);
    for (var start = 0u; start < end; start += lanes) {
        // Without a branch, a compiler can issue several iterations' loads at once.
        if patches % lanes != 0u && start + lane >= patches { break; }
        let number = min(start + lane, patches - 1u);
        let first = unpack(load_patch(WEIGHTS, clamped_strip(first_strip), number), number);
        var second: Patch;
        if takes_two { second = unpack(load_patch(GATE, clamped_strip(last_strip), number), number); }
        sums[0] = add_patches(sums[0], input, number, first, second);
        if inputs > 1u { sums[1] = add_patches(sums[1], input + 1u, number, first, second); }
        if inputs > 2u { sums[2] = add_patches(sums[2], input + 2u, number, first, second); }
        if inputs > 3u { sums[3] = add_patches(sums[3], input + 3u, number, first, second); }
    }
    finish(sums[0], input, group.x, lane, addends);
    if inputs > 1u { finish(sums[1], input + 1u, group.x, lane, load_addends(input + 1u, own_strip)); }
    if inputs > 2u { finish(sums[2], input + 2u, group.x, lane, load_addends(input + 2u, own_strip)); }
    if inputs > 3u { finish(sums[3], input + 3u, group.x, lane, load_addends(input + 3u, own_strip)); }
}
