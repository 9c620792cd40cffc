// Settles one digit of each row's search, and clears its histogram. A workgroup takes a row.

const BINS_A_LANE = BINS / LANES;
const TEAM = 16u;

// The histogram, and then its sums over each invocation's bins and over each team's.
var<workgroup> bins: array<array<u32, BINS_A_LANE>, LANES>;
var<workgroup> of_lanes: array<array<u32, TEAM>, LANES / TEAM>;
var<workgroup> of_teams: array<u32, LANES / TEAM>;

// The first of some sums with which the histogram comes to `wanted`, and what it has before that one.
struct Reached {
    place: u32,
    before: u32,
}

fn pass_if_short(reached: Reached, place: u32, sum: u32, wanted: u32) -> Reached {
    if (reached.place == place) & (reached.before + sum < wanted) { return Reached(place + 1u, reached.before + sum); }
    return reached;
}

// Gives the last bin if it never does.
fn reach(wanted: u32) -> Reached {
    var team = Reached(0u, 0u);
    for (var i = 0u; i < LANES / TEAM - 1u; i++) { team = pass_if_short(team, i, of_teams[i], wanted); }
    var lane = Reached(0u, team.before);
    for (var i = 0u; i < TEAM - 1u; i++) { lane = pass_if_short(lane, i, of_lanes[team.place % (LANES / TEAM)][i], wanted); }
    let owner = (team.place * TEAM + lane.place) % LANES;
    var bin = Reached(0u, lane.before);
    for (var i = 0u; i < BINS_A_LANE - 1u; i++) { bin = pass_if_short(bin, i, bins[owner][i], wanted); }
    return Reached(owner * BINS_A_LANE + bin.place, bin.before);
}

fn wanted_in_all() -> u32 {
    if !weighs { return settings.top_k; }
    var whole = 0u;
    for (var team = 0u; team < LANES / TEAM; team++) { whole += of_teams[team]; }
    return max(u32(ceil(settings.top_p * f32(whole))), 1u);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var sum = 0u;
    for (var i = 0u; i < BINS_A_LANE; i++) {
        bins[lane][i] = atomicLoad(&histograms[group.x][lane * BINS_A_LANE + i]);
        sum += bins[lane][i];
    }
    for (var i = 0u; i < BINS_A_LANE; i++) { atomicStore(&histograms[group.x][lane * BINS_A_LANE + i], 0u); }
    of_lanes[lane / TEAM][lane % TEAM] = sum;
    workgroupBarrier();
    if lane < LANES / TEAM {
        sum = 0u;
        for (var i = 0u; i < TEAM; i++) { sum += of_lanes[lane][i]; }
        of_teams[lane] = sum;
    }
    workgroupBarrier();
    if lane != 0u { return; }

    var search = searches[group.x];
    if is_low_digit {
        search.last_level = min(search.first_level + reach(search.wanted).place, search.last_level);
        search.first_level = 0u;
    } else {
        let wanted = wanted_in_all();
        let high = reach(wanted);
        search.first_level = high.place << DIGIT_BITS;
        search.last_level = min(search.first_level + BINS - 1u, search.last_level);
        search.wanted = wanted - high.before;
    }
    searches[group.x] = search;
}
