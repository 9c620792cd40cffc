// Picks the next token. The largest logit after Gumbel noise is a draw from their softmax.

struct Picking {
    temperature: f32,
    seed: u32,
}

const LANES = 256u;
// Each invocation has this many loads in flight.
const RUN = 16u;

@group(0) @binding(0) var<uniform> picking: Picking;
@group(0) @binding(1) var<uniform> position: u32;
@group(0) @binding(2) var<storage> logits: array<f32>;
@group(0) @binding(3) var<storage, read_write> token: array<u32>;

struct Candidate {
    score: f32,
    token: u32,
}

var<workgroup> candidates: array<Candidate, LANES>;

// Each bit of the input flips about half of the output's. The odd factors are MurmurHash3's.
fn scramble(input: u32) -> u32 {
    var bits = (input ^ (input >> 16u)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
    return bits ^ (bits >> 16u);
}

fn gumbel_noise(candidate: u32) -> f32 {
    let bits = scramble(scramble(scramble(picking.seed) + position) + candidate);
    let share = (f32(bits >> 9u) + 0.5) / 8388608.0;
    // A GPU's logarithm may be 0 for a number just below 1.
    return -log(max(-log(share), 1e-8));
}

// Of two equals, the lower token wins, as in PyTorch.
fn better(first: Candidate, second: Candidate) -> Candidate {
    if second.score > first.score || (second.score == first.score && second.token < first.token) {
        return second;
    }
    return first;
}

@compute @workgroup_size(LANES)
fn main(@builtin(local_invocation_index) lane: u32) {
    var best = Candidate(-3e38, 0u);
    for (var first = 0u; first < arrayLength(&logits); first += RUN * LANES) {
        for (var turn = 0u; turn < RUN; turn++) {
            let i = min(first + turn * LANES + lane, arrayLength(&logits) - 1u);
            best = better(best, Candidate(logits[i] + picking.temperature * gumbel_noise(i), i));
        }
    }
    candidates[lane] = best;
    for (var half = LANES / 2u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if lane < half {
            candidates[lane] = better(candidates[lane], candidates[lane + half]);
        }
    }
    if lane == 0u {
        token[0] = candidates[0].token;
    }
}
