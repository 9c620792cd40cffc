// Top-k and top-p need no sort. A token's *level* is its distance from the likeliest, in steps of 2^-17
// nats, and a filter is the last level to keep. Two histograms find that, a digit each. Their sums
// are of integers, so the order of the additions does not matter.

const DIGIT_BITS = 11u;
const BINS = 1u << DIGIT_BITS;
const BINS_A_LANE = BINS / LANES;
const LAST_LEVEL = BINS * BINS - 1u;
const LEVELS_A_NAT = 131072.0;
// What the probabilities of all tokens add up to.
const WHOLE = 2147483648.0;

// The summaries of a row. There are at most LANES.
@group(0) @binding(2) var<uniform> spans: u32;
@group(0) @binding(3) var<storage> summaries: array<Summary>;
@group(0) @binding(4) var<storage, read_write> tokens: array<u32>;

var<workgroup> histogram: array<atomic<u32>, BINS>;
var<workgroup> sums_of_lanes: array<u32, LANES>;

fn level_of(distance: f32) -> u32 {
    return min(u32(distance * LEVELS_A_NAT), LAST_LEVEL);
}

// Counts the tokens from `first_level` to `last_level`, or adds up their probabilities, in bins of 2^shift levels.
fn tally(row: u32, lane: u32, all: Summary, first_level: u32, last_level: u32, shift: u32, weighs: bool) {
    workgroupBarrier();
    for (var i = 0u; i < BINS_A_LANE; i++) { atomicStore(&histogram[i * LANES + lane], 0u); }
    workgroupBarrier();
    for (var first = 0u; first < settings.vocabulary; first += SPAN) {
        let distances = distances_from(row, first + lane, all.largest);
        for (var i = 0u; i < RUN; i++) {
            let distance = distances[i / 4u][i % 4u];
            let level = level_of(distance);
            let share = select(1u, u32(exp(-distance) / all.total * WHOLE + 0.5), weighs);
            if (level >= first_level) & (level <= last_level) & (level < LAST_LEVEL) & (share > 0u) {
                atomicAdd(&histogram[((level - first_level) >> shift) % BINS], share);
            }
        }
    }
    workgroupBarrier();
    var sum = 0u;
    for (var i = 0u; i < BINS_A_LANE; i++) { sum += atomicLoad(&histogram[lane * BINS_A_LANE + i]); }
    sums_of_lanes[lane] = sum;
    workgroupBarrier();
}

// All are loaded before the first is used.
fn distances_from(row: u32, first: u32, largest: f32) -> mat2x4f {
    var distances: mat2x4f;
    for (var i = 0u; i < RUN; i++) { distances[i / 4u][i % 4u] = distance_of(logit_of(row, first + i * LANES), largest); }
    return distances;
}

// The first bin with which the histogram comes to some sum, and what it has before that bin.
struct Reached {
    bin: u32,
    before: u32,
}

// Gives the last bin if it never does.
fn reach(wanted: u32) -> Reached {
    var reached = Reached(0u, 0u);
    var sum = 0u;
    for (var other = 0u; other < LANES - 1u; other++) {
        sum += sums_of_lanes[other];
        if sum < wanted { reached = Reached((other + 1u) * BINS_A_LANE, sum); }
    }
    let first = reached.bin;
    sum = reached.before;
    for (var i = 0u; i < BINS_A_LANE - 1u; i++) {
        sum += atomicLoad(&histogram[(first + i) % BINS]);
        if sum < wanted { reached = Reached(first + i + 1u, sum); }
    }
    return reached;
}

// The last level that top-k keeps, or top-p if it `weighs`, of those up to `last_level`.
fn cut(row: u32, lane: u32, all: Summary, last_level: u32, weighs: bool) -> u32 {
    tally(row, lane, all, 0u, last_level, DIGIT_BITS, weighs);
    var wanted = settings.top_k;
    if weighs {
        var whole = 0u;
        for (var other = 0u; other < LANES; other++) { whole += sums_of_lanes[other]; }
        wanted = max(u32(ceil(settings.top_p * f32(whole))), 1u);
    }
    let high = reach(wanted);
    let first_level = high.bin << DIGIT_BITS;
    tally(row, lane, all, first_level, min(first_level + BINS - 1u, last_level), 0u, weighs);
    return min(first_level + reach(wanted - high.before).bin, last_level);
}

fn draw_among_likeliest(row: u32, lane: u32, all: Summary) -> Candidate {
    var last_level = LAST_LEVEL;
    if settings.top_k < settings.vocabulary { last_level = cut(row, lane, all, last_level, false); }
    if settings.top_p < 1.0 { last_level = cut(row, lane, all, last_level, true); }

    let stream = stream_of(row);
    var best = Candidate(LEAST, 0u);
    for (var first = 0u; first < settings.vocabulary; first += SPAN) {
        let distances = distances_from(row, first + lane, all.largest);
        for (var i = 0u; i < RUN; i++) {
            let token = first + i * LANES + lane;
            let distance = distances[i / 4u][i % 4u];
            if level_of(distance) <= last_level { best = better(best, Candidate(gumbel_noise(stream, token) - distance, token)); }
        }
    }
    return best_of_all(lane, best);
}

// A workgroup takes a row.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var own = Summary(Candidate(LEAST, 0u), LEAST, 0.0, 0.0);
    if lane < spans { own = summaries[group.x * spans + lane]; }
    let all = summary_of_all(lane, own);
    var best = all.best;
    if is_filtered { best = draw_among_likeliest(group.x, lane, all); }
    if lane == 0u {
        assert(u32(all.not_numbers) == 0u); // "{} of the logits are NaN or infinite"
        assert(all.not_numbers > 0.0 || max(all.best.score, all.largest) > LEAST); // "every logit is minus infinity"
        tokens[settings.tokens_start + group.x] = best.token;
    }
}
