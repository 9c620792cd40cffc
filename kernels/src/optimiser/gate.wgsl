// Decides whether the step is taken, moves the loss scale, and counts each tensor's steps. The shader
// that joins this one has `would_overflow_state`, `prepare_tensor` and `leave_tensor`.
//
// A step is skipped if a gradient is NaN or infinite, or if the update would overflow. Testing each
// element would slow the update, and would come too late to skip the others. So overflow is decided
// here, from the largest gradient, which the sum of squares has found anyway.

struct Policy {
    growth_factor: f32,
    backoff_factor: f32,
    growth_interval: u32,
    // 1 less the decay of the weights' average.
    average_rate: f32,
    // For stochastic rounding.
    seed: vec2u,
}

struct Progress {
    loss_scale: f32,
    // Since the loss scale last changed.
    good_steps: u32,
    steps_taken: u32,
}

struct History {
    steps: u32,
    // No finite square in the tensor's state is larger. In units of 2^128.
    squares_bound: f32,
}

@group(0) @binding(3) var<uniform> policy: Policy;
// Whether the totals are those of several devices, which must all decide alike.
@group(0) @binding(4) var<uniform> is_sharded: u32;
@group(0) @binding(5) var<storage, read> group_of: array<u32>;
@group(0) @binding(6) var<storage, read_write> progress: Progress;
@group(0) @binding(7) var<storage, read_write> outcome: Outcome;
@group(0) @binding(8) var<storage, read_write> histories: array<History>;

// A little below the largest f32, to leave room for rounding.
const MOST_GRADIENT = 3.4e38f;
const LEAST_SCALE = 0x1p-120f;
// So many skipped steps in a row are a fault, unless a large loss scale is still on its way down.
const MOST_SKIPPED = 100u;

fn assert(holds: bool) {}

var<workgroup> decided: Outcome;
// The largest gradient as the update will see it, unscaled and clipped. It is in units of 2^64, so
// that its square cannot overflow.
var<workgroup> largest: f32;

fn one_more(count: u32) -> u32 {
    return min(count, 0xfffffffeu) + 1u;
}

fn next_progress(now: Progress, skipped: bool) -> Progress {
    if skipped { return Progress(max(now.loss_scale * policy.backoff_factor, LEAST_SCALE), 0u, now.steps_taken); }
    let taken = one_more(now.steps_taken);
    if now.good_steps < policy.growth_interval - 1u { return Progress(now.loss_scale, now.good_steps + 1u, taken); }
    return Progress(min(now.loss_scale * policy.growth_factor, 0x1p120f), 0u, taken);
}

// It also sets `largest`.
fn would_overflow(measured: Measurement, peak_bits: u32, scale: f32) -> bool {
    // Devices share only their sum of squares. No gradient is larger than its root, the norm.
    let unscaled = select(narrow(divide(widen(peak_bits), scale)), measured.norm, is_sharded != 0u);
    let unscaled_bits = min(bitcast<u32>(unscaled), bitcast<u32>(MOST_GRADIENT));
    let unscaling_overflows = scale < 1.0 && unscaled_bits == bitcast<u32>(MOST_GRADIENT);
    // From 2^30 on, a square overflows even with a factor of 2^-53.
    largest = min(times_power_of_two(bitcast<f32>(unscaled_bits), -64) * measured.clip_factor, 0x1p30f);
    return unscaling_overflows || would_overflow_state();
}

// One invocation calls it, after `take_bins`.
fn decide(now: Progress) -> Outcome {
    let taken = take_peaks();
    let measured = measure(taken[PEAK], now.loss_scale);
    if measured.finite == 0u || would_overflow(measured, taken[PEAK], now.loss_scale) {
        let culprit = select(LAST_TENSOR - (taken[SUSPECT] & LAST_TENSOR) + 1u, 0u, taken[SUSPECT] == 0u);
        return Outcome(measured.norm, measured.clip_factor, one_more(outcome.skipped), now.loss_scale, culprit, 0.0);
    }
    // The average starts as a copy of the weights.
    let average_rate = select(policy.average_rate, 1.0, now.steps_taken == 0u);
    return Outcome(measured.norm, measured.clip_factor, 0u, now.loss_scale, 0u, average_rate);
}

fn is_stuck() -> bool {
    let is_settling = progress.loss_scale > 1.0 && policy.backoff_factor < 1.0;
    let has_no_way_out = progress.loss_scale <= LEAST_SCALE || (decided.skipped >= MOST_SKIPPED && !is_settling);
    return decided.skipped != 0u && has_no_way_out;
}

// Chooses the random bits of a tensor's step.
fn noise_key(steps: u32) -> u32 {
    return hash(hash(scramble(policy.seed.x), policy.seed.y), steps);
}

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) lane: u32) {
    take_bins(lane);
    if lane == 0u {
        decided = decide(progress);
        outcome = decided;
        progress = next_progress(progress, decided.skipped != 0u);
        assert(!is_stuck()); // Every step is skipped, because the gradients stay NaN or infinite.
    }
    // The first invocation may have read the histories, which the others now write.
    storageBarrier();
    workgroupBarrier();

    for (var tensor = lane; tensor < arrayLength(&group_of); tensor += 256u) {
        if decided.skipped != 0u || group_of[tensor] == INACTIVE {
            leave_tensor(tensor);
            continue;
        }
        let history = histories[tensor];
        histories[tensor] = prepare_tensor(tensor, History(one_more(history.steps), history.squares_bound));
    }
}
