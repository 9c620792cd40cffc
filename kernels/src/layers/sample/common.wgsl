// Picks a token for each row of logits. The largest logit after Gumbel noise is a draw from their softmax.
//
// Top-k and top-p need no sort. A token's *level* is its distance from the likeliest, in steps of 2^-17
// nats, and a filter is the last level to keep. Two histograms find that, a digit each. Their sums
// are of integers, so the order of the additions does not matter.

const LANES = 256u;
// The loads that an invocation has in flight, and the logits that a workgroup so takes at a time.
const RUN = 8u;
const SPAN = RUN * LANES;

const DIGIT_BITS = 11u;
const BINS = 1u << DIGIT_BITS;
const LAST_LEVEL = BINS * BINS - 1u;
const LEVELS_A_NAT = 131072.0;

struct Settings {
    vocabulary: u32,
    // The number of the dispatch's first row among all, and where that row starts in `logits` and `tokens`.
    first_row: u32,
    logits_start: u32,
    tokens_start: u32,
    temperature: f32,
    top_k: u32,
    top_p: f32,
    seed: u32,
    // The summaries of a row. There are at most LANES.
    spans: u32,
}

// What is known of a span of logits.
struct Summary {
    best: Candidate,
    largest: f32,
    // Their softmax's terms, counted from `largest`.
    total: f32,
    not_numbers: f32,
}

struct Candidate {
    score: f32,
    token: u32,
}

// The search for a row's last level.
struct Search {
    largest: f32,
    total: f32,
    // The levels that may still be it.
    first_level: u32,
    last_level: u32,
    // How many tokens, or how much of the probability, those levels have yet to bring.
    wanted: u32,
}

override is_greedy: bool;
// Whether a summary is to have `largest` and `total`, in place of `best`.
override measures: bool;
// Whether the search is for top-p, and whether it is at the low digit.
override weighs: bool;
override is_low_digit: bool;
override has_searches: bool;
override has_histograms: bool;

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage> logits: array<f32>;
@group(0) @binding(2) var<storage, read_write> summaries: array<Summary>;
@group(0) @binding(3) var<storage, read_write> searches: array<Search>;
@group(0) @binding(4) var<storage, read_write> histograms: array<array<atomic<u32>, BINS>>;
@group(0) @binding(5) var<storage, read_write> tokens: array<u32>;

// A token past the last, or one whose logit is minus infinity, has the logit LEAST.
fn logit_of(row: u32, token: u32) -> f32 {
    let logit = logits[settings.logits_start + row * settings.vocabulary + min(token, settings.vocabulary - 1u)];
    return select(logit, LEAST, (token >= settings.vocabulary) | is_masked(logit));
}

// What makes a row's noise differ from that of other seeds, rows and steps.
fn stream_of(row: u32) -> u32 {
    return scramble(scramble(scramble(settings.seed) + settings.first_row + row) + length_of(row));
}

fn gumbel_noise(stream: u32, token: u32) -> f32 {
    let small = (f32(scramble(scramble(token) ^ stream) >> 1u) + 0.5) / 2147483648.0;
    // The winners' shares are tiny, and a GPU's logarithm is poor just below 1.
    let waiting = select(-log(max(1.0 - small, 1e-8)), small * (1.0 + small * (0.5 + small / 3.0)), small < 0.03);
    return -log(waiting);
}

fn candidate(stream: u32, token: u32, logit: f32) -> Candidate {
    if is_greedy || logit == LEAST { return Candidate(logit, token); }
    return Candidate(logit + settings.temperature * gumbel_noise(stream, token), token);
}

// Of two equals, the lower token wins, as in PyTorch.
fn better(first: Candidate, second: Candidate) -> Candidate {
    if (second.score > first.score) | ((second.score == first.score) & (second.token < first.token)) { return second; }
    return first;
}

fn best_of_all(lane: u32, own: Candidate) -> Candidate {
    let score = reduce(lane, vec2(own.score), true).x;
    let token = -reduce(lane, vec2(select(LEAST, -f32(own.token), own.score == score)), true).x;
    return Candidate(score, u32(min(token, f32(settings.vocabulary - 1u))));
}

// How many nats less likely a token is than the one with the largest logit.
fn distance_of(logit: f32, largest: f32) -> f32 {
    const FAR = 100.0;
    return select(min((largest - logit) / settings.temperature, FAR), FAR, logit == LEAST);
}

fn level_of(distance: f32) -> u32 {
    return min(u32(distance * LEVELS_A_NAT), LAST_LEVEL);
}

fn summary_of_all(lane: u32, own: Summary) -> Summary {
    var all = own;
    if measures {
        all.largest = reduce(lane, vec2(own.largest), true).x;
        all.total *= exp(-distance_of(own.largest, all.largest));
    } else {
        all.best = best_of_all(lane, own.best);
    }
    let sums = reduce(lane, vec2(all.total, own.not_numbers), false);
    return Summary(all.best, all.largest, sums.x, sums.y);
}

fn summary_of_row(row: u32, lane: u32) -> Summary {
    var own = Summary(Candidate(LEAST, 0u), LEAST, 0.0, 0.0);
    if lane < settings.spans { own = summaries[row * settings.spans + lane]; }
    return summary_of_all(lane, own);
}
